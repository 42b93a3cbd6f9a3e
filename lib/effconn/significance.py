"""Is an estimate larger than chance would make it? Null distributions, p-values and multiple testing.

A test takes a Question, groups of candidates with their bits and samples, and a level. It returns ln p
for each group. It must find the group with the most bits among those that pass the level, and may leave
the rest untested, as NaN. At level 1 it tests them all.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import special

from effconn import checks
from effconn.columns import Columns
from effconn.estimators import Estimator

SURROGATES = ["shuffle", "rotate", "within", "analytic"]
EXCEEDANCES = 10  # a test draws enough surrogates to expect this many at or above an estimate at its level
MOST_SURROGATES = 10**7
TIE = 1e-10  # bits; equal tables can differ by rounding


@dataclass
class Question:
    """A target, its conditions, the estimator's Round for them, and what tests have learned so far."""

    target: int
    conditions: list[int]
    round: Any
    memo: dict[Any, Any] = field(default_factory=dict)


Test = Callable[[Question, np.ndarray, np.ndarray, np.ndarray, float], np.ndarray]


def passes(log_p: Any, level: float) -> Any:
    return log_p <= np.log(level) + 1e-12


def analytic(
    question: Question, groups: np.ndarray, bits: np.ndarray, samples: np.ndarray, level: float
) -> Any:
    """The estimator's own null distribution."""
    # The likelihood ratio is 2^(samples × bits). A group that passes has one well above 1 / √level.
    promising = samples * bits >= -0.5 * np.log2(level)
    promising[bits.argmax()] = True
    log_p = np.full(len(groups), np.nan)
    log_p[promising] = question.round.log_p(groups[promising])
    return log_p


@dataclass
class Surrogates:
    """The paper's test: p = (1 + surrogates at or above the estimate) / (1 + surrogates).

    A surrogate moves the source alone. It is shuffled, rotated, or permuted "within" each state of the
    conditions. Candidates are tried in descending order of bits until one passes, and each test stops
    as soon as it can no longer pass.
    """

    estimator: Estimator
    columns: Columns
    surrogate: str
    rng: np.random.Generator

    def __call__(
        self, question: Question, groups: np.ndarray, bits: np.ndarray, samples: np.ndarray, level: float
    ) -> np.ndarray:
        self._check_reachable(level)
        log_p = np.full(len(groups), np.nan)
        for i in np.argsort(-bits, kind="stable"):
            # Asking again must not give a candidate a second chance.
            key = (*groups[i].tolist(), level)
            if key not in question.memo:
                question.memo[key] = self._p(question, groups[i], bits[i], level) if bits[i] else 1.0
            log_p[i] = np.log(question.memo[key])
            if passes(log_p[i], level):
                break
        return log_p

    def null(self, question: Question, group: np.ndarray, count: int) -> np.ndarray:
        """The bits of `count` surrogates of this group."""
        most = max(1, 4_000_000 // len(self.columns.rows))
        if not hasattr(question.round, "null"):
            most = min(most, 128)
        if count > most:
            return np.concatenate([self.null(question, group, min(most, n)) for n in range(count, 0, -most)])
        if hasattr(question.round, "null"):
            return question.round.null(group, self.surrogate, count, self.rng)
        if self.surrogate == "within":
            raise ValueError('surrogate="within" needs states to permute within: use the discrete estimator.')
        values, _ = self.columns.complete([question.target, *question.conditions, *group])
        fixed, length = 1 + len(question.conditions), values.shape[1]
        if length < 2:
            return np.zeros(count)
        if self.surrogate == "shuffle":
            orders = self.rng.permuted(np.tile(np.arange(length), (count, 1)), axis=1)
        else:
            orders = (np.arange(length) + self.rng.integers(length, size=(count, 1))) % length
        # To the estimator, the surrogates are just more candidates.
        model = self.estimator.bind(Columns(np.vstack([values[:fixed], *values[fixed:, orders]])))
        copies = fixed + np.arange(count)[:, None] + count * np.arange(len(group))
        return model.given(0, range(1, fixed)).bits(copies)[0]

    def _p(self, question: Question, group: np.ndarray, bits: float, level: float) -> float:
        needed = int(np.ceil(EXCEEDANCES / level - 1e-9)) - 1
        drawn = above = 0
        while drawn < needed and above < EXCEEDANCES:
            count = min(needed - drawn, max(32, 2 * drawn))
            above += int((self.null(question, group, count) >= bits - TIE).sum())
            drawn += count
        return (1 + above) / (1 + drawn)

    def _check_reachable(self, level: float) -> None:
        remedy = 'Raise alpha, or use surrogate="analytic".'
        if EXCEEDANCES / level > MOST_SURROGATES:
            raise ValueError(f"A test at {level:.2g} needs over {MOST_SURROGATES:,} surrogates. {remedy}")
        if self.surrogate == "rotate" and level * len(self.columns.rows) < 1:
            raise ValueError(
                f"{len(self.columns.rows)} samples have too few rotations for p ≤ {level:.2g}. {remedy}"
            )


@dataclass
class Pooled:
    """For estimators with no null of their own: one pool of rotated candidates serves a whole round.

    A Pearson III (shifted gamma) curve fitted to the pool reaches p-values that counting could not.
    """

    rotations: Surrogates
    size: int = 128

    def __call__(
        self, question: Question, groups: np.ndarray, bits: np.ndarray, samples: np.ndarray, level: float
    ) -> np.ndarray:
        if (key := groups.tobytes()) not in question.memo:
            members = self.rotations.rng.permutation(len(groups))[:8]
            each = self.size // len(members)
            pool = [self.rotations.null(question, groups[i], each) * samples[i] ** 0.5 for i in members]
            question.memo[key] = np.concatenate(pool)
        return log_fitted_tail(bits * samples**0.5, question.memo[key])


def log_fitted_tail(values: np.ndarray, null: np.ndarray) -> np.ndarray:
    """ln P(value or more) under the shifted gamma that has the null sample's first three moments."""
    mean, spread = null.mean(), max(null.std(ddof=1), TIE)
    skew = max(np.mean((null - mean) ** 3) / spread**3, 0.05)
    shape = 4 / skew**2
    x = np.maximum(shape + (values - mean) / spread * shape**0.5, 1e-300)
    tail = special.gammaincc(shape, x)
    leading = (shape - 1) * np.log(x) - x - special.gammaln(shape)
    return np.where(tail > 1e-280, np.log(np.maximum(tail, 1e-280)), leading)


def make_test(surrogate: str, estimator: Estimator, columns: Columns, rng: np.random.Generator) -> Test:
    """The test that a `surrogate` option names."""
    checks.one_of("surrogate", surrogate, SURROGATES)
    if surrogate != "analytic":
        return Surrogates(estimator, columns, surrogate, rng)
    pooled = Pooled(Surrogates(estimator, columns, "rotate", rng))
    return lambda question, *rest: (analytic if hasattr(question.round, "log_p") else pooled)(question, *rest)


def q_values(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg: the least false discovery rate at which each test is reported. NaN stays NaN."""
    q = np.full(p.size, np.nan)
    order = np.argsort(p, axis=None)[: np.count_nonzero(~np.isnan(p))]
    scaled = p.ravel()[order] * len(order) / np.arange(1, len(order) + 1)
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q.reshape(p.shape)
