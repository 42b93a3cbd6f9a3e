"""Information from counts, for any alphabet."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from effconn._util import checks
from effconn.data.columns import Columns, Ids
from effconn.estimators import _g_test
from effconn.estimators._g_test import BITS, LOG_P, SAMPLES
from effconn.estimators.protocol import Needs
from effconn.estimators.tables import count_all, count_bits, joint_keys, renumbered, sort_rows

MOST_COUNTS = 500_000  # a budget of memory, for the tables that are held at once
SIDE_BY_SIDE = 32  # a budget of time: the columns of bits that may be counted for each one that is wanted
LARGEST_JOINT_ALPHABET = 4096  # a budget of memory: past this, only the combinations that occur are numbered


@dataclass(frozen=True)
class Discrete:
    """I(Y; X | Z) = Σ p(x, y, z) log₂ [p(x | y, z) / p(x | z)] in bits, with p the observed frequencies.

    With `bins`, each node that has more values than that is first cut into bins of equal "count" or
    equal "width".

    Example:
        >>> y = np.random.default_rng(0).normal(size=2000)
        >>> data = {"y": y, "x": np.roll(y, 1)}  # A copy passes on which of the four bins Y was in.
        >>> round(ec.transfer_entropy(data, "y", "x", estimator=ec.Discrete(bins=4)), 1)
        2.0

    References:
        Shannon (1948), doi:10.1002/j.1538-7305.1948.tb01338.x
    """

    bins: int | None = None
    binning: str = "count"

    def __post_init__(self) -> None:
        checks.one_of("binning", self.binning, ["count", "width"])
        if self.bins is not None:
            checks.whole("bins", self.bins, 2)

    @property
    def needs(self) -> Needs:
        immune = frozenset({"shared volatility", "random walks"})
        return Needs(states=self.states, cost=1, most_lags=16, own_lags=50, immune=immune)

    def bind(self, columns: Columns) -> "DiscreteModel":
        return DiscreteModel(columns, np.array([*map(self.encode, columns.series)]), self.needs)

    def cuts(self, series: np.ndarray) -> bool:
        """Whether this node is cut into bins, as opposed to being states already."""
        return self.bins is not None and distinct_values(series) > self.bins

    def states(self, series: np.ndarray) -> np.ndarray:
        """As `encode`, but with NaN for a gap."""
        return np.where(np.isnan(series), np.nan, self.encode(series))

    def encode(self, series: np.ndarray) -> np.ndarray:
        """One node's states as 0, 1, ... in ascending order of value, with -1 for a gap."""
        seen = ~np.isnan(series)
        values = series[seen]
        if self.bins and self.cuts(values):
            shares = np.arange(1, self.bins) / self.bins
            by_count = self.binning == "count"
            edges = np.quantile(values, shares) if by_count else values.min() + shares * np.ptp(values)
            # An edge at a much repeated top value would put everything in the bin below it.
            values = np.searchsorted(edges, values) + (values == values.max()) * (edges[-1] == values.max())
        codes = np.full(len(series), -1, np.int32)
        codes[seen] = np.searchsorted(np.unique(values), values)
        return codes


def distinct_values(series: np.ndarray) -> int:
    return len(np.unique(series[~np.isnan(series)]))


def require_discrete(estimator: object, method: str) -> Discrete:
    """The estimator, if it is the kind that a method built on tables of counts can use."""
    if not isinstance(estimator, Discrete):
        raise ValueError(
            f"{method} counts states, so it needs discrete data. For continuous data use infer, or bin it "
            'with estimator=Discrete(bins=3). For an alphabet of many symbols, pass estimator="discrete".'
        )
    return estimator


class DiscreteModel:
    def __init__(self, columns: Columns, codes: np.ndarray, needs: Needs) -> None:
        self.columns, self.codes, self.needs = columns, codes.ravel(), needs
        #: The number of states of each node; and of each column, with where it starts in `codes`.
        self.alphabets = codes.max(axis=1, initial=0) + np.int64(1)
        every = np.arange(columns.at(0, columns.reach + 1))
        self.sizes, self.offsets = self.alphabets[columns.node(every)], columns.offsets(every)
        #: If all the nodes are whole and binary: the columns with no gap, and what `count_bits` takes.
        self.bit_columns = 0
        if self.alphabets.max() == 2 and not columns.has_gaps.any():
            self.bit_columns = columns.at(0, columns.max_lag + 1)
            self.by_time = (codes.T[::-1] > 0).ravel().view(np.uint8)
        counts = np.arange(len(columns.rows) + 1)
        self.logs = special.xlogy(counts, counts), special.gammaln(counts + 1)  # n ln n, and ln n!

    def given(self, target: int, conditions: Sequence[int]) -> "DiscreteRound":
        return DiscreteRound(self, target, conditions)

    def keys(self, ids: Ids, places: np.ndarray) -> np.ndarray:
        """The joint state of these columns at each place, as `joint_keys` numbers it."""
        return joint_keys(self.codes, self.offsets.take(ids), self.sizes.take(ids), places)


