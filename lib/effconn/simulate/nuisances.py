"""Recordings of a known network, with several everyday nuisances at once.

Their sizes are conventions, in standard deviations of the shocks or of the clean nodes: plain to see, but not
so large that the links drown.
"""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np
import scipy
from numpy import ndarray

from effconn._util import checks
from effconn.simulate.autoregressive import _noise, _random_terms, _run
from effconn.simulate.sensors import autocorrelated, averaged, with_leaks, with_noise
from effconn.simulate.system import generator_of

TOUCHED = 0.75  # a convention: the share of the nodes that most nuisances reach
# The nuisances of each stage, which act in this order.
IN_SHOCKS = ("heavy tails", "shared volatility", "persistence", "hidden driver")
IN_SAMPLING = ("subsampling", "averaging")
IN_TRIALS = ("trial levels", "evoked response", "mains hum")
IN_RECORDING = (
    *IN_TRIALS,
    "season",
    "trend",
    "level shifts",
    "shared events",
    "white noise",
    "coloured noise",
    "smoothing",
    "zero-phase filter",
    "average reference",
    "outliers",
    "saturation",
    "rounding",
    "counts",
    "gaps",
)
#: The names that `mixed_nuisances` takes.
NUISANCES = (*IN_SHOCKS, "regimes", "saturating links", *IN_SAMPLING, *IN_RECORDING)


class Mixture(NamedTuple):
    """A System, and the names of its `nuisances`. If one needs trials, `series` is a list of trials."""

    truth: ndarray
    series: ndarray | list[ndarray]
    nuisances: tuple[str, ...]


