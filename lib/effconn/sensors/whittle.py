"""Whittle's (1953) likelihood for the model, and its derivatives.

At each frequency the sensors' spectrum is S = G Q G* + R, with G = M H and H = (I - A)⁻¹. Every derivative of
S has the form φ u v* + its adjoint, where φ is the phase of a lag, and u and v are columns of
V = [G, I, G Q H*]. So one table of V* S⁻¹ V gives all the information.
"""

from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from effconn._util.compiled import compiled
from effconn.sensors.specification import Specification

ILL_CONDITIONED = 1e5  # a sensor's power over its own part: past this the information is mostly rounding


class StateSpace:
    """The spectrum at one value of every parameter, its deviance, and the derivatives of ln L."""

    def __init__(self, spec: Specification, values: np.ndarray) -> None:
        self.spec, self.values = spec, np.maximum(values, spec.lower)
        self.table = self.values.reshape(spec.shape)
        states = spec.states
        spectrum = spec.spectrum
        filters = np.tensordot(spectrum.phases, self.table[:-1], (0, 0))
        self.shocks = (self.table[-1, :states] + self.table[-1, :states].T) / 2
        self.response = np.linalg.inv(np.eye(states) - filters[:, :states])
        self.gain = filters[:, states:] @ self.response
        self.density = self.gain @ self.shocks @ self.gain.conj().mT + np.diag(self.values[spec.noise])
        self.precision = np.linalg.inv(self.density)
        self._rows_a_frequency = spectrum.samples / len(filters)
        #: -2 ln L = N mean(ln det S + tr S⁻¹Î), less its value at S = Î.
        self.deviance = np.inf
        if not lapack.dpotrf(self.shocks)[1] and abs(self.precision * self.density).max() < ILL_CONDITIONED:
            trace = np.vdot(self.precision, spectrum.density).real / len(filters)
            log_det = np.linalg.slogdet(self.density)[1].mean()
            self.deviance = spectrum.samples * (log_det - spectrum.log_det + trace - spec.nodes)

    @cached_property
    def _weighted(self) -> np.ndarray:
        """S⁻¹ V."""
        nodes = self.precision @ self.gain
        return np.concatenate([nodes, self.precision, nodes @ self.shocks @ self.response.conj().mT], axis=2)

    @cached_property
    def residual(self) -> np.ndarray:
        """v* S⁻¹ (Î - S) S⁻¹ u, as [frequency, v, u]."""
        misfit = self.spec.spectrum.density - self.density
        return self._weighted.conj().mT @ (misfit @ self._weighted[..., : self.spec.shape[1]])

    @cached_property
    def products(self) -> np.ndarray:
        """u* S⁻¹ v, as [u, v, frequency]."""
        nodes = self.gain.conj().mT @ self._weighted
        blocks = nodes, self._weighted, self.response @ self.shocks @ nodes
        return np.moveaxis(np.concatenate(blocks, axis=1), 0, 2).copy()

    @cached_property
    def score(self) -> np.ndarray:
        """The gradient of ln L, which is N mean Re(φ residual)."""
        phase, u, v = self.spec.terms
        return np.tensordot(self.spec.phases, self.residual, 1).real[phase, v, u] * self._rows_a_frequency

    def information(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Fisher's, N/2 mean tr(S⁻¹ ∂S S⁻¹ ∂S), between two lists of parameters."""
        sums = _sums(self.products, self.spec.phases, self.spec.terms, a, np.atleast_2d(b), a is b)
        return sums * self._rows_a_frequency

    def own_information(self, places: np.ndarray) -> np.ndarray:
        """The diagonal of `information`."""
        return self.information(places, places[:, None]).ravel()


@compiled
def _sums(
    p: np.ndarray, phases: np.ndarray, terms: np.ndarray, a: np.ndarray, b: np.ndarray, same: bool
) -> np.ndarray:
    """Σ Re[φa φb p(va, ub) p(vb, ua) + φa φb* p(va, vb) p(ub, ua)] over the frequencies.

    `b` has one row of parameters for all of `a`, or one for each. With arrays, gathering the terms would
    take longer than all the rest of the fit.
    """
    result = np.empty((len(a), b.shape[1]))
    for i in range(len(result)):
        la, ua, va = terms[:, a[i]]
        for j in range(i + 1 if same else b.shape[1]):
            k = b[i % len(b), j]
            lb, ub, vb, total = terms[0, k], terms[1, k], terms[2, k], 0.0
            for f in range(p.shape[2]):
                direct = phases[lb, f] * p[va, ub, f] * p[ua, vb, f].conjugate()
                crossed = p[va, vb, f] * (phases[lb, f] * p[ua, ub, f]).conjugate()
                total += (phases[la, f] * (direct + crossed)).real
            result[i, j] = total
            if same:
                result[j, i] = total
    return result
