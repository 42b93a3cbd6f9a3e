"""Whittle's (1953) likelihood for the model, its derivatives, and Fisher scoring.

At each frequency the sensors' spectrum is S = G Q G* + R, with G = M (I - A)⁻¹. Every derivative of S has the
form φ u v* + its adjoint, where φ is the phase of a lag. So one table of u* S⁻¹ v gives all the information.
"""

import numpy as np
from scipy import linalg

from effconn._util.compiled import kernel
from effconn.inference.statespace.layout import Layout

RIDGE = 1e-7  # on the information's diagonal, for parameters that the data cannot tell apart
ILL_CONDITIONED = 1e5  # a sensor's power over its own part: past this the information is mostly rounding


class Model:
    """One value of every parameter, and which of them are free."""

    def __init__(self, layout: Layout, values: np.ndarray, free: np.ndarray) -> None:
        self.layout, self.values, self.free = layout, np.maximum(values, layout.lower), free
        (weights, variances, shared), states = layout.split(self.values), layout.states
        filters = (layout.phases @ weights.reshape(len(weights), -1)).reshape(-1, *layout.shape[1:])
        shocks = np.diag(variances[:states] / 2)
        shocks[layout.row[layout.shared_shock], layout.column[layout.shared_shock]] = shared
        self.shocks = shocks + shocks.T
        self._slope: Slope | None = None
        try:
            np.linalg.cholesky(self.shocks)
            self.response = np.linalg.inv(np.eye(states) - filters[:, :states])
            self.gain = filters[:, states:] @ self.response
            self.power = self.gain @ self.shocks
            self.density = self.power @ self.gain.conj().mT + np.diag(variances[states:])
            root = np.linalg.cholesky(self.density)
        except np.linalg.LinAlgError:
            self.deviance = np.inf
            return
        self.precision, spectrum = np.linalg.inv(self.density), layout.spectrum
        if not abs(self.precision.diagonal(0, 1, 2) * self.density.diagonal(0, 1, 2)).max() < ILL_CONDITIONED:
            self.deviance = np.inf
            return
        total = 2 * np.log(root.diagonal(0, 1, 2).real).sum() + np.vdot(self.precision, spectrum.density).real
        #: -2 ln L = N mean(ln det S + tr S⁻¹Î), less its value at S = Î.
        self.deviance = spectrum.samples * total / len(root) - layout.least_loss

    @property
    def dispersion(self) -> float:
        """By how much more than chance the model misses, as a factor of χ² from 1 up."""
        return max(self.deviance / self.layout.by_chance, 1)

    @property
    def scale(self) -> float:
        """The dispersion by which the search discounts its gains."""
        return max(self.deviance / self.layout.tolerance, 1)

    @property
    def fits_exactly(self) -> bool:
        """Whether the deviance is within three standard deviations of its χ² distribution."""
        free = self.layout.by_chance - np.count_nonzero(self.values[self.free])
        return bool(self.deviance < free + 3 * np.sqrt(2 * max(free, 0)))

    @property
    def slope(self) -> "Slope":
        self._slope = self._slope or Slope(self)
        return self._slope

    def forget(self) -> None:
        """Free the derivatives, which take most of the memory."""
        self._slope = None

    def fitted(self, steps: int = 4, settled: float = 3) -> "Model":
        """Fisher scoring with Marquardt's damping, until a step gains less than `settled` in χ²."""
        model, damping = self, 1e-3
        for _ in range(steps if np.isfinite(self.deviance) else 0):
            slope, values, least = model.slope, model.values.copy(), settled * model.scale
            step = linalg.cho_solve(
                (slope.root(damping), True), slope.score[slope.moving], check_finite=False
            )
            if step @ slope.score[slope.moving] < least and damping <= 1e-3:
                break
            for share in (1, 0.4, 0.1):
                values[slope.moving] = model.values[slope.moving] + share * step
                other = Model(self.layout, values, self.free)
                if other.deviance < model.deviance:
                    break
            gain, damping = (
                model.deviance - other.deviance,
                max(damping / 5, 1e-5) if share == 1 else damping * 10,
            )
            if gain > 0:
                model.forget()
                model = other
                if gain < least and share == 1:
                    break
        return model


