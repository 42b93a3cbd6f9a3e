"""Links within one sample: their error rate, their direction, and their part in the scores."""

import numpy as np
import pytest
from scipy import signal, stats

import effconn as ec


def noise(seed=0, length=2000, nodes=3):
    return np.random.default_rng(seed).normal(size=(length, nodes))


def remembering(x, memory=0.6):
    return signal.lfilter([1], [1, -memory], x, axis=0)


def rows(network):
    return {(row.source, row.target, row.oriented) for row in network.same_time.itertuples()}


def test_a_pair_gets_the_p_of_its_correlation_and_no_direction():
    x = noise(nodes=2, length=500)
    x[:, 1] -= 0.25 * x[:, 0]
    (row,) = ec.infer(x, max_lag=1).same_time.itertuples()
    test = stats.pearsonr(*x.T)
    assert (row.source, row.target, row.oriented, row.sign) == ("0", "1", False, -1)
    assert row.bits == pytest.approx(-np.log2(1 - test.statistic**2) / 2, rel=0.05)
    assert np.log(row.p) == pytest.approx(np.log(test.pvalue), rel=0.15)


@pytest.mark.parametrize("seed", range(4))
def test_a_chain_of_white_nodes_has_no_shortcut_and_no_direction(seed):
    network = ec.infer(noise(seed).cumsum(axis=1), fdr=0.01)
    assert rows(network) == {("0", "1", False), ("1", "2", False)} and network.drivers.empty


@pytest.mark.parametrize(("source", "target"), [(0, 1), (1, 0)])
def test_the_sources_own_past_gives_the_direction(source, target):
    x = noise(nodes=2)
    x[:, source] = remembering(x[:, source])
    x[:, target] = remembering(x[:, target] + 0.7 * x[:, source])
    network = ec.infer(x, fdr=0.01)
    assert rows(network) == {(str(source), str(target), True)} and network.links.empty
    assert network.scores.iloc[source, target] > 10 * network.scores.iloc[target, source]
    assert "Links within one sample were tested" in ec.methods_paragraph(network)


@pytest.mark.parametrize("shock", ["normal", "exponential"])
def test_a_shared_shock_gets_no_direction_even_if_it_is_skewed(shock):
    for seed in range(5):
        shared = getattr(np.random.default_rng(seed + 10), shock)(size=(2000, 1)) * [2, 0.7]
        x = noise(seed, nodes=2) + shared
        assert rows(ec.infer(np.c_[remembering(x[:, 0], 0.8), remembering(x[:, 1], 0.3)])) == {
            ("0", "1", False)
        }


UNLINKED = {
    "white": lambda x, rng: x,
    "random walks": lambda x, rng: x.cumsum(axis=0),
    "shared volatility": lambda x, rng: x * np.exp(remembering(rng.normal(size=(len(x), 1)), 0.9) / 3),
    "season": lambda x, rng: x + 2 * np.sin(np.arange(len(x))[:, None] / 3 + rng.random(5)),
    "gaps": lambda x, rng: np.where(rng.random(x.shape) < 0.15, np.nan, x),
    "rare spikes": lambda x, rng: x > 1.9,
}


def test_unlinked_recordings_seldom_get_one():
    rng, alarms = np.random.default_rng(0), {}
    for name, make in UNLINKED.items():
        networks = (ec.infer(make(rng.normal(size=(400, 5)), rng), max_lag=1) for _ in range(100))
        alarms[name] = sum(len(network.same_time) > 0 for network in networks)
    # At 5%, more has a chance under 0.01: in any kind's 100 recordings, and in all 600.
    assert max(alarms.values()) <= 12 and sum(alarms.values()) <= 43, alarms


def test_a_network_of_both_kinds_is_sorted_into_them():
    found, wrong, count = 0, 0, 0
    for seed in range(4):
        truth, x, lags = ec.simulate.sparse_network(
            4000, nodes=8, inputs=1.2, max_lag=1, coupling=0.45, same_time=0.5, rng=seed
        )
        instant, network = truth & (lags == 0), ec.infer(x)
        count += instant.sum()
        for source, target, oriented in rows(network):
            forward, backward = instant[int(source), int(target)], instant[int(target), int(source)]
            found += forward and oriented
            wrong += not (forward or (backward and not oriented))
    assert count > 12 and found > 0.6 * count and wrong <= 2


def test_a_hidden_driver_makes_no_same_time_link():
    x = remembering(noise(nodes=6)) + np.random.default_rng(1).normal(size=(2000, 1))
    network = ec.infer(x)
    assert network.same_time.empty and network.drivers.node.nunique() == 6


def test_a_pair_that_is_forbidden_both_ways_is_not_tested():
    x = noise().cumsum(axis=1)
    assert rows(ec.infer(x, forbid=[(0, 1), (1, 0)], fdr=0.01)) == {("1", "2", False)}
