"""What a fitted model says of the ties that join two nodes within one sample."""

import numpy as np
import scipy

from effconn.sensors.constants import NEAR
from effconn.sensors.fit import RIDGE, Model, damped

HALF_POWER = 0.5  # a squared leak; with more, it is arbitrary which sensor belongs to which node


class Ties:
    """Leaks, same-time links and shared shocks, which can often stand in for each other.

    Matrices are [source, target].
    """

    def __init__(self, model: Model) -> None:
        self.model, spec, nodes = model, model.spec, slice(model.spec.nodes)
        instant, leak, tied = (model.pairs(kind)[nodes] for kind in (spec.instant, spec.leak, spec.tie))
        self.tied = tied | tied.T
        #: Each node's weight in each sensor.
        self.mixing = model.point.table[0, spec.states :, nodes].T
        #: Whether the tie can only be a leak: it is mutual and of one sign, and no link does as well.
        self.leaking = (self.mixing * self.mixing.T > 0) & (self.mixing**2 < HALF_POWER)
        for a, b in np.argwhere(self.leaking):
            self.leaking[a, b] = self._is_still_needed(a, b, self._link(a, b))
        self.leaking &= self.leaking.T
        #: Whether leaks are the rule among the sensors.
        self.is_mixed = leak.sum() > spec.nodes
        #: Whether the tie counts as a leak. Any other leak is how a fast link looks through slow sensors.
        self.leaky = self.leaking | (leak | leak.T) & self.is_mixed
        #: The same-time links that can be neither the reverse, nor a leak, nor a shared shock.
        self.oriented = instant & ~instant.T
        for a, b in np.argwhere(self.oriented):
            # If the link turned round, the source's other ties would have to reach the target directly.
            detours = spec.at(0, b, np.setdiff1d(np.flatnonzero(self.tied[a]), b))
            others = np.r_[self._link(b, a), detours], *self._between(a, b)[2:, None]
            self.oriented[a, b] = all(self._is_still_needed(a, b, instead) for instead in others)
        #: The ties of unknown kind or direction.
        self.loose = self.tied & ~(self.leaky | self.oriented | self.oriented.T)

        # The shocks once the ties have spread them, which is the same whichever way those run.
        reduced_form = np.linalg.inv(np.eye(spec.nodes) - model.point.table[0, nodes, nodes])
        spread = np.where(self.leaky, 0, self.mixing).T @ reduced_form
        covariance = spread @ model.point.shocks[nodes, nodes] @ spread.T
        #: Noise, drivers and leaks have no part in it.
        self.correlation = covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))

        #: The χ² that each pair would gain from a shared shock.
        shared_shocks = spec.at(-1, *np.triu_indices(spec.nodes, 1)[::-1])
        self.unexplained = scipy.spatial.distance.squareform(model.modification_indices(shared_shocks))

    def _link(self, source: int, target: int) -> np.ndarray:
        return self.model.spec.at(np.arange(NEAR + 1), target, source)

    def _between(self, a: int, b: int) -> np.ndarray:
        """The pair's two same-time links, its two leaks and its shared shock."""
        spec = self.model.spec
        return np.flatnonzero(spec.tie & np.isin(spec.source, (a, b)) & np.isin(spec.target, (a, b)))

    def _is_still_needed(self, a: int, b: int, instead: np.ndarray) -> bool:
        """Wald's test: is the pair's tie still needed once these other parameters are free?

        The estimate and its covariance are those after one step of scoring, from the partitioned information.
        """
        model, new = self.model, instead[~self.model.free[instead]]
        tested = np.isin(model.active, np.setdiff1d(self._between(a, b), instead))
        slopes, shared, score = model.absent(new)
        left = damped(model.point.information(new, new), RIDGE) - shared.T @ slopes
        shift = slopes[tested] @ np.linalg.inv(left)
        estimate = model.point.values[model.active[tested]] - shift @ score
        covariance = model.covariance[np.ix_(tested, tested)] + shift @ slopes[tested].T
        return estimate @ np.linalg.solve(covariance, estimate) > model.spec.link_penalty * model.scale
