"""When bits do not mean what they seem to. The measures warn in these words, and networks note them."""

import math
from collections.abc import Sequence

import numpy as np

from effconn._util.wording import listed
from effconn.data.columns import Columns
from effconn.estimators import Model
from effconn.estimators.discrete import DiscreteModel
from effconn.linear.cholesky import COLLINEAR, ROUGH
from effconn.linear.exact import MOST_LEFT, determined

MOST_BIAS = 0.1  # bits; a convention
#: The bits of a source that leaves only the coarsest rounding of its target, and only that of arithmetic.
NEARLY_ALL, ALL = -np.log2([MOST_LEFT, ROUGH * COLLINEAR]) / 2


def plug_in_bias(model: Model, variables: Sequence[Sequence[int]], conditions: Sequence[int]) -> float:
    """The bits by which counting errs, if over `MOST_BIAS`, and otherwise 0, as for a model with no counts.

    It is degrees of freedom / (2 N ln 2) (Miller, 1955), among the states that occur, up to what the states
    can hold. `variables` are groups of columns: one for an entropy, and two for a mutual information.
    """
    if not isinstance(model, DiscreteModel):
        return 0.0
    groups, rows = [*variables, conditions], model.columns.rows

    def bias(states: list[int], samples: int) -> float:
        degrees = math.prod(count - 1 for count in states[:-1]) * states[-1]
        return min(degrees / (2 * max(samples, 1) * math.log(2)), math.log2(max(min(states[:-1]), 1)))

    possible = [min(math.prod(model.sizes.take(group).tolist()), len(rows)) for group in groups]
    if not model.columns.has_gaps.any() and bias(possible, len(rows)) <= MOST_BIAS:  # This spares a count.
        return 0.0
    keys = np.array([model.keys(group, rows) for group in groups])
    keys = keys[:, (keys >= 0).all(axis=0)]
    bits = bias([len(np.unique(own)) for own in keys], keys.shape[1])
    return bits if bits > MOST_BIAS else 0.0


def too_many_states(bias: float, model: Model, variables: int) -> str:
    """What to say of this `plug_in_bias` in a table of so many variables."""
    assert isinstance(model, DiscreteModel)
    # A table has fewer degrees of freedom than cells.
    bins = int((MOST_BIAS * 2 * len(model.columns.rows) * math.log(2)) ** (1 / variables))
    remedy = "Give more samples, or fewer nodes and lags"
    if 2 <= bins < model.alphabets.max():
        remedy = f"Bin numbers with estimator=Discrete(bins={bins}), merge rare words, or give more samples"
    return (
        f"There are too many states for {len(model.columns.rows):,} samples: counting may be off by up to "
        f"{bias:.1f} bits, even for independent series, and tests have little power. {remedy}."
    )


def is_noise_free(bits: float, columns: Columns, target: int, predictors: Sequence[int] | np.ndarray) -> bool:
    """Whether a source with these Gaussian bits, among these predictors, leaves nothing but rounding."""
    return bits > ALL or (bits > NEARLY_ALL and bool(determined(columns.take([target, *predictors]))[0]))


def noise_free(links: Sequence[str]) -> str:
    return (
        f"No noise is left in {listed(links, 3)}: the target is an exact copy or function of its sources, so "
        "the bits are set by rounding, not by the data. Leave out nodes that were computed from others, and "
        "pass signals unfiltered."
    )


def dependent(names: Sequence[str], members: Sequence[int], spare: Sequence[int]) -> str:
    """For the result of `redundant`."""
    return (
        f"Each of {listed([names[node] for node in members])} is a linear combination of the others, up to "
        "rounding, as after an average reference or with a total beside its parts. None can be tested as a "
        f"source given the rest. Leave out {listed([names[node] for node in spare], len(spare))}."
    )
