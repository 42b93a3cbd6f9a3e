"""One regression within a contest: what a link gains, and what a rival would gain in its place."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, compress, cycle
from operator import sub
from typing import NamedTuple

import numpy as np

from effconn.estimators.tails import log_chi_square_tail, log_f_tail
from effconn.inference.contest import SPARE, Contest, Offer
from effconn.inference.plan import Term
from effconn.linear.autoregression import WALK_GAIN
from effconn.linear.blocks import Blocks, mean_products
from effconn.linear.cholesky import COLLINEAR, ROUGH, factor_of, inverse_of

# Conventions for the level that a rival must pass. A needless condition costs a regression one degree of
# freedom, but it splits the samples of any other estimator.
LOOSE, STRICT = 0.1, 0.002
MOST_PERSISTENT = 0.9  # past this Nickell's formula, which is for stationary series, grows without bound


class Steps:
    """The regression of a contest's target on the terms at these `places` of a `gram`, one by one."""

    def __init__(self, contest: Contest, gram: np.ndarray, places: list[int], free: int) -> None:
        target, self.samples = len(contest.gram) - 1, len(contest.rows)
        self.order = np.array([*places, target])
        self.factor = factor_of(gram.take(self.order, axis=0).take(self.order, axis=1), ROUGH * self.samples)
        #: The target's product with each term, once that is net of the earlier ones and of length 1.
        self.effects, self.is_new = self.factor[-1, :-1], self.factor.diagonal()[:-1] > 0
        floor, whole = COLLINEAR * max(self.samples, 1), gram.item(target, target)
        left = accumulate((self.effects * self.effects).tolist(), sub, initial=whole)
        #: What is left after each number of terms, from none: the target's squares, and degrees of freedom.
        self.squares = [squares if squares > floor else floor for squares in left]
        self.free = list(accumulate(self.is_new.tolist(), sub, initial=free))

    @cached_property
    def inverse(self) -> np.ndarray:
        """The weights that make each term so."""
        return inverse_of(self.factor)[:-1, :-1]

    def coefficients(self, terms: int) -> np.ndarray:
        """In the regression on the first so many; 0 for the others."""
        return self.effects[:terms].dot(self.inverse[:terms])


class _Part(NamedTuple):
    """The first so many terms of an offer, which end the first `terms` of these `steps`."""

    size: int
    steps: Steps
    terms: int
    added: int  # degrees of freedom
    unexplained: float
    penalty: float
    gain: float


