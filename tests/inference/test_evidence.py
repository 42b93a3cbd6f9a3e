"""The robust test's factors, against statsmodels and closed forms."""

import numpy as np
import pytest
from scipy import signal
from statsmodels.regression.linear_model import OLS

import effconn as ec
from effconn.inference.evidence import inflations
from effconn.inference.safeguards import SAFEGUARDS


def noise(samples=100_000):
    return np.random.default_rng(0).normal(size=(3, 1, samples))


def test_whites_factor_is_the_ratio_of_his_variance_to_the_usual():
    x, errors, scale = noise()
    x, errors = np.exp(scale / 3) * [x, errors]
    fit = OLS(errors[0], x[0]).fit()
    assert inflations(x, errors, SAFEGUARDS)[0] == pytest.approx((fit.HC0_se / fit.bse) ** 2, abs=0.02)


@pytest.mark.parametrize(("a", "b"), [(0.5, 0.5), (0.8, 0.6), (0.9, 0)])
def test_bartletts_factor_for_two_autoregressions(a, b):
    x, errors = (signal.lfilter([1], [1, -memory], own) for memory, own in zip((a, b), noise()))
    assert inflations(x, errors, SAFEGUARDS)[1] == pytest.approx((1 + a * b) / (1 - a * b), rel=0.05)


def test_independent_samples_and_no_safeguards_cost_nothing():
    x, errors, _ = noise()
    assert inflations(x, errors, SAFEGUARDS) == pytest.approx(1, abs=0.02)
    assert (inflations(x.cumsum(axis=1), errors.cumsum(axis=1), ()) == 1).all()


def test_a_links_p_and_effect_are_those_of_least_squares_on_clean_data():
    x = noise(1000)[:2, 0].T
    x[1:, 1] += 0.2 * x[:-1, 0]
    network = ec.infer(x, estimator="gaussian", max_lag=1)
    fit = OLS(x[1:, 1], np.c_[x[:-1], np.ones(999)]).fit()
    assert np.log(network.links.p.item()) == pytest.approx(np.log(fit.pvalues[0]), rel=0.1)
    effect = network.effects.set_index(["source", "target"]).loc["0", "1"]
    assert (effect.effect, effect.error) == pytest.approx((fit.params[0], fit.bse[0]), rel=0.05)
