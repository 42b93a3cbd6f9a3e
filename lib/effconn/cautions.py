"""When bits do not mean what they seem to. The measures warn in these words, and networks note them."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np

from effconn._util.wording import listed
from effconn.data.columns import Columns, Ids
from effconn.estimators.discrete import DiscreteModel
from effconn.linear.cholesky import COLLINEAR, ROUGH
from effconn.linear.exact import MOST_LEFT, determined

MOST_BIAS = 0.1  # bits; a convention
#: The bits of a source that leaves only the coarsest rounding of its target, and only that of arithmetic.
NEARLY_ALL, ALL = -np.log2([MOST_LEFT, ROUGH * COLLINEAR]) / 2


def too_many_states(model: DiscreteModel, tables: Iterable[Sequence[Ids]]) -> list[str]:
    """A word on the worst of these tables, if counting it errs by more than `MOST_BIAS`.

    A table is groups of columns: one for an entropy or two for a mutual information, and then the conditions.
    Its bias is degrees of freedom / (2 N ln 2) (Miller, 1955), among the states that occur, up to what the
    states can hold.
    """
    rows, worst, widest = model.columns.rows, 0.0, 0
    most_free = MOST_BIAS * len(rows) * math.log(4)  # degrees of freedom, which are fewer than the cells
    for groups in tables:
        cells = math.prod(model.sizes.take([*chain(*groups)]).tolist())
        if cells <= most_free and not model.columns.has_gaps.any():  # This spares a count.
            continue
        keys = np.array([model.keys(group, rows) for group in groups])
        keys = keys.compress(keys.min(axis=0) >= 0, axis=1)
        *states, strata = (len(np.unique(own)) or 1 for own in keys)
        degrees = math.prod(count - 1 for count in states) * strata
        if (bias := min(degrees / max(keys.shape[1], 1) / math.log(4), math.log2(min(states)))) > MOST_BIAS:
            worst, widest = max(worst, bias), max(widest, sum(map(len, groups)))
    if not worst:
        return []
    bins = int(most_free ** (1 / widest))
    remedy = "Give more samples, or fewer nodes and lags"
    if 2 <= bins < model.alphabets.max():
        remedy = f"Bin numbers with estimator=Discrete(bins={bins}), merge rare words, or give more samples"
    return [
        f"There are too many states for {len(rows):,} samples: counting may be off by up to "
        f"{worst:.1f} bits, even for independent series, and tests have little power. {remedy}."
    ]


def is_noise_free(bits: float, columns: Columns, target: int, predictors: Ids) -> bool:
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
