"""Least squares from sums of products, by Cholesky's factor: the library's one solver.

If the products of some columns are G = L Lᵀ, then L[i, i]² is what the earlier columns leave of column i's
squares, and L[i, j]² is what column j adds to explaining them.

Every first result waits for these loops to compile, so they are few and plain.
"""

import math
from typing import NamedTuple

import numpy as np

from effconn._util.compiled import compiled

# A column with less than this share of its variance left is a combination of the others, up to rounding.
# This also caps an exact copy at about 18 bits.
COLLINEAR = 1e-11
ROUGH = 1000  # times that, among terms that may repeat each other many times over, so that rounding compounds
BATCH = 2**20  # a budget of memory: products of groups with gaps that are held at once


class GroupFits(NamedTuple):
    """Regressions of a target on fixed conditions and, in turn, each group. Each has an entry for a group."""

    bits: np.ndarray  # -½ log₂ unexplained
    samples: np.ndarray
    unexplained: np.ndarray  # the squares that are left with the group, over those without it
    added: np.ndarray  # its members that are no combination of earlier columns
    free: np.ndarray  # the degrees of freedom that remain
    squares: np.ndarray  # those that are left with it
    total: np.ndarray  # the sum of the members' coefficients
    variance: np.ndarray  # of that sum, over the residual's


FIGURES = len(GroupFits._fields)
BITS, SAMPLES, UNEXPLAINED, ADDED, FREE, SQUARES, TOTAL, VARIANCE = range(FIGURES)
F_TEST = slice(UNEXPLAINED, FREE + 1)


class Products(NamedTuple):
    """The product of columns a and b is gram[a, b] - cut[:, a] · cut[:, b].

    A row of `cut` is the columns' values on a sample that is lost, or their products with a unit vector that
    is taken out of them, such as the constant.
    """

    gram: np.ndarray
    squares: np.ndarray  # its diagonal, which is quicker to read in a row
    cut: np.ndarray
    samples: int
    free: int  # the samples, less what has been taken out


def fit_groups(products: Products, basis: list[int], groups: np.ndarray) -> np.ndarray:
    """`GroupFits` as rows. The `basis` is the conditions and then the target."""
    count, size = groups.shape
    rows = np.empty((len(products.cut) + len(basis) + 1, len(basis) + groups.size))
    rest, fits = np.zeros((size + 2, size + 2, count)), np.zeros((FIGURES, count))
    _fit_groups(*products, np.array(basis), groups.ravel("F"), rows, rest, fits)
    _summarise(rest, size, fits)
    return fits


