"""Small p-values from few surrogates, by fitting their tail."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from effconn._util import checks
from effconn.estimators.protocol import TIE, Question, Tried, by_bits, passes
from effconn.estimators.tails import log_chi_square_tail, log_t_tail
from effconn.significance.surrogates import Surrogates

GOLDEN = (5**0.5 - 1) / 2  # Steps of the golden ratio spread any number of turns evenly.
# Budgets of time, in rotations: of one candidate at first and at most; of any source; and of a pool that
# screens candidates, or that gives them their p.
FIRST_DRAWS, MOST_DRAWS, FEWEST_DRAWS = 16, 256, 4
SCREEN_POOL, FULL_POOL = 32, 64
RUNNERS_UP = 7  # a budget of time: the groups that are screened after the best has failed
# The rest are conventions.
DOUBT = 10  # the factor by which a p from `SCREEN_POOL` rotations is taken to be uncertain
MARGINS = 0.05, 0.25  # the least and the most of a turn to avoid on each side of no rotation
LEAST_SKEW = 0.02  # A gamma's skew is positive, and with this little it is nearly normal.


@dataclass
class Pooled:
    """For estimators with no null of their own: a curve fitted to rotations, which reaches small p cheaply.

    The lags of a source share its rotations. A few rotations of every source, pooled, screen the
    candidates. One passes only against its own, which double while the verdict is in doubt.
    """

    rotations: Surrogates

    def __call__(
        self, question: Question, groups: np.ndarray, bits: np.ndarray, samples: np.ndarray, level: float
    ) -> Tried:
        values = bits * samples**0.5
        top, *rest = by_bits(bits)
        yield top, self._own(question, groups[top], values[top], level)
        if rest:
            # The top one may merely be of a kind that the estimator favours. Pairs are too many to ask.
            others = np.array(rest if groups.shape[1] == 1 else rest[:RUNNERS_UP])
            screened = self._screen(question, groups[others], values[others], SCREEN_POOL)
            for i in others[passes(screened, DOUBT * level)]:
                yield i, self._own(question, groups[i], values[i], level)

    def each(self, question: Question, groups: np.ndarray) -> np.ndarray:
        """Every group's ln p, against the pool."""
        bits, samples = question.round.bits(groups)
        return self._screen(question, groups, bits * samples**0.5, FULL_POOL)

    def _own(self, question: Question, group: np.ndarray, value: float, level: float) -> float:
        count = MOST_DRAWS if level == 1 else FIRST_DRAWS
        while True:
            log_p = float(log_fitted_tail(np.array(value), self._draws(question, group[None], count)[0]))
            # The error of ln p falls as 1 / √count. A pass needs room to be corrected for all pairs.
            doubt = np.log(DOUBT) * (SCREEN_POOL / count) ** 0.5
            if count >= MOST_DRAWS or not -2 * max(doubt, np.log(DOUBT)) < log_p - np.log(level) < doubt:
                return log_p
            count *= 2

    def _screen(self, question: Question, groups: np.ndarray, values: np.ndarray, pool: int) -> np.ndarray:
        """ln p against the pool, with each source centred as far as the sources' nulls really differ.

        The sources' means shrink by the share of their scatter that chance would give.
        """
        kinds, kind = np.unique(self._unlagged(groups), axis=0, return_inverse=True)
        draws = self._draws(question, kinds, max(FEWEST_DRAWS, pool // len(kinds)))
        means = draws.mean(axis=1) - draws.mean()
        chance = draws.var(axis=1, ddof=1).mean() / draws.shape[1]
        means *= max(0, 1 - chance * (len(kinds) - 1) / (means @ means + TIE**2))
        return log_fitted_tail(values - means[kind.ravel()], (draws - means[:, None]).ravel())

    def _draws(self, question: Question, groups: np.ndarray, count: int) -> np.ndarray:
        """Bits × √samples of `count` rotations of each group, drawing only those not drawn before."""
        checks.still_wanted()
        columns, rng = self.rotations.columns, self.rotations.rng
        rows = len(columns.rows)
        # A slight rotation would keep a true link, and a short record has only so many others.
        margin = min(max(MARGINS[0], 2 * columns.max_lag / rows), MARGINS[1])
        count = min(count, max(FEWEST_DRAWS, int(rows * (1 - 2 * margin))))
        drawn = [
            question.memo.setdefault(kind.tobytes(), (rng.random(), [])) for kind in self._unlagged(groups)
        ]
        wanted = [
            (g, start + n * GOLDEN) for g, (start, pool) in enumerate(drawn) for n in range(len(pool), count)
        ]
        if wanted:
            which, turns = map(np.array, zip(*wanted))
            rotated = self._rotated(question, groups[which], margin + (1 - 2 * margin) * (turns % 1))
            for g, bits, samples in zip(which, *rotated):
                drawn[g][1].append(bits * samples**0.5)
        return np.array([pool[:count] for _, pool in drawn])

    def _unlagged(self, groups: np.ndarray) -> np.ndarray:
        """Each group slid in time so that its nearest member is at lag 1, or stays at lag 0."""
        columns = self.rotations.columns
        return groups - columns.at(0, np.maximum(columns.lag(groups).min(axis=1, keepdims=True) - 1, 0))

    def _rotated(self, question: Question, groups: np.ndarray, turns: np.ndarray) -> Any:
        if hasattr(question.round, "rotated"):
            return question.round.rotated(groups, turns)
        bits, samples = np.zeros((2, len(groups)))
        for group in np.unique(groups, axis=0):
            mine = (groups == group).all(axis=1)
            bits[mine], samples[mine] = self.rotations.moved(question, group, turns[mine])
        return bits, samples


def log_fitted_tail(values: np.ndarray, null: np.ndarray) -> np.ndarray:
    """ln P(value or more) under the shifted gamma (Pearson III) that has the null sample's three moments.

    The moments are only estimates. So the skew gains half its standard error, √(6 / n) for a normal, and the
    tail is widened as Student's t widens the normal's.
    """
    count, mean, spread = len(null), null.mean(), max(null.std(ddof=1), TIE)
    skew = np.mean((null - mean) ** 3) / spread**3
    skew += (1 + max(skew, 0)) * (6 / count) ** 0.5 / 2
    degrees = 8 / max(skew, LEAST_SKEW) ** 2  # of the χ² that has this skew
    statistic = np.maximum(degrees + (values - mean) / spread * (2 * degrees) ** 0.5, 0)
    z = -special.ndtri_exp(log_chi_square_tail(statistic, degrees))
    return log_t_tail(z / (1 + 1 / count) ** 0.5, count - 1)
