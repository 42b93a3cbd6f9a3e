"""Trials that differ in level and scale as subjects do."""

import numpy as np
import pytest

import effconn as ec
from effconn.inference.safeguards import SAFEGUARDS
from effconn.sensors import PARTS

FAST = [name for name in SAFEGUARDS if name not in PARTS]  # The model of the sensors fits none of these.


def subjects(seed=0, count=40, length=60, weight=0.15, memory=0.5):
    """Node 0 drives node 1, and node 2 is alone."""
    rng = np.random.default_rng(seed)
    series = rng.normal(size=(count, length, 3))
    for t in range(1, length):
        series[:, t] += memory * series[:, t - 1]
        series[:, t, 1] += weight * series[:, t - 1, 0]
    return series


def unlike(series, seed=0):
    rng = np.random.default_rng(seed)
    return series * rng.lognormal(0, 1, (len(series), 1, 1)) + rng.normal(0, 10, (len(series), 1, 3))


def pairs(network):
    return set(zip(network.links.source, network.links.target))


def test_a_weak_link_shows_among_unlike_subjects():
    alike, network = ec.infer(list(subjects())), ec.infer(list(unlike(subjects())))
    assert pairs(network) == pairs(alike) == {("0", "1")}
    assert np.log(network.links.p.min()) < 0.5 * np.log(alike.links.p.min())
    assert "subjects" in network.settings["safeguards"] and "subjects" not in alike.settings["safeguards"]
    assert network.settings["safeguards"]["trial baselines"] == ["0", "1", "2"]
    assert network.assumptions.holds.all()


def test_the_loudest_subject_does_not_decide():
    data = subjects(weight=0)
    data[0] = 30 * subjects(1, 1, weight=0.9)[0, :, [1, 2, 0]].T  # In this one alone, 2 drives 0.
    assert ("2", "0") not in pairs(ec.infer(list(data)))
    assert ("2", "0") in pairs(ec.infer(list(data), safeguards=["trial baselines"]))


def test_effects_and_explanations_keep_the_datas_units():
    data = list(unlike(subjects(count=100, weight=0.4)) * [1, 10, 1])
    network = ec.infer(data)
    effect = network.effects.set_index(["source", "target"]).loc["0", "1"]
    assert effect.effect == pytest.approx(4, abs=3 * effect.error) and effect.error < 0.2
    assert ec.explain(data, "1", network).coefficient["0(t-1)"] == pytest.approx(4, abs=0.4)


@pytest.mark.parametrize(("count", "memory"), [(400, 0.5), (60, 0.5), (60, 0.95)])
def test_a_link_does_not_run_backwards_for_the_centring(count, memory):
    runs = [
        pairs(
            ec.infer(list(unlike(subjects(seed, count, 40, 0.8, memory), seed)), max_lag=1, safeguards=FAST)
        )
        for seed in range(10)
    ]
    assert all(("0", "1") in found for found in runs)
    assert sum(("1", "0") in found for found in runs) <= 2


@pytest.mark.parametrize("length", [20, 60])
def test_what_a_persistent_node_drives_does_not_reveal_its_level(length):
    for seed in range(3):
        data = subjects(seed, 60, 60 + length, 0.6, 0.95)[:, 60:]
        data += np.random.default_rng(seed).normal(0, 100, (60, 1, 3))
        assert pairs(ec.infer(list(data), max_lag=2, fdr=0.01)) == {("0", "1")}
