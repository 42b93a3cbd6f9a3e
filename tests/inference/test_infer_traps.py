"""Each trap, with and without a link in it. A safeguard must neither be fooled nor go blind."""

from functools import cache

import numpy as np
import pytest
from scipy import signal

import effconn as ec

SAMPLES, NODES = 400, 4
TIME = np.arange(SAMPLES)[:, None]


def remembering(*weights):
    return lambda x, rng: signal.lfilter([1], [1, *-np.array(weights)], x, axis=0)


def firing(x, threshold):
    return (x > threshold).astype(int)


# Each turns (time, node) noise into a recording.
TRAPS = {
    "random walks": remembering(1),
    "oscillators": remembering(1.7, -0.93),
    "seasonal memory": remembering(*[0] * 6, 0.8),
    "filtered": lambda x, rng: signal.sosfilt(signal.butter(4, 0.4, output="sos"), x, axis=0),
    "hum": lambda x, rng: x + 2 * np.sin(1.1 * TIME + rng.uniform(0, 7, NODES)),
    "curved trends": lambda x, rng: x + rng.normal(0, 15, NODES) * (TIME / SAMPLES - rng.random(NODES)) ** 2,
    "own level shifts": lambda x, rng: x + 3 * (rng.integers(50, 350, NODES) < TIME),
    "evoked": lambda x, rng: np.split(x + 3 * (abs(TIME % 25 - rng.integers(8, 16, NODES)) < 3), 16),
    "short trials": lambda x, rng: [trial + rng.normal(0, 2, NODES) for trial in np.split(x, 40)],
    "holidays": lambda x, rng: remembering(0.5)(x, rng) - 6 * np.isin(TIME, rng.integers(SAMPLES, size=12)),
    "a wild start": lambda x, rng: remembering(0.5)(x, rng) * np.where(TIME < 4, 30, 1),
    "warming up": lambda x, rng: remembering(0.5)(x, rng) + 20 * np.exp(-TIME / 5),
    "stuck before a gap": lambda x, rng: np.where(
        TIME // 8 == 25, np.nan, remembering(0.5)(x, rng) - 20 * (TIME // 8 == 24)
    ),
    "many shared shifts": lambda x, rng: (
        x + 2 * np.cumsum((rng.random(TIME.shape) < 0.02) * rng.choice([-1, 1], TIME.shape), 0)
    ),
    "growth": lambda x, rng: np.exp(np.cumsum(0.02 + 0.01 * x, axis=0)),
    "growing seasons": lambda x, rng: (1 + TIME / 100) * np.exp(0.1 * x + 0.5 * (TIME % 7 > 4)),
    "storms": lambda x, rng: x * (1 + 4 * (abs(TIME - rng.integers(SAMPLES)) < 25)),
    "skew": lambda x, rng: np.exp(2 * x),
    "missing as -999": lambda x, rng: np.where(rng.integers(SAMPLES, size=NODES) == TIME, -999, x),
    "gaps in walks": lambda x, rng: np.where(rng.random(x.shape) < 0.03, np.nan, x.cumsum(axis=0)),
    "bits beside numbers": lambda x, rng: np.where(np.arange(NODES) % 2, x > 0.5, x),
    "bursts": lambda x, rng: firing(x, np.where((rng.random(x.shape) < 0.02).cumsum(axis=0) % 2, -0.3, 1.3)),
    "drifting rates": lambda x, rng: firing(x, 1.5 - 2 * TIME / SAMPLES),
    "evoked spikes": lambda x, rng: np.split(firing(x, np.where(abs(TIME % 25 - 12) < 5, -0.5, 1.2)), 16),
}


@cache
def adjacencies(trap, strength, count):
    rng, found = np.random.default_rng(0), []
    for _ in range(count):
        x = rng.normal(size=(SAMPLES, NODES))
        x[1:, 1] += strength * x[:-1, 0]
        found.append(ec.infer(TRAPS[trap](x / x.std(axis=0), rng), n_jobs=1).adjacency.to_numpy())
    return np.array(found)


