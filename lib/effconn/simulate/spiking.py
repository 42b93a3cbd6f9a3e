"""Networks of spiking neurons, of which only some are recorded."""

from typing import NamedTuple

import numpy as np

from effconn._util import checks
from effconn._util.compiled import compiled
from effconn.simulate.system import generator_of

# Conventions, of about the sizes that are found in cortex.
TICK = 0.001  # seconds
REFRACTORY = 3  # ticks of silence after a spike
DELAYS = (1, 6)  # ticks: the least and the most that a synapse takes
RISE = np.array([0.6, 1.0, 0.6, 0.3, 0.1])  # a synapse's effect in the ticks after its delay
EXCITATORY = 0.8  # the share of neurons whose synapses all excite
MEMORY = np.exp(-TICK / 0.05)  # of the shared drive from tick to tick, so that it lasts 50 ms


class SpikingSystem(NamedTuple):
    """For the recorded neurons: `truth[source, target]`, and {name: the times of its spikes, in seconds}.

    `weights` and `delays` (in seconds) are for all the neurons, the recorded ones first.
    """

    truth: np.ndarray
    times: dict[str, np.ndarray]
    weights: np.ndarray
    delays: np.ndarray


def spiking_network(
    seconds: float,
    *,
    neurons: int = 10,
    hidden: int = 0,
    density: float = 0.15,
    rate: float = 5.0,
    strength: float = 1.0,
    drive: float = 0.0,
    rng: checks.Seed = 0,
) -> SpikingSystem:
    """Poisson neurons with a refractory period, in ticks of 1 ms.

    A neuron's rate is r · exp(Σ weight · rise(time since a source's spike - delay) + drive · u - drive²/2),
    a point-process model as in Truccolo et al. (2005). r lies between half and twice `rate`, in Hz, and u(t)
    is a shared Ornstein-Uhlenbeck process of variance 1.

    Args:
        seconds: The length of the record.
        neurons: How many are recorded.
        hidden: How many more are in the network.
        density: The chance of a synapse from one neuron to another.
        strength: The typical weight of an excitatory synapse: at 1, it multiplies the rate by e at its peak.
            A fifth of the neurons inhibit, with twice the weight.
        drive: How strongly the shared drive acts.

    Example:
        >>> system = ec.simulate.spiking_network(2, neurons=3)
        >>> list(system.times), system.truth.shape
        (['0', '1', '2'], (3, 3))

    References:
        Truccolo et al. (2005), doi:10.1152/jn.00697.2004
    """
    checks.whole("neurons", neurons, 2)
    checks.whole("hidden", hidden, 0)
    for name, value, most in [
        ("seconds", seconds, 1e5),
        ("density", density, 1),
        ("rate", rate, 100),
        ("strength", strength, 10),
        ("drive", drive, 3),
    ]:
        checks.between(name, value, most)
    generator = generator_of(rng)
    count, ticks = neurons + hidden, round(seconds / TICK)
    checks.fits_in_memory("The spikes", float(ticks) * count, "Simulate fewer seconds or neurons.")
    linked = (generator.random((count, count)) < density) & ~np.eye(count, dtype=bool)
    signs = np.where(generator.random((count, 1)) < EXCITATORY, 1, -2)
    weights = linked * signs * strength * generator.uniform(0.5, 1.5, (count, count))
    delays = generator.integers(DELAYS[0], DELAYS[1] + 1, (count, count))
    # exp(drive · u) has the mean exp(drive² / 2), which is divided out.
    chances = rate * TICK * 2 ** generator.uniform(-1, 1, count) * np.exp(-(drive**2) / 2)
    fired = _run(ticks, chances, weights, delays, drive, generator)
    spikes = [np.flatnonzero(own) for own in fired[:neurons]]
    times = {str(n): (own + generator.random(len(own))) * TICK for n, own in enumerate(spikes)}
    return SpikingSystem(linked[:neurons, :neurons], times, weights, linked * delays * TICK)


@compiled
def _run(
    ticks: int,
    chances: np.ndarray,
    weights: np.ndarray,
    delays: np.ndarray,
    drive: float,
    generator: np.random.Generator,
) -> np.ndarray:
    count, ahead = len(chances), delays.max() + len(RISE)
    fired, inputs = np.zeros((count, ticks), np.bool_), np.zeros((ahead, count))
    ready, shared = np.zeros(count, np.int64), 0.0
    for tick in range(ticks):
        shared = MEMORY * shared + np.sqrt(1 - MEMORY**2) * generator.standard_normal()
        for n in range(count):
            chance = chances[n] * np.exp(inputs[tick % ahead, n] + drive * shared)
            inputs[tick % ahead, n] = 0
            if tick >= ready[n] and generator.random() < chance:
                fired[n, tick], ready[n] = True, tick + REFRACTORY + 1
                for target in range(count):
                    for k in range(len(RISE) if weights[n, target] else 0):
                        inputs[(tick + delays[n, target] + k) % ahead, target] += weights[n, target] * RISE[k]
    return fired
