"""What imperfect sensors do to a (time, node) series. Each returns a new array."""

from itertools import accumulate

import numpy as np
import scipy
from numpy.typing import ArrayLike

from effconn._util import checks
from effconn.simulate.system import generator_of

SLOW = 0.9  # a convention: the lag-1 autocorrelation of a hidden signal, which then lasts about 10 samples


def with_noise(
    series: ArrayLike, level: float = 0.5, *, memory: float = 0, rng: checks.Seed = 0
) -> np.ndarray:
    """Add independent noise to each node, with `level` times that node's standard deviation.

    The noise is then level² / (1 + level²) of the variance. `memory` is its lag-1 autocorrelation.

    Example:
        >>> series = np.random.default_rng(0).normal(size=(10_000, 2))
        >>> ec.simulate.with_noise(series, 1).var(axis=0).round(1)
        array([2., 2.])
    """
    x = _table(series)
    checks.between("level", level, np.inf)
    checks.between("memory", memory, 0.999)
    return x + level * x.std(axis=0) * autocorrelated(generator_of(rng, 1).standard_normal(x.shape), memory)


def with_artefacts(
    series: ArrayLike, level: float = 0.8, *, count: int = 1, rng: checks.Seed = 0
) -> np.ndarray:
    """Add `count` slow signals to every sensor, as blinks or breathing would.

    Each weight is Gaussian, with `level` times the node's standard deviation.

    Example:
        >>> series = np.random.default_rng(0).normal(size=(100, 5))
        >>> int(np.linalg.matrix_rank(ec.simulate.with_artefacts(series, count=2) - series))
        2
    """
    x, generator = _table(series), generator_of(rng, 2)
    checks.between("level", level, np.inf)
    checks.whole("count", count)
    weights = level * x.std(axis=0) * generator.standard_normal((count, x.shape[1]))
    return x + autocorrelated(generator.standard_normal((len(x), count)), SLOW) @ weights


def with_leaks(series: ArrayLike, weight: float = 0.3) -> np.ndarray:
    """Let each sensor pick up its neighbours: zᵢ + `weight` · (zᵢ₋₁ + zᵢ₊₁), with z in standard deviations.

    Example:
        >>> ec.simulate.with_leaks([[1, 1, -1], [-1, -1, 1]], 0.25)[0]
        array([ 1.25,  1.  , -0.75])
    """
    x = _table(series)
    checks.between("weight", weight, 0.5)
    scale = x.std(axis=0)
    beside = scipy.ndimage.convolve1d(x / np.where(scale > 0, scale, 1), [1, 0, 1], mode="constant")
    return x + weight * scale * beside


def averaged(series: ArrayLike, width: int = 3) -> np.ndarray:
    """Keep only the mean of each `width` samples, as a slow sensor or a monthly total does.

    Example:
        >>> ec.simulate.averaged([[1], [2], [3], [4], [5]], 2).ravel()
        array([1.5, 3.5])
    """
    x = _table(series)
    checks.whole("width", width)
    return x[: len(x) // width * width].reshape(-1, width, x.shape[1]).mean(axis=1)


def autocorrelated(shocks: np.ndarray, memory: float) -> np.ndarray:
    """x(t) = memory · x(t-1) + √(1 - memory²) · shock(t), which keeps the variance of the shocks."""
    if not memory:
        return shocks
    return np.array([*accumulate(shocks, lambda last, shock: memory * last + (1 - memory**2) ** 0.5 * shock)])


def _table(series: ArrayLike) -> np.ndarray:
    x = np.asarray(series, float)
    if x.ndim != 2 or not x.size or not np.isfinite(x).all():
        raise ValueError(f"series must be a (time, node) array with no gaps, but its shape is {x.shape}.")
    return x
