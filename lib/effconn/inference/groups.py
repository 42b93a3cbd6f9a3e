"""Which groups of sources `infer` can afford to try together, when none passes alone."""

from math import comb

import numpy as np

from effconn.data.columns import Columns
from effconn.estimators import Model
from effconn.estimators.discrete import DiscreteModel
from effconn.estimators.gaussian import GaussianModel
from effconn.search import all_groups

# Nodes × pairs × samples for the whole network: about ten seconds of counting, and one of neighbour search.
COUNTING_BUDGET, NEIGHBOUR_BUDGET = 5e9, 5e6
COUNTING_OVERHEAD = 2000  # a table's p-value costs as much as counting this many samples
CORRELATED, PARTNERS = 0.6, 3
TOO_MANY_PAIRS = (
    "There are too many pairs of sources to try, so inputs that matter only jointly (as in XOR) may be "
    "missed. Name fewer sources and targets, or use greedy(max_group=2)."
)


def affordable_groups(model: Model, columns: Columns, nodes: int) -> tuple[dict[int, np.ndarray], str]:
    """Groups of columns of the first `nodes` nodes, by size, and a word for the pairs among them."""
    if isinstance(model, GaussianModel):
        pairs = _correlated(model, columns)
        # What is new in a filtered source may show only in a combination of many of its lags.
        one, other = columns.node(pairs).T
        whole = columns.lags(np.unique(one[one == other]), 1, columns.max_lag).reshape(-1, columns.max_lag)
        if columns.max_lag > 2 and len(whole):
            return {2: pairs, columns.max_lag: whole}, "correlated"
        return {2: pairs}, "correlated"
    samples = len(columns.rows)
    if isinstance(model, DiscreteModel):
        most = COUNTING_BUDGET / (samples + COUNTING_OVERHEAD) / nodes
    else:
        most = NEIGHBOUR_BUDGET / samples / nodes
    for deepest, name in [(columns.max_lag, "all"), (1, "lag 1")]:
        if comb(nodes * deepest, 2) <= most:
            return {2: all_groups(columns.lags(np.arange(nodes), 1, deepest), 2)}, name
    return {}, "none"


def _correlated(model: GaussianModel, columns: Columns) -> np.ndarray:
    """Each column's closest partners: linear effects hide each other only if their sources correlate."""
    first, pairs = columns.nodes, []
    gram, means = model.gram[first:, first:], model.sums[first:] / len(columns.rows) ** 0.5
    norms = np.sqrt(np.maximum(gram.diagonal() - means**2, 1e-9))
    for start in range(0, len(gram), 256):
        block = slice(start, start + 256)
        size = abs(gram[block] - np.outer(means[block], means)) / np.outer(norms[block], norms)
        rows = np.arange(len(size))
        size[rows, start + rows] = 0
        for _ in range(PARTNERS):
            partner = size.argmax(axis=1)
            pairs.append(np.column_stack([start + rows, partner])[size[rows, partner] > CORRELATED])
            size[rows, partner] = 0
    return first + np.unique(np.sort(np.vstack(pairs), axis=1), axis=0)
