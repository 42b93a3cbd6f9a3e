"""What a simulator returns, its random numbers, and the limit on its size."""

from typing import NamedTuple

import numpy as np

from effconn._util import checks


class System(NamedTuple):
    """`truth[source, target]` is True where there is a link, and `series[time, node]` is the recording."""

    truth: np.ndarray
    series: np.ndarray


def generator_of(rng: checks.Seed, *stream: int) -> np.random.Generator:
    """A sensor has a `stream` apart, so that the seed of a series makes no noise that repeats its shocks."""
    return np.random.default_rng([checks.seed_of(rng), *stream])


def check_size(length: int, nodes: int) -> None:
    """Two arrays of floats must fit, each as large as the series or the links."""
    checks.whole("length", length)
    checks.fits_in_memory("The network", 16.0 * nodes * max(nodes, length), "Use fewer nodes or samples.")
