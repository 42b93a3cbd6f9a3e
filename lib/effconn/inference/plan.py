"""Step 1 of `infer`: fix the estimator, the readings of each node, the lags and the rivals, once."""

from collections.abc import Iterable, Sequence
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np

from effconn import estimators
from effconn.data.columns import Columns, trial_and_age
from effconn.data.recording import Recording
from effconn.estimators import Estimator
from effconn.inference import lags
from effconn.inference.channels import TRIAL_MEANS, couple, readings_of
from effconn.inference.groups import affordable_groups
from effconn.inference.nonlinear import CLIP, Screen
from effconn.inference.shared import Shifts, shared_shifts, shared_shocks
from effconn.linear.autoregression import autoregressions
from effconn.linear.cholesky import whitening
from effconn.linear.scaling import standardised
from effconn.papers.findings import Decomposition, decomposition
from effconn.papers.study import Study

Term = tuple[int, ...]  # one column, or the product of two


class Plan:
    """All that is decided before any link is tested.

    The nodes of `columns` are the `channels`, whose first entries are the study's nodes in order. `numbers`
    holds the same on one scale, for the regressions in which rivals compete.
    """

    def __init__(
        self,
        study: Study,
        estimator: Estimator,
        max_lag: int | None,
        safeguards: Sequence[str],
        seed: int,
        *,
        products: bool = False,
        one_each: bool = False,
        like: Recording | None = None,
        rows: int | None = None,
    ) -> None:
        """The lags suit any recording that it is `like`, and regressions of so many `rows`."""
        recording, self.estimator, self.seed, self.allowed = study.recording, estimator, seed, study.allowed
        self.needs = estimators.needs_of(estimator, recording)
        self.safeguards = tuple(name for name in safeguards if name not in self.needs.immune)
        #: Whether squares and products are candidates too.
        self.products = products and self.needs.linear
        #: For each sample, its trial and how many samples of that trial precede it.
        self.trial, self.age = trial_and_age(recording.lengths)
        #: Whether each sample may be a target; None if all may.
        self.when = study.when

        series, numbers = self._read(recording, one_each)
        self._has_gaps = np.isnan(numbers.sum(axis=1)).tolist()
        self._fix_lags(study, numbers, max_lag, like or recording, rows)
        self.columns = Columns(series, recording.lengths, self.max_lag, self.own_reach)
        self.numbers = Columns(numbers, recording.lengths, 0, self.columns.reach).on_every_sample()
        #: The `columns` on every sample.
        self.readings = self.numbers.holding(self.columns.series)
        self._choose({step: _spaced(self.age, step, self.when) for step in {p.nearest for p in self.pasts}})
        is_covariate = self.owner >= len(recording.names) - len(study.covariates)
        self.covariates = self.columns.lags(np.flatnonzero(is_covariate), 0, self.max_lag).tolist()
        self.groups, self.pair_search = affordable_groups(
            self.numbers, self.needs, ~is_covariate, self.lag_weights
        )

    def _read(self, recording: Recording, one_each: bool) -> tuple[np.ndarray, np.ndarray]:
        """Fix the channels. Returns their series as the estimator takes them, and as standardised numbers."""
        readings = readings_of(recording, self.needs, self.safeguards, one_each=one_each)
        self.channels, series = readings.channels, readings.series
        #: The rivals that the readings, and so every search, are net of already.
        self.granted = (TRIAL_MEANS,) * readings.is_levelled
        #: Each channel's node, and its share of that node's error rate.
        self.owner = np.array([channel.node for channel in self.channels])
        self.share = 1 / np.bincount(self.owner)[self.owner]
        self._channels_of: list[list[int]] = [[] for _ in recording.names]
        for number, channel in enumerate(self.channels):
            self._channels_of[channel.node].append(number)
        #: Whether each channel has no slope, as a state or an angle, and whether it takes only two values.
        self.is_state = np.array([channel.form == "state" for channel in self.channels])
        self.is_binary = self.is_state | (np.array(recording.kinds) == "categorical")[self.owner]
        self.is_state |= [channel.is_angle for channel in self.channels]

        numbers = series
        if self.needs.states:
            series = np.array([self.needs.states(row) for row in series])
            has_words = [name in recording.symbols for name in recording.names]
            numbers = np.array([_most_persistent(x) if words else x for x, words in zip(series, has_words)])
        numbers, _, spread = standardised(numbers)
        #: Each channel's standard deviation, and what that is worth in the units of its node.
        self.spread = spread + 1e-300
        self.unit = readings.units * self.spread
        return series, numbers

    def _fix_lags(
        self, study: Study, numbers: np.ndarray, max_lag: int | None, like: Recording, rows: int | None
    ) -> None:
        needs, lengths = self.needs, study.recording.lengths
        when = study.when if len(like.values) == len(study.recording.values) else None
        self.max_lag = lags.default_reach(like, len(numbers), needs, when) if max_lag is None else max_lag
        study.check_lag(self.max_lag)
        # Whoever gives the longest delay has said that any up to it is plausible.
        self.lag_weights = lags.lag_weights(self.max_lag, flat=max_lag is not None or needs.cost > 1)
        #: `column_weights`, once worked out, for each nearest lag.
        self.log_weights: dict[int, np.ndarray] = {}
        rows = rows or (None if study.when is None else int(study.when.sum()))
        self.own_reach = lags.own_reach(like.lengths, needs, rows)
        memory = autoregressions(numbers, lengths, max(self.own_reach, 2))
        #: For each channel, whether its own past predicts much of it, or clearly more than one lag does.
        self.remembers = lags.remembers(memory, self.own_reach)
        self.pasts = [lags.OwnPast(0)] * len(numbers)
        if needs.linear:
            longest_step = self.max_lag if "filtering" in self.safeguards else 1
            self.pasts = lags.own_pasts(numbers, lengths, memory, self.own_reach, longest_step)

    def on(self, part: np.ndarray) -> "Plan":
        """The same plan with only some of its samples as targets, such as a condition's or a window's."""
        other = copy(self)
        other.when = part if self.when is None else part & self.when
        other._choose({step: is_row & part for step, is_row in self._is_row.items()})
        vars(other).pop("screen", None)
        return other

    def _choose(self, is_row: dict[int, np.ndarray]) -> None:
        self._is_row = is_row
        #: The columns and their model, for each spacing of rows.
        self.bound = {}
        for step in is_row:
            columns = self.columns.only(is_row[step][self.columns.samples()])
            columns = columns if self.when is None else columns.cropped()
            model = self.estimator.bind(columns)
            self.bound[step] = columns, model.screening() if hasattr(model, "screening") else model

    @property
    def chosen(self) -> Columns:
        """The `numbers` on the samples that may be targets."""
        return self.numbers if self.when is None else self.numbers.only(self.when).cropped()

    @cached_property
    def screen(self) -> Screen:
        return Screen(self.chosen)

    @cached_property
    def shared_shocks(self) -> np.ndarray:
        return shared_shocks(self.numbers, len(self.allowed))

    @cached_property
    def shared_shifts(self) -> Shifts:
        return shared_shifts(self.numbers)

    def background(self, target: int) -> list[int]:
        """The columns that this channel is always conditioned on: all that may matter, if they are cheap."""
        if not self.needs.linear:
            return []
        order, step, _ = self.pasts[target]
        siblings = [c for c in self._channels_of[self.channels[target].node] if c != target]
        stride = self.columns.at(0, step)
        own = range(target + stride, target + stride * (order + 1), stride)
        return [*own, *(channel + stride for channel in siblings), *self.covariates]

    def sources(self, target: int) -> np.ndarray:
        """The channels of the other nodes that may act on this one."""
        node = self.channels[target].node
        return (self.allowed[:, node][self.owner] & (self.owner != node)).nonzero()[0]

    def offered(self, target: int) -> list[int]:
        """The columns that it is conditioned on if they prove informative, before any source is tried."""
        if self.needs.linear:
            return []
        own = self.columns.lags(self.channels_of([self.owner[target]]), 1, self.own_reach)
        return own.tolist() + self.covariates

    def is_row(self, target: int) -> np.ndarray:
        """Whether each sample is one on which this channel is predicted."""
        return self._is_row[self.pasts[target].nearest]

    def in_data_units(self, target: int) -> np.ndarray:
        """For each node, what turns its coefficient among the `numbers` into one in the data's units."""
        return self.unit[target] / self.unit[: len(self.allowed)]

    def term_units(self, target: int, term: Term) -> float:
        """The same for one term. A state counts as 0 or 1."""
        unit = np.where(self.is_state, self.spread, self.unit)
        return float(unit[target] / unit[self.columns.node(np.array(term))].prod())

    def channels_of(self, nodes: Iterable[int]) -> np.ndarray:
        return np.array(sorted(channel for node in nodes for channel in self._channels_of[node]), np.int64)

    def node(self, column: Any) -> Any:
        """The study's node that a column reads."""
        channel = column % len(self.channels)
        return self.owner[channel] if isinstance(channel, np.ndarray) else self.channels[channel].node

    def plain(self, column: int) -> int:
        """The column of the same node and lag on its first channel, which is how results name it."""
        channel = column % len(self.channels)
        return int(column - channel + self.channels[channel].node)

    def is_complete(self, terms: Sequence[Term], rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """For each of these samples, whether all the terms have a value."""
        columns, nodes = [column for term in terms for column in term], self.columns.nodes
        if gappy := [column for column in columns if self._has_gaps[column % nodes]]:
            return ~np.isnan(self.numbers.take([*gappy, max(columns)], rows).sum(axis=0))
        return self.age[rows] >= max(columns) // nodes

    def any_remembers(self, terms: Sequence[Term]) -> bool:
        nodes = self.columns.nodes
        return any(self.remembers[column % nodes] for term in terms for column in term)

    def values(
        self, terms: Sequence[Term], rows: np.ndarray | slice = slice(None), out: np.ndarray | None = None
    ) -> np.ndarray:
        """The `numbers` of these terms, (term, sample), with NaN for a gap."""
        values = self.numbers.take([term[0] for term in terms], rows, out)
        if products := [i for i, term in enumerate(terms) if len(term) > 1]:
            others = self.numbers.take([terms[i][1] for i in products], rows)
            values[products] = values[products].clip(-CLIP, CLIP) * others.clip(-CLIP, CLIP)
            couple(values, terms, rows, self.channels, self.readings)
        return values

    def decomposition(self, target: int, stored: list[Term], sources: list[Term]) -> Decomposition:
        """The target's entropy, storage, transfer and the rest, in bits."""
        columns, model = self.bound[self.pasts[target].nearest]
        numbers = [term[0] for term in stored + sources]
        if any(len(term) > 1 for term in stored + sources):
            values = np.vstack([columns.take([target]), self.values(stored + sources, columns.samples())])
            model, target, numbers = self.estimator.bind(Columns(values)), 0, list(range(1, len(values)))
        return decomposition(model, target, numbers[: len(stored)], numbers[len(stored) :])

    def residual(self, target: int, terms: Sequence[Term], samples: np.ndarray) -> np.ndarray:
        """What least squares on these terms leaves of a channel, scaled to length 1, with 0 for gaps."""
        values = self.values([(target,), *terms, (target,)], samples)
        values[0] = 1
        (lost,) = (~(self.is_complete([*terms, (target,)], samples) & self.is_row(target)[samples])).nonzero()
        values[:, lost] = 0
        return whitening(values.dot(values.T), len(samples) - len(lost))[-1].dot(values)


def _spaced(age: np.ndarray, step: int, when: np.ndarray | None) -> np.ndarray:
    """Every `step`-th sample, of those chosen: a filtered target has no news in between."""
    phase = age % step
    return phase == 0 if when is None else when & (phase == np.bincount(phase, when).argmax())


def _most_persistent(states: np.ndarray) -> np.ndarray:
    """Words have no order, so a regression sees the one state whose runs most show a season or a memory."""
    indicators = np.where(np.isnan(states), np.nan, states == np.arange(np.nanmax(states) + 1)[:, None])
    scores = standardised(indicators).filled
    return indicators[np.sum(scores[:, 1:] * scores[:, :-1], axis=1).argmax()]
