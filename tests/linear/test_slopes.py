import numpy as np
from numpy.testing import assert_allclose
from scipy import signal

from effconn.linear.slopes import Regression


def test_a_sum_of_coefficients_is_least_squares_unless_one_is_undetermined():
    table = np.random.default_rng(0).normal(size=(5, 60))
    table[2] = table[0] - table[1]
    fit = Regression.of(table, 60)
    expected = np.linalg.lstsq(table[[0, 1, 3]].T, table[4])[0]
    assert_allclose(fit.slopes(1).weights @ table[4], [expected[1], np.nan, expected[2]])
    sums = fit.sums([[0, 3], [1], [1, 2]])
    assert_allclose(sums.weights @ sums.target, [expected[0] + expected[2], expected[1], np.nan])
    assert_allclose(fit.residual, table[4] - expected @ table[[0, 1, 3]])
    assert (fit.free, fit.repeats) == (57, [2])


def test_the_residual_of_a_very_smooth_series_is_not_rounding():
    series = signal.sosfilt(signal.butter(8, 0.1, output="sos"), np.random.default_rng(0).normal(size=3000))
    table = np.lib.stride_tricks.sliding_window_view(series / series.std(), 12).T[::-1].copy()
    table = np.roll(table, -1, axis=0)  # The present goes last.
    fit = Regression.of(table, table.shape[1])
    kept = np.delete(table[:-1], fit.repeats, axis=0)
    expected = table[-1] - np.linalg.lstsq(kept.T, table[-1])[0] @ kept
    assert np.linalg.norm(fit.residual - expected) < 0.05 * np.linalg.norm(expected)
