"""What is decided before any link is tested."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

import effconn as ec
from effconn.inference.lags import typical_length
from effconn.inference.plan import Plan
from effconn.inference.rivals import SAFEGUARDS
from effconn.papers.study import Study

TIME = np.arange(1000)[:, None]


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape or (1000, 3))


def remembering(*weights, shape=()):
    return signal.lfilter([1], [1, *-np.array(weights)], noise(*shape), axis=0)


def plan(data, max_lag=None, safeguards=SAFEGUARDS):
    return Plan(Study(data), ec.Gaussian(), max_lag, safeguards, 0)


def forms(data, **options):
    return [channel.form for channel in plan(data, **options).channels if channel.node == 0]


def test_the_estimator_sees_the_data_as_recorded():
    data = noise() + TIME / 100 + np.sin(TIME) + 3 * (TIME > 500)
    columns = plan(data).columns
    assert_array_equal(columns.series[:, columns.places], data.T)


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        (lambda x: 100 + x.cumsum(), ["value"]),
        (lambda x: np.exp((0.01 + 0.01 * x).cumsum()), ["log"]),
        (lambda x: np.exp(2 * x) - 5, ["value", "ranks"]),
        (lambda x: np.where(x > 2, -999, x), ["value", "state"]),
        (lambda x: x + signal.lfilter([40], [1, -0.9], TIME[:, 0] % 400 == 50), ["value"]),
    ],
    ids=["walk", "growth", "skew", "code", "excursions"],
)
def test_each_node_is_read_as_it_calls_for(first, expected):
    data = noise()
    data[:, 0] = first(data[:, 0])
    assert forms(data) == expected
    assert forms(data, safeguards=()) == ["value"]


def test_a_far_off_value_is_split_off_and_nothing_is_lost():
    data = noise()
    data[::50, 0] = -999
    columns = plan(data).columns
    value, *_, state = columns.series[:, columns.places]
    assert_array_equal(np.where(state, -999, value), data[:, 0])
    assert np.isnan(value).sum() == 20


def test_kinds():
    x = noise()
    frame = pd.DataFrame(
        {"a": x[:, 0], "b": x[:, 1] > 0, "c": np.sign(x[:, 2].round()), "d": np.resize(list("xyz"), 1000)}
    )
    assert ec.Recording(frame).kinds == ("continuous", "categorical", "ordered", "categorical")
    assert_allclose(np.bincount(plan(frame).owner, plan(frame).share), 1)


@pytest.mark.parametrize("weights", [[0.5], [1.6, -0.9], [0] * 11 + [0.8]])
def test_the_own_past_covers_the_memory_and_little_more(weights):
    orders = [past.order for past in plan(remembering(*weights, shape=(4000, 20))).pasts]
    assert min(orders) == np.median(orders) == len(weights)


def test_no_own_lag_is_bought_with_most_of_the_rows():
    data = remembering(*[0] * 11, 0.8)
    data[::10] = np.nan
    assert max(past.order for past in plan(data).pasts) <= 5


@pytest.mark.parametrize(
    ("shape", "reach"), [((1, 100), 5), ((1, 5000), 30), ((5, 21), 2), ((600, 4), 1), ((300, 12), 4)]
)
def test_the_default_reach(shape, reach):
    assert plan(noise(*shape, 2)).max_lag == reach


def test_the_reach_fits_the_runs_between_gaps_but_scattered_gaps_cost_none():
    data = noise(2400, 2)
    assert plan(np.where(np.arange(2400)[:, None] % 12 < 3, data, np.nan)).max_lag == 1
    assert plan(np.where(data[::-1, :1] > 2, np.nan, data)).max_lag == 30


def test_lags_are_weighted_alike_only_if_the_longest_is_given():
    assert_allclose(plan(noise(60, 2)).lag_weights, np.array([36, 9, 4]) / 49)
    assert_allclose(plan(noise(60, 2), max_lag=3).lag_weights, 1 / 3)


def test_steps_follow_the_sampling_and_the_filter_but_not_a_season():
    data = noise(2000, 4)
    data[np.arange(2000) % 4 > 0, 0] = np.nan
    data[:, 1] = signal.sosfiltfilt(signal.butter(4, 0.3, output="sos"), data[:, 1])
    data[:, 2] += 30 * (np.arange(2000) % 7 > 4)
    assert [past[1:] for past in plan(data).pasts] == [(4, 1), (3, 3), (1, 1), (1, 1)]


def test_scraps_do_not_set_the_typical_length():
    assert typical_length([2, 3, 2, 500, 1]) == 500
