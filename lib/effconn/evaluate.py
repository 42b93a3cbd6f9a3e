"""An inferred network against the true one. Every matrix is [source, target].

Each function takes `self_links`: whether the diagonal counts. By default it does for a Network from a
method that can infer self-links, and doesn't for a plain matrix.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from effconn.data.names import aligned, as_names
from effconn.network import Network


class Errors(NamedTuple):
    """Counts of links. Rates are NaN when there is no true link to divide by."""

    hits: int
    false: int
    missed: int

    @property
    def recall(self) -> float:
        """The share of the true links that were found: Lizier and Rubinov's true positives."""
        return self._per_true_link(self.hits)

    @property
    def spurious(self) -> float:
        """False links per true link: their false positives."""
        return self._per_true_link(self.false)

    @property
    def hamming(self) -> float:
        """Missed and false links per true link. Reporting nothing scores 1."""
        return self._per_true_link(self.missed + self.false)

    @property
    def fdr(self) -> float:
        """The share of the reported links that are false, 0 if there are none."""
        return self.false / max(self.hits + self.false, 1)

    @property
    def precision(self) -> float:
        """The share of the reported links that are true, 1 if there are none."""
        return 1 - self.fdr

    def _per_true_link(self, count: int) -> float:
        return count / (self.hits + self.missed) if self.hits + self.missed else np.nan


def errors(truth: Any, found: Any, *, self_links: bool | None = None) -> Errors:
    """Compare a Network's links, or a Boolean matrix, with the truth.

    Example:
        >>> ec.evaluate.errors([[0, 1], [0, 0]], [[0, 1], [1, 0]])
        Errors(hits=1, false=1, missed=0)
    """
    true, reported = _pairs(truth, found, "adjacency", self_links)
    if not np.isin(reported, (0, 1)).all():
        raise ValueError("errors compares links, not scores: pass a Network, or scores > threshold.")
    hits = int(reported[true].sum())
    return Errors(hits, int(reported.sum()) - hits, int(true.sum()) - hits)


def roc(truth: Any, scores: Any, *, self_links: bool | None = None) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates as the threshold falls, from (0, 0) to (1, 1). NaN scores rank last.

    They are false links / unlinked pairs, and hits / true links.

    Example:
        >>> truth, scores = [[0, 1, 0], [0, 0, 1], [0, 0, 0]], [[0, 9, 5], [1, 0, 4], [1, 1, 0]]
        >>> ec.evaluate.roc(truth, scores)
        (array([0.  , 0.  , 0.25, 0.25, 1.  ]), array([0. , 0.5, 0.5, 1. , 1. ]))

    References:
        Fawcett (2006), doi:10.1016/j.patrec.2005.10.010
    """
    hits, false = _sweep(truth, scores, self_links)
    if not false[-1]:
        raise ValueError("Every pair is linked in truth, so there is no false positive rate.")
    return np.r_[0, false / false[-1]], np.r_[0, hits / hits[-1]]


def precision_recall(
    truth: Any, scores: Any, *, self_links: bool | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Precision and recall at each distinct score, as the threshold falls. NaN scores rank last.

    They are hits / reported links, and hits / true links.

    Example:
        >>> truth, scores = [[0, 1, 0], [0, 0, 1], [0, 0, 0]], [[0, 9, 5], [1, 0, 4], [1, 1, 0]]
        >>> np.round(ec.evaluate.precision_recall(truth, scores), 2).tolist()
        [[1.0, 0.5, 0.67, 0.33], [0.5, 0.5, 1.0, 1.0]]

    References:
        Davis and Goadrich (2006), doi:10.1145/1143844.1143874
    """
    hits, false = _sweep(truth, scores, self_links)
    return hits / (hits + false), hits / hits[-1]


def auc(truth: Any, scores: Any, *, self_links: bool | None = None) -> float:
    """The area under the ROC curve: the chance that a link outscores a non-link, a tie counting half.

    Example:
        >>> truth, scores = [[0, 1, 0], [0, 0, 1], [0, 0, 0]], [[0, 9, 5], [1, 0, 4], [1, 1, 0]]
        >>> ec.evaluate.auc(truth, scores)
        0.875

    References:
        Hanley and McNeil (1982), doi:10.1148/radiology.143.1.7063747
    """
    false, true = roc(truth, scores, self_links=self_links)
    return float(np.trapezoid(true, false))


def average_precision(truth: Any, scores: Any, *, self_links: bool | None = None) -> float:
    """The mean, over the true links, of the precision at each one's score: Σ precision · Δrecall.

    Example:
        >>> truth, scores = [[0, 1, 0], [0, 0, 1], [0, 0, 0]], [[0, 9, 5], [1, 0, 4], [1, 1, 0]]
        >>> round(ec.evaluate.average_precision(truth, scores), 2)
        0.83
    """
    precision, recall = precision_recall(truth, scores, self_links=self_links)
    return float(precision @ np.diff(recall, prepend=0))


def _sweep(truth: Any, scores: Any, self_links: bool | None) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of true and of false links at or above each distinct score."""
    true, values = _pairs(truth, scores, "scores", self_links)
    if not true.any():
        raise ValueError("truth has no links among the pairs compared, so there is nothing to rank.")
    rank = np.unique(-values, return_inverse=True)[1]  # All NaNs come last, as one value.
    return np.bincount(rank, true).cumsum(), np.bincount(rank, ~true).cumsum()


def _pairs(truth: Any, found: Any, member: str, self_links: bool | None) -> tuple[np.ndarray, np.ndarray]:
    """The two matrices' entries for the pairs that count. Labelled matrices are matched by name."""
    if isinstance(found, Network):
        if self_links is None:
            self_links = not np.isnan(np.diag(found.scores)).all()
        found = getattr(found, member)
    if isinstance(truth, pd.DataFrame) and isinstance(found, pd.DataFrame):
        names = as_names(found.index)
    else:
        truth, found = np.asarray(truth), np.atleast_1d(found)
        names = as_names(range(len(found)))
    truth, found = aligned(truth, names), aligned(found, names, "the network")
    if np.isnan(truth).any():
        raise ValueError("truth holds NaN. Put 0 where there is no link.")
    counted = ~np.eye(len(truth), dtype=bool) | bool(self_links)
    return truth[counted] != 0, found[counted]
