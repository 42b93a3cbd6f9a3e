"""Remove what time alone explains: level shifts, trends, trial baselines, evoked responses and cycles.

Two nodes that follow the same calendar predict each other without any link. Each family of functions
is judged by one rule: is a node more predictable from its last two values once the fit is subtracted, by
more than chance and the fit's size would give? A random walk looks trending but fails this rule.
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft, optimize, special

from effconn.columns import trial_and_age
from effconn.compiled import kernel
from effconn.safeguards.background import SHORT_RECORD, autoregressions, typical_length

DEGREES = (0, 1, 2, 4, 8)
MOST_SHIFTS = 8
MOST_CYCLES = 12
NEAR, FAR = 3, 18  # a spectral line is compared with the frequencies this many bins away


class Clock:
    """Finds and subtracts functions of time from (node, time) series.

    A function found in one node is subtracted from all, which leaves their linear relations as they
    were. Level shifts are too many for that: each node that `may_shift` loses only its own.
    """

    def __init__(self, series: np.ndarray, lengths: Sequence[int], may_shift: np.ndarray) -> None:
        self.lengths, self.bounds = lengths, np.r_[0, np.cumsum(lengths)]
        self.trial, self.age = trial_and_age(lengths)
        #: For each family, the nodes in which it was found.
        self.found: dict[str, list[int]] = {}
        #: How many numbers were fitted to each node, level shifts aside.
        self.fitted = 0
        self.basis = np.empty((0, series.shape[1]))  # fitted within each trial
        self.surprise = np.log(200 * len(series))  # nats of evidence that chance gives in 1 recording of 200
        self._accept(series)
        if len(lengths) > 1 and series.shape[1] >= SHORT_RECORD:
            self._remove_evoked()
        trends = self._trends()
        if self._remove_shifts(may_shift, np.max([merit for merit, _ in trends], axis=0)):
            trends = self._trends()
        self._remove_trend(trends)
        if self._remove_cycles():
            self._remove_trend(self._trends())

    def _accept(self, series: np.ndarray) -> None:
        self.series, self.memory = series, autoregressions(series, self.lengths, 2)

    def _note(self, family: str, found: np.ndarray) -> bool:
        if found.any():
            self.found[family] = sorted({*self.found.get(family, []), *np.flatnonzero(found).tolist()})
        return bool(found.any())

    def _merit(self, rest: np.ndarray, size: int, nodes: slice | np.ndarray = slice(None)) -> np.ndarray:
        """For each node, the gain in twice the log likelihood from a fit of `size` numbers, less its price."""
        after = autoregressions(rest, self.lengths, 2)
        samples, total = after.samples[:, 2], np.maximum(after.samples[:, 0], 1)
        kept = np.maximum(1 - size / total, 1e-9)
        with np.errstate(divide="ignore", invalid="ignore"):
            gain = samples * np.log(self.memory.variance[nodes, 2] * kept / after.variance[:, 2])
        # Any slow function fits a wandering series better than it fits noise.
        wandering = np.clip(1 - (1 - after.partial[:, 1]) * (1 - after.partial[:, 2]), 0, 1)
        price = 2 * np.sqrt(size * self.surprise / kept) + 2 * self.surprise + 3 * wandering**2 * size
        return np.where(
            (samples > 10) & (kept > 0.4) & ~np.isnan(gain), np.minimum(gain, 1e9) - price, -np.inf
        )

    def _remove_evoked(self) -> None:
        """The mean over trials at each time within the trial."""
        repeated = np.flatnonzero(self.age < np.sort(self.lengths)[-2])
        order = repeated[np.argsort(self.age[repeated], kind="stable")]
        bounds = np.r_[0, np.bincount(self.age[repeated]).cumsum()]
        rest = self.series.copy()
        rest[:, order] = subtract_fit(self.series.take(order, axis=1), np.ones((1, len(order))), bounds)
        if self._note("evoked response", self._merit(rest, len(bounds) - 2) > 0):
            self.fitted += len(bounds) - 2
            self._accept(rest)

    def _trends(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Polynomials within each trial: for each degree, every node's merit and the basis."""
        trials, options = len(self.lengths), []
        time = 2 * (self.age + 0.5) / np.asarray(self.lengths)[self.trial] - 1
        polynomials = np.polynomial.legendre.legvander(time, max(DEGREES)).T
        for degree in DEGREES:
            basis, size = np.vstack([polynomials[: degree + 1], self.basis]), (degree + 1) * trials - 1
            affordable = 12 * degree <= typical_length(self.lengths) and (
                trials == 1 or len(time) >= SHORT_RECORD
            )
            if size and affordable:
                options.append((self._merit(subtract_fit(self.series, basis, self.bounds), size), basis))
        return options or [(np.full(len(self.series), -np.inf), self.basis)]

    def _remove_trend(self, trends: list[tuple[np.ndarray, np.ndarray]]) -> None:
        merits = np.array([merit for merit, _ in trends])
        if (found := merits.max(axis=0) > 0).any():
            basis = trends[merits.argmax(axis=0)[found].max()][1]
            self._note("trial baselines" if len(basis) == len(self.basis) + 1 else "trend", found)
            self._remove(basis)

    def _remove(self, basis: np.ndarray) -> None:
        self.fitted += (len(basis) - len(self.basis)) * len(self.lengths)
        self.basis = basis
        self._accept(subtract_fit(self.series, basis, self.bounds))

    def _remove_shifts(self, may_shift: np.ndarray, rival: np.ndarray) -> bool:
        """Cut each node where that explains most, again and again; keep the cuts that beat any trend."""
        nodes = np.flatnonzero(may_shift)
        rest, best, series = self.series[nodes], np.maximum(rival[nodes], 0), self.series.copy()
        starts, found = np.zeros(rest.shape, bool), np.zeros(len(series), bool)
        for cuts in range(1, MOST_SHIFTS + 1):
            _cut(rest, starts)
            merit = self._merit(rest, cuts, nodes) - 2 * cuts * np.log(
                rest.shape[1]
            )  # the price of the places
            better = merit > best
            series[nodes[better]], found[nodes[better]], best[better] = rest[better], True, merit[better]
        if self._note("level shifts", found):
            self._accept(series)
        return bool(found.any())

    def _remove_cycles(self) -> bool:
        """Sinusoids, strongest first, with their own amplitude and phase in each trial."""
        length, nodes = typical_length(self.lengths), np.arange(len(self.series))
        windows = self.bounds[:-1][np.asarray(self.lengths) >= length, None] + np.arange(length)
        for _ in range(MOST_CYCLES if length >= 3 * FAR else 0):
            contrast, frequencies = _spectral_lines(
                self.series[nodes], self.memory.partial[nodes, 1], windows
            )
            chance = special.fdtrc(2 * len(windows), 2 * len(windows) * (FAR - NEAR) * 2, contrast)
            lined = chance * length < np.exp(-self.surprise)
            if not lined.any():
                break
            strongest = contrast.argmax()
            basis = np.vstack([self.basis, self._sinusoid(nodes[strongest], frequencies[strongest], length)])
            merit = self._merit(subtract_fit(self.series, basis, self.bounds), 2 * len(self.lengths))
            if self._note("cycles", merit > 0):
                self._remove(basis)
            else:
                lined[strongest] = False
            if not len(nodes := nodes[lined]):
                break
        return "cycles" in self.found

    def _sinusoid(self, node: int, frequency: float, length: int) -> np.ndarray:
        """The sine and cosine that fit this node best, within half a bin of `frequency` (cycles a sample)."""

        def waves(offset: float) -> np.ndarray:
            phase = 2 * np.pi * (frequency + offset / length) * self.age
            return np.array([np.cos(phase), np.sin(phase)])

        def left(offset: float) -> float:
            rest = subtract_fit(self.series[[node]], np.vstack([self.basis, waves(offset)]), self.bounds)
            return autoregressions(rest, self.lengths, 1).variance[0, 1]

        return waves(optimize.minimize_scalar(left, bounds=(-0.5, 0.5), method="bounded").x)


