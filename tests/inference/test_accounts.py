"""Each account takes out what it names, and a clean recording has only one."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import effconn as ec
from effconn.inference.accounts import accounts_of
from effconn.inference.prepare import Prepared
from effconn.inference.safeguards import SAFEGUARDS
from effconn.papers.study import Study

TIME = np.arange(1000)[:, None]


def accounts(data, safeguards=SAFEGUARDS):
    return accounts_of(Prepared(Study(data), ec.Gaussian(), 2, safeguards, 0))


def noise(seed=0):
    return np.random.default_rng(seed).normal(size=(1000, 4))


def test_clean_recordings_seldom_get_a_second_account():
    assert sum(len(accounts(noise(seed))) > 1 for seed in range(40)) <= 4


def test_the_slow_wandering_of_a_linked_network_is_seldom_taken_for_a_term():
    recordings = np.random.default_rng(0).normal(size=(20, 20_000, 20))
    for t in range(1, 20_000):  # a ring, in which each node raises the next
        recordings[:, t] += 0.5 * recordings[:, t - 1] + 0.4 * np.roll(recordings[:, t - 1], 1, axis=1)
    assert sum(len(accounts(series)) > 1 for series in recordings) <= 3


def test_a_network_with_links_of_both_signs_seldom_gets_a_second_account():
    recordings = (ec.simulate.sparse_network(5000, nodes=20, rng=seed).series for seed in range(20))
    assert sum(len(accounts(series)) > 1 for series in recordings) <= 3


@pytest.mark.parametrize("samples", [400, 10_000])
def test_a_cycle_that_would_shift_a_links_z_by_two_gets_its_account(samples):
    share, time = 2 / samples**0.5, np.arange(samples)[:, None]
    recordings = np.random.default_rng(0).normal(size=(10, samples, 4)) + (2 * share) ** 0.5 * np.sin(
        time / 3
    )
    assert all("cycles" in accounts(series)[-1].names for series in recordings)


@pytest.mark.parametrize(
    "pattern", [np.arange(5000) % 12 == 0, np.array([0, 2, -1, 1, -2, 1, -1])[np.arange(5000) * 7 // 5000]]
)
def test_a_faint_pattern_of_several_terms_gets_its_account(pattern):
    """Each harmonic or step alone is harmless, but together they shift a link's z by 1.5."""
    shared = (1.5 / 5000**0.5) ** 0.5 * pattern[:, None] / pattern.std()
    recordings = np.random.default_rng(0).normal(size=(20, 5000, 5)) + shared
    assert all(len(accounts(series)) > 1 for series in recordings)


@pytest.mark.parametrize("added", [1.5 * (TIME > 250), np.minimum(TIME, 500) / 200])
def test_a_loud_stretch_does_not_hide_a_term_in_a_quiet_one(added):
    recordings = (noise(seed) * np.where(TIME > 500, 30, 1) + added for seed in range(40))
    assert sum(len(ec.infer(series).links) for series in recordings) <= 12


def test_the_recording_as_it_is_knows_whites_factor_for_the_weights_that_it_lacks():
    sizes = np.where(TIME > 800, 10, 1)
    recorded, weighted = accounts(noise() * sizes, ["shared volatility"])
    assert_allclose(recorded.dispersion, np.mean(sizes**4) / np.mean(sizes**2) ** 2, rtol=0.1)
    assert (weighted.dispersion == 1).all()


@pytest.mark.parametrize(
    ("name", "added"),
    [("trend", TIME / 200), ("cycles", np.sin(TIME / 3 + range(4))), ("level shifts", 3.0 * (TIME > 620))],
)
def test_an_account_leaves_the_noise(name, added):
    plain, fullest, *_ = accounts(noise() + added)
    assert not plain.names and name in fullest.names
    assert np.corrcoef(fullest.x, noise().T).diagonal(4).min() > 0.98


def test_a_cycles_period_is_recorded():
    assert ec.infer(noise() + np.sin(2 * np.pi * TIME / 24)).settings["periods"] == [24]


def test_loud_samples_weigh_less():
    weights = accounts(noise() * np.where(TIME > 500, 5, 1))[1].weights
    assert 2.5 < np.median(weights[:500]) / np.median(weights[600:]) < 5


def test_long_gaps_do_not_make_the_recorded_samples_look_far_out():
    recordings = (np.where(TIME % 200 < 60, noise(seed), np.nan) for seed in range(20))
    assert sum("shared events" in accounts(series)[-1].names for series in recordings) <= 2


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.lists(st.integers(30, 60), min_size=3, max_size=6))
def test_centring_trials_keeps_every_linear_relation_within_them(lengths):
    rng = np.random.default_rng(0)
    trials = [rng.normal(size=(length, 2)) + 10 * level for level, length in enumerate(lengths)]
    centred = next(own for own in accounts(trials) if "trial baselines" in own.names)
    expected = np.vstack([trial - trial.mean(axis=0) for trial in trials]) / np.vstack(trials).std(axis=0)
    assert_allclose(centred.x.T, expected, atol=1e-9)


def test_a_season_in_a_true_source_makes_no_other_link():
    false = 0
    for seed in range(10):
        x = noise(seed) + 2 * np.sin(TIME / 4 + range(4))
        x[1:, 1] += 0.5 * x[:-1, 0]
        links = ec.infer(x).adjacency.to_numpy()
        assert links[0, 1]
        false += links.sum() - 1
    assert false <= 3
