"""The Boolean simulator against its definition."""

from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from effconn.simulate import boolean_network, every_input_matters


def flips(system):
    """Where each node's next value differs from its rule's."""
    truth, series, rules = system
    said = [[rule[tuple(state[truth[:, x]])] for x, rule in enumerate(rules)] for state in series[:-1]]
    return series[1:] != said


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(1, 9), st.integers(1, 5), st.floats(0, 1), st.integers(0, 99))
def test_without_noise_all_nodes_obey_rules_in_which_every_input_matters(nodes, most, filled, seed):
    links = round(filled * nodes * min(most, nodes))
    system = boolean_network(12, nodes=nodes, links=links, max_inputs=most, noise=0, rng=seed)
    assert system.truth.sum() == links
    assert system.truth.sum(axis=0).max() <= most
    assert [rule.ndim for rule in system.rules] == system.truth.sum(axis=0).tolist()
    assert all(map(every_input_matters, system.rules))
    assert system.series.shape == (12, nodes)
    assert not flips(system).any()


def test_noise_is_the_chance_of_a_flip():
    assert flips(boolean_network(1000, noise=0.3)).mean() == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize(("inputs", "count"), [(0, 2), (1, 2), (2, 10), (3, 218)])
def test_the_number_of_rules_is_that_of_inclusion_and_exclusion(inputs, count):
    tables = [np.reshape(bits, (2,) * inputs) for bits in product([0, 1], repeat=2**inputs)]
    assert sum(map(every_input_matters, tables)) == count


def test_rules_are_equally_likely_and_self_links_occur():
    system = boolean_network(1, nodes=1000, links=2000, max_inputs=2)
    counts = Counter(rule.tobytes() for rule in system.rules)
    assert len(counts) == 10
    assert all(65 < count < 135 for count in counts.values())
    assert boolean_network(1, nodes=3, links=9).truth.all()


def test_a_seed_fixes_the_network_whatever_the_length_and_noise():
    long, short, quiet = boolean_network(50), boolean_network(20), boolean_network(20, noise=0)
    assert np.array_equal(long.series[:20], short.series)
    assert np.array_equal(long.truth, quiet.truth)
    assert all(map(np.array_equal, long.rules, quiet.rules))
    assert not np.array_equal(long.truth, boolean_network(20, rng=1).truth)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"links": 61}, "room for 60"),
        ({"nodes": 2, "links": 5}, "room for 4"),
        ({"noise": 1.5}, "noise"),
        ({"noise": np.nan}, "noise"),
        ({"nodes": 0}, "nodes"),
        ({"max_inputs": 40}, "12 at most"),
        ({"nodes": 10**6}, "GB"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        boolean_network(10, **options)
