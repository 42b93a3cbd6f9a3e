"""The recording summed up once, as the spectrum of a long autoregression. No later step sees the samples."""

import numpy as np
from scipy import special

from effconn.data.columns import Columns
from effconn.linear.cholesky import precision_of
from effconn.linear.filling import lagged_covariance
from effconn.sensors.constants import LEVEL, ORDER, OUTLYING


class Spectrum:
    """Î = H Σ H*, with H = (I - Σ A(l) exp(-iωl))⁻¹, from an autoregression on every lag of `columns`.

    The frequencies ω are spread evenly between 0 and π.
    """

    def __init__(self, columns: Columns) -> None:
        nodes, self.order = columns.nodes, columns.max_lag
        self.covariance, self.samples = lagged_covariance(columns, OUTLYING)
        points = self.order + ORDER
        #: exp(-iωl), as [lag, frequency].
        self.phases = np.exp(-1j * np.pi / points * np.outer(range(self.order + 1), np.arange(0.5, points)))
        # The first rows of the precision are Σ⁻¹ [I, -A(1), -A(2), ...].
        first = precision_of(self.covariance, 1)[:nodes].reshape(nodes, -1, nodes)
        response = np.linalg.inv(np.tensordot(self.phases, first, (0, 1)))
        #: [frequency, node, node]; the real part of its mean is the covariance.
        self.density = response @ first[:, 0] @ response.conj().mT
        #: The rows that each frequency stands for.
        self.weight = self.samples / points

        degrees = np.maximum(self.samples - nodes * self.order - np.arange(nodes), 1)
        #: The true model's mean deviance. It is about the autoregression's number of parameters, and comes
        #: from the mean log determinant of a Wishart matrix.
        self.chance = self.samples * np.sum(np.log(self.samples / 2) - special.digamma(degrees / 2))

        # Reversing time conjugates Î, so test its imaginary part, which holds this share of the parameters.
        share = self.order * (nodes - 1) / (2 * self.order * nodes + nodes + 1)
        deviance = self.deviance(np.linalg.inv(self.density.real))
        #: Whether the recording could as well run backwards, as any mixture of independent sources could.
        self.is_reversible = special.chdtrc(share * self.chance, deviance) > LEVEL

    def deviance(self, precision: np.ndarray) -> float:
        """Whittle's -2 ln L = N mean(ln det S + tr S⁻¹Î), less its value at S = Î, from a model's S⁻¹."""
        ratio = precision @ self.density
        return self.weight * np.sum(np.linalg.trace(ratio).real - len(ratio.T) - np.linalg.slogdet(ratio)[1])
