import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.regression.linear_model import OLS

from effconn import Gaussian
from effconn.data.columns import Columns
from effconn.estimators.tails import log_chi_square_tail, log_f_tail


def walks(nodes=4, samples=120, seed=0):
    rng = np.random.default_rng(seed)
    series = rng.normal(size=(nodes, samples))
    series[0, 1:] += 0.6 * series[1, :-1] - 0.5 * series[2, :-1]
    return series + 0.1 * series.cumsum(axis=1)


def ask(series, conditions, group):
    """Bits and ln p for node 0, with every node at lag 0."""
    round_, groups = Gaussian().bind(Columns(np.array(series))).given(0, conditions), np.array([group])
    return round_.bits(groups)[0][0], round_.log_p(groups)[0]


def assert_matches_statsmodels(columns, conditions, groups):
    round_ = Gaussian().bind(columns).given(0, conditions)
    for group, bits, samples, log_p in zip(groups, *round_.bits(groups), round_.log_p(groups)):
        values, kept = columns.complete([0, *conditions, *group])
        design = np.column_stack([np.ones(kept.sum()), *values[1:]])
        full, reduced = OLS(values[0], design).fit(), OLS(values[0], design[:, : -len(group)]).fit()
        assert samples == kept.sum()
        assert bits == pytest.approx(0.5 * np.log2(reduced.ssr / full.ssr), abs=1e-9)
        assert log_p == pytest.approx(np.log(full.compare_f_test(reduced)[1]), abs=1e-6)
        local = round_.local(group)
        assert (np.isnan(local) == ~kept).all()
        assert np.nanmean(local) == pytest.approx(bits, abs=1e-9)
        if len(group) == 1:
            assert round_.sign(group[None])[0] == np.sign(full.params[-1])


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    lengths=st.sampled_from([[120], [50, 2, 68], [20] * 6]),
    gappy=st.sets(st.integers(0, 3)),
    own_lags=st.sets(st.integers(1, 6), max_size=3),
    size=st.integers(1, 3),
    seed=st.integers(0, 99),
)
def test_against_statsmodels_with_gaps_trials_and_deep_lags(lengths, gappy, own_lags, size, seed):
    series, rng = walks(seed=seed), np.random.default_rng(seed)
    for node in gappy:
        series[node, rng.choice(120, 4)] = np.nan
    columns = Columns(series, lengths, max_lag=2, reach=6)
    groups = np.array([rng.choice(columns.lags([1, 2, 3], 1, 2), size, replace=False) for _ in range(3)])
    assert_matches_statsmodels(columns, [columns.at(0, lag) for lag in own_lags], groups)


@pytest.mark.parametrize("gaps", [[], [30, 31, 90]])
def test_deep_candidates_each_keep_their_own_rows(gaps):
    series = walks()
    series[1, gaps] = np.nan
    columns = Columns(series, [60, 60], max_lag=1, reach=5)
    assert_matches_statsmodels(columns, [columns.at(0, 3)], np.array([[columns.at(1, 5), columns.at(2, 4)]]))
    assert_matches_statsmodels(columns, [columns.at(0, 1)], columns.lags([1, 2], 1, 5)[:, None])


def test_with_no_complete_row_there_is_no_entropy():
    series = np.array([[1, np.nan] * 10, [np.nan, 1] * 10])
    with np.errstate(all="raise"):
        assert np.isnan(Gaussian().bind(Columns(series)).given(0, [1]).entropy())


def test_entropy_and_local_values_are_those_of_normal_densities():
    x, y = 7 * walks()[0] + 3, walks()[1]
    model = Gaussian().bind(Columns(np.array([x, y])))
    errors = x - np.polyval(np.polyfit(y, x, 1), y)
    alone, given_y = stats.norm(x.mean(), x.std()), stats.norm(0, errors.std())
    assert model.given(0, []).entropy() == pytest.approx(alone.entropy() / np.log(2))
    assert model.given(0, [1]).entropy() == pytest.approx(given_y.entropy() / np.log(2))
    local = (given_y.logpdf(errors) - alone.logpdf(x)) / np.log(2)
    assert_allclose(model.given(0, []).local(np.array([1])), local, atol=1e-9)


def test_units_and_offsets_change_nothing():
    series = walks()
    scaled = series * np.array([[1e-12], [1e9], [-3], [1]]) + np.array([[0], [0], [1e7], [-5]])
    assert_allclose(ask(scaled, [1], [2, 3]), ask(series, [1], [2, 3]), rtol=1e-6)


@pytest.mark.parametrize("gaps", [[], [5]])
def test_collinear_and_constant_columns_add_nothing_and_cost_no_freedom(gaps):
    x, a, b, c = walks()
    c[gaps] = np.nan
    series = [x, a, b, c, a - 2 * b, np.full(120, 0.1), 3 * c + a]
    plain = ask(series, [1, 2], [3])
    assert_allclose(ask(series, [1, 2, 4, 5], [3]), plain)
    assert_allclose(ask(series, [1, 2], [3, 6]), plain)
    assert ask(series, [1, 2], [4]) == ask(series, [1, 2], [5]) == ask(series, [1, 3], [6]) == (0, 0)