def _spectral_lines(
    series: np.ndarray, partial: np.ndarray, windows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's sharpest spectral peak: its power over that of its neighbours, and its frequency."""
    segments = np.nan_to_num(series.astype(np.float32)[:, windows], copy=False)
    flattened = segments[..., 1:] - partial.astype(np.float32)[:, None, None] * segments[..., :-1]
    flattened -= flattened.mean(axis=2, keepdims=True)
    size = fft.next_fast_len(
        2 * windows.shape[1], real=True
    )  # two points a bin, so that no line falls between
    spectra = fft.rfft(flattened, size)
    contrast, places = _sharpest_peaks((spectra.real**2 + spectra.imag**2).sum(axis=1))
    return contrast, places / size


@kernel
def _sharpest_peaks(power: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    contrast, places = np.zeros(len(power)), np.zeros(len(power))
    last, near, far = power.shape[1] - 1, 2 * NEAR, 2 * FAR
    for node in range(len(power)):
        sums = np.zeros(last + 2)
        for f in range(last + 1):
            sums[f + 1] = sums[f] + power[node, f]
        for f in range(near, last + 1):
            low, high = max(f - far, 0), min(f + far, last) + 1
            below, above = f - near + 1, min(f + near, high)
            around = (sums[below] - sums[low] + sums[high] - sums[above]) / (below - low + high - above)
            if power[node, f] > contrast[node] * around > -1:
                contrast[node], places[node] = power[node, f] / (around + 1e-30), f
    return contrast, places


@kernel
def subtract_fit(series: np.ndarray, basis: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """Each node less its least-squares fit by the rows of `basis`, fitted anew between successive bounds."""
    rest = np.empty_like(series)
    for block in range(len(bounds) - 1):
        start, stop = bounds[block], bounds[block + 1]
        whole = _orthonormal(basis[:, start:stop], np.zeros(stop - start))
        for node in range(len(series)):
            values, left, gaps = series[node, start:stop], rest[node, start:stop], 0
            for t in range(len(left)):
                left[t] = values[t] if values[t] == values[t] else 0.0
                gaps += values[t] != values[t]
            units = _orthonormal(basis[:, start:stop], values) if gaps else whole
            for j in range(len(units)):
                _project_out(left, units[j])
            for t in range(len(left) if gaps else 0):
                left[t] += 0.0 * values[t]
    return rest


@kernel
def _orthonormal(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Gram-Schmidt over the samples where `values` is not NaN. A redundant row becomes zero."""
    units = np.empty(basis.shape)
    for i in range(len(units)):
        for t in range(len(values)):
            units[i, t] = basis[i, t] if values[t] == values[t] else 0.0
        for j in range(i):
            _project_out(units[i], units[j])
        square = 0.0
        for t in range(len(values)):
            square += units[i, t] ** 2
        scale = 1 / np.sqrt(square) if square > 1e-12 else 0.0
        for t in range(len(values)):
            units[i, t] *= scale
    return units


@kernel
def _project_out(vector: np.ndarray, unit: np.ndarray) -> None:
    along = 0.0
    for t in range(len(vector)):
        along += vector[t] * unit[t]
    for t in range(len(vector)):
        vector[t] -= along * unit[t]


@kernel
def _cut(rest: np.ndarray, starts: np.ndarray) -> None:
    """Cut each node once more, in place. Its pieces, marked in `starts`, have mean 0 before and after."""
    length = rest.shape[1]
    for node in range(len(rest)):
        values, best, choice, start = rest[node], 0.0, (0, 0, 0, 0.0, 1, 2), 0
        while start < length:
            stop, count = start, 0
            while stop < length and (stop == start or not starts[node, stop]):
                stop, count = stop + 1, count + (values[stop] == values[stop])
            total, seen = 0.0, 0
            for t in range(start, stop - 1):
                if values[t] == values[t]:
                    total, seen = total + values[t], seen + 1
                    if total * total * count > best * seen * (count - seen) and 1 < seen < count - 1:
                        best = total * total * count / (seen * (count - seen))
                        choice = (start, t + 1, stop, total, seen, count)
            start = stop
        start, cut, stop, total, seen, count = choice
        for t in range(start, stop):
            values[t] -= total / seen if t < cut else -total / (count - seen)
        starts[node, cut] = True