class DiscreteRound:
    """The rows are sorted once: into strata, the conditions' states, and then into cells, the target's."""

    def __init__(self, model: DiscreteModel, target: int, conditions: Sequence[int]) -> None:
        self.basis, rows = [target, *conditions], model.columns.rows
        order, self.cells, self.strata = sort_rows(model.keys(self.basis[::-1], rows), model.sizes[target])
        self.model, self.places = model, rows[order]
        self._counted: dict[tuple[int, bytes], np.ndarray] = {}

    def bits(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = self._count(groups)
        return scores[BITS], scores[SAMPLES]

    def log_p(self, groups: np.ndarray) -> np.ndarray:
        """The tail of the null that permutes the source within each state of the conditions."""
        return self._score(self.tables_of(groups), with_p=True)[LOG_P]

    def least_log_p(self, groups: np.ndarray) -> np.ndarray:
        """About the least that ln p can be, at no cost after `bits`."""
        return self._count(groups)[LOG_P]

    def null(self, group: np.ndarray, surrogate: str, count: int, rng: np.random.Generator) -> np.ndarray:
        table = next(self.tables_of(group[None]))[0]
        if surrogate == "rotate":
            return self._score(self._rotated(group, rng.integers(table.sum() or 1, size=count)))[BITS]
        within = surrogate == "within"
        return _g_test.draw(table, self.strata, within, count, rng.integers(2**63), *self.model.logs)

    def entropy(self) -> float:
        """H(X | Z) = H(X, Z) - H(Z): that of the cells, less that of the strata."""
        n_log_n = self.model.logs[0]
        nats = n_log_n[np.diff(self.cells[self.strata])].sum() - n_log_n[np.diff(self.cells)].sum()
        return float(nats / max(len(self.places), 1) / np.log(2))

    def local(self, group: np.ndarray) -> np.ndarray:
        """log₂ [p(x | y, z) / p(x | z)] on each row."""
        columns = self.model.columns

        def count(ids: Ids) -> np.ndarray:
            states = renumbered(self.model.keys(ids, columns.rows[kept]))
            return np.bincount(states)[states]

        xz, xzy = self.basis, [*self.basis, *group]
        kept, local = columns.complete(xzy)[1], np.full(len(columns.rows), np.nan)
        local[kept] = np.log2(count(xzy) / count(xzy[1:]) * count(xz[1:]) / count(xz))
        return local

    def tables_of(self, groups: np.ndarray) -> Iterator[np.ndarray]:
        """In batches. Many columns of bits, or pairs of them, are counted side by side."""
        model, rows = self.model, (self.places, self.cells)
        columns = groups.item(groups.argmax()) + 1 if groups.size else np.inf
        if groups.shape[1] <= 2 and columns <= min(model.bit_columns, SIDE_BY_SIDE * (len(groups) - 1)):
            for part in self._batches(groups, 4):
                yield count_bits(model.by_time, model.columns.nodes, columns, part, *rows)
        elif (
            width := max(map(math.prod, model.sizes[groups].tolist()), default=1)
        ) <= LARGEST_JOINT_ALPHABET:
            for part in self._batches(groups, width):
                yield count_all(model.codes, model.offsets[part], model.sizes[part], width, *rows)
        else:
            for group in groups:
                yield from self._rotated(group, np.zeros(1, int))

    def _rotated(self, group: np.ndarray, shifts: np.ndarray) -> Iterator[np.ndarray]:
        """The tables of the joint states that occur, moved so far round the group's complete rows."""
        states = renumbered(self.model.keys(group, self.places))
        (whole,) = np.nonzero(states >= 0)
        in_time, width = self.places[whole].argsort(), states.max(initial=0) + 1
        twice, rows = (
            np.tile(states[whole[in_time]].astype(np.int32), 2),
            (in_time.argsort(), whole.searchsorted(self.cells)),
        )
        for part in self._batches(len(whole) - shifts[:, None], width):
            yield count_all(twice, part, np.full_like(part, width), width, *rows)

    def _batches(self, groups: np.ndarray, width: int) -> list[np.ndarray]:
        size = len(self.cells) * width
        checks.fits_in_memory("A table of counts", 8 * size, "Use fewer states.")
        step = MOST_COUNTS // size + 1
        return [groups[at : at + step].copy() for at in range(0, len(groups) or 1, step)]

    def _count(self, groups: np.ndarray) -> np.ndarray:
        """Their rough scores, which a search asks for more than once."""
        if (key := (len(groups), groups.tobytes())) not in self._counted:
            self._counted[key] = self._score(self.tables_of(groups))
        return self._counted[key]

    def _score(self, batches: Iterator[np.ndarray], *, with_p: bool = False) -> np.ndarray:
        scores = [_g_test.score(tables, self.strata, with_p, *self.model.logs) for tables in batches]
        return np.concatenate(scores, axis=1)
