import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.signal import lfilter
from statsmodels.regression.linear_model import OLS

from effconn.data.columns import Columns
from effconn.inference.safeguards.confirm import Confirmation, deflate


def noise(samples, seed=0):
    return np.random.default_rng(seed).normal(size=(2, samples))


def inflation(series, lengths=None, counted=False):
    """For the link from node 1 at lag 1 to node 0, given nothing."""
    return Confirmation(Columns(series, lengths, 1, 3), counted).inflation(0, [], 3)


def test_independent_samples_count_in_full():
    assert inflation(noise(20000)) == pytest.approx(1, abs=0.05)


def test_memory_inflates_by_bartletts_formula():
    assert inflation(lfilter([1], [1, -0.8], noise(50000))) == pytest.approx(1.64 / 0.36, rel=0.08)


def test_sticky_bits_inflate_by_the_same_formula():
    bits = (stats.norm.cdf(noise(50000)) < 0.1).cumsum(axis=1) % 2
    assert inflation(bits, counted=True) == pytest.approx(1.64 / 0.36, rel=0.1)


def test_shared_volatility_inflates_by_the_fourth_moment():
    size = np.where(np.arange(50000) < 5000, 3.0, 1.0)
    assert inflation(noise(50000) * size) == pytest.approx(np.mean(size**4) / np.mean(size**2) ** 2, rel=0.08)


def test_one_event_in_both_nodes_counts_as_one():
    series = noise(1000)
    series[:, 500:510] += 8
    z = np.corrcoef(series[0, 1:], series[1, :-1])[0, 1] * 1000**0.5
    assert z > 10
    assert z / inflation(series) ** 0.5 < 1.5


def test_a_response_that_trials_repeat_is_no_link():
    series = noise(600) + 2 * np.tile(np.sin(np.arange(30) / 3), 20)
    log_p, checks = Confirmation(Columns(series, [30] * 20, 1, 3))(0, [], 3, -200.0)
    assert "repeats across trials" in checks
    assert log_p > np.log(0.05)


def test_a_walk_must_also_pass_given_its_earlier_values():
    x, y = noise(300).cumsum(axis=1)
    x[1:] += 0.3 * y[:-1]
    columns = Columns(np.array([x, y]), None, 1, 3)
    p = OLS(x[3:], np.column_stack([y[2:-1], y[1:-2], y[:-3], x[2:-1], np.ones(297)])).fit().pvalues[0]
    confirm = Confirmation(columns)
    log_p, checks = confirm(0, [2], 3, np.log(p) - 5)
    assert checks == ["persistent source"]
    assert log_p == pytest.approx(deflate(np.log(p), confirm.inflation(0, [2], 3)))


@pytest.mark.parametrize("degrees", [1, 4])
def test_deflate_divides_the_statistic(degrees):
    assert deflate(stats.chi2.logsf(30, degrees), 2.5, degrees) == pytest.approx(
        stats.chi2.logsf(12, degrees)
    )


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 999), st.sampled_from([0, 0.6, 1]), st.sampled_from([1, 4, 20]), st.floats(-900, -0.01))
def test_p_only_rises(seed, memory, trials, log_p):
    columns = Columns(lfilter([1], [1, -memory], noise(120, seed)), [120 // trials] * trials, 1, 3)
    assert log_p - 1e-6 <= Confirmation(columns, centred_trials=trials > 1)(0, [2], 3, log_p)[0] <= 1e-12


def test_evidence_shrinks_with_the_degrees_of_freedom_that_the_clock_took():
    columns, log_p = Columns(noise(20000), None, 1, 3), stats.chi2.logsf(16, 1)
    confirmed, _ = Confirmation(columns, free_share=0.5)(0, [], 3, log_p)
    assert stats.chi2.isf(np.exp(confirmed), 1) == pytest.approx(8, rel=0.06)
