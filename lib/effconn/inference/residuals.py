"""What a link's conditions leave of its source and its target, in the forms that its retest needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import fft

from effconn.estimators.states import joint_states, state_residuals
from effconn.inference.contest import SPARE, Contest
from effconn.inference.estimated import table_of
from effconn.inference.fit import Fit
from effconn.linear.blocks import less_means
from effconn.linear.cholesky import COLLINEAR, ROUGH


class Power(NamedTuple):
    """The share of the variance at each frequency."""

    source: np.ndarray
    error: np.ndarray


@dataclass
class Residuals:
    """Each array is (state, sample), or (1, sample)."""

    contest: Contest
    source: np.ndarray
    target: np.ndarray
    error: np.ndarray  # what the link leaves too; or `target` itself, where that cannot be told
    explained: float  # the share of the target's squares that goes with the source; NaN if either is 0
    degrees: int = 1  # of the link's test
    is_spare: bool = False  # whether the contest's own regression lacks the source
    place: int | None = None  # the source's among its terms, if these are that regression's residuals

    @property
    def leverage(self) -> np.ndarray:
        """Each sample's weight in its own fit, with the link."""
        return self.contest.leverage + self.source[0] ** 2 if self.is_spare else self.contest.leverage

    @cached_property
    def power(self) -> Power:
        contest = self.contest
        if self.place is None:
            power = _power(contest, [*self.source, *self.error])
            source, error = power[: len(self.source)].sum(axis=0), power[len(self.source) :].sum(axis=0)
        else:
            if Power not in contest.memo:  # Most of the terms will ask, and together they cost far less.
                contest.memo[Power] = _power(contest, [*contest.slopes.weights, *self.error])
            source, error = contest.memo[Power][[self.place, -1]]
        return Power(source / (source.sum() + 1e-300), error / (error.sum() + 1e-300))


def _power(contest: Contest, series: Sequence[np.ndarray]) -> np.ndarray:
    """Of each series on the contest's rows. Lost samples are zeros, so that time stays true."""
    times, span = contest.times
    # The transform takes four rows at once for little more than the price of one.
    laid = np.zeros((math.ceil(len(series) / 4) * 4, fft.next_fast_len(span, real=True)), np.float32)
    for row, values in zip(laid, series):
        row[times] = values
    return np.square(abs(fft.rfft(laid)[: len(series), 1:]), dtype=float)


class Partial(NamedTuple):
    """A link in a regression."""

    residuals: Residuals
    effect: float  # of a source residual of length 1; NaN if the conditions leave none
    free: float  # the degrees of freedom that are left


def of_regression(fit: Fit) -> Partial:
    """A coefficient's weights are what the other terms leave of its source (Frisch and Waugh, 1933)."""
    contest = fit.contest
    place = None
    if contest.is_whole(fit.places) and contest.regression.is_determined(len(contest.shared)):
        place, (weights, target, error, free) = contest.terms.index(fit.link[0]), contest.slopes
        weights = weights[place : place + 1]
    else:
        weights, target, error, free = contest.regression_on(fit.places).slopes(-1)
    source = weights * (1 / math.sqrt(np.vdot(weights, weights)))
    effect, floor = source.dot(target).item(), COLLINEAR * fit.samples
    left = max(float(error.dot(error)), floor)
    explained = effect**2 / (effect**2 + left) if effect**2 > floor or left > floor else np.nan
    residuals = Residuals(contest, source, error + effect * source, error[None], explained)
    residuals.is_spare, residuals.place = fit.link[0] in contest.spare, place
    return Partial(residuals, effect, free)


def residuals_of(fit: Fit) -> Residuals:
    """Those of a regression; or, for states, each indicator less its mean in each state of the conditions."""
    if not fit.contest.plan.needs.states:
        return of_regression(fit).residuals
    target, source, *_ = codes = table_of(fit).astype(np.int64)
    strata = joint_states(codes[2:])
    (y, of_target), (x, of_source) = state_residuals(target, strata), state_residuals(source, strata)
    squares, degrees = float(np.vdot(x, x) * np.vdot(y, y)), max(int(of_target.dot(of_source)), 1)
    explained = float(np.sum(x.dot(y.T) ** 2)) / squares if squares > 0 else np.nan
    # A slow source's states could fit the target's memory itself, so they are not fitted.
    return Residuals(fit.contest, x, y, y, explained, degrees)


def leftover(contest: Contest) -> np.ndarray:
    """What all the terms leave of the target on every sample, scaled to length 1, with 0 for gaps."""
    errors = np.zeros(len(contest.plan.age), np.float32)
    if not contest.plan.needs.states:
        errors[contest.rows] = contest.regression.residual * (contest.regression.free >= SPARE)
    elif (fit := Fit(contest, contest.terms)).known + SPARE <= contest.free:
        strata = joint_states(table_of(fit)[1:])
        errors[contest.rows] = less_means(contest.plan.numbers.take([contest.target], contest.rows), strata)[
            0
        ]
    squares = errors.dot(errors)
    return errors / np.sqrt(squares) if squares > ROUGH * COLLINEAR * len(errors) else 0 * errors
