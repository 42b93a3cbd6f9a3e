"""A quick look that spares most targets the safeguards against what would colour their residual."""

import math
from typing import NamedTuple

import numpy as np
from scipy import fft, special

from effconn.inference.channels import TRIAL_MEANS
from effconn.inference.contest import AGE_MEANS, SPARE, Contest
from effconn.inference.plan import Term
from effconn.linear.blocks import Blocks
from effconn.linear.cholesky import ROUGH, whitening

FEWEST_TO_TELL = 300  # samples, ten for each lag; in fewer, a rival that matters can pass for white noise
LAGS = 30  # of the residual's autocorrelation: as far as the rival `own past` reaches
POOLS = 2 ** np.arange(8)  # how many of the slowest frequencies are pooled
SLOW_TESTS = 3  # about how many independent tests those nested pools amount to
SAMPLES_A_BEND = 24  # in a trial; with fewer, the rival `trend` has no curve for it
WHITE_LEVEL = 0.05  # for each test: how often white noise is looked at more closely; a convention


class Whiteness(NamedTuple):
    """The p of each test: for a line (Fisher, 1929), slow power, and memory (Box and Pierce, 1970)."""

    line: float = 0
    slow: float = 0
    memory: float = 0


def colours_of(contest: Contest, level: float | None = None) -> set[str]:
    """The tests of `Whiteness` that the target's residual fails, given few lags of each node.

    So few could hide a colour only if it is strong, and then some node has a long memory.
    """
    if (key := (Whiteness, level)) not in contest.memo:
        tests, level = _of_residual(contest)._asdict(), level or WHITE_LEVEL
        if contest.trials > 1:  # What differs between trials may show in any of them, so they are one test.
            tests = dict.fromkeys(tests, len(tests) * min(tests.values()))
        contest.memo[key] = {name for name, p in tests.items() if p <= level}
    return contest.memo[key]


def _of_residual(contest: Contest) -> Whiteness:
    has_curves = set(contest.admitted) - {TRIAL_MEANS, AGE_MEANS}  # Unlike means, they dent the spectrum.
    if has_curves or len(contest.rows) < FEWEST_TO_TELL or contest.remembers:
        return Whiteness()
    places = _few_lags(contest)
    fit = contest.regression if contest.is_whole(places) else contest.regression_on(places)
    if fit.free < SPARE or _rests_on_bends(contest, places):
        return Whiteness()
    residual = fit.residual
    return whiteness(
        residual, *contest.times, contest.trials, _centring(residual, contest) if contest.trials > 1 else None
    )


def _few_lags(contest: Contest) -> list[int]:
    """The rows of its table, but for two own lags and each source's first: many can imitate any colour."""
    firsts: dict[tuple[int, ...], Term] = {}
    for term in contest.terms:
        firsts.setdefault(tuple(map(contest.plan.columns.node, term)), term)
    own = contest.own_lags(every := contest.places(contest.terms))
    kept = {*contest.places(list(firsts.values())), *own[:2]} - {*own[2:]}
    return [place for place in every if place in kept]


def _rests_on_bends(contest: Contest, places: list[int]) -> bool:
    """Whether a term would lose half of its χ² to a parabola in each trial, and more than any term might.

    The spectrum misses a drift that the nodes share within trials: the sources stand in for part of it, and
    centring leaves a dent where the rest would show. Any z may lose 1 by chance, and trials / √rows to each
    curve (Nickell, 1981).
    """
    rows, first = len(contest.rows), len(contest.shared) + len(contest.background)
    order = [*places, *contest.places(contest.spare)[first:]]
    if contest.trials == 1 or rows < SAMPLES_A_BEND * contest.trials or max(order) < first:
        return False
    time = contest.age / contest.plan.numbers.lengths[contest.trial] - 0.5
    curves = np.array([np.ones(rows), time, time * time])
    bends = Blocks(curves, contest.bounds).products(contest.table)
    before, after = (_z_scores(gram, order, rows) for gram in (contest.gram, contest.gram - bends))
    harmless = 1 + (len(curves) - len(contest.in_trials)) * contest.trials / rows**0.5
    loses = (2 * after**2 < before**2) & (before - after > harmless)
    return bool(loses[np.array(order) >= first].any())


def _z_scores(gram: np.ndarray, places: list[int], samples: int) -> np.ndarray:
    """The size of each coefficient over its error, in the regression of the last row on these."""
    order = [*places, len(gram) - 1]
    inverse = whitening(gram.take(order, axis=0).take(order, axis=1), ROUGH * samples)
    return samples**0.5 * abs(inverse[-1, :-1]) / (np.linalg.norm(inverse[:-1, :-1], axis=0) + 1e-300)


def _centring(residual: np.ndarray, contest: Contest) -> np.ndarray:
    """The autocorrelation that white noise has at each lag, if its trials' means are as small as these.

    People often centre each trial. Over many trials that would pass for a colour.
    """
    sizes = np.diff(contest.bounds)
    left = np.sum(np.add.reduceat(residual, contest.bounds[:-1]) ** 2 / sizes) / (residual.var() + 1e-300)
    overlap = 1 - np.arange(1, LAGS + 1) / sizes.mean()
    return -max(len(sizes) - 1 - left, 0) / len(residual) * overlap.clip(0)


def whiteness(
    series: np.ndarray,
    times: np.ndarray | slice,
    span: int,
    trials: int = 1,
    expected: np.ndarray | None = None,
) -> Whiteness:
    """Of a series with values at these times of a `span`. White noise has the `expected` autocorrelation."""
    laid, samples = np.zeros(fft.next_fast_len(2 * span, real=True), np.float32), len(series)
    laid[times] = series / math.sqrt(series.dot(series) + 1e-300)
    power = abs(fft.rfft(laid)) ** 2
    # Each power is exponential with mean 1, and so a sum of k is a gamma variable.
    line = samples * math.exp(-power.item(power.argmax()))
    if trials > 1:  # With its own phase in each, a line spreads over a band of that many frequencies.
        half = round(trials * len(laid) / span / 2)
        halves = power[: len(power) // half * half].reshape(-1, half).mean(axis=1)
        means = (halves[1:] + halves[:-1]) / 2
        line = max(len(means), 1) * special.gammaincc(trials, trials * means.max(initial=0))
    # The padding gives each independent frequency two points.
    bands = POOLS[: max(samples.bit_length() - 3, 0)]
    slow = special.gammaincc(bands, power[1 : 2 * POOLS[-1] + 1].cumsum()[2 * bands - 1] / 2).tolist()
    correlations = np.correlate(laid[1 : span + min(LAGS, samples // 3)], laid[:span])
    if expected is not None:
        correlations = correlations - expected[: len(correlations)]
    memory = special.chdtrc(len(correlations), samples * float(correlations.dot(correlations)))
    return Whiteness(line, SLOW_TESTS * min(slow, default=1), float(memory))
