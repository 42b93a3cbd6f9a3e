"""Adding parameters by Rao's score test and dropping them by Wald's, while the extended BIC falls."""

import numpy as np

from effconn.sensors.constants import HOPE, SPARSE, STRIDE
from effconn.sensors.fit import Model
from effconn.sensors.whittle import StateSpace


def climb(model: Model, allowed: np.ndarray, to_beat: float) -> Model:
    """Grow and prune, until a round gains little or there is no hope of an EBIC under `to_beat`."""
    model = model.fitted()
    while (other := prune(grow(model, allowed))).ebic < model.ebic - model.spec.link_penalty / 4:
        gain, model = model.ebic - other.ebic, other
        if model.ebic - HOPE * gain > to_beat:
            break
    return model


def grow(model: Model, allowed: np.ndarray) -> Model:
    """Free the best of the parameters whose modification index is over their penalty.

    Several may stand for the same thing. `prune` chooses among those better than adding them in turn would.
    """
    spec, point = model.spec, model.point
    places = np.flatnonzero(allowed & (spec.source < model.states) & ~model.free & ~spec.noise)
    # An index with all else held fixed is cheap, and makes the shortlist.
    alone = point.score[places] ** 2 / (point.own_information(places) + 1) / spec.penalty[places]
    places = places[np.argsort(-alone)[: SPARSE * spec.nodes]]
    merits = model.modification_indices(places) / spec.penalty[places]
    best = np.argsort(-merits)[: STRIDE * spec.nodes]
    return model.freed(places[best[merits[best] > model.scale]]).fitted()


def prune(model: Model) -> Model:
    """Drop, in turn, the parameters whose Wald statistic, estimate² / variance, is under their penalty."""
    spec, places, covariance = model.spec, model.active, model.covariance
    penalty = np.where(spec.noise | spec.driver, 0, spec.penalty * model.scale)[places]
    free, values, variance = model.free.copy(), model.point.values.copy(), covariance.diagonal()
    columns = np.empty_like(covariance)  # of its Cholesky factor, in the order of dropping
    for count in range(len(places)):
        gains = penalty - values[places] ** 2 / variance
        if gains[i := gains.argmax()] <= 0:
            break
        column = columns[count] = (covariance[i] - columns[:count, i] @ columns[:count]) / variance[i] ** 0.5
        values[places] -= column * values[places[i]] / variance[i] ** 0.5
        variance = np.maximum(variance - column**2, 1e-100)
        free[places[i]] = penalty[i] = 0
    return min(model, Model(StateSpace(spec, np.where(model.free & ~free, 0, values)), free).fitted())
