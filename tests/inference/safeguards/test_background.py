import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import lfilter
from statsmodels.tsa.stattools import pacf_burg

from effconn.inference.safeguards.background import (
    autoregressions,
    default_max_lag,
    own_orders,
    own_reach,
    persistence,
    typical_length,
)


def process(weights, shape=(1, 4000)):
    return lfilter([1], [1, *-np.array(weights)], np.random.default_rng(0).normal(size=shape))


def test_burg_agrees_with_statsmodels():
    series = process([1.2, -0.5], (1, 300))
    assert_allclose(
        autoregressions(series, [300], 6).partial[0, 1:], pacf_burg(series[0], 6)[0][1:], atol=1e-8
    )


def test_a_gap_and_a_break_between_trials_are_the_same():
    series = process([0.7], (2, 200))
    gappy, split = autoregressions(np.insert(series, 80, np.nan, axis=1), [201], 4), [80, 120]
    assert_allclose(gappy, autoregressions(series, split, 4))
    assert gappy.samples[0].tolist() == [200, 198, 196, 194, 192]


@pytest.mark.parametrize("weights", [[0.5], [1.6, -0.9], [0] * 11 + [0.8]])
def test_the_own_past_covers_the_memory_and_little_more(weights):
    memory = autoregressions(process(weights, (20, 4000)), [4000], 50)
    assert own_orders(memory).min() == np.median(own_orders(memory)) == len(weights)
    assert np.median(persistence(memory)) == pytest.approx(sum(weights), abs=0.02)


def test_no_order_loses_half_the_samples_to_gaps():
    series = process([0] * 11 + [0.8])
    series[0, ::10] = np.nan
    assert own_orders(autoregressions(series, [4000], 50))[0] <= 5


@pytest.mark.parametrize(
    ("lengths", "lags", "reach"), [([21] * 5, 1, 7), ([100], 5, 6), ([4] * 600, 2, 1), ([10**5], 8, 50)]
)
def test_default_depths(lengths, lags, reach):
    assert (default_max_lag(lengths, 8), own_reach(lengths)) == (lags, reach)


def test_scraps_do_not_set_the_typical_length():
    assert typical_length([2, 3, 2, 500, 1]) == 500
