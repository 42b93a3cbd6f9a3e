"""What a search found for one target, and its regression, which many targets work out together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from effconn.estimators.tables import joint_states
from effconn.inference.design import Design
from effconn.inference.regressions import regressions
from effconn.linear.blocks import less_means
from effconn.search import Step

BATCH = 30_000  # targets × rows that are regressed at once: a budget of memory


class Claim(NamedTuple):
    """That a term informs the target, given these others."""

    term: int
    given: tuple[int, ...]
    log_share: float  # of its pair's error rate
    log_p: float  # of this term alone, by the estimator's own null
    size: tuple[float, int, float] = 0, 0, np.nan  # as `measured`; a regression's comes from its robust test
    drift: float = 0  # the furthest that its running score strays, in standard errors of the whole
    variance: float = 1  # how many times the textbook's its score has


@dataclass(eq=False)
class Selection:
    """What the search found for one reading."""

    target: int
    background: list[int]  # its own lags that were given from the start, and then the other conditions
    chosen: list[int]
    claims: list[Claim]  # of the chosen sources, and of any other that comes near
    log_p: np.ndarray  # for each node, having answered for all its terms; NaN if it is no candidate
    best: np.ndarray  # each node's most telling term
    misfit: float  # -2 ln likelihood, plus what its terms and its account cost
    trace: list[Step]


@dataclass(eq=False)
class Fit(Selection):
    """A selection with its design."""

    design: Design
    log_share: float = 0.0  # of the error rates of its node's pairs

    @property
    def node(self) -> int:
        return self.design.data.node.item(self.target)

    @cached_property
    def model(self) -> Any:
        return self.design.model(self.target)

    @cached_property
    def is_row(self) -> np.ndarray:
        return self.design.has(self.target, [*self.background[:1], *self.chosen, *self.background])

    @cached_property
    def rows(self) -> np.ndarray:
        return self.is_row.nonzero()[0]

    @cached_property
    def regressed(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The weighted residual on its `rows`, its slopes, and their textbook covariance."""
        return regressed([self])[0].regressed

    @cached_property
    def residual(self) -> np.ndarray:
        """What all its terms leave of the weighted target, on every sample, with 0 for those not used."""
        design, rows = self.design, self.rows
        errors = np.zeros_like(design.weights)
        if design.data.needs.states:
            table = design.values([self.target, *self.background, *self.chosen], rows)
            errors[rows] = less_means(table[:1], joint_states(np.unique(table).searchsorted(table[1:])))
        else:
            errors[rows] = self.regressed[0]
        return errors


def batches(jobs: Iterable[tuple[Fit, np.ndarray, Any]]) -> Iterator[tuple[Any, ...]]:
    """From (fit, is_row, anything) to (design, rows, fits, things), for regressions that share a table."""
    alike: Any = defaultdict(dict)
    for fit, is_row, thing in jobs:
        alike[fit.design, is_row.tobytes()].setdefault(fit.target, []).append((fit, thing))
    for (design, key), by_target in alike.items():
        rows, own = np.frombuffer(key, bool).nonzero()[0], [*by_target.values()]
        step = BATCH // len(key) or 1
        for start in range(0, len(own), step):
            yield design, rows, *zip(*chain(*own[start : start + step]))


def regressed(fits: list[Fit]) -> list[Fit]:
    """The same fits, with each one's regression worked out, in batches."""
    jobs = ((fit, fit.is_row, fit.background + fit.chosen) for fit in fits if "regressed" not in vars(fit))
    for design, rows, some, asked in batches(jobs):
        fitted = regressions(design, [fit.target for fit in some], asked, rows)
        figures = zip(fitted.residuals, fitted.slopes, fitted.covariance)
        for fit, terms, (left, slopes, covariance) in zip(some, asked, figures):
            own = slice(len(slopes) - len(terms), None)
            fit.regressed = left, slopes[own], covariance[own, own] * (left @ left)
    return fits
