import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from effconn.linear.partial import weakest_partials


def partial(correlation, a, b, given):
    inverse = np.linalg.inv(correlation[np.ix_([a, b, *given], [a, b, *given])])
    return -inverse[0, 1] / np.sqrt(inverse[0, 0] * inverse[1, 1])


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(0, 3))
def test_it_is_the_greedy_search_by_matrix_inverses(seed, most):
    rng = np.random.default_rng(seed)
    correlation = np.corrcoef(rng.normal(size=(7, 7)) @ rng.normal(size=(7, 40)))
    near = (abs(correlation) > 0.3) & ~np.eye(7, dtype=bool)
    expected = correlation.copy()
    for a, b in np.argwhere(near):
        chosen = []
        for _ in range(most):
            options = set(np.flatnonzero(near[a] | near[b])) - {a, b, *chosen}
            tries = [chosen, *([*chosen, c] for c in options)]
            chosen = min(tries, key=lambda given: abs(partial(correlation, a, b, given)))
        expected[a, b] = partial(correlation, a, b, chosen)
    assert weakest_partials(correlation, near, most) == pytest.approx(expected)
