import numpy as np
import pytest
from numpy.testing import assert_allclose

from effconn.linear.slopes import Regression


@pytest.mark.parametrize("all_first", [False, True])
def test_a_sum_of_coefficients_is_least_squares_unless_one_is_undetermined(all_first):
    table = np.random.default_rng(0).normal(size=(5, 60))
    table[2] = table[0] - table[1]
    fit = Regression.of(table, 60)
    expected = np.linalg.lstsq(table[[0, 1, 3]].T, table[4])[0]
    if all_first:
        assert_allclose(fit.weights @ table[4], np.insert(expected, 2, 0), atol=1e-12)
    sums = fit.sums([[0, 3], [1], [1, 2]])
    assert_allclose(sums.weights @ sums.target, [expected[0] + expected[2], expected[1], np.nan])
    assert_allclose(fit.residual, table[4] - expected @ table[[0, 1, 3]])
    assert (fit.free, fit.is_determined(2), fit.is_determined(3)) == (57, False, True)
