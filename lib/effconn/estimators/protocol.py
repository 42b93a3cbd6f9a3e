"""What the search asks of an estimator.

The question is batched: given this target and these conditions, score all these candidates. Each
level holds the work that the next one shares. `bind`, `given` and `bits` are all that is required.
A Round may also offer:

- `log_p(groups)`: natural logs of p-values, without surrogates;
- `null(group, surrogate, count, rng)`: the bits of `count` surrogates, by a faster route;
- `rotated(groups, turns)`: as `bits`, with each group rotated in time by its share of a whole turn;
- `local(group)`: the bits on each row, NaN on rows with a gap;
- `sign(groups)`: +1 or -1, the direction of the first member's effect;
- `entropy()`: the bits left in the target given the conditions.
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from effconn.data.columns import Columns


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
