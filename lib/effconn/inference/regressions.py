"""A target's regressions on terms of a design, without the bias that comes of centring each trial."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from effconn.inference.design import Design
from effconn.inference.safeguards import BASELINES
from effconn.linear.blocks import less_means
from effconn.linear.slopes import Regression, Table

CONSTANT = -1  # in place of a term's number


def regressions(design: Design, targets: Any, asked: Sequence[Sequence[int]], rows: np.ndarray) -> Regression:
    """For each list of terms, its target's weighted regression on a constant and then those.

    `targets` is one for each list, or one for all.
    """
    # A repeated constant adds nothing, and so makes the lists equally long.
    most = max(map(len, asked))
    padded = np.array([[CONSTANT] * (1 + most - len(own)) + [*own] for own in asked])
    terms = np.union1d(padded, targets)
    picks, targets = 1.0 * (padded[..., None] == terms), terms.searchsorted(targets)
    if is_biased(design, rows):
        return _instrumented(design, terms[1:], picks[..., 1:], targets - 1, rows)
    free = len(rows) * (1 - design.account.spent / len(design.weights))
    table = Table.weighted(lambda some: design.values(terms.clip(0), rows[some]), design.weights[rows])
    return Regression.of(table, picks, free, targets)


def is_biased(design: Design, rows: np.ndarray) -> bool:
    """Nickell (1981): centring m rows shifts a correlation by about 1 / m, against an error of 1 / √rows.

    This says whether the shift is over half of the error.
    """
    data = design.data
    is_centred = (BASELINES in design.account.names or data.is_centred) and data.needs.linear
    return is_centred and 2 * len(np.unique(data.trial[rows])) > len(rows) ** 0.5


def _instrumented(
    design: Design, terms: np.ndarray, picks: np.ndarray, targets: np.ndarray, rows: np.ndarray
) -> Regression:
    """Arellano and Bover (1995): centred on its trial's later rows, a row has earlier ones as instruments."""
    data, weights = design.data, design.weights[rows]
    _, starts, trial, sizes = np.unique(data.trial[rows], True, True, True)
    before = np.arange(len(rows)) - starts[trial]
    after = sizes[trial] - 1 - before
    values = less_means(design.values(terms, rows), trial)
    # A trial's values add up to 0. So a running sum starts anew in each, and is minus that of the rest.
    sums = values.cumsum(axis=1)
    # In a few visits the levels matter too, and most at a trial's start.
    reading, lag = design.terms.reading[terms] % len(data.x), design.terms.lag[terms]
    levels = np.nan_to_num(data.seen.take(data.seen.at(reading, lag), rows), False) * (not data.is_centred)
    # Less the mean of the earlier ones, a value lacks its trial's level and any later shock.
    changes, centred = values - (sums - values) / before.clip(1), values + sums / after.clip(1)
    parts = np.array([changes, levels, levels, centred])
    scales = np.array([before > 0, before == 0, before > 0, np.sqrt(after / (after + 1))])
    parts *= scales[:, None] * weights * (after > 0)
    free = len(rows) - len(sizes) - max(design.account.spent - len(data.lengths), 0)
    instruments = np.kron(np.eye(3, 4), picks)
    # So many instruments would fit the terms' errors too.
    free *= free > 2 * instruments.sum(axis=(1, 2))
    table = Table.of(parts.reshape(-1, len(rows)))
    return Regression.of(table, np.kron([0, 0, 0, 1], picks), free, 3 * len(terms) + targets, instruments)
