"""Ordinary links on which a cautious method goes blind. The default finds them and no more."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import signal

import effconn as ec

TIME = np.arange(800)


def acting(source, effect, rng, lag=1):
    """Node 0 is the source, node 1 feels the effect, and node 2 stands apart."""
    shocks = rng.normal(size=(len(source), 2))
    shocks[lag:, 0] += effect[:-lag]
    return np.column_stack([source, signal.lfilter([1], [1, -0.6], shocks, axis=0)])


def through(shape, lag=1, samples=800):
    return lambda rng: acting(x := rng.normal(size=samples), shape(x), rng, lag)


def thermostat(rng):
    setting = rng.normal(0, 5, 7)[np.searchsorted(np.sort(rng.integers(800, size=6)), TIME)]
    return acting(setting + rng.normal(0, 0.02, 800), setting, rng)


def pulses(rng):
    return acting(on := rng.permutation(TIME < 9) * 1.0, 15 * on, rng, 3)


def trigger(rng):
    on = rng.random(800) < 0.04
    return acting(np.where(on, 3.3, rng.normal(0, 0.01, 800)), 2 * on, rng)


def glitches(rng):
    data = through(lambda x: 0.4 * x)(rng)
    return np.where(rng.random(data.shape) < 0.01, rng.normal(0, 300, data.shape), data)


def filtered(rng):
    return signal.sosfiltfilt(signal.butter(4, 0.3, output="sos"), through(lambda x: 0.6 * x, 4)(rng), axis=0)


def slow_target(rng):
    data = through(lambda x: x, 2)(rng)
    data[TIME % 4 > 0, 1] = np.nan
    return data


def slow_source(rng):
    data = acting(x := signal.lfilter([1], [1, -0.8], rng.normal(size=1600)), x, rng)
    data[np.arange(1600) % 4 > 0, 0] = np.nan
    return data


def subjects(rng):
    visits = np.array([through(lambda x: 0.6 * x, samples=12)(rng)[-4:] for _ in range(250)])
    return visits + rng.normal(size=(250, 1, 1)) + rng.normal(0, 0.5, (250, 1, 3))


def words(rng):
    state = rng.integers(4, size=800)
    frame = pd.DataFrame(acting(state, np.array([0, 1, 0, -0.3])[state], rng))
    return frame.replace({0: dict(enumerate(["east", "north", "south", "west"]))})


def words_as_target(rng):
    frame = pd.DataFrame(through(lambda x: x)(rng))
    frame[1] = np.array(["mid", "high", "low"])[(frame[1] > 1) + 2 * (frame[1] < -1)]
    return frame


def labels(rng):
    """Numbers with no order: no line or square fits the map from the source's labels to the target's."""
    data = rng.integers(5, size=(800, 3))
    data[1:, 1] = np.where(rng.random(799) < 0.5, np.array([2, 0, 4, 1, 2])[data[:-1, 0]], data[1:, 1])
    return data


def drowned(rng):
    return through(lambda x: 0.3 * x)(rng) + 20 * np.sin(TIME[:, None] * 0.9 + rng.uniform(0, 7, 3))


SYSTEMS = {
    "a step input": thermostat,
    "rare pulses": pulses,
    "a clipped trigger": trigger,
    "cointegration": lambda rng: acting(x := rng.normal(size=800).cumsum(), 0.4 * x, rng),
    "a long delay": through(lambda x: 0.5 * x, 21),
    "a square": through(lambda x: 0.4 * x**2, 2),
    "a ripple": through(lambda x: 2 * np.cos(5 * x), samples=400),
    "growth": lambda rng: np.exp(np.cumsum(0.02 + 0.01 * through(lambda x: 0.4 * x)(rng), axis=0)),
    "ratings": lambda rng: np.clip(np.rint(through(lambda x: 0.5 * x, samples=200)(rng)), -3, 3),
    "glitches": glitches,
    "a low-pass filter": filtered,
    "a slow target": slow_target,
    "a slow source": slow_source,
    "subjects with traits": subjects,
    "words": words,
    "a target of words": words_as_target,
    "labels": labels,
    "a loud hum": drowned,
}


@cache
def found_and_false(name):
    rng = np.random.default_rng(0)
    counts = sum(ec.infer(SYSTEMS[name](rng), n_jobs=1).adjacency.to_numpy() for _ in range(10))
    return counts[0, 1], counts.sum() - counts[0, 1]


@pytest.mark.parametrize("name", SYSTEMS)
def test_the_link_is_found_and_little_else(name):
    found, false = found_and_false(name)
    assert found >= 8 and false <= 4  # About one false link is expected.


def test_over_all_the_systems_few_links_are_missed_and_few_are_false():
    found, false = np.sum([found_and_false(name) for name in SYSTEMS], axis=0)
    assert found >= 0.96 * 10 * len(SYSTEMS) and false <= 0.12 * found


def test_a_product_is_a_link_from_each_factor_unless_a_linear_model_is_asked_for():
    data = np.random.default_rng(0).normal(size=(600, 4))
    data[1:, 2] += data[:-1, 0] * data[:-1, 1]
    links = ec.infer(data, fdr=0.001).links
    assert links[["source", "target", "lag"]].values.tolist() == [["0", "2", 1], ["1", "2", 1]]
    assert links.sign.isna().all() and links.bits.tolist() == pytest.approx([0.5, 0.5], abs=0.1)
    assert ec.infer(data, fdr=0.001, estimator="gaussian").links.empty
    assert ec.infer(data, fdr=0.001, forbid=[(0, 2)]).links.empty


def test_the_ring_of_lorenz_96():
    truth, series = ec.simulate.lorenz96(500, forcing=40)
    errors = ec.evaluate.errors(truth, ec.infer(series))
    assert errors.recall > 0.95 and errors.fdr < 0.15


def test_a_long_delay_makes_no_link_between_its_targets():
    data = np.random.default_rng(0).normal(size=(1000, 3))
    data[:, 1:] += np.column_stack([np.roll(data[:, 0], 11), np.roll(data[:, 0], 17)])
    links = ec.infer(data, fdr=0.001).links
    assert links[["source", "target", "lag"]].values.tolist() == [["0", "1", 11], ["0", "2", 17]]


def test_only_a_target_that_calls_for_it_gets_a_second_opinion():
    rng = np.random.default_rng(0)
    assert ec.infer(SYSTEMS["a ripple"](rng)).settings["second_opinion"] == {"ksg": ["1"]}
    assert ec.infer(SYSTEMS["a square"](rng)).settings["second_opinion"] == {}


@pytest.mark.parametrize("roles", [{}, {"targets": 0}, {"sources": 1}])
def test_what_a_slow_node_drives_does_not_seem_to_drive_it(roles):
    rng = np.random.default_rng(0)
    slow = signal.lfilter([1], [1, -1.5, 0.8], rng.normal(size=800))
    data = np.column_stack([np.where(TIME % 3, np.nan, slow), np.roll(slow, 1) + rng.normal(0, 0.3, 800)])
    network = ec.infer(data, **roles)
    assert not network.adjacency.iloc[1, 0] and "unrecorded past" in network.doubtful.rival.tolist()


@pytest.mark.parametrize(
    ("name", "sign"), [("rare pulses", 1), ("words", np.nan), ("a target of words", np.nan)]
)
def test_only_a_source_of_two_states_has_a_sign(name, sign):
    for seed in range(5):
        network = ec.infer(SYSTEMS[name](np.random.default_rng(seed)), fdr=0.001)
        np.testing.assert_array_equal(network.links.sign[:1], [sign])
