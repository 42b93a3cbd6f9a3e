"""The search's decisions, on made-up estimators whose every answer is known."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import effconn as ec
from effconn.estimators.gaussian import Summed
from effconn.estimators.protocol import by_bits
from effconn.linear.cholesky import Products
from effconn.search import Search, all_groups
from effconn.significance import analytic

ENOUGH = 0.1  # bits that pass the made-up test


def search_of(collective, sources, *, never=(), background=(), level=lambda count: 0.05):
    """A search in which a set's transfer entropy is `collective(set)`, and `never` fails every test."""

    def given(target, conditions):
        def bits(groups):
            gains = [collective({*conditions, *group}) - collective(set(conditions)) for group in groups]
            return np.array(gains, float), np.full(len(groups), 100)

        return SimpleNamespace(bits=bits)

    def test(question, groups, bits, samples, level):
        log_p = np.where((bits >= ENOUGH) & ~np.isin(groups, never).any(axis=1), -50.0, 0.0)
        return ((place, log_p[place]) for place in by_bits(bits))

    return Search(SimpleNamespace(given=given), 0, background, sources, test, level)


def worth(*facts):
    """Each fact is its bits, then the sets of sources that reveal it."""
    return lambda known: sum(bits for bits, *ways in facts if any(way <= known for way in ways))


def moves(search):
    return [(step.move, *step.group) for step in search.trace]


def test_the_strongest_source_comes_first_and_a_redundant_one_never():
    search = search_of(worth((0.3, {1}), (0.5, {2}, {3}), (0.2, {3}), (0.05, {4})), [1, 2, 3, 4]).run()
    assert moves(search) == [("add", 3), ("add", 1), ("stop", 4)]
    assert [step.bits for step in search.trace] == pytest.approx([0.7, 0.3, 0.05])


def test_the_background_is_conditioned_on():
    assert search_of(worth((0.9, {1}, {9}), (0.5, {2, 9})), [1, 2], background=[9]).run().selected == [2]


def test_it_goes_on_past_a_failure():
    search = search_of(worth((0.9, {1}), (0.2, {2}), (0.3, {3})), [1, 2, 3], never=[1]).run()
    assert moves(search) == [("reject", 1), ("add", 3), ("reject", 1), ("add", 2), ("stop", 1)]


@pytest.mark.parametrize(("max_group", "additions"), [(1, 0), (2, 2), (3, 3), (9, 3)])
def test_larger_groups_are_a_last_resort_and_single_sources_resume(max_group, additions):
    search = search_of(worth((0.2, {1, 2}), (0.3, {1, 2, 3}), (0.4, {4, 5, 6})), range(1, 8)).run(max_group)
    added = [step.group for step in search.trace if step.move == "add"]
    assert added == [(1, 2), (3,), (4, 5, 6)][:additions]


def test_each_round_gets_the_level_for_its_number_of_candidates():
    search = search_of(worth((1, {1})), range(1, 6), level=lambda count: 0.6 / count).run(max_group=3)
    assert [step.level for step in search.trace] == pytest.approx([0.6 / 5, 0.6 / 5, 0.6 / 6, 0.6 / 4])


def test_pruning_drops_a_stand_in_and_keeps_a_synergy():
    facts = worth((0.3, {1}, {2}), (0.3, {1}, {3}), (0.2, {2}), (0.4, {2, 3}))
    assert search_of(facts, [1, 2, 3]).run().selected == [1, 2, 3]
    assert moves(search_of(facts, [1, 2, 3]).run(prune=True))[3:] == [("drop", 1), ("keep", 2), ("keep", 3)]


@pytest.mark.parametrize("order", [[1, 2], [2, 1]])
def test_of_two_twins_pruning_drops_only_the_weaker(order):
    search = search_of(worth((1, {1}, {2}), (0.02, {1}), (0.01, {2})), order)
    search.selected = list(order)
    search.prune()
    assert moves(search) == [("drop", 2), ("keep", 1)]


def test_kernighan_lin_goes_downhill_to_reach_a_better_set():
    facts = worth((1, {1}, {2}), (1, {1}, {3}), (1, {2, 3}))
    assert search_of(facts, [1, 2, 3, 4]).run(prune=True).selected == [1]
    search = search_of(facts, [1, 2, 3, 4]).run(kernighan_lin=True)
    assert sorted(search.selected) == [2, 3]
    assert moves(search)[3:] == [("swap out", 1), ("swap in", 2), ("swap in", 3), ("keep", 2), ("keep", 3)]


WAYS = st.lists(st.sets(st.integers(1, 5), min_size=1, max_size=2), min_size=1, max_size=2)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.tuples(st.sampled_from([1 / 16, 1 / 4, 1]), WAYS), max_size=6))
def test_kernighan_lin_ends_where_no_single_move_does_better(facts):
    collective = worth(*[(bits, *ways) for bits, ways in facts])

    def meets_goal(chosen):
        return all(collective(chosen) - collective(chosen - {source}) >= ENOUGH for source in chosen)

    pruned = set(search_of(collective, range(1, 6)).run(prune=True).selected)
    found = set(search_of(collective, range(1, 6)).run(kernighan_lin=True).selected)
    assert meets_goal(pruned)
    assert meets_goal(found)
    assert collective(found) >= collective(pruned)
    for rival in (set(chosen) for size in range(6) for chosen in combinations(range(1, 6), size)):
        if len(rival - found) <= 1 and len(found - rival) <= 1 and meets_goal(rival):
            assert collective(rival) <= collective(found)


def test_no_candidates():
    search = search_of(worth(), []).run(max_group=2, kernighan_lin=True)
    assert search.selected == search.trace == []


@pytest.mark.parametrize("size", [2, 3, 5, 6])
def test_all_groups(size):
    candidates = [9, 2, 7, 4, 11]
    assert list(map(tuple, all_groups(np.array(candidates), size))) == list(combinations(candidates, size))


def test_too_many_groups_are_refused():
    with pytest.raises(ValueError, match=r"past the limit.*max_group"):
        all_groups(np.arange(1000), 3)


@pytest.mark.parametrize("seed", range(3))
def test_ranking_a_regressions_sources_at_once_prunes_as_testing_each_does(seed, monkeypatch):
    series = ec.simulate.sparse_network(3000, nodes=12, inputs=3, driver=1, rng=seed).series
    at_once = ec.infer(series).trace
    monkeypatch.setattr("effconn.search.FEW", np.inf)
    assert (at_once.move == "drop").sum() > 10 and at_once.equals(ec.infer(series).trace)


def test_of_an_exact_combination_the_latest_member_is_pruned():
    columns = np.random.default_rng(0).normal(size=(7, 300))
    columns[5] = -columns[:5].sum(axis=0)  # as after an average reference
    columns[6] += np.arange(1, 6) @ columns[:5]
    gram = np.cov(columns) * 299
    model = Summed(Products(gram, gram.diagonal().copy(), gram[:0], 300, 299))
    for latest in range(6):
        search = Search(model, 6, [], range(6), analytic, lambda _: 0.01)
        search.selected = [*np.delete(range(6), latest).tolist(), latest]
        search.prune()
        assert search.trace[0][:2] == ("drop", (latest,))
