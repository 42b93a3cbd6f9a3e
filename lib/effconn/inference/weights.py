"""One weight for each sample: one over the size of the shocks that the nodes have in common.

It is a size which they share that makes false links, and many nodes estimate it well. So this serves for
volatility, growth, loud subjects and holidays alike, and all the targets can share one matrix of products.
Weighted least squares leaves every coefficient as it was.
"""

import numpy as np

from effconn.inference import constants
from effconn.inference.prepare import Prepared
from effconn.inference.safeguards import EVENTS, VOLATILITY
from effconn.linear.autoregression import decaying_sums

PRIOR = 0.2  # samples' worth of the usual size in each neighbourhood, so that none has a scale of 0
WITNESSES = 8  # the most nodes that count as independent evidence of a size


def weights_of(data: Prepared, shocks: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The weights for readings with these shocks, and the safeguards that made them uneven.

    They follow the `scale_of` the shocks, and also fall where most of the nodes jump together, and just
    after. They fall as the jump's square, since what it leaves is no noise, and has the same sign each time.
    """
    scale, names = scale_of(data, shocks)
    jump = _relative(np.sort(_relative(abs(shocks) / scale), axis=0)[None, (len(shocks) - 1) // 2])
    jump[jump < constants.JUMP * (1 + 2 / max(len(shocks) - 1, 1))] = 1
    if EVENTS in data.safeguards and np.mean(jump**2 - 1) > constants.JUMPS_SHARE:
        return 1 / scale / data.lagged(jump).take(range(3)).max(axis=0) ** 2, [*names, EVENTS]
    return 1 / scale, names


def _relative(sizes: np.ndarray) -> np.ndarray:
    """Each row over about the median of its sizes that are not 0: by their logs, which takes no sorting."""
    sizes = sizes / (sizes.mean(axis=1, keepdims=True) / 100 + 1e-300)
    logs = np.log(np.maximum(sizes, 1)).sum(axis=1, keepdims=True)
    return sizes / (1.25 * np.exp(logs / np.count_nonzero(sizes, axis=1, keepdims=True).clip(1)))


def scale_of(data: Prepared, shocks: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The mean size of each sample's neighbours, over the neighbourhood that predicts it best.

    That is the whole record, its trial, or the samples just before it. The likelihood is an exponential's.
    """
    sizes = _relative(abs(shocks))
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
