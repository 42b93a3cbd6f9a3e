"""Nodes that wrap round a circle, such as a phase or a wind's direction.

A line through such a node's own past cannot predict its jump at the seam. A node that it drives can, a
little, and so would seem to be its source. So what is predicted of an angle is its step.
"""

from collections.abc import Sequence

import numpy as np

from effconn.data.columns import trial_and_age
from effconn.linear.autoregression import CLEAR, autoregressions

USUAL, LONG = 0.9, 0.99  # quantiles of the steps: the seam is within the first, and crossings the second
STEADY = 0.5  # the least mean resultant length of an angle's steps: a spread of 67°; a convention


def turn_of(series: np.ndarray, lengths: Sequence[int]) -> float:
    """2π or 360, if the node is likelier as steps round such a circle than along a line; or else 0."""
    low, high = np.fmin.reduce(series), np.fmax.reduce(series)
    for turn in (2 * np.pi, 360.0):
        edge = 1.001 * turn  # π may have been rounded up.
        if high - low < turn / 2 or not ((low >= 0 and high <= edge) or max(-low, high) <= edge / 2):
            continue
        plain = _differences(series, lengths)
        plain = plain[~np.isnan(plain)]
        # Whole numbers from 0 to 6 are ratings.
        if not len(plain) or not (turn == 360 or (plain != np.rint(plain)).any()):
            continue
        steadiness, drift = _mean_step(plain, turn)
        if steadiness <= STEADY or not _crosses_the_seam(plain, turn, turn - (high - low)):
            continue
        on_line = autoregressions(series[None], lengths, 1).variance[0, 1]
        on_circle = np.mean(_shortest(plain - drift, turn) ** 2)
        if on_line > on_circle * np.exp(CLEAR / len(plain)):
            return turn
    return 0


def _crosses_the_seam(plain: np.ndarray, turn: float, seam: float) -> bool:
    """Whether ordinary steps lead from the top of the range to its bottom, unlike a spike's or a switch's."""
    crosses, arcs = abs(plain) > turn / 2, abs(_shortest(plain, turn))
    if crosses.all() or not crosses.any():
        return False
    usual, long = np.quantile(arcs[~crosses], [USUAL, LONG])
    return bool(seam <= usual and np.median(arcs[crosses]) <= long)


def steps(series: np.ndarray, lengths: Sequence[int], turn: float) -> np.ndarray:
    """Each step less the mean one, the short way round. A trial's first is 0, since it is never a target."""
    plain = _differences(series, lengths)
    centred = _shortest(plain - _mean_step(plain[~np.isnan(plain)], turn)[1], turn)
    return np.where((trial_and_age(lengths)[1] == 0) & ~np.isnan(series), 0, centred)


def _differences(series: np.ndarray, lengths: Sequence[int]) -> np.ndarray:
    plain = np.diff(series, prepend=np.nan)
    plain[np.cumsum(lengths)[:-1]] = np.nan
    return plain


def _mean_step(plain: np.ndarray, turn: float) -> tuple[float, float]:
    """The mean resultant's length and direction."""
    mean = np.exp(2j * np.pi / turn * plain).mean()
    return abs(mean), np.angle(mean) * turn / (2 * np.pi)


def _shortest(arcs: np.ndarray, turn: float) -> np.ndarray:
    return arcs - turn * np.rint(arcs / turn)
