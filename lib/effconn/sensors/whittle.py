"""Whittle's (1953) likelihood for the model, its derivatives, and Fisher scoring.

At each frequency the sensors' spectrum is S = G Q G* + R, with G = M (I - A)⁻¹. Every derivative of S has the
form φ u v* + its adjoint, where φ is the phase of a lag. So one table of u* S⁻¹ v gives all the information.
"""

from copy import copy

import numpy as np
from scipy.linalg import lapack

from effconn._util.compiled import compiled
from effconn.sensors.specification import Specification
from effconn.sensors.spectrum import regression_weights
from effconn.sensors.transfer import TransferFunction

# All of these are conventions.
LEAST_DAMPING = 1e-7  # on the information's diagonal: an unidentified parameter gets a huge variance, not 0
FIRST_DAMPING, LIGHT_DAMPING = 1e-3, 1e-5  # Marquardt's, at the first step and after many good ones
STEP_LENGTHS = (1, 0.4, 0.1)  # the shares of a step of scoring that are tried in turn
NEGLIGIBLE = 3  # a gain in χ² that is not worth another step: under half of any penalty but noise's
ROUGH_SHARE = 0.02  # of the gain so far: a step that gains less ends a rough fit
CLOSE_FIT = 0.1  # the greatest noncentrality of a close fit, as a share of the expected deviance
ILL_CONDITIONED = 1e5  # a sensor's power over its own part: past this the information is mostly rounding


def chi_square_range(degrees: float) -> float:
    """Three standard deviations of a χ² distribution."""
    return 3 * np.sqrt(2 * max(degrees, 0))


