"""Retest a link with fewer assumptions. A p-value can only rise here.

A test of a link sums products of two residuals: the source's and the target's, each given the conditions.
It assumes that the products are independent and equally variable. Each check measures by how much the
sum varies more than that, and the link's z-score is divided by the root of the factors.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft, special

from effconn.columns import Columns, trial_and_age
from effconn.estimators.discrete import joint_states
from effconn.estimators.gaussian import log_f_tail, residuals

FEW_FREQUENCIES = 10  # a source whose power lies in fewer is persistent for the length of its record
WANDERING_VARIANCE = 3.0  # bounds the variance of z between unlinked random walks, with room for its skew


@dataclass
class Confirmation:
    """Checks for links among `columns`, which hold state codes, with NaN for gaps, if they are `counted`.

    `free_share` and `centred_trials` are as `prepare` reports them.
    """

    columns: Columns
    counted: bool = False
    free_share: float = 1.0
    centred_trials: bool = False

    def __post_init__(self) -> None:
        rows = np.searchsorted(self.columns.places, self.columns.rows)
        self.trial, self.age = (labels[rows] for labels in trial_and_age(self.columns.lengths))

    def __call__(
        self, target: int, conditions: list[int], source: int, log_p: float
    ) -> tuple[float, list[str]]:
        """The link's ln p after the checks, and the names of those that made a difference."""
        values, kept = self.columns.complete([target, source, *conditions])
        x, y, error = _state_residuals(values) if self.counted else _linear_residuals(values)
        if not (x.any() and error.any()):
            return log_p, []
        x_power = _power(x, kept)
        factors = {"memory in residuals": _shift_variance(x_power, _power(error, kept), len(kept))}
        if len(self.columns.lengths) > 1:
            factors["repeats across trials"] = _trial_shift_variance(x, error, self.age[kept])
        if not self.counted:
            factors["shared volatility"] = (x[0] ** 2 @ y[0] ** 2) * x.size / (x[0] @ x[0] * (y[0] @ y[0]))
        factors = {name: factor for name, factor in factors.items() if factor > 1}
        inflation = np.prod(list(factors.values())) / self.free_share
        acted, weakest = [name for name, factor in factors.items() if factor > 1.5], log_p

        frequencies = x_power.sum() ** 2 / (x_power @ x_power)
        if not self.counted and frequencies < min(FEW_FREQUENCIES, x.size / 12):
            acted.append("persistent source")
            bounded = deflate(log_p, WANDERING_VARIANCE)
            weakest = max(weakest, min(bounded, self._beyond_own_past(target, conditions, source)))
        # Centring m samples biases a correlation by about 1 / m, against a standard error of 1 / √samples.
        if not self.counted and self.centred_trials and 2 * len(self.columns.lengths) > x.size**0.5:
            acted.append("short trials")
            weakest = max(weakest, _with_instruments(values, self.trial[kept]))
        return deflate(weakest, inflation), acted

    def _beyond_own_past(self, target: int, conditions: list[int], source: int) -> float:
        """Toda and Yamamoto: given its two earlier values too, even a random walk has the usual null."""
        columns = self.columns
        earlier = columns.at(columns.node(source), columns.lag(source) + np.arange(1, 3))
        values, _ = columns.complete([target, source, *np.union1d(conditions, earlier).astype(int)])
        if (free := values.shape[1] - len(values)) < 2:
            return 0.0
        _, y, error = _linear_residuals(values)
        return float(log_f_tail(np.clip((error**2).sum() / ((y**2).sum() + 1e-300), 1e-12, 1), 1, free))


def deflate(log_p: float, variance: float) -> float:
    """The two-sided ln p once its z-score is known to have this variance, not 1."""
    return float(np.log(2) + special.log_ndtr(special.ndtri_exp(log_p - np.log(2)) / variance**0.5))


def state_residuals(values: np.ndarray, conditions: np.ndarray) -> np.ndarray:
    """Each row of `values` less its mean over the samples that share a state of the `conditions`."""
    states = joint_states(conditions.astype(np.int64))
    sizes = np.bincount(states)
    return np.array([row - (np.bincount(states, row) / sizes)[states] for row in values])


def _state_residuals(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """As `_linear_residuals`, with a row for each common state's indicator."""
    y, x = (row == np.argsort(-np.bincount(row.astype(int)))[:8, None] for row in values[:2])
    return state_residuals(x, values[2:]), state_residuals(y, values[2:]), state_residuals(y, values[1:])


def _linear_residuals(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """From rows target, source, conditions: the source and the target given those, and the target given all."""
    both = residuals(values[:2], values[2:])
    y, x = both[:1], both[1:]
    return x, y, y - x * (x[0] @ y[0] / (x[0] @ x[0] + 1e-300))


def _power(residual: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The share of the variance at each frequency, with lost rows as zeros so that time stays true."""
    size = fft.next_fast_len(len(kept), real=True)
    padded = np.zeros((len(residual), size))
    padded[:, : len(kept)][:, kept] = residual
    spectrum = fft.rfft(padded)[:, 1:]
    power = (spectrum.real**2 + spectrum.imag**2).sum(axis=0)
    return power / power.sum()


def _shift_variance(x_power: np.ndarray, error_power: np.ndarray, samples: int) -> float:
    """The variance of the sum over all circular shifts: Bartlett's 1 + 2 Σ ρx ρy, less its standard error."""
    return len(x_power) * (x_power @ error_power) - (2 / samples) ** 0.5


def _trial_shift_variance(x: np.ndarray, error: np.ndarray, age: np.ndarray) -> float:
    """The mean square of z when the source comes from another trial, less what chance adds to it."""
    trials = np.bincount(age)
    sums_x, sums_error = (np.array([np.bincount(age, row) for row in rows]) for rows in (x, error))
    others = np.maximum(trials - 1, 1)
    expected = (sums_x / others) @ sums_error.T - (x / others[age]) @ error.T
    variance = (x**2).sum() * (error**2).sum() / len(age)
    return 1 + (expected**2).sum() / variance - 4 * np.mean(1 / others[age])


def _with_instruments(values: np.ndarray, trial: np.ndarray) -> float:
    """ln p of the source with each row centred on its trial's later rows, and instrumented by earlier ones.

    Centring on the whole trial mixes a row's future into its past, and so makes links run backwards.
    """
    lengths = np.unique(trial, return_counts=True)[1]
    block, before = trial_and_age(lengths)
    after = lengths[block] - 1 - before
    sums = np.hstack([np.zeros((len(values), 1)), values.cumsum(axis=1)])
    row = np.flatnonzero((before > 0) & (after > 0))
    before, after, now = before[row], after[row], values[:, row]
    if len(row) < 4 * len(values):
        return 0.0
    forward = (now - (sums[:, row + after + 1] - sums[:, row + 1]) / after) * np.sqrt(after / (after + 1))
    instruments = (now - (sums[:, row] - sums[:, row - before]) / before)[1:] * np.sqrt(before / (before + 1))
    weights = np.linalg.pinv(instruments @ forward[1:].T) @ instruments
    effects = weights @ forward[0]
    error = forward[0] - effects @ forward[1:]
    z = abs(effects[0]) / (np.linalg.norm(weights[0]) * error.std() + 1e-300)
    return float(np.log(2) + special.log_ndtr(-min(z, 1e6)))
