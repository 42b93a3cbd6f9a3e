"""Is an estimate larger than chance would make it? Null distributions, p-values and multiple testing."""

import math
from typing import Any

import numpy as np

from effconn._util import checks
from effconn.data.columns import Columns
from effconn.estimators import Estimator
from effconn.estimators.protocol import TIE, Question, Test, passes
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
    "check_surrogate",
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
) -> Any:
    """The estimator's own null distribution. A group that has no chance of being chosen gets NaN.

    With `log_weights`, each group must pass the level times its weight.
    """
    round_ = question.round
    if len(groups) == 1 or level > LOOSE_LEVEL:
        return round_.log_p(groups)
    among = getattr(round_, "log_p_among", lambda _, chosen: round_.log_p(groups[chosen]))
    log_p, top, log_level = bits + np.nan, int(bits.argmax()), math.log(level) + log_weights
    log_p[top : top + 1] = among(groups, slice(top, top + 1))
    if (log_p <= log_level)[top]:
        return log_p
    # The likelihood ratio is 2^(samples × bits). To pass a strict level, it must be well above 1 / √level.
    promising = samples * bits * -math.log(4) <= log_level
    if hasattr(round_, "least_log_p"):
        promising &= round_.least_log_p(groups) <= log_level + math.log(LEEWAY)
    promising[top] = False
    if len(chosen := promising.nonzero()[0]):
        log_p[chosen] = among(groups, chosen)
    return log_p


def check_surrogate(surrogate: Surrogate) -> None:
    if not callable(surrogate):
        checks.one_of("surrogate", surrogate, SURROGATES)


def surrogate_name(surrogate: Surrogate) -> str:
    """What `settings` records."""
    if isinstance(surrogate, str):
        return surrogate
    return f"function {getattr(surrogate, '__name__', type(surrogate).__name__)}"


def make_test(surrogate: Surrogate, estimator: Estimator, columns: Columns, rng: np.random.Generator) -> Test:
    """The test that a `surrogate` option names."""
    check_surrogate(surrogate)
    if surrogate != "analytic":
        return Surrogates(estimator, columns, surrogate, rng)
    from effconn.significance.pooled import Pooled

    pooled = Pooled(Surrogates(estimator, columns, "rotate", rng))
    return lambda question, *rest: (analytic if hasattr(question.round, "log_p") else pooled)(question, *rest)
