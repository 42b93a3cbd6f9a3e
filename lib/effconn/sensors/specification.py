"""Every parameter that the model may have, and its penalty.

z(t) = Σ A(l) z(t - l) + e(t)    the nodes and then the hidden drivers; the shocks e have covariance Q
y(t) = Σ M(l) z(t - l) + v(t)    the sensors; their noise v is white, with variances R
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from effconn.sensors.constants import DRIVER_PENALTY, NEAR
from effconn.sensors.spectrum import Spectrum

MOST_DRIVERS = 5  # a budget of time
LEAST_SHOCK = 1e-4  # of a node's variance, so that the spectrum stays invertible


class Specification:
    """The parameters are a table [lag, row, column], flattened. The masks say what each entry is.

    The rows are the nodes, the drivers and the sensors, and the columns are the nodes and the drivers. So
    each lag holds A above M. One more holds a lower triangle C, where Q = (C + Cᵀ) / 2, above a diagonal R.

    Penalties are in χ², after the extended BIC of Chen and Chen (2008): ln N for each parameter, and
    2 ln(nodes) more if it joins two nodes, for the choice of the pair.
    """

    def __init__(self, spectrum: Spectrum, budget: Iterator[int]) -> None:
        """The `budget` counts down the steps that its fits may take. When that is spent, none moves."""
        self.spectrum, self.budget = spectrum, budget
        self.nodes = nodes = spectrum.density.shape[1]
        self.states = nodes + min(nodes // 3, MOST_DRIVERS)  # It takes three indicators to identify a factor.
        self.shape = spectrum.order + 2, self.states + nodes, self.states
        lag, row, column = np.indices(self.shape).reshape(3, -1)
        weight = lag <= spectrum.order
        on_node = row < nodes
        on_sensor = row >= self.states
        self.lag = lag
        self.row = row
        self.source = column
        self.target = row - self.states * on_sensor
        itself, from_driver = self.target == column, weight & (column >= nodes)
        across = weight & ~from_driver & ~itself

        self.own = weight & on_node & itself & (lag > 0)
        self.link = across & on_node & (lag > 0)
        self.instant = across & on_node & (lag == 0)
        self.leak = across & on_sensor & (lag == 0)
        #: A driver may enter the nodes' dynamics, or be added to their sensors. Its timing is arbitrary, so
        #: it starts at the lag NEAR, and may spread either way.
        self.loading = from_driver & (on_node | on_sensor) & (lag <= 2 * NEAR)
        self.drive, self.artefact = self.loading & on_node, self.loading & on_sensor
        self.persistence = from_driver & itself & (lag > 0)
        self.shock = ~weight & on_node & itself
        self.shared_shock = ~weight & on_node & (column < row)
        self.noise = ~weight & on_sensor & itself
        self.tie = self.instant | self.leak | self.shared_shock
        #: What every model has: each node's shock and its last value.
        self.basic = self.shock | self.own & (lag == 1)
        #: A driver's last value, which is free if the driver exists, and so bears its penalty.
        self.driver = self.persistence & (lag == 1)
        self.lower = np.select([self.shock, self.noise], [LEAST_SHOCK, 0], -np.inf)

        each = np.log(spectrum.samples)
        self.link_penalty = each + 2 * np.log(nodes)
        kinds = [self.basic, self.noise, self.driver, self.link | self.tie]
        penalties = [0, 2, DRIVER_PENALTY * self.link_penalty, self.link_penalty]  # Noise gets Akaike's.
        # Many models are exactly equivalent. A slight slope chooses among them, where rounding would.
        self.penalty = np.select(kinds, penalties, each) * np.linspace(1, 1.001, len(lag))

        #: A derivative of the spectrum is φ u v* + its adjoint. These are each one's φ, u and v, by number.
        self.terms = np.column_stack([lag, row, np.where(self.noise, row, column + self.shape[1] * weight)])
        self.phases = np.vstack([spectrum.phases, spectrum.phases[0] / 2])

    def at(self, lag: Any, row: Any, column: Any) -> np.ndarray:
        """Places in the flattened table; arrays broadcast. The lag -1 is that of the variances."""
        return np.asarray(np.ravel_multi_index((lag, row, column), self.shape, mode="wrap"))
