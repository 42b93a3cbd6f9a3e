"""Information between sparse events, such as spikes, at a cost that grows with the events and not the bins.

The target's chance of an event in a bin is a product of factors, one for each term that is on: a log-linear
conditional intensity (Truccolo et al., 2005). A term is on if its node had an event within a span of lags.
A candidate is scored by the O events on its rows against the E that the conditions expect there, of N in all:

    nats = O ln(O / E) + (N - O) ln((N - O) / (N - E)),    and by chance O is binomial, with mean E.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from effconn.data.columns import trial_and_age
from effconn.data.recording import Recording
from effconn.estimators import _events

SPARSE = 0.05  # the share of bins with an event, under which Poisson's variance is within 5% of Bernoulli's
#: A convention: the lags at which the spans of a node's own past end, for refractoriness, bursts, adaptation.
OWN_EDGES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128)
SWEEPS = 3  # a budget of time for proportional fitting. Terms seldom overlap, so the first nearly converges.
BURST = 16  # a convention: events that are more bins apart are taken to belong to different bursts
FITS_KEPT = 15  # a budget of memory: earlier fits that stay beside the latest
BLOCK = 10  # events in each block of time within the trial, whose rate is then known to 1 / √10 of itself


def are_sparse_events(recording: Recording) -> bool:
    """Whether all the nodes are counts and, over the whole recording, events are rare and mostly brief.

    One model serves all the nodes, so they are judged together. It allows for a few that are busy or bursty.
    """
    values = recording.values
    if recording.symbols or np.fmin.reduce(values).any():
        return False
    on = values > 0
    events, repeats, seen = map(np.count_nonzero, (on, on[1:] & on[:-1], ~np.isnan(values)))
    return bool(events < SPARSE * seen and 2 * repeats <= events and not (values[on] % 1).any())


def spans_to(reach: int) -> np.ndarray:
    """(first, last) lags: each alone, and then of width 2, 4, ..., overlapping by half."""
    widths = [2**power for power in range(int(reach).bit_length())]
    return np.array(
        [(last - width + 1, last) for width in widths for last in range(width, reach + 1, width // 2 or 1)]
    )


def nats(counts: np.ndarray, total: Any) -> np.ndarray:
    """The log likelihood that a term gains, from its O and E."""
    observed, expected = counts[0], np.clip(counts[1], 1e-9, total - 1e-9)
    rest = special.rel_entr(np.maximum(total - observed, 0), total - expected)
    return np.maximum(special.rel_entr(observed, expected) + rest, 0)


def log_tail(counts: np.ndarray, total: Any) -> np.ndarray:
    """ln of twice the binomial tail on O's side of E. Where that underflows, Chernoff's bound."""
    observed, rest = counts[0], np.maximum(total - counts[0], 0)
    share = np.clip(counts[1] / np.maximum(total, 1e-9), 0, 1)
    above = np.where(observed > 0, special.betainc(observed, rest + 1, share), 1)
    below = np.where(rest > 0, special.betainc(rest, observed + 1, 1 - share), 1)
    p = np.minimum(2 * np.minimum(above, below), 1)
    return np.where(p > 1e-300, np.log(p + 1e-310), -nats(counts, total))


class _Intensity(NamedTuple):
    """A target's events and its fitted rate on each row, and the nats that its terms gain."""

    fired: np.ndarray
    rate: np.ndarray
    gain: float = 0


