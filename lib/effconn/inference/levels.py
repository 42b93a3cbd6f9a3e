"""Trials that are as unlike as subjects are, each with its own levels and its own scale.

In one regression the loudest few would decide, and every node would need a long past to stand in for its
level. So such trials are centred, which is to grant the rival `trial baselines` before the search (Frisch and
Waugh, 1933). And all of a trial's nodes are divided by one number, which is weighted least squares: it leaves
every coefficient as it was.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from effconn.data.columns import trial_and_age
from effconn.linear.autoregression import CLEAR, WALK_GAIN, autoregressions
from effconn.linear.blocks import less_means, means_by

# All are conventions.
SHORTEST = 30  # samples in the typical trial; in fewer, its mean and its spread are mostly its dynamics
LOUD = 0.03  # the gain for each sample at which a rival may hide a link, and so must be in the search
UNEVEN = 0.15  # the gain for each sample from rescaling; about a spread that triples from least to most
WITHIN = 0.25  # of a node's variance; with less of it within the trials, the rest is levels
PRIOR = 2  # samples' worth of the usual scale in each trial's, so that a scrap gets no wild weight


class Levelled(NamedTuple):
    series: np.ndarray  # (channel, sample)
    is_called_for: bool


def levelled(series: np.ndarray, lengths: Sequence[int]) -> Levelled:
    """Each trial about its own means, and with shocks of the usual size."""
    sizes = np.array(lengths)
    centred = less_levels(series, sizes)
    pooled, within = (autoregressions(own, lengths, 2) for own in (series, centred))
    variances = _relative_variances(centred, within.partial[:, 1], sizes)

    # Twice the log likelihood that each change gains for each sample, beyond what chance and persistence do.
    first, second = within.partial[:, 1], within.partial[:, 2]
    persistence = (first * (1 - second) + second).clip(0, 1)
    by_chance = (1 + WALK_GAIN * persistence**4) * len(sizes) / sizes.sum()
    ratios = (pooled.variance[:, 2] + 1e-300) / (within.variance[:, 2] + 1e-300)
    of_levels, of_scales = np.median(np.log(ratios) - by_chance), np.log(np.average(variances, weights=sizes))
    least = CLEAR / sizes.sum()
    is_loud = of_levels > max(LOUD, least) or of_scales > max(UNEVEN, least)
    is_called_for = is_loud or is_mostly_level(within.variance[:, 0], pooled.variance[:, 0])
    return Levelled(centred / np.sqrt(variances).repeat(sizes), bool(is_called_for))


def is_mostly_level(within: np.ndarray, whole: np.ndarray) -> bool:
    """From some nodes' variances within the trials and in all: whether the typical one is.

    One lag then follows the level, so the means gain little. Yet a node that it drives reveals them.
    """
    return bool(np.median(within / (whole + 1e-300)) < WITHIN)


def less_levels(series: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    # Measured from its trial's largest value a constant is exactly 0, which its mean would not give.
    largest = np.fmax.reduceat(series, sizes.cumsum() - sizes, axis=1)
    return less_means(series - largest.repeat(sizes, axis=1), trial_and_age(sizes)[0])


def _relative_variances(centred: np.ndarray, memory: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Of each trial's shocks, x(t) - memory · x(t - 1): the median over nodes, with a geometric mean of 1."""
    (trial, age), shocks = trial_and_age(sizes), np.full(centred.shape, np.nan)
    shocks[:, 1:] = centred[:, 1:] - memory[:, None] * centred[:, :-1]
    shocks[:, age == 0] = np.nan
    squares = means_by(shocks**2, trial)
    logs = pd.DataFrame(np.log(np.where(squares > 0, squares, np.nan)))  # A dead sensor has no say.
    variances = np.exp(logs.sub(logs.mean(axis=1), axis=0).median().fillna(0).to_numpy())
    variances = (sizes * variances + PRIOR) / (sizes + PRIOR)
    return variances / np.exp(np.average(np.log(variances), weights=sizes))
