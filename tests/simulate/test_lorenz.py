from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import solve_ivp

from effconn.simulate import lorenz96


def slope(_, x):
    return [(x[(i + 1) % len(x)] - x[i - 2]) * x[i - 1] - x[i] + 10 for i in range(len(x))]


def test_each_sample_follows_from_the_last_by_scipys_integrator():
    series = lorenz96(4, nodes=6, noise=0).series
    for now, after in pairwise(series):
        assert_allclose(solve_ivp(slope, (0, 0.05), now, rtol=1e-9, atol=1e-9).y[:, -1], after, atol=1e-4)


def test_the_truth_is_what_the_slope_depends_on():
    truth, (x,) = lorenz96(1, nodes=7)
    moved = np.array([np.subtract(slope(0, x + push), slope(0, x)) != 0 for push in np.eye(7)])
    assert (truth == moved & ~np.eye(7, dtype=bool)).all()


def test_the_strongest_forcing_stays_finite():
    assert np.isfinite(lorenz96(300, forcing=100).series).all()


@pytest.mark.parametrize("options", [{"nodes": 3}, {"forcing": 500}, {"noise": -1}])
def test_refusals_name_the_option(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        lorenz96(10, **options)