class Fit:
    """The target given the admitted rivals, its background and some terms, without a link and with it."""

    def __init__(self, contest: Contest, given: Sequence[Term], link: Sequence[Term] = ()) -> None:
        self.contest, self.given, self.link, self.samples = contest, given, link, len(contest.rows)
        self.places = contest.places([*given, *link])
        self.known = len(self.places) - len(link)

    @cached_property
    def steps(self) -> Steps:
        return Steps(self.contest, self.contest.gram, self.places, self.contest.free)

    @property
    def free(self) -> int:
        """The degrees of freedom that the conditions leave."""
        return self.steps.free[self.known]

    @cached_property
    def gain(self) -> float:
        """Twice the log likelihood that the link gains beyond chance."""
        squares, free = self.steps.squares, self.steps.free
        return self.free * math.log(squares[self.known] / squares[-1]) - (self.free - free[-1])

    @cached_property
    def residual(self) -> np.ndarray:
        """What the conditions leave of the target."""
        return self.contest.table[-1] - self._combined(self.steps.coefficients(self.known))

    @property
    def conditions(self) -> np.ndarray:
        """Orthonormal rows that span the conditions."""
        return self._combined(self.steps.inverse[: self.known])

    def gain_of(
        self, offer: Offer, level: float | None = None, least: float = -np.inf
    ) -> tuple[float, Offer]:
        """The same gain for a rival in the link's place, less its penalty; and the part of it that is best.

        The gain is n ln (s² before / s² after), for unbiased variances s² and n degrees of freedom. A part
        must pass an F test, with Bonferroni's correction for its search, and the best is by Akaike's (1974)
        criterion. What it gains here goes towards its penalty in the next fit. If no part could gain the
        `least`, none is tested.
        """
        if offer.presumed:
            return np.inf, offer
        known = len(self.places) if offer.beside else self.known
        parts = self._parts(offer, known)
        if not any(part.gain >= least for part in parts):
            return -np.inf, offer
        parts = self._less_persistence(parts, offer, known) if offer.curve else parts
        parts.sort(key=lambda part: (part.size if offer.blocks else part.added) - part.gain)
        if not (best := next((part for part in parts if self._passes(part, level)), None)):
            return -np.inf, offer
        size, steps, terms, added, _, penalty, gain = best
        if offer.blocks:
            # Means that are beyond doubt are not charged for their number. Curves are: they fit any rhythm.
            means, basis = added * (size == 1), offer.basis[:size] if offer.sizes else offer.basis
            penalty -= min(max(gain - means, 0), means)
        else:
            basis, penalty = offer.basis[:size][steps.is_new[known:terms]], max(penalty - gain, 0)
        return gain, offer._replace(basis=basis, penalty=penalty, sizes=())

    def _parts(self, offer: Offer, known: int) -> list[_Part]:
        """Those that add something to the first `known` terms, and leave enough to spare."""
        contest, sizes, parts = self.contest, offer.sizes or [len(offer.basis)], []
        penalties = offer.penalty if isinstance(offer.penalty, np.ndarray) else [offer.penalty] * len(sizes)
        fits = [
            Steps(contest, gram, [*self.places[:known], *range(len(contest.gram), len(gram))], free)
            for gram, free in _with_offer(contest, offer, sizes)
        ]
        squares, free = self.steps.squares[known], self.steps.free[known]
        for size, penalty, steps in zip(sizes, map(float, penalties), cycle(fits)):
            terms = known if offer.blocks else known + size
            if SPARE <= (left := steps.free[terms]) < free:
                unexplained = min(steps.squares[terms] / squares, 1)
                gain = free * math.log(left / free / unexplained) - penalty
                parts.append(_Part(size, steps, terms, free - left, unexplained, penalty, gain))
        return parts

    def _passes(self, part: _Part, level: float | None) -> bool:
        log_p = float(log_f_tail(part.unexplained, part.added, part.steps.free[part.terms]))
        if level:  # Then it must be beyond chance even after the discount for persistence.
            chi_square = max(part.gain + part.penalty + part.added, 0)
            log_p = max(log_p, float(log_chi_square_tail(chi_square, part.added)))
        level = level or (LOOSE if self.contest.plan.needs.linear else STRICT)
        return log_p + part.penalty / 2 <= math.log(level)

    def _less_persistence(self, parts: list[_Part], offer: Offer, known: int) -> list[_Part]:
        """Less what curves gain on a target that only remembers its past, with weights that add up to φ.

        Each gains `WALK_GAIN` × φ⁴, a smooth step from a white series to a random walk. Terms in every
        trial also bias those weights, which is itself a gain (Nickell, 1981). For k such terms and n rows it
        is k² / n × (lags + (1 + φ) / (1 - φ)).
        """
        own, net = self.contest.own_lags(self.places[:known]), []
        for part in parts:
            persistence = min(max(sum(part.steps.coefficients(part.terms).take(own).tolist()), 0), 1)
            gain: float = WALK_GAIN * persistence**4 * part.added
            if offer.blocks == "trial" and part.size > 1:
                before, after = self.samples - self.contest.free, self.samples - part.steps.free[0]
                persistence = min(persistence, MOST_PERSISTENT)
                bias = len(own) + (1 + persistence) / (1 - persistence)
                gain += (after**2 - before**2) / self.samples * bias
            net.append(part._replace(gain=part.gain - gain))
        return net

    def _combined(self, weights: np.ndarray) -> np.ndarray:
        spread = np.zeros((len(self.contest.table), *weights.shape[:-1]))
        spread[self.steps.order[:-1]] = weights.T
        return spread.T.dot(self.contest.table)


def _with_offer(contest: Contest, offer: Offer, sizes: Sequence[int]) -> list[tuple[np.ndarray, int]]:
    """The products of the contest's table and then the offer's terms, and the freedom that blocks leave.

    Terms in each trial change the table itself, so they have an entry for each size.
    """
    if (key := (id(offer.basis), offer.blocks and tuple(sizes))) not in contest.memo:
        if offer.blocks == "trial":
            lacks = contest.lacks(offer.basis)
            basis = np.array([*contest.in_trials, *compress(offer.basis, lacks)])
            counts = [len(contest.in_trials) + sum(lacks[:size]) for size in sizes]
            taken = Blocks(basis, contest.bounds).nested_products(contest.table, counts)
            fits = [
                (contest.gram - own, contest.free_with(n, contest.by_age)) for own, n in zip(taken, counts)
            ]
        elif offer.blocks == "age":
            gram = contest.gram - mean_products(contest.table, contest.age)
            fits = [(gram, contest.free_with(len(contest.in_trials), True))]
        else:
            fits = [(_bordered(contest, offer.basis), contest.free)]
        contest.memo[key] = fits, offer  # The offer is kept so that no other can take its id.
    return contest.memo[key][0]


def _bordered(contest: Contest, new: np.ndarray) -> np.ndarray:
    """The table is net of the trials' fits, so only the new terms' products with each other need be."""
    new = contest.absorb(new.copy()) if contest.by_age else new
    gram, old = np.empty((len(contest.gram) + len(new),) * 2), len(contest.gram)
    gram[:old, :old], gram[old:, old:], gram[old:, :old] = (
        contest.gram,
        new.dot(new.T),
        new.dot(contest.table.T),
    )
    gram[:old, old:] = gram[old:, :old].T
    if len(contest.in_trials) and not contest.by_age:
        gram[old:, old:] -= contest.blocks.products(new)
    return gram
