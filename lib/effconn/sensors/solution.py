"""What a fitted model says of each pair of nodes, and of the sensors."""

import numpy as np

from effconn.sensors.specification import NEAR
from effconn.sensors.spectrum import regression_weights
from effconn.sensors.stepwise import covariance_of, drivers_of, net_of_free
from effconn.sensors.whittle import LEAST_DAMPING, StateSpace

HALF_POWER = 0.5  # a squared leak; with more, it is arbitrary which sensor belongs to which node
VAGUE = 0.5  # a standard error of a share of variance at which ± 2 of them cover all shares


class Solution:
    """Tests on one model, from its information alone. Matrices are [source, target]."""

    def __init__(self, model: StateSpace) -> None:
        self.model, self.spec, self.derivatives = model, model.spec, model.derivatives
        # A shock at its lower bound may be one that the data cannot tell from noise, so it stays in doubt.
        self.derivatives.activate(model.free & (~model.spec.noise | (model.values > 0)))
        self.covariance, spec = covariance_of(model), model.spec
        #: The χ² by which one model of a pair must beat another.
        self.margin = spec.link_penalty * model.dispersion
        self.instant, self.leak, shock = map(self._pairs, (spec.instant, spec.leak, spec.shared_shock))
        #: Whether anything ties two nodes within one sample.
        self.tied = self.instant | self.leak | shock
        self.tied |= self.tied.T
        self._shocks = np.flatnonzero(spec.shared_shock)
        #: Whether the model has a lagged link.
        self.linked = self._pairs(spec.link | spec.lagged_leak)
        #: Whether the tie can only be a leak: it is mutual and of one sign, and no link does as well.
        self.leaking = self.leak & (self.mixing * self.mixing.T > 0) & (self.mixing**2 < HALF_POWER)
        for source, target in zip(*np.nonzero(self.leaking)):
            self.leaking[source, target] = self._is_still_needed(source, target, self._link(source, target))
        self.leaking &= self.leaking.T
        self.oriented = self._orient()

    @property
    def mixing(self) -> np.ndarray:
        """Each node's weight in each sensor."""
        return self.spec.split(self.model.values)[0][0, self.spec.states :, : self.spec.nodes].T

    def same_time(self) -> tuple[np.ndarray, np.ndarray]:
        """The correlation of the nodes' shocks once ties have spread them, and each pair's unexplained χ².

        Noise, drivers and leaks have no part in the first. Nor does it depend on which way the ties run.
        """
        nodes, weights = self.spec.nodes, self.spec.split(self.model.values)[0]
        reduced_form = np.linalg.inv(np.eye(nodes) - weights[0, :nodes, :nodes])
        spread = np.where(self.leaking, 0, self.mixing).T @ reduced_form
        covariance = spread @ self.model.shocks[:nodes, :nodes] @ spread.T
        unexplained, (a, b) = np.zeros((nodes, nodes)), np.nonzero(np.triu(~self.tied, 1))
        indices = self.modification_indices(self.shock(a, b))
        unexplained[a, b] = unexplained[b, a] = indices / self.model.dispersion
        return covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal())), unexplained

    def modification_indices(self, places: np.ndarray) -> np.ndarray:
        """The χ² that each of these absent parameters would gain: Rao's score test (Sörbom, 1989)."""
        known, score = net_of_free(self.model, places)
        own = self.derivatives.own_information(places)
        return score**2 / (np.maximum(own - (known**2).sum(axis=0), 0) + LEAST_DAMPING * (own + 1))

    def most_biasing(self, places: np.ndarray) -> np.ndarray:
        """For each absent link, the parameter whose omission would do most to make it seem present.

        Omitting θ shifts the link's score by θ times the information that they share, net of the links'.
        """
        spec, values, active = self.spec, self.model.values, self.derivatives.active
        is_structural = (spec.link | spec.lagged_leak | spec.own | spec.basic)[active]
        is_fault = ~is_structural & ~(spec.loading | spec.persistence)[active]
        # A driver acts as a whole, in proportion to the variance of its shocks.
        drivers = np.flatnonzero(spec.variance)[drivers_of(self.model)]
        faults, structural = np.r_[active[is_fault], drivers], active[is_structural]

        information, samples = self.derivatives.information, spec.spectrum.samples
        among = self.derivatives.active_information[np.ix_(is_structural, is_structural)]
        absorbed = regression_weights(among / samples, information(structural, faults) / samples)
        shift = (information(places, faults) - information(places, structural) @ absorbed) * values[faults]

        wald = values[active] ** 2 / self.covariance.diagonal()
        credit = np.r_[np.minimum(wald[is_fault] / self.margin, 1), np.ones(len(drivers))]
        # The information is measured against a spectrum that holds the fault, which hides a large variance.
        share = values[faults] * np.sqrt(2 * self.derivatives.own_information(faults) / samples)
        credit /= np.where(spec.variance[faults], (1 - share).clip(1e-3, 1), 1)
        return faults[(abs(shift) * credit).argmax(axis=1)]

    def has(self, links: np.ndarray) -> np.ndarray:
        """Whether the model has each of these links, as such or as a lagged leak."""
        return self.model.free[links] | self.model.free[links + self.spec.states**2]

    def shock(self, a: np.ndarray | int, b: np.ndarray | int) -> np.ndarray:
        """The place of the covariance between two nodes' shocks."""
        later = np.maximum(a, b)
        return self._shocks[later * (later - 1) // 2 + np.minimum(a, b)]

    def noise(self) -> tuple[np.ndarray, np.ndarray]:
        """Each sensor's variance of noise, and its standard error. Both are NaN if the data cannot tell."""
        places = np.flatnonzero(self.spec.noise)
        own, moves = self.derivatives.own_information(places), np.isin(places, self.derivatives.active)
        spread = 1 / np.maximum(own - (net_of_free(self.model, places)[0] ** 2).sum(axis=0), 1e-12)
        spread[moves] = self.covariance.diagonal()[np.searchsorted(self.derivatives.active, places[moves])]
        error = np.sqrt(spread * self.model.dispersion)
        error[error > VAGUE] = np.nan
        return self.model.values[places] + 0 * error, error

    def drivers(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each hidden driver, strongest first: its nodes, and its share of their variance."""
        spec, found, power = self.spec, [], self.model.density.diagonal(0, 1, 2).real.sum(axis=0)
        for driver in drivers_of(self.model):
            nodes = np.unique(spec.target[self.model.free & spec.loading & (spec.column == driver)])
            found.append((nodes, (self.model.driven[driver - spec.nodes] / power)[nodes]))
        return sorted(found, key=lambda driver: -driver[1].sum())

    def _pairs(self, kind: np.ndarray) -> np.ndarray:
        pairs, chosen = np.zeros((self.spec.nodes,) * 2, bool), kind & self.model.free
        pairs[self.spec.column[chosen], self.spec.target[chosen]] = True
        return pairs

    def _link(self, source: int, target: int) -> np.ndarray:
        return self.spec.between(source, target, np.arange(NEAR + 1))

    def _leaks(self, a: int, b: int) -> np.ndarray:
        return self.spec.between(np.array([a, b]), np.array([b, a]) + self.spec.states, 0)

    def _orient(self) -> np.ndarray:
        """The same-time links that can be neither the reverse, nor a shared shock, nor a leak."""
        oriented = self.instant & ~self.instant.T
        for a, b in zip(*np.nonzero(oriented)):
            others = self._link(b, a), self.shock(a, b)[None], *self._leaks(a, b)[:, None]
            oriented[a, b] = all(self._is_still_needed(a, b, instead) for instead in others)
        while True:  # A tie of unknown direction at the source may turn round, so it proves nothing.
            before, loose = oriented.sum(), self.tied & ~oriented & ~oriented.T
            for source, target in zip(*np.nonzero(oriented & loose.any(axis=1)[:, None])):
                detours = self.spec.between(np.flatnonzero(loose[source]), target, 0)
                instead = np.r_[self._link(target, source), detours]
                oriented[source, target] = self._is_still_needed(source, target, instead)
            if oriented.sum() == before:
                return oriented

    def _is_still_needed(self, a: int, b: int, instead: np.ndarray) -> bool:
        """Wald's test: is the pair's tie still needed once these other parameters are free?

        The estimate and its covariance are those after one step of scoring, from the partitioned information.
        """
        spec, active, pair = self.spec, self.derivatives.active, np.array([a, b])
        ties = [spec.between(pair, pair[::-1], 0), self._leaks(a, b), self.shock(a, b)[None]]
        tested = np.flatnonzero(np.isin(active, np.setdiff1d(np.concatenate(ties), instead)))
        new = instead[~self.model.free[instead]]
        shared, own = self.derivatives.information(active, new), self.derivatives.information(new)
        slopes = self.covariance @ shared
        spread = np.linalg.inv(own - shared.T @ slopes + np.diag(LEAST_DAMPING * (own.diagonal() + 1)))
        score = self.derivatives.score[new] - slopes.T @ self.derivatives.score[active]
        estimate = self.model.values[active[tested]] - slopes[tested] @ spread @ score
        covariance = self.covariance[np.ix_(tested, tested)] + slopes[tested] @ spread @ slopes[tested].T
        return bool(estimate @ np.linalg.solve(covariance, estimate) > self.margin)
