"""Is an estimate larger than chance would make it? Null distributions, p-values and multiple testing."""

import math
from typing import Any

import numpy as np

from effconn._util import checks
from effconn.data.columns import Columns
from effconn.estimators import Estimator
from effconn.estimators.protocol import TIE, Question, Test, Tried, by_bits, passes
from effconn.significance.multiple import any_of, q_values
from effconn.significance.surrogates import Surrogate, Surrogates

__all__ = [
    "TIE",
    "Question",
    "Surrogate",
    "Surrogates",
    "Test",
    "analytic",
    "any_of",
    "make_test",
    "passes",
    "q_values",
    "surrogate_name",
]

LEEWAY = 10  # a convention, which the tests check: the factor by which a rough floor for p may be too high
LOOSE_LEVEL = 0.1  # a convention: above this level, too few groups are hopeless to be worth skipping
SURROGATES = ["shuffle", "rotate", "within", "analytic"]


def analytic(
    question: Question,
    groups: np.ndarray,
    bits: np.ndarray,
    samples: np.ndarray,
    level: float,
    log_weights: np.ndarray | float = 0,
) -> Tried:
    """The estimator's own null. With `log_weights`, each group must pass the level times its weight."""
    round_, top = question.round, int(bits.argmax())
    yield top, log_p_among(round_, groups, slice(top, top + 1)).item()

    # The likelihood ratio is 2^(samples × bits). To pass a strict level, it must be well above 1 / √level.
    log_level = math.log(level) + log_weights if level <= LOOSE_LEVEL else math.inf
    promising = samples * bits * -math.log(4) <= log_level
    if hasattr(round_, "least_log_p"):
        promising &= round_.least_log_p(groups) <= log_level + math.log(LEEWAY)
    promising[top] = False
    if len(chosen := promising.nonzero()[0]):
        chosen = chosen[by_bits(bits[chosen])]
        yield from zip(chosen, log_p_among(round_, groups, chosen))


def log_p_among(round_: Any, groups: np.ndarray, chosen: np.ndarray | slice) -> np.ndarray:
    if hasattr(round_, "log_p_among"):
        return round_.log_p_among(groups, chosen)
    return round_.log_p(groups[chosen])


def surrogate_name(surrogate: Surrogate) -> str:
    """What `settings` records."""
    if isinstance(surrogate, str):
        return surrogate
    return f"function {getattr(surrogate, '__name__', type(surrogate).__name__)}"


def make_test(surrogate: Surrogate, estimator: Estimator, columns: Columns, rng: np.random.Generator) -> Test:
    """The test that a `surrogate` option names."""
    if not callable(surrogate):
        checks.one_of("surrogate", surrogate, SURROGATES)
    if surrogate != "analytic":
        return Surrogates(estimator, columns, surrogate, rng)
    from effconn.significance.pooled import Pooled

    pooled = Pooled(Surrogates(estimator, columns, "rotate", rng))
    return lambda question, *rest: (analytic if hasattr(question.round, "log_p") else pooled)(question, *rest)
