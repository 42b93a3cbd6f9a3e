"""Linear-Gaussian information, from one lagged covariance matrix that all targets share."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from effconn.data.columns import Columns
from effconn.estimators.protocol import Effects, Needs
from effconn.estimators.tails import log_f_tail
from effconn.linear.cholesky import (
    BITS,
    COLLINEAR,
    F_TEST,
    FIGURES,
    SAMPLES,
    GroupFits,
    Products,
    explained,
    fit_around_gaps,
    fit_groups,
    precision_of,
    whitening,
)
from effconn.linear.products import products_of, products_with
from effconn.linear.rotations import independent_shifts, rotated_products
from effconn.linear.scaling import standardised

# Budgets of memory.
BATCH = 60_000  # products of members with conditions at once, to stay in the cache
LATEST = 8  # the sets of rows and deep lags whose products are kept
NOTHING = np.empty((1, 0), int)  # a group with no members


@dataclass(frozen=True)
class Gaussian:
    """I(Y; X | Z) = ½ log₂ (var(X | Z) / var(X | Y, Z)) in bits, by least squares with an intercept.

    Exact for Gaussian data, where transfer entropy is half of Granger causality. Blind to nonlinear effects.

    Example:
        >>> y, noise = np.random.default_rng(0).normal(size=(2, 5000))
        >>> data = {"y": y, "x": np.roll(y, 1) + noise}  # Y halves the variance of X.
        >>> round(ec.transfer_entropy(data, "y", "x", estimator=ec.Gaussian()), 1)
        0.5

    References:
        Barnett, Barrett and Seth (2009), doi:10.1103/PhysRevLett.103.238701
    """

    needs = Needs(linear=True, cost=0.02, most_lags=30, own_lags=50)

    def bind(self, columns: Columns) -> "GaussianModel":
        return GaussianModel(columns)


class Summed(NamedTuple):
    """A model of columns that have no gaps, of which only the sums of products are known."""

    products: Products
    log_weights: float = 0  # the sum of those of its samples, which a likelihood needs as its Jacobian

    def given(self, target: int, conditions: Sequence[int]) -> "SummedRound":
        return SummedRound(self, [*conditions, target])

    def strengths(self, target: int, conditions: list[int]) -> dict[int, float]:
        """Each condition's squared partial correlation with the target, given the others."""
        basis, (gram, _, cut, samples, _) = [*conditions, target], self.products
        precision = precision_of(gram[np.ix_(basis, basis)] - cut[:, basis].T @ cut[:, basis], samples)
        squares = precision[-1] ** 2 / precision.diagonal() / precision[-1, -1]
        return dict(zip(conditions, squares.round(9)))  # The members of an exact combination must tie, at 0.


