"""The regression's links, tested again within the fitted model."""

import numpy as np

from effconn.sensors.findings import DRIVERS, LEAKS, NOISE, SAME_TIME
from effconn.sensors.fit import RIDGE, Model
from effconn.sensors.ties import Ties
from effconn.sensors.whittle import StateSpace


def disputes(model: Model, ties: Ties, linked: Model, names: np.ndarray) -> dict:
    """Each link of the regression, `linked`, that the model lacks and is in a position to test."""
    found = {}
    spec, slopes = model.spec, linked.point.table[..., : len(names)]
    places = np.flatnonzero(spec.link & linked.free & ~model.free)
    # If the model has the pair only at other lags, it agrees that there is a link.
    agreed = model.pairs(spec.link) & ~model.pairs(spec.link & linked.free)
    for place, chi_square, fault in zip(places, model.modification_indices(places), _faults(model, places)):
        lag, target, source = np.unravel_index(place, spec.shape)
        # A loose tie may be this very link, too fast for the sampling. It can also make a source a proxy that
        # adds to another. But to cancel the other, a real input does just as well as a sensor that picks it
        # up.
        cancels = slopes[lag, target] * slopes[lag, target, source] * ties.correlation[source] < 0
        if agreed[source, target] or ties.loose[source, target] or (cancels & ties.loose[source]).any():
            continue
        a, b = sorted([spec.source[fault], spec.target[fault]])
        if spec.noise[fault]:
            reason = NOISE, f"noise in the sensor of {names[a]}"
        elif spec.driver_shock[fault]:
            reason = DRIVERS, "a hidden driver"
        elif ties.leaky[a, b]:
            reason = LEAKS, f"a leak between the sensors of {names[a]} and {names[b]}"
        else:
            reason = SAME_TIME, f"a link within one sample between {names[a]} and {names[b]}"
        found[source, target, lag] = chi_square, *reason
    return found


def _faults(model: Model, places: np.ndarray) -> np.ndarray:
    """For each absent link, the parameter whose omission does most to make it appear.

    Omitting θ biases a link by θ times the slope at which the link gives way to it.
    """
    spec, values = model.spec, model.point.values.copy()
    # A driver acts as a whole, in proportion to the variance of its shocks.
    faults = np.flatnonzero(spec.noise | spec.driver_shock | model.used & spec.tie)
    values[faults] = RIDGE
    bare = Model(StateSpace(spec, values), model.free & (spec.link | spec.own | spec.shock)).freed(places)
    biases = bare.absent(faults)[0][bare.active.searchsorted(places)] * model.point.values[faults]
    return faults[abs(biases).argmax(axis=1)]
