"""A chaotic ring in which every link is a product."""

from numbers import Real

import numpy as np

from effconn._util import checks
from effconn.simulate.system import System

STEP = 0.01  # time units, for each step of the integration
STEPS_A_SAMPLE, BURN_IN = 5, 200
MOST_FORCING = 100  # past this, steps of that size blow up


def lorenz96(
    length: int, *, nodes: int = 10, forcing: float = 10, noise: float = 0.1, rng: checks.Seed = 0
) -> System:
    """Lorenz's 1996 ring: dxᵢ/dt = (xᵢ₊₁ - xᵢ₋₂) xᵢ₋₁ - xᵢ + `forcing`, sampled every 0.05 time units.

    Each node has three sources. More forcing makes the chaos faster. `noise` is the standard deviation of
    each sensor's error, where the nodes' own is about 4 at a forcing of 10.
    """
    checks.whole("length", length)
    checks.whole("nodes", nodes, 4)
    for name, value in {"forcing": forcing, "noise": noise}.items():
        if not isinstance(value, Real) or not 0 <= float(value) <= MOST_FORCING:
            raise ValueError(f"{name} must be a number from 0 to {MOST_FORCING}, not {value!r}.")
    checks.fits_in_memory("The network", 16.0 * nodes * max(nodes, length), "Use fewer nodes or samples.")
    generator, ring = np.random.default_rng(checks.seed_of(rng)), np.arange(nodes)
    ahead, behind, far_behind = ((ring + offset) % nodes for offset in (1, -1, -2))

    def slope(x: np.ndarray) -> np.ndarray:
        return (x[ahead] - x[far_behind]) * x[behind] - x + forcing

    x, series = generator.standard_normal(nodes), np.empty((BURN_IN + length, nodes))
    for sample in series:
        for _ in range(STEPS_A_SAMPLE):  # Runge and Kutta's fourth order
            a = slope(x)
            b = slope(x + STEP / 2 * a)
            c = slope(x + STEP / 2 * b)
            x = x + STEP / 6 * (a + 2 * b + 2 * c + slope(x + STEP * c))
        sample[:] = x
    truth = np.zeros((nodes, nodes), bool)
    truth[[ahead, behind, far_behind], ring] = True
    return System(truth, series[BURN_IN:] + noise * generator.standard_normal((length, nodes)))
