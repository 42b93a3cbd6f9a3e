"""The state-space likelihood and its derivatives, against a Kalman filter and finite differences."""

import numpy as np
import pytest
from statsmodels.tsa.statespace.simulation_smoother import SimulationSmoother

import effconn as ec
from effconn.data.columns import Columns
from effconn.sensors.fit import regression
from effconn.sensors.specification import Specification
from effconn.sensors.spectrum import Spectrum, lagged_covariance
from effconn.sensors.whittle import StateSpace

NODES, STATES = 3, 4
KINDS = [
    "own",
    "link",
    "instant",
    "leak",
    "drive",
    "artefact",
    "persistence",
    "shared_shock",
    "shock",
    "noise",
]


def specification_of(series, order=8):
    spectrum = Spectrum(Columns(np.ascontiguousarray(series.T), None, order))
    return Specification(spectrum, iter(range(999, 0, -1)))


def random_point(spec, seed):
    """Some of every kind of parameter, to lag 2."""
    rng = np.random.default_rng(seed)
    free = np.any([getattr(spec, kind) for kind in KINDS], axis=0) & ((spec.lag <= 2) | spec.shared_shock)
    table = (free * rng.uniform(-0.15, 0.15, len(free))).reshape(spec.shape)
    table[0, STATES:, :NODES] += np.eye(NODES)
    np.fill_diagonal(table[-1, :STATES], rng.uniform(0.4, 1, STATES))
    np.fill_diagonal(table[-1, STATES:], rng.uniform(0.1, 0.3, NODES))
    return StateSpace(spec, table.ravel())


def kalman_filter(point):
    """The state is the last three values of the nodes and the driver."""
    table, system = point.table, SimulationSmoother(NODES, 3 * STATES, k_posdef=STATES)
    spread = np.linalg.inv(np.eye(STATES) - table[0, :STATES])
    system["transition"] = np.vstack(
        [spread @ np.hstack(table[1:4, :STATES]), np.eye(2 * STATES, 3 * STATES)]
    )
    system["selection"] = np.vstack([spread, np.zeros((2 * STATES, STATES))])
    system["state_cov"], system["obs_cov"] = point.shocks, table[-1, STATES:, :NODES]
    system["design"] = np.hstack(table[:3, STATES:])
    system.initialize_stationary()
    return system


@pytest.fixture(scope="module")
def spec():
    return specification_of(np.random.default_rng(0).normal(size=(500, NODES)))


def test_the_likelihood_is_a_kalman_filters(spec):
    truth, rng = kalman_filter(random_point(spec, 0)), np.random.default_rng(0)
    state, series = np.zeros(3 * STATES), rng.multivariate_normal(np.zeros(NODES), truth["obs_cov"], 8000)
    for row, shock in zip(series, rng.multivariate_normal(np.zeros(STATES), truth["state_cov"], len(series))):
        state = truth["transition"] @ state + truth["selection"] @ shock
        row += truth["design"] @ state
    spec, exact, whittle = specification_of(series), [], []
    saturated = np.linalg.slogdet(spec.spectrum.density)[1].mean() + NODES * (1 + np.log(2 * np.pi))
    for point in (random_point(spec, seed) for seed in range(4)):
        system = kalman_filter(point)
        system.bind(series)
        exact.append(-2 * system.loglike() / len(series))
        whittle.append(point.deviance / spec.spectrum.samples + saturated)
    assert min(exact[1:]) > exact[0] + 0.1
    assert whittle == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_the_score_and_the_information_are_finite_differences(spec, seed):
    point, rng, step = random_point(spec, seed), np.random.default_rng(seed), 1e-6
    places = np.concatenate([rng.choice(np.flatnonzero(getattr(spec, kind)), 2) for kind in KINDS])
    nudges = step * np.eye(len(point.values))[places]
    pairs = [[StateSpace(spec, point.values + sign * nudge) for sign in (1, -1)] for nudge in nudges]
    gradient = [(down.deviance - up.deviance) / (4 * step) for up, down in pairs]
    assert point.score[places] == pytest.approx(gradient, abs=1e-4)

    changes = np.array(
        [np.linalg.solve(point.density, up.density - down.density) / (2 * step) for up, down in pairs]
    )
    fisher = np.einsum("afij,bfji->ab", changes, changes).real * spec.spectrum.samples / 2 / changes.shape[1]
    assert point.information(places, places) == pytest.approx(fisher, abs=1e-4)
    assert point.information(places[:3], places) == pytest.approx(fisher[:3], abs=1e-4)
    assert point.own_information(places) == pytest.approx(fisher.diagonal(), abs=1e-4)


def test_impossible_shocks_have_no_likelihood(spec):
    assert StateSpace(spec, np.where(spec.shared_shock, 4, random_point(spec, 0).values)).deviance == np.inf


def test_scoring_recovers_the_memory_and_the_noise_of_a_node():
    clean = ec.simulate.sparse_network(30_000, nodes=3, inputs=0, memory=0.8, coupling=0).series
    noisy = ec.simulate.with_noise(clean, 0.5)
    spec = specification_of(noisy / noisy.std(axis=0))
    values = regression(spec, spec.basic).freed(spec.noise).fitted().point.values
    assert values[spec.own & spec.basic] == pytest.approx(0.8, abs=0.015)
    assert values[spec.noise] == pytest.approx(0.25 / 1.25, abs=0.015)


def test_the_truths_deviance_is_what_chance_predicts_even_with_few_rows_for_each_column():
    ratios = []
    for seed in range(30):
        spec = specification_of(np.random.default_rng(seed).normal(size=(250, 10)), 4)
        values = np.select([spec.own, spec.shock], [0, 1], regression(spec, spec.basic).point.values)
        ratios.append(StateSpace(spec, values).deviance / spec.spectrum.chance)
    assert spec.spectrum.chance > 1.1 * (10 * 10 * 4 + 55)
    assert np.mean(ratios) == pytest.approx(1, abs=0.04)


def test_gaps_add_no_noise_to_the_covariance():
    series = ec.simulate.sparse_network(5000, nodes=3, memory=0.9, coupling=0.05).series.T
    series = series / series.std(axis=1, keepdims=True)
    gappy = np.where(np.random.default_rng(1).random(series.shape) < 0.15, np.nan, series)
    (whole, rows), (filled, fewer) = (
        lagged_covariance(Columns(x, [2000, 3000], 3), np.inf) for x in (series, gappy)
    )
    assert np.linalg.eigvalsh(filled) == pytest.approx(np.linalg.eigvalsh(whole), rel=0.06)
    assert fewer / rows == pytest.approx(0.85**2, abs=0.02)
