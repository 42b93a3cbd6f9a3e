"""The rival of a link between events: a drive that both nodes share.

No source acts backwards in time. So a cross-correlogram that is not flat where the source comes *after* the
target shows a shared drive, or a link the other way. A drive's mark is smooth, and a rhythm's repeats. Where
either shows, in the pair or throughout the network, a link must stand out from the lags on both sides of it,
as against jittered spikes (Amarasingham et al., 2012), and from the same lags a period away.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

from effconn.estimators.poisson import EventRound, log_tail
from effconn.linear.bands import periodogram

# All of these are conventions.
PAIR_LEVEL = 0.2  # Loose, since a drive that is granted in error costs only a little power.
LEVEL = 0.01  # the level for all else: a rhythm, a link the other way, a drive throughout the network
COUNTED_LEVEL = 0.05  # the pairs under this are counted, for a binomial test of the whole network
FLANK = 4  # the fewest lags on each side, so that their own noise is small
OVERSAMPLING = 8  # frequencies for each that the lags resolve, to place a period within a lag
STRETCHES = [(-reach, -1) for reach in (2, 8, 32)]  # of negative lags, for narrow drives and for wide
SMOOTH = "It can be explained by a drive that both share: it doesn't stand out from the lags on either side."
REPEATS = "It can be explained by a rhythm that both share: it repeats every {} lags."


def negative_lags(round_: EventRound, sources: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each source, the p that its correlogram is flat there, or shows only a link the other way; and its
    periodogram, in which noise has mean 1.
    """
    model, reach = round_.model, round_.model.reach
    spans = [*STRETCHES, (-reach, -model.max_lag - 1), *((lag, lag) for lag in range(-reach, 1))]
    counts = round_.counts([model.events[node] for node in sources], np.array(spans))
    wide, (observed, expected), zero = np.split(counts, [len(STRETCHES) + 1, -1], axis=2)
    near, log_p = wide[..., :-1], log_tail(wide, round_.total)
    # A drive is highest at lag 0. What stands above that is a link the other way.
    log_p[beyond(near, zero, np.sign(near[0] - near[1])).min(axis=1) < np.log(LEVEL), :-1] = 0
    excess = (observed - expected).T
    variance = np.maximum(excess.var(axis=0), expected.mean(axis=1)) + 1e-30
    power = periodogram(((excess - excess.mean(axis=0)) / np.sqrt(variance * reach)).T, OVERSAMPLING * reach)
    return np.exp(log_p.min(axis=1)) * log_p.shape[1], power.astype(np.float32)


def drives_of(backward: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """From each target's `negative_lags`, for each pair in turn: 0 if they share no drive, 1 for a smooth
    one, or else its period in lags.
    """
    p, power = map(np.concatenate, zip(*backward))
    is_widespread = special.bdtrc(np.sum(p < COUNTED_LEVEL) - 1, len(p), COUNTED_LEVEL) < LEVEL
    periods = _period(power, 1)
    periods[periods == 0] = _period(power.sum(axis=0), len(p))
    return np.maximum((p < PAIR_LEVEL) | is_widespread, periods)


def controls(spans: np.ndarray, drive: int) -> Iterator[tuple[str, list[np.ndarray]]]:
    """For each thing that a link must stand out from: the reason to give, and two spans for each of these."""
    first, last = spans.T
    flank = np.maximum(last - first + 1, FLANK)
    if drive:
        yield SMOOTH, [np.c_[first - flank, first - 1], np.c_[last + 1, last + flank]]
    if drive > 1:
        yield REPEATS.format(drive), [spans - drive, spans + drive]


def beyond(ours: Any, theirs: Any, sign: Any) -> np.ndarray:
    """ln p that our O / E is as far past theirs, this way, by chance: binomial, given the joint count."""
    both = ours[0] + theirs[0]
    share = both * ours[1] / np.maximum(ours[1] + theirs[1], 1e-30)
    log_p = log_tail(np.stack(np.broadcast_arrays(ours[0], share)), both)
    return log_p * (np.sign(ours[0] - share) == sign)


def _period(power: np.ndarray, summed: int) -> np.ndarray:
    """Where a sum of so many periodograms has a clear peak, of two cycles or more within the lags."""
    lags, slowest = 2 * (power.shape[-1] - 1) // OVERSAMPLING, 2 * OVERSAMPLING - 1
    power = power[..., slowest:]
    peak = power.argmax(axis=-1)
    # A drive's power only falls, so it is highest at the slowest frequency.
    is_clear = (special.gammaincc(summed, power.max(axis=-1)) < LEVEL / lags) & (peak > 0)
    return np.rint(OVERSAMPLING * lags / (slowest + peak)).astype(int) * is_clear
