"""Probabilistic random Boolean networks."""

from numbers import Real
from typing import NamedTuple

import numpy as np

from effconn._util import checks

MOST_INPUTS = 12


class BooleanSystem(NamedTuple):
    """A System and its rules. From inputs a and b, in the order of the nodes, x computes `rules[x][a, b]`."""

    truth: np.ndarray
    series: np.ndarray
    rules: list[np.ndarray]


def boolean_network(
    length: int,
    *,
    nodes: int = 20,
    links: int = 40,
    max_inputs: int = 3,
    noise: float = 0.2,
    rng: checks.Seed = 0,
) -> BooleanSystem:
    """`length` steps of a random network of bits, as in section V of Lizier and Rubinov (2012).

    Links, self-links among them, fall at random on nodes that have fewer than `max_inputs`. Each node gets
    a rule in which every input matters; with no inputs, that is a constant. From a random state, all nodes
    apply their rules at once, and each result is flipped with probability `noise`.

    With one seed, a longer series extends a shorter one, and `noise` changes neither links nor rules.
    """
    for name, value, least in [("length", length, 1), ("nodes", nodes, 1), ("links", links, 0)]:
        checks.whole(name, value, least)
    checks.whole("max_inputs", max_inputs)
    if max_inputs > MOST_INPUTS:
        raise ValueError(f"max_inputs can be {MOST_INPUTS} at most, not {max_inputs}.")
    if links > (room := nodes * min(max_inputs, nodes)):
        raise ValueError(f"{nodes} nodes have room for {room} links, not {links}. Raise nodes or max_inputs.")
    if not isinstance(noise, Real) or not 0 <= float(noise) <= 1:
        raise ValueError(f"noise must be a probability from 0 to 1, not {noise!r}.")
    checks.fits_in_memory("The network", 16.0 * nodes * max(nodes, length), "Use fewer nodes or steps.")
    generator = np.random.default_rng(checks.seed_of(rng))

    truth = np.zeros((nodes, nodes), bool)
    while links:
        source, target = generator.integers(nodes, size=2)
        if not truth[source, target] and truth[:, target].sum() < max_inputs:
            truth[source, target], links = True, links - 1
    rules = [_random_rule(inputs, generator) for inputs in truth.sum(axis=0)]
    return BooleanSystem(truth, _run(truth, rules, length, noise, generator), rules)


def every_input_matters(rule: np.ndarray) -> bool:
    """Whether each input of a truth table, which has an axis for each, can change the output."""
    return all(np.diff(rule, axis=axis).any() for axis in range(rule.ndim))


def _random_rule(inputs: int, rng: np.random.Generator) -> np.ndarray:
    while not every_input_matters(rule := rng.integers(2, size=(2,) * inputs)):
        pass
    return rule


def _run(
    truth: np.ndarray, rules: list[np.ndarray], length: int, noise: float, rng: np.random.Generator
) -> np.ndarray:
    width = max(rule.ndim for rule in rules)
    # A node's inputs fill the last slots, and the rest point at node 0: its tiled table ignores them.
    inputs = np.array([np.pad(np.flatnonzero(row), (width - row.sum(), 0)) for row in truth.T])
    tables = np.array([np.resize(rule, 2**width) for rule in rules])
    nodes, places = np.arange(len(truth)), 2 ** np.arange(width)[::-1]
    first = rng.integers(2, size=len(truth))
    series = np.vstack([first, rng.random((length - 1, len(truth))) < noise])
    for t in range(1, length):
        series[t] ^= tables[nodes, series[t - 1, inputs] @ places]
    return series
