"""What is decided before any link is sought."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

import effconn as ec
from effconn.inference.accounts import accounts_of
from effconn.inference.design import Design
from effconn.inference.prepare import Prepared
from effconn.inference.safeguards import SAFEGUARDS
from effconn.papers.study import Study

TIME = np.arange(1000)[:, None]


def noise(*shape):
    return np.random.default_rng(0).normal(size=shape or (1000, 3))


def prepared(data, max_lag=None, safeguards=SAFEGUARDS):
    return Prepared(Study(data), ec.Gaussian(), max_lag, safeguards, 0)


def forms(data, **options):
    return [reading.form for reading in prepared(data, **options).readings if reading.node == 0]


@pytest.mark.parametrize(
    ("first", "expected"),
    [
        (lambda x: 100 + x.cumsum(), ["value"]),
        (lambda x: np.exp((0.01 + 0.01 * x).cumsum()), ["log"]),
        (lambda x: np.exp(2 * x) - 5, ["ranks", "value"]),
        (lambda x: np.where(x > 2, -999, x), ["value", "value"]),
        (lambda x: x + signal.lfilter([40], [1, -0.9], TIME[:, 0] % 400 == 50), ["value"]),
    ],
    ids=["walk", "growth", "skew", "code", "excursions"],
)
def test_each_node_is_read_as_it_calls_for(first, expected):
    data = noise()
    data[:, 0] = first(data[:, 0])
    assert forms(data) == expected
    assert forms(data, safeguards=()) == ["value"]


def test_a_far_off_value_is_not_predicted_but_stays_a_source():
    data = noise()
    data[::50, 0] = -999
    predicted, *_, source = prepared(data).series
    assert_array_equal(np.isnan(predicted), data[:, 0] == -999)
    assert_array_equal(source, data[:, 0])


def test_each_word_has_a_reading():
    frame = pd.DataFrame({"a": noise()[:, 0], "b": noise()[:, 1] > 0, "c": np.resize(list("xyz"), 1000)})
    assert np.bincount(prepared(frame).node).tolist() == [1, 1, 3]


@pytest.mark.parametrize("weights", [[0.5], [1.6, -0.9], [0] * 11 + [0.8]])
def test_the_own_past_covers_the_memory_and_little_more(weights):
    data = prepared(signal.lfilter([1], [1, *-np.array(weights)], noise(4000, 20), axis=0), safeguards=())
    orders = Design(data, accounts_of(data)[0]).orders
    assert min(orders) == np.median(orders) == len(weights)


@pytest.mark.parametrize(("shape", "reach"), [((1, 100), 5), ((1, 5000), 30), ((5, 21), 2), ((600, 4), 1)])
def test_the_default_reach(shape, reach):
    assert prepared(noise(*shape, 2)).reach == reach


def test_the_reach_fits_the_runs_between_gaps_but_scattered_gaps_cost_none():
    data = noise(2400, 2)
    assert prepared(np.where(np.arange(2400)[:, None] % 12 < 3, data, np.nan)).reach == 1
    assert prepared(np.where(data[::-1, :1] > 2, np.nan, data)).reach == 30


def test_lags_are_weighted_alike_only_if_the_longest_is_given():
    assert_allclose(prepared(noise(60, 2)).lag_shares, np.array([36, 9, 4]) / 49)
    assert_allclose(prepared(noise(60, 2), max_lag=3).lag_shares, 1 / 3)


def test_steps_follow_a_filter_but_not_a_season():
    data = noise(2000, 3)
    data[:, 0] = signal.sosfiltfilt(signal.butter(4, 0.3, output="sos"), data[:, 0])
    data[:, 1] += 30 * (np.arange(2000) % 7 > 4)
    assert prepared(data).steps.tolist() == [3, 1, 1]


def test_scraps_do_not_shorten_the_own_past():
    trials = [np.random.default_rng(0).normal(size=(length, 2)) for length in (3, 4, 3, 500, 3)]
    trials[3][20:, 0] += trials[3][:-20, 0].copy()
    assert max(ec.infer(trials).settings["own_past"]["0"]) >= 20
