"""Adding parameters by Rao's score test and dropping them by Wald's, while the extended BIC falls."""

import numpy as np
from scipy.linalg import blas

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
    spec, places, covariance = model.spec, model.active, model.covariance.copy("F")
    penalty = np.where(spec.noise | spec.driver, 0, spec.penalty * model.scale)[places]
    free, values = model.free.copy(), model.point.values.copy()
    while (gains := penalty - values[places] ** 2 / covariance.diagonal().clip(1e-100)).max() > 0:
        # The others' estimates and covariance, given that this one is 0.
        weakest = gains.argmax()
        slopes = covariance[:, weakest] / covariance[weakest, weakest]
        values[places] -= slopes * values[places[weakest]]
        covariance = blas.dger(-1, slopes, covariance[weakest], a=covariance, overwrite_a=True)
        free[places[weakest]] = penalty[weakest] = 0
    return min(model, Model(StateSpace(spec, values), free).fitted())
