"""Moments at which many nodes move at once. They are found once, for all the targets' rivals."""

from typing import NamedTuple

import numpy as np
from scipy import special

from effconn.data.columns import Columns
from effconn.linear.blocks import running_sums

MOST_SHIFTS = 32  # a budget of time
SAMPLES_A_SHIFT = 24  # the fewest; a convention, so that steps cannot trace a signal
ROWS = 2000  # enough to know a correlation to about 0.02


class Shifts(NamedTuple):
    times: np.ndarray  # the first sample after each, in the order found
    shares: np.ndarray  # (shift, channel): the part in finding it of each channel, and of those like it


class Cut(NamedTuple):
    """The best shift between `start` and `stop`."""

    merit: float
    time: int
    start: int
    stop: int
    parts: np.ndarray  # each channel's, in proportion


def shared_shifts(numbers: Columns) -> Shifts:
    """Binary segmentation (Scott and Knott, 1974): cut where the channels' levels differ most on either side.

    A cut's merit is the squares that a step there would explain, CUSUM² / (k (1 - k / n)), over all channels.
    """
    series = numbers.take(np.arange(numbers.nodes))
    series[np.isnan(series)] = 0
    samples = series.shape[1]
    sums = np.zeros((len(series), samples + 1), np.float32)
    sums[:, 1:] = running_sums(series)
    changes = np.diff(series)
    counts = np.arange(1, samples, dtype=np.float32)

    def best_cut(start: int, stop: int) -> Cut:
        before = counts[: stop - start - 1]
        share, first = before / (stop - start), sums[:, start, None]
        excess = sums[:, start + 1 : stop] - first
        excess -= (sums[:, stop, None] - first) * share
        merit = np.square(excess, out=excess).sum(axis=0) / (before * (1 - share))
        cut = int(merit.argmax())
        return Cut(merit.item(cut), start + 1 + cut, start, stop, excess[:, cut].copy())

    # Half the mean squared change is the noise's variance, whatever the shifts.
    by_chance = special.chdtri(len(series), 1 / samples) * np.vdot(changes, changes) / changes.size / 2
    times: list[int] = []
    pending, shares = [best_cut(0, samples)], []
    while pending and len(times) < min(MOST_SHIFTS, samples // SAMPLES_A_SHIFT):
        merit, time, start, stop, parts = pending.pop(
            max(range(len(pending)), key=lambda i: pending[i].merit)
        )
        if merit < by_chance:
            break
        times.append(time)
        shares.append(parts / parts.sum())
        pending += [best_cut(a, b) for a, b in [(start, time), (time, stop)] if b - a > 1]
    # Channels whose changes go together are not independent witnesses.
    return Shifts(np.array(times), np.reshape(shares, (-1, len(series))) @ _correlations(changes) ** 2)


def shared_shocks(numbers: Columns, nodes: int) -> np.ndarray:
    """The size of a shock that the first `nodes` channels share, at the samples where it is beyond chance."""
    now, before = (numbers.take(numbers.at(np.arange(nodes), lag)) for lag in (0, 1))
    now[np.isnan(now)] = before[np.isnan(before)] = 0
    shocks = now - before * (np.vecdot(now, before) / (np.vecdot(before, before) + 1e-300))[:, None]
    shocks *= (now != 0) & (before != 0)
    # The scale is the median's, but no less than a third of the plain one, for nodes that seldom move.
    middle = shocks.shape[1] // 2
    robust = np.partition(abs(shocks), middle)[:, middle] / special.ndtri(0.75)
    shocks /= np.maximum(robust, np.sqrt(np.vecdot(shocks, shocks) / shocks.shape[1]) / 3)[:, None] + 1e-300
    squares = shocks**2
    # Without the largest, so that one node's own pulse is no shared event.
    rest = squares.sum(axis=0) - squares.max(axis=0)
    # Satterthwaite's (1946) χ², since ordinary shocks may be correlated too.
    scale = max(np.sum(_correlations(shocks) ** 2) / nodes, 1)
    hit = rest > scale * special.chdtri(max(nodes - 1, 1) / scale, 1 / shocks.shape[1])
    sizes = np.zeros(shocks.shape[1])
    if hit.any():
        sizes[hit] = np.linalg.svd(shocks[:, hit], full_matrices=False)[2][0] * hit.sum() ** 0.5
    return sizes


def _correlations(series: np.ndarray) -> np.ndarray:
    """Between rows of mean 0, on some of their samples, and clipped so that a few events do not decide."""
    some = series[:, :: -(-series.shape[1] // ROWS)]
    limit = 2 * some.std(axis=1, keepdims=True)
    clipped = some.clip(-limit, limit)
    clipped /= np.linalg.norm(clipped, axis=1, keepdims=True) + 1e-300
    correlations = clipped @ clipped.T
    np.fill_diagonal(correlations, 1)
    return correlations
