import numpy as np
from scipy.signal import lfilter

from effconn.data.columns import Columns
from effconn.sensors.screen import noise_p

NO_LINKS = np.empty((0, 3), int)


def screened(seed, noise):
    """Four persistent nodes, which are all ten times as loud for a twentieth of the record."""
    rng, sizes = np.random.default_rng(seed), np.where(np.arange(4000) < 200, 10, 1)
    shocks, errors = rng.normal(size=(2, 4, 4000)) * sizes
    return noise_p(Columns(lfilter([1], [1, -0.8], shocks) + noise * errors, max_lag=1), NO_LINKS)


def test_a_size_that_the_shocks_share_is_not_taken_for_noise():
    assert sum(screened(seed, 0) < 0.05 for seed in range(100)) <= 10


def test_noise_still_shows_beside_it():
    assert sum(screened(seed, 1) < 0.005 for seed in range(20)) >= 16
