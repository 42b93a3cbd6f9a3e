import numpy as np
import pytest

import effconn as ec


def noise(samples=1000, nodes=3):
    return np.random.default_rng(0).normal(size=(samples, nodes))


def only_note(data, **options):
    (note,) = ec.infer(data, **options).notes
    return note


@pytest.mark.parametrize("seed", range(5))
def test_well_behaved_data_gets_no_note(seed):
    assert not ec.infer(ec.simulate.sparse_network(2000, max_lag=4, rng=seed).series).notes
    assert not ec.infer(ec.simulate.boolean_network(400, rng=seed).series, max_lag=1).notes


@pytest.mark.parametrize("as_bits", [False, True])
def test_mixed_sensors_are_named(as_bits):
    data = noise()
    data[:, 2] += data[:, 0]
    note = only_note(data > 0 if as_bits else data)
    assert note.startswith("0 and 2 move together")
    assert "covariates" in note


def test_a_square_is_named_with_the_estimator_that_finds_it():
    data = noise()
    data[1:, 1] += 0.5 * data[:-1, 2] ** 2
    assert "(2 → 1)" in only_note(data)
    assert '"ksg"' in only_note(data)
    assert ec.infer(data, estimator="ksg", max_lag=1).adjacency.loc["2", "1"]


def test_a_link_at_the_lag_limit_is_named():
    data = noise()
    data[3:, 0] += data[:-3, 1]
    assert only_note(data, max_lag=3).startswith("At the lag limit of 3: 1 → 0.")
    assert not ec.infer(data, max_lag=4).notes


def test_too_little_data_is_said():
    assert only_note(noise(25, 6)).startswith("Too little data")


def test_a_node_that_is_nothing_but_clock_is_named():
    data = noise()
    data[:, 1] = np.sin(np.arange(1000) / 3)
    data[2:, 0] += data[:-2, 1]
    assert only_note(data).startswith("Time alone explains 1,")


def test_a_node_that_is_mostly_a_cycle_is_named():
    data = noise()
    data[:, :2] += np.sin(np.arange(1000) / 3)[:, None] * [1, 6]
    assert only_note(data).startswith("Most of 1 is a cycle")
