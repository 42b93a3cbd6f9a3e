"""How many hidden drivers to have, and where to start each one."""

from collections.abc import Iterator

import numpy as np

from effconn.sensors.constants import HOPE, MANY_NODES, NEAR, SLOW
from effconn.sensors.fit import Model
from effconn.sensors.stepwise import climb, prune
from effconn.sensors.whittle import StateSpace


def driven(model: Model, loadings: np.ndarray, links: np.ndarray) -> Iterator[Model]:
    """A climb from a model with drivers of one kind. They load on every node until the links have settled."""
    settled = None
    while model is not settled:
        *_, settled = climb(model, links, kept=loadings)
        model = (
            settled if settled.spec.nodes >= MANY_NODES and settled.fits else with_drivers(settled, loadings)
        )
    yield from climb(prune(model), links | loadings | model.spec.persistence)


def with_drivers(model: Model, loadings: np.ndarray) -> Model:
    """Add drivers while each pays its penalty, and a few more like it could explain the whole misfit."""
    while (other := with_driver(model, loadings)) < model:
        gain = model.point.deviance - other.point.deviance
        if other.point.deviance - HOPE * gain > model.spec.spectrum.chance:
            break
        model = other
        if model.spec.nodes >= MANY_NODES and model.fits:
            break
    return model


def with_driver(model: Model, loadings: np.ndarray) -> Model:
    """One more driver, on the loadings that the score test favours: a principal component of the misfit."""
    spec, point = model.spec, model.point
    driver = spec.nodes + model.free[spec.driver].sum()
    loadings = loadings & (spec.source == driver)
    if not len(places := np.flatnonzero(loadings & (spec.lag == NEAR))):
        return model
    rows, itself = spec.row[places], spec.at(1, driver, driver)
    power = abs(1 - SLOW * spec.phases[1]) ** -2
    power /= power.sum()
    unit = (point.products[rows, rows].real @ power) ** -0.5
    excess = np.tensordot(power, point.residual[:, rows[:, None], rows].real, 1) * np.outer(unit, unit)
    sizes, directions = np.linalg.eigh(excess)
    # An excess of λ is worth N (λ - ln(1 + λ)). Links hide most of a first driver's, so that one always runs.
    size = abs(sizes[-1])
    if (
        driver > spec.nodes
        and spec.spectrum.samples * (size - np.log1p(size)) < spec.penalty[itself] * model.scale
    ):
        return model
    values = point.values.copy()
    values[places], values[itself] = directions[:, -1] * unit * np.sqrt(size * (1 - SLOW**2)), SLOW
    staggered = loadings & spec.drive & (abs(spec.lag - NEAR) < NEAR)
    return Model(StateSpace(spec, values), model.free | staggered).freed([itself, *places]).fitted()
