"""Ways in which a link's test overstates its evidence, each as a factor on its χ².

The test sums products of two residuals, the source's x and the target's y. It assumes that the products are
independent and equally variable. Each factor says how much more the sum varies. Those that are estimates lose
one standard error of their own, so that an ordinary link is not charged for their noise.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from effconn._util.compiled import compiled
from effconn.estimators.tails import chi_square, log_t_tail
from effconn.inference.contest import Contest
from effconn.inference.residuals import Residuals
from effconn.inference.whiteness import colours_of
from effconn.linear.cholesky import COLLINEAR
from effconn.linear.slopes import squared_runs

# On a t from fitted residuals, which shared volatility makes too small; tuned on unlinked volatile pairs.
MARGIN = 2
RUN = 16  # samples; a convention for the longest event, such as a blink, whose products count as one
FEWEST_RUNS = 4  # in fewer, the allowance for its own noise is more than any clumping could show
# A random walk has Σ 6 / (πk)², nine tenths, of its power in 5 frequencies. A quarter there is a sign of one.
SLOWEST, WANDERING = 5, 0.25
WALK_VARIANCE = 1.6  # of z between unlinked random walks; tuned on those, to a false alarm in 5%


class Inflation(NamedTuple):
    """One such way, under its name in `safeguards`."""

    name: str
    words: str  # a noun phrase, for the reason in `doubtful` and for the methods paragraph
    factor: Callable[[Residuals], float]
    needs_colour: bool = False  # whether it is harmless to a target whose residual is white
    needs_fit: bool = False  # whether it reads the residual that the link leaves, which states do not give


def inflations_of(contest: Contest) -> list[Inflation]:
    """Those that can affect this target."""
    if Inflation not in contest.memo:
        names, has_states = contest.plan.safeguards, contest.plan.needs.states
        allowed = [kind for kind in INFLATIONS if kind.name in names and not (kind.needs_fit and has_states)]
        contest.memo[Inflation] = [kind for kind in allowed if not kind.needs_colour or colours_of(contest)]
    return contest.memo[Inflation]


def inflation_factors(residuals: Residuals) -> dict[str, float]:
    """The largest factor under each name; never under 1."""
    largest: dict[str, float] = {}
    for kind in inflations_of(residuals.contest) if not math.isnan(residuals.explained) else ():
        largest[kind.name] = max(kind.factor(residuals), largest.get(kind.name, 1.0))
    return largest


def volatility(residuals: Residuals) -> float:
    """The plain χ² over White's (1980), (Σ xy)² / Σ (xy)², with MacKinnon and White's (1985) HC2 leverages.

    With the link left in y, k pulses can never give a z above √k. So the link may instead be fitted first,
    if its z then passes with room to spare, as Student's t on the number of rows that carry the source.
    """
    x, y, samples = residuals.source[0], residuals.target[0], residuals.source.shape[1]
    xy, xx, x_fourth, null_variance, fitted_variance = _sums(x, y, residuals.error[0], residuals.leverage)

    def likelihood_ratio(r_square: float) -> float:
        return -samples * math.log1p(-min(r_square, 1 - COLLINEAR))

    robust, carrying_rows = likelihood_ratio(xy**2 / null_variance / samples), xx**2 / x_fourth
    t = abs(xy) / fitted_variance**0.5 / MARGIN
    if MARGIN**2 < robust < t**2 and carrying_rows > 2:  # Else that t could not win, or has no mean.
        robust = max(robust, chi_square(math.log(2) + log_t_tail(t, carrying_rows - 1)))
    # The variance of (xy)² is 9 - 1 for bell curves.
    return likelihood_ratio(residuals.explained) / (robust + 1e-300) - (8 / samples) ** 0.5


def memory(residuals: Residuals) -> float:
    """Bartlett's (1935) 1 + 2 Σ ρx(k) ρy(k), which by Parseval's theorem is the spectra's overlap."""
    source, error = residuals.power
    bartlett = len(source) * float(source.dot(error)) - (2 / residuals.source.shape[1]) ** 0.5
    # If the link is still in the error, the unshifted sum must go.
    return bartlett - residuals.explained * (residuals.error is residuals.target)


def newey_west(residuals: Residuals) -> float:
    """Newey and West's (1987) variance of Σ xy over White's: the squared sums of runs, over those of rows.

    Bartlett's factor cannot see a few events, such as blinks, that hit both nodes at once. This estimate has
    a standard error of about √(RUN / rows), and loses three of them, since it is tried on every link.
    """
    if len(products := residuals.source[0] * residuals.error[0]) < FEWEST_RUNS * RUN:
        return 1.0
    ratio = squared_runs(products, RUN) / RUN / (float(products.dot(products)) + 1e-300)
    return ratio - 3 * (RUN / len(products)) ** 0.5


def random_walk(residuals: Residuals) -> float:
    """Near a unit root z has no bell curve (Sims, Stock and Watson, 1990), and its variance is larger.

    The factor goes from 1 to `WALK_VARIANCE` with the source's share of power at the slowest frequencies.
    Fitted curves take the slowest away, two to a frequency, and so spread a walk's power over more.
    """
    fitted = len(residuals.contest.shared) - 1
    slow = sum(residuals.power.source[: SLOWEST + fitted // 2].tolist())
    return 1 + (WALK_VARIANCE - 1) * slow * (slow > WANDERING)


@compiled
def _sums(x: np.ndarray, y: np.ndarray, error: np.ndarray, leverage: np.ndarray) -> tuple[float, ...]:
    """Of xy, x² and x⁴; and of (xy)² and (x · error)², each over 1 - leverage relative to its mean."""
    xy = xx = x_fourth = of_target = of_error = total = 1e-300
    for t in range(len(x)):
        square, left = x[t] * x[t], 1 - leverage[t] if leverage[t] < 1 - 1e-6 else 1e-6
        xy, xx, x_fourth, total = xy + x[t] * y[t], xx + square, x_fourth + square * square, total + left
        weight = square / left
        of_target, of_error = of_target + weight * y[t] * y[t], of_error + weight * error[t] * error[t]
    return xy, xx, x_fourth, of_target * total / len(x), of_error * total / len(x)


VOLATILITY = Inflation("shared volatility", "a few large swings that coincide", volatility)
MEMORY = Inflation("memory in residuals", "a chance agreement of slow changes", memory, needs_colour=True)
CLUMPING = Inflation(MEMORY.name, MEMORY.words, newey_west, needs_fit=True)
RANDOM_WALK = Inflation("random walks", "a chance agreement of random walks", random_walk, needs_colour=True)
INFLATIONS = (VOLATILITY, MEMORY, CLUMPING, RANDOM_WALK)
