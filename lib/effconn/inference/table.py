"""The table of tests. Each later step takes it, may only raise a p, and says why."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from effconn.estimators.tails import chi_square
from effconn.inference import safeguards
from effconn.inference.evidence import tested
from effconn.inference.fits import Claim, Fit, batches
from effconn.papers.findings import Link
from effconn.significance.multiple import q_values, sidak

Pair = tuple[int, int]  # source, target
MATERIAL = 0.8  # A step is named as a reason if it leaves less than this share of a χ².


class Test(NamedTuple):
    """One term's evidence that a source acts on a target. Each ln p has answered for all the pair's terms."""

    pair: Pair
    fit: Fit
    claim: Claim
    link: Link
    log_share: float  # of the pair's error rate
    before: float  # before any safeguard had its say
    log_p: float  # now
    rival: str = ""  # what cost it most, by its name in `safeguards`
    reason: str = ""
    is_overruled: bool = False  # whether another account was likelier than its own
    is_modelled: bool = False  # whether a model of the sensors has answered for residuals that move together

    def raised(self, log_p: float, names: Sequence[str], reason: str = "") -> "Test":
        """After one more test of its term, which has this ln p. The larger p counts."""
        if not (log_p := sidak(float(log_p), self.log_share)) > self.log_p:
            return self
        if chi_square(log_p + self.log_share) > MATERIAL * chi_square(self.log_p + self.log_share):
            return self._replace(log_p=log_p)
        return self._replace(log_p=log_p, rival=", ".join(names), reason=reason or safeguards.reason(names))


class Table:
    """Some tests, out of so many `pairs`. A pair with no test has p = 1."""

    def __init__(self, tests: Iterable[Test], pairs: int, fdr: float) -> None:
        self.tests, self.pairs, self.fdr = tuple(tests), pairs, fdr

    def changed(self, new: Mapping[int, Test]) -> "Table":
        """With these tests in place of those of the same number."""
        tests = (new.get(number, test) for number, test in enumerate(self.tests))
        return Table(tests, self.pairs, self.fdr) if new else self

    @cached_property
    def _ranked(self) -> list[tuple[int, Test]]:
        return sorted(enumerate(self.tests), key=lambda both: both[1].log_p)

    @cached_property
    def best(self) -> dict[Pair, Test]:
        """Each pair's surest test, the surest first."""
        best: dict[Pair, Test] = {}
        for _, test in self._ranked:
            best.setdefault(test.pair, test)
        return best

    @cached_property
    def _of_pairs(self) -> tuple[np.ndarray, np.ndarray]:
        log_p = np.array([test.log_p for test in self.best.values()])
        return log_p, q_values(np.exp(log_p)) * self.pairs / max(len(log_p), 1)

    def q(self, log_p: float) -> float:
        """Benjamini and Hochberg's (1995) q. A further lag gets what it would as its pair's best."""
        ranked, q = self._of_pairs
        rank = int(ranked.searchsorted(log_p))
        return min(q.item(rank) if rank < len(q) else math.inf, math.exp(log_p) * self.pairs / max(rank, 1))

    @cached_property
    def passing(self) -> dict[int, Test]:
        """The tests that pass, by their number, the surest first."""
        cut = math.log(self.fdr * (np.sum(self._of_pairs[1] <= self.fdr) or 1e-9) / self.pairs)
        return {number: test for number, test in self._ranked if test.log_p <= cut}


def claimed(fit: Fit, claim: Claim) -> list[Test]:
    """A claim as the search made it, for each of its sources."""
    _, lag = fit.design.reads[claim.term][0]
    log_share = fit.log_share + claim.log_share
    log_p = sidak(claim.log_p, log_share)
    return [
        Test(
            (source, fit.node),
            fit,
            claim,
            Link(source, lag, *claim.size),
            log_share,
            log_p,
            log_p,
        )
        for source in fit.design.sources(claim.term, fit.target)
    ]


def tests_of(fits: Iterable[Fit]) -> list[Test]:
    """Each of these fits' claims, after the robust test on the rows that have its term."""
    tests = []
    jobs = (
        (fit, fit.is_row & is_recorded, claim)
        for fit in fits
        for claim, is_recorded in zip(fit.claims, fit.design.is_recorded([own.term for own in fit.claims]))
    )
    for design, rows, some, claims in batches(jobs):
        evidence = tested(design, [fit.target for fit in some], claims, rows)
        for fit, (claim, log_p, rival) in zip(some, evidence):
            # The p is always the robust test's. A smaller plain one stays as `before`, if a safeguard in use
            # accounts for the loss.
            if log_p < claim.log_p or rival not in design.data.safeguards:
                claim = claim._replace(log_p=log_p)
            tests += [test.raised(log_p, [rival]) for test in claimed(fit, claim)]
    return tests
