"""A target's regressions on terms of a design, without the bias that comes of centring each trial."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from effconn._util.compiled import compiled
from effconn.inference.design import Design
from effconn.inference.safeguards import BASELINES
from effconn.linear.slopes import Regression, Table

CONSTANT = -1  # in place of a term's number


def regressions(design: Design, targets: Any, asked: Sequence[Sequence[int]], rows: np.ndarray) -> Regression:
    """For each list of terms, its target's weighted regression on a constant and then those.

    `targets` is one for each list, or one for all.
    """
    # A repeated constant adds nothing, and so makes the lists equally long.
    most = max(map(len, asked))
    padded = np.array([[CONSTANT] * (1 + most - len(own)) + [*own] for own in asked])
    terms = np.array(sorted({CONSTANT, *chain(*asked), *np.ravel(targets).tolist()}))
    places, targets = terms.searchsorted(padded), terms.searchsorted(targets)
    if is_biased(design, rows):
        return _instrumented(design, terms.clip(0), places, targets, rows)
    free = len(rows) * (1 - design.account.spent / len(design.weights))
    table = Table.weighted(lambda some: design.values(terms.clip(0), rows[some]), design.weights[rows])
    return Regression(table, places, free, targets)


def is_biased(design: Design, rows: np.ndarray) -> bool:
    """Nickell (1981): centring m rows shifts a correlation by about 1 / m, against an error of 1 / √rows.

    This says whether the shift is over half of the error.
    """
    data = design.data
    is_centred = (BASELINES in design.account.names or data.is_centred) and data.needs.linear
    return is_centred and 2 * np.count_nonzero(np.bincount(data.trial[rows])) > len(rows) ** 0.5


def _instrumented(
    design: Design, terms: np.ndarray, places: np.ndarray, targets: np.ndarray, rows: np.ndarray
) -> Regression:
    """Arellano and Bover (1995): centred on its trial's later rows, a row has earlier ones as instruments."""
    data = design.data
    _, starts, sizes = np.unique(data.trial[rows], return_index=True, return_counts=True)
    # In a few visits the levels matter too.
    reading, lag = design.terms.reading[terms] % len(data.x), design.terms.lag[terms]
    levels = data.seen.take(data.seen.at(reading, lag), rows)
    parts = np.zeros((3, len(terms), len(rows)))
    _deviations(design.values(terms, rows), levels, starts, sizes, design.weights[rows], parts)
    parts[:, 0] = 0  # Centring leaves nothing of the constant.
    if data.is_centred:  # Then a level holds its trial's later shocks.
        parts[1] = 0
    *instruments, centred = (places + part * len(terms) for part in range(3))
    free = len(rows) - len(sizes) - max(design.account.spent - len(data.lengths), 0)
    # So many instruments would fit the terms' errors too.
    free *= free > 6 * np.count_nonzero(places, axis=1)
    table = Table.of(parts.reshape(-1, len(rows)))
    return Regression(table, centred, free, 2 * len(terms) + targets, np.hstack(instruments))


@compiled
def _deviations(
    values: np.ndarray,
    levels: np.ndarray,
    starts: np.ndarray,
    sizes: np.ndarray,
    weights: np.ndarray,
    parts: np.ndarray,
) -> None:
    """For each term: two instruments, and then itself less the mean of its trial's later rows."""
    for i in range(len(values)):
        for start, size in zip(starts, sizes):
            total = 0.0
            for before in range(size - 1):  # The running sums go first, so that the rest vectorises.
                parts[0, i, start + before] = total
                total += values[i, start + before]
            total += values[i, start + size - 1]
            for before in range(size - 1):
                row, after = np.uint64(start + before), size - 1 - before
                value, weight, earlier = values[i, row], weights[row], parts[0, i, row]
                later = total - earlier - value
                # Less the earlier ones' mean, it lacks its trial's level and any later shock.
                parts[0, i, row] = weight * (value - earlier / before) if before else 0.0
                parts[1, i, row] = 0.0 if math.isnan(levels[i, row]) else weight * levels[i, row]
                parts[2, i, row] = weight * (value - later / after) * math.sqrt(after / (after + 1))
