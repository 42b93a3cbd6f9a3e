"""Whether one series is a linear combination of others, as exactly as their digits can show."""

import numpy as np

from effconn.linear.cholesky import COLLINEAR, precision_of
from effconn.linear.scaling import unit_rows

# These are all conventions.
COARSEST = 1e-3  # of the variance. Values in coarser steps are counts or ratings, not rounded measurements.
MOST_LEFT = 0.01  # of the variance, however many rounded values are added up
SLACK = 3  # times the variance that rounding should leave, for chance and for rounding twice
EXTREMES = 16  # values at each end of the range in which to look for a grid
SAME_GAP = 1e-3  # of the smallest gap between values: gaps that differ by less are equal
FEWEST_SPARE = 10  # degrees of freedom; with these, chance almost never leaves as little as `MOST_LEFT`


def rounding(values: np.ndarray) -> np.ndarray:
    """For each row, the share of its variance that is rounding: step² / 12 (Sheppard, 1898)."""
    shares = np.zeros(len(values))
    for i, row in enumerate(values):
        if len(levels := np.unique(seen := row[~np.isnan(row)])) > 1:
            # A fixed number of significant digits is coarsest at an end.
            shares[i] = (max(_step(levels[:EXTREMES]), _step(levels[-EXTREMES:])) / seen.std()) ** 2 / 12
    return shares.clip(0, COARSEST) + COLLINEAR


def _step(levels: np.ndarray) -> float:
    """The gaps between values on a grid are multiples of its step, and so are the gaps' differences."""
    gaps = np.sort(np.diff(levels))
    multiples = np.diff(gaps, prepend=0)
    return multiples[multiples > SAME_GAP * gaps[0]].min()


def can_tell(rows: int, samples: int) -> bool:
    """Whether a close fit among so many rows would be more than luck."""
    return samples >= rows + FEWEST_SPARE


def determined(values: np.ndarray, errors: np.ndarray | None = None) -> np.ndarray:
    """Whether the other rows leave no more of each row than rounding would, on the complete samples.

    With P the inverse of the correlations, the others leave 1 / Pᵢᵢ of row i, by the weights wⱼ = Pᵢⱼ / Pᵢᵢ.
    Rounding would leave Σ wⱼ² errorⱼ.
    `errors` takes the place of the rows' `rounding`, for values that no longer show it.
    """
    complete = values.compress(~np.isnan(values).any(axis=0), axis=1)
    count, samples = complete.shape
    if not can_tell(count, samples):
        return np.zeros(count, bool)
    units = unit_rows(complete - complete.mean(axis=1, keepdims=True))
    inverse = precision_of(units @ units.T, 1)
    left = samples / (samples - count) / inverse.diagonal()
    # A constant has nothing left, and is a combination of nothing.
    if not (is_small := (left <= MOST_LEFT) & units.any(axis=1)).any():
        return is_small
    weights = inverse / inverse.diagonal()[:, None]
    return is_small & (left <= SLACK * weights**2 @ (rounding(values) if errors is None else errors))


def redundant(values: np.ndarray, errors: np.ndarray | None = None) -> tuple[list[int], list[int]]:
    """The rows that the others determine, and the last few of them, without which none would be."""
    kept, spare = np.arange(len(values)), list[int]()
    members = found = np.flatnonzero(determined(values, errors))
    while len(found):
        spare.insert(0, int(found[-1]))
        kept = kept[kept != found[-1]]
        found = kept[determined(values[kept], None if errors is None else errors[kept])]
    return members.tolist(), spare
