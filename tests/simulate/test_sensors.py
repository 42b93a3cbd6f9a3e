import numpy as np
import pytest

from effconn.simulate import averaged, sparse_network, with_artefacts, with_leaks, with_noise

SERIES = sparse_network(20_000, nodes=4, inputs=0, memory=0).series * [1, 10, 100, 1000]


@pytest.mark.parametrize("memory", [0, 0.7])
def test_noise_has_its_level_and_memory_and_does_not_repeat_the_series_own_shocks(memory):
    noise = (with_noise(SERIES, 0.5, memory=memory) - SERIES) / SERIES.std(axis=0)
    assert np.cov(noise.T) == pytest.approx(np.eye(4) / 4, abs=0.02)
    assert 4 * np.mean(noise[1:] * noise[:-1]) == pytest.approx(memory, abs=0.03)
    assert abs(np.corrcoef(noise[500:, 0], SERIES[:-500, 0])[0, 1]) < 0.03


def test_artefacts_have_the_rank_asked_for():
    assert np.linalg.matrix_rank(with_artefacts(SERIES, count=2) - SERIES, rtol=1e-9) == 2


def test_a_sensor_picks_up_its_neighbours_in_standard_deviations():
    scale = SERIES.std(axis=0)
    mixing = np.linalg.lstsq(SERIES / scale, with_leaks(SERIES, 0.2) / scale)[0]
    assert mixing == pytest.approx(np.eye(4) + 0.2 * (np.eye(4, k=1) + np.eye(4, k=-1)))


def test_averaging_drops_the_remainder():
    assert averaged(np.arange(7)[:, None], 3).tolist() == [[1], [4]]


def test_same_time_links_leave_independent_unit_shocks():
    truth, x, lags = sparse_network(20_000, nodes=6, inputs=2, max_lag=1, same_time=0.5)
    assert (truth & (lags == 0)).sum() >= 3 and (truth == sparse_network(10, nodes=6, inputs=2).truth).all()
    shocks = []
    for target in range(6):
        sources = [np.roll(x[:, s], lags[s, target]) for s in np.flatnonzero(truth[:, target])]
        known = np.column_stack([np.roll(x[:, target], 1), *sources])
        shocks.append(x[:, target] - known @ np.linalg.lstsq(known, x[:, target])[0])
    assert np.cov(shocks) == pytest.approx(np.eye(6), abs=0.04)


def test_a_driver_adds_one_slow_signal_at_up_to_three_delays():
    plain, driven = (sparse_network(5000, inputs=0, memory=0, driver=size).series for size in (0, 2))
    assert np.linalg.matrix_rank(added := driven - plain, rtol=1e-9) <= 3
    assert np.corrcoef(added[1:, 0], added[:-1, 0])[0, 1] == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize(
    ("call", "word"),
    [
        (lambda: with_noise(SERIES, -1), "level"),
        (lambda: with_noise(SERIES[:, 0]), "series"),
        (lambda: with_leaks(SERIES, 2), "weight"),
        (lambda: with_artefacts(SERIES, count=0), "count"),
        (lambda: sparse_network(10, same_time=0.9), "same_time"),
    ],
)
def test_a_bad_option_is_named(call, word):
    with pytest.raises(ValueError, match=word):
        call()
