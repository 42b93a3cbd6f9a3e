"""The rival of a link between events: a drive that both nodes share.

No source acts backwards in time. So a cross-correlogram that is not flat where the source comes *after* the
target shows a shared drive, or a link the other way. A drive's mark is smooth, and a rhythm's repeats. Where
either shows, in the pair or throughout the network, a link must stand out from the lags on both sides of it,
as against jittered spikes (Amarasingham et al., 2012), and from the same lags a period away.
"""

from typing import Any, NamedTuple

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


class NegativeLags(NamedTuple):
    """What one target's correlograms show at negative lags, for each of its possible sources."""

    p: np.ndarray  # that it is flat, or shows only a link the other way
    power: np.ndarray  # its periodogram, in which noise has mean 1


def negative_lags(round_: EventRound, sources: np.ndarray) -> NegativeLags:
    model, total = round_.model, round_.total
    lags = np.arange(-model.reach, 1)
    spans = [*STRETCHES, (-model.reach, -model.max_lag - 1), *zip(lags, lags)]
    counts = round_.counts([model.events[node] for node in sources], np.array(spans))
    near, far, each, zero = np.split(counts, [len(STRETCHES), len(STRETCHES) + 1, -1], axis=2)
    # A drive is highest at lag 0. What stands above that is a link the other way.
    is_reverse = (beyond(near, zero, np.sign(near[0] - near[1])) < np.log(LEVEL)).any(axis=1, keepdims=True)
    log_p = np.hstack([np.where(is_reverse, 0, log_tail(near, total)), log_tail(far, total)])
    z = (each[0] - each[1]) / np.sqrt(each[1].mean(axis=1, keepdims=True) + 1e-30)
    z = (z - z.mean(axis=1, keepdims=True)) / np.maximum(z.std(axis=1, keepdims=True), 1)
    power = periodogram(z, OVERSAMPLING * model.reach) / model.reach
    return NegativeLags(np.exp(log_p.min(axis=1)) * log_p.shape[1], power.astype(np.float32))


def drives_of(backward: list[NegativeLags]) -> np.ndarray:
    """For each pair in turn: 0 if they share no drive, 1 for a smooth one, or else its period in lags."""
    p, power = map(np.concatenate, zip(*backward))
    is_shared = (p < PAIR_LEVEL) | (
        special.bdtrc(np.sum(p < COUNTED_LEVEL) - 1, len(p), COUNTED_LEVEL) < LEVEL
    )
    periods = _period(power, 1)
    periods = np.where(periods, periods, _period(power.sum(axis=0), len(p)))
    return np.maximum(is_shared, periods)


def against(round_: EventRound, node: int, drive: int, sign: float, clumping: float) -> dict[str, np.ndarray]:
    """For each thing that a link must stand out from: the reason to give, and ln p of every span on offer."""
    model = round_.model
    spans = model.spans[model.offered]
    (first, last), flank = spans.T, np.maximum(np.ptp(spans, axis=1) + 1, FLANK)
    sides = {}
    if drive:
        sides[SMOOTH] = [np.c_[first - flank, first - 1], np.c_[last + 1, last + flank]]
    if drive > 1:
        sides[REPEATS.format(drive)] = [spans - drive, spans + drive]
    own, found = round_.of_node(node)[:, 1:] / clumping, {}
    for reason, both in sides.items():
        around = round_.counts([model.events[node]], np.vstack(both)).reshape(2, 2, -1).sum(axis=1)
        found[reason] = beyond(own, around / clumping, sign)
    return found


def beyond(ours: Any, theirs: Any, sign: Any) -> np.ndarray:
    """ln p that our O / E is as far past theirs, this way, by chance: binomial, given the joint count."""
    both = ours[0] + theirs[0]
    share = both * ours[1] / np.maximum(ours[1] + theirs[1], 1e-30)
    return np.where(np.sign(ours[0] - share) == sign, log_tail(np.array([ours[0], share]), both), 0.0)


def _period(power: np.ndarray, summed: int) -> np.ndarray:
    """Where a sum of so many periodograms has a clear peak, of two cycles or more within the lags."""
    lags, slowest = 2 * (power.shape[-1] - 1) // OVERSAMPLING, 2 * OVERSAMPLING
    peak = slowest + power[..., slowest - 1 :].argmax(axis=-1) - 1
    height = power[..., slowest - 1 :].max(axis=-1)
    # A drive's power only falls, so it is highest at the slowest frequency.
    is_clear = (special.gammaincc(summed, height) < LEVEL / lags) & (peak >= slowest)
    return np.where(is_clear, np.rint(OVERSAMPLING * lags / peak), 0).astype(int)
