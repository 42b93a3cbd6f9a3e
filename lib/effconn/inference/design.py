"""A design: one account's table of terms, their values, and the model in which a target is searched."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from effconn.data.columns import Columns
from effconn.estimators.gaussian import Summed
from effconn.inference import constants
from effconn.inference.accounts import Account
from effconn.inference.prepare import Prepared
from effconn.inference.terms import Terms, affordable_pairs, correlated_pairs, terms_of
from effconn.inference.weights import Shocks
from effconn.linear.autoregression import autoregressions
from effconn.linear.cholesky import Products
from effconn.linear.products import earlier_terms, lagged_products

Ids = Sequence[int] | np.ndarray
BINS = 4  # of what an account took from a target, where states are counted; each divides the samples


class Design:
    """Terms and targets are rows of `terms`. A reading's number is also that of its present value's term."""

    def __init__(self, data: Prepared, account: Account) -> None:
        self.data, self.account, self.is_row = data, account, data.is_row
        self.weights = account.weights * np.ones(len(data.age))
        if account.names and data.needs.states:
            # Nothing can be subtracted from a state. So what the account took from it becomes a condition.
            self.account = account = account._replace(x=data.held(data.x), known=_binned(data.x - account.x))
        #: The account's series at every lag, with no gaps.
        self.columns = data.lagged(np.vstack([account.x, account.known]))
        #: Each reading's number of own lags.
        self.orders = _own_orders(data, account.x)
        self.terms = terms_of(data, self.columns, self.orders)
        (self.known,) = np.nonzero((self.terms.node < 0) & (self.terms.lag == 0))
        #: The one or two nodes that each term reads, each with its lag in samples.
        self.reads: list[tuple[tuple[int, int], ...]] = []
        self._pasts: list[list[int]] = [[] for _ in range(self.columns.nodes)]
        for term, (reading, factor, lag, node, partner) in enumerate(np.transpose(self.terms[:5]).tolist()):
            first = node, lag * data.step
            self.reads.append((first,) if node == partner else (first, (partner, lag * data.step)))
            if factor < 0:
                self._pasts[reading].append(term)
        covariates = chain(*data.own_readings[data.nodes - len(data.study.covariates) :])
        self._covariates = [term for own in covariates for term in self._pasts[own][: data.max_lag + 1]]
        #: Each node's first term at lag 1; and how much of each term its node's `spread` makes.
        self.nearest = np.flatnonzero(self.terms.lag == 1)[: data.nodes]
        self.per_spread = data.spread[self.terms.node] / data.unit[self.terms.reading % len(data.unit)]
        self._is_open = _open_terms(data, self.terms)
        self._bind()

    def on(self, part: np.ndarray) -> "Design":
        """The same with only some samples as targets, such as a condition's or a window's."""
        other = copy(self)
        other.is_row = self.is_row & part
        vars(other).pop("reversed", None)
        other._bind()
        return other

    @cached_property
    def reversed(self) -> "Design":
        """The same terms' `values` and rows, with time running backwards."""
        other, data = copy(self), self.data.reversed
        x = data.held(self.account.x[:, ::-1])
        other.data = data
        other.columns = data.lagged(np.vstack([x, self.account.known]))
        other.is_row = data.is_row & (self.is_row | (self.data.age == 0))[::-1]
        other.weights = Shocks(data, x).weights(x).values if np.ptp(self.weights) else self.weights
        return other

    def values(self, terms: Ids, rows: np.ndarray) -> np.ndarray:
        """(term, row), before any weights. Factors are clipped, so that no product is all outlier."""
        return self._read(self.columns, terms, rows)

    def has(self, target: int, conditions: Ids) -> np.ndarray:
        """Whether each sample is a row on which a target and its conditions were recorded.

        A condition that would cost over half of them, as a slowly sampled node does, keeps its latest value.
        """
        is_kept = self.is_row & self.data.is_present[target]
        fewest = np.count_nonzero(is_kept) / 2
        known = [term for term in conditions if self.terms.node.item(term) >= 0]
        each = self.is_recorded(known)
        if np.count_nonzero(rest := is_kept & each.all(axis=0)) > fewest:
            return rest
        for is_recorded in each:
            if np.count_nonzero(rest := is_kept & is_recorded) > fewest:
                is_kept = rest
        return is_kept

    def is_recorded(self, terms: Ids) -> np.ndarray:
        """(term, sample): whether it lies in no gap, and within its trial."""
        if self.data.is_whole:
            return self.data.has_past[self.terms.lag[terms]]
        return ~np.isnan(self._read(self.data.seen, terms))

    def own_lags(self, target: int, deepest: int) -> list[int]:
        """The terms of this reading at lags 1 to `deepest`."""
        return self._pasts[target][1 : deepest + 1]

    def conditions(self, target: int) -> list[int]:
        """What else it is given: its node's other readings, the covariates, and what the account knows."""
        data = self.data
        readings = data.own_readings[data.node.item(target)]
        known = self.known[target : target + 1] if data.needs.states else self.known
        return [self._pasts[own][1] for own in readings if own != target] + self._covariates + known.tolist()

    def candidates(self, target: int, given: list[int]) -> np.ndarray:
        """The terms that it may have, besides those `given`."""
        is_open = self._is_open[self.data.node[target]].copy()
        is_open[given] = False
        return is_open.nonzero()[0]

    def sources(self, term: int, target: int) -> list[int]:
        """The nodes that a term is evidence for."""
        node, is_allowed = self.data.node.item(target), self.data.study.allowed.item
        return [other for other, _ in self.reads[term] if other != node and is_allowed(other, node)]

    def by_source(self, terms: Ids, target: int) -> dict[int, list[int]]:
        """Those of the terms that are evidence for each source."""
        found: dict[int, list[int]] = {}
        for term in terms:
            for source in self.sources(term, target):
                found.setdefault(source, []).append(term)
        return found

    def model(self, target: int, asked: Any = slice(None)) -> Any:
        """What the search asks. A regression's is on the rows that have the target and its last value.

        Around gaps it is quicker to make if it need only answer for some `asked` terms.
        """
        if self.data.is_whole or not self.data.needs.linear:
            return self.bound
        is_kept = self.has(target, self.own_lags(target, 1))
        rows, lost = np.flatnonzero(is_kept), np.flatnonzero(self.is_row & ~is_kept)
        if len(lost) > len(self.terms.lag):
            return self._model(self._products(rows), rows, lost[:0], asked)
        return self._model(self.products, rows, lost, asked)

    def _model(self, summed: tuple, rows: np.ndarray, lost: np.ndarray, asked: Any) -> Summed:
        """Products of the terms, less those on some `lost` rows, and centred."""
        (gram, squares, sums), weights = summed, self.weights
        cut = np.zeros((1 + len(lost), len(gram)))
        cut[1:, asked] = self.values(np.arange(len(gram))[asked], lost).T * weights[lost, None]
        cut[0] = (sums - weights[lost] @ cut[1:]) / (np.linalg.norm(weights[rows]) or 1)
        free = len(rows) - 1 - round(self.account.spent * len(rows) / len(weights))
        return Summed(Products(gram, squares, cut, len(rows), free), np.log(weights[rows]).sum())

    def _read(self, columns: Columns, terms: Ids, rows: Any = slice(None)) -> np.ndarray:
        terms = np.asarray(terms, int)
        factor, lag, bound = self.terms.factor[terms], self.terms.lag[terms], constants.CLIP
        values = columns.take(columns.at(self.terms.reading[terms], lag), rows)
        if len(products := (factor >= 0).nonzero()[0]):
            factors = columns.take(columns.at(factor, lag)[products], rows)
            factors.clip(-bound, bound, out=factors)
            factors *= values[products].clip(-bound, bound)
            values[products] = factors
        return values

    def _bind(self) -> None:
        data, account = self.data, self.account
        if data.needs.linear:
            self.products = self._products(rows := self.is_row.nonzero()[0])
            self.bound: Any = self._model(self.products, rows, rows[:0], [])
            self.pairs = correlated_pairs(self.terms, self.products[0])
            self.pair_search = "correlated"
            return
        series = (
            data.series
            if data.needs.states or not account.names
            else np.where(data.is_present, account.x, np.nan)
        )
        columns = Columns(np.vstack([series, account.known]), data.lengths, data.max_lag, self.columns.reach)
        #: The estimator's own columns, which are numbered as the terms are.
        self.estimated = columns.only(self.is_row[columns.samples()]).cropped()
        self.bound = data.estimator.bind(self.estimated)
        self.pairs, self.pair_search = affordable_pairs(data, self.estimated)

    def _products(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        terms = self.terms
        weights = np.bincount(rows, self.weights[rows], len(self.weights))
        earlier = earlier_terms(terms.lag, terms.reading, terms.factor)
        gram, sums = lagged_products(self.values, earlier, weights)
        return gram, gram.diagonal().copy(), sums


def _open_terms(data: Prepared, terms: Terms) -> np.ndarray:
    """[target node, term]: whether it is a lag that reads only that node and its possible sources.

    A node that is no target may have any, if they are cheap to seek. Unsought, they look shared.
    """
    is_free = ~np.isin(range(data.nodes), data.study.targets) & (data.needs.cost <= 1)
    may_act = (data.study.allowed | is_free | np.eye(data.nodes, dtype=bool)).T
    is_lag = (terms.node >= 0) & (terms.lag > 0) & (terms.lag <= data.max_lag)
    return may_act.take(terms.node, axis=1) & may_act.take(terms.partner, axis=1) & is_lag


def _own_orders(data: Prepared, x: np.ndarray) -> np.ndarray:
    """Each reading's number of own lags, by Burg's (1968) autoregressions.

    A lag pays Akaike's (1974) penalty, and must also repay the rows that it costs at the starts of trials.
    """
    partial, _, samples = (own[:, 1:] for own in autoregressions(x, data.lengths, data.max_order))
    gains = -np.log1p(-(partial**2)) * samples - 1
    return 1 + np.argmax(gains.cumsum(axis=1) + samples[0, 0] * np.log(samples.clip(1)), axis=1)


def _binned(series: np.ndarray) -> np.ndarray:
    """Each row in equal bins that ignore its outliers."""
    low, high = np.quantile(series := np.nan_to_num(series), [0.01, 0.99], axis=1, keepdims=True)
    return np.floor((series - low) / (high - low + 1e-9) * BINS).clip(0, BINS - 1)
