"""Bayes factors against a forecaster who bets on one sample at a time."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from effconn.data.columns import Columns
from effconn.estimators import Discrete
from effconn.inference.posterior.bayes import log_factors
from effconn.search import all_groups


def factors(series, conditions, inflation=1):
    """For target 0, with nodes 2 and up as the candidates."""
    model = Discrete().bind(Columns(series))
    return lambda sets: log_factors(model.given(0, conditions), model.alphabets[0], inflation, 2 + sets)


def forecast(target, condition, sources):
    """ln of the product of Pólya urn predictions, over that of the conditions' frequencies."""
    seen, total, weight = Counter(), 0, len(set(target))
    for x, z, *state in zip(target, condition, *sources):
        if np.isnan(state).any():
            continue
        share = np.mean(target[condition == z] == x)
        total += np.log((seen[x, z, *state] + weight * share) / (seen[z, *state] + weight) / share)
        seen.update([(x, z, *state), (z, *state)])
    return total


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 10**6), st.integers(2, 3), st.integers(1, 3))
def test_factors_are_products_of_predictions(seed, symbols, size):
    rng = np.random.default_rng(seed)
    series = rng.integers(symbols, size=(6, 150)).astype(float)
    series[2, rng.random(150) < 0.1] = np.nan
    sets = all_groups(np.arange(4), size)
    expected = [forecast(series[0], series[1], series[2 + members]) for members in sets]
    assert factors(series, [1])(sets) == pytest.approx(expected)


def test_inflation_undoes_repeating_each_sample():
    series, sets = np.random.default_rng(0).integers(2, size=(5, 60)).astype(float), np.array([[0, 2]])
    assert factors(series.repeat(3, axis=1), [], 3)(sets) == pytest.approx(factors(series, [])(sets))


def test_a_set_with_more_states_than_samples_is_ruled_out():
    series = np.random.default_rng(0).integers(5, size=(5, 100)).astype(float)
    assert factors(series, [])(np.array([[0, 1, 2]])) == -np.inf
