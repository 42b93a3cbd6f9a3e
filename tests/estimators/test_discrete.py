from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from effconn import Discrete
from effconn.data.columns import Columns
from effconn.estimators import discrete
from effconn.significance import LEEWAY


def surprise(values):
    """-log₂ of the frequency of each sample's joint state."""
    states = list(map(tuple, values.T))
    counts = Counter(states)
    return -np.log2([counts[state] / len(states) for state in states])


def assert_matches_counting(columns, conditions, groups):
    round_ = Discrete().bind(columns).given(0, conditions)
    values, _ = columns.complete([0, *conditions])
    assert round_.entropy() == pytest.approx(np.mean(surprise(values) - surprise(values[1:])), abs=1e-10)
    for group, bits, samples in zip(groups, *round_.bits(groups)):
        xzy, kept = columns.complete([0, *conditions, *group])
        xz = xzy[: -len(group)]
        local = surprise(xz) - surprise(xz[1:]) - surprise(xzy) + surprise(xzy[1:])
        assert samples == kept.sum()
        assert bits == pytest.approx(local.mean(), abs=1e-10)
        assert_allclose(round_.local(group)[kept], local, atol=1e-10)
        assert np.isnan(round_.local(group)[~kept]).all()


@settings(derandomize=True, deadline=None, max_examples=80)
@given(
    alphabets=st.one_of(st.just([2] * 4), st.lists(st.sampled_from([1, 2, 3, 70]), min_size=4, max_size=4)),
    lengths=st.sampled_from([[150], [65, 1, 84], [15] * 10]),
    gappy=st.sets(st.integers(0, 3)),
    conditions=st.lists(st.integers(1, 19), max_size=4),
    size=st.integers(1, 3),
    seed=st.integers(0, 99),
)
def test_against_counting_with_gaps_trials_and_deep_lags(alphabets, lengths, gappy, conditions, size, seed):
    rng = np.random.default_rng(seed)
    series = 2.5 * rng.integers(np.array(alphabets)[:, None], size=(4, 150)) - 4
    for node in gappy:
        series[node, rng.choice(150, 5)] = np.nan
    columns = Columns(series, lengths, max_lag=2, reach=4)
    assert_matches_counting(columns, conditions, rng.integers(1, 20, size=(3, size)))


@pytest.mark.parametrize(("conditions", "group"), [(range(1, 70), [70]), ([], range(1, 71))])
def test_more_joint_states_than_an_integer_holds(conditions, group):
    rng = np.random.default_rng(0)
    series = (rng.random((71, 300)) < 0.02) * 1.0
    series[[0, 70]] = rng.integers(2, size=(2, 300))
    assert_matches_counting(Columns(series), list(conditions), np.array([group]))


def test_xor_is_seen_only_jointly():
    y, z = np.array([[0.0, 0, 1, 1], [0, 1, 0, 1]])
    model = Discrete().bind(Columns(np.array([y != z, y, z])))
    assert_allclose(model.given(0, []).bits(np.array([[1], [2]]))[0], [0, 0], atol=1e-12)
    assert_allclose(model.given(0, []).bits(np.array([[1, 2]]))[0], [1])
    assert_allclose(model.given(0, [2]).bits(np.array([[1], [2]]))[0], [1, 0], atol=1e-12)


def test_bits_are_scipys_g_statistic():
    x, y = np.random.default_rng(0).integers([[3], [5]], size=(2, 400))
    table = stats.contingency.crosstab(x, y).count
    g = stats.chi2_contingency(table, lambda_="log-likelihood").statistic
    bits, _ = Discrete().bind(Columns(np.array([x, y], float))).given(0, []).bits(np.array([[1]]))
    assert 2 * 400 * np.log(2) * bits[0] == pytest.approx(g)


