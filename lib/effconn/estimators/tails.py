"""Tails of distributions as ln p, which stays finite where p itself underflows."""

import math
from typing import Any

import numpy as np
from scipy import special
from scipy.special import cython_special

TINY = 1e-260  # a p that is about to underflow, and past which the first term of a series is enough


def log_f_tail(unexplained: np.ndarray | float, added: np.ndarray | float, free: np.ndarray | float) -> Any:
    """ln p of the F test in which `added` terms leave this share of the variance, with `free` to spare.

    By chance that share is Beta(free / 2, added / 2).
    """
    a, b = free * 0.5, added * 0.5
    # A search asks for one at a time, which SciPy's plain function gives in a third of the time.
    if isinstance(unexplained, float) and (p := cython_special.betainc(a, b, unexplained)) > TINY:
        return math.log(p)
    if (p := special.betainc(a, b, unexplained)).min(initial=1) > TINY:
        return np.log(p)
    with np.errstate(divide="ignore", invalid="ignore"):
        powers = a * np.log(unexplained) + (b - 1) * np.log1p(-unexplained)
        leading = powers - np.log(a) - special.betaln(a, b)
        return np.where(unexplained == 1, 0.0, np.where(p > TINY, np.log(p), leading))


def log_chi_square_tail(statistic: Any, degrees: float = 1) -> Any:
    """ln P(χ² ≥ statistic). On one degree of freedom, that is both tails of the normal."""
    if degrees == 1:
        return math.log(2) + special.log_ndtr(-(statistic**0.5))
    p, shape, x = special.chdtrc(degrees, statistic), degrees / 2, statistic / 2
    leading = special.xlogy(shape - 1, x) - x - special.gammaln(shape)
    return np.where(p > TINY, np.log(np.maximum(p, TINY)), np.minimum(leading, 0))


def log_t_tail(t: Any, free: Any) -> Any:
    """ln P(Student's T ≥ t), but no less than ln 10⁻³⁰⁰."""
    return np.log(np.maximum(special.stdtr(free, -t), 1e-300))


def chi_square(log_p: float) -> float:
    """The χ² on one degree of freedom that has this ln p."""
    return cython_special.ndtri_exp(min(log_p, 0.0) - math.log(2)) ** 2


def deflate(log_p: float, variance: float, degrees: int = 1) -> float:
    """ln p of a χ² statistic, once it is known to be `variance` times too large."""
    if variance == 1:
        return min(float(log_p), 0.0)
    if degrees == 1 or log_p < math.log(TINY):  # So far out, the degrees hardly matter.
        return float(log_chi_square_tail(chi_square(log_p) / variance))
    return float(log_chi_square_tail(special.chdtri(degrees, np.exp(log_p)) / variance, degrees))
