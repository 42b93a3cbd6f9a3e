"""Each assumption fails on the recording that breaks it, and says what to do."""

import numpy as np
import pytest

import effconn as ec


def noise(samples=1000):
    """The last node follows the first, so that the network is not empty."""
    data = np.random.default_rng(0).normal(size=(samples, 4))
    data[1:, -1] += data[:-1, 0]
    return data


def failures(network):
    return network.assumptions.query("not holds").set_index("assumption").evidence


def test_well_behaved_recordings_mostly_pass():
    networks = (ec.infer(ec.simulate.sparse_network(1000, max_lag=4, rng=seed).series) for seed in range(20))
    assert sum(network.assumptions.holds.tolist() == [True] * 5 for network in networks) >= 16


@pytest.mark.parametrize("method", [lambda x: ec.infer(x > 0), lambda x: ec.odp(x, order=1)])
def test_nodes_that_move_together_are_named_where_no_model_can_say_why(method):
    data = noise()
    data[:, 2] += data[:, 0]
    evidence = failures(method(data))["Independent shocks"]
    assert "0, 2 move together" in evidence and "covariates" in evidence


@pytest.mark.parametrize(("samples", "estimator"), [(1000, "gaussian"), (40000, "auto")])
def test_an_effect_that_was_not_followed_up_is_named_with_the_estimator_that_finds_it(samples, estimator):
    data = noise(samples)
    data[1:, 1] += np.sign(np.cos(4 * data[:-1, 2]))
    evidence = failures(ec.infer(data, estimator=estimator))["No nonlinear effect left"]
    assert "(2 → 1)" in evidence and '"ksg"' in evidence


def test_a_memory_that_the_own_past_cannot_hold():
    data = noise(4000)
    data[6:, 1] += data[:-6, 1].copy()
    assert " 1 keep a memory" in failures(ec.infer(np.split(data, 200)))["White residuals"]


def test_a_link_that_stops_half_way():
    data = noise()
    data[1:500, 2] += data[:499, 1]
    assert "1 → 2" in failures(ec.infer(data))["Steady wiring"]


def test_too_little_data_is_said_in_the_first_lines():
    network = ec.infer(noise(25))
    assert "Record more" in failures(network)["Enough data"]
    assert "enough data" in str(network)[:400].lower()


@pytest.mark.parametrize("estimator", ["auto", "ksg"])
def test_naming_the_targets_does_not_make_the_other_nodes_seem_tied(estimator):
    series = np.random.default_rng(0).normal(size=(2000, 4))
    series[1:, 1:] += 0.7 * series[:-1, :1]  # One source of three nodes
    network = ec.infer(series, estimator=estimator, targets=[1])
    assert network.assumptions.set_index("assumption").holds["Independent shocks"]
    assert network.scores.count().tolist() == [0, 3, 0, 0]
    assert network.pairs[["source", "target"]].values.tolist() == [["0", "1"]]
