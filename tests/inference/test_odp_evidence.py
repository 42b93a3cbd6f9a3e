import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.signal import lfilter

from effconn.inference.odp.evidence import SIZES, SourceFits, learn_weights, pooled_log_p
from effconn.inference.odp.regressions import Regressions
from effconn.inference.settings import RunOptions
from effconn.papers.study import Study
from effconn.simulate import five_node_network


def regressions(series, copies=2):
    return Regressions(Study(series), RunOptions(max_lag=3, safeguards=False).checked(), copies, False)


def lags(series):
    return np.column_stack([series[3 - lag : -lag] for lag in (1, 2, 3)])


@pytest.mark.parametrize("copies", [False, True])
def test_sources_and_their_copies_are_fitted_by_least_squares(copies):
    series = five_node_network(120).series
    family = regressions(series)
    fits, fit = family.fit(3, copies=copies), family.fits[3]
    target, own = series[3:, 3], sm.add_constant(fit.design.values(fit.background, np.arange(3, 120)).T)
    without = sm.OLS(target, own).fit()
    for node in (0, 1, 4):
        place = 2 * node + 1 if copies else node
        source = lags(family.copies[place] if copies else family.data.x[node])
        full = sm.OLS(target, np.c_[own, source]).fit()
        expected = stats.chi2.isf(full.compare_f_test(without)[1], 3)
        assert fits.chi_square[place] == pytest.approx(expected, rel=0.003)
        alone = np.array([sm.OLS(target, np.c_[own, lag]).fit().ssr for lag in source.T])
        shares = (without.ssr - alone) / (without.ssr - full.ssr)
        assert fits.z_square[:, place] / fits.chi_square[place] == pytest.approx(shares)
        left = sm.OLS(source[:, 0], own).fit().mse_resid
        assert fits.variance[0, place] == pytest.approx(left / family.innovations[node])
    assert np.isnan(fits.chi_square[6 if copies else 3])


def test_ratios_are_those_of_normal_densities():
    z, variance = np.array([2.0, -1.0]), np.array([1.5, 4.0])
    got = np.exp(SourceFits(np.array([z @ z]), z[:, None] ** 2, variance[:, None]).log_ratios()[:, 0])
    null = stats.norm.pdf(z)
    spread = [np.prod(stats.norm.pdf(z, scale=np.sqrt(1 + size)) / null) for size in SIZES]
    single = [np.mean(stats.norm.pdf(z, scale=np.sqrt(1 + size * variance)) / null) for size in SIZES]
    assert got == pytest.approx(spread + single)


def test_copies_keep_memory_and_volatility_but_not_the_values():
    kicks = np.random.default_rng(0).normal(size=(4000, 2)) * np.repeat([1, 5], 2000)[:, None]
    series = lfilter([1], [1, -1.3, 0.8], kicks, axis=0)
    for copy in regressions(series).copies[:2]:
        assert np.corrcoef(abs(lfilter([1, -1.3, 0.8], [1], copy)), abs(kicks[:, 0]))[0, 1] > 0.97
        assert abs(np.corrcoef(copy, series[:, 0])[0, 1]) < 0.2


def test_weights_find_the_share_and_kind_of_the_links():
    rng = np.random.default_rng(0)
    z = rng.normal(size=(100, 200)) + 4 * (rng.random((100, 200)) < 0.2)
    weights, odds = learn_weights(np.array([mean * z - mean**2 / 2 for mean in (4, -4)]))
    assert odds == pytest.approx(0.25, abs=0.02)
    assert weights[:, 0].min() > 0.99


def test_a_target_does_not_choose_its_own_weights():
    log_ratios = np.full((2, 3, 20), -30.0)
    log_ratios[0, 0] = 30
    weights, _ = learn_weights(log_ratios)
    assert weights[:, 0] == pytest.approx([0.5, 20.5 / 21, 20.5 / 21])


def test_pooled_p_counts_and_then_follows_the_tail():
    null = np.random.default_rng(0).exponential(size=20_000)
    p = np.exp(pooled_log_p(np.array([-1, 1, 4, 10, np.nan]), np.r_[null, np.nan]))
    assert p[:3] == pytest.approx([1, (1 + (null >= 1).sum()) / 20_001, (1 + (null >= 4).sum()) / 20_001])
    assert np.log(p[3]) == pytest.approx(-10, abs=1.5)
    assert np.isnan(p[4])