@pytest.mark.parametrize("trap", TRAPS)
def test_is_not_fooled(trap):
    # At the promised 5%, over 7 in 40 has a chance of 0.001.
    assert sum(links.any() for links in adjacencies(trap, 0, 40)) <= 7


def test_over_all_the_traps_false_alarms_are_as_rare_as_promised():
    # At the promised 5%, over 7% of 960 has a chance of 0.003.
    assert np.mean([adjacencies(trap, 0, 40).any(axis=(1, 2)) for trap in TRAPS]) <= 0.07


@pytest.mark.parametrize("trap", TRAPS)
def test_is_not_blinded(trap):
    counts = adjacencies(trap, 1.2, 8).sum(axis=0)
    assert counts[0, 1] >= 4 and counts[1, 0] <= 2


@pytest.mark.parametrize(("strength", "share"), [(1.2, 0.95), (0.25, 0.5)])
def test_over_all_the_traps_strong_and_weak_links_are_found(strength, share):
    """With no trap, the weak link has z = 5."""
    assert np.mean([adjacencies(trap, strength, 8)[:, 0, 1] for trap in TRAPS]) >= share


def test_a_link_does_not_run_backwards_in_short_trials_with_their_own_levels():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 8, 3))
    x[:, 1:, 1] += x[:, :-1, 0]
    network = ec.infer(list(x + rng.normal(0, 2, (500, 1, 3))), fdr=0.01)
    assert np.argwhere(network.adjacency).tolist() == [[0, 1]]


def test_a_true_source_that_shares_the_trials_levels_does_not_let_other_nodes_in():
    rng, false = np.random.default_rng(0), 0
    for _ in range(60):
        x = rng.normal(size=(400, 5))
        x[1:, [1, 3]] += 0.4 * x[:-1, [0, 2]]
        x = remembering(0.5)(x, rng).reshape(20, 20, 5) + rng.normal(0, 2, (20, 1, 1))
        reported = ec.infer(x, n_jobs=1).adjacency.to_numpy()
        false += reported.sum() - reported[[0, 2], [1, 3]].sum()
    assert false <= 14  # About 8 are expected.


def test_short_trials_with_their_own_levels_and_a_lost_row():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20, 30, 3)) + 3 * rng.normal(size=(20, 1, 1))
    x[:, 1:, 1] += x[:, :-1, 0]
    x[3, 5] = x[7, 10:28] = np.nan
    assert np.argwhere(ec.infer(x, fdr=0.01).adjacency).tolist() == [[0, 1]]


def test_a_hum_with_its_own_phase_in_each_of_many_trials():
    for seed in range(3):
        rng = np.random.default_rng(seed)
        hum = np.sin(0.9 * TIME[:100] + rng.uniform(0, 7, (50, 1, 1)) + [0, 1])
        assert ec.infer(list(hum + rng.normal(size=hum.shape)), max_lag=2, fdr=0.01).links.empty


def test_a_curved_trend_within_a_few_chosen_rows():
    rng, time = np.random.default_rng(0), np.arange(20000)[:, None]
    chosen = abs(time[:, 0] - 10000) < 250
    data = rng.normal(size=(20000, 2)) + 3 * np.sin(time / 50) * chosen[:, None]
    assert ec.infer(data, when=chosen, max_lag=2, safeguards=["trend"]).links.empty


