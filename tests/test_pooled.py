"""The fitted null of estimators that have none of their own."""

import numpy as np
import pytest
from scipy import optimize, signal, stats

import effconn as ec
from effconn.data.columns import Columns
from effconn.significance import Question, Surrogates, passes
from effconn.significance.pooled import Pooled, log_fitted_tail


def posed(estimator, columns, conditions, rng):
    question = Question(0, conditions, estimator.bind(columns).given(0, conditions))
    return Pooled(Surrogates(estimator, columns, "rotate", rng)), question


def passing(estimator, columns, conditions, groups, level, rng):
    test, question = posed(estimator, columns, conditions, rng)
    tried = test(question, groups, *question.round.bits(groups), level)
    return [place for place, log_p in tried if passes(log_p, level)]


@pytest.mark.parametrize("null", [stats.norm(), stats.gamma(40), stats.gamma(4)])
def test_the_fitted_tail_keeps_its_level(null):
    rng, grid = np.random.default_rng(0), null.isf(np.geomspace(0.1, 1e-9, 200))
    fits = [log_fitted_tail(grid, null.rvs(256, rng)) for _ in range(300)]
    rate = np.mean([null.sf(np.interp(-np.log(1e-3), -log_p, grid)) for log_p in fits])
    assert 0.4e-3 < rate < 1.3e-3


def test_the_fitted_tail_converges_and_stays_finite():
    null = stats.gamma(5).ppf((np.arange(200_000) + 0.5) / 200_000)
    value = optimize.brentq(lambda v: log_fitted_tail(np.array(v), null) - np.log(1e-4), 0, 99)
    assert value == pytest.approx(stats.gamma(5).isf(1e-4), rel=0.01)
    for sample in null[::5000], np.zeros(32):
        log_p = log_fitted_tail(np.array([-1e9, -1, 0, 5, 50, 1e9]), sample)
        assert np.isfinite(log_p).all() and (np.diff(log_p) <= 0).all() and log_p[0] == 0 and log_p[-1] < -20


@pytest.mark.parametrize("estimator", [ec.KSG(), ec.Kernel()])
def test_the_level_holds_among_sources_of_different_kinds(estimator):
    rng, alarms = np.random.default_rng(0), []
    for _ in range(200):
        slow = signal.lfilter([1], [1, -0.9], rng.normal(size=(2, 150)))
        columns = Columns(
            np.vstack([slow, rng.integers(2, size=(2, 150)), rng.exponential(size=150)]), None, 1
        )
        groups = columns.lags([1, 2, 3, 4], 1, 1)[:, None]
        alarms.append(bool(passing(estimator, columns, [columns.at(0, 1)], groups, 0.1 / 4, rng)))
    assert 0.03 < np.mean(alarms) < 0.16


def test_a_biased_kind_does_not_hide_a_true_source():
    rng = np.random.default_rng(0)
    series = np.vstack([rng.normal(size=(6, 400)), rng.integers(2, size=400)])
    series[0] += 1.2 * series[6]
    estimator, columns, groups = ec.Kernel(0.3), Columns(series), np.arange(2, 7)[:, None]
    assert estimator.bind(columns).given(0, [1]).bits(groups)[0].argmin() == 4
    assert passing(estimator, columns, [1], groups, 1e-3, rng) == [4]


def test_an_estimator_with_only_bits_gets_the_same_null():
    class Bare:
        def __init__(self, inner):
            self.inner = inner

        def bind(self, columns):
            return Bare(self.inner.bind(columns))

        def given(self, target, conditions):
            return Bare(self.inner.given(target, conditions))

        def bits(self, groups):
            return self.inner.bits(groups)

    columns = Columns(np.random.default_rng(0).normal(size=(4, 200)))
    fast, bare = (
        Pooled.each(*posed(estimator, columns, [1], np.random.default_rng(1)), np.array([[2], [3]]))
        for estimator in (ec.KSG(), Bare(ec.KSG()))
    )
    np.testing.assert_allclose(fast, bare, rtol=0.05)
