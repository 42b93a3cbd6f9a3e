"""One weight for each sample: one over the size of the shocks that the nodes have in common.

It is a size which they share that makes false links, and many nodes estimate it well. So this serves for
volatility, growth, loud subjects and holidays alike, and all the targets can share one matrix of products.
Weighted least squares leaves every coefficient as it was.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from effconn.inference import constants
from effconn.inference.prepare import Prepared
from effconn.inference.safeguards import EVENTS, VOLATILITY
from effconn.linear.autoregression import decaying_sums
from effconn.linear.scaling import middle

PRIOR = 0.2  # samples' worth of the usual size in each neighbourhood, so that none has a scale of 0
WITNESSES = 8  # the most nodes that count as independent evidence of a size


class Weights(NamedTuple):
    values: np.ndarray
    names: list[str]  # the safeguards that made them uneven
    excess: float = 0  # what an account without them must pay, in χ², for the comparison to be fair


class Shocks:
    """What a short autoregression leaves of some readings `x`, and how large that is at each sample."""

    def __init__(self, data: Prepared, x: np.ndarray) -> None:
        self.data, self.values = data, data.shocks(x)[0]

    def weights(self, plain: np.ndarray) -> Weights:
        """They follow the `scale`, and also fall in a shared event, where most of the nodes jump together.

        It lasts for two more samples, and for as long as most stay far out in these `plain` readings. Weights
        fall as its square, since what it leaves is no noise, and has the same sign each time.
        """
        data, (scale, names) = self.data, self.scale
        jump = _relative(_in_most(abs(self.values) / scale))
        jump[jump < constants.JUMP * (1 + 2 / max(len(self.values) - 1, 1))] = 1
        far = _in_most(_distances(data, plain) / scale.clip(1))
        far[far < constants.FAR_OUT] = 1
        if EVENTS not in data.safeguards or np.mean(np.maximum(jump, far) ** 2 - 1) <= constants.JUMPS_SHARE:
            return Weights(1 / scale, names)
        # Only the sample before counts as far out: choosing rows by their targets would bias the slopes.
        event = np.vstack([data.lagged(jump).take(range(3)), data.lagged(far).take([1])]).max(axis=0) ** 2
        return Weights(1 / scale / event, [*names, EVENTS], _excess(event[data.is_row], jump[0, data.is_row]))

    @cached_property
    def scale(self) -> tuple[np.ndarray, list[str]]:
        """The mean size of each sample's neighbours, over the neighbourhood that predicts it best.

        That is the whole record, its trial, or the samples just before it, each of which has a safeguard.
        The likelihood is an exponential's.
        """
        data, sizes = self.data, _relative(abs(self.values))
        both = np.array([own.mean(axis=0) for own in (sizes.clip(0, constants.LARGEST_SIZE), sizes > 0)])
        totals, counts = both
        usual = totals.sum() / counts.sum().clip(1) + 1e-300
        options = [(np.zeros_like(both), list[str]())]
        if "subjects" in data.safeguards:
            options.append(
                (np.array([np.bincount(data.trial, row)[data.trial] for row in both]) - both, ["subjects"])
            )
        for memory in constants.SCALE_MEMORIES if VOLATILITY in data.safeguards else ():
            options.append((decaying_sums(both, memory), [VOLATILITY]))
        scales = np.array([(total + PRIOR * usual) / (count + PRIOR) for (total, count), _ in options])
        misfits = min(len(sizes), WITNESSES) * (np.log(scales) @ counts + 1 / scales @ totals)
        misfits[0] -= constants.UNEVEN_COST
        return scales[best := misfits.argmin()] / np.median(scales[best]), options[best][1]


def _distances(data: Prepared, x: np.ndarray) -> np.ndarray:
    """Of each predicted node from its median, in its last reading, which ranks have not tamed; 0 in a gap."""
    last = [data.own_readings[node][-1] for node in data.node[data.predicted]]
    medians = middle(x[last].compress(data.is_near, axis=1))
    return abs(x[last] - medians[:, None]) * (data.is_present[last] & data.is_near)


def _excess(event: np.ndarray, jump: np.ndarray) -> float:
    """By how much weights of 1 / `event` overstate -2 ln likelihood, since they all but drop their rows.

    A fair likelihood takes those rows to be as predictable as the others, but for the jump that begins each
    event, which is a shock of its own size. So a source that foretells the jumps can beat the weights.
    """
    onsets = jump[(jump > 1) & (np.roll(event, 1) == 1)]
    if not len(onsets):  # They were under way from the start, so nothing foretells them.
        return np.inf
    return np.log(event**2 * np.mean(event**-2)).sum() - np.log(onsets**2).sum()


def _in_most(sizes: np.ndarray) -> np.ndarray:
    """As one row: the `_relative` size that over half of the rows reach."""
    return np.sort(_relative(sizes), axis=0)[None, (len(sizes) - 1) // 2]


def _relative(sizes: np.ndarray) -> np.ndarray:
    """Each row over about the median of its sizes that are not 0: by their logs, which takes no sorting."""
    floor = sizes.mean(axis=1) / 100 + 1e-300
    logs = np.log(np.maximum(sizes / floor[:, None], 1), dtype=np.float32).sum(axis=1, dtype=float)
    return sizes / (1.25 * floor * np.exp(logs / (sizes > 0).sum(axis=1).clip(1)))[:, None]