class Slope:
    """The gradient of ln L at one model, for every parameter, and Fisher's information for any of them."""

    def __init__(self, model: Model) -> None:
        self.layout = layout = model.layout
        rows, nodes, spectrum = layout.shape[1], layout.nodes, layout.spectrum
        self._scale = spectrum.samples / len(model.density)
        cross = model.power @ model.response.conj().mT
        #: Each row's effect on the sensors, then each column's cross-spectrum with them; and S⁻¹ times those.
        self.vectors = np.concatenate(
            [model.gain, np.broadcast_to(np.eye(nodes), model.density.shape), cross], 2
        )
        self.weighted = np.concatenate(
            [model.precision @ model.gain, model.precision, model.precision @ cross], 2
        )
        #: (Î - S) S⁻¹ u for each row's u.
        self.misfit = (spectrum.density - model.density) @ self.weighted[:, :, :rows]

        back, shared = self.weighted.conj(), layout.shared_shock
        weights = layout.phases.T @ (self.misfit.mT @ back[:, :, rows:]).reshape(len(back), -1)
        variances = np.einsum("fnr,fnr->r", self.misfit, back[:, :, :rows]) / 2
        among = self.misfit[:, :, :nodes].reshape(-1, nodes).T @ back[:, :, :nodes].reshape(-1, nodes)
        parts = [weights.ravel(), variances, among[layout.row[shared], layout.column[shared]]]
        self.score = np.concatenate(parts).real * self._scale

        size = back.shape[2]
        self._products = np.empty((size, size, 2, len(back)))
        _interleave(back.mT @ self.vectors, self._products)
        phases = np.vstack([layout.phases.T, np.full(len(back), 0.5)])  # A variance is half of u u* + u u*.
        self._phases = np.ascontiguousarray(np.stack([phases.real, phases.imag], axis=1))
        self.move(model.free & ((model.values > layout.lower) | (self.score > 0)))

    def move(self, mask: np.ndarray) -> None:
        """Set the parameters that vary: at first the free ones, less variances that press on their bound."""
        self.moving = np.flatnonzero(mask)
        self.curvature = self.information(self.moving)

    def information(self, a: np.ndarray, b: np.ndarray | None = None) -> np.ndarray:
        """N/2 mean tr(S⁻¹ ∂S S⁻¹ ∂S) between two lists of parameters, or within one."""
        terms = self._terms(a), self._terms(a if b is None else b)
        return _information(self._products, self._phases, *terms, b is None) * self._scale

    def own_information(self, places: np.ndarray) -> np.ndarray:
        """The diagonal of `information`."""
        return _diagonal(self._products, self._phases, self._terms(places)) * self._scale

    def root(self, damping: float = RIDGE) -> np.ndarray:
        """The Cholesky factor of the moving parameters' information."""
        ridge = np.diag(damping * (self.curvature.diagonal() + 1))
        return linalg.cholesky(self.curvature + ridge, lower=True, check_finite=False)

    def _terms(self, places: np.ndarray) -> np.ndarray:
        """Each parameter's u, v and phase, by number."""
        layout = self.layout
        v = layout.column[places] + layout.shape[1] * layout.weight[places]
        phase = np.where(layout.variance[places], layout.shape[0], layout.lag[places])
        return np.array([layout.row[places], v, phase], np.int64)


@kernel
def _interleave(products: np.ndarray, result: np.ndarray) -> None:
    """From [frequency, u, v] to [u, v, real or imaginary, frequency], over which sums then vectorise."""
    for u in range(len(result)):
        for f in range(len(products)):
            for v in range(len(result)):
                result[u, v, 0, f], result[u, v, 1, f] = products[f, u, v].real, products[f, u, v].imag


@kernel
def _entry(p: np.ndarray, phases: np.ndarray, a: tuple[int, int, int], b: tuple[int, int, int]) -> float:
    """Σ Re[φa φb p(va, ub) p(vb, ua) + φa φb* p(va, vb) p(ub, ua)] over the frequencies."""
    (ua, va, la), (ub, vb, lb), total = a, b, 0.0
    w, x, y, z, fa, fb = p[va, ub], p[ua, vb], p[va, vb], p[ua, ub], phases[la], phases[lb]
    for f in range(p.shape[3]):
        r1, i1 = w[0, f] * x[0, f] + w[1, f] * x[1, f], w[1, f] * x[0, f] - w[0, f] * x[1, f]
        r2, i2 = y[0, f] * z[0, f] + y[1, f] * z[1, f], y[1, f] * z[0, f] - y[0, f] * z[1, f]
        real = fb[0, f] * (r1 + r2) + fb[1, f] * (i2 - i1)
        imaginary = fb[0, f] * (i1 + i2) + fb[1, f] * (r1 - r2)
        total += fa[0, f] * real - fa[1, f] * imaginary
    return total


@kernel
def _information(p: np.ndarray, phases: np.ndarray, a: np.ndarray, b: np.ndarray, same: bool) -> np.ndarray:
    result = np.empty((a.shape[1], b.shape[1]))
    for i in range(a.shape[1]):
        for j in range(i + 1 if same else b.shape[1]):
            result[i, j] = _entry(p, phases, (a[0, i], a[1, i], a[2, i]), (b[0, j], b[1, j], b[2, j]))
            if same:
                result[j, i] = result[i, j]
    return result


@kernel
def _diagonal(p: np.ndarray, phases: np.ndarray, a: np.ndarray) -> np.ndarray:
    result = np.empty(a.shape[1])
    for i in range(len(result)):
        result[i] = _entry(p, phases, (a[0, i], a[1, i], a[2, i]), (a[0, i], a[1, i], a[2, i]))
    return result
