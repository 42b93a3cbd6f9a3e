"""Recordings of a known network, with several everyday nuisances at once.

Each nuisance is a function of a (time, node) array. Its sizes are conventions, in standard deviations of the
shocks or of the clean nodes: plain to see, but not so large that the links drown.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import scipy
from numpy import ndarray

from effconn._util import checks
from effconn.simulate.autoregressive import _noise, _random_terms, _run
from effconn.simulate.sensors import autocorrelated, averaged, with_leaks, with_noise
from effconn.simulate.system import generator_of

TOUCHED = 0.75  # a convention: the share of the nodes that most nuisances reach


class Mixture(NamedTuple):
    """A System, and the names of its `nuisances`. If one needs trials, `series` is a list of trials."""

    truth: ndarray
    series: ndarray | list[ndarray]
    nuisances: tuple[str, ...]


class _Draw(NamedTuple):
    """What the nuisances of one recording share. `time`, `trial` and `age` in it are columns, in samples."""

    rng: np.random.Generator
    nodes: int
    time: ndarray
    trial: ndarray
    age: ndarray

    def each(self, low: float, high: float) -> ndarray:
        return self.rng.uniform(low, high, self.nodes)

    def some(self, changed: ndarray, x: ndarray) -> ndarray:
        """`x`, but with the `changed` values in most nodes."""
        return np.where(self.each(0, 1) < TOUCHED, changed, x)

    def slow(self, x: ndarray) -> ndarray:
        """One signal of variance 1, as long as `x`, that lasts about 20 samples."""
        return autocorrelated(self.rng.normal(size=(len(x), 1)), 0.95)


def _heavy_tails(x: ndarray, draw: _Draw) -> ndarray:
    return draw.rng.standard_t(3.5, x.shape)


def _volatility(x: ndarray, draw: _Draw) -> ndarray:
    return x * np.exp(draw.slow(x) / 2)


def _persistence(x: ndarray, draw: _Draw) -> ndarray:
    return draw.some(2 * autocorrelated(x, 0.93), x)


def _driver(x: ndarray, draw: _Draw) -> ndarray:
    signal = draw.slow(x)
    return x + draw.each(-0.8, 0.8) * draw.some(signal, np.roll(signal, 2))


def _subsampling(x: ndarray, draw: _Draw) -> ndarray:
    return x[::2]


def _averaging(x: ndarray, draw: _Draw) -> ndarray:
    return averaged(x, 2)


def _season(x: ndarray, draw: _Draw) -> ndarray:
    """Its peaks are sharper than its troughs, so it has harmonics."""
    angle = 2 * np.pi * draw.time / draw.rng.uniform(6, 60) + draw.each(0, 2)
    return draw.some(x + draw.each(0.5, 1.5) * np.exp(np.sin(angle)), x)


def _trend(x: ndarray, draw: _Draw) -> ndarray:
    return x + draw.each(-6, 6) * (draw.time / len(x) - draw.each(-0.2, 0.5)) ** 2


def _shifts(x: ndarray, draw: _Draw) -> ndarray:
    return x + (draw.time > draw.rng.integers(len(x), size=3)) @ draw.rng.normal(size=(3, draw.nodes))


def _levels(x: ndarray, draw: _Draw) -> ndarray:
    return x + draw.rng.normal(size=x.shape)[draw.trial[:, 0]]


def _evoked(x: ndarray, draw: _Draw) -> ndarray:
    return x + draw.each(-3, 3) * np.exp(-(((draw.age - draw.each(8, 16)) / 4) ** 2))


def _hum(x: ndarray, draw: _Draw) -> ndarray:
    """50 Hz at 250 samples a second."""
    phase = draw.rng.random(len(x))[draw.trial] + draw.each(0, 0.2)
    return x + draw.each(0.5, 1.5) * np.sin(2 * np.pi * (draw.age / 5 + phase))


def _events(x: ndarray, draw: _Draw) -> ndarray:
    return x - draw.each(2, 5) * (draw.rng.random((len(x), 1)) < 0.025)


def _white(x: ndarray, draw: _Draw) -> ndarray:
    return draw.some(with_noise(x, 0.6, rng=draw.rng), x)


def _coloured(x: ndarray, draw: _Draw) -> ndarray:
    return draw.some(with_noise(x, 0.6, memory=0.8, rng=draw.rng), x)


def _smoothing(x: ndarray, draw: _Draw) -> ndarray:
    return scipy.ndimage.uniform_filter1d(x, draw.rng.integers(2, 6), axis=0)


def _filtering(x: ndarray, draw: _Draw) -> ndarray:
    return scipy.signal.filtfilt(*scipy.signal.butter(4, draw.rng.uniform(0.3, 0.7)), x, axis=0)


def _reference(x: ndarray, draw: _Draw) -> ndarray:
    mixed = with_leaks(x)
    return mixed - mixed.mean(axis=1, keepdims=True)


def _outliers(x: ndarray, draw: _Draw) -> ndarray:
    return x + (draw.rng.random(x.shape) < 0.008) * draw.rng.laplace(0, 6, x.shape)


def _saturation(x: ndarray, draw: _Draw) -> ndarray:
    return draw.some(x.clip(*np.quantile(x, [0.03, 0.88], axis=0)), x)


def _rounding(x: ndarray, draw: _Draw) -> ndarray:
    return draw.some(np.round(x * draw.each(1, 2)), x)


def _counts(x: ndarray, draw: _Draw) -> ndarray:
    return draw.some(draw.rng.poisson(draw.each(3, 20) * np.logaddexp(0, x)), x)


def _gaps(x: ndarray, draw: _Draw) -> ndarray:
    """Scattered ones, and an outage of one node."""
    x[draw.rng.integers(len(x)) :][: len(x) // 12, 0] = np.nan
    return np.where(draw.rng.random(x.shape) < draw.each(0, 0.04), np.nan, x)


# Each stage acts in this order.
IN_SHOCKS = {
    "heavy tails": _heavy_tails,
    "shared volatility": _volatility,
    "persistence": _persistence,
    "hidden driver": _driver,
}
IN_SAMPLING = {"subsampling": _subsampling, "averaging": _averaging}
IN_TRIALS = {"trial levels": _levels, "evoked response": _evoked, "mains hum": _hum}
IN_RECORDING = IN_TRIALS | {
    "season": _season,
    "trend": _trend,
    "level shifts": _shifts,
    "shared events": _events,
    "white noise": _white,
    "coloured noise": _coloured,
    "smoothing": _smoothing,
    "zero-phase filter": _filtering,
    "average reference": _reference,
    "outliers": _outliers,
    "saturation": _saturation,
    "rounding": _rounding,
    "counts": _counts,
    "gaps": _gaps,
}
#: The names that `mixed_nuisances` takes.
NUISANCES = (*IN_SHOCKS, "regimes", "saturating links", *IN_SAMPLING, *IN_RECORDING)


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
    time = np.arange(length)[:, None]
    draw = _Draw(generator, nodes, time, *divmod(time, span))

    def through(stage: dict, x: ndarray) -> ndarray:
        for name, nuisance in stage.items():
            x = nuisance(x, draw) if name in chosen else x
        return x

    steps = 2 ** len(chosen & IN_SAMPLING.keys())  # of the dynamics, in one sample
    terms = _random_terms(nodes, 1.2 * linked, 3 * steps, 0.5, 0.49, generator)
    terms.weight[:nodes] *= draw.each(0.4, 1)
    terms.weight[nodes:] *= generator.choice([-1, 1], len(terms.weight) - nodes)
    shocks = through(IN_SHOCKS, _noise(length * steps, nodes, generator))
    # In the second regime, a node heeds its inputs and its own past less, and is noisier.
    is_second = np.cumsum(generator.random((len(shocks), 1)) < 6 / len(shocks), axis=0) % 2
    gains = iter(draw.each(0.4, 0.9) ** (is_second * ("regimes" in chosen)))

    def rule(drive: ndarray, shock: ndarray) -> ndarray:
        gain = next(gains)
        return gain * (np.tanh(drive) if "saturating links" in chosen else drive) + shock / gain

    truth, x, _ = _run(terms, shocks, rule)
    x = through(IN_SAMPLING, x)
    x = through(IN_RECORDING, (x - x.mean(axis=0)) / x.std(axis=0))
    series = np.split(x, range(span, length, span)) if chosen & IN_TRIALS.keys() else x
    return Mixture(truth, series, tuple(name for name in NUISANCES if name in chosen))
