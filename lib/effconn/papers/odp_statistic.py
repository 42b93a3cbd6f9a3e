"""Harima, Oba and Ishii's optimal discovery statistic for Granger tests, as published."""

from typing import Any

import numpy as np
import pandas as pd

from effconn import estimators
from effconn._util import checks
from effconn.data.recording import Data
from effconn.estimators.gaussian import log_f_tail
from effconn.papers.study import Study

MOST_NODES = 500  # The work grows as nodes⁴.
BLOCK = 100_000  # likelihoods held at once
ROUNDING = 1e-14


def odp_statistic(data: Data, *, order: int, truth: Any = None) -> pd.DataFrame:
    """ln EODP at [source, target], or ln TODP given `truth`, a [source, target] matrix of the real links.

    Each pair j fits a null model f, the target on its own `order` lags, and an alternative g, with the
    source's lags as well. Pair i scores Σ gⱼ(dataᵢ) over the linked j ÷ Σ fⱼ(dataᵢ) over the unlinked j.
    Without `truth`, a pair counts as linked if its F test has p < 0.05. If either sum would be empty, it
    runs over every pair. Only the samples at which no node has a gap are used.

    As in the paper there is no intercept and no scaling, so the result depends on the nodes' units and
    offsets. For your own data, use `odp`.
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
    # A pair's data is the products of: the target's present, its lags, the source's lags.
    sources, targets = np.nonzero(~np.eye(nodes, dtype=bool))
    places, gram = np.arange(len(own)).reshape(nodes, -1), values @ values.T
    pair = np.hstack([places[targets], places[sources, 1:]])
    grams = gram[pair[:, :, None], pair[:, None, :]]
    null_grams = grams[:, : order + 1, : order + 1]
    null, null_variance = _fit(gram[places[:, :, None], places[:, None, :]], samples)
    full, full_variance = _fit(grams, samples)

    kept = [study.names.index(name) for name in study.recording.names]
    if truth is None:
        unexplained = np.minimum(full_variance / null_variance[targets], 1)
        linked = log_f_tail(unexplained, order, samples - 2 * order) < np.log(0.05)
    else:
        linked = _matrix(truth, study.names)[np.ix_(kept, kept)][sources, targets]
    above, below = linked | ~linked.any(), ~linked | linked.all()
    # All the pairs of one target share a null model.
    used, copies = np.unique(targets[below], return_counts=True)
    numerator = _log_total(grams, full[above], full_variance[above], 1, samples)
    denominator = _log_total(null_grams, null[used], null_variance[used], copies, samples)

    scores = np.full((len(study.names),) * 2, np.nan)
    scores[np.take(kept, sources), np.take(kept, targets)] = numerator - denominator
    return pd.DataFrame(scores, pd.Index(study.names, name="source"), pd.Index(study.names, name="target"))


def _fit(grams: np.ndarray, samples: int) -> tuple[np.ndarray, np.ndarray]:
    """Regress each first variable on the rest: weights (1, -w) that give the errors, and their variance."""
    design = grams[:, 1:, 1:] * (1 + ROUNDING * np.eye(grams.shape[1] - 1))  # Collinear lags do no harm.
    weights = np.insert(-np.linalg.solve(design, grams[:, 1:, :1])[:, :, 0], 0, 1, axis=1)
    squares = np.einsum("ja,ja->j", weights, grams[:, 0])
    return weights, np.maximum(squares, ROUNDING * grams[:, 0, 0]) / samples


def _log_total(
    grams: np.ndarray, weights: np.ndarray, variances: np.ndarray, copies: Any, samples: int
) -> np.ndarray:
    """For each pair, ln Σ copies × likelihood over the models. A log-likelihood is linear in the products."""
    a, b = np.triu_indices(weights.shape[1])
    slopes = weights[:, a] * weights[:, b] * np.where(a == b, -0.5, -1) / variances[:, None]
    models = np.column_stack([slopes, np.log(copies) - samples / 2 * np.log(2 * np.pi * variances)]).T
    pairs = np.column_stack([grams[:, a, b], np.ones(len(grams))])
    totals = []
    for block in np.array_split(pairs, min(len(pairs), 1 + len(pairs) * len(weights) // BLOCK)):
        terms = block @ models
        largest = terms.max(axis=1)
        terms -= largest[:, None]
        np.maximum(terms, -700, out=terms)  # exp is slow where it underflows.
        totals.append(largest + np.log(np.exp(terms, out=terms).sum(axis=1)))
    return np.concatenate(totals)


def _matrix(truth: Any, names: list[str]) -> np.ndarray:
    if isinstance(truth, pd.DataFrame):
        truth = truth.rename(index=str, columns=str).reindex(index=names, columns=names)
    if np.shape(truth) != (len(names),) * 2 or not np.isin(truth, (0, 1)).all():
        raise ValueError(f"truth must hold True or False at [source, target] for all {len(names)} nodes.")
    return np.asarray(truth, bool)
