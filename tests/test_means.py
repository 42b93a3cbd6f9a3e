import numpy as np
import pytest
from scipy import stats

from effconn.significance.means import Mean, two_sample_log_p


def test_equal_weights_give_students_and_welchs_tests():
    rng = np.random.default_rng(0)
    a, b = rng.normal(0.5, 1, (7, 3)), rng.normal(0, 3, (12, 3))
    a[0, 0] = np.nan
    first, second = (Mean.of(x, np.ones(x.shape)) for x in (a, b))
    assert np.exp(first.log_p) == pytest.approx(stats.ttest_1samp(a, 0, nan_policy="omit").pvalue)
    welch = stats.ttest_ind(a, b, equal_var=False, nan_policy="omit")
    assert np.exp(first.less(second).log_p) == pytest.approx(welch.pvalue)


def test_relabelling_holds_the_level_where_skew_breaks_welchs():
    rng = np.random.default_rng(0)
    values, is_second = rng.chisquare(1, (50, 1500)), np.arange(50) >= 8
    welch = stats.ttest_ind(values[:8], values[8:], equal_var=False).pvalue
    values, is_second = np.r_[values, np.full((34, 1500), np.nan)], np.r_[is_second, [False] * 34]  # absent
    ours = np.exp(two_sample_log_p(values, np.ones(values.shape), is_second, rng))
    assert np.mean(welch < 0.02) > 0.04 and 0.005 < np.mean(ours < 0.02) < 0.03
