import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import block_diag

from effconn.linear.blocks import Blocks, less_means, mean_products, running_sums
from effconn.linear.cholesky import whitening

quick = settings(derandomize=True, deadline=None, max_examples=25)


@quick
@given(st.lists(st.integers(1, 12), min_size=1, max_size=4), st.integers(1, 3))
def test_blocks_are_least_squares_on_a_block_diagonal_design(lengths, terms):
    rng, bounds = np.random.default_rng(0), np.r_[0, np.cumsum(lengths)]
    values, basis = rng.normal(size=(2, bounds[-1])), rng.normal(size=(terms, bounds[-1]))
    design = block_diag(*np.split(basis.T, bounds[1:-1]))
    expected = values.T - design @ np.linalg.lstsq(design, values.T)[0]
    assert_allclose(
        Blocks(np.vstack([basis, basis[:1]]), bounds).subtract(values.copy()), expected.T, atol=1e-9
    )


def test_means_are_those_of_each_label():
    assert less_means(np.array([[1.0, 5, 3, 7]]), np.array([2, 0, 2, 0])).tolist() == [[-1, -1, 1, 1]]


def test_whitening_gives_units_and_drops_a_collinear_column():
    rows = np.random.default_rng(0).normal(size=(4, 30))
    rows[2] = rows[0] - rows[1]
    units = whitening(rows @ rows.T, 30) @ rows
    assert_allclose(units @ units.T, np.diag([1, 1, 0, 1]), atol=1e-9)


def test_the_products_of_fits_are_what_taking_them_out_removes():
    rng = np.random.default_rng(0)
    values, basis, bounds, labels = (
        rng.normal(size=(3, 40)),
        rng.normal(size=(2, 40)),
        [0, 1, 15, 40],
        np.arange(40) % 7,
    )
    for rest, products in [
        (
            Blocks(basis, np.array(bounds)).subtract(values.copy()),
            Blocks(basis, np.array(bounds)).products(values),
        ),
        (less_means(values, labels), mean_products(values, labels)),
    ]:
        assert_allclose(values @ values.T - products, rest @ rest.T, atol=1e-9)


def test_gaps_are_left_out_of_means_and_stay():
    values, labels = np.array([[1.0, np.nan, 3, np.nan]]), np.array([0, 0, 0, 1])
    assert_allclose(less_means(values, labels), [[-1, np.nan, 1, np.nan]])


def test_nested_products_are_those_of_each_shorter_basis():
    rng, bounds = np.random.default_rng(0), np.array([0, 2, 15, 40])
    values, basis = rng.normal(size=(3, 40)), rng.normal(size=(4, 40))
    for size, products in zip([1, 3, 4], Blocks(basis, bounds).nested_products(values, [1, 3, 4])):
        assert_allclose(products, Blocks(basis[:size], bounds).products(values), atol=1e-9)


def test_running_sums_are_numpys():
    values = np.random.default_rng(0).normal(size=(50, 3)).T
    assert_allclose(running_sums(values), values.cumsum(axis=1), atol=1e-12)
