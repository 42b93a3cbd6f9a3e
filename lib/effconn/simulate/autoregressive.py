"""Networks of real-valued nodes, each driven by a weighted sum of lagged values."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from effconn._util import checks
from effconn.simulate.sensors import SLOW, autocorrelated

BURN_IN = 500  # steps thrown away, so that a series forgets how it started
ROOT_2 = 2**0.5
# Example 3 of Baccalá and Sameshima (2001): source, target, lag, weight.
FIVE_NODES = np.array(
    [
        (0, 0, 1, 0.95 * ROOT_2),
        (0, 0, 2, -0.9025),
        (0, 1, 2, 0.5),
        (0, 2, 3, -0.4),
        (0, 3, 2, -0.5),
        (3, 3, 1, 0.25 * ROOT_2),
        (4, 3, 1, 0.25 * ROOT_2),
        (3, 4, 1, -0.25 * ROOT_2),
        (4, 4, 1, 0.25 * ROOT_2),
    ]
)


class LaggedSystem(NamedTuple):
    """A System, and `lags[source, target]`, each link's lag in samples, or else 0. Own pasts are no links."""

    truth: np.ndarray
    series: np.ndarray
    lags: np.ndarray


def five_node_network(
    length: int, *, copies: int = 1, hidden: bool = False, rng: checks.Seed = 0
) -> LaggedSystem:
    """Unconnected copies of the benchmark in figure 1 of Harima, Oba and Ishii, with unit noise.

    In each copy, node 0 oscillates and drives nodes 1, 2 and 3, and nodes 3 and 4 drive each other.
    With `hidden`, every node also receives a·u(t) + 2v(t-1) + 5v(t-2), as in Guo et al. (2008): u and v are
    unrecorded white noises, a pair for each copy, and each node draws its a uniformly from 0 to 1.
    """
    checks.whole("copies", copies)
    generator = np.random.default_rng(checks.seed_of(rng))
    noise = _noise(length, 5 * copies, generator)
    if hidden:
        u, v = np.repeat(generator.standard_normal((2, len(noise), copies)), 5, axis=2)
        noise += generator.random(5 * copies) * u
        noise[2:] += 2 * v[1:-1] + 5 * v[:-2]
    terms = np.vstack([FIVE_NODES + np.array([5 * copy, 5 * copy, 0, 0]) for copy in range(copies)])
    return _run(terms, noise, np.add)


def sparse_network(
    length: int,
    *,
    nodes: int = 10,
    inputs: float = 3,
    max_lag: int = 5,
    memory: float = 0.5,
    coupling: float = 0.4,
    driver: float = 0,
    same_time: float = 0,
    rng: checks.Seed = 0,
) -> LaggedSystem:
    """A random linear network: x(t) = `memory` · x(t-1) + Σ weight · source(t - lag) + unit noise.

    A node has `inputs` sources on average, each at one lag from 1 to `max_lag`. Their weights have random
    signs and equal sizes that add up to `coupling`. As memory + coupling < 1, the network is stable.
    With one seed, a longer series extends a shorter one.

    Args:
        driver: The size of a slow, hidden signal that is added to every node's noise, in units of that noise.
            Each node has its own Gaussian weight on it, and its own delay of 0 to 2 samples.
        same_time: The share of the links whose lag is 0. They form no loop, so it is at most a half.
    """
    checks.between("driver", driver, np.inf)
    checks.between("same_time", same_time, 0.5)
    generator = np.random.default_rng(checks.seed_of(rng))
    terms = _random_terms(nodes, inputs, max_lag, memory, coupling, generator)
    terms[nodes:, 3] *= generator.choice([-1, 1], len(terms) - nodes)
    noise, (wiring, signal) = _noise(length, nodes, generator), generator.spawn(2)
    rank, (sources, targets) = wiring.permutation(nodes), terms[:, :2].T.astype(int)
    terms[(rank[sources] < rank[targets]) & (wiring.random(len(terms)) < 2 * same_time), 2] = 0
    if driver:
        slow = autocorrelated(signal.standard_normal(len(noise) + 2), SLOW)
        delayed = slow[np.arange(len(noise))[:, None] + wiring.integers(3, size=nodes)]
        noise += driver * wiring.standard_normal(nodes) * delayed
    return _run(terms, noise, np.add)


