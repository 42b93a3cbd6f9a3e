"""Where to start a hidden driver."""

import numpy as np
from scipy import linalg

from effconn.sensors.constants import NEAR, SLOW
from effconn.sensors.fit import Model
from effconn.sensors.whittle import StateSpace


def with_driver(model: Model, allowed: np.ndarray) -> Model:
    """One more driver, on the loadings that the score test favours: a principal component of the misfit."""
    spec, point = model.spec, model.point
    is_new = spec.source == model.states
    loadings = allowed & is_new
    if not (central := loadings & (spec.lag == NEAR)).any():
        return model
    rows, memory = spec.row[central], spec.driver & is_new
    own = np.diag(point.products[rows, rows].real.mean(axis=1))
    sizes, directions = linalg.eigh(point.residual.real.mean(axis=0)[np.ix_(rows, rows)], own)
    values = point.values + SLOW * memory
    values[central] = directions[:, -1] * np.sqrt(abs(sizes[-1]) * (1 - SLOW**2))
    # It may reach some nodes before others.
    staggered = loadings & spec.drive & (abs(spec.lag - NEAR) < NEAR)
    return Model(StateSpace(spec, values), model.free | memory | central | staggered).fitted()
