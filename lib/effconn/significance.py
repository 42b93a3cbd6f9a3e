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
GOLDEN = (5**0.5 - 1) / 2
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
    # The likelihood ratio is 2^(samples × bits). To pass a strict level, it must be well above 1 / √level.
    promising = samples * bits >= (-0.5 * np.log2(level) if level <= 0.1 else 0)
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
            if level < 1 and passes(log_p[i], level):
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
        if (length := values.shape[1]) < 2:
            return np.zeros(count)
        if self.surrogate == "shuffle":
            orders = self.rng.permuted(np.tile(np.arange(length), (count, 1)), axis=1)
        else:
            orders = (np.arange(length) + self.rng.integers(length, size=(count, 1))) % length
        return self.reordered(values, len(group), orders)

    def reordered(self, values: np.ndarray, size: int, orders: np.ndarray) -> np.ndarray:
        """Bits with the last `size` rows of `values` in each of these orders. Row 0 is the target."""
        fixed, count = len(values) - size, len(orders)
        # To the estimator, the surrogates are just more candidates.
        model = self.estimator.bind(Columns(np.vstack([values[:fixed], *values[fixed:, orders]])))
        copies = fixed + np.arange(count)[:, None] + count * np.arange(size)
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
    """For estimators with no null of their own: a curve fitted to rotations, which reaches small p cheaply.

    The lags of a source share its rotations. A few rotations of every source, pooled, screen the
    candidates. One passes only against its own, which double, up to `size`, while the verdict is in doubt.
    """

    rotations: Surrogates
    size: int = 256

    def __call__(
        self, question: Question, groups: np.ndarray, bits: np.ndarray, samples: np.ndarray, level: float
    ) -> np.ndarray:
        values, log_p = bits * samples**0.5, np.full(len(groups), np.nan)
        if level == 1 and len(groups) > 1:
            return self._screen(question, groups, values)
        top, *rest = np.argsort(-bits, kind="stable")
        log_p[top] = self._own(question, groups[top], values[top], level)
        if passes(log_p[top], level) or not rest:
            return log_p
        # The top one may merely be of a kind that the estimator favours. Pairs are too many to ask them all.
        others = np.array(rest if groups.shape[1] == 1 else rest[:7])
        for i in others[passes(self._screen(question, groups[others], values[others]), 10 * level)]:
            log_p[i] = self._own(question, groups[i], values[i], level)
            if passes(log_p[i], level):
                break
        return log_p

    def _own(self, question: Question, group: np.ndarray, value: float, level: float) -> float:
        count = self.size if level == 1 else 32
        while True:
            log_p = float(log_fitted_tail(np.array(value), self._draws(question, group[None], count)[0]))
            if count >= self.size or not np.log(level / 100) < log_p < np.log(level * 10):
                return log_p
            count *= 2

    def _screen(self, question: Question, groups: np.ndarray, values: np.ndarray) -> np.ndarray:
        """ln p against the pool, with each source centred as far as the sources' nulls really differ."""
        kinds, kind = np.unique(self._unlagged(groups), axis=0, return_inverse=True)
        draws = self._draws(question, kinds, max(4, 64 // len(kinds)))
        means = draws.mean(axis=1) - draws.mean()
        chance = draws.var(axis=1, ddof=1).mean() / draws.shape[1]
        means *= max(0, 1 - chance * (len(kinds) - 1) / (means @ means + TIE**2))
        return log_fitted_tail(values - means[kind.ravel()], (draws - means[:, None]).ravel())

    def _draws(self, question: Question, groups: np.ndarray, count: int) -> np.ndarray:
        """Bits × √samples of `count` rotations of each group, drawing only those not drawn before."""
        columns, rng = self.rotations.columns, self.rotations.rng
        # A slight rotation would keep a true link, and a short record has only so many others.
        margin = min(max(0.05, 2 * columns.max_lag / len(columns.rows)), 0.25)
        count = min(count, max(4, int(len(columns.rows) * (1 - 2 * margin))))
        keys = [kind.tobytes() for kind in self._unlagged(groups)]
        drawn = [question.memo.setdefault(key, (rng.random(), [])) for key in keys]
        wanted = [(g, n) for g, (_, pool) in enumerate(drawn) for n in range(len(pool), count)]
        if wanted:
            # Steps of the golden ratio spread any number of turns evenly.
            turns = margin + (1 - 2 * margin) * np.array([(drawn[g][0] + n * GOLDEN) % 1 for g, n in wanted])
            which = [g for g, _ in wanted]
            for g, bits, samples in zip(which, *self._rotated(question, groups[which], turns)):
                drawn[g][1].append(bits * samples**0.5)
        return np.array([pool[:count] for _, pool in drawn])

    def _unlagged(self, groups: np.ndarray) -> np.ndarray:
        """Each group slid in time so that its nearest member is at lag 1, or stays at lag 0."""
        columns = self.rotations.columns
        return groups - columns.at(0, np.maximum(columns.lag(groups).min(axis=1, keepdims=True) - 1, 0))

    def _rotated(self, question: Question, groups: np.ndarray, turns: np.ndarray) -> Any:
        if hasattr(question.round, "rotated"):
            return question.round.rotated(groups, turns)
        results = np.zeros((2, len(groups)))
        for group in np.unique(groups, axis=0):
            values, _ = self.rotations.columns.complete([question.target, *question.conditions, *group])
            mine, length = (groups == group).all(axis=1), values.shape[1]
            if length > 1:
                orders = (np.arange(length) + np.rint(length * turns[mine, None]).astype(int)) % length
                results[0, mine], results[1, mine] = (
                    self.rotations.reordered(values, len(group), orders),
                    length,
                )
        return results


def log_fitted_tail(values: np.ndarray, null: np.ndarray) -> np.ndarray:
    """ln P(value or more) under the shifted gamma (Pearson III) that has the null sample's three moments.

    The moments are only estimates. So the skew gains half its standard error, and the tail is widened as
    Student's t widens the normal's.
    """
    count, mean, spread = len(null), null.mean(), max(null.std(ddof=1), TIE)
    skew = np.mean((null - mean) ** 3) / spread**3
    shape = 4 / max(skew + (1 + max(skew, 0)) * (1.5 / count) ** 0.5, 0.02) ** 2
    x = np.maximum(shape + (values - mean) / spread * shape**0.5, 1e-300)
    tail = special.gammaincc(shape, x)
    leading = (shape - 1) * np.log(x) - x - special.gammaln(shape)
    z = -special.ndtri_exp(np.where(tail > 1e-280, np.log(np.maximum(tail, 1e-280)), np.minimum(leading, 0)))
    return np.log(np.maximum(special.stdtr(count - 1, -z / (1 + 1 / count) ** 0.5), 1e-300))


def make_test(surrogate: str, estimator: Estimator, columns: Columns, rng: np.random.Generator) -> Test:
    """The test that a `surrogate` option names."""
    checks.one_of("surrogate", surrogate, SURROGATES)
    if surrogate != "analytic":
        return Surrogates(estimator, columns, surrogate, rng)
    pooled = Pooled(Surrogates(estimator, columns, "rotate", rng))
    return lambda question, *rest: (analytic if hasattr(question.round, "log_p") else pooled)(question, *rest)


def q_values(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg: the least false discovery rate at which each test passes. NaN stays NaN."""
    q = np.full(p.size, np.nan)
    order = np.argsort(p, axis=None)[: np.count_nonzero(~np.isnan(p))]
    scaled = p.ravel()[order] * len(order) / np.arange(1, len(order) + 1)
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return q.reshape(p.shape)
