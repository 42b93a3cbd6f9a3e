"""The one rule by which rivals enter a target's contest.

A proxy cannot tell more about a target than the thing that it stands for. So a rival has a say on a link
only if it explains a comparable part of the target. The rule is this library's own, and has no other source.
"""

import math
from collections.abc import Collection, Sequence
from copy import copy
from typing import NamedTuple

from effconn.estimators.tails import chi_square
from effconn.inference.contest import SPARE, Contest, Offer
from effconn.inference.fit import Fit
from effconn.inference.plan import Term
from effconn.inference.rivals import RIVALS
from effconn.inference.rivals.rival import Rival
from effconn.inference.tables import SEARCH_LEVEL
from effconn.inference.whiteness import colours_of

# The share of the link's gain that a rival must reach. A rival can arrive in pieces, such as harmonics. It is
# tuned on unlinked trends and level shifts, which at 1 made a link in most recordings.
COMPARABLE = 0.3
MOST_OFFERS = 40  # that one link may meet; a budget of time


class Bid(NamedTuple):
    gain: float
    offer: Offer
    name: str  # of the rival


class Referee:
    """Admits rivals to a contest, except those that it is `without`. A `level` is for all its tests."""

    def __init__(self, contest: Contest, without: Collection[str] = (), level: float | None = None) -> None:
        self.contest, self.level, plan = contest, level, contest.plan
        self.rivals = [r for r in RIVALS if r.offers and r.name in plan.safeguards and r.name not in without]
        #: About the least that a link must gain to be reported.
        self.least = chi_square(math.log(SEARCH_LEVEL / len(plan.channels) / plan.max_lag))
        #: What the admitted rivals have gained in all.
        self.gained = 0.0
        self._offers: list[tuple[str, Offer]] | None = None

    def among(self, terms: Sequence[Term]) -> "Referee":
        """One for other terms. The offers stand, if the rows are the same and no long memory comes in."""
        if all(map(self.contest.has, terms)):
            self.offers()  # Once, for all such copies.
            return copy(self)
        other = copy(self)
        other.contest = self.contest.with_terms(terms)
        is_same = len(other.contest.rows) == len(self.contest.rows) and {*self.contest.terms} <= {*terms}
        if not is_same or other.contest.remembers != self.contest.remembers:
            other._offers = None
        return other

    def admit(self, given: Sequence[Term], link: Sequence[Term], gain: float = 0) -> None:
        """Admit the best offer, again and again, while it gains enough beside the link, or beside `gain`."""
        for _ in range(MOST_OFFERS):
            if not (bid := self.best_bid(given, link, gain)):
                return
            self.contest, self._offers = self.contest.admitting(bid.name, bid.offer), None
            self.gained += bid.gain

    def best_bid(self, given: Sequence[Term], link: Sequence[Term], gain: float = 0) -> Bid | None:
        """The best of the offers that have a say on this link, if any has."""
        if not self.offers():
            return None
        fit = Fit(self.contest, given, link)
        least = COMPARABLE * max(fit.gain, gain, self.least)
        bids = [Bid(*fit.gain_of(offer, self.level, least), name) for name, offer in self.offers()]
        bids = [bid for bid in bids if bid.gain >= least and not _imitates(fit, bid)]
        # Akaike's penalty, so that a line beats the staircase that imitates it.
        return max(bids, key=lambda bid: bid.gain - len(bid.offer.basis), default=None)

    def _entrants(self, contest: Contest) -> list[Rival]:
        """The rivals that could be there, to judge by a quick look at the residual."""
        rivals = [rival for rival in self.rivals if rival.applies(contest)]
        colours = colours_of(contest, self.level) if any(rival.shows_in for rival in rivals) else set()
        return [rival for rival in rivals if not rival.shows_in or colours.intersection(rival.shows_in)]

    def offers(self) -> list[tuple[str, Offer]]:
        """What the rivals would add. They see the target given two own lags, where nothing hides them."""
        if self._offers is None:
            rivals, self._offers = self._entrants(self.contest), []
            if rivals and (fit := Fit(self.contest.bare(), [])).free >= SPARE:
                for rival in rivals:
                    for offer in rival.offers(fit) if rival.offers else ():
                        gain, part = fit.gain_of(offer, least=COMPARABLE * self.least)
                        self._offers += [(rival.name, part)] * (gain >= COMPARABLE * self.least)
        return self._offers


def _imitates(fit: Fit, bid: Bid) -> bool:
    """A curve can imitate a piece of any smooth source. A piece of the true cause also adds to its proxy."""
    if not bid.offer.curve or bid.gain >= (1 - COMPARABLE) * fit.gain:
        return False
    return fit.gain_of(bid.offer._replace(beside=True, penalty=0, curve=False), least=0)[0] <= 0
