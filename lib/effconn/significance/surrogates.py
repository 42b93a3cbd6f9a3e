"""The test against surrogates of the source: Lizier and Rubinov (2012), sections III and IV A."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from effconn._util import checks
from effconn.data.columns import Columns
from effconn.estimators import Estimator, Needs
from effconn.estimators.protocol import TIE, Question, Tried, by_bits

# A test draws enough surrogates to expect this many at or above an estimate at its level. Then p is known to
# about 1 / √10 of itself, and the test stops on seeing so many (Besag and Clifford, 1991).
EXCEEDANCES = 10
MOST_SURROGATES = 10**7  # a budget of time
MOST_VALUES = 4_000_000  # a budget of memory: values that a batch of surrogates holds at once
MOST_NULLS = MOST_VALUES // 16  # the same for their bits, each of which needs several products
FIRST_BATCH = 32  # a budget of time: most sources with no effect have failed after so many surrogates
MOST_COPIES = 128  # a budget of memory: surrogates bound as nodes, whose covariance grows as their square
#: A name, or a function from one trial of a source and a generator to a surrogate of that trial.
Surrogate = str | Callable[[np.ndarray, np.random.Generator], np.ndarray]


@dataclass
class Surrogates:
    """p = (1 + surrogates at or above the estimate) / (1 + surrogates), as in Phipson and Smyth (2010).

    A surrogate moves the source alone. It is shuffled, rotated, permuted "within" each state of the
    conditions, or made by the user's function. Each test stops as soon as it can no longer pass.
    """

    estimator: Estimator
    columns: Columns
    surrogate: Surrogate
    rng: np.random.Generator

    def __call__(
        self, question: Question, groups: np.ndarray, bits: np.ndarray, samples: np.ndarray, level: float
    ) -> Tried:
        for i in by_bits(bits):
            # Asking again must not give a candidate a second chance.
            key = (*groups[i].tolist(), level)
            if key not in question.memo:
                (question.memo[key],) = self._p(question, groups[i : i + 1], bits[i : i + 1], level)
            yield i, np.log(question.memo[key])

    def each(self, question: Question, groups: np.ndarray, bits: np.ndarray, level: float) -> np.ndarray:
        """Every group's own p."""
        width = max(MOST_VALUES // (len(self.columns.rows) * (len(question.conditions) + 2)), 1)
        width = width if self._is_batched(question) else 1
        parts = (slice(start, start + width) for start in range(0, len(groups), width))
        return np.array([p for part in parts for p in self._p(question, groups[part], bits[part], level)])

    def _p(self, question: Question, groups: np.ndarray, bits: np.ndarray, level: float) -> list[float]:
        """For groups that draw side by side. A search may ask thousands of times, so this keeps to lists."""
        self._check_reachable(level)
        needed, drawn = surrogates_for(level), 0
        # One transform gives about a third as many as there are rows.
        least = max(len(self.columns.rows) // 3 * self._is_batched(question), FIRST_BATCH)
        p, above = [1.0] * len(bits), [0] * len(bits)
        while drawn < needed and (open_ := [g for g, n in enumerate(above) if bits[g] and n < EXCEEDANCES]):
            checks.still_wanted()
            count = min(needed - drawn, max(least, min(2 * drawn, MOST_NULLS // len(open_))))
            drawn += count
            for g, null in zip(open_, self.nulls(question, groups.take(open_, axis=0), count)):
                above[g] += int(np.count_nonzero(null >= bits[g] - TIE))
                p[g] = (1 + above[g]) / (1 + drawn)
        return p

    def nulls(self, question: Question, groups: np.ndarray, count: int) -> Sequence[np.ndarray]:
        """The bits of `count` surrogates of each group."""
        if self._is_batched(question):
            return question.round.nulls(groups, self.surrogate, count, self.rng)
        has_null = hasattr(question.round, "null") and not callable(self.surrogate)
        most = min(MOST_VALUES // len(self.columns.rows) or 1, count if has_null else MOST_COPIES)

        def null(group: np.ndarray, size: int) -> np.ndarray:
            if has_null:
                return question.round.null(group, self.surrogate, size, self.rng)
            return self.moved(question, group, self.rng.random(size))[0]

        return [
            np.hstack([null(group, min(most, left)) for left in range(count, 0, -most)]) for group in groups
        ]

    def moved(self, question: Question, group: np.ndarray, turns: np.ndarray) -> tuple[np.ndarray, int]:
        """Bits and samples of a surrogate for each of the `turns`, the shares of a whole turn to rotate by.

        To the estimator, the surrogates are just more candidates.
        """
        if self.surrogate == "within":
            raise ValueError('surrogate="within" needs states to permute within: use the discrete estimator.')
        values, kept = self.columns.complete([question.target, *question.conditions, *group])
        fixed, members = np.split(values, [-len(group)])
        if (length := values.shape[1]) < 2:
            return np.zeros(len(turns)), 0
        if callable(self.surrogate):
            copies = [self._made(self.surrogate, group)[:, kept] for _ in turns]
        elif self.surrogate == "shuffle":
            copies = [self.rng.permutation(members, axis=1) for _ in turns]
        else:
            copies = [np.roll(members, -round(turn * length), axis=1) for turn in turns]
        columns = Columns(np.vstack([fixed, *copies]))
        groups = np.arange(len(fixed), columns.nodes).reshape(len(turns), -1)
        return self.estimator.bind(columns).given(0, range(1, len(fixed))).bits(groups)[0], length

    def _made(self, make: Callable, group: np.ndarray) -> np.ndarray:
        """The function sees each unbroken run of a source whole, and lags are taken from what it gives."""
        columns, made = self.columns, {}
        states = getattr(self.estimator, "needs", Needs()).states
        for node in np.unique(columns.node(group)):
            made[node] = series = columns.series[node].copy()
            for run in np.ma.clump_unmasked(np.ma.masked_invalid(series)):
                if len(own := series[run].copy()) > 1:
                    series[run] = _checked(make(own, self.rng), len(own))
            if states and np.nanmax(states(series)) > np.nanmax(states(columns.series[node])):
                raise ValueError(
                    "surrogate(series, rng) returned values that the source never takes, and the "
                    "estimator counts states. Reorder the source's own values, or use another estimator."
                )
        return np.array([made[columns.node(column)][columns.rows - columns.lag(column)] for column in group])

    def _is_batched(self, question: Question) -> bool:
        return hasattr(question.round, "nulls") and self.surrogate in ("shuffle", "rotate")

    def _check_reachable(self, level: float) -> None:
        remedy = 'Raise alpha, or use surrogate="analytic".'
        if EXCEEDANCES / level > MOST_SURROGATES:
            raise ValueError(f"A test at {level:.2g} needs over {MOST_SURROGATES:,} surrogates. {remedy}")
        if self.surrogate == "rotate" and level * len(self.columns.rows) < 1:
            raise ValueError(
                f"{len(self.columns.rows)} samples have too few rotations for p ≤ {level:.2g}. {remedy}"
            )


def surrogates_for(level: float) -> int:
    """How many a test at this level draws, unless it fails early."""
    return int(np.ceil(EXCEEDANCES / level - 1e-9)) - 1


def _checked(made: np.ndarray, length: int) -> np.ndarray:
    if np.shape(made) != (length,):
        raise ValueError(
            f"surrogate(series, rng) was given {length:,} values, and returned {np.shape(made)}."
        )
    if np.iscomplexobj(made) or not np.isfinite(made).all():
        raise ValueError("surrogate(series, rng) must return real numbers, with no NaN or infinity.")
    return made
