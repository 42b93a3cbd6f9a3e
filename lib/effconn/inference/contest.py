"""One target's regression, in which rivals compete with the sources. The data is never changed.

Its `table` has a row for each of: the rivals' shared terms, from the constant on; the background, which is
the target's own past and any covariates; the terms under test; any spare ones; and last the target. Terms
with a coefficient in each block of samples have no row. Their fit is taken out of every row, which gives the
same regression (Frisch and Waugh, 1933).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from effconn.inference.plan import Plan, Term
from effconn.linear.blocks import Blocks, subtract_means
from effconn.linear.cholesky import ROUGH, whitening
from effconn.linear.slopes import Regression, Slopes

AGE_MEANS = "evoked response"  # the rival that gives each time within the trial a mean
BY_ROW = "trial", "age", "bounds", "times"  # what stays worked out when a rival is admitted
SPARE = 5  # the fewest degrees of freedom that a regression may leave; with fewer, t has no fourth moment


class Offer(NamedTuple):
    """Terms that a rival would add to the regression, (term, row)."""

    basis: np.ndarray
    blocks: str | None = None  # "trial" or "age", if each such block of rows has its own coefficients
    penalty: float | np.ndarray = 0  # 2 ln (how many like them were searched), for each size
    sizes: Sequence[int] = ()  # if only the first few may be taken, how many
    curve: bool = False  # whether they are curves in time, which a random walk follows by chance
    beside: bool = False  # whether they count only for what they add to the link
    presumed: bool = False  # whether they must be granted, since the data cannot test them


@dataclass
class Contest:
    """A target and some terms, on the rows where none has a gap, with the rivals that have been admitted."""

    plan: Plan
    target: int
    background: list[Term]
    terms: list[Term]
    rows: np.ndarray  # the samples used
    shared: np.ndarray  # the rivals' terms that have one coefficient, from the constant on
    in_trials: np.ndarray  # those that have one in each trial
    by_age: bool = False  # whether each time within the trial has its own mean
    admitted: tuple[str, ...] = ()
    is_part: bool = False  # whether its rows or terms are not the search's, whose tests then don't apply
    spent: int = 0  # the degrees of freedom that went to rivals which were fitted elsewhere
    spare: Sequence[Term] = ()  # in the table, so that their tests share its work, but not in the regression
    means_only: "Contest | None" = field(default=None, init=False)  # the same less its curves in the trials
    memo: dict[Any, Any] = field(default_factory=dict, init=False)  # for what others work out from it

    @classmethod
    def of(
        cls,
        plan: Plan,
        target: int,
        background: Sequence[int],
        terms: Sequence[Term],
        spare: Sequence[Term] = (),
    ) -> "Contest":
        """Of the `spare` terms it keeps those that would cost it no rows, and bring it no long memory."""
        known: list[Term] = [*zip(background)]
        (rows,) = (plan.is_row(target) & plan.is_complete([*known, *terms, (target,)])).nonzero()
        ones = np.ones((1, len(rows)))
        trial_means = ones if plan.granted else ones[:0]
        contest = cls(plan, target, known, list(terms), rows, ones, trial_means, admitted=plan.granted)
        contest.spare = [
            term
            for term in spare
            if plan.is_complete([term], rows).all() and (contest.remembers or not plan.any_remembers([term]))
        ]
        return contest

    def with_terms(self, terms: Sequence[Term]) -> "Contest":
        """The same rivals among other terms."""
        if terms == self.terms:
            return self
        is_kept = self.plan.is_complete([*self.background, *terms, (self.target,)], self.rows)
        other = self.only(slice(None) if is_kept.all() else is_kept)
        other.terms, other.spare = list(terms), ()
        return other

    def only(self, kept: np.ndarray | slice) -> "Contest":
        """The same terms and rivals, fitted to some of the rows."""
        return self.but(rows=self.rows[kept], shared=self.shared[:, kept], in_trials=self.in_trials[:, kept])

    def but(self, **changes: Any) -> "Contest":
        """A copy with other values in some fields, and with nothing yet worked out from them."""
        return Contest(*[changes.get(name, getattr(self, name)) for name in self.__match_args__])

    def bare(self) -> "Contest":
        """The same rows and rivals, with no terms but two of the target's lags."""
        first, everything = len(self.shared), [*self.background, *self.terms]
        own = self.own_lags(self.places(self.terms))[:2]
        other = self.but(background=[everything[place - first] for place in own], terms=[], spare=())
        kept = [*range(first), *own, len(self.table) - 1]
        vars(other).update({name: own for name, own in vars(self).items() if name in (*BY_ROW, "blocks")})
        other.table = self.table.take(kept, axis=0)
        other.gram = self.gram.take(kept, axis=0).take(kept, axis=1)
        return other

    def admitting(self, name: str, offer: Offer) -> "Contest":
        """With this rival's terms among the conditions."""
        other = self.but(admitted=tuple(dict.fromkeys([*self.admitted, name])))
        vars(other).update({name: own for name, own in vars(self).items() if name in BY_ROW})
        if offer.blocks == "age":
            other.by_age = True
        elif offer.blocks == "trial":
            other.means_only = self if len(self.in_trials) == 1 else self.means_only
            other.in_trials = np.array([*self.in_trials, *compress(offer.basis, self.lacks(offer.basis))])
        else:
            other.shared = np.vstack([self.shared, offer.basis])
        return other

    def lacks(self, curves: np.ndarray) -> list[bool]:
        """Whether each of these is not yet among `in_trials`."""
        return [not any(_are_equal(curve, old) for old in self.in_trials) for curve in curves]

    @property
    def lagged_terms(self) -> list[Term]:
        return [*self.background, *self.terms, *self.spare, (self.target,)]

    @cached_property
    def lagged(self) -> np.ndarray:
        """The values of those, (term, row)."""
        return self.plan.values(self.lagged_terms, self.rows)

    @cached_property
    def trial(self) -> np.ndarray:
        return self.plan.trial[self.rows]

    @cached_property
    def age(self) -> np.ndarray:
        return self.plan.age[self.rows]

    @cached_property
    def bounds(self) -> np.ndarray:
        """Where each trial's rows start, and then their end."""
        starts = (self.trial[1:] != self.trial[:-1]).nonzero()[0] + 1
        return np.concatenate([[0], starts, [len(self.rows)]]) if len(self.rows) else np.zeros(1, np.int64)

    @cached_property
    def times(self) -> tuple[np.ndarray | slice, int]:
        """Each row's time from the first, in units of their spacing; and the time that they span."""
        if self.rows.item(-1) - self.rows.item(0) < len(self.rows):
            return slice(len(self.rows)), len(self.rows)
        times = (self.rows - self.rows[0]) // self.plan.pasts[self.target].step
        times = times if np.diff(times).min() <= 1 else times // np.gcd.reduce(times)
        return times, times.item(-1) + 1

    @cached_property
    def blocks(self) -> Blocks:
        return Blocks(self.in_trials, self.bounds)

    @property
    def is_contested(self) -> bool:
        """Whether it holds a rival that the search did not."""
        return len(self.admitted) > len(self.plan.granted)

    @property
    def remembers(self) -> bool:
        """Whether the target, or the node of any term, has a long memory."""
        return self.plan.any_remembers([(self.target,), *self.terms])

    @property
    def trials(self) -> int:
        return len(self.bounds) - 1 if len(self.plan.numbers.lengths) > 1 else 1

    @cached_property
    def free(self) -> int:
        """The rows, less one for each of the blocks' coefficients."""
        return self.free_with(len(self.in_trials), self.by_age)

    def free_with(self, in_trials: int, by_age: bool) -> int:
        """The same if there were so many terms in each trial, and perhaps a mean for each age."""
        ages = np.count_nonzero(np.bincount(self.age)) - bool(in_trials) if by_age else 0
        return int(len(self.rows) - in_trials * self.trials - ages - self.spent)

    @cached_property
    def table(self) -> np.ndarray:
        """The shared terms and then the `lagged` ones, less the blocks' fits."""
        first, terms = len(self.shared), self.lagged_terms
        table = np.empty((first + len(terms), len(self.rows)))
        table[:first] = self.shared
        self.plan.values(terms, self.rows, out=table[first:])
        return self.absorb(table)

    @cached_property
    def gram(self) -> np.ndarray:
        return self.table.dot(self.table.T)

    @cached_property
    def regression(self) -> Regression:
        """The target on the rivals, the background and the terms."""
        return self.regression_on(self.places(self.terms))

    @cached_property
    def slopes(self) -> Slopes:
        """Of the terms in that regression."""
        return self.regression.slopes(len(self.shared) + len(self.background))

    def regression_on(self, places: Sequence[int]) -> Regression:
        return Regression.among(self.table, self.gram, places, self.free)

    def is_whole(self, places: Sequence[int]) -> bool:
        """Whether these rows of `table` are those of `regression`, in any order, as most claims' are."""
        return len(places) == max(places) + 1 == len(self.shared) + len(self.background) + len(self.terms)

    @cached_property
    def leverage(self) -> np.ndarray:
        """Each sample's weight in its own fit, under `regression`."""
        count = len(self.shared) + len(self.background) + len(self.terms)
        units = whitening(self.gram[:count, :count], ROUGH * len(self.rows)).dot(self.table[:count])
        return np.einsum("kt,kt->t", units, units)

    def whitened(self, values: np.ndarray) -> np.ndarray:
        """Orthonormal rows that span these."""
        return whitening(values @ values.T, ROUGH * len(self.rows)) @ values

    def absorb(self, values: np.ndarray) -> np.ndarray:
        """Take the blocks' fits out of these rows, in place: exactly for equal trials, or else nearly."""
        if self.by_age:
            subtract_means(values, self.age)
        if len(self.in_trials):
            self.blocks.subtract(values)
        return values

    def has(self, term: Term) -> bool:
        return term in self.terms or term in self.spare

    def places(self, terms: Sequence[Term]) -> list[int]:
        """The rows of `table` that hold the rivals' terms, the background and then these terms."""
        first, place = len(self.shared) + len(self.background), [*self.terms, *self.spare].index
        return [*range(first), *[first + place(term) for term in terms]]

    def own_lags(self, places: list[int]) -> list[int]:
        """Which of these rows of `table` are lags of the target."""
        terms, nodes = enumerate([*self.background, *self.terms], len(self.shared)), self.plan.columns.nodes
        own = {place for place, term in terms if len(term) == 1 and term[0] % nodes == self.target}
        return [i for i, place in enumerate(places) if place in own]


def _are_equal(a: np.ndarray, b: np.ndarray) -> bool:
    """The last values nearly always tell, at no cost."""
    return np.array_equal(a[-1:], b[-1:]) and np.array_equal(a, b)