def logistic_network(
    length: int,
    *,
    nodes: int = 10,
    inputs: float = 3,
    max_lag: int = 5,
    memory: float = 0.5,
    coupling: float = 0.4,
    noise: float = 0.1,
    rng: checks.Seed = 0,
) -> LaggedSystem:
    """Coupled logistic maps: x(t) = 4a(1 - a) + Gaussian noise of standard deviation `noise`, modulo 1.

    a is the weighted sum of `sparse_network`, with every weight positive. One seed gives both the same links.
    """
    checks.between("noise", noise, 1)
    generator = np.random.default_rng(checks.seed_of(rng))
    terms = _random_terms(nodes, inputs, max_lag, memory, coupling, generator)
    kicks = _noise(length, nodes, generator) * noise
    kicks[0] = generator.random(nodes)  # Without noise, a start at 0 would stay there.
    return _run(terms, kicks, lambda drive, kick: (4 * drive * (1 - drive) + kick) % 1)


def _random_terms(
    nodes: int, inputs: float, max_lag: int, memory: float, coupling: float, rng: np.random.Generator
) -> np.ndarray:
    """Rows of source, target, lag and weight: first each node's memory, then the links."""
    checks.whole("nodes", nodes, 2)
    checks.whole("max_lag", max_lag)
    checks.fits_in_memory("The network", 17.0 * nodes**2, "Use fewer nodes.")
    for name, value, most in [("inputs", inputs, np.inf), ("memory", memory, 1), ("coupling", coupling, 1)]:
        checks.between(name, value, most)
    if memory + coupling >= 1:
        raise ValueError(
            f"memory + coupling is {memory + coupling:g}. Keep it below 1, for a stable network."
        )
    linked = (rng.random((nodes, nodes)) < inputs / (nodes - 1)) & ~np.eye(nodes, dtype=bool)
    sources, targets = np.nonzero(linked)
    lags, weights = rng.integers(1, max_lag + 1, len(sources)), coupling / linked.sum(axis=0)[targets]
    own = [(node, node, 1, memory) for node in range(nodes)]
    return np.vstack([own, np.column_stack([sources, targets, lags, weights])])


def _noise(length: int, nodes: int, rng: np.random.Generator) -> np.ndarray:
    checks.whole("length", length)
    checks.fits_in_memory("The network", 16.0 * nodes * max(nodes, length), "Use fewer nodes or samples.")
    return rng.standard_normal((BURN_IN + length, nodes))


def _run(terms: np.ndarray, noise: np.ndarray, rule: Callable[..., np.ndarray]) -> LaggedSystem:
    """From rest, x(t) = rule(the weighted sum of lagged values, noise(t))."""
    sources, targets, lags = terms[:, :3].T.astype(int)
    nodes, depth = noise.shape[1], lags.max()
    weights = csr_array(
        (terms[:, 3], (targets, (depth - lags) * nodes + sources)), (nodes, (depth + 1) * nodes)
    )
    past, now = weights[:, :-nodes], weights[:, -nodes:]
    spread = np.linalg.inv(np.eye(nodes) - now.toarray()) if now.nnz else None
    series = np.vstack([np.zeros((depth, nodes)), noise])
    for t in range(depth, len(series)):
        series[t] = rule(past @ series[t - depth : t].ravel(), series[t])
        if spread is not None:
            series[t] = spread @ series[t]
    true_lags, truth = np.zeros((nodes, nodes), int), np.zeros((nodes, nodes), bool)
    truth[sources, targets] = (sources != targets) & (terms[:, 3] != 0)
    true_lags[sources, targets] = lags * truth[sources, targets]
    return LaggedSystem(truth, series[depth + BURN_IN :], true_lags)
