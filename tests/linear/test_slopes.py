import numpy as np
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import signal
from statsmodels.sandbox.regression.gmm import IV2SLS
from statsmodels.stats.sandwich_covariance import S_hac_simple

from effconn.linear.slopes import STRETCH, Regression, Table, long_run_variance


def test_a_coefficient_is_least_squares_unless_it_is_undetermined():
    table = np.random.default_rng(0).normal(size=(5, 60))
    table[2] = table[0] - table[1]
    fit = Regression(Table.of(table), np.arange(4)[None], 60)
    expected = np.linalg.lstsq(table[[0, 1, 3]].T, table[4])[0]
    assert_allclose(fit.slopes, [np.insert(expected, 2, np.nan)])
    assert_allclose(fit.residuals, [table[4] - expected @ table[[0, 1, 3]]])
    assert fit.free == 57


def test_each_of_several_regressions_is_that_of_statsmodels():
    table = np.random.default_rng(0).normal(size=(4, 60))
    terms = np.array([[0, 1, 2], [2, 2, 0]])  # A repeat makes the lists equally long.
    fit = Regression(Table.of(table), terms, 60)
    figures = fit.last, fit.residuals, fit.covariance
    for own, weights, left, covariance in zip([[0, 1, 2], [2, 0]], *figures):
        expected = sm.OLS(table[3], table[own].T).fit()
        assert_allclose(weights @ table[3], expected.params[-1])
        assert_allclose(left, expected.resid)
        assert_allclose(covariance[-1, -1] * (left @ left), expected.bse[-1] ** 2)


def test_each_regression_may_have_its_own_target():
    table = np.random.default_rng(0).normal(size=(4, 60))
    fit = Regression(Table.of(table), np.array([[0, 1], [2, 3]]), 60, [2, 1])
    expected = sm.OLS(table[2], table[:2].T).fit(), sm.OLS(table[1], table[2:].T).fit()
    assert_allclose(fit.slopes, [own.params for own in expected])
    assert_allclose(fit.residuals, [own.resid for own in expected])


def test_instruments_give_two_stage_least_squares():
    table = np.random.default_rng(0).normal(size=(5, 5)) @ np.random.default_rng(1).normal(size=(5, 80))
    fit = Regression(Table.of(table), np.array([[3]]), 80, instruments=np.arange(3)[None])
    expected = IV2SLS(table[4], table[3], table[:3].T).fit()
    assert_allclose(fit.slopes[0], expected.params)
    assert_allclose(fit.residuals[0], expected.resid)
    assert_allclose(fit.last @ table[4], expected.params)


def test_the_residual_of_a_very_smooth_series_is_not_rounding():
    series = signal.sosfilt(signal.butter(8, 0.1, output="sos"), np.random.default_rng(0).normal(size=3000))
    table = np.lib.stride_tricks.sliding_window_view(series / series.std(), 12).T[::-1].copy()
    table = np.roll(table, -1, axis=0)  # The present goes last.
    fit = Regression(Table.of(table), np.arange(11)[None], table.shape[1])
    kept = table[:-1][~np.isnan(fit.slopes[0])]
    expected = table[-1] - np.linalg.lstsq(kept.T, table[-1])[0] @ kept
    assert np.linalg.norm(fit.residuals - expected) < 0.05 * np.linalg.norm(expected)


def test_a_table_that_is_read_in_stretches_gives_weighted_least_squares():
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(4, 2 * STRETCH + 7)), rng.lognormal(size=2 * STRETCH + 7)
    fit = Regression(Table.weighted(lambda some: values[:, some].copy(), weights), np.arange(3)[None], 0)
    design = np.vstack([weights, values[1:3] * weights])
    expected = np.linalg.lstsq(design.T, values[3] * weights)[0]
    assert_allclose(fit.slopes[0], expected)
    assert_allclose(fit.residuals[0], values[3] * weights - expected @ design, atol=1e-10)


def test_the_long_run_variance_is_newey_and_wests():
    values = np.random.default_rng(0).normal(size=200).cumsum()
    assert_allclose(long_run_variance(values, 7), S_hac_simple(values, nlags=6).item())
