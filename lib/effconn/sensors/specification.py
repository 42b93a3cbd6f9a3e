"""The specification of a structural equation model with lags: every parameter it may have, and its penalty.

z(t) = Σ A(l) z(t - l) + e(t)    the nodes and then the hidden drivers; the shocks e have covariance Q
y(t) = Σ M(l) z(t - l) + v(t)    the sensors; their noise v is white, with variances R
"""

from typing import Any

import numpy as np
from scipy import special

from effconn.sensors.spectrum import Spectrum

# These three are conventions.
NEAR = 2  # the lags over which a hidden driver, or an effect faster than the sampling, may be spread
LEAST_THRESHOLD = 400  # with less, as in a few nodes, structure yet to be found passes for overdispersion
DRIVER_PENALTY = 4  # in links, so that a driver does not replace a few links among its nodes
LEAST_SHOCK = 1e-4  # of a node's variance, so that the spectrum stays invertible


class Specification:
    """One vector holds the weights of A and M as [lag, row, column], each row's variance, and then Q's rest.

    The rows are the nodes, the drivers and the sensors. The columns are the nodes and the drivers. The masks
    say what each entry is. Penalties are in χ², after the extended BIC of Chen and Chen (2008): ln N for each
    parameter, and 2 ln(nodes) more on the first of a link, for the choice of its source.
    """

    def __init__(self, spectrum: Spectrum, drivers: int) -> None:
        self.spectrum, self.nodes = spectrum, spectrum.density.shape[1]
        n, self.states = self.nodes, self.nodes + drivers
        self.shape = spectrum.order + 1, self.states + n, self.states
        self.phases = np.exp(-1j * np.outer(spectrum.frequencies, np.arange(spectrum.order + 1)))
        rows, (later, earlier) = np.arange(self.shape[1]), np.tril_indices(n, -1)
        places = np.indices(self.shape).reshape(3, -1), [0 * rows, rows, rows], [0 * later, later, earlier]
        self.lag, self.row, self.column = lag, row, column = np.hstack(places).astype(np.int32)
        part = np.repeat(np.arange(3), [len(place[0]) for place in places])
        self.weight, self.variance, self.shared_shock = part == 0, part == 1, part == 2
        self.pairs = later, earlier
        #: A derivative of the spectrum is φ u v* + its adjoint. These are each one's u, v and φ, by number.
        phase = np.where(self.variance, self.shape[0], lag)
        self.terms = np.column_stack([row, column + self.shape[1] * self.weight, phase]).astype(np.uint32)
        #: Each φ as [real or imaginary, frequency]. The last is a variance's, which is half of u u* + u u*.
        phase_parts = np.vstack([self.phases.T, np.full(len(self.phases), 0.5)])
        self.phase_parts = np.ascontiguousarray(np.stack([phase_parts.real, phase_parts.imag], axis=1))

        on_node, on_sensor = row < n, row >= self.states
        #: The node or the driver that each parameter acts on, or whose sensor it acts on.
        self.target = row - self.states * on_sensor
        from_node, from_driver = self.weight & (column < n), self.weight & (column >= n)
        itself = self.target == column
        self.own = from_node & on_node & itself & (lag > 0)
        self.link = from_node & on_node & ~itself & (lag > 0)
        self.instant = from_node & on_node & ~itself & (lag == 0)
        self.leak = from_node & on_sensor & ~itself & (lag == 0)
        #: A link that reaches the target's record, but that the target neither remembers nor passes on.
        self.lagged_leak = from_node & on_sensor & ~itself & (lag > 0)
        #: A driver may enter the nodes' dynamics, or be added to their sensors.
        self.drive = from_driver & on_node & (lag <= NEAR)
        self.artefact = from_driver & on_sensor & (lag == 0)
        self.loading = self.drive | from_driver & on_sensor & (lag <= NEAR)
        self.persistence = from_driver & itself & (lag > 0)
        self.noise = self.variance & on_sensor
        #: What every model has: each node's shock and its last value.
        self.basic = self.variance & on_node | self.own & (lag == 1)
        self.lower = np.where(self.variance, np.where(on_sensor, 0, LEAST_SHOCK), -np.inf)

        each, choice = np.log(spectrum.samples), 2 * np.log(n)
        self.link_penalty = each + choice
        self.penalty = np.where(self.basic | self.noise, 0, each)
        a, b = np.minimum(self.target, column), np.maximum(self.target, column)
        kinds = [self.link | self.instant | self.lagged_leak, self.shared_shock, self.leak, self.loading]
        first = 1 + n * n * np.arange(4)
        self.group = np.select(
            kinds,
            [1 + self.target * n + column, first[1] + a * n + b, first[2] + a * n + b, first[3] + column],
        )
        of_groups = [0, choice, choice, self.link_penalty, DRIVER_PENALTY * self.link_penalty]
        self.group_penalty = np.repeat(of_groups, [1, n * n, n * n, n * n, self.states])
        self.driver_penalty = of_groups[-1]

        #: -2 ln L of the saturated model, which is the long autoregression itself.
        self.saturated_loss = spectrum.samples * (np.linalg.slogdet(spectrum.density)[1].mean() + n)
        #: The deviance of the baseline model: independent nodes, each with its own spectrum.
        own = np.log(spectrum.density.diagonal(0, 1, 2).real).sum(axis=1).mean()
        self.baseline_deviance = spectrum.samples * (own + n) - self.saturated_loss
        free = np.maximum(spectrum.samples - n * spectrum.order - np.arange(n), 1)
        #: The true model's mean deviance. It is about the saturated model's number of parameters, and comes
        #: from the mean log determinant of a Wishart matrix.
        log_det = np.sum(special.digamma(free / 2) - np.log(spectrum.samples / 2))
        self.expected_deviance = -spectrum.samples * log_det
        #: The deviance past which the search takes the misfit for overdispersion, and discounts its gains.
        self.dispersion_threshold = max(self.expected_deviance, LEAST_THRESHOLD)

    def split(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Views of a vector's weights, its variances, and the covariances below Q's diagonal."""
        lags, rows, states = self.shape
        end = lags * rows * states
        return values[:end].reshape(self.shape), values[end : end + rows], values[end + rows :]

    def between(self, source: Any, target: Any, lags: Any) -> np.ndarray:
        """The places of one node's weights on another; arrays broadcast."""
        return (lags * self.shape[1] + target) * self.states + np.asarray(source)
