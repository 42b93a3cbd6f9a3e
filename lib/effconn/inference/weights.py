"""One weight for each sample: one over the size of the shocks that the nodes have in common.

It is a size which they share that makes false links, and many nodes estimate it well. So this serves for
volatility, growth, loud subjects and holidays alike, and all the targets can share one matrix of products.
Weighted least squares leaves every coefficient as it was.
"""

from functools import cached_property

import numpy as np

from effconn.inference import constants
from effconn.inference.prepare import Prepared
from effconn.inference.safeguards import EVENTS, VOLATILITY
from effconn.linear.autoregression import decaying_sums

PRIOR = 0.2  # samples' worth of the usual size in each neighbourhood, so that none has a scale of 0
WITNESSES = 8  # the most nodes that count as independent evidence of a size


class Shocks:
    """What a short autoregression leaves of some readings `x`, and how large that is at each sample."""

    def __init__(self, data: Prepared, x: np.ndarray) -> None:
        self.data, self.values = data, data.shocks(x)[0]

    def weights(self) -> tuple[np.ndarray, list[str]]:
        """The weights, and the safeguards that made them uneven.

        They follow the `scale`, and also fall where most of the nodes jump together, and just after. They
        fall as the jump's square, since what it leaves is no noise, and has the same sign each time.
        """
        (scale, names), others = self.scale, len(self.values) - 1
        jump = _relative(np.sort(_relative(abs(self.values) / scale), axis=0)[None, others // 2])
        jump[jump < constants.JUMP * (1 + 2 / max(others, 1))] = 1
        if EVENTS in self.data.safeguards and np.mean(jump**2 - 1) > constants.JUMPS_SHARE:
            return 1 / scale / self.data.lagged(jump).take(range(3)).max(axis=0) ** 2, [*names, EVENTS]
        return 1 / scale, names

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


def _relative(sizes: np.ndarray) -> np.ndarray:
    """Each row over about the median of its sizes that are not 0: by their logs, which takes no sorting."""
    floor = sizes.mean(axis=1) / 100 + 1e-300
    logs = np.log(np.maximum(sizes / floor[:, None], 1), dtype=np.float32).sum(axis=1, dtype=float)
    return sizes / (1.25 * floor * np.exp(logs / (sizes > 0).sum(axis=1).clip(1)))[:, None]
