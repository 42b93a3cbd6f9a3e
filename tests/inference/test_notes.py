import numpy as np
import pytest

import effconn as ec


def noise(samples=1000, nodes=4):
    """The last node follows the first, so that the network is not empty."""
    data = np.random.default_rng(0).normal(size=(samples, nodes))
    data[1:, -1] += data[:-1, 0]
    return data


def only_note(data, **options):
    (note,) = ec.infer(data, **options).notes
    return note


@pytest.mark.parametrize("seed", range(5))
def test_well_behaved_data_gets_no_note(seed):
    assert not ec.infer(ec.simulate.sparse_network(2000, max_lag=4, rng=seed).series).notes
    assert not ec.infer(ec.simulate.boolean_network(400, rng=seed).series, max_lag=1).notes


def test_a_link_at_the_lag_limit_is_named():
    data = noise()
    data[3:, 2] += data[:-3, 1]
    assert only_note(data, max_lag=3).startswith("At the lag limit of 3: 1 → 2.")
    assert not ec.infer(data, max_lag=4).notes


def test_an_empty_network_says_why():
    assert only_note(noise()[:, :3], fdr=0.001).startswith(
        "No lagged link is reported, because no source predicts"
    )


def test_a_pair_that_could_not_be_tested_has_no_score_and_is_named():
    data = noise()
    data[:500, 1] = data[460:, 2] = np.nan
    network = ec.infer(data)
    assert np.argwhere(network.scores.isna() & ~np.eye(4, dtype=bool)).tolist() == [[1, 2], [2, 1]]
    assert any("2 pairs too few samples to be tested (2 → 1, 1 → 2)" in note for note in network.notes)


def test_no_longer_lag_is_advised_than_the_trials_have():
    visits = noise(1000, 2).reshape(500, 2, 2)
    network = ec.infer(visits)
    assert len(network.links) and not any("lag limit" in note for note in network.notes)