def mixed_nuisances(
    length: int | None = None,
    *,
    nodes: int | None = None,
    nuisances: Iterable[str] | None = None,
    linked: bool = True,
    rng: checks.Seed = 0,
) -> Mixture:
    """A random network like `sparse_network`, recorded with two or three random nuisances.

    A node has 1.2 sources on average, each at a lag of up to 3 samples. `truth` is the wiring of the
    dynamics, whatever the sampling and the sensors then make of it. The nuisances are:

    - in the dynamics: heavy tails, shared volatility, persistence, hidden driver, regimes, saturating links;
    - in the sampling: subsampling, averaging;
    - added to the signal: trial levels, evoked response, mains hum, season, trend, level shifts, shared
      events;
    - in the sensors: white noise, coloured noise, smoothing, zero-phase filter, average reference, outliers,
      saturation, rounding, counts, gaps.

    Args:
        length: The number of samples in all trials together, 50 or more. By default, about 180 to 2,900.
        nodes: By default, 4 to 10.
        nuisances: A list of names from `NUISANCES`. An empty one gives a clean recording.
        linked: If False, there are no links.

    Example:
        >>> truth, series, names = ec.simulate.mixed_nuisances(300, nodes=5, nuisances=["gaps", "season"])
        >>> series.shape, bool(np.isnan(series).any()), names
        ((300, 5), True, ('season', 'gaps'))
    """
    generator = generator_of(rng)
    length = int(2 ** generator.uniform(7.5, 11.5)) if length is None else length
    nodes = int(generator.integers(4, 11)) if nodes is None else nodes
    checks.whole("length", length, 50)
    if nuisances is None:
        nuisances = generator.choice(NUISANCES, generator.integers(2, 4), replace=False)
    for name in (chosen := set(nuisances)):
        checks.one_of("Each item in the list of nuisances", name, NUISANCES)
    span = -(-length // min(int(generator.integers(4, 13)), length // 25))  # of a trial

    def through(stage: Iterable[str], x: ndarray) -> ndarray:
        for name in stage:
            if name in chosen:
                x = _with(name, x, span, generator)
        return x

    steps = 2 ** len(chosen.intersection(IN_SAMPLING))  # of the dynamics, in one sample
    terms = _random_terms(nodes, 1.2 * linked, 3 * steps, 0.5, 0.49, generator)
    terms.weight[:nodes] *= generator.uniform(0.4, 1, nodes)
    terms.weight[nodes:] *= generator.choice([-1, 1], len(terms.weight) - nodes)
    shocks = through(IN_SHOCKS, _noise(length * steps, nodes, generator))
    # In the second regime, a node heeds its inputs and its own past less, and is noisier.
    is_second = np.cumsum(generator.random((len(shocks), 1)) < 6 / len(shocks), axis=0) % 2
    gains = iter(generator.uniform(0.4, 0.9, nodes) ** (is_second * ("regimes" in chosen)))

    def rule(drive: ndarray, shock: ndarray) -> ndarray:
        gain = next(gains)
        return gain * (np.tanh(drive) if "saturating links" in chosen else drive) + shock / gain

    truth, x, _ = _run(terms, shocks, rule)
    x = through(IN_SAMPLING, x)
    x = through(IN_RECORDING, (x - x.mean(axis=0)) / x.std(axis=0))
    series = np.split(x, range(span, length, span)) if chosen.intersection(IN_TRIALS) else x
    return Mixture(truth, series, tuple(name for name in NUISANCES if name in chosen))


def _with(nuisance: str, x: ndarray, span: int, rng: np.random.Generator) -> ndarray:
    """A (time, node) array, in trials of `span` samples, with one nuisance more. `x` itself may change."""
    length, nodes = x.shape
    time = np.arange(length)[:, None]
    trial, age = divmod(time, span)
    each = partial(rng.uniform, size=nodes)

    def in_most(changed: ndarray, usual: ndarray = x) -> ndarray:
        return np.where(each() < TOUCHED, changed, usual)

    def slow() -> ndarray:
        """One signal of variance 1 that lasts about 20 samples."""
        return autocorrelated(rng.normal(size=time.shape), 0.95)

    match nuisance:
        case "heavy tails":
            return rng.standard_t(3.5, x.shape)
        case "shared volatility":
            return x * np.exp(slow() / 2)
        case "persistence":
            return in_most(2 * autocorrelated(x, 0.93))
        case "hidden driver":
            signal = slow()
            return x + each(-0.8, 0.8) * in_most(signal, np.roll(signal, 2))
        case "subsampling":
            return x[::2]
        case "averaging":
            return averaged(x, 2)
        case "trial levels":
            return x + rng.normal(size=x.shape)[trial.ravel()]
        case "evoked response":
            return x + each(-3, 3) * np.exp(-(((age - each(8, 16)) / 4) ** 2))
        case "mains hum":  # 50 Hz at 250 samples a second
            phase = rng.random(len(x))[trial] + each(0, 0.2)
            return x + each(0.5, 1.5) * np.sin(2 * np.pi * (age / 5 + phase))
        case "season":  # Its peaks are sharper than its troughs, so it has harmonics.
            angle = 2 * np.pi * time / rng.uniform(6, 60) + each(0, 2)
            return in_most(x + each(0.5, 1.5) * np.exp(np.sin(angle)))
        case "trend":
            return x + each(-6, 6) * (time / length - each(-0.2, 0.5)) ** 2
        case "level shifts":
            return x + (time > rng.integers(length, size=3)) @ rng.normal(size=(3, nodes))
        case "shared events":
            return x - each(2, 5) * (rng.random(time.shape) < 0.025)
        case "white noise":
            return in_most(with_noise(x, 0.6, rng=rng))
        case "coloured noise":
            return in_most(with_noise(x, 0.6, memory=0.8, rng=rng))
        case "smoothing":
            return scipy.ndimage.uniform_filter1d(x, rng.integers(2, 6), axis=0)
        case "zero-phase filter":
            return scipy.signal.filtfilt(*scipy.signal.butter(4, rng.uniform(0.3, 0.7)), x, axis=0)
        case "average reference":
            mixed = with_leaks(x)
            return mixed - mixed.mean(axis=1, keepdims=True)
        case "outliers":
            return x + (rng.random(x.shape) < 0.008) * rng.laplace(0, 6, x.shape)
        case "saturation":
            return in_most(x.clip(*np.quantile(x, [0.03, 0.88], axis=0)))
        case "rounding":
            return in_most(np.round(x * each(1, 2)))
        case "counts":
            return in_most(rng.poisson(each(3, 20) * np.logaddexp(0, x)))
        case _:  # gaps: an outage of one node, and scattered ones
            x[rng.integers(length) :][: length // 12, 0] = np.nan
            return np.where(rng.random(x.shape) < each(0, 0.04), np.nan, x)
