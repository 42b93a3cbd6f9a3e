"""`infer` and `odp` on sparse events."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import effconn as ec

METHODS = {"infer": ec.infer, "odp": lambda data, **options: ec.odp(data, order=8, **options)}


def pairs(table):
    return {a + b for a, b in zip(table.source, table.target)}


def trains(rng, links, rate=0.01, samples=60_000):
    """Poisson counts, to which each (source, target, lag, chance) in turn copies some events."""
    x = rng.poisson(rate * np.ones((samples, 4))).astype(float)
    for source, target, lag, chance in links:
        x[lag:, target] += (x[:-lag, source] > 0) & (rng.random(samples - lag) < chance)
    return pd.DataFrame(x, columns=list("abcd"))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("method", METHODS)
def test_a_chain_has_its_lags_and_effects_and_no_shortcut(rng, method):
    network = METHODS[method](trains(rng, [(0, 1, 3, 0.5), (1, 2, 4, 0.4)]), fdr=0.001)
    assert network.settings["estimator"] == "poisson"
    assert network.links[["source", "target", "lag"]].values.tolist() == [["a", "b", 3], ["b", "c", 4]]
    effect, error = network.effects.set_index(["source", "target"]).loc["a", "b"]
    assert effect == pytest.approx(0.5, abs=3 * error) and error < 0.05


def test_lags_reach_a_synapse_whatever_the_bins(rng):
    first = rng.uniform(0, 60, 600)
    times = {"a": first, "b": np.r_[rng.uniform(0, 60, 600), first[:200] + rng.uniform(0.010, 0.012, 200)]}
    network = ec.infer(ec.bin_events(times, step=0.0002), fdr=0.001)
    assert pairs(network.links) == {"ab"} and 50 <= network.links.lag[0] <= 60
    assert "Poisson" in ec.methods_paragraph(network)


def test_inhibition_and_feedback(rng):
    x = trains(rng, [(0, 1, 2, 0.3), (1, 0, 3, 0.15)], rate=0.02)
    x["d"] *= x.c.rolling(4).sum().shift(2).fillna(0) == 0
    links = ec.infer(x, fdr=0.001).links
    assert dict(zip(links.source + links.target, links.sign)) == {"ab": 1, "ba": 1, "cd": -1}


def shared(kind, rng, samples=60_000):
    time = np.arange(samples)[:, None]
    if kind == "slow drive":
        return np.exp(0.15 * lfilter([1], [1, -0.98], rng.normal(size=(samples, 1)), axis=0))
    cycles = time / 14 + 0.01 * rng.normal(size=(samples, 1)).cumsum(axis=0)
    return np.exp(1.3 * np.cos(2 * np.pi * cycles + np.arange(4)))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["slow drive", "rhythm"])
def test_a_shared_drive_loses_and_a_synapse_beside_it_stands(rng, kind, method):
    x = trains(rng, [(0, 1, 3, 0.2)], rate=0.015 * shared(kind, rng))
    network = METHODS[method](x, fdr=0.01)
    assert pairs(network.links) == {"ab"} and "hidden drivers" in set(network.doubtful.rival)
    assert len(METHODS[method](x, safeguards=False).links) > 1


def test_a_slow_link_stands_where_nothing_is_shared(rng):
    links = [(0, 1, lag, 0.02) for lag in range(5, 21)]
    assert pairs(ec.infer(trains(rng, links), fdr=0.001).links) == {"ab"}


def test_bursts_that_coincide_are_no_link(rng):
    found = np.zeros(2)
    for _ in range(6):
        x = trains(rng, [], rate=0.004).to_numpy()
        x = sum(np.roll(x, lag, 0) * (rng.random(x.shape) < 0.8) for lag in (0, 2, 5, 7, 10))
        found += [len(ec.infer(x, safeguards=used).links) for used in (True, False)]
    assert found[0] <= 1 < found[1]


def test_responses_to_a_cue_are_no_link_and_lags_stay_in_their_trial(rng):
    age = np.arange(60_000)[:, None] % 300
    rate = 0.01 + 0.3 * np.exp(-(((age - 100 - 3 * np.arange(4)) / 2) ** 2))
    x = trains(rng, [(2, 3, 2, 0.2)], rate).to_numpy().reshape(-1, 300, 4).copy()
    x[:, -1, 0] = x[:, 0, 1] = 1
    assert pairs(ec.infer(list(x), fdr=0.001).links) == {"23"}
    assert "01" in pairs(ec.infer(list(x), safeguards=False).links)


def test_events_in_one_bin_have_no_direction(rng):
    x = trains(rng, [])
    x["b"] += x.a * (rng.random(len(x)) < 0.3)
    network = ec.infer(x, fdr=0.001)
    assert (pairs(network.links), pairs(network.same_time)) == (set(), {"ab"})
    assert network.assumptions.holds.tolist() == [False, True] and "a–b" in network.assumptions.evidence[0]


@pytest.mark.parametrize("method", METHODS)
def test_few_events_fail_an_assumption(rng, method):
    checked = METHODS[method](trains(rng, [], samples=3000), fdr=0.001).assumptions
    assert checked.assumption[~checked.holds].tolist() == ["Enough data"]


def test_options_and_gaps(rng, tmp_path):
    x = trains(rng, [(0, 1, 2, 0.5), (0, 2, 5, 0.5)])
    x.loc[:30_000, "d"] += x.c.shift(1).fillna(0)
    x.iloc[1000:3000], x.loc[40_000:45_000, "b"] = np.nan, np.nan

    def found(data=x, **options):
        return pairs(ec.infer(data, fdr=0.001, **options).links)

    assert found() == {"ab", "ac", "cd"} and found(when=x.index > 31_000) == {"ab", "ac"}
    assert found(forbid=[("c", "d")], targets="d") == {"ad"}
    assert "bc" in found(x.drop(columns="a")) and found(covariates="a") == {"cd"}
    one, two = (ec.infer(x, n_jobs=jobs, cache=tmp_path) for jobs in (1, 2))
    one.save(tmp_path / "a.json")
    assert ec.load(tmp_path / "a.json").links.equals(two.links)
    assert ec.stability(x, runs=3).loc["a", "b"] == 1


def test_states_that_last_are_not_events(rng):
    lasting = np.repeat(rng.random((400, 3)) < 0.04, 5, axis=0)
    assert ec.infer(lasting).settings["estimator"] == "discrete"
    with pytest.raises(ValueError, match="counts of events"):
        ec.infer(rng.normal(size=(100, 2)), estimator="poisson")


def test_one_bursty_node_among_events_is_modelled_with_them(rng):
    x = trains(rng, [(0, 1, 2, 0.3), (0, 2, 4, 0.3)])
    x["d"] = np.convolve(rng.random(len(x)) < 0.002, np.ones(5))[: len(x)]
    network = ec.infer(x, fdr=0.001)
    assert network.settings["estimator"] == "poisson" and pairs(network.links) == {"ab", "ac"}


def test_simulated_synapses_have_their_delays():
    system = ec.simulate.spiking_network(200, neurons=6, hidden=2, strength=2, rate=10)
    assert all(np.diff(times).min() > 0.003 for times in system.times.values())
    links = ec.infer(ec.bin_events(system.times, step=0.001), fdr=0.001).links
    found = links.source.astype(int), links.target.astype(int)
    assert system.truth[found].all() and len(links) >= system.truth.sum() - 1 > 0
    assert np.array_equal(np.sign(system.weights[found]), links.sign)
    assert (abs(links.lag - 1000 * system.delays[found] - 1) <= 1).all()