class EventModel:
    """Every node's events, on a line of rows with room around each trial, so that no lag leaves it.

    Term `span * nodes + node` is that node in `spans[span]`. Spans 0 to `max_lag` are those lags alone, so
    such terms are numbered as `Columns` are. `by_trial` and `by_age` give each trial, and each stretch of
    time within the trial, its own rate.
    """

    def __init__(
        self,
        recording: Recording,
        max_lag: int,
        when: np.ndarray | None = None,
        *,
        by_trial: bool = True,
        by_age: bool = True,
    ) -> None:
        self.nodes, self.max_lag = len(recording.names), max_lag
        #: How far from an event any span may reach, either way.
        self.reach = max(4 * max_lag, OWN_EDGES[-1])
        trial, age = trial_and_age(recording.lengths)
        places = np.arange(len(trial)) + self.reach * (trial + 1)
        self.length = places[-1] + 1 - self.reach
        self.events = [places[series > 0] for series in recording.values.T]
        missing = np.isnan(recording.values.T)
        # A row must have a past: as a trial does, a gap in all the nodes starts the count again.
        since = places - np.maximum.accumulate(np.where(missing.all(axis=0), places, 0)) - 1
        usable = (np.minimum(age, since) >= max_lag) & (when is None or when)
        self.is_row = np.zeros(self.length + 2 * self.reach, bool)
        self.is_row[places] = usable
        self.gaps = [places[own & usable] for own in missing]
        #: Each node's number of events on the rows, and of rows that it has.
        self.sizes = [
            (int(self.is_row[events].sum()), int(usable.sum()) - len(gaps))
            for events, gaps in zip(self.events, self.gaps)
        ]
        self.by_trial, self.by_age = (wanted and len(recording.lengths) > 1 for wanted in (by_trial, by_age))
        if self.by_trial or self.by_age:
            self.trial, self.age = labels = np.zeros((2, len(self.is_row)), int)
            labels[:, places] = trial, age
        own = np.column_stack([np.add((0, *OWN_EDGES[:-1]), 1), OWN_EDGES])
        self.spans = np.vstack([[0, 0], spans_to(max_lag), own])
        #: The spans in which a source may act.
        self.offered = np.arange(1, len(self.spans) - len(own))
        self._fits: dict[tuple[int, ...], _Intensity] = {}

    def terms(self, nodes: Sequence[int] | np.ndarray) -> np.ndarray:
        """The candidates of these nodes, node by node."""
        return (self.offered * self.nodes + np.array(nodes, np.int64)[:, None]).ravel()

    def own_past(self, target: int) -> list[int]:
        return (np.arange(self.offered[-1] + 1, len(self.spans)) * self.nodes + target).tolist()

    def rotated(self, node: int, turn: float) -> np.ndarray:
        """A node's events, moved round the record by this share of it."""
        return np.sort((self.events[node] - self.reach + int(turn * self.length)) % self.length + self.reach)

    def given(self, target: int, conditions: Sequence[int]) -> "EventRound":
        return EventRound(self, target, conditions)

    def term_rows(self, term: int) -> tuple[np.ndarray, int, int]:
        """Its node's events, and its first and last lags."""
        return self.events[term % self.nodes], *self.spans[term // self.nodes]

    def fitted(self, target: int, conditions: Sequence[int]) -> _Intensity:
        """The blocks are fitted first, then the target's own past, and then the other terms on top."""
        key = target, *conditions
        if not (fit := self._fits.get(key)):
            own = [term for term in conditions if term % self.nodes == target]
            if others := [term for term in conditions if term not in own]:
                fit = self._with_terms(target, own, others)
            else:
                fit = self._with_terms(target, [], own) if own else self._by_blocks(target)
        # The latest stay, in a new dict, since other threads read the old one.
        self._fits = dict([item for item in self._fits.items() if item[0] != key][-FITS_KEPT:]) | {key: fit}
        return fit

    def _by_blocks(self, target: int) -> _Intensity:
        """Each block of rows gets the rate that sums to its number of events."""
        total, samples = self.sizes[target]
        fired, rate = np.zeros((2, len(self.is_row)), np.float32)
        events = self.events[target][self.is_row[self.events[target]]]
        fired[events] = 1
        rate[self.is_row] = total / max(samples, 1)
        rate[self.gaps[target]] = 0
        blocks = [self.trial] if self.by_trial else []
        if self.by_age:  # Blocks of equal count are narrow where a response is sharp.
            edges = np.unique(np.sort(self.age[events])[BLOCK:-BLOCK:BLOCK])
            blocks.append(edges.searchsorted(np.arange(self.age.max() + 1), "right")[self.age])
        for block in blocks * SWEEPS:
            expected = np.bincount(block, rate) + 1e-30
            rate *= (np.bincount(block[events], minlength=len(expected)) / expected).take(block)
        return _Intensity(fired, rate)

    def _with_terms(self, target: int, given: list[int], terms: list[int]) -> _Intensity:
        """Iterative proportional fitting (Deming and Stephan, 1940), from the fit that is `given`.

        Each term's rows are scaled by O / E, and the rest so as to keep the total, by (N - O) / (N - E).
        """
        fired, rate, gain = self.fitted(target, given)
        rate, scale, total, steps = rate.copy(), 1.0, self.sizes[target][0], []
        counted = [(rows, _events.event_sums(*rows, fired).sum()) for rows in map(self.term_rows, terms)]
        for rows, observed in counted * (SWEEPS if len(terms) > 1 else 1):
            expected = scale * _events.event_sums(*rows, rate).sum()
            if 0 < expected < total * (1 - 1e-6):
                outside = max(total - observed, 0.5) / (total - expected)
                _events.scale_term(*rows, rate, observed / expected / outside)
                scale *= outside
                steps.append((observed, expected))
        rate *= np.float32(scale)
        return _Intensity(fired, rate, gain + nats(np.reshape(steps, (-1, 2)).T, total).sum())

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_fits": {}}


class EventRound:
    """One target and its conditions. It holds no fitted rate, since a search keeps all its rounds."""

    def __init__(self, model: EventModel, target: int, conditions: Sequence[int]) -> None:
        self.model, self.target, self.conditions = model, target, list(conditions)
        #: The target's events, and its rows.
        self.size = self.total, self.samples = model.sizes[target]
        self._known: dict[int, np.ndarray] = {}

    def fit(self, *more: int) -> _Intensity:
        return self.model.fitted(self.target, [*self.conditions, *more])

    def counts(self, trains: Sequence[np.ndarray], spans: np.ndarray) -> np.ndarray:
        """O and E, each (train, span), for any lists of events and any spans within the model's reach."""
        sums = [_events.window_sums(own, series, spans) for series in self.fit()[:2] for own in trains]
        return np.reshape(sums, (2, len(trains), len(spans)))

    def of_node(self, node: int) -> np.ndarray:
        """O and E at lag 0, and then for each span that is offered."""
        if node not in self._known:
            model = self.model
            self._known[node] = self.counts([model.events[node]], model.spans[: len(model.offered) + 1])[:, 0]
        return self._known[node]

    def of_terms(self, groups: np.ndarray) -> np.ndarray:
        """O and E for groups of one term each."""
        spans, nodes = np.divmod(groups[:, 0], self.model.nodes)
        used, places = np.unique(nodes, return_inverse=True)
        return np.stack([*map(self.of_node, used)], axis=1)[:, places, spans]

    def bits(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if groups.shape[1] == 1:
            gains = nats(self.of_terms(groups), self.total)
        else:
            gains = np.array([max(self.fit(*group).gain - self.fit().gain, 0) for group in groups.tolist()])
        return self.in_bits(gains), np.full(len(groups), self.samples)

    def in_bits(self, gains: Any) -> Any:
        """From nats in all to bits for each row."""
        return gains / max(self.samples, 1) / np.log(2)

    def log_p(self, groups: np.ndarray) -> np.ndarray:
        return log_tail(self.of_terms(groups), self.total)

    def clumping(self, term: int) -> float:
        """How much more a term's count varies than Poisson's, if only whole bursts are independent.

        It is the clustered sandwich Σ (o - e · O / E)² / O, over the source's bursts (Liang and Zeger, 1986).
        """
        events, first, last = rows = self.model.term_rows(term)
        burst = np.cumsum(np.diff(events, prepend=0) > last - first + 1 + BURST)
        o, e = (np.bincount(burst, _events.event_sums(*rows, series)) for series in self.fit()[:2])
        return np.sum((o - e * o.sum() / e.sum()) ** 2) / o.sum() if o.any() else 1.0

    def entropy(self) -> float:
        share = self.total / max(self.samples, 1)
        return (special.entr(share) + special.entr(1 - share)) / np.log(2) - self.in_bits(self.fit().gain)
