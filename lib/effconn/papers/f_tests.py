"""Granger's F tests: whether all the lags of a source improve the prediction of a target."""

from typing import Any, NamedTuple

import numpy as np

from effconn.estimators.gaussian import GaussianModel

FEWEST_FREE = 2  # the degrees of freedom that a regression must leave: with fewer, `Gaussian` gives 0 bits


class FTests(NamedTuple):
    """Regressions without and with a source's lags, of standardised series.

    Each field is [source, target], or anything that broadcasts to some of those pairs.
    """

    samples: Any  # 0 for a pair that was not tested
    added: Any  # F's degrees of freedom: the lags that are no combination of the conditions,
    free: Any  # and the samples to spare
    unexplained: Any  # RSS₁ / RSS₀
    rss: Any  # RSS₁
    total: Any  # the sum of the lags' coefficients
    variance: Any  # of that sum, over the residual's
    lag: Any  # the strongest
    sign: Any  # of that lag's coefficient
    p: Any = np.nan  # if it is not F's

    @classmethod
    def none(cls, nodes: int) -> "FTests":
        return cls._make(np.zeros((len(cls._fields), nodes, nodes)))

    def record(self, sources: Any, targets: Any, tests: "FTests") -> None:
        for matrix, values in zip(self, tests):
            matrix[sources, targets] = values


def pairwise(model: GaussianModel) -> FTests:
    """Given the target's own lags (Granger, 1969)."""
    nodes = model.columns.nodes
    lags = model.columns.lags(range(nodes), 1, model.columns.max_lag).reshape(nodes, -1)
    tests = FTests.none(nodes)
    for target, past in enumerate(lags.tolist()):
        fit, alone = map(model.given(target, past).fit, [lags, lags.reshape(-1, 1)])
        best = strongest(np.copysign(alone.bits, alone.total).reshape(lags.shape))
        own = FTests(
            fit.samples, fit.added, fit.free, fit.unexplained, fit.squares, fit.total, fit.variance, *best
        )
        tests.record(slice(None), target, own)
    return tests


def strongest(strengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lag and the sign of the largest of these signed strengths, whose second axis is the lag."""
    return abs(strengths).argmax(axis=1) + 1, np.sign(strengths.max(axis=1) + strengths.min(axis=1))


def refuse_few(samples: int, terms: int, more: str = "") -> None:
    if samples < terms + FEWEST_FREE:
        raise ValueError(
            f"Too few samples: {samples:,} have a complete past, and a regression on {terms:,} terms needs "
            f"{terms + FEWEST_FREE:,}. Lower the order, or use odp, which conditions on a few chosen "
            f"nodes.{more}"
        )
