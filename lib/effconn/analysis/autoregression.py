"""The vector autoregression that some targets' regressions make: x(t) = Σ x(t - lag) A[lag] + e(t)."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import linalg

from effconn._util.wording import listed
from effconn.inference.evidence import regressions
from effconn.inference.selection import Fit

JITTER = 1e-12  # on the shocks' variances, so that an exact copy leaves their covariance invertible


class VAR:
    """Its nodes are the fits' targets, in order and in standard deviations. Other terms are conditions."""

    def __init__(self, fits: Sequence[Fit], part: np.ndarray | None = None) -> None:
        """With a `part`, it is fitted to those samples alone."""
        self.data, self.weights = fits[0].design.data, np.array([fit.design.weights for fit in fits])
        #: For each node: the source and the lag of each row of its weights, its samples, and its `Slopes`.
        self.equations = []
        targets = [fit.target for fit in fits]
        #: [lag, source, target], from lag 0, which is empty.
        self.A = np.zeros((self.data.seen.reach + 1, len(fits), len(fits)))
        #: [node, sample], with 0 where there is none.
        self.residuals = np.zeros((len(fits), len(self.data.age)))
        for node, fit in enumerate(fits):
            terms, rows = fit.background + fit.chosen, fit.rows
            rows = rows if part is None else rows[np.isin(rows, part)]
            slopes = regressions(fit.design, fit.target, terms, rows)(terms).slopes(-len(terms))
            reading, lag = fit.design.terms.reading[terms], fit.design.terms.lag[terms]
            is_node = np.isin(reading, targets)
            slopes = slopes._replace(weights=np.nan_to_num(slopes.weights[is_node]))
            sources, lags = np.searchsorted(targets, reading[is_node]), lag[is_node]
            self.A[lags, sources, node], self.residuals[node, rows] = (
                slopes.weights @ slopes.target,
                slopes.residual,
            )
            self.equations.append((sources, lags, rows, slopes))

    def bits(self, pairs: np.ndarray, cycles: np.ndarray) -> np.ndarray:
        """(frequency, pair), at so many `cycles` a sample. NaN if the other nodes fix a source exactly."""
        # The weights follow the shocks' sizes, so they would distort their covariance.
        errors = (self.residuals / self.weights)[:, self.residuals.any(axis=0)]
        errors /= np.sqrt(np.count_nonzero(errors, axis=1, keepdims=True).clip(1))
        shocks, (sources, targets) = errors @ errors.T + JITTER * np.eye(len(errors)), pairs.T
        bits = np.full((len(cycles), len(pairs)), np.nan)
        for source in np.unique(sources):
            with suppress(np.linalg.LinAlgError):
                is_own = sources == source
                bits[:, is_own] = geweke(self.A, shocks, source, cycles * self.data.step)[:, targets[is_own]]
        return bits


def refuse_unless_lines(fits: list[Fit]) -> list[Fit]:
    """These fits, if each of their nodes gives one number at every step."""
    data = fits[0].design.data
    names, seen = data.study.recording.names, data.is_present
    if words := [names[fit.node] for fit in fits if np.isnan(data.unit[fit.target])]:
        raise ValueError(f"{listed(words)} must be numbers, not words or angles. Leave them out.")
    is_slow = 2 * np.sum(seen[:, 1:] & seen[:, :-1], axis=1) < seen.sum(axis=1)
    if slow := [names[fit.node] for fit in fits if is_slow[fit.target]]:
        raise ValueError(f"{listed(slow)} must be recorded at every step. Resample to the slowest node.")
    return fits


def geweke(A: np.ndarray, shocks: np.ndarray, source: int, cycles: np.ndarray) -> np.ndarray:
    """Bits from this source, (frequency, target), for A[lag, source, target] and `cycles` a sample.

    Without the source, its last few values are a hidden state, which Kalman's filter estimates from the rest.
    For its transition F, observation C and gain K, the reduced model's innovations are
    e(t) + C (z - F + K C)⁻¹ (the state's shock - K e(t)), for the other nodes' shocks e.
    """
    rest = np.delete(np.arange(A.shape[1]), source)
    order = np.flatnonzero(A[:, source].any(axis=1)).max(initial=1)
    F, C = np.eye(order, k=-1), A[1 : order + 1, source, rest].T
    F[0] = A[1 : order + 1, source, source]
    enters = np.outer(np.eye(order)[0], np.eye(A.shape[1])[source])  # how e(t) enters the state
    noise, cross = shocks[np.ix_(rest, rest)], enters @ shocks[:, rest]
    state_covariance = linalg.solve_discrete_are(F.T, C.T, enters @ shocks @ enters.T, noise, s=cross)
    innovations = C @ state_covariance @ C.T + noise  # They are white, so this is their spectrum too.
    K = np.linalg.solve(innovations, (F @ state_covariance @ C.T + cross).T).T
    # Each target's own shock brings with it the part of the others that goes with it.
    z = np.exp(2j * np.pi * cycles)[:, None, None]
    state_error = np.linalg.solve(z * np.eye(order) - F + K @ C, cross - K @ noise)
    own = abs(np.einsum("tk,fkt->ft", C, state_error) + noise.diagonal()) ** 2 / noise.diagonal()
    return np.insert(np.maximum(np.log2(innovations.diagonal() / own) / 2, 0), source, np.nan, axis=1)


def refuse_angles(settings: Mapping[str, Any], names: Iterable[str]) -> None:
    """For analyses that fit a line through the nodes of a network with these settings."""
    angles = settings.get("safeguards", {}).get("angles", ())
    if found := [name for name in dict.fromkeys(names) if name in angles]:
        raise ValueError(
            f"No line describes the angles {listed(found)}. Infer the network of their sines or steps."
        )
