"""Whittle's (1953) likelihood for the model, and its derivatives.

At each frequency the sensors' spectrum is S = G Q G* + R, with G = M H and H = (I - A)⁻¹. Every derivative of
S has the form φ u v* + its adjoint, where φ is the phase of a lag, and u and v are columns of
V = [G, I, G Q H*]. So one table of V* S⁻¹ V gives all the information.
"""

import numpy as np
from scipy.linalg import lapack

from effconn._util.compiled import compiled
from effconn.sensors.specification import Specification

ILL_CONDITIONED = 1e5  # a sensor's power over its own part: past this the information is mostly rounding


class StateSpace:
    """The spectrum at one value of every parameter, its deviance, and the derivatives of ln L."""

    def __init__(self, spec: Specification, values: np.ndarray, to_beat: float = np.inf) -> None:
        """A point whose deviance is over `to_beat` will be dropped, so it is spared the derivatives."""
        self.spec, self.values = spec, np.maximum(values, spec.lower)
        self.table = table = self.values.reshape(spec.shape)
        states, spectrum = spec.states, spec.spectrum
        filters = np.tensordot(spectrum.phases, table[:-1], (0, 0))
        self.shocks = shocks = (table[-1, :states] + table[-1, :states].T) / 2
        response = np.linalg.inv(np.eye(states) - filters[:, :states])
        self.gain = gain = filters[:, states:] @ response
        self.density = density = gain @ shocks @ gain.conj().mT + np.diag(self.values[spec.noise])
        precision = np.linalg.inv(density)
        is_sound = not lapack.dpotrf(shocks)[1] and abs(precision * density).max() < ILL_CONDITIONED
        self.deviance = spectrum.deviance(precision) if is_sound else np.inf
        if self.deviance > to_beat:
            return

        # S⁻¹ V, whose blocks also make the rows of V* S⁻¹ V.
        weighted = precision @ gain
        weighted = np.dstack([weighted, precision, weighted @ shocks @ response.conj().mT])
        first = gain.conj().mT @ weighted
        #: u* S⁻¹ v, as [u, v, frequency].
        self.products = np.moveaxis(np.hstack([first, weighted, response @ shocks @ first]), 0, 2).copy()
        #: v* S⁻¹ (Î - S) S⁻¹ u, as [frequency, v, u].
        self.residual = weighted.conj().mT @ ((spectrum.density - density) @ weighted[..., : spec.shape[1]])
        phase, u, v = spec.terms.T
        #: The gradient of ln L, which is N mean Re(φ residual).
        self.score = np.tensordot(spec.phases, self.residual, 1).real[phase, v, u] * spectrum.weight

    def information(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Fisher's, N/2 mean tr(S⁻¹ ∂S S⁻¹ ∂S), between parameters: each of a, and b or its own row of b."""
        spec = self.spec
        sums = _sums(self.products, spec.phases, spec.terms[a], spec.terms[np.atleast_2d(b)], a is b)
        return sums * spec.spectrum.weight

    def own_information(self, places: np.ndarray) -> np.ndarray:
        """The diagonal of `information`."""
        return self.information(places, places[:, None]).ravel()


@compiled
def _sums(p: np.ndarray, phases: np.ndarray, a: np.ndarray, b: np.ndarray, same: bool) -> np.ndarray:
    """Σ Re[φa φb p(va, ub) p(vb, ua) + φa φb* p(va, vb) p(ub, ua)] over the frequencies.

    With arrays, gathering the terms would take longer than all the rest of the fit.
    """
    result = np.empty((len(a), b.shape[1]))
    for i, (la, ua, va) in enumerate(a):
        for j, (lb, ub, vb) in enumerate(b[0, : i + 1] if same else b[i % len(b)]):
            total = 0.0
            for f in range(p.shape[2]):
                direct = phases[lb, f] * p[va, ub, f] * p[ua, vb, f].conjugate()
                crossed = p[va, vb, f] * (phases[lb, f] * p[ua, ub, f]).conjugate()
                total += (phases[la, f] * (direct + crossed)).real
            result[i, j] = total
            if same:
                result[j, i] = total
    return result