@pytest.mark.parametrize("conditions", [[], [1]])
def test_no_shared_samples_score_nothing(conditions):
    series = np.array([[0, 1, np.nan, np.nan], [np.nan, np.nan, 0, 1], [np.nan] * 4])
    round_, groups = Discrete().bind(Columns(series)).given(0, conditions), np.array([[1], [2]])
    assert_array_equal([*round_.bits(groups), round_.log_p(groups)], 0)


def test_bins_of_equal_count_and_of_equal_width():
    values = np.random.default_rng(0).exponential(size=400)
    assert_array_equal(np.bincount(Discrete(bins=4).encode(values)), [100] * 4)
    assert_array_equal(np.bincount(Discrete(3, "width").encode(values)), np.histogram(values, 3)[0])


def test_few_values_are_not_binned_and_gaps_stay_gaps():
    assert_array_equal(
        Discrete(bins=3).encode(np.array([9, -1, np.nan, 9, 9, 9, 9, 0])), [2, 0, -1, 2, 2, 2, 2, 1]
    )


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.integers(1, 90), min_size=2, max_size=9),
    st.integers(2, 5),
    st.sampled_from(["count", "width"]),
)
def test_bins_keep_ties_together_and_never_make_a_node_constant(repeats, bins, binning):
    values = np.repeat(np.arange(len(repeats)) ** 2.0, repeats)
    codes = Discrete(bins, binning).encode(values)
    assert 2 <= codes.max() + 1 <= bins
    assert set(np.diff(codes)) <= {0, 1}
    assert not np.diff(codes)[np.diff(values) == 0].any()


@pytest.mark.parametrize("options", [{"bins": 1}, {"bins": 2.5}, {"binning": "quantile"}])
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        Discrete(**options)


@pytest.mark.parametrize("size", [1, 2])
def test_many_groups_of_bits_score_as_each_does_alone(size):
    rng = np.random.default_rng(0)
    columns = Columns((rng.random((5, 900)) < [[0.5], [0.1], [0.9], [0.5], [0.3]]) * 1.0, [600, 300], 3)
    round_ = Discrete().bind(columns).given(0, [5, 11])
    groups = np.array(list(combinations(range(6, 20), size)))
    for together, method in [
        (round_.bits(groups)[0], lambda g: round_.bits(g)[0]),
        (round_.log_p(groups), round_.log_p),
    ]:
        assert together == pytest.approx([method(group[None])[0] for group in groups])


@pytest.mark.parametrize("alphabet", [2, 3, 70])
def test_batches_change_no_result(alphabet, monkeypatch):
    model = Discrete().bind(Columns(np.random.default_rng(0).integers(alphabet, size=(6, 300)) * 1.0))
    groups, chosen = np.array(list(combinations(range(1, 6), 2))), np.array([7, 2])

    def results():
        round_ = model.given(0, [])
        null = round_.null(groups[0], "rotate", 5, np.random.default_rng(0))
        return np.hstack([*round_.bits(groups), round_.log_p(groups[chosen]), null])

    at_once = results()
    monkeypatch.setattr(discrete, "MOST_COUNTS", 1)
    assert_array_equal(results(), at_once)


def test_the_floor_of_p_spares_no_group_that_could_pass():
    rng = np.random.default_rng(0)
    for samples, conditions in [(40, 1), (100, 4), (400, 6), (3000, 5)]:
        series = rng.random((60, samples)) < rng.uniform(0.05, 0.5, (60, 1))
        series[10:] ^= series[0] & (rng.random((50, samples)) < rng.uniform(0, 8, (50, 1)) / samples**0.5)
        round_ = Discrete().bind(Columns(series * 1.0)).given(0, range(1, 1 + conditions))
        groups = np.array(list(combinations(range(7, 60), 2)))
        log_p, floor = round_.log_p(groups), round_.least_log_p(groups)
        is_near = (log_p < np.log(0.1)) & (log_p > np.log(1e-9))
        assert is_near.any() and (floor <= log_p + np.log(LEEWAY))[is_near].all()
