"""When each trial or subject has its own level, any node with a related level predicts the target."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from effconn._util.compiled import compiled
from effconn.estimators.tails import log_chi_square_tail
from effconn.inference.channels import TRIAL_MEANS
from effconn.inference.contest import SPARE, Contest, Offer
from effconn.inference.fit import Fit
from effconn.inference.levels import SHORTEST, WITHIN
from effconn.inference.rivals.rival import Rival
from effconn.linear.blocks import less_means
from effconn.linear.cholesky import ROUGH, repeats_in, whitening
from effconn.linear.slopes import Regression

SHORT_MEMORY = 3.4  # samples: 1 / (1 - φ) at φ² = ½, past which a node is said to remember


def offers(fit: Fit) -> Iterator[Offer]:
    """A mean for each trial."""
    # With one row a trial the means would explain everything. If the target persists at all, they may.
    contest = fit.contest
    presumed = _persists(contest) if fit.free - contest.trials < SPARE else _is_mostly_level(contest)
    yield Offer(np.ones((1, fit.samples)), "trial", curve=True, presumed=presumed)


def applies(contest: Contest) -> bool:
    return contest.trials > 1 and not len(contest.in_trials)


def _is_mostly_level(contest: Contest) -> bool:
    """Then one lag follows the level and the means gain little, yet a node that it drives reveals them."""
    target = contest.table[-1:] - contest.table[-1].mean()
    return bool(np.var(less_means(target, contest.trial)) < WITHIN * np.var(target))


def _persists(contest: Contest) -> bool:
    """Whether the target's correlation with its last value is over two standard errors."""
    now, before = np.nan_to_num(
        contest.plan.numbers.take([contest.target, contest.plan.numbers.at(contest.target, 1)], contest.rows)
    )
    products = (now - now.mean()) * (before - before.mean())
    return bool(products.sum() > 2 * np.linalg.norm(products))


def biases(contest: Contest, share: float = 1) -> bool:
    """Nickell (1981): centring m rows shifts a correlation by about 1 / m, against an error of 1 / √rows.

    This says whether a `share` of that shift is over half of the error.
    """
    return bool(len(contest.in_trials)) and 2 * share * contest.trials > len(contest.rows) ** 0.5


def instrumented_log_p(fit: Fit) -> float:
    """ln p of the link without that bias."""
    contest = fit.contest
    if contest.is_whole(fit.places) and instrumented(contest).is_determined(len(contest.shared)):
        (weights,), target, residual, _ = instrumented(contest).one(fit.places[-1])
    else:
        (weights,), target, residual, _ = _instruments(contest).regression(fit.places).slopes(-1)
    scores = weights * residual
    z = abs(float(weights.dot(target))) / (math.sqrt(scores.dot(scores)) + 1e-300)
    return 0.0 if math.isnan(z) else float(log_chi_square_tail(min(z, 1e6) ** 2))


def instrumented(contest: Contest) -> Regression:
    """The contest's regression without that bias."""
    if Regression not in contest.memo:
        contest.memo[Regression] = _instruments(contest).regression(contest.places(contest.terms))
    return contest.memo[Regression]


def _instruments(contest: Contest) -> "Instruments":
    if Instruments not in contest.memo:
        contest.memo[Instruments] = Instruments(contest)
    return contest.memo[Instruments]


class Instruments:
    """Arellano and Bover (1995): if a row is centred on its trial's later rows, earlier ones are instruments.

    It leaves out any curves in the trials, whose fit would bring the bias back.
    """

    def __init__(self, contest: Contest) -> None:
        bounds, count = contest.bounds, len(contest.rows)
        self.rows, length = count - (len(bounds) - 1), count / max(len(bounds) - 1, 1)
        is_long = length >= SHORTEST and not contest.remembers
        if is_long and not biases(contest, SHORT_MEMORY * math.log(length) / length):
            # Centred values are stronger instruments, and keep only memory × ln m / m of the bias.
            centred = contest.but(in_trials=contest.shared[:1]) if len(contest.in_trials) > 1 else contest
            values = self.instruments = centred.table
            self.gram = centred.gram
        else:
            values = contest.but(in_trials=contest.shared[:0]).table
            self.instruments = _less_earlier(values, bounds, np.empty(values.shape))
            if length < SHORTEST:  # Then the levels matter too, and most at a trial's start.
                is_first, is_last = np.zeros((2, count), bool)
                is_first[bounds[:-1]] = is_last[bounds[1:] - 1] = True
                self.instruments = np.vstack([values * is_first, values * ~is_first, self.instruments])
                self.instruments *= ~is_last
                self.instruments[:: len(values)] = 0  # The constant has no coefficient here.
            self.gram = self.instruments.dot(self.instruments.T)
        self.forward = _less_later(values, bounds, np.empty(values.shape))
        self.products = self.instruments.dot(self.forward.T)

    def regression(self, places: Sequence[int]) -> Regression:
        """Two stages: the fit of these rows of the table by their instruments, and the target's by those."""
        target, count, terms = self.forward[-1], len(self.instruments), np.array(places, np.int64)
        own = np.add.outer(np.arange(0, count, len(self.forward)), terms).ravel()
        mixtures, left = np.zeros((len(terms), count)), np.zeros(len(self.forward))
        free, each = self.rows - len(terms) + 1, len(own) // len(terms)
        if self.rows < 2 * (len(own) - each):  # So many instruments would fit the terms' errors too.
            return Regression(mixtures, [*range(len(terms))], self.instruments, target, target, free)
        first = whitening(self.gram.take(own, axis=0).take(own, axis=1), ROUGH * self.rows)
        loadings = first.dot(self.products.take(own, axis=0).take(terms, axis=1))
        second = whitening(loadings.T.dot(loadings), ROUGH * self.rows)
        mixtures[:, own] = second.T.dot(second).dot(loadings.T).dot(first)
        left[terms], left[-1] = -mixtures.dot(self.products[:, -1]), 1
        return Regression(
            mixtures, repeats_in(second), self.instruments, target, left.dot(self.forward), free
        )


@compiled
def _less_later(values: np.ndarray, bounds: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Each value less the mean of its trial's later ones, at the same variance; 0 for the last."""
    later = np.arange(np.diff(bounds).max() if len(bounds) > 1 else 0)
    scales, shares = np.sqrt(later / (later + 1)), 1 / np.maximum(later, 1)
    for i in range(len(values)):
        for trial in range(len(bounds) - 1):
            total, last = 0.0, bounds[trial + 1] - 1
            for count in range(last + 1 - bounds[trial]):
                value = values[i, np.uint64(last - count)]
                out[i, np.uint64(last - count)] = (value - total * shares[count]) * scales[count]
                total += value
    return out


@compiled
def _less_earlier(values: np.ndarray, bounds: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Each value less the mean of its trial's earlier ones; 0 for the first and the last.

    It lacks the trial's level and any later shock, so it is always a valid instrument.
    """
    for i in range(len(values)):
        for trial in range(len(bounds) - 1):
            total, start, stop = 0.0, bounds[trial], bounds[trial + 1]
            for t in range(start, stop):
                value = values[i, np.uint64(t)]
                out[i, np.uint64(t)] = value - total / (t - start) if start < t < stop - 1 else 0.0
                total += value
    return out


BASELINES = Rival(TRIAL_MEANS, "each trial's own level", offers, applies)