class StateSpace:
    """One value of every parameter, and which of them are free."""

    def __init__(self, spec: Specification, values: np.ndarray, free: np.ndarray) -> None:
        self.spec, self.values, self.free = spec, np.maximum(values, spec.lower), free
        (weights, variances, shared), states = spec.split(self.values), spec.states
        shocks = np.diag(variances[:states] / 2)
        shocks[spec.pairs] = shared
        self.shocks = shocks + shocks.T
        self._derivatives: Derivatives | None = None
        self.deviance, spectrum = np.inf, spec.spectrum
        if shared.any() and lapack.dpotrf(self.shocks)[1]:
            return
        self.transfer = TransferFunction(spec, weights, self.shocks)
        #: `driven` is each driver's power in each sensor, summed over the frequencies.
        self.density, self.precision, log_det, self.driven = self.transfer.spectra(variances[states:])
        if np.isnan(log_det):
            return
        if abs(self.precision.diagonal(0, 1, 2) * self.density.diagonal(0, 1, 2)).max() < ILL_CONDITIONED:
            total = log_det + np.vdot(self.precision, spectrum.density).real
            #: -2 ln L = N mean(ln det S + tr S⁻¹Î), less its value at S = Î.
            self.deviance = spectrum.samples * total / len(self.density) - spec.saturated_loss

    @property
    def dispersion(self) -> float:
        """By how much more than chance the model misses, as a factor of χ² from 1 up."""
        return max(self.deviance / self.spec.expected_deviance, 1)

    @property
    def scale(self) -> float:
        """The dispersion by which the search discounts its gains."""
        return max(self.deviance / self.spec.dispersion_threshold, 1)

    @property
    def degrees_of_freedom(self) -> float:
        """The mean of the deviance's χ² distribution, if the model is true."""
        return float(self.spec.expected_deviance - np.count_nonzero(self.values[self.free]))

    @property
    def noncentrality(self) -> float:
        """The deviance beyond its degrees of freedom."""
        return self.deviance - self.degrees_of_freedom

    @property
    def fits_exactly(self) -> bool:
        """Whether the deviance is within three standard deviations of its χ² distribution."""
        return bool(self.noncentrality < chi_square_range(self.degrees_of_freedom))

    @property
    def fits_closely(self) -> bool:
        """Among many nodes, the test of exact fit fails on a flaw in any one of them."""
        return self.fits_exactly or self.noncentrality < CLOSE_FIT * self.spec.expected_deviance

    @property
    def derivatives(self) -> "Derivatives":
        self._derivatives = self._derivatives or Derivatives(self)
        return self._derivatives

    def freed(self, places: np.ndarray) -> "StateSpace":
        """The same values with more of them free, so the same derivatives."""
        other = copy(self)
        other.free, other._derivatives = self.free.copy(), copy(self._derivatives)
        other.free[places] = True
        if other._derivatives:
            other._derivatives.activate(other.movable(other._derivatives.score))
        return other

    def movable(self, score: np.ndarray) -> np.ndarray:
        """The free parameters, less variances that press on their bound."""
        return self.free & ((self.values > self.spec.lower) | (score > 0))

    def residual_products(self, columns: int) -> np.ndarray:
        """The first columns of V* S⁻¹ (Î - S) S⁻¹ V, in the form of `TransferFunction.sandwich`."""
        residual = self.spec.spectrum.density - self.density
        return self.transfer.sandwich(self.precision @ residual @ self.precision, columns)

    def em_step(self) -> "StateSpace":
        """A step of expectation-maximisation: regress each node and driver on its inputs.

        Far from the peak, where Fisher scoring overshoots, this still climbs, and keeps the dynamics stable.
        """
        spec, values = self.spec, self.values.copy()
        (_, rows, states), (weights, variances, _) = spec.shape, spec.split(values)
        implied = self.transfer.states() + self.residual_products(rows + states)[:, rows:, :, rows:]
        # moments[l, i, j] is the mean of z_i(t) z_j(t - l), and a negative l counts from the end.
        moments = np.tensordot(spec.phase_parts[:-1], implied, ((1, 2), (2, 0))) / len(implied)
        moments, free = np.concatenate([moments, moments[:0:-1].mT]), spec.split(self.free)[0]
        for row in np.flatnonzero(free[:, :states].any(axis=(0, 2))):
            lag, column = np.nonzero(free[:, row])
            among, shared = moments[lag - lag[:, None], column[:, None], column], moments[lag, row, column]
            weights[lag, row, column] = slopes = regression_weights(among, shared)
            variances[row] = moments[0, row, row] - slopes @ shared
        # A driver's shocks have variance 1, so its loadings take the change, which speeds the steps up.
        drivers = np.arange(spec.nodes, states)
        of_nodes = spec.target[spec.variance] < spec.nodes
        weights[:, of_nodes, spec.nodes : states] *= abs(variances[drivers]) ** 0.5
        variances[drivers] = 1
        return StateSpace(spec, values, self.free)

    def forget(self) -> None:
        """Free the derivatives, which take most of the memory."""
        self._derivatives = None

    def fitted(self, steps: int = 4, tolerance: float = NEGLIGIBLE, since: float = -np.inf) -> "StateSpace":
        """Fisher scoring with Marquardt's damping, until a step gains less than `tolerance` in χ².

        The step is (F + λ diag F)⁻¹ times the score, for information F and damping λ. For a rough fit, which
        serves to rank starts, give the deviance `since` which the gain is counted.
        """
        model, damping = self, FIRST_DAMPING
        for _ in range(steps if np.isfinite(self.deviance) else 0):
            derivatives, values = model.derivatives, model.values.copy()
            least = max(tolerance * model.scale, ROUGH_SHARE * (since - model.deviance))
            score = derivatives.score[derivatives.active]
            step = lapack.dpotrs(derivatives.cholesky(damping), score, lower=True)[0]
            if step @ score < least and damping <= FIRST_DAMPING:
                break
            for share in STEP_LENGTHS:
                values[derivatives.active] = model.values[derivatives.active] + share * step
                other = StateSpace(self.spec, values, self.free)
                if other.deviance < model.deviance:
                    break
            else:
                other = model.em_step()
            damping = max(damping / 5, LIGHT_DAMPING) if share == 1 else damping * 10
            if (gain := model.deviance - other.deviance) > 0:
                model.forget()
                model = other
                if gain < least and share == 1:
                    break
        return model


