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


def weights_of(data: Prepared, x: np.ndarray, *, smooth: bool = False) -> tuple[np.ndarray, list[str]]:
    """The weights for these readings, and the safeguards that made them uneven.

    Unless they are `smooth`, they also fall just after the nodes jump together, and while many lie far out.
    """
    sizes = abs(data.shocks(x)[0])
    is_known = sizes > 0
    scale, name = _scale(data, sizes / _usual(sizes), is_known)
    if smooth or EVENTS not in data.safeguards:
        return 1 / scale, name

    sizes, nodes = sizes / scale, len(sizes)
    middle = np.sort(sizes / _usual(sizes), axis=0)[(nodes - 1) // 2]
    jump = middle / _usual(middle[None])[0]
    jump = np.where(jump > constants.JUMP * (1 + 2 / nodes), jump, 1)
    far_out = np.sort(abs(data.held(data.x)[data.predicted]), axis=0)[3 * (nodes - 1) // 4] / constants.JUMP
    # A row is upset by its own jump, and by any among its nearest lags.
    jumps, levels = (
        data.lagged(np.array([jump, far_out.clip(1) ** 2])).take(range(6)).reshape(3, 2, -1).swapaxes(0, 1)
    )
    return 1 / scale / jumps.max(axis=0) / levels[1], name + [EVENTS] * int(np.mean(jump > 1) > 0.005)


def _usual(sizes: np.ndarray) -> np.ndarray:
    """Each row's geometric mean, less its zeros. It is about the median, and as blind to a few huge sizes."""
    floor = sizes.mean(axis=1, keepdims=True) / 100 + 1e-300
    counts = np.count_nonzero(sizes, axis=1, keepdims=True).clip(1)
    return 1.25 * floor * np.exp(np.log(np.maximum(sizes / floor, 1)).sum(axis=1, keepdims=True) / counts)


def _scale(data: Prepared, sizes: np.ndarray, is_known: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The mean size of each sample's neighbours, over the neighbourhood that predicts it best.

    That is the whole record, its trial, or the samples around it. The likelihood is an exponential's.
    """
    totals, counts = both = np.array(
        [np.minimum(sizes, 2 * constants.CLIP).mean(axis=0), is_known.mean(axis=0)]
    )
    usual = totals.sum() / (counts.sum() + 1e-300) + 1e-300
    scales = [(np.full(len(totals), usual), [])]

    def offer(name: str, around: np.ndarray) -> None:
        scales.append(((around[0] + 0.2 * usual) / (around[1] + 0.2), [name]))

    if "subjects" in data.safeguards and len(data.lengths) > 1:
        both = np.array([sizes.mean(axis=0), counts])
        offer("subjects", np.array([np.bincount(data.trial, row)[data.trial] for row in both]) - both)
        both = np.array([totals, counts])
    for memory in constants.SCALE_MEMORIES if VOLATILITY in data.safeguards else ():
        offer(VOLATILITY, decaying_sums(both, memory) + decaying_sums(both[:, ::-1], memory)[:, ::-1])

    def misfit(option: tuple[np.ndarray, list[str]]) -> float:
        scale, name = option
        return min(len(sizes), 8) * np.sum(counts * np.log(scale) + totals / scale) + 10 * len(name)

    scale, name = min(scales, key=misfit)
    return scale / np.median(scale), name
