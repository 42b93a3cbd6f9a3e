"""Ways in which a link's test overstates its evidence.

The test sums products of two residuals, the source's and the target's. It assumes that the products are
independent and equally variable. Each factor says how much more the sum varies.
"""

import numpy as np
from scipy import fft, special

from effconn.inference.contest import Contest
from effconn.inference.rivals.rival import Chance, Residuals

MARGIN = 2  # on a t from fitted residuals, which shared volatility makes too small on the rows that count
RUN = 16  # samples: about the longest event whose products are counted as one
SLOWEST = 5  # frequencies
WALK_VARIANCE = 1.6  # of z between unlinked random walks; tuned on those, to a false alarm in 5%


def volatility(residuals: Residuals) -> float:
    """White's (1980) sandwich: Σ (xy)² over what equally variable products would give.

    With the link left in y, k pulses can never give a z above √k. So the link may instead be fitted first,
    if its z then passes with room to spare, as Student's t on the number of rows that carry the source.
    """
    (x,), (y,) = residuals.source, residuals.target
    products, samples = x * y, len(x)
    squares = (products * residuals.shrinkage) ** 2
    total, null = products.sum() ** 2, squares.sum()
    explained = min(total / (x @ x * (y @ y)), 1 - 1e-11)
    plain, robust = (
        -samples * np.log1p(-explained),
        -samples * np.log1p(-min(total / null / samples, 1 - 1e-11)),
    )
    if robust > 4 and (free := (x @ x) ** 2 / (x**2 @ x**2) - 1) > 1:
        errors = (y - x * products.sum() / (x @ x)) * residuals.shrinkage
        t = (total / (((x * errors) ** 2).sum() + 1e-300)) ** 0.5 / MARGIN
        robust = max(robust, special.ndtri(max(special.stdtr(free, -t), 1e-300)) ** 2)
    return plain / (robust + 1e-300) - (8 / samples) ** 0.5


def memory(residuals: Residuals) -> float:
    """Bartlett's (1935) 1 + 2 Σ ρx ρy, the variance over all circular shifts, beyond its own noise."""
    x, y, power = residuals.source, residuals.target, residuals.source_power
    bartlett = len(power) * (power @ residuals.error_power) - (2 / x.shape[1]) ** 0.5
    if residuals.error is y:  # The link is still in the error, so the unshifted sum must go.
        return bartlett - np.sum((x @ y.T) ** 2) / (np.vdot(x, x) * np.vdot(y, y))
    return max(bartlett, _clumping(x[0] * residuals.error[0]))


def random_walk(residuals: Residuals) -> float:
    """A source whose power lies in the slowest few frequencies is one long stretch, and z has no bell curve.

    Fitted curves take the slowest away, and so spread a walk's power over more.
    """
    slow = residuals.source_power[: SLOWEST + residuals.fitted // 2].sum()
    return 1 + (WALK_VARIANCE - 1) * slow * (slow > 0.25)


def residuals_from(x: np.ndarray, y: np.ndarray, contest: Contest) -> Residuals:
    """The source's and the target's, with their spectra. Lost samples are zeros, so that time stays true."""
    # A slow source's states could fit the target's memory itself, so they are not fitted.
    error = y if contest.plan.needs.states else y - x * (np.vdot(x, y) / (np.vdot(x, x) + 1e-300))
    places = contest.rows - contest.rows[0]
    # The transform takes four rows at once for little more than the price of one.
    laid = np.zeros((max(len(x) + len(y), 4), fft.next_fast_len(places[-1] + 1, real=True)), np.float32)
    where = slice(len(places)) if places[-1] < len(places) else places
    parts = slice(len(x)), slice(len(x), len(x) + len(y))
    for part, rows in zip(parts, (x, error)):
        laid[part, where] = rows * (np.vdot(rows, rows) + 1e-300) ** -0.5
    spectra = fft.rfft(laid, overwrite_x=True)[:, 1:]
    x_power, error_power = (
        (spectra[p].real ** 2 + spectra[p].imag ** 2).sum(axis=0, dtype=float) for p in parts
    )
    x_power, error_power = x_power / (x_power.sum() + 1e-300), error_power / (error_power.sum() + 1e-300)
    return Residuals(x, y, error, x_power, error_power, contest.shrinkage, len(contest.shared) - 1)


def _clumping(products: np.ndarray) -> float:
    """How much more the sums over runs of products vary than if those were independent, beyond chance.

    Circular shifts cannot see this when a few events, such as blinks, hit both nodes at once.
    """
    if len(products) < 4 * RUN:
        return 1.0
    totals = np.cumsum(products - products.mean())
    sums = totals[RUN:] - totals[:-RUN]
    return sums @ sums / (RUN * len(products) * products.var() + 1e-300) - 3 * (RUN / len(products)) ** 0.5


VOLATILITY = Chance("shared volatility", "a few large swings that coincide", volatility)
MEMORY = Chance("memory in residuals", "a chance agreement of slow changes", memory)
RANDOM_WALK = Chance("random walks", "a chance agreement of random walks", random_walk)