@pytest.mark.parametrize(("count", "length"), [(10, 1), (5, 12), (1, 30)])
def test_a_recorded_stimulus_that_jolts_all_the_nodes_is_no_shared_event(count, length):
    rng, true, false = np.random.default_rng(0), 0, 0
    for _ in range(20):
        starts = 30 * rng.choice(12, count, replace=False) + rng.integers(10, 20, count)
        on = ((TIME - starts) // length == 0).any(axis=1, keepdims=True)
        x = remembering(0.5)(rng.normal(size=(SAMPLES, NODES)) + 8 * np.roll(on, 1), rng)
        links = ec.infer(np.hstack([on, x])).adjacency.to_numpy()
        true, false = true + links[0].sum(), false + links[1:].sum()
    assert true >= 76 and false <= 10


def test_a_source_that_is_active_only_once_is_found():
    x = np.random.default_rng(0).normal(size=(600, 4))
    x[:, 0] *= 2 * (abs(np.arange(600) - 300) < 30)
    x[1:, 1] += x[:-1, 0]
    assert np.argwhere(ec.infer(x, fdr=0.01).adjacency).tolist() == [[0, 1]]


@pytest.mark.parametrize("slope", [0, 0.01])
def test_a_noiseless_cycle_does_not_hide_the_season_that_others_share(slope):
    time = np.arange(500)
    noise, phase = np.random.default_rng(0).normal(size=(2, 500)), time / 5.3
    data = np.column_stack(
        [noise[0] + np.sin(phase + 1), noise[1] + np.sin(phase) + slope * time, np.sin(phase)]
    )
    network = ec.infer(data, fdr=0.01)
    assert set(network.links.source) <= {"2"}  # Nothing can tell that node from the season itself.


def test_one_coincidence_of_lone_spikes_is_no_link_but_several_are():
    data = np.zeros((400, 3))
    data[:, 2] = np.random.default_rng(0).normal(size=400)
    data[100, 0] = data[102, 1] = 1
    network = ec.infer(data)
    assert not network.adjacency.iloc[0, 1] and "level shifts" not in network.settings["safeguards"]
    data[[33, 171, 290, 352], 0] = data[[35, 173, 292, 354], 1] = 1
    assert ec.infer(data).adjacency.iloc[0, 1]


@pytest.mark.parametrize("bands", [[(1, 30), (20, 40)], [(1, 40), (8, 12)]])
def test_a_narrower_filter_does_not_turn_a_link_round(bands):
    noise = np.random.default_rng(0).normal(size=(2, 12, 600))
    noise[1, :, 5:] += 0.8 * noise[0, :, :-5]
    nodes = [signal.filtfilt(*signal.butter(4, band, "band", fs=256), own) for band, own in zip(bands, noise)]
    network = ec.infer(np.stack(nodes, axis=-1)[:, 100:-100])
    assert not network.adjacency.loc["1", "0"]
    assert network.doubtful.query("source == '1'").rival.tolist() == ["unequal filters"]


IN_TRIALS = {
    "slopes": lambda time, rng: rng.normal(size=(60, 1, 1)) * time / 80,
    "bends": lambda time, rng: (
        rng.normal(size=(60, 1, 1)) * np.sin(time / 25 + rng.uniform(0, 7, (60, 1, 1)))
    ),
    "evoked and hum": lambda time, rng: (
        2 * np.exp(-(((time - 40 - 3 * np.arange(4)) / 8) ** 2))
        + 0.6 * np.sin(0.9 * time + rng.uniform(0, 7, (60, 1, 1)) + np.arange(4))
    ),
}


@pytest.mark.parametrize("name", IN_TRIALS)
def test_sources_cannot_hide_what_the_nodes_share_within_trials(name):
    false = 0
    for rng in map(np.random.default_rng, range(5)):
        x = signal.lfilter([1], [1, -0.5], rng.normal(size=(60, 140, 4)), axis=1)
        x[:, 1:, 1] += 0.15 * x[:, :-1, 0]
        links = ec.infer(x[:, 20:] + IN_TRIALS[name](np.arange(120)[:, None], rng)).adjacency.to_numpy()
        assert links[0, 1]
        false += links.sum() - 1
    assert false <= 4  # A weak one is left in about a third of the runs. Without safeguards there are dozens.
