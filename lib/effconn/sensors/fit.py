"""A model with some parameters free: its fit by Fisher scoring, its criterion, and its score tests."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from effconn.linear.cholesky import precision_of
from effconn.sensors.constants import CLOSE_FIT, LEAST_CHANCE, LEVEL, NEGLIGIBLE, STEPS
from effconn.sensors.specification import Specification
from effconn.sensors.whittle import StateSpace

RIDGE = 1e-7  # on the information's diagonal: an unidentified parameter gets a huge variance, not an error
DAMPING = 1e-3  # Marquardt's own first value


class Model:
    """A point, and which parameters are free."""

    def __init__(self, point: StateSpace, free: np.ndarray) -> None:
        self.point, self.free = point, free
        self.spec = spec = point.spec
        deviance, chance = point.deviance, spec.spectrum.chance
        self.used = used = free & (point.values > spec.lower)
        #: The free parameters, less variances that press on their bound; and their information.
        self.active = active = np.flatnonzero(used | free & (point.score > 0))
        self.information = point.information(active, active)
        #: The nodes, and the drivers that it has.
        self.states = spec.nodes + free[spec.driver].sum()
        degrees = max(chance - used.sum(), 1)
        #: Whether the deviance is what chance gives, or close to it.
        self.fits = deviance < CLOSE_FIT * degrees or special.chdtrc(degrees, deviance) > LEVEL
        chance = max(chance, LEAST_CHANCE)
        #: The overdispersion, by which gains in χ² are discounted.
        self.scale = max(deviance / chance, 1)
        #: The extended BIC of a quasi-likelihood: past chance's C, a deviance D counts as C + C ln(D / C).
        self.ebic = min(deviance, chance) + chance * np.log(self.scale) + spec.penalty @ used

    def __lt__(self, other: "Model") -> bool:
        return self.ebic < other.ebic

    def pairs(self, kind: np.ndarray) -> np.ndarray:
        """Whether the model has a parameter of this kind, as [source node or driver, target node]."""
        spec, chosen = self.spec, kind & self.free
        joined = np.zeros((spec.states, spec.nodes), bool)
        joined[spec.source[chosen], spec.target[chosen]] = True
        return joined

    @cached_property
    def covariance(self) -> np.ndarray:
        """Of the estimates of the active parameters."""
        return covariance_of(self.information)

    def absent(self, places: np.ndarray) -> tuple[np.ndarray, ...]:
        """Three things about some fixed parameters.

        By how much the active ones would give way to them, and the information that they share, both as
        [active, fixed]; and their scores, net of the active ones'.
        """
        shared, score = self.point.information(self.active, places), self.point.score
        slopes = self.covariance @ shared
        return slopes, shared, score[places] - score[self.active] @ slopes

    def modification_indices(self, places: np.ndarray) -> np.ndarray:
        """The χ² that each of these absent parameters would gain: Rao's score test (Sörbom, 1989)."""
        slopes, shared, score = self.absent(places)
        own = self.point.own_information(places)
        return score**2 / (np.maximum(own - np.vecdot(shared.T, slopes.T), 0) + RIDGE * (own + 1))

    def freed(self, places: Any) -> "Model":
        free = self.free.copy()
        free[places] = True
        return Model(self.point, free)

    def fitted(self) -> "Model":
        """Fisher scoring with Marquardt's damping λ. The step is (F + λ diag F)⁻¹ times the score."""
        model, damping = self, DAMPING
        for _ in range(STEPS):
            point, active = model.point, model.active
            score, values = point.score[active], point.values.copy()
            step = np.linalg.solve(damped(model.information, damping), score)
            if not (np.mean(step * score) > NEGLIGIBLE * model.scale and next(self.spec.budget, 0)):
                break
            values[active] += step
            if (other := StateSpace(self.spec, values, point.deviance)).deviance < point.deviance:
                model, damping = Model(other, self.free), damping / 5
            else:
                damping = 10 * max(damping, DAMPING)
        return model


def damped(information: np.ndarray, damping: float) -> np.ndarray:
    return information + np.diag(damping * (information.diagonal() + 1))


def covariance_of(information: np.ndarray) -> np.ndarray:
    return precision_of(damped(information, RIDGE), 1)


def regression(spec: Specification, links: Any) -> Model:
    """Each node on its last value and on these links, by least squares, behind perfect sensors."""
    table, free = np.zeros(spec.shape), spec.basic.copy()
    free[links] = True
    table[0, spec.states :], table[-1, : spec.states] = np.eye(spec.nodes, spec.states), np.eye(spec.states)
    for node in range(spec.nodes):
        lags, sources = np.nonzero(free.reshape(spec.shape)[:-1, node])
        columns = np.append(node, lags * spec.nodes + sources)
        first = np.linalg.inv(spec.spectrum.covariance[np.ix_(columns, columns)])[0]
        table[-1, node, node], table[lags, node, sources] = 1 / first[0], -first[1:] / first[0]
    return Model(StateSpace(spec, table.ravel()), free)
