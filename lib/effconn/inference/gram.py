"""Least squares among a design's terms, from their sums of products, as a model that the search can ask."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from effconn.estimators.tails import log_f_tail
from effconn.linear.cholesky import GroupFits, Products, fit_groups


class GramModel(NamedTuple):
    """The weighted terms' products on one target's rows."""

    products: Products
    samples: int
    spent: int  # the degrees of freedom that the account took

    def given(self, target: int, conditions: Sequence[int]) -> "GramRound":
        return GramRound(self, np.array([[*conditions, target]]))


class GramRound:
    """I(group; target | conditions) = -½ log₂ (the share of the squares that the group leaves), in bits."""

    def __init__(self, model: GramModel, basis: np.ndarray) -> None:
        self.model, self.basis = model, basis
        self._latest: tuple[Any, Any] = None, None

    def fit(self, groups: np.ndarray) -> GroupFits:
        """The search asks for the bits of some groups, and then for their p."""
        if self._latest[0] is not groups:
            products, samples, spent = self.model
            self._latest = groups, GroupFits(*fit_groups(products, samples - spent, self.basis, groups))
        return self._latest[1]

    def bits(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        fits = self.fit(groups)
        return fits.bits, fits.samples

    def log_p(self, groups: np.ndarray) -> np.ndarray:
        return self.log_p_among(groups, slice(None))

    def log_p_among(self, groups: np.ndarray, chosen: np.ndarray | slice) -> np.ndarray:
        """The F test."""
        fits = self.fit(groups)
        return log_f_tail(fits.unexplained[chosen], fits.added[chosen].clip(1), fits.free[chosen].clip(1))

    def entropy(self) -> float:
        """½ log₂ (2πe × the variance that is left), where the target has variance 1."""
        fits = self.fit(np.empty((1, 0), np.int64))
        return np.log2(2 * np.pi * np.e * fits.squares.item() / max(fits.samples.item(), 1)) / 2