class Derivatives:
    """The gradient of ln L at one model, for every parameter, and Fisher's information for any of them."""

    def __init__(self, model: StateSpace) -> None:
        self.spec = spec = model.spec
        (_, rows, states), points = spec.shape, len(spec.phases)
        self._scale, residual_products = spec.spectrum.samples / points, model.residual_products(rows)
        # The score is N mean Re(φ v* E u) over the frequencies, with E = S⁻¹ (Î - S) S⁻¹.
        phased = spec.phase_parts[:-1].reshape(-1, points) @ residual_products[:, rows:].reshape(points, -1)
        phased = phased.reshape(-1, 2, states, 2, rows)
        of_weights = phased[:, 0, :, 0] - phased[:, 1, :, 1]
        of_covariances = residual_products[:, :rows, 0].sum(axis=0)
        parts = [of_weights.mT.ravel(), of_covariances.diagonal() / 2, of_covariances[spec.pairs]]
        self.score = np.concatenate(parts) * self._scale

        #: u* S⁻¹ v among each row's effect on the sensors, and then each column's cross-spectrum with them.
        self.products = np.empty((rows + states, rows + states, 2, points))
        _interleave(model.transfer.sandwich(model.precision, rows + states), self.products)
        self.activate(model.movable(self.score))

    def activate(self, mask: np.ndarray) -> None:
        """Set the parameters that vary."""
        self.active = np.flatnonzero(mask)
        self.active_information = self.information(self.active)

    def information(self, a: np.ndarray, b: np.ndarray | None = None) -> np.ndarray:
        """N/2 mean tr(S⁻¹ ∂S S⁻¹ ∂S) between two lists of parameters, or within one."""
        terms = self.spec.terms[a], self.spec.terms[a if b is None else b]
        return _information(self.products, self.spec.phase_parts, *terms, b is None, self._scale)

    def own_information(self, places: np.ndarray) -> np.ndarray:
        """The diagonal of `information`."""
        return _diagonal(self.products, self.spec.phase_parts, self.spec.terms[places]) * self._scale

    def cholesky(self, damping: float = LEAST_DAMPING) -> np.ndarray:
        """The Cholesky factor of the active parameters' information."""
        damped = self.active_information.copy()
        damped.flat[:: len(damped) + 1] += damping * (damped.diagonal() + 1)
        cholesky, failed = lapack.dpotrf(damped.T, lower=True, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("The information is not positive definite.")
        return cholesky


@compiled
def _interleave(products: np.ndarray, result: np.ndarray) -> None:
    """From [frequency, u, real or imaginary, v] to [u, v, either, frequency], over which sums vectorise."""
    for u in range(len(result)):
        for v in range(len(result)):
            for f in range(len(products)):
                result[u, v, 0, f], result[u, v, 1, f] = products[f, u, 0, v], products[f, u, 1, v]


@compiled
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


@compiled
def _information(
    p: np.ndarray, phases: np.ndarray, a: np.ndarray, b: np.ndarray, same: bool, scale: float
) -> np.ndarray:
    result = np.empty((len(a), len(b)))
    for i in range(len(a)):
        for j in range(i + 1 if same else len(b)):
            result[i, j] = scale * _entry(p, phases, (a[i, 0], a[i, 1], a[i, 2]), (b[j, 0], b[j, 1], b[j, 2]))
            if same:
                result[j, i] = result[i, j]
    return result


@compiled
def _diagonal(p: np.ndarray, phases: np.ndarray, a: np.ndarray) -> np.ndarray:
    result = np.empty(len(a))
    for i in range(len(a)):
        result[i] = _entry(p, phases, (a[i, 0], a[i, 1], a[i, 2]), (a[i, 0], a[i, 1], a[i, 2]))
    return result
