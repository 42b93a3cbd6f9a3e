"""Regressions without the bias that comes of centring each trial."""

import math
from collections.abc import Sequence

import numpy as np

from effconn.data.columns import STRETCH
from effconn.estimators.tails import log_chi_square_tail
from effconn.inference.contest import Contest
from effconn.inference.fit import Fit
from effconn.inference.levels import SHORTEST
from effconn.linear.blocks import running_sums
from effconn.linear.cholesky import ROUGH, repeats_in, whitening
from effconn.linear.slopes import Regression

SHORT_MEMORY = 3.4  # samples: 1 / (1 - φ) at φ² = ½, past which a node is said to remember


def biases(contest: Contest, share: float = 1) -> bool:
    """Nickell (1981): centring m rows shifts a correlation by about 1 / m, against an error of 1 / √rows.

    This says whether a `share` of that shift is over half of the error.
    """
    return bool(len(contest.in_trials)) and 2 * share * contest.trials > len(contest.rows) ** 0.5


def instrumented_log_p(fit: Fit) -> float:
    """ln p of the link without that bias."""
    contest = _without_curves(fit.contest)
    if contest.is_whole(fit.places) and instrumented(contest).is_determined(len(contest.shared)):
        (weights,), target, residual, _ = instrumented(contest).sums([fit.places[-1:]])
    else:
        (weights,), target, residual, _ = _instruments(contest).regression(fit.places).slopes(-1)
    scores = weights * residual
    z = abs(float(weights.dot(target))) / (math.sqrt(scores.dot(scores)) + 1e-300)
    return 0.0 if math.isnan(z) else float(log_chi_square_tail(min(z, 1e6) ** 2))


def instrumented(contest: Contest) -> Regression:
    """The regression, without that bias, of a contest that has a mean in each trial and no curve."""
    if Regression not in contest.memo:
        contest.memo[Regression] = _instruments(contest).regression(contest.places(contest.terms))
    return contest.memo[Regression]


def _without_curves(contest: Contest) -> Contest:
    """The fit of curves in each trial would bring the bias back."""
    if len(contest.in_trials) > 1 and not contest.means_only:
        contest.means_only = contest.but(in_trials=contest.shared[:1])
    return contest.means_only or contest


def _instruments(contest: Contest) -> "Instruments":
    if Instruments not in contest.memo:
        contest.memo[Instruments] = Instruments(contest)
    return contest.memo[Instruments]


class Instruments:
    """Arellano and Bover (1995): centred on its trial's later rows, a row has earlier ones as instruments."""

    def __init__(self, contest: Contest) -> None:
        values, sizes, count = contest.table, np.diff(contest.bounds), len(contest.rows)
        self.rows, length = count - len(sizes), count / max(len(sizes), 1)
        before = np.arange(count) - contest.bounds[:-1].repeat(sizes)
        self.values, after = values, sizes.repeat(sizes) - 1 - before
        self.shares, self.scales = 1 / after.clip(1), np.sqrt(after / (after + 1))

        is_long = length >= SHORTEST and not contest.remembers
        if is_long and not biases(contest, SHORT_MEMORY * math.log(length) / length):
            # Centred values are stronger instruments, and keep only memory × ln m / m of the bias.
            self.instruments, self.gram = values, contest.gram
        else:
            # Less the mean of the earlier ones, a value lacks its trial's level and any later shock.
            instruments = (values - (running_sums(values) - values) / before.clip(1)) * (before > 0)
            if length < SHORTEST:  # Then the levels matter too, and most at a trial's start.
                levels = contest.but(in_trials=contest.shared[:0]).table
                levels[0] = 0  # The constant has no coefficient here.
                instruments = np.vstack([levels * (before == 0), levels * (before > 0), instruments])
            self.instruments = instruments * (after > 0)
            self.gram = self.instruments.dot(self.instruments.T)

        # A few trials at a time stay in the processor's cache.
        starts = contest.bounds[: -1 : max(int(STRETCH / max(length, 1)), 1)]
        self.products = np.zeros((len(self.instruments), len(values)))
        for part in map(slice, starts, [*starts[1:], count]):
            self.products += self.instruments[:, part] @ self._less_later(values[:, part], part).T
        self.target = self._less_later(values[-1:])[0]

    def _less_later(self, values: np.ndarray, part: slice = slice(None)) -> np.ndarray:
        """Each value less the mean of its trial's later ones, at the same variance.

        A trial's values add up to 0. So a running sum starts anew in each, and is minus that of the rest.
        """
        forward = running_sums(values)
        forward *= self.shares[part]
        forward += values
        forward *= self.scales[part]
        return forward

    def regression(self, places: Sequence[int]) -> Regression:
        """Two stages: the fit of these rows of the table by their instruments, and the target's by those."""
        target, count, terms = self.target, len(self.instruments), np.array(places, np.int64)
        own = np.add.outer(np.arange(0, count, len(self.values)), terms).ravel()
        mixtures, left = np.zeros((len(terms), count)), np.zeros(len(self.values))
        free, each = self.rows - len(terms) + 1, len(own) // len(terms)
        if self.rows < 2 * (len(own) - each):  # So many instruments would fit the terms' errors too.
            return Regression(mixtures, [*range(len(terms))], self.instruments, target, target, free)
        first = whitening(self.gram.take(own, axis=0).take(own, axis=1), ROUGH * self.rows)
        loadings = first.dot(self.products.take(own, axis=0).take(terms, axis=1))
        second = whitening(loadings.T.dot(loadings), ROUGH * self.rows)
        mixtures[:, own] = second.T.dot(second).dot(loadings.T).dot(first)
        left[terms], left[-1] = -mixtures.dot(self.products[:, -1]), 1
        return Regression(
            mixtures,
            repeats_in(second),
            self.instruments,
            target,
            self._less_later(left[None].dot(self.values))[0],
            free,
        )
