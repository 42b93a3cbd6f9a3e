"""The regression's links, tested again within the fitted model."""

import numpy as np

from effconn.sensors.findings import DRIVERS, LEAKS, NOISE, SAME_TIME
from effconn.sensors.fit import Model
from effconn.sensors.ties import Ties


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
        if spec.loading[fault]:
            reason = DRIVERS, "a hidden driver"
        elif a == b:
            reason = NOISE, f"noise in the sensor of {names[a]}"
        elif ties.leaky[a, b]:
            reason = LEAKS, f"a leak between the sensors of {names[a]} and {names[b]}"
        else:
            reason = SAME_TIME, f"a link within one sample between {names[a]} and {names[b]}"
        found[source, target, lag] = chi_square, *reason
    return found


def _faults(model: Model, places: np.ndarray) -> np.ndarray:
    """For each absent link, the parameter whose omission does most to make it appear.

    Omitting θ biases a link in proportion to θ / its variance × the slope at which it gives way to the link.
    """
    spec, active = model.spec, model.active
    faults = np.where(spec.noise | spec.tie | spec.loading, model.point.values, 0)[active]
    return active[abs(model.absent(places)[0].T * faults / model.covariance.diagonal()).argmax(axis=1)]
