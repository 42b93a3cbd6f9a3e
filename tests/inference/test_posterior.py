"""Link probabilities: right where there are links, and not confident where there are none."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import effconn as ec
from effconn.inference.posterior import source_sets

TIME = np.arange(600)[:, None]


def toggles(rng, chance):
    return (rng.random((600, 5)) < chance).cumsum(axis=0) % 2


def above_median(rng, *coefficients):
    series = lfilter([1], [1, *coefficients], rng.normal(size=(600, 5)), axis=0)
    return series > np.median(series, axis=0)


UNLINKED = {
    "sticky bits": lambda rng: toggles(rng, 0.08),
    "rare spikes": lambda rng: rng.random((600, 5)) < 0.02,
    "bursts": lambda rng: rng.random((600, 5)) < 0.02 + 0.5 * toggles(rng, 0.02),
    "oscillators": lambda rng: above_median(rng, -1.8, 0.95),
    "random walks": lambda rng: above_median(rng, -1),
    "drifting rates": lambda rng: rng.random((600, 5)) < 0.05 + TIME / 1200,
    "evoked rates": lambda rng: list(rng.random((15, 40, 5)) < 0.05 + 0.6 * (abs(TIME[:40] - 20) < 5)),
    "five symbols": lambda rng: rng.integers(5, size=(80, 5)),
}


def lagged(network):
    return set(zip(network.links.source, network.links.target, network.links.lag))


def test_unlinked_recordings_seldom_get_a_link():
    rng, alarms = np.random.default_rng(0), {}
    for name, make in UNLINKED.items():
        networks = [ec.posterior(make(rng)) for _ in range(20)]
        alarms[name] = sum(ec.evaluate.errors(np.eye(5), n, self_links=False).false > 0 for n in networks)
    # At 5%, more has a chance under 0.01: of 20 recordings, and of them all.
    assert max(alarms.values()) <= 4 and np.mean([*alarms.values()]) / 20 <= 0.1, alarms


def test_boolean_networks_are_recovered_with_honest_probabilities():
    systems = [ec.simulate.boolean_network(200, nodes=12, links=24, rng=seed) for seed in range(12)]
    networks = [ec.posterior(system.series) for system in systems]
    assert np.mean([ec.evaluate.errors(s.truth, n).hamming for s, n in zip(systems, networks)]) < 0.2
    stated, true = np.array([n.scores for n in networks]), np.array([s.truth for s in systems])
    assert stated[stated > 0.5].mean() == pytest.approx(true[stated > 0.5].mean(), abs=0.04)


def test_threshold_and_q_follow_from_the_scores():
    network = ec.posterior(ec.simulate.boolean_network(80, nodes=8, links=16).series, threshold=0.3)
    scores = network.scores.to_numpy()
    assert len(network.links) > 1 and np.array_equal(network.adjacency, scores > 0.3)
    for link in network.links.itertuples():
        assert link.q == pytest.approx(
            1 - scores[scores >= network.scores.loc[link.source, link.target]].mean()
        )


def test_parity_of_three():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(300, 8))
    x[1:, 7] = (x[:-1, :3].sum(axis=1) + (rng.random(299) < 0.1)) % 2
    assert lagged(ec.posterior(x)) == {(source, "7", 1) for source in "012"}


def test_two_lags_of_one_source_are_one_pair():
    x = np.random.default_rng(0).integers(3, size=(400, 3))
    x[3:, 1] = (x[2:-1, 0] + x[:-3, 0]) % 3
    network = ec.posterior(x, max_lag=3)
    assert lagged(network) == {("0", "1", 1), ("0", "1", 3)}
    assert network.scores.loc["0", "1"] == pytest.approx(1)


def test_words_in_trials_with_no_link_across_their_joins():
    rng = np.random.default_rng(0)
    x = rng.choice(["up", "down", "flat"], size=(600, 3))
    x[1::2, 1], x[2::2, 2] = x[:-1:2, 0], x[1:-1:2, 0]
    assert lagged(ec.posterior([pd.DataFrame(trial) for trial in np.split(x, 300)])) == {("0", "1", 1)}


def test_a_lookalike_does_not_stand_in_for_a_source_with_gaps():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=(2000, 4)).astype(float)
    x[:, 2] = (x[:, 0] + (rng.random(2000) < 0.1)) % 2
    x[1:, 1] = (x[:-1, 0] + (rng.random(1999) < 0.1)) % 2
    x[rng.random(2000) < 0.4, 0] = np.nan
    assert lagged(ec.posterior(x)) == {("0", "1", 1)}


def test_a_sticky_source_is_still_found():
    rng = np.random.default_rng(0)
    x = toggles(rng, 0.08)
    x[1:, 1] = x[:-1, 0] ^ (rng.random(599) < 0.2)
    assert lagged(ec.posterior(x)) == {("0", "1", 1), *((node, node, 1) for node in "0234")}


def test_promising_sets_give_nearly_what_all_sets_give(monkeypatch):
    series = ec.simulate.boolean_network(400, nodes=14, links=28).series
    every = ec.posterior(series)
    monkeypatch.setattr(source_sets, "MOST_SETS", 300)
    assert 0 < abs(ec.posterior(series).scores - every.scores).max(axis=None) < 0.1


def test_notes_name_what_may_be_missed():
    x = np.random.default_rng(0).integers(2, size=(2000, 7))
    x[1:, 6] = x[:-1, :5].sum(axis=1) > 2
    assert "6 may have more than" in ec.posterior(x).notes[0]
    assert "too many sets of 3" in ec.posterior(x[:30], max_lag=8).notes[-1]


def test_cores_and_the_order_of_nodes_change_nothing():
    frame = pd.DataFrame(ec.simulate.boolean_network(100, nodes=6, links=10).series, columns=list("abcdef"))
    scores = ec.posterior(frame, n_jobs=1).scores
    assert scores.max(axis=None) > 0.5
    assert np.allclose(
        ec.posterior(frame[list("fbdace")], n_jobs=2).scores.loc[scores.index, scores.columns], scores
    )


def test_continuous_data_are_refused_unless_binned():
    x = np.random.default_rng(0).normal(size=(400, 3))
    x[1:, 1] += x[:-1, 0] ** 2
    with pytest.raises(ValueError, match=r"infer.*bins=3"):
        ec.posterior(x)
    assert lagged(ec.posterior(x, estimator=ec.Discrete(bins=3))) == {("0", "1", 1)}


@pytest.mark.parametrize("options", [{"threshold": 50}, {"max_lag": 0}, {"estimator": "gaussian"}])
def test_bad_options(options):
    with pytest.raises(ValueError, match=r"threshold|max_lag|discrete data"):
        ec.posterior(np.random.default_rng(0).integers(2, size=(50, 3)), **options)


def test_middling_probabilities_are_not_too_low_in_a_short_record():
    systems = [ec.simulate.boolean_network(100, rng=seed) for seed in range(30)]
    stated = np.ravel([ec.posterior(system.series).scores for system in systems])
    is_middling = (stated > 0.2) & (stated < 0.8)
    observed = np.ravel([system.truth for system in systems])[is_middling].mean()
    assert abs(stated[is_middling].mean() - observed) < 0.05
