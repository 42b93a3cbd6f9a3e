"""The arithmetic of `odp`: a pair's likelihood ratios, weights learned from all pairs, and a shared null."""

from typing import NamedTuple

import numpy as np
from scipy import special

from effconn.papers.odp_statistic import log_total

# All of these are conventions.
SIZES = np.array([1.0, 4, 16, 64])  # τ, the variance that a link adds to a z-score: deviations from 1 to 8
TAIL = 40  # the largest null scores, to which an exponential tail is fitted: its scale is then known to 16%
FIRST_SHARE = 0.1  # of the pairs are links, when expectation-maximisation starts
EM_STEPS = 50
PSEUDO_COUNT = 0.5  # for each kind, as in Jeffreys's prior


class SourceFits(NamedTuple):
    """Regressions of one target on sources' lags, given the same conditions. The last axis is the source."""

    chi_square: np.ndarray  # of all the lags together; NaN if too few samples are left
    z_square: np.ndarray  # of each lag alone
    variance: np.ndarray  # what the conditions leave of each lag, in units of the source's innovations

    def log_ratios(self) -> np.ndarray:
        """ln of the likelihood ratio against no link, for each kind of link: (kind, source).

        A link of size τ is either spread over all p lags, with ratio (1 + τ)^(-p/2) exp(τχ² / 2(1 + τ)),
        or sits at one unknown lag, where τ grows with the variance that the lag has to offer.
        """
        order, sizes = len(self.z_square), SIZES[:, None]
        spread = (self.chi_square * sizes / (1 + sizes) - order * np.log1p(sizes)) / 2
        sizes = sizes * self.variance[:, None]
        single = (self.z_square[:, None] * sizes / (1 + sizes) - np.log1p(sizes)) / 2
        return np.vstack([spread, log_total(single, np.full(order, 1 / order))])


def learn_weights(log_ratios: np.ndarray) -> tuple[np.ndarray, float]:
    """From (kind, target, source) ratios: the kinds' weights for each target, and the odds of a link.

    Expectation-maximisation for a mixture: count = Σ over pairs of count × ratio / Σ count × ratio.
    A target's weights leave its own pairs out, so that no pair is evidence for itself.
    """
    # The first kind is "no link".
    ratios = np.nan_to_num(special.softmax(np.insert(log_ratios, 0, 0, axis=0), axis=0))
    counts = np.r_[1 - FIRST_SHARE, np.full(len(log_ratios), FIRST_SHARE / len(log_ratios))]
    for _ in range(EM_STEPS):
        own = counts[:, None] * np.vecdot(ratios, 1 / np.tensordot(counts, ratios, 1).clip(1e-300))
        counts = PSEUDO_COUNT + own.sum(axis=1)
    others = (counts[:, None] - own)[1:].T
    return others / others.sum(axis=1, keepdims=True), counts[1:].sum() / counts[0]


def pooled_log_p(scores: np.ndarray, null: np.ndarray) -> np.ndarray:
    """ln of the share of `null` at or above each score. Past the largest, it follows the null's tail."""
    null = np.sort(null[~np.isnan(null)])
    counted = (1 + len(null) - np.searchsorted(null, scores)) / (1 + len(null))
    decay = max(np.mean(null[-TAIL:] - null[-TAIL - 1]), 1e-9)
    return np.log(counted) - np.maximum(scores - null[-1], 0) / decay
