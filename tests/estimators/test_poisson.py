import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import effconn as ec
from effconn.estimators import _events
from effconn.estimators.poisson import EventModel, log_tail


@settings(derandomize=True, deadline=None, max_examples=50)
@given(
    events=st.sets(st.integers(30, 90)),
    spans=st.lists(st.tuples(st.integers(-20, 10), st.integers(0, 15)), min_size=1, max_size=4),
)
def test_sums_count_each_covered_row_once(events, spans):
    series, events = np.random.default_rng(0).random(130).astype(np.float32), np.array(sorted(events), int)
    spans = np.cumsum(spans, axis=1)
    rows = [sorted({event + lag for event in events for lag in range(a, b + 1)}) for a, b in spans]
    expected = [series[np.array(own, int)].sum() for own in rows]
    assert _events.window_sums(events, series, spans) == pytest.approx(expected, rel=1e-5)
    assert [_events.event_sums(events, a, b, series).sum() for a, b in spans] == pytest.approx(
        expected, rel=1e-5
    )
    doubled = series.copy()
    _events.scale_term(events, *spans[0], doubled, 2.0)
    assert np.array_equal(doubled / series, 1 + np.isin(range(len(series)), rows[0]))


@pytest.mark.parametrize("observed", [0, 3, 12, 40])
def test_tail_is_binomial(observed):
    tail = min(stats.binom.cdf(observed, 200, 0.04), stats.binom.sf(observed - 1, 200, 0.04))
    assert log_tail(np.array([observed, 8.0]), 200) == pytest.approx(np.log(2 * tail))


def test_bursts_in_both_nodes_count_once():
    x = np.zeros((4000, 2))
    starts = np.arange(100, 4000, 200)
    x[starts[:, None] + np.arange(5), 0] = x[starts[::4, None] + np.arange(1, 6), 1] = 1
    # Of 20 equal bursts, 5 are answered by 5 events each: Σ (o - 1.25)² / 25.
    assert EventModel(ec.Recording(x), 4).given(1, []).clumping(2) == pytest.approx(3.75)


def test_fit_is_that_of_a_poisson_regression():
    rng = np.random.default_rng(0)
    x = rng.random((20_000, 3)) < 0.03
    x[:, 1] |= np.roll(x[:, 0], 1) & (rng.random(20_000) < 0.2)
    on = np.array([np.roll(x[:, 0], 2), np.roll(x[:, 1], 1) | np.roll(x[:, 1], 2)], float).T
    x[:, 2] = rng.random(20_000) < 0.01 * np.exp(on @ [1.5, 1])
    model = EventModel(ec.Recording(x), 4)
    terms = [2 * 3 + 0, model.spans.tolist().index([1, 2]) * 3 + 1]
    fit = sm.GLM(x[4:, 2].astype(float), sm.add_constant(on[4:]), sm.families.Poisson()).fit()
    (bits,), (samples,) = model.given(2, []).bits(np.array([terms]))
    assert bits * samples * np.log(2) == pytest.approx(fit.llf - fit.llnull, rel=1e-3)
