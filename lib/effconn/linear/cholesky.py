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
BITS, SAMPLES, F_TEST = 0, 1, slice(2, 5)  # the rows that every round of a search reads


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
    rest, fits = np.zeros((count, size + 2, size + 2)), np.empty((FIGURES, count))
    _fit_groups(*products, np.array(basis), groups.ravel(), rows, rest, fits)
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
    products, fits = np.tile(values @ values.T, (count, 1, 1)), np.empty((FIGURES, count))
    _around_gaps(values, flat, offsets, rows, products, fits[SAMPLES])
    products[:, -2, len(basis) : -2] = 1
    _factor(products, len(rows))
    _summarise(products, size, 0, fits)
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
                products[g, i, j] += total


def factor_of(gram: np.ndarray, samples: int) -> np.ndarray:
    """Cholesky's factor, in the lower half, for columns with a variance of about 1 over so many samples.

    A collinear column gets a zero diagonal, and is then ignored. A stack of matrices gives a stack.
    """
    factor = np.array(gram, float, order="C", ndmin=3)
    _factor(factor, int(samples))
    return factor if gram.ndim > 2 else factor[0]


def inverse_of(factor: np.ndarray) -> np.ndarray:
    """Row i makes column i, less its fit by those before, a unit. A collinear column gets a row of zeros."""
    factors = factor if factor.ndim > 2 else factor[None]
    _solve(factors, inverses := np.zeros(factors.shape), True)
    return inverses if factor.ndim > 2 else inverses[0]


def whitening(gram: np.ndarray, samples: int) -> np.ndarray:
    """The weights that make some columns orthonormal, each in turn."""
    return inverse_of(factor_of(gram, samples))


@compiled
def _factor(matrices: np.ndarray, samples: int) -> None:
    floor = COLLINEAR * (samples or 1)
    for g in range(len(matrices)):
        for i in range(matrices.shape[1]):
            for j in range(i + 1):
                total, pivot = matrices[g, i, j], matrices[g, j, j]
                for m in range(j):
                    total -= matrices[g, i, m] * matrices[g, j, m]
                if j == i:
                    matrices[g, i, j] = math.sqrt(total) if total > floor else 0.0
                else:
                    matrices[g, i, j] = total / pivot if pivot > 0 else 0.0


@compiled
def _solve(factors: np.ndarray, matrices: np.ndarray, plus_identity: bool) -> None:
    """Replace each matrix by its factor's inverse times it, by forward substitution."""
    for g in range(len(factors)):
        for j in range(matrices.shape[1]):
            width = j + 1 if plus_identity else matrices.shape[2]  # An inverse is a triangle too.
            if plus_identity:
                matrices[g, j, j] += 1
            for m in range(j):
                weight = factors[g, j, m]
                for c in range(width):
                    matrices[g, j, c] -= matrices[g, m, c] * weight
            weight = 1 / factors[g, j, j] if factors[g, j, j] > 0 else 0.0
            for c in range(width):
                matrices[g, j, c] *= weight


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
    """Factor the conditions once, and then what they leave of each group's products.

    The `rows` across the basis and the members become the `cut`, those of Lᵀ, what is left of the target's
    products, and what is left of their own squares.
    """
    width, size, target, last = rows.shape[1], rest.shape[1] - 2, len(basis) - 1, len(rows) - 2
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
    for g in range(len(rest)):
        first = len(basis) + g * size
        fits[SAMPLES, g], rest[g, size + 1, size + 1] = samples, rows[last, target]
        for a in range(size):
            rest[g, a, a] = rows[last + 1, first + a]
            rest[g, size, a], rest[g, size + 1, a] = 1.0, rows[last, first + a]
            for b in range(a):
                total = gram[members[g * size + a], members[g * size + b]]
                for m in range(last):
                    total -= rows[m, first + a] * rows[m, first + b]
                rest[g, a, b] = total
    _factor(rest, samples)
    _summarise(rest, size, samples - free, fits)


@compiled
def _summarise(factors: np.ndarray, size: int, spent: int, fits: np.ndarray) -> None:
    """Fill in `GroupFits`, from each group's factor of any conditions, its members, a blank and the target.

    The blank has a product of 1 with each member, so that its row of the factor adds up their coefficients.
    `fits` has the samples already, of which so many degrees of freedom were `spent` on other conditions.
    """
    last = factors.shape[1] - 1
    for g in range(len(factors)):
        explained = total = variance = 0.0
        added, free, floor = 0, fits[SAMPLES, g] - spent, COLLINEAR * (fits[SAMPLES, g] or 1.0)
        for m in range(last - 1):
            is_new, one, effect = factors[g, m, m] > 0, factors[g, last - 1, m], factors[g, last, m]
            free -= is_new
            if m >= last - 1 - size:
                added, explained = added + is_new, explained + effect * effect
                total, variance = total + one * effect, variance + one * one
        left = factors[g, last, last] * factors[g, last, last]
        is_measured = free > 1 and explained + left > 2 * floor
        left = left if left > floor else floor
        unexplained = left / (left + explained) if is_measured else 1.0
        fits[BITS, g], fits[2, g], fits[3, g] = 0.0 - 0.5 * math.log2(unexplained), unexplained, added
        fits[4, g], fits[5, g], fits[6, g], fits[7, g] = free, left, total, variance


def explained(gram: np.ndarray, products: np.ndarray, samples: int) -> np.ndarray:
    """bᵀ G⁻¹ b = |L⁻¹ b|², for each column b of `products`. Any leading axes of the two are stacks."""
    along = np.array(products, float, order="C")
    stack = along.reshape(math.prod(gram.shape[:-2]), *along.shape[-2:])
    _solve(factor_of(gram.reshape(len(stack), *gram.shape[-2:]), samples), stack, False)
    return np.einsum("...ab,...ab->...b", along, along)


LARGE = 128  # a budget of time: past so many columns, products of matrices are quicker than the loops


def floored_whitening(gram: np.ndarray, samples: int) -> np.ndarray:
    """As `whitening`, but a collinear column counts as having `COLLINEAR` of its variance left.

    So the weights are huge along each exact combination, which shows its members.
    """
    if gram.ndim == 2 and len(gram) > LARGE:  # The first half, and then what that leaves of the second.
        half = len(gram) // 2
        first = floored_whitening(gram[:half, :half], samples)
        along = gram[half:, :half] @ first.T
        second = floored_whitening(gram[half:, half:] - along @ along.T, samples)
        return np.block([[first, np.zeros(along.T.shape)], [-second @ (along @ first), second]])
    factor = factor_of(gram, samples)
    pivots = np.einsum("...aa->...a", factor)
    np.maximum(pivots, math.sqrt(COLLINEAR * samples), out=pivots)
    return inverse_of(factor)


def precision_of(gram: np.ndarray, samples: int) -> np.ndarray:
    """G⁻¹ = WᵀW, for that `floored_whitening` W."""
    weights = floored_whitening(gram, samples)
    return weights.mT @ weights
