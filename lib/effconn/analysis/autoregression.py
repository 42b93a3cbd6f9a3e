"""The vector autoregression that some targets' regressions make: x(t) = Σ x(t - lag) A[lag] + e(t)."""

from contextlib import suppress

import numpy as np
from scipy import linalg

from effconn._util.wording import listed
from effconn.inference.fits import Fit
from effconn.inference.prepare import Prepared
from effconn.inference.regressions import regressions

JITTER = 1e-12  # on the shocks' variances, so that an exact copy leaves their covariance invertible


def autoregression(fits: list[Fit], part: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A[lag, source, target], from an empty lag 0, and the covariance of e, from these samples.

    Its nodes are the fits' targets, in order and in standard deviations. Other terms are conditions.
    """
    data, targets = fits[0].design.data, [fit.target for fit in fits]
    A = np.zeros((data.seen.reach + 1, len(fits), len(fits)))
    errors = np.zeros((len(fits), len(data.age)))
    for node, fit in enumerate(fits):
        terms, table = fit.background + fit.chosen, fit.design.terms
        rows = np.intersect1d(fit.rows, part, assume_unique=True)
        fitted = regressions(fit.design, fit.target, [terms], rows)
        for term, slope in zip(terms, np.nan_to_num(fitted.slopes[0, 1:])):
            if (source := table.node[term]) in targets:
                # A node's values may be a source beside its ranks, and count on their scale.
                A[table.lag[term], targets.index(source), node] += (
                    slope * data.unit[source] / data.unit[table.reading[term]]
                )
        # The weights follow the shocks' sizes, so they would distort their covariance.
        errors[node, rows] = fitted.residuals / fit.design.weights[rows] / len(rows) ** 0.5
    return A, errors @ errors.T + JITTER * np.eye(len(fits))


def spectral_bits(fits: list[Fit], pairs: np.ndarray, cycles: np.ndarray, part: np.ndarray) -> np.ndarray:
    """(frequency, pair), at so many `cycles` a sample. It can be NaN if other nodes fix a source exactly."""
    model = autoregression(fits, part)
    bits = np.full((len(fits), len(cycles), len(fits)), np.nan)
    sources, targets = pairs.T
    for source in {*sources}:
        with suppress(ValueError):  # Riccati's equation is then too ill-conditioned to solve.
            bits[source] = geweke(*model, source, cycles * fits[0].design.data.step)
    return bits[sources, :, targets].T


def refuse_unless_straight(data: Prepared, fits: list[Fit]) -> None:
    """Each of their nodes must give one number at every step."""
    seen = data.is_present
    is_unfit = np.isnan(data.unit) | (2 * np.sum(seen[:, 1:] & seen[:, :-1], axis=1) < seen.sum(axis=1))
    if names := [data.study.recording.names[fit.node] for fit in fits if is_unfit[fit.target]]:
        raise ValueError(
            f"{listed(names)} must have a number at every step. Leave out words and angles, and resample to "
            "the slowest node."
        )


def geweke(A: np.ndarray, shocks: np.ndarray, source: int, cycles: np.ndarray) -> np.ndarray:
    """Bits from this source, (frequency, target), for A[lag, source, target] and `cycles` a sample.

    Without the source, its last few values are a hidden state, which Kalman's filter estimates from the rest.
    For its transition F, observation C and gain K, the reduced model's innovations are
    e(t) + C (z - F + K C)⁻¹ (the state's shock - K e(t)), for the other nodes' shocks e.
    """
    rest = np.arange(len(shocks)) != source
    order = np.flatnonzero(A[:, source].any(axis=1)).max(initial=1)
    slopes = A[1 : order + 1, source].T
    F, C = np.vstack([slopes[source], np.eye(order - 1, order)]), slopes[rest]
    first = np.eye(order, 1)  # The source's shock enters the state there.
    noise, cross = shocks[rest][:, rest], first * shocks[source, rest]
    state_covariance = linalg.solve_discrete_are(
        F.T, C.T, first * first.T * shocks[source, source], noise, s=cross
    )
    innovations = C @ state_covariance @ C.T + noise  # They are white, so this is their spectrum too.
    K = (F @ state_covariance @ C.T + cross) @ linalg.inv(innovations)
    # Each target's own shock brings with it the part of the others that goes with it.
    z = np.exp(2j * np.pi * cycles)[:, None, None]
    state_error = np.linalg.solve(z * np.eye(order) - F + K @ C, cross - K @ noise)
    own = abs(np.einsum("tk,fkt->ft", C, state_error) + noise.diagonal()) ** 2 / noise.diagonal()
    return np.insert(np.log2(innovations.diagonal() / own).clip(0) / 2, source, np.nan, axis=1)