class SummedRound:
    """The `basis` is the conditions, and then the target."""

    def __init__(self, model: Any, basis: list[int]) -> None:
        self.model, self.basis = model, basis
        self._fits: dict[tuple, tuple[bytes, np.ndarray]] = {}

    def bits(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = self._rows(groups)
        return rows[BITS], rows[SAMPLES]

    def log_p(self, groups: np.ndarray) -> np.ndarray:
        """The F test."""
        return self.log_p_among(groups, slice(None))

    def log_p_among(self, groups: np.ndarray, chosen: np.ndarray | slice) -> np.ndarray:
        figures = self._rows(groups)[F_TEST, chosen]
        if figures.shape[1] == 1:  # Plain numbers take half the time.
            return np.array([log_f_tail(*figures.ravel().tolist())])
        return log_f_tail(*figures)

    def sign(self, groups: np.ndarray) -> np.ndarray:
        return np.sign(self.fit(groups[:, :1]).total)

    def effect(self, groups: np.ndarray) -> Effects:
        """For groups of one node's lags."""
        return self.slopes(groups, self.scale(self.basis[-1]) / (self.scale(groups[:, 0]) + 1e-300))

    def slopes(self, groups: np.ndarray, units: Any) -> Effects:
        """In these units. They are NaN for a group with any member that is a combination of other columns."""
        _, _, _, added, free, squares, total, variance = self._rows(groups)
        units = np.where((added == groups.shape[1]) & (free > 1), units, np.nan)
        return Effects(total * units, np.sqrt(variance * squares / np.maximum(free, 1)) * units)

    def entropy(self) -> float:
        """The differential entropy ½ log₂ (2πe variance). It depends on the target's unit."""
        fit = GroupFits._make(self._rows(NOTHING).ravel().tolist())
        if not fit.samples:
            return np.nan
        variance = fit.squares / fit.samples * self.scale(self.basis[-1]) ** 2
        return math.log2(2 * math.pi * math.e * variance) / 2 if variance else -math.inf

    def scale(self, columns: Any) -> Any:
        """What 1 of each column is worth."""
        return 1

    def fit(self, groups: np.ndarray) -> GroupFits:
        return GroupFits._make(self._rows(groups))

    def _rows(self, groups: np.ndarray) -> np.ndarray:
        """`GroupFits` in one array. The latest of a shape stay, since bits, p and sign ask for the same."""
        if len(groups) > 1 and groups.size * len(self.basis) > BATCH:
            return np.hstack([self._rows(half) for half in np.array_split(groups, 2)])
        shape, members = groups.shape, groups.tobytes()
        if shape not in self._fits or self._fits[shape][0] != members:
            self._fits[shape] = members, self._fitted(groups)
        return self._fits[shape][1]

    def _fitted(self, groups: np.ndarray) -> np.ndarray:
        return fit_groups(self.model.products, self.basis, groups)


class GaussianModel:
    needs = Gaussian.needs

    def __init__(self, columns: Columns) -> None:
        series, self.scale = standardised(columns.series)
        self.columns = columns.holding(series)
        self.filled = columns.holding(np.nan_to_num(series))
        self.gram, self.sums = products_of(self.filled)
        #: Whether each column loses rows, by its gaps or by lying deeper than `max_lag`.
        self.is_odd = np.tile(columns.has_gaps, columns.reach + 1)
        self.is_odd[len(self.gram) :] = True
        self.kept: dict[tuple[int, ...], Products] = {}

    def given(self, target: int, conditions: Sequence[int]) -> "GaussianRound":
        return GaussianRound(self, [*conditions, target])

    def products(self, odd: tuple[int, ...]) -> Products:
        """Those on the rows that these columns leave, net of a constant and of any deep ones among them."""
        if (products := self.kept.get(odd)) is None:
            values, rows = self.columns.complete(odd)
            known = np.vstack([np.ones(samples := values.shape[1]), values[np.array(odd) >= len(self.gram)]])
            weights = whitening(known @ known.T, samples)
            lost = self.filled.take(range(len(self.gram)), ~rows)
            cut = np.vstack([products_with(self.filled.only(rows), weights @ known), *lost.T])
            free = samples - int(np.count_nonzero(weights.diagonal()))
            products = Products(self.gram, self.gram.diagonal().copy(), cut, samples, free)
            # The dict is replaced whole, since other threads read it.
            self.kept = dict([*self.kept.items(), (odd, products)][-LATEST:])
        return products


class GaussianRound(SummedRound):
    """In the data's units, around gaps, and with what needs the samples themselves."""

    def scale(self, columns: Any) -> Any:
        return self.model.scale[self.model.columns.node(columns)]

    def nulls(self, groups: np.ndarray, surrogate: str, count: int, rng: np.random.Generator) -> np.ndarray:
        """The bits of `count` surrogates of each group, (group, surrogate).

        Every rotation of a shuffle is itself a shuffle, so one transform gives many: fewer if the target is
        smooth, since they are then alike.
        """
        columns = self.model.columns
        loses_rows = self.model.is_odd[groups].any()
        if len(groups) > 1 and loses_rows:
            return np.vstack([self.nulls(group[None], surrogate, count, rng) for group in groups])
        values = columns.complete([*self.basis, *groups.ravel()])[0]
        if (length := values.shape[1]) < 2:
            return np.zeros((len(groups), count))
        values -= values.mean(axis=1, keepdims=True)
        known = values[: len(self.basis)]
        members = values[len(self.basis) :].reshape(*groups.shape, length)
        units = whitening(known @ known.T, length) @ known
        own = members @ members.transpose(0, 2, 1)
        turns: Iterable[tuple[np.ndarray, np.ndarray]]
        if surrogate == "rotate":
            turns = [(members, rng.integers(length, size=count))]
        else:
            sizes = np.diff([*range(0, count, independent_shifts(units[-1])), count])
            turns = ((members[..., rng.permutation(length)], np.arange(n) * length // n) for n in sizes)
        products = np.concatenate([rotated_products(moved, units, shifts) for moved, shifts in turns], axis=1)
        with_conditions, with_residual = products[..., :-1], products[..., -1:]
        left = own[:, None] - np.einsum("gsak,gsbk->gsab", with_conditions, with_conditions)
        shares = explained(left, with_residual, length)[..., 0]
        return -0.5 * np.log2(np.maximum(1 - shares, COLLINEAR))

    def local(self, group: np.ndarray) -> np.ndarray:
        """log₂ of the ratio of the normal densities of the errors, with the group and without it."""
        values, kept = self.model.columns.complete([*group, *self.basis])
        local = np.full(len(kept), np.nan)
        if not kept.any():
            return local
        values -= values.mean(axis=1, keepdims=True)

        def surprise(own: np.ndarray) -> np.ndarray:
            """In bits, less a constant. The weights scale the last row's errors to a length of 1."""
            weights = whitening(own @ own.T, kept.sum(), floored=True)[-1]
            return kept.sum() * (weights @ own) ** 2 / math.log(4) - math.log2(weights[-1])

        local[kept] = surprise(values[len(group) :]) - surprise(values)
        return local

    def _fitted(self, groups: np.ndarray) -> np.ndarray:
        model, columns, fits = self.model, self.model.columns, np.empty((FIGURES, len(groups)))
        is_odd = model.is_odd[groups].any(axis=1)
        if not is_odd.all():
            products = model.products(tuple(sorted(c for c in self.basis if model.is_odd[c])))
            shallow = [column for column in self.basis if column < len(model.gram)]
            fits[:, ~is_odd] = fit_groups(products, shallow, groups[~is_odd])
        if is_odd.any():
            basis, kept = columns.complete(self.basis)
            flat, offsets = columns.series.ravel(), columns.offsets(groups[is_odd])
            fits[:, is_odd] = fit_around_gaps(basis, flat, offsets, columns.rows[kept])
        return fits
