"""Behind imperfect sensors, `infer` must drop the false links, keep the true ones, and say what it found."""

import numpy as np
import pytest
from scipy import signal

import effconn as ec
from effconn.inference.safeguards import REVERSAL, SAFEGUARDS, STRONGER
from effconn.sensors import PARTS, review
from effconn.simulate import averaged, sparse_network, with_artefacts, with_leaks, with_noise

UNMODELLED = [name for name in SAFEGUARDS if name not in PARTS]
OTHERS = [name for name in UNMODELLED if name not in (REVERSAL, STRONGER)]
WIRING = {"nodes": 8, "inputs": 1.2, "max_lag": 2, "coupling": 0.45}


def system(seed, length=3000, **options):
    return sparse_network(length, rng=seed, **WIRING, **options)


def counts(truth, network):
    """The true and the false links reported."""
    reported = network.adjacency.to_numpy()
    return np.array([(reported & truth).sum(), (reported & ~truth).sum()])


def pair(weights, length=5000, seed=0):
    x = np.random.default_rng(seed).normal(size=(length, len(weights)))
    for t in range(1, length):
        x[t] += x[t - 1] @ weights
    return x


def with_gaps(x):
    return np.where(np.random.default_rng(0).random(x.shape) < 0.03, np.nan, x)


def in_trials(x):
    return [
        trial + level for trial, level in zip(np.split(x, 6), np.random.default_rng(0).normal(size=(6, 8)))
    ]


INSIDE = {
    "noise": ("sensor noise", lambda seed: with_noise(system(seed, 30_000).series, 0.7)),
    "leaks": ("sensor leaks", lambda seed: with_leaks(system(seed).series)),
    "driver": ("hidden drivers", lambda seed: system(seed, driver=1).series),
    "artefacts": ("hidden drivers", lambda seed: with_artefacts(system(seed).series, count=2)),
    "leaks and gaps": ("sensor leaks", lambda seed: with_gaps(with_leaks(system(seed).series))),
    "leaks in trials": ("sensor leaks", lambda seed: in_trials(with_leaks(system(seed).series))),
}


@pytest.mark.parametrize("name", INSIDE)
def test_the_wiring_is_found_and_the_right_rival_is_named(name):
    (rival, record), (before, after), named = INSIDE[name], np.zeros((2, 2)), []
    for seed in range(3):
        truth, x = system(seed).truth, record(seed)
        network = ec.infer(x, max_lag=3)
        before += counts(truth, ec.infer(x, max_lag=3, safeguards=OTHERS))
        after += counts(truth, network)
        by_model = network.doubtful[~network.doubtful.reason.str.contains("shocks share")]
        named += [name for name in by_model.rival if name in PARTS]
    assert before[1] > 0.2 * before.sum() and after[1] < 0.12 * after.sum()
    # Among leaks a link still needs an arrow of time, which costs about one in six.
    assert after[0] >= (0.8 if rival == "sensor leaks" else 0.9) * before[0]
    assert named.count(rival) > 0.7 * len(named)


