"""Remove what time alone explains: level shifts, trends, trial baselines, evoked responses and cycles.

Two nodes that follow the same calendar predict each other without any link. Each family of functions is
judged by one rule: once the fit is subtracted, is the node more predictable from its own past, by more
than chance would make it? A random walk looks trending, but fails this rule.
"""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, special

from effconn.data.columns import trial_and_age
from effconn.inference.safeguards.background import (
    SHORT_RECORD,
    autoregressions,
    order_merits,
    own_reach,
    persistence,
    typical_length,
)
from effconn.inference.safeguards.fits import cut_once, spectral_lines, subtract_fit

DEGREES = (0, 1, 2, 4, 8)
MOST_SHIFTS = 8
MOST_CYCLES = 32
LONE_SPIKES = 3  # so few that a fit could explain much of the variance by bending towards one of them
SAMPLES_A_NUMBER = 12  # the fewest samples of a trial for each number that a trend or a shift fits
FALSE_ALARMS = 0.02  # how often, for each function tried, a recording of pure noise loses it


class Clock:
    """Finds and subtracts functions of time from standardised (node, time) series.

    A function found in one node is subtracted from all, which leaves their linear relations as they
    were. Level shifts are too many for that: each node loses only its own.
    """

    def __init__(self, series: np.ndarray, lengths: Sequence[int]) -> None:
        self.lengths, self.bounds = lengths, np.r_[0, np.cumsum(lengths)]
        self.trial_length, self.reach = typical_length(lengths), max(own_reach(lengths), 2)
        self.trial, self.age = trial_and_age(lengths)
        self.level = FALSE_ALARMS / len(series)
        #: For each family, the nodes in which it was found.
        self.found: dict[str, list[int]] = {}
        #: How many numbers were fitted to each node, level shifts aside.
        self.fitted = 0
        #: For each node, the share of its variance that removing cycles and evoked responses has left.
        self.unrepeated = np.ones(len(series))
        self.basis = np.empty((0, series.shape[1]))  # fitted within each trial
        self.scratch = np.empty_like(series)  # for trial fits, since fresh memory costs more than they do
        self.has_lone_spikes = np.array([_has_lone_spikes(node) for node in series])
        self._accept(series)
        # In a few short trials their mean is most of the signal, so there it is left to the confirming tests.
        if len(lengths) > 1 and series.shape[1] >= SHORT_RECORD:
            self._remove_evoked()
        trends = self._trends()
        if self._remove_shifts(np.max([merit for merit, _ in trends], axis=0)):
            trends = self._trends()
        self._remove_trend(trends)
        if self._remove_cycles():
            self._remove_trend(self._trends())
        if self.has_lone_spikes.any():  # They lose nothing, since a fit would be all that varied in them.
            self._accept(np.where(self.has_lone_spikes[:, None], series, self.series))

    def _accept(self, series: np.ndarray) -> None:
        #: The series without what has been found, and their autoregressions.
        self.series, self.memory = series, autoregressions(series, self.lengths, self.reach)

    def _note(self, family: str, found: np.ndarray) -> bool:
        if found.any():
            self.found[family] = sorted({*self.found.get(family, []), *np.flatnonzero(found).tolist()})
        return bool(found.any())

    def _count_repeated(self, rest: np.ndarray) -> None:
        self.unrepeated *= np.nanvar(rest, axis=1) / (self.memory.variance[:, 0] + 1e-300)

    def _merit(
        self, rest: np.ndarray, size: int, searched: float = 0.0, within_trials: bool = True
    ) -> np.ndarray:
        """For each node, twice the log likelihood gained by the fit that leaves `rest`, less its price.

        The fit has `size` numbers and was the best of exp(`searched`). Two own lags screen it cheaply; a
        node that passes is judged with as many as it needs, since a long memory can imitate the clock.
        """
        before, after = self.memory, autoregressions(rest, self.lengths, 2)
        samples, share = before.samples[:, 2], np.minimum(size / np.maximum(before.samples[:, 0], 1), 0.99)
        chance = (special.chdtri(size, self.level) - size) / np.sqrt(1 - share) - samples * np.log1p(-share)
        gain = before.samples[:, [1, 1, 2]] * np.log(
            (before.variance[:, :3] + 1e-20) / (after.variance + 1e-20)
        )
        gain -= (chance + 2 * searched)[:, None]
        merit = np.full(len(rest), -np.inf)
        if (hopeful := (gain[:, 2] > 0) & (samples > 10) & (share < 0.6) & ~self.has_lone_spikes).any():
            deep = autoregressions(rest[hopeful], self.lengths, self.reach)
            own_past = order_merits(deep).max(axis=1) - order_merits(before)[hopeful].max(axis=1)
            merit[hopeful] = np.minimum(gain[hopeful, 2], gain[hopeful, 0] + own_past)
            if within_trials:
                # The fit cuts a hole in the spectrum that own lags can exploit, the more so if they wander.
                # Among many trials, true baselines look like wandering too, so it is measured after the fit.
                wandering = persistence(deep) if len(self.lengths) > 1 else persistence(before)[hopeful]
                wandering += (1 + wandering) * share[hopeful]  # Nickell's bias
                merit[hopeful] -= size * np.minimum(5 * wandering**2 + 2 * share[hopeful], 5)
        return merit

    def _remove_evoked(self) -> None:
        """The mean over trials at each time within the trial."""
        repeated = np.flatnonzero(self.age < np.sort(self.lengths)[-2])
        order = repeated[np.argsort(self.age[repeated], kind="stable")]
        bounds = np.r_[0, np.bincount(self.age[repeated]).cumsum()]
        rest = self.series.copy()
        rest[:, order] = subtract_fit(self.series.take(order, axis=1), np.ones((1, len(order))), bounds)
        if self._note("evoked response", self._merit(rest, max(len(bounds) - 2, 1), within_trials=False) > 0):
            self.fitted += len(bounds) - 2
            self._count_repeated(rest)
            self._accept(rest)

    def _trends(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Polynomials within each trial: for each degree, every node's merit and the basis."""
        trials, options = len(self.lengths), [(np.full(len(self.series), -np.inf), self.basis)]
        time = 2 * (self.age + 0.5) / np.asarray(self.lengths)[self.trial] - 1
        polynomials = np.polynomial.legendre.legvander(time, max(DEGREES)).T
        # In a few short trials, each one's slope is most of the signal.
        highest = 0 if trials > 1 and len(time) < SHORT_RECORD else self.trial_length / SAMPLES_A_NUMBER
        for degree in (degree for degree in DEGREES if degree <= highest and (degree or trials > 1)):
            basis = np.vstack([polynomials[: degree + 1], self.basis])
            rest = subtract_fit(self.series, basis, self.bounds, self.scratch)
            options.append((self._merit(rest, (degree + 1) * trials - 1), basis))
        return options

    def _remove_trend(self, trends: list[tuple[np.ndarray, np.ndarray]]) -> None:
        merits = np.array([merit for merit, _ in trends])
        if (found := merits.max(axis=0) > 0).any():
            # Akaike's penalty chooses among the degrees that pass.
            sizes = len(self.lengths) * np.array([[len(basis)] for _, basis in trends])
            basis = trends[np.where(merits > 0, merits - sizes, -np.inf).argmax(axis=0).max()][1]
            self._note("trial baselines" if len(basis) == len(self.basis) + 1 else "trend", found)
            self._remove(basis)

    def _remove(self, basis: np.ndarray) -> None:
        self.fitted += (len(basis) - len(self.basis)) * len(self.lengths)
        self.basis = basis
        self._accept(subtract_fit(self.series, basis, self.bounds))

    def _remove_shifts(self, rival: np.ndarray) -> bool:
        """Cut each node where that explains most, again and again; keep the cuts that beat any trend."""
        most = min(MOST_SHIFTS, self.trial_length // (2 * SAMPLES_A_NUMBER))
        rest, best, kept = self.scratch, np.maximum(rival, 0), {}
        rest[:] = self.series
        starts = np.zeros(rest.shape, bool)
        for cuts in range(1, most + 1):
            cut_once(rest, starts, max(3, self.trial_length // 50))
            merit = self._merit(rest, cuts, searched=cuts * np.log(rest.shape[1]))
            for node in np.flatnonzero(merit > best).tolist():
                kept[node], best[node] = rest[node].copy(), merit[node]
        if self._note("level shifts", np.isin(np.arange(len(rest)), list(kept))):
            self._accept(np.array([kept.get(node, values) for node, values in enumerate(self.series)]))
        return bool(kept)

    def _remove_cycles(self) -> bool:
        """Sinusoids, with their own amplitude and phase in each trial.

        They are judged together: while some of a season's harmonics remain, the own past has to imitate
        the whole season.
        """
        if not (waves := self._gather_waves()):
            return False
        basis = np.vstack([self.basis, *waves])
        rest = subtract_fit(self.series, basis, self.bounds)
        size, searched = 2 * len(self.lengths) * len(waves), len(waves) * np.log(self.trial_length)
        if found := self._note("cycles", self._merit(rest, size, searched) > 0):
            self._count_repeated(rest)
            self._remove(basis)
        return found

    def _gather_waves(self) -> list[np.ndarray]:
        """A cosine and a sine for each spectral line of any node, sharpest first."""
        length = self.trial_length
        windows = self.bounds[:-1][np.asarray(self.lengths) >= length, None] + np.arange(length)
        sharp = special.gammainccinv(len(windows), self.level / length) / len(windows)
        rest, partial, waves = self.series, self.memory.partial[:, 1], []
        lines: list[tuple[float, float]] = []  # each wave's frequency, and the squares that it explained
        for _ in range(min(MOST_CYCLES, length // SAMPLES_A_NUMBER) if length >= 2 * SAMPLES_A_NUMBER else 0):
            contrast, frequencies = spectral_lines(rest.take(windows, axis=1), partial)
            lined = contrast > sharp
            lined[lined] = np.nanmax(abs(rest[lined]), axis=1) > 1e-5
            if not lined.any():
                break
            node = (contrast * lined).argmax()
            wave = self._sinusoid(rest[[node]], frequencies[node])
            explained = np.nansum(rest[node] ** 2 - subtract_fit(rest[[node]], wave, self.bounds) ** 2)
            # With no noise to hide it, the error of a fit is a line too. Chasing it would never end, and
            # the price of so many waves would keep the real one in every node.
            if any(abs(frequencies[node] - f) * length < 2 and explained < 1e-3 * e for f, e in lines):
                lined[node] = False
                rest, partial = rest[lined], partial[lined]
            else:
                waves.append(wave)
                lines.append((frequencies[node], explained))
                rest, partial = subtract_fit(rest[lined], wave, self.bounds), partial[lined]
        return waves

    def _sinusoid(self, series: np.ndarray, frequency: float) -> np.ndarray:
        """The cosine and sine that fit one node best, within half a bin of `frequency` cycles a sample."""

        def waves(offset: float) -> np.ndarray:
            phase = 2 * np.pi * (frequency + offset / self.trial_length) * self.age
            return np.array([np.cos(phase), np.sin(phase)])

        def left(offset: float) -> float:
            return np.nansum(subtract_fit(series, waves(offset), self.bounds) ** 2)

        return waves(optimize.minimize_scalar(left, bounds=(-0.5, 0.5), method="bounded").x)


def _has_lone_spikes(values: np.ndarray) -> bool:
    """Whether all but a few samples have one value."""
    start = values[: 4 * LONE_SPIKES]  # Enough to rule out most nodes.
    if len(set(start[~np.isnan(start)].tolist())) > LONE_SPIKES + 1:
        return False
    seen = values[~np.isnan(values)]
    return bool(np.count_nonzero(seen != np.median(seen)) <= LONE_SPIKES)
