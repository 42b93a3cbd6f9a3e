"""A chaotic ring in which every link is a product."""

import numpy as np

from effconn._util import checks
from effconn.simulate.system import System, check_size, generator_of

STEP, STEPS_A_SAMPLE = 0.01, 5  # time units: a sample is 0.05, in five steps of the integration
BURN_IN = 200  # a convention: samples thrown away, ten times the ring's damping time
MOST_FORCING = 100  # past this, steps of that size blow up


def lorenz96(
    length: int, *, nodes: int = 10, forcing: float = 10, noise: float = 0.1, rng: checks.Seed = 0
) -> System:
    """The ring of Lorenz (1996): dxᵢ/dt = (xᵢ₊₁ - xᵢ₋₂) xᵢ₋₁ - xᵢ + `forcing`, every 0.05 time units.

    Each node has three sources. More forcing makes the chaos faster. `noise` is the standard deviation of
    each sensor's error, where the nodes' own is about 4 at a forcing of 10.

    Example:
        >>> truth, series = ec.simulate.lorenz96(100, nodes=6)
        >>> series.shape, np.flatnonzero(truth[:, 2]).tolist()
        ((100, 6), [0, 1, 3])

    References:
        Lorenz (1996), doi:10.1017/CBO9780511617652.004
    """
    checks.whole("nodes", nodes, 4)
    checks.between("forcing", forcing, MOST_FORCING)
    checks.between("noise", noise, MOST_FORCING)
    check_size(length, nodes)
    generator = generator_of(rng)
    ring = np.arange(nodes)
    ahead, behind, far_behind = ((ring + offset) % nodes for offset in (1, -1, -2))

    def slope(x: np.ndarray) -> np.ndarray:
        return (x[ahead] - x[far_behind]) * x[behind] - x + forcing

    x = generator.standard_normal(nodes)
    series = np.empty((BURN_IN + length, nodes))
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
