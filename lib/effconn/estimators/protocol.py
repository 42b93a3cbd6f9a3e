"""What the search asks of an estimator, and of a test.

The question is batched: given this target and these conditions, score all these candidates. Each
level holds the work that the next one shares. `bind`, `given` and `bits` are all that is required.
A Round may also offer:

- `log_p(groups)`: natural logs of p-values, without surrogates;
- `log_p_among(groups, chosen)`: those of `groups[chosen]`, from what `bits(groups)` has worked out;
- `least_log_p(groups)`: a rough floor for those, by which hopeless groups are spared them;
- `null(group, surrogate, count, rng)`: the bits of `count` surrogates, by a faster route;
- `nulls(groups, surrogate, count, rng)`: the same for shuffles and rotations of many groups at once;
- `rotated(groups, turns)`: as `bits`, with each group rotated in time by its share of a whole turn;
- `local(group)`: the bits on each row, NaN on rows with a gap;
- `sign(groups)`: +1 or -1, the direction of the first member's effect;
- `effect(groups)`: for lags of one node, the sum of their coefficients and its standard error;
- `entropy()`: the bits left in the target given the conditions.

An estimator, or the model that it binds, may have `needs`. Without them it gets every precaution.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from effconn.data.columns import Columns

TIE = 1e-10  # bits: well above the rounding by which equal tables can differ


@dataclass(frozen=True)
class Needs:
    """What `infer` must know about an estimator."""

    linear: bool = False
    """Its bits are those of least squares. So conditions are cheap, and products need their own columns."""
    states: Callable[[np.ndarray], np.ndarray] | None = None
    """If it counts states: from one node's values to its states 0, 1, ..., with NaN for a gap."""
    cost: float = 200
    """The work for one candidate on one sample, where adding to a count is 1."""
    most_lags: int = 8
    """The longest delay to try by default, in samples."""
    own_lags: int = 8
    """The deepest lag of a target's own past to offer it."""
    immune: frozenset[str] = frozenset()
    """The names of the safeguards that its own null makes needless."""


class Effects(NamedTuple):
    """For each of some sources, the sum of its lags' coefficients and that sum's standard error; or NaN."""

    effect: np.ndarray
    error: np.ndarray

    @classmethod
    def unknown(cls, sources: int) -> "Effects":
        effect = np.zeros(sources) + np.nan
        return cls(effect, effect.copy())

    def at(self, sources: Any) -> "Effects":
        return Effects(self.effect[sources], self.error[sources])

    def put(self, sources: Any, effect: Any, error: Any) -> None:
        self.effect[sources], self.error[sources] = effect, error

    def times(self, units: np.ndarray) -> "Effects":
        return Effects(self.effect * units, self.error * units)


class Round(Protocol):
    """What all candidates share: one target and its conditions."""

    def bits(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """I(group; target | conditions) in bits, and the number of rows used, for each group.

        `groups` is an integer (count, size) array of columns. Each group uses the rows on which it, the
        target and the conditions have no gap, and scores 0 when those are too few.
        """


class Model(Protocol):
    """What all targets share, such as a covariance matrix. Threads may call it at once."""

    def given(self, target: int, conditions: Sequence[int]) -> Round: ...


class Estimator(Protocol):
    """A way to estimate conditional mutual information, with its settings."""

    def bind(self, columns: Columns) -> Model: ...


@dataclass
class Question:
    """A target, its conditions, the estimator's Round for them, and what tests have learned so far."""

    target: int
    conditions: list[int]
    round: Any
    memo: dict[Any, Any] = field(default_factory=dict)


#: Groups, each as its place and its ln p, from the most bits down. Each is tested only when it is asked for.
#: The first is always there, but any other that has no chance of passing may be left out.
Tried = Iterator[tuple[int, float]]
#: From a Question, groups of candidates with their bits and samples, and a level.
Test = Callable[[Question, np.ndarray, np.ndarray, np.ndarray, float], Tried]


def by_bits(bits: np.ndarray) -> np.ndarray:
    """The places from the most bits down, and the first of equals first."""
    return np.argsort(-bits, kind="stable")


def passes(log_p: Any, level: float) -> Any:
    """Whether p ≤ level, up to rounding. NaN does not pass."""
    return log_p <= (math.log(level) + 1e-12 if level else -math.inf)
