"""Networks of real-valued nodes, each driven by a weighted sum of lagged values."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from effconn._util import checks
from effconn.simulate.sensors import SLOW, autocorrelated
from effconn.simulate.system import check_size, generator_of

BURN_IN = 500  # steps thrown away, in which a root of 0.95 keeps under 1e-11 of how the series started
ROOT_2 = 2**0.5
# Example 3 of Baccalá and Sameshima (2001): source, target, lag, weight.
FIVE_NODES = [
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


class LaggedTerms(NamedTuple):
    """For each k, target[k] receives weight[k] · source[k](t - lag[k])."""

    source: np.ndarray
    target: np.ndarray
    lag: np.ndarray
    weight: np.ndarray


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
    With `hidden`, every node also receives a·u(t) + 2v(t-1) + 5v(t-2), after Guo et al. (2008): u and v are
    unrecorded white noises, a pair for each copy, and each node draws its a uniformly from 0 to 1.

    Example:
        >>> np.argwhere(ec.simulate.five_node_network(100).truth).tolist()
        [[0, 1], [0, 2], [0, 3], [3, 4], [4, 3]]

    References:
        Baccalá and Sameshima (2001), doi:10.1007/PL00007990
        Guo et al. (2008), doi:10.1016/j.jneumeth.2008.04.011
    """
    checks.whole("copies", copies)
    generator = generator_of(rng)
    noise = _noise(length, 5 * copies, generator)
    if hidden:
        u, v = np.repeat(generator.standard_normal((2, len(noise), copies)), 5, axis=2)
        noise += generator.random(5 * copies) * u
        noise[2:] += 2 * v[1:-1] + 5 * v[:-2]
    rows = [(a + first, b + first, *rest) for first in range(0, 5 * copies, 5) for a, b, *rest in FIVE_NODES]
    return _run(LaggedTerms(*map(np.array, zip(*rows))), noise, np.add)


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
    With one seed, a longer series extends a shorter one. The default sizes follow Novelli et al. (2019).

    Args:
        driver: The size of a slow, hidden signal that is added to every node's noise, in units of that noise.
            Each node has its own Gaussian weight on it, and its own delay of 0 to 2 samples.
        same_time: The share of the links whose lag is 0. They form no loop, so it is at most a half.

    Example:
        >>> truth, series, lags = ec.simulate.sparse_network(200, nodes=4, max_lag=1)
        >>> series.shape, np.array_equal(lags == 1, truth)
        ((200, 4), True)

    References:
        Novelli et al. (2019), doi:10.1162/netn_a_00092
    """
    checks.between("driver", driver, np.inf)
    checks.between("same_time", same_time, 0.5)
    generator = generator_of(rng)
    terms = _random_terms(nodes, inputs, max_lag, memory, coupling, generator)
    terms.weight[nodes:] *= generator.choice([-1, 1], len(terms.weight) - nodes)
    noise = _noise(length, nodes, generator)
    wiring, signal = generator.spawn(2)
    rank = wiring.permutation(nodes)
    is_forward = rank[terms.source] < rank[terms.target]  # half of the links, and no loop among them
    terms.lag[is_forward & (wiring.random(len(terms.lag)) < 2 * same_time)] = 0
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

    Example:
        >>> series = ec.simulate.logistic_network(200, nodes=4).series
        >>> series.shape, bool(0 <= series.min() and series.max() <= 1)
        ((200, 4), True)

    References:
        Novelli et al. (2019), doi:10.1162/netn_a_00092
    """
    checks.between("noise", noise, 1)
    generator = generator_of(rng)
    terms = _random_terms(nodes, inputs, max_lag, memory, coupling, generator)
    kicks = _noise(length, nodes, generator) * noise
    kicks[0] = generator.random(nodes)  # Without noise, a start at 0 would stay there.
    return _run(terms, kicks, lambda drive, kick: (4 * drive * (1 - drive) + kick) % 1)


def _random_terms(
    nodes: int, inputs: float, max_lag: int, memory: float, coupling: float, rng: np.random.Generator
) -> LaggedTerms:
    """First each node's memory, then the links."""
    checks.whole("nodes", nodes, 2)
    checks.whole("max_lag", max_lag)
    check_size(1, nodes)
    checks.between("inputs", inputs, np.inf)
    checks.between("memory", memory, 1)
    checks.between("coupling", coupling, 1)
    if memory + coupling >= 1:
        raise ValueError(
            f"memory + coupling is {memory + coupling:g}. Keep it below 1, for a stable network."
        )
    linked = (rng.random((nodes, nodes)) < inputs / (nodes - 1)) & ~np.eye(nodes, dtype=bool)
    sources, targets = np.nonzero(linked)
    lags = rng.integers(1, max_lag + 1, len(sources))
    weights = coupling / linked.sum(axis=0)[targets]
    own = (np.arange(nodes), np.arange(nodes), np.ones(nodes, int), np.full(nodes, memory, float))
    return LaggedTerms(*map(np.concatenate, zip(own, (sources, targets, lags, weights))))


def _noise(length: int, nodes: int, rng: np.random.Generator) -> np.ndarray:
    check_size(length, nodes)
    return rng.standard_normal((BURN_IN + length, nodes))


def _run(terms: LaggedTerms, noise: np.ndarray, rule: Callable[..., np.ndarray]) -> LaggedSystem:
    """From rest, x(t) = rule(the weighted sum of lagged values, noise(t)).

    With links A₀ at lag 0, x(t) is then multiplied by (I - A₀)⁻¹.
    """
    sources, targets, lags, weight = terms
    nodes, depth = noise.shape[1], lags.max()
    places = (depth - lags) * nodes + sources  # in x(t - depth), ..., x(t), laid end to end
    weights = csr_array((weight, (targets, places)), (nodes, (depth + 1) * nodes))
    past, now = weights[:, :-nodes], weights[:, -nodes:]
    spread = np.linalg.inv(np.eye(nodes) - now.toarray()) if now.nnz else None
    series = np.vstack([np.zeros((depth, nodes)), noise])
    for t in range(depth, len(series)):
        series[t] = rule(past @ series[t - depth : t].ravel(), series[t])
        if spread is not None:
            series[t] = spread @ series[t]
    truth, true_lags = np.zeros((nodes, nodes), bool), np.zeros((nodes, nodes), int)
    truth[sources, targets] = (sources != targets) & (weight != 0)
    true_lags[sources, targets] = lags
    return LaggedSystem(truth, series[depth + BURN_IN :], true_lags * truth)
