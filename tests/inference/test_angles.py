import numpy as np
import pytest
from scipy import signal

import effconn as ec
from effconn.inference.angles import steps

TURN = 2 * np.pi
UNITS = {
    "(-π, π]": lambda x: np.angle(np.exp(1j * x)),
    "[0, 2π)": lambda x: x % TURN,
    "whole degrees": lambda x: np.degrees(x).round() % 360,
}


def kuramoto(seed, rates, pull=0.3, samples=1000):
    """A chain of oscillators, each pulled by the one before it. The phases are not wrapped."""
    phases = rates + 0.1 * np.random.default_rng(seed).normal(size=(samples, len(rates)))
    for t in range(1, samples):
        phases[t] += phases[t - 1] + pull * np.sin(np.r_[0, -np.diff(phases[t - 1])])
    return phases


def pairs(network):
    return set(zip(network.links.source, network.links.target))


def assert_finds(truth, recordings):
    found = [pairs(ec.infer(x)) for x in recordings]
    assert all(truth <= own for own in found) and sum(len(own - truth) for own in found) <= 2


@pytest.mark.parametrize("wrap", UNITS.values(), ids=UNITS)
def test_locked_oscillators_have_no_reverse_link(wrap):
    assert_finds({("0", "1")}, [wrap(kuramoto(seed, [0.3, 0.35])) for seed in range(10)])


def test_a_chain_that_slips_has_no_indirect_link():
    assert_finds({("0", "1"), ("1", "2")}, [kuramoto(s, [0.3, 0.4, 0.55], 0.25) % TURN for s in range(8)])


def test_a_wind_about_north_drives_a_temperature():
    def weather(noise):
        wind = signal.lfilter([0.4], [1, -0.9], noise[0])
        warmth = signal.lfilter([1], [1, -0.7], np.roll(np.sin(wind), 1) + 0.5 * noise[1])
        return np.c_[np.degrees(wind) % 360, warmth]

    assert_finds({("0", "1")}, map(weather, np.random.default_rng(0).normal(size=(10, 2, 1000))))


def test_trials_gaps_and_an_angle_as_a_covariate():
    x = kuramoto(0, [0.3, 0.32, 0.34]) % TURN
    x[::97, 1] = np.nan
    assert pairs(ec.infer(x.reshape(5, 200, 3), covariates=[0], max_lag=2)) == {("1", "2")}


def test_steps_go_the_short_way_and_stay_within_a_trial():
    assert steps(np.array([340.0, 350, 20, 180, 200]), [3, 2], 360) == pytest.approx([0, -10, 10, 0, 0])


def test_the_result_says_what_was_done_and_the_safeguard_can_be_left_out():
    x = kuramoto(0, [0.3, 0.35]) % TURN
    network = ec.infer(x)
    assert network.settings["safeguards"]["angles"] == ["0", "1"]
    assert network.effects.effect.isna().all() and network.links.sign.isna().all()
    assert ("1", "0") in pairs(ec.infer(x, estimator="gaussian", safeguards=False))
    assert ec.odp(x, order=2).settings["safeguards"]["angles"] == ["0", "1"]


def orbit(step):
    values = [0.3]
    for _ in range(999):
        values.append(step(values[-1]))
    return np.array(values)


NOISE = np.random.default_rng(0).normal(size=1000)
NO_ANGLES = {
    "uniform": np.random.default_rng(1).random(1000),
    "logistic": orbit(lambda x: 4 * x * (1 - x)),
    "tent": orbit(lambda x: 1.9999 * min(x, 1 - x)),
    "bits": 1.0 * (NOISE > 0.5),
    "noisy switch": np.arange(1000) // 30 % 2 + 0.05 * NOISE,
    "sine": np.sin(0.7 * np.arange(1000)),
}


@pytest.mark.parametrize("turn", [TURN, 360])
@pytest.mark.parametrize("series", NO_ANGLES.values(), ids=NO_ANGLES)
def test_filling_a_turn_makes_no_angle(series, turn):
    stretched = turn * (series - series.min()) / np.ptp(series)
    assert "angles" not in ec.infer(np.c_[stretched, NOISE], estimator="gaussian").settings["safeguards"]


def test_a_group_keeps_its_angles():
    assert pairs(ec.group([kuramoto(seed, [0.3, 0.35], samples=400) % TURN for seed in range(8)])) == {
        ("0", "1")
    }


def test_no_line_is_fitted_through_angles():
    x = kuramoto(0, [0.3, 0.35]) % TURN
    for analysis in (ec.spectral, lambda data, network: ec.explain(data, "1", network)):
        with pytest.raises(ValueError, match="No line describes the angles"):
            analysis(x, ec.infer(x))
        assert len(analysis(np.sin(x), ec.infer(np.sin(x)))) > 0