def fit_around_gaps(basis: np.ndarray, flat: np.ndarray, offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """As `fit_groups`, but each group loses its own rows, so its products come from the data.

    `basis` holds values with no gap. Member m of group g is `flat[offsets[g, m] + rows]`.
    """
    count, size = offsets.shape
    values = np.zeros((len(basis) + size + 2, len(rows)))
    if count > 1 and count * len(values) ** 2 > BATCH:
        return np.hstack([fit_around_gaps(basis, flat, half, rows) for half in np.array_split(offsets, 2)])
    values[0], values[1 : len(basis)], values[-1] = 1, basis[:-1], basis[-1]
    products, fits = np.repeat((values @ values.T)[..., None], count, axis=2), np.zeros((FIGURES, count))
    _around_gaps(values, flat, offsets, rows, products, fits[SAMPLES])
    fits[FREE] = fits[SAMPLES]
    _summarise(products, size, fits)
    return fits


@compiled
def _around_gaps(
    values: np.ndarray,
    flat: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    products: np.ndarray,
    samples: np.ndarray,
) -> None:
    """Add each group's members to its `products`, and take out its gaps. The order is `_summarise`'s."""
    (width, length), size = values.shape, offsets.shape[1]
    first, blank = width - 2 - size, width - 2
    lost, totals = np.empty(length, np.uint64), np.empty(length)
    for g in range(len(offsets)):
        totals[:], gaps = 0, 0
        for m in range(size):
            for r in range(length):
                value = flat[np.uint64(offsets[g, m] + rows[r])]
                values[first + m, r] = value if value == value else 0.0
                totals[r] += value
        for r in range(length):
            lost[np.uint64(gaps)] = r
            gaps += totals[r] != totals[r]
        samples[g] = length - gaps
        for i in range(width):
            for j in range(0 if i == blank else i + 1):
                total = 0.0
                for r in range(length if first <= i < blank or first <= j < blank else 0):
                    total += values[i, r] * values[j, r]
                for k in range(gaps):
                    total -= values[i, lost[k]] * values[j, lost[k]]
                products[i, j, g] += total


def whitening(gram: np.ndarray, samples: int, floored: bool = False) -> np.ndarray:
    """L⁻¹, whose row i makes column i, less its fit by those before, a unit. A stack gives a stack.

    The columns must have a variance of about 1 over so many samples. A collinear one gets a row of zeros.
    If `floored`, it counts as having `COLLINEAR` of its variance left. Then the weights are huge along each
    exact combination, which shows its members.
    """
    factors = np.array(gram, float, order="C").reshape(math.prod(gram.shape[:-2]), *gram.shape[-2:])
    floor = COLLINEAR * (samples or 1)
    _whiten(factors, floor, floored / math.sqrt(floor), inverses := np.zeros(factors.shape))
    return inverses.reshape(gram.shape)


@compiled
def _whiten(factors: np.ndarray, floor: float, if_collinear: float, inverses: np.ndarray) -> None:
    """Replace each matrix by its factor, row by row, and invert that by forward substitution."""
    for g in range(len(factors)):
        for i in range(factors.shape[1]):
            inverses[g, i, i], left = 1.0, factors[g, i, i]
            for j in range(i):
                total = factors[g, i, j]
                for m in range(j):
                    total -= factors[g, i, m] * factors[g, j, m]
                factors[g, i, j] = along = total * factors[g, j, j]
                left -= along * along
                for m in range(j + 1):
                    inverses[g, i, m] -= along * inverses[g, j, m]
            # The diagonal holds its reciprocal, or 0 for a collinear column, which is then ignored.
            factors[g, i, i] = scale = 1 / math.sqrt(left) if left > floor else 0.0
            for m in range(i + 1):
                inverses[g, i, m] *= scale or if_collinear


@compiled
def _fit_groups(
    gram: np.ndarray,
    squares: np.ndarray,
    cut: np.ndarray,
    samples: int,
    free: int,
    basis: np.ndarray,
    members: np.ndarray,
    rows: np.ndarray,
    rest: np.ndarray,
    fits: np.ndarray,
) -> None:
    """Factor the conditions once, and put what they leave of each group's products in `rest`.

    The `members` are every group's first, then every group's second, and so on. The `rows` across the basis
    and the members become the `cut`, those of Lᵀ, what is left of the target's products, and what is left of
    their own squares.
    """
    width, target, last = rows.shape[1], len(basis) - 1, len(rows) - 2
    for j in range(-1, last + 1):  # The squares come first, since every other row takes from them.
        own, scale = j - len(cut), 1.0
        products = squares if j < 0 else cut[j] if own < 0 else gram[basis[own]]
        for c in range(width):
            rows[j, c] = products[np.uint64(basis[c] if c <= target else members[np.uint64(c - len(basis))])]
        for m in range(0 if own < 0 else j):
            weight = rows[m, own]
            for c in range(width):
                rows[j, c] -= weight * rows[m, c]
        if 0 <= own < target:
            scale = 1 / math.sqrt(rows[j, own]) if rows[j, own] > COLLINEAR * samples else 0.0
            free -= scale > 0
        for c in range(width if 0 <= j < last else 0):
            rows[j, c] *= scale
            rows[last + 1, c] -= rows[j, c] * rows[j, c]
    count = rest.shape[2]
    for g in range(count):
        fits[SAMPLES, g], fits[FREE, g], rest[-1, -1, g] = samples, free, rows[last, target]
    for a in range(len(rest) - 2):
        for g in range(count):
            own = len(basis) + a * count + g
            rest[a, a, g], rest[-1, a, g] = rows[-1, own], rows[last, own]
            for b in range(a):
                total = gram[members[a * count + g], members[b * count + g]]
                for m in range(last):
                    total -= rows[m, own] * rows[m, len(basis) + b * count + g]
                rest[a, b, g] = total


@compiled
def _summarise(products: np.ndarray, size: int, fits: np.ndarray) -> None:
    """Fill in `GroupFits`, which has the samples and their degrees of freedom already.

    The [a, b, group] `products` are of any conditions, the members, a blank and the target. Each column in
    turn is taken out of the later ones, in all the groups at once. The blank gets a product of 1 with each
    member. So its product with the target ends as minus the sum of their coefficients, and with itself as
    minus that sum's variance.
    """
    last, count = len(products) - 1, products.shape[2]
    for m in range(last - 1):
        is_member = m >= last - 1 - size
        for g in range(count):
            is_new = products[m, m, g] > COLLINEAR * max(fits[SAMPLES, g], 1.0)
            products[m, m, g] = weight = 1 / products[m, m, g] if is_new else 0.0
            products[last - 1, m, g] += is_member
            fits[FREE, g] -= is_new
            fits[ADDED, g] += is_new * is_member
            fits[SQUARES, g] += products[last, m, g] ** 2 * weight * is_member
        for i in range(m + 1, last + 1):
            for j in range(m + 1, i + 1):
                for g in range(count):
                    products[i, j, g] -= products[i, m, g] * products[j, m, g] * products[m, m, g]
    for g in range(count):
        floor = COLLINEAR * max(fits[SAMPLES, g], 1.0)
        explained, left = fits[SQUARES, g], max(products[last, last, g], floor)
        is_measured = fits[FREE, g] > 1 and explained + left > 3 * floor
        fits[UNEXPLAINED, g] = unexplained = left / (left + explained) if is_measured else 1.0
        fits[BITS, g], fits[SQUARES, g] = 0.0 - 0.5 * math.log2(unexplained), left
        fits[TOTAL, g], fits[VARIANCE, g] = -products[last, last - 1, g], -products[last - 1, last - 1, g]


def explained(gram: np.ndarray, products: np.ndarray, samples: int) -> np.ndarray:
    """bᵀ G⁻¹ b = |L⁻¹ b|², for each column b of `products`. Any leading axes of the two are stacks."""
    return np.sum((whitening(gram, samples) @ products) ** 2, axis=-2)


LARGE = 128  # a budget of time: past so many columns, products of matrices are quicker than the loops


def floored_whitening(gram: np.ndarray, samples: int) -> np.ndarray:
    """The `floored` one, of a matrix of any size."""
    if gram.ndim == 2 and len(gram) > LARGE:  # The first half, and then what that leaves of the second.
        half = len(gram) // 2
        first = floored_whitening(gram[:half, :half], samples)
        along = gram[half:, :half] @ first.T
        second = floored_whitening(gram[half:, half:] - along @ along.T, samples)
        return np.block([[first, np.zeros(along.T.shape)], [-second @ (along @ first), second]])
    return whitening(gram, samples, floored=True)


def precision_of(gram: np.ndarray, samples: int) -> np.ndarray:
    """G⁻¹ = WᵀW, for that `floored_whitening` W."""
    weights = floored_whitening(gram, samples)
    return weights.mT @ weights
