"""Compiled fits of functions of time to many series at once, stepping over gaps."""

import numpy as np
from scipy import fft, ndimage, special

from effconn._util.compiled import kernel

NEIGHBOURS = 30  # the frequency bins that a spectral line must stand above


def spectral_lines(segments: np.ndarray, partial: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each node's sharpest spectral peak: its power over the level around it, and its cycles a sample.

    `segments` is (node, trial, time), and `partial` each node's autocorrelation at lag 1.
    """
    segments = segments.astype(np.float32)
    segments[np.isnan(segments)] = 0
    flattened = segments[..., 1:] - partial.astype(np.float32)[:, None, None] * segments[..., :-1]
    flattened -= flattened.mean(axis=2, keepdims=True)
    _, trials, length = segments.shape
    size = fft.next_fast_len(2 * length, real=True)  # two points a bin, so that no line falls between
    spectra = fft.rfft(flattened, size)[..., 4:]  # under two cycles is a trend
    log_power = np.log((spectra.real**2 + spectra.imag**2).sum(axis=1) + np.float32(1e-30))
    # A mean of logs hardly notices the other lines nearby. It falls short of the log mean by a known amount.
    contrast = log_power - ndimage.uniform_filter1d(log_power, 2 * NEIGHBOURS + 1)
    shortfall = np.log(trials) - special.digamma(trials)
    return np.exp(contrast.max(axis=1) - shortfall), (4 + contrast.argmax(axis=1)) / size


def subtract_fit(
    series: np.ndarray, basis: np.ndarray, bounds: np.ndarray, out: np.ndarray | None = None
) -> np.ndarray:
    """Each node less its least-squares fit by the rows of `basis`, fitted anew between successive bounds."""
    rest = np.empty(series.shape) if out is None else out
    _subtract_fit(np.ascontiguousarray(series), np.ascontiguousarray(basis), bounds, rest)
    return rest


@kernel
def _subtract_fit(series: np.ndarray, basis: np.ndarray, bounds: np.ndarray, rest: np.ndarray) -> None:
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
def cut_once(rest: np.ndarray, starts: np.ndarray, shortest: int) -> None:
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
                    if (
                        total * total * count > best * seen * (count - seen)
                        and min(seen, count - seen) >= shortest
                    ):
                        best = total * total * count / (seen * (count - seen))
                        choice = (start, t + 1, stop, total, seen, count)
            start = stop
        start, cut, stop, total, seen, count = choice
        for t in range(start, stop):
            values[t] -= total / seen if t < cut else -total / (count - seen)
        starts[node, cut] = True
