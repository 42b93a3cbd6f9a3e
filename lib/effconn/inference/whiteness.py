"""A quick look that spares most targets the safeguards against what would colour their residual."""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft, special

from effconn.inference.channels import TRIAL_MEANS
from effconn.inference.contest import AGE_MEANS, SPARE, Contest

FEWEST_TO_TELL = 300  # samples, ten for each lag; in fewer, a rival that matters can pass for white noise
LAGS = 30  # of the residual's autocorrelation: as far as the rival `own past` reaches
POOLS = 2 ** np.arange(8)  # how many of the slowest frequencies are pooled
SLOW_TESTS = 3  # about how many independent tests those nested pools amount to
WHITE_LEVEL = 0.05  # for each test: how often white noise is looked at more closely; a convention


class Whiteness(NamedTuple):
    """The p of each test: for a line (Fisher, 1929), slow power, and memory (Box and Pierce, 1970)."""

    line: float = 0
    slow: float = 0
    memory: float = 0


def colours_of(contest: Contest, level: float | None = None) -> set[str]:
    """The tests of `Whiteness` that the target's residual fails, given its sources and two own lags.

    The terms could hide a colour only if it is strong, and then some node has a long memory.
    """
    if (key := (Whiteness, level)) not in contest.memo:
        tests = zip(Whiteness._fields, _of_residual(contest))
        failed = {name for name, p in tests if p <= (level or WHITE_LEVEL)}
        # What differs from trial to trial may show in any of them.
        contest.memo[key] = set(Whiteness._fields) if failed and contest.trials > 1 else failed
    return contest.memo[key]


def _of_residual(contest: Contest) -> Whiteness:
    has_curves = set(contest.admitted) - {TRIAL_MEANS, AGE_MEANS}  # Unlike means, they dent the spectrum.
    if has_curves or len(contest.rows) < FEWEST_TO_TELL or contest.remembers:
        return Whiteness()
    every = contest.places(contest.terms)
    deeper = contest.own_lags(every)[2:]
    fit = contest.regression_on([i for i in every if i not in deeper]) if deeper else contest.regression
    if fit.free < SPARE:
        return Whiteness()
    residual = fit.residual
    return whiteness(residual, *contest.times, _centring(residual, contest) if contest.trials > 1 else None)


def _centring(residual: np.ndarray, contest: Contest) -> np.ndarray:
    """The autocorrelation that white noise has at each lag, if its trials' means are as small as these.

    People often centre each trial. Over many trials that would pass for a colour.
    """
    sizes = np.diff(contest.bounds)
    left = np.sum(np.add.reduceat(residual, contest.bounds[:-1]) ** 2 / sizes) / (residual.var() + 1e-300)
    overlap = 1 - np.arange(1, LAGS + 1) / sizes.mean()
    return -max(len(sizes) - 1 - left, 0) / len(residual) * overlap.clip(0)


def whiteness(
    series: np.ndarray, times: np.ndarray | slice, span: int, expected: np.ndarray | None = None
) -> Whiteness:
    """Of a series with values at these times of a `span`. White noise has the `expected` autocorrelation."""
    laid, samples = np.zeros(fft.next_fast_len(2 * span, real=True), np.float32), len(series)
    laid[times] = series / math.sqrt(series.dot(series) + 1e-300)
    power = abs(fft.rfft(laid)) ** 2
    # Each power is exponential with mean 1, and so a sum of k is a gamma variable.
    line = samples * math.exp(-power.item(power.argmax()))
    # The padding gives each independent frequency two points.
    bands = POOLS[: max(samples.bit_length() - 3, 0)]
    slow = special.gammaincc(bands, power[1 : 2 * POOLS[-1] + 1].cumsum()[2 * bands - 1] / 2).tolist()
    correlations = np.correlate(laid[1 : span + min(LAGS, samples // 3)], laid[:span])
    if expected is not None:
        correlations = correlations - expected[: len(correlations)]
    memory = special.chdtrc(len(correlations), samples * float(correlations.dot(correlations)))
    return Whiteness(line, SLOW_TESTS * min(slow, default=1), float(memory))
