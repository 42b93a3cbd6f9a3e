"""Step 1: what is decided once for a recording, before any link is sought."""

from collections.abc import Collection, Iterable
from copy import copy
from functools import cached_property

import numpy as np
from scipy import ndimage

from effconn import estimators
from effconn.data.columns import Columns, trial_and_age
from effconn.data.recording import Recording
from effconn.estimators import Estimator, Gaussian
from effconn.inference import constants, lags
from effconn.inference.readings import readings_of
from effconn.linear.autoregression import autoregressions, errors_of
from effconn.linear.bands import filter_steps
from effconn.linear.blocks import less_means, means_by
from effconn.linear.scaling import standardised
from effconn.papers.study import Study


class Prepared:
    """The readings of a study's nodes, on one scale, with the trials end to end.

    A low-passed recording keeps only every `step`-th sample. Lags and ages here count those steps.
    """

    def __init__(
        self,
        study: Study,
        estimator: Estimator,
        max_lag: int | None,
        safeguards: Collection[str],
        seed: int,
        *,
        products: bool = False,
        one_each: bool = False,
        like: Recording | None = None,
        rows: int | None = None,
    ) -> None:
        """The lags suit any recording that it is `like`, and regressions of so many `rows`."""
        recording, like = study.recording, like or study.recording
        self.study = study
        self.estimator = estimator
        self.seed = seed
        self.nodes = len(study.allowed)
        self.needs = needs = estimators.needs_of(estimator, recording)
        self.safeguards = tuple(name for name in safeguards if name not in needs.immune)
        #: Whether squares and products are candidates too.
        self.products = products and needs.linear

        self.readings, series = readings_of(recording, needs, self.safeguards, one_each)
        #: Each reading's nodes; and the readings that are predicted, which a covariate's are not.
        self.node, self.partner = np.array([(reading.node, reading.partner) for reading in self.readings]).T
        self.own_readings: list[list[int]] = [[] for _ in range(self.nodes)]  # which involve no partner
        for number in np.flatnonzero(self.partner < 0).tolist():
            self.own_readings[self.node[number]].append(number)
        self.is_covariate = self.node >= self.nodes - len(study.covariates)
        (self.predicted,) = np.nonzero([reading.is_target for reading in self.readings] & ~self.is_covariate)
        if needs.states:
            series = np.array([needs.states(row) for row in series])

        when = study.when if len(like.values) == len(recording.values) else None
        #: The longest delay, in samples.
        self.reach = lags.default_reach(like, self.nodes, needs, when) if max_lag is None else max_lag
        study.check_lag(self.reach)
        #: Each node's own step, which is 1 unless it was low-passed, and its spectrum.
        self.steps, self.spectra = filter_steps(standardised(series[: self.nodes]).values, recording.lengths)
        is_thinned = needs.linear and "filtering" in self.safeguards
        self.step = min(int(np.median(self.steps)), self.reach) if is_thinned else 1
        self.max_lag = self.reach // self.step
        # Whoever gives the longest delay has said that any up to it is plausible.
        prior = np.arange(1.0, self.max_lag + 1) ** (-2 if max_lag is None and needs.cost <= 1 else 0)
        #: Each lag's share of a pair's error rate.
        self.lag_shares = prior / prior.sum()

        #: The recording's samples that are kept.
        (self.samples,) = np.nonzero(trial_and_age(recording.lengths)[1] % self.step == 0)
        series = series.take(self.samples, axis=1)
        chosen = np.ones(len(self.samples), bool)
        if study.when is not None:
            chosen = study.when[self.samples]
        usable = (
            min(sum(like.lengths) // self.step, 2 * (rows or chosen.sum())) / constants.SAMPLES_AN_OWN_LAG
        )
        # The trial of a typical sample, so that a few scraps do not count.
        spared = np.average(like.lengths, weights=like.lengths) / self.step * constants.OWN_SHARE
        #: The deepest lag of a node's own past.
        self.max_order = int(max(min(usable, spared, needs.own_lags), 1))

        #: The readings as the estimator takes them; and `x`, in standard deviations. NaN is a gap.
        self.series, (x, self.spread) = series, standardised(series)
        self.spread[self.spread == 0] = np.nan  # What is left of a node may be constant.
        #: What 1 of `x` is worth in its node's own units.
        self.unit = self.spread * [
            reading.unit(recording.values[:, reading.node]) for reading in self.readings
        ]
        self._lay_out(x, -(-np.array(recording.lengths) // self.step), chosen)

    def _lay_out(self, x: np.ndarray, lengths: np.ndarray, chosen: np.ndarray) -> None:
        self.x, self.lengths, self.chosen = x, lengths, chosen
        self.trial, self.age = trial_and_age(lengths)
        lagged = Columns(x, lengths, 0, max(self.max_lag, self.max_order, 2))
        #: `x` at every lag on every sample, with NaN in a gap and before a trial's start.
        self.seen = lagged.on(lagged.places)
        self.is_present = ~np.isnan(x)
        self.is_whole = self.is_present.all()
        #: [lag, sample]: whether that lag lies within the sample's trial.
        self.has_past = self.age >= np.arange(lagged.reach + 1)[:, None]
        #: Whether each sample may be a target.
        self.is_row = chosen & (self.age > 0) & self.is_present[self.predicted].any(axis=0)
        #: Whether it lies within some row's reach. What does not must decide no account, however loud it is.
        self.is_near = ndimage.maximum_filter1d(self.is_row, 2 * lagged.reach + 1)
        if not self.is_whole:
            places = np.arange(x.size).reshape(x.shape)
            latest = np.maximum.accumulate(places * (self.is_present | (self.age == 0)), axis=1)
            self._gaps, self._latest = places[~self.is_present], latest[~self.is_present]
            self._decay = 1
            memory = np.nanmean(x[:, 1:] * self.held(x)[:, :-1], axis=1).clip(0, 1)
            self._decay = memory[self._gaps // len(self.age)] ** (self._gaps - self._latest)

    @cached_property
    def is_centred(self) -> bool:
        """Whether each trial's mean has been taken out already, as people often do."""
        return len(self.lengths) > 1 and np.allclose(means_by(self.x, self.trial), 0, atol=1e-4)

    @cached_property
    def is_seldom_seen(self) -> list[bool]:
        """For each reading, whether most of its values follow a gap."""
        is_seen = self.is_present
        return (2 * np.sum(is_seen[:, 1:] & is_seen[:, :-1], axis=1) < is_seen.sum(axis=1)).tolist()

    @cached_property
    def reversed(self) -> "Prepared":
        """The same with time running backwards."""
        other = copy(self)
        other._lay_out(self.x[:, ::-1], self.lengths[::-1], self.chosen[::-1])
        return other

    def as_numbers(self) -> "Prepared":
        """The same for a regression, whatever the estimator."""
        other = copy(self)
        other.needs = Gaussian.needs
        return other

    def held(self, x: np.ndarray) -> np.ndarray:
        """Readings with each gap at its forecast from the trial's latest value, which reads no future."""
        if self.is_whole:
            return x
        x = x.copy()
        x.put(self._gaps, 0)
        x.put(self._gaps, x.take(self._latest) * self._decay)
        return x

    def net_of(self, blocks: Iterable[np.ndarray], x: np.ndarray) -> np.ndarray:
        """Readings less their means over the samples that share a label, for each set of labels in turn."""
        for labels in blocks:
            x = less_means(np.where(self.is_present, x, np.nan), labels)
        return self.held(x)

    def lagged(self, x: np.ndarray) -> Columns:
        """Series with no gap at every lag. A lag that would leave its trial holds the trial's first value."""
        nearest = self.seen.places.searchsorted(np.arange(self.seen.series.shape[1]))
        columns = self.seen.holding(x.take(nearest, axis=1))
        columns.nodes = len(x)
        return columns

    def shocks(
        self, x: np.ndarray, order: int = 2, like: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """What a short autoregression leaves of each predicted reading, and the sum of its coefficients.

        Those are fitted to any readings that it is `like`. A shock is 0 where it is unknown.
        """
        order = min(order, self.max_order)
        x = self._near(x)
        partial = autoregressions(x if like is None else self._near(like), self.lengths, order).partial
        shocks = errors_of(x, partial)
        shocks *= self.is_present[self.predicted] & self.is_near & (self.age >= order)
        return shocks, 1 - np.prod(1 - partial[:, 1:], axis=1)

    def _near(self, x: np.ndarray) -> np.ndarray:
        """The predicted readings, with the mean of the near samples in place of the others."""
        x = x[self.predicted]
        if not self.is_near.all():
            x[:, ~self.is_near] = (x @ self.is_near / self.is_near.sum())[:, None]
        return x
