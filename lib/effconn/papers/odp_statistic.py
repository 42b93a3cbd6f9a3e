"""Harima, Oba and Ishii's optimal discovery statistic for Granger tests, as published."""

from typing import Any

import numpy as np
import pandas as pd

from effconn import estimators
from effconn._util import checks
from effconn.data.names import aligned
from effconn.data.recording import Data
from effconn.estimators.tails import log_f_tail
from effconn.linear.cholesky import floored_whitening
from effconn.papers.study import Study

MOST_NODES = 500  # a budget of time, which grows as nodes⁴
BLOCK = 100_000  # a budget of memory: likelihoods held at once
FIRST_LEVEL = 0.05  # of the tests that say which pairs are linked; a convention, as the paper gives none


def odp_statistic(data: Data, *, order: int, truth: Any = None) -> pd.DataFrame:
    """ln EODP at [source, target], or ln TODP given `truth`, a [source, target] matrix of the real links.

    Each pair j fits a null model f, the target on its own `order` lags, and an alternative g, with the
    source's lags as well. Pair i scores Σ gⱼ(dataᵢ) over the linked j ÷ Σ fⱼ(dataᵢ) over the unlinked j.
    These are the models of equation 1 and the statistics of section II.3 in Harima, Oba and Ishii.
    Without `truth`, a pair counts as linked if its F test has p < 0.05. If either sum would be empty, it
    runs over every pair. Only the samples at which no node has a gap are used.

    As in the paper there is no intercept and no scaling, so the result depends on the nodes' units and
    offsets. For your own data, use `odp`.

    Example:
        >>> series = np.random.default_rng(0).normal(size=(200, 3))
        >>> series[1:, 1] += series[:-1, 0]
        >>> ec.odp_statistic(series, order=1).stack().idxmax()
        ('0', '1')

    References:
        Harima, Oba and Ishii, "Multiple Granger causality tests for network structure estimation"
        Storey (2007), doi:10.1111/j.1467-9868.2007.005592.x
    """
    checks.whole("order", order)
    study = Study(data)
    estimators.choose("gaussian", study.recording)
    columns = study.columns(order)
    if (nodes := columns.nodes) > MOST_NODES:
        raise ValueError(f"odp_statistic takes at most {MOST_NODES} nodes, not {nodes:,}. Use odp.")
    checks.fits_in_memory("The pairs' models", 40.0 * (nodes * (2 * order + 1)) ** 2, "Lower the order.")
    own = columns.lags(range(nodes), 0, order)
    values, _ = columns.complete(own)
    if (samples := values.shape[1]) <= 2 * order:
        raise ValueError(
            f"Too few samples: {samples} have a complete past in every node, and order {order} needs "
            f"{2 * order + 1}. Lower the order, or use odp, which works round gaps."
        )
    # A node's data is the products of its lags and its present. A pair's has the source's lags before those.
    sources, targets = np.nonzero(~np.eye(nodes, dtype=bool))
    gram, scale = values @ values.T, np.nanstd(study.recording.values, axis=0)[columns.node(own)]
    alone = np.roll(np.arange(len(own)).reshape(nodes, -1), -1, axis=1)
    of_nodes, null = _fitted(gram, scale, alone, samples)
    of_pairs, full = _fitted(gram, scale, np.hstack([alone[sources, :-1], alone[targets]]), samples)

    kept = np.flatnonzero(np.isin(study.names, study.recording.names))
    pairs = kept[sources], kept[targets]
    if truth is None:
        unexplained = np.minimum(null[targets, -1] / full[:, -1], 1) ** 2
        linked = log_f_tail(unexplained, order, samples - 2 * order) < np.log(FIRST_LEVEL)
    elif np.isin(truth := aligned(truth, study.names), (0, 1)).all():
        linked = truth[pairs] == 1
    else:
        raise ValueError(f"truth must hold True or False at [source, target] for all {len(truth)} nodes.")
    above, below = linked | ~linked.any(), ~linked | linked.all()
    # All the pairs of one target share a null model, and its data.
    used, copies = np.unique_counts(targets[below])
    numerator = _log_likelihoods(of_pairs, full[above], np.ones(above.sum()), samples)
    denominator = _log_likelihoods(of_nodes, null[used], copies, samples)

    scores = np.full((len(study.names),) * 2, np.nan)
    scores[pairs] = numerator - denominator[targets]
    return pd.DataFrame(scores, study.names, study.names).rename_axis(index="source", columns="target")


def _fitted(gram: np.ndarray, scale: np.ndarray, places: np.ndarray, samples: int) -> tuple[np.ndarray, ...]:
    """For each row of `places`: those variables' products, and the regression of the last on the others.

    That is given as (-w, 1) / √RSS, for its weights w. `scale` holds the variables' standard deviations.
    """
    cells = places[:, :, None], places[:, None]
    return gram[cells], floored_whitening((gram / np.outer(scale, scale))[cells], samples)[:, -1] / scale[
        places
    ]


def _log_likelihoods(grams: np.ndarray, models: np.ndarray, copies: np.ndarray, samples: int) -> np.ndarray:
    """For each of the products G, ln Σ copies × likelihood over the models u, less a constant.

    ln likelihood = N (ln (1 / √RSS) - uᵀ G u / 2), which is linear in G.
    """
    a, b = np.triu_indices(models.shape[1])
    slopes = models[:, a] * models[:, b] * np.where(a == b, -0.5, -1)
    linear = samples * np.c_[slopes, np.log(models[:, -1])]
    products = np.c_[grams[:, a, b], np.ones(len(grams))]
    blocks = np.array_split(products, 1 + len(grams) * min(len(models), BLOCK) // BLOCK)
    return np.concatenate([log_total((block @ linear.T).T, copies) for block in blocks])


def log_total(logs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """ln Σ weight · exp(log) down the first axis, without overflow. SciPy's takes several times as long."""
    largest = logs.max(axis=0)
    terms = logs - largest
    np.maximum(terms, -700, out=terms)  # exp is slow where it underflows.
    return largest + np.log(np.einsum("k,k...->...", weights, np.exp(terms, out=terms)))
