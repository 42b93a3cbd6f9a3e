"""The sums behind a robust test of a slope. Loops take a few passes, where arrays would take forty."""

from typing import NamedTuple

import numpy as np
from scipy import fft

from effconn._util.compiled import compiled

TINY = 1e-150  # so that a row of zeros gives 0, and not NaN


class Scores(NamedTuple):
    """For each regression, with x and y what the other terms leave of its last term and of the target."""

    gain: np.ndarray  # r² / (1 - r²), for the correlation r of x and y
    clipped: np.ndarray  # r², with y clipped
    spikes: np.ndarray  # (Σ x²)² / Σ x⁴, which is k if x is k spikes
    drift: np.ndarray  # the furthest that the running Σ x e strays, over the root of the whole Σ x²e²


def clipped_scores(
    x: np.ndarray, errors: np.ndarray, slopes: np.ndarray, clip: float, floor: float
) -> Scores:
    """From the slopes, their weights x, and the residuals e, which are clipped in place.

    The bound is `clip` times the mean size of y. Squares that add up to less than `floor` are rounding.
    """
    _score(x, errors, np.ascontiguousarray(slopes), clip, floor, figures := np.empty((4, len(x))))
    return Scores(*figures)


@compiled
def _score(
    xs: np.ndarray, errors: np.ndarray, slopes: np.ndarray, clip: float, floor: float, figures: np.ndarray
) -> None:
    for i in range(len(xs)):
        x, e = xs[i], errors[i]
        xx, ee, fourth, size = TINY, 0.0, TINY, 0.0
        for t in range(len(x)):
            xx, ee, fourth = xx + x[t] ** 2, ee + e[t] ** 2, fourth + x[t] ** 4
        step = slopes[i] / xx if slopes[i] == slopes[i] else 0.0  # y = e + step × x
        for t in range(len(x)):
            e[t] *= ee > floor
            size += abs(e[t] + step * x[t])
        bound = clip * size / len(x)
        xy, yy, running, furthest, spread = 0.0, floor, 0.0, 0.0, TINY
        for t in range(len(x)):
            y = min(max(e[t] + step * x[t], -bound), bound)
            e[t] = min(max(e[t], -bound), bound)
            xy, yy = xy + x[t] * y, yy + y * y
            running, spread = running + x[t] * e[t], spread + (x[t] * e[t]) ** 2
            furthest = max(furthest, abs(running))
        figures[0, i], figures[1, i] = step**2 * xx / (ee + floor), xy**2 / xx / yy
        figures[2, i], figures[3, i] = xx**2 / fourth, furthest / spread**0.5


def overlaps(x: np.ndarray, errors: np.ndarray, slowest: int) -> np.ndarray:
    """Three figures for each row of x, and the same or the only row of errors e.

    They are n Σ x²e² / (Σ x² Σ e²) over the n errors that are not 0; the same for their periodograms; and
    the share of x's power that lies in the `slowest` few frequencies.
    """
    both = np.zeros((len(x) + len(errors), fft.next_fast_len(x.shape[1], real=True)))
    np.concatenate([x, errors], out=both[:, : x.shape[1]])
    _overlap(both, np.fft.rfft(both), slowest, figures := np.empty((3, len(x))))
    return figures


@compiled
def _overlap(both: np.ndarray, waves: np.ndarray, slowest: int, figures: np.ndarray) -> None:
    count = figures.shape[1]
    for i in range(count):
        j = count + i % (len(both) - count)
        xx, ee, shared, seen = TINY, TINY, 0.0, 0.0
        for t in range(both.shape[1]):
            a, b = both[i, t] ** 2, both[j, t] ** 2
            xx, ee, shared, seen = xx + a, ee + b, shared + a * b, seen + (b > 0)
        figures[0, i] = seen * shared / xx / ee
        xx, ee, shared, slow = TINY, TINY, 0.0, 0.0
        for f in range(waves.shape[1]):
            u, v = waves[i, f], waves[j, f]
            a, b = u.real**2 + u.imag**2, v.real**2 + v.imag**2
            xx, ee, shared, slow = xx + a, ee + b, shared + a * b, slow + a * (f < slowest)
        figures[1, i], figures[2, i] = waves.shape[1] * shared / xx / ee, slow / xx
