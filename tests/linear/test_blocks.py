import numpy as np
from numpy.testing import assert_allclose

from effconn.linear.blocks import argmax_by, less_means
from effconn.linear.cholesky import whitening


def test_means_are_those_of_each_label():
    assert less_means(np.array([[1.0, 5, 3, 7]]), np.array([2, 0, 2, 0])).tolist() == [[-1, -1, 1, 1]]


def test_whitening_gives_units_and_drops_a_collinear_column():
    rows = np.random.default_rng(0).normal(size=(4, 30))
    rows[2] = rows[0] - rows[1]
    units = whitening(rows @ rows.T, 30) @ rows
    assert_allclose(units @ units.T, np.diag([1, 1, 0, 1]), atol=1e-9)


def test_gaps_are_left_out_of_means_and_stay():
    values, labels = np.array([[1.0, np.nan, 3, np.nan]]), np.array([0, 0, 0, 1])
    assert_allclose(less_means(values, labels), [[-1, np.nan, 1, np.nan]])


def test_each_labels_first_largest_value():
    places = argmax_by(np.array([1.0, 5, 3, 5, 2, 3, 9]), np.array([4, 0, 4, 0, 2, 4, -1]), 5)
    assert places.tolist() == [1, -1, 4, -1, 2]
