"""Retest a link with fewer assumptions. A p-value can only rise here.

Its z-score is divided by the root of the factors that `inflation` measures. Where the data call for it,
the link must first pass a stricter test: one that holds for evoked responses, random walks or short trials.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from effconn.data.columns import Columns, Ids, trial_and_age
from effconn.estimators.discrete import joint_states, state_residuals
from effconn.estimators.gaussian import log_f_tail
from effconn.inference.safeguards.background import typical_length
from effconn.inference.safeguards.inflation import measure
from effconn.linear.residuals import residuals

FEW_FREQUENCIES = 10  # a source whose power lies in fewer is persistent for the length of its record
WANDERING_VARIANCE = 6.0  # bounds the variance of z between unlinked random walks, with room for its skew


@dataclass
class Confirmation:
    """Checks for links among `columns`, which hold state codes, with NaN for gaps, if they are `counted`.

    The other fields are as `prepare` reports them.
    """

    columns: Columns
    counted: bool = False
    free_share: float = 1.0
    centred_trials: bool = False
    wandering: frozenset[int] = frozenset()

    def __post_init__(self) -> None:
        self.age = trial_and_age(self.columns.lengths)[1][self.columns.samples()]

    def __call__(
        self, target: int, conditions: list[int], source: int, log_p: float
    ) -> tuple[float, list[str]]:
        """The link's ln p after the checks, and the names of those that made a difference."""
        ids = [target, source, *conditions]
        factors, frequencies, samples = measure(self.columns, ids, self.age, self.counted)
        acted = [name for name, factor in factors.items() if factor > 1.5 and name != "its own strength"]
        inflation = math.prod(factors.values()) / self.free_share
        if self.counted:
            degrees = _degrees_of_freedom(self.columns.complete(ids)[0]) if inflation > 1 else 1
            return deflate(log_p, inflation, degrees), acted

        weakest, trials = log_p, len(self.columns.lengths)
        if "repeats across trials" in factors:
            weakest = max(weakest, self._beyond_evoked(ids))
        # Each number fitted to the clock takes out a frequency, and spreads a walk's power over more.
        few = min(FEW_FREQUENCIES + 3 * (1 - self.free_share) * samples / trials, samples / 12)
        if frequencies < few or {target, self.columns.node(source)} <= self.wandering:
            acted.append("persistent source")
            bounded = deflate(log_p, WANDERING_VARIANCE)
            weakest = max(weakest, min(bounded, self._beyond_own_past(target, conditions, source)))
        # Centring m samples biases a correlation by about 1 / m, against a standard error of 1 / √samples.
        if self.centred_trials and 2 * trials > samples**0.5:
            acted.append("short trials")
            # Centring also makes every deep lag look informative, and those would leave no rows.
            deepest = max(1, typical_length(self.columns.lengths) // 5)
            shallow = [c for c in conditions if self.columns.lag(c) <= deepest]
            weakest = max(weakest, self._with_instruments([target, source, *shallow]))
        return deflate(weakest, inflation), acted

    def inflation(self, target: int, conditions: list[int], source: int) -> float:
        """How many samples count as one in the evidence for this source."""
        factors = measure(self.columns, [target, source, *conditions], self.age, self.counted).factors
        return math.prod(factors.values())

    def _beyond_evoked(self, ids: list[int]) -> float:
        """ln p of the source once each time within the trial has its own mean."""
        values, kept = self.columns.complete(ids)
        centred = Columns(state_residuals(values, self.age[None, kept]))
        return _f_test(centred, range(len(ids)), len(np.unique(self.age[kept])))

    def _beyond_own_past(self, target: int, conditions: list[int], source: int) -> float:
        """Toda and Yamamoto: given its two earlier values too, even a random walk has the usual null."""
        columns = self.columns
        earlier = columns.at(columns.node(source), columns.lag(source) + np.arange(1, 3))
        return _f_test(columns, [target, source, *np.union1d(conditions, earlier).astype(int)], 1)

    def _with_instruments(self, ids: list[int]) -> float:
        """ln p of the source, with rows centred on their trial's future and instrumented by its past.

        Centring on the whole trial mixes a row's future into its past, and so makes links run backwards.
        """
        lengths, nodes = self.columns.lengths, self.columns.node(np.array(ids))
        series = self.columns.series[nodes][:, self.columns.places]
        # Each column gets a node of its own, on every row that its lag allows.
        ids = (self.columns.lag(np.array(ids)) * len(ids) + np.arange(len(ids))).tolist()
        every = Columns(series, lengths, 0, self.columns.reach)
        values, complete = every.complete(ids)
        kept = every.samples()[complete]
        trial = trial_and_age(lengths)[0]
        forward = _less_earlier_mean(values[:, ::-1], -trial[kept][::-1])[:, ::-1]
        backward = Columns(_less_earlier_mean(series, trial), lengths, 0, self.columns.reach)
        instruments = backward.take(ids[1:])[:, kept] * forward.any(axis=0)
        if (rows := forward.any(axis=0).sum()) < 4 * len(ids) or not instruments[0].any():
            return 0.0
        weights = np.linalg.pinv(instruments @ forward[1:].T) @ instruments
        effects = weights @ forward[0]
        error = np.linalg.norm(forward[0] - effects @ forward[1:]) * np.linalg.norm(weights[0]) / rows**0.5
        return float(np.log(2) + special.log_ndtr(-min(abs(effects[0]) / (error + 1e-300), 1e6)))


def deflate(log_p: float, variance: float, degrees: int = 1) -> float:
    """ln p of a χ² statistic, once it is known to be `variance` times too large."""
    if degrees == 1 or log_p < -600:
        return float(np.log(2) + special.log_ndtr(special.ndtri_exp(log_p - np.log(2)) / variance**0.5))
    return float(np.log(special.chdtrc(degrees, special.chdtri(degrees, np.exp(log_p)) / variance)))


def _degrees_of_freedom(values: np.ndarray) -> int:
    """Σ (source's states - 1) × (target's states - 1) over the states of the conditions."""
    codes = values.astype(np.int64)
    states = joint_states(codes[2:]).astype(np.int64)
    y, x = (np.bincount(np.unique(states * (row.max() + 1) + row) // (row.max() + 1)) for row in codes[:2])
    return max(int((x - 1) @ (y - 1)), 1)


def _f_test(columns: Columns, ids: Ids, means: int) -> float:
    """ln p of the source, from a target, a source and conditions to which this many means are fitted."""
    y, x = residuals(columns, ids[:2], ids[2:])[0]
    if (free := len(x) - len(ids) + 1 - means) < 2:
        return 0.0
    return float(log_f_tail(np.maximum(1 - (x @ y) ** 2 / (x @ x * (y @ y) + 1e-300), 1e-12), 1, free))


def _less_earlier_mean(series: np.ndarray, trial: np.ndarray) -> np.ndarray:
    """Each value less the mean of its trial's earlier ones, rescaled to its variance; 0 if there are none."""
    start, seen, values = np.searchsorted(trial, trial), ~np.isnan(series), np.nan_to_num(series)
    sums, counts = (np.cumsum(v, axis=1) - v for v in (values, seen))
    sums, counts = sums - sums[:, start], counts - counts[:, start]
    return (values - sums / np.maximum(counts, 1)) * np.sqrt(counts / (counts + 1)) * seen
