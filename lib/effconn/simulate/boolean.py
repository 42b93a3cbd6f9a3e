"""Probabilistic random Boolean networks."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from effconn._util import checks
from effconn.simulate.system import check_size, generator_of

MOST_INPUTS = 12  # a budget of memory: each node's rule has 2 ** inputs entries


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

    Example:
        >>> truth, series, rules = ec.simulate.boolean_network(100, nodes=5, links=8)
        >>> int(truth.sum()), series.shape, np.unique(series).tolist()
        (8, (100, 5), [0, 1])

    References:
        Lizier and Rubinov (2012), Max Planck Institute for Mathematics in the Sciences, preprint 25/2012
    """
    checks.whole("nodes", nodes)
    checks.whole("links", links, 0)
    checks.whole("max_inputs", max_inputs)
    if max_inputs > MOST_INPUTS:
        raise ValueError(f"max_inputs can be {MOST_INPUTS} at most, not {max_inputs}.")
    if links > (room := nodes * min(max_inputs, nodes)):
        raise ValueError(f"{nodes} nodes have room for {room} links, not {links}. Raise nodes or max_inputs.")
    checks.between("noise", noise, 1)
    check_size(length, nodes)
    generator = generator_of(rng)

    truth = np.zeros((nodes, nodes), bool)
    while links:
        source, target = generator.integers(nodes, size=2)
        if not truth[source, target] and truth[:, target].sum() < max_inputs:
            truth[source, target], links = True, links - 1
    rules = [_random_rule(inputs, generator) for inputs in truth.sum(axis=0)]
    # A node's inputs are the binary digits of a place in its rule, and the rules lie end to end.
    digits = csr_array(truth.T * 2 ** (truth.sum(axis=0) - truth.cumsum(axis=0)).T)
    table, starts = np.concatenate(rules, axis=None), np.cumsum([0, *map(np.size, rules[:-1])])
    series = np.vstack([generator.integers(2, size=nodes), generator.random((length - 1, nodes)) < noise])
    for before, now in pairwise(series):  # Each row but the first holds its flips until its turn.
        now ^= table[starts + digits @ before]
    return BooleanSystem(truth, series, rules)


def every_input_matters(rule: np.ndarray) -> bool:
    """Whether each input of a truth table, which has an axis for each, can change the output.

    Example:
        >>> ec.simulate.every_input_matters(np.array([[0, 1], [1, 0]]))  # XOR
        True
    """
    return all(np.diff(rule, axis=axis).any() for axis in range(rule.ndim))


def _random_rule(inputs: int, rng: np.random.Generator) -> np.ndarray:
    while not every_input_matters(rule := rng.integers(2, size=(2,) * inputs)):
        pass
    return rule
