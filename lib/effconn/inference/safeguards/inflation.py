"""By how much a link's test overstates its evidence.

The test sums products of two residuals: the source's and the target's, each given the conditions. It assumes
that the products are independent and equally variable. Each factor says how much more the sum varies.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft

from effconn.data.columns import Columns
from effconn.estimators.discrete import state_residuals
from effconn.estimators.gaussian import COLLINEAR
from effconn.linear.residuals import residuals

RUN = 16  # samples: about the longest event whose products are counted as one


class Inflation(NamedTuple):
    factors: dict[str, float]  # those that exceed 1, by cause
    frequencies: float  # how many the source's power fills
    samples: int


def measure(columns: Columns, ids: list[int], age: np.ndarray, counted: bool) -> Inflation:
    """From the columns of the target, the source and the conditions, and each row's age in its trial."""
    if counted:
        values, kept = columns.complete(ids)
        x, y = _indicator_residuals(values)
    else:
        both, kept = residuals(columns, ids[:2], ids[2:])
        y, x = both[:, None]
    x_squares, y_squares, samples = np.vdot(x, x), np.vdot(y, y), x.shape[1]
    if not x_squares * y_squares > 0:
        return Inflation({}, np.inf, samples)
    products = x @ y.T
    if counted:  # A slow source can fit the target's memory itself, so only the unshifted sum goes.
        error, unshifted = y, np.vdot(products, products) / (x_squares * y_squares)
    else:
        error, unshifted = y - x * (products / x_squares), 0.0
    x_power, error_power = _powers(x, error, kept)
    # The variance over all circular shifts is Bartlett's 1 + 2 Σ ρx ρy. It must exceed its own noise.
    factors = {
        "memory in residuals": len(x_power) * (x_power @ error_power) - unshifted - (2 / samples) ** 0.5
    }
    if len(columns.lengths) > 1:
        factors["repeats across trials"] = _trial_shift_variance(x, y, age[kept])
    if not counted:
        factors |= _unevenness(x[0], y[0])
        factors["memory in residuals"] = max(factors["memory in residuals"], _clumping(x[0] * error[0]))
    return Inflation({name: f for name, f in factors.items() if f > 1}, 1 / (x_power @ x_power), samples)


def _indicator_residuals(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From rows target, source, conditions: the source's and the target's common states, given those."""
    y, x = (row == np.argsort(-np.bincount(row.astype(int)))[:8, None] for row in values[:2])
    both = state_residuals(np.vstack([x, y]), values[2:])
    return both[: len(x)], both[len(x) :]


def _powers(x: np.ndarray, y: np.ndarray, kept: np.ndarray) -> list[np.ndarray]:
    """Each one's share of variance at each frequency, with lost rows as zeros so that time stays true."""
    # The transform takes four rows at once for little more than the price of one.
    spread = np.zeros((max(len(x) + len(y), 4), fft.next_fast_len(len(kept), real=True)), np.float32)
    places = slice(len(kept)) if x.shape[1] == len(kept) else np.flatnonzero(kept)
    parts = slice(len(x)), slice(len(x), len(x) + len(y))
    for part, rows in zip(parts, (x, y)):
        spread[part, places] = rows * (np.vdot(rows, rows) + 1e-300) ** -0.5
    spectra = fft.rfft(spread, overwrite_x=True)[:, 1:]
    powers = [(spectra[part].real ** 2 + spectra[part].imag ** 2).sum(axis=0, dtype=float) for part in parts]
    return [power / (power.sum() + 1e-300) for power in powers]


def _unevenness(x: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """The sandwich test's factor, in two parts, since a strong link makes the products uneven by itself."""
    squares = (x @ x) * (y @ y)
    uneven, explained = np.square(x * y).sum() * len(x) / squares, (x @ y) ** 2 / squares
    own = min(uneven, 1 + 2 * explained)
    # A near-perfect fit makes z² far exceed samples × explained. If it rests on one coincidence, such as
    # two lone spikes, that excess is no evidence.
    if explained > 0.5 and len(x) * explained / uneven < 1.5:
        uneven *= -np.log(max(1 - explained, COLLINEAR)) / explained
    return {"its own strength": own, "shared volatility": uneven / max(own, 1)}


def _clumping(products: np.ndarray) -> float:
    """How much more the sums over runs of products vary than if those were independent, beyond chance.

    Circular shifts cannot see this when a few events, such as blinks, hit both nodes at once.
    """
    if len(products) < 4 * RUN:
        return 1.0
    totals = np.cumsum(products - products.mean())
    sums = totals[RUN:] - totals[:-RUN]
    return sums @ sums / (RUN * len(products) * products.var() + 1e-300) - 3 * (RUN / len(products)) ** 0.5


def _trial_shift_variance(x: np.ndarray, y: np.ndarray, age: np.ndarray) -> float:
    """The mean square of z when the source comes from another trial, less what chance adds to it."""
    trials = np.bincount(age)
    sums_x, sums_y = (np.array([np.bincount(age, row) for row in rows]) for rows in (x, y))
    others = np.maximum(trials - 1, 1)
    expected = (sums_x / others) @ sums_y.T - (x / others[age]) @ y.T
    variance = (x**2).sum() * (y**2).sum() / len(age)
    return 1 + (expected**2).sum() / variance - 4 * np.mean(1 / others[age])