def test_an_exact_copy_is_finite_and_leaves_nothing_to_explain():
    x, a, *_ = walks()
    bits, log_p = ask([x, 2 * x, a], [], [1])
    assert 15 < bits < 20
    assert -np.inf < log_p < -1000
    assert ask([x, 2 * x, a], [1], [2]) == (0, 0)


def test_too_few_samples_score_nothing():
    assert ask(walks(samples=4), [1, 2], [3]) == (0, 0)
    assert ask([[1, 2, 4, np.nan, np.nan], [np.nan, np.nan, np.nan, 1, 3]], [], [1]) == (0, 0)


@pytest.mark.parametrize("added", [1, 2, 5])
def test_the_f_tail_goes_on_past_the_smallest_float(added):
    shares, free = np.array([0.999, 0.9, 0.27, 0.26]), 1000
    f = (1 / shares - 1) * free / added
    assert_allclose(log_f_tail(shares, added, free), stats.f.logsf(f, added, free), rtol=1e-4)
    assert (np.diff(log_f_tail(np.geomspace(0.5, 1e-9, 200), added, free)) < 0).all()


@pytest.mark.parametrize("degrees", [1, 2, 7])
def test_the_chi_square_tail_goes_on_past_the_smallest_float(degrees):
    statistics = np.array([0, 0.5, 30, 1100, 1300])
    assert_allclose(
        log_chi_square_tail(statistics, degrees), stats.chi2.logsf(statistics, degrees), rtol=1e-4
    )
    assert (np.diff(log_chi_square_tail(np.geomspace(1, 1e6, 200), degrees)) < 0).all()


def local_by_lstsq(target, conditions, group):
    def surprise(predictors):
        errors = OLS(target, np.column_stack([np.ones(len(target)), *predictors])).fit().resid
        return -stats.norm.logpdf(errors, scale=errors.std()) / np.log(2)

    return surprise(conditions) - surprise([*conditions, *group])


@pytest.mark.parametrize("gaps", [0, 0.002, 0.1])
@pytest.mark.parametrize("lengths", [[30], [512, 30, 700]], ids=str)
def test_local_values_are_those_of_least_squares_on_the_complete_rows(lengths, gaps):
    rng = np.random.default_rng(0)
    series = rng.normal(size=(3, sum(lengths))).cumsum(axis=1)
    series[rng.random(series.shape) < gaps] = np.nan
    columns = Columns(series, lengths, 1, 4)
    values, complete = columns.complete([0, 3, 12, 4, 5])
    local = Gaussian().bind(columns).given(0, [3, 12]).local(np.array([4, 5]))
    assert (np.isnan(local) == ~complete).all()
    assert_allclose(local[complete], local_by_lstsq(values[0], values[1:3], values[3:]), atol=1e-7)


def test_collinear_columns_and_large_offsets_do_no_harm_to_local_values():
    x, a, b = np.random.default_rng(1).integers(-999, 999, size=(3, 200)).astype(float)
    model = Gaussian().bind(Columns(np.array([x + 1e12, a - 1e12, b, a + b, 0 * a])))
    assert_allclose(model.given(0, [1, 4]).local(np.array([2, 3])), local_by_lstsq(x, [a], [b]), atol=1e-6)


def test_no_complete_row_gives_no_local_value():
    model = Gaussian().bind(Columns(np.array([[1.0, np.nan], [np.nan, 2.0]])))
    assert np.isnan(model.given(0, []).local(np.array([1]))).all()


@pytest.mark.parametrize("length", [64, 97])
def test_rotations_by_transform_are_those_of_the_data(length):
    series = np.random.default_rng(0).normal(size=(4, length))
    round_ = Gaussian().bind(Columns(series)).given(0, [1])
    null = round_.nulls(np.array([[2, 3]]), "rotate", 20, np.random.default_rng(1))[0]
    for shift, bits in zip(np.random.default_rng(1).integers(length, size=20), null):
        moved = Gaussian().bind(Columns(np.vstack([series[:2], np.roll(series[2:], -shift, axis=1)])))
        assert bits == pytest.approx(moved.given(0, [1]).bits(np.array([[2, 3]]))[0][0])


@pytest.mark.parametrize("target", ["noise", "walk", "wave"])
def test_shuffles_have_the_f_distribution_however_smooth_the_target(target):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(21, 500))
    noise[0] = {"noise": noise[0], "walk": noise[0].cumsum(), "wave": np.sin(np.arange(500) * np.pi / 25)}[
        target
    ]
    null = Gaussian().bind(Columns(noise)).given(0, []).nulls(np.arange(1, 21)[:, None], "shuffle", 1000, rng)
    shares = np.mean(np.expm1(null * np.log(4)) * 498 > stats.f.isf(0.05, 1, 498), axis=1)
    # Each source's own surrogates must do, not only their mixture.
    assert shares.mean() == pytest.approx(0.05, abs=0.005) and shares.std() < 0.016