OUTSIDE = {
    "coloured noise": lambda x: with_noise(x, 0.7, memory=0.7),
    "averaged": lambda x: averaged(x, 2),
    "smoothed": lambda x: with_noise(signal.lfilter([1, 0.8, 0.4], [1], x, axis=0), 0.2),
    "average reference": lambda x: x - x.mean(axis=1, keepdims=True),
    "season": lambda x: with_noise(x) + 3 * np.sin(np.arange(len(x))[:, None] / 4 + np.arange(8)),
    "bent sensors": lambda x: with_leaks(x) ** 3,
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", OUTSIDE)
def test_outside_the_model_it_does_no_harm(name):
    before, after = np.zeros((2, 2))
    for truth, x, _ in map(system, range(2)):
        before += counts(truth, ec.infer(OUTSIDE[name](x), max_lag=3, safeguards=UNMODELLED))
        after += counts(truth, ec.infer(OUTSIDE[name](x), max_lag=3))
    assert before[0] > 10 and after[0] >= before[0] - 1 and after[1] <= before[1] + 1


def test_a_link_that_noise_makes_backwards_is_withdrawn_in_the_users_words():
    x = pair([[0.8, 0.8], [0, 0.3]])
    x[:, 0] = with_noise(x, 0.6)[:, 0]
    network = ec.infer(ec.Recording(x, names=["rain", "river"]))
    assert network.links[["source", "target", "lag"]].to_numpy().tolist() == [["rain", "river", 1]]
    assert network.doubtful.reason.tolist() == ["It can be explained by noise in the sensor of rain."]
    assert network.same_time.empty
    assert abs(network.noise.share - [0.36 / 1.36, 0]).max() < 0.03 and network.noise.error["rain"] < 0.02
    assert ".noise" in network.notes[-1] and "state-space model" in ec.methods_paragraph(network)
    assert ec.infer(x, safeguards=OTHERS).adjacency.iloc[1, 0]
    assert network.decomposition.transfer["rain"] == 0


@pytest.mark.parametrize("noise", [0, 0.4])
def test_weak_true_feedback_stays(noise):
    network = ec.infer(with_noise(pair([[0.5, 0.6], [-0.15, 0.5]]), noise))
    assert network.adjacency.iloc[1, 0] and network.adjacency.iloc[0, 1]


@pytest.mark.parametrize("seed", range(4))
def test_inputs_that_cancel_are_not_taken_for_a_sensor_that_picks_one_up(seed):
    x = np.random.default_rng(seed).normal(size=(1000, 4))
    x[:, 1] = x[:, 0] + 0.2 * x[:, 1]
    x[1:, 2] += 2 * (x[:-1, 0] - x[:-1, 1])
    assert ec.infer(x, max_lag=2).adjacency.iloc[:2, 2].all()


def test_the_standard_errors_of_the_noise_are_honest():
    z = []
    for seed in range(8):
        noise = ec.infer(with_noise(system(seed, memory=0.54).series, 0.6, rng=seed), max_lag=2).noise
        z += ((noise.share - 0.36 / 1.36) / noise.error).tolist()
    assert len(z) > 50 and 0.7 < np.std(z) < 1.4 and abs(np.mean(z)) < 0.5


def test_noise_that_cannot_be_told_from_a_nodes_own_shocks_has_no_share():
    x = pair([[0.8, 0.8], [0, 0]])
    x[:, 0] = with_noise(x, 0.6)[:, 0]
    assert ec.infer(x).noise.share.isna().tolist() == [False, True]


def test_a_driver_is_reported_with_its_nodes_and_its_share_of_them():
    x = system(0).series
    x[:, :5] += x[:, :5].std(axis=0) * ec.simulate.sensors.autocorrelated(
        np.random.default_rng(9).normal(size=(len(x), 1)), 0.9
    )
    network = ec.infer(x)
    assert network.drivers.driver.max() == 1 and network.drivers.node.tolist() == list("01234")
    assert network.drivers.share.tolist() == pytest.approx([0.5] * 5, abs=0.1)
    assert network.same_time.empty


def test_leaks_are_reported_with_their_weights_and_are_no_same_time_links():
    network = ec.infer(with_leaks(system(0, 8000).series, 0.3))
    apart = abs(network.leaks.node.astype(int) - network.leaks.sensor.astype(int))
    assert len(apart) >= 10 and set(apart) == {1}
    assert network.leaks.weight.median() == pytest.approx(0.3, abs=0.03)
    assert len(network.same_time) <= 1


def test_clean_recordings_seldom_get_a_model():
    networks = [ec.infer(system(seed, 1000).series, max_lag=2) for seed in range(30)]
    assert sum(network.settings["sensor_model"] != "not needed" for network in networks) <= 3


def test_where_the_model_is_skipped_the_first_assumption_fails(monkeypatch):
    x = with_leaks(system(0).series)
    monkeypatch.setattr(review, "MOST_NODES", 7)
    network = ec.infer(x)
    assert network.settings["sensor_model"] == "too many nodes" and network.leaks.empty
    assert not network.assumptions.holds.iloc[0]


@pytest.mark.parametrize("roles", [{"targets": ["3"]}, {"sources": ["1", "2", "3"]}])
def test_fewer_sources_or_targets_do_not_switch_the_model_off(roles):
    truth, x, _ = system(4)  # Its node 3 has sources.
    plain, network = (ec.infer(with_leaks(x), max_lag=2, safeguards=used, **roles) for used in (OTHERS, True))
    (hits, false), (kept, left) = counts(truth, plain), counts(truth, network)
    assert network.settings["sensor_model"] == "fitted"
    assert kept >= max(hits - 1, 1) and false > 1 and left <= false // 3


def test_each_part_of_the_model_can_be_left_out():
    x = with_leaks(system(0).series)
    network = ec.infer(x, safeguards=[name for name in SAFEGUARDS if name != "sensor leaks"])
    assert len(ec.infer(x).leaks) and len(network.links)
    assert network.leaks.empty and "sensor leaks" not in set(network.doubtful.rival)


def test_the_model_works_beside_words_covariates_and_chosen_targets():
    truth, x, _ = system(1)
    rng = np.random.default_rng(5)
    known = rng.normal(size=(len(x), 1))
    frame = ec.Recording.of(with_leaks(x) + known).to_frame().assign(word=rng.choice(list("abc"), len(x)))
    network = ec.infer(frame, covariates=known, targets=list("234567"), max_lag=2)
    found = network.adjacency.to_numpy()[:8, 2:8]
    assert network.settings["sensor_model"] == "fitted" and "word" not in network.noise.index
    assert (found != truth[:, 2:]).sum() <= 2


def slow_chains(nodes, seed):
    """Chains of four slow nodes behind noisy sensors. Distant ancestors predict, at lags of 10 to 20."""
    x, truth = np.random.default_rng(seed).normal(size=(6000, nodes)), np.eye(nodes, k=1, dtype=bool)
    truth[:, ::4] = False
    for node in range(nodes):
        x[:, node] = signal.lfilter([1], [1, -0.85], x[:, node] + 0.5 * np.roll(x @ truth[:, node], 3))
    return truth, with_noise(x, 0.5, rng=seed)


def test_noise_on_slow_nodes_makes_no_links_at_far_lags():
    cases = [slow_chains(16, seed) for seed in range(4)]
    true, false = sum(counts(truth, ec.infer(x)) for truth, x in cases)
    assert true >= 46
    assert false <= 5


def test_two_far_lags_of_one_source_do_not_hide_each_other(monkeypatch):
    monkeypatch.setattr(review, "MOST_COLUMNS", 0)
    x = system(0, 6000).series.copy()
    x[21:, 1] += 0.5 * (x[1:-20, 0] + x[:-21, 0])
    network = ec.infer(with_noise(x, 0.5))
    assert network.settings["sensor_model"] == "fitted"
    assert {20, 21} <= set(network.links.query("source == '0' and target == '1'").lag)
