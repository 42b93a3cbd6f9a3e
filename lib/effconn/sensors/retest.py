"""The regression's links, tested again within the fitted model."""

from collections.abc import Iterator

import numpy as np

from effconn.sensors.findings import DRIVERS, LEAKS, NOISE, SAME_TIME
from effconn.sensors.fit import RIDGE, Model
from effconn.sensors.ties import Ties
from effconn.sensors.whittle import StateSpace


def disputed(model: Model, ties: Ties, linked: Model, places: np.ndarray) -> np.ndarray:
    """Which of the regression's links the model lacks, and is in a position to test."""
    spec, slopes = model.spec, linked.point.table[..., : model.spec.nodes]
    lag = spec.lag[places]
    source = spec.source[places]
    target = spec.target[places]
    # If the model has the pair only at other lags, it agrees that there is a link.
    agreed = model.pairs(spec.link) & ~model.pairs(spec.link & linked.free)
    # A loose tie may be this very link, too fast for the sampling. It can also make a source a proxy that
    # adds to another. But to cancel the other, a real input does just as well as a sensor that picks it up.
    together = (
        slopes[lag, target] * slopes[lag, target, source, None] * (ties.correlation * ties.loose)[source]
    )
    return ~(
        model.free[places] | agreed[source, target] | ties.loose[source, target] | (together < 0).any(axis=1)
    )


def reasons(model: Model, ties: Ties, places: np.ndarray, names: np.ndarray) -> Iterator[tuple[str, str]]:
    """For each absent link, the part and the words of the fault whose omission does most to make it appear.

    Omitting θ biases a link by θ times the slope at which the link gives way to it.
    """
    spec, values = model.spec, model.point.values.copy()
    # A driver acts as a whole, in proportion to the variance of its shocks.
    faults = np.flatnonzero(spec.noise | spec.driver_shock | model.used & spec.tie)
    values[faults] = RIDGE
    bare = Model(StateSpace(spec, values), model.free & (spec.link | spec.own | spec.shock)).freed(places)
    biases = bare.absent(faults)[0][bare.active.searchsorted(places)] * model.point.values[faults]
    for fault in faults[abs(biases).argmax(axis=1)]:
        a, b = sorted([spec.source[fault], spec.target[fault]])
        if spec.noise[fault]:
            yield NOISE, f"noise in the sensor of {names[a]}"
        elif not spec.tie[fault]:
            yield DRIVERS, "a hidden driver"
        elif ties.leaky[a, b]:
            yield LEAKS, f"a leak between the sensors of {names[a]} and {names[b]}"
        else:
            yield SAME_TIME, f"a link within one sample between {names[a]} and {names[b]}"
