import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from effconn.data.columns import Columns
from effconn.linear.residuals import residuals


def by_lstsq(targets, predictors):
    design = np.column_stack([np.ones(targets.shape[1]), *predictors])
    return targets - (design @ np.linalg.lstsq(design, targets.T)[0]).T


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.sampled_from([30, 512, 700]), min_size=1, max_size=3), st.sampled_from([0, 0.002, 0.1]))
def test_equal_least_squares_on_the_complete_rows(lengths, gaps):
    rng = np.random.default_rng(0)
    series = rng.normal(size=(3, sum(lengths))).cumsum(axis=1)
    series[rng.random(series.shape) < gaps] = np.nan
    columns = Columns(series, lengths, 1, 4)
    values, complete = columns.complete([0, 4, 3, 5, 12])
    left, kept = residuals(columns, [0, 4], [3, 5, 12])
    assert_array_equal(kept, complete)
    assert_allclose(left, by_lstsq(values[:2], values[2:]), atol=1e-7)


def test_collinear_predictors_and_large_offsets_do_no_harm():
    x, a, b = np.random.default_rng(1).integers(-999, 999, size=(3, 200)).astype(float)
    columns = Columns(np.array([x + 1e12, a - 1e12, b, a + b, 0 * a]))
    assert_allclose(residuals(columns, [0], [1, 2, 3, 4])[0], by_lstsq(x[None], [a, b]), atol=1e-6)


def test_no_complete_row_gives_nothing():
    left, kept = residuals(Columns(np.array([[1.0, np.nan], [np.nan, 2.0]])), [0], [1])
    assert left.shape == (1, 0)
    assert not kept.any()
