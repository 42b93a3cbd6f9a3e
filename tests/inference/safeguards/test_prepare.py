import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, stats

from effconn.data.recording import Recording
from effconn.inference.safeguards.prepare import prepare

TIME = np.arange(600)


def noise(seed=0):
    return np.random.default_rng(seed).normal(size=(600, 3))


def prepared(data, **options):
    return prepare(Recording.of(data), np.random.default_rng(0), **options)


def with_first(extra, trials=1):
    data = noise()
    data[:, 0] += extra
    return np.split(data, trials)


def test_well_behaved_series_only_lose_their_mean():
    result = prepared(noise() + 7)
    assert result.acted == {}
    assert_allclose(result.series.T, noise() - noise().mean(axis=0), atol=1e-12)


@pytest.mark.parametrize(
    ("family", "extra", "trials"),
    [
        ("trend", 20 * (TIME / 600 - 0.3) ** 2, 1),
        ("level shifts", 3.0 * (TIME > 200) - 2.0 * (TIME > 450), 1),
        ("cycles", np.sin(TIME * 0.71) + np.cos(TIME * 1.9), 1),
        ("evoked response", np.tile(3 * np.exp(-((np.arange(30) - 12) ** 2) / 8), 20), 20),
        ("trial baselines", np.repeat(np.random.default_rng(5).normal(0, 1.2, 20), 30), 20),
    ],
)
def test_a_function_of_the_clock_is_named_and_removed(family, extra, trials):
    result = prepared(with_first(extra, trials))
    assert result.acted == {family: [0]}
    assert np.corrcoef(result.series[0], noise()[:, 0])[0, 1] > 0.96


def test_random_walks_are_seldom_taken_for_the_clock():
    results = [prepared(noise(seed).cumsum(axis=0)) for seed in range(30)]
    assert sum(bool(result.acted) for result in results) <= 4
    assert sum(len(result.wandering) for result in results) >= 85


def test_a_code_for_missing_becomes_a_gap():
    result = prepared(with_first(np.where(TIME == 77, -999, 0)))
    assert result.acted == {"far-off value as gap": [0]}
    assert np.argwhere(np.isnan(result.series)).tolist() == [[0, 77]]


def test_a_dropout_saved_as_zeros_becomes_a_gap():
    dropped = abs(TIME - 300) < 20
    assert (np.isnan(prepared(np.where(dropped[:, None], 0, noise() + 10)).series) == dropped).all()


def test_a_skewed_node_keeps_only_its_order():
    data = noise()
    data[:, 1] = np.exp(2 * data[:, 1])
    result = prepared(data)
    assert result.acted == {"normal scores": [1]}
    assert_allclose(result.series[1], stats.norm.ppf(stats.rankdata(data[:, 1]) / 601), atol=1e-9)


def test_an_over_smooth_node_gets_a_noise_floor():
    data = noise()
    data[:, 2] = signal.sosfiltfilt(signal.butter(6, 0.2, output="sos"), data[:, 2])
    result = prepared(data)
    assert result.acted == {"noise floor": [2]}
    assert np.std(result.series[2] - data[:, 2]) / data[:, 2].std() == pytest.approx(0.03, rel=0.15)


def test_states_stay_as_they_are_and_get_their_rate_as_a_condition():
    spikes = (stats.norm.cdf(noise()) < np.c_[TIME / 600, np.full((600, 2), 0.3)]).astype(float)
    result = prepared(spikes, counted=np.ones(3, bool))
    assert_array_equal(result.series[:3], spikes.T)
    assert result.clock_nodes == {0: 3}
    assert np.corrcoef(result.series[3], TIME)[0, 1] > 0.85


def test_each_number_fitted_to_the_clock_costs_a_degree_of_freedom():
    assert prepared(noise()).free_share == 1
    assert prepared(with_first(3 * np.sin(TIME / 2))).free_share == pytest.approx(1 - 2 / 600)
