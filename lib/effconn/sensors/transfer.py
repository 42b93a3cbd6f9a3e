"""The model's transfer function as a short list of operations on rows, so that no product with them is dense.

With H = (I - A)⁻¹ and G = M H, the likelihood needs V* X for V = [G, I, G Q H*]. A sparse factorisation turns
H into about as many steps as there are links, and the adjoint of a list of steps is the same list backwards.
The compiled loops hold a complex matrix as [row, real or imaginary, column], over which they vectorise.
"""

import numpy as np

from effconn._util.compiled import compiled
from effconn.sensors.specification import Specification


class TransferFunction:
    """Each step adds a multiple of one row to another, or scales a row.

    The rows come in four blocks, which end up as G* X, X itself, H Q G* X and G Q G* X.
    """

    def __init__(self, spec: Specification, weights: np.ndarray, shocks: np.ndarray) -> None:
        self.spec, rows = spec, spec.shape[1]
        ends, factors = _gain(weights, spec.phases)
        to, of = np.nonzero(shocks)
        mixed = np.repeat(shocks[to, of, None], len(spec.phases), axis=1)
        self._steps = (
            np.concatenate([ends[::-1, ::-1], np.array([to + rows, of]).T, ends + rows]).astype(np.uint64),
            np.ascontiguousarray(np.concatenate([factors[::-1].conj(), mixed, factors]).T),
        )

    def spectra(self, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray, float, np.ndarray]:
        """S, S⁻¹, Σ ln det S, and Σ |G|² as [driver, sensor]. The third is NaN unless S is positive."""
        spec = self.spec
        density, precision = np.empty((2, *spec.spectrum.density.shape), complex)
        driven = np.zeros((spec.states - spec.nodes, spec.nodes))
        return density, precision, _spectra(*self._steps, noise, density, precision, driven), driven

    def states(self) -> np.ndarray:
        """H Q H*, the spectrum of the nodes and the drivers, in the form of `sandwich`."""
        (_, rows, states), (ends, factors) = self.spec.shape, self._steps
        x = np.zeros((len(factors), rows + states, 2, states))
        x[:, :states, 0] = np.eye(states)
        for own, matrix in zip(factors, x):
            _run(ends, own, matrix)
        return x[:, rows:]

    def sandwich(self, middle: np.ndarray, columns: int) -> np.ndarray:
        """The first columns of V* X V for a Hermitian X, as [frequency, row, real or imaginary, column]."""
        result = np.empty((len(middle), self.spec.shape[1] + self.spec.states, 2, columns))
        _sandwich(*self._steps, middle, result)
        return result


@compiled
def _gain(weights: np.ndarray, phases: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The steps that apply G: each one's [changed row, other row], and its factor at each frequency."""
    (lags, rows, states), points = weights.shape, len(phases)
    matrix, filled = np.empty((rows, states, points), np.complex128), np.zeros((rows, states), np.bool_)
    for i in range(states):
        _fill(matrix, filled, i, i)
        matrix[i, i] = -1  # It holds A - I, and under that M.
    for lag in range(lags):
        for i in range(rows):
            for j in range(states):
                if weights[lag, i, j] != 0:
                    _fill(matrix, filled, i, j)
                    for f in range(points):
                        matrix[i, j, f] += weights[lag, i, j] * phases[f, lag]
    order = _factorise(matrix, filled)

    ends, count = np.empty((rows * states, 2), np.int64), 0
    for turn in range(states + rows):  # Forward substitution, back substitution, and then the sensors.
        if turn < states:
            i, first, last = order[turn], 0, turn + 1
        elif turn < 2 * states:
            i, first, last = order[2 * states - 1 - turn], 2 * states - turn, states
        else:
            i, first, last = turn - states, 0, states
        for j in order[first:last]:
            if filled[i, j]:
                ends[count, 0], ends[count, 1] = i, j
                count += 1
    factors = np.empty((count, points), np.complex128)
    for step in range(count):
        for f in range(points):
            factors[step, f] = matrix[ends[step, 0], ends[step, 1], f]
    return ends[:count], factors


@compiled
def _fill(matrix: np.ndarray, filled: np.ndarray, i: int, j: int) -> None:
    """Clear an entry at its first use, since most are never used."""
    if not filled[i, j]:
        filled[i, j], matrix[i, j] = True, 0


@compiled
def _factorise(matrix: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """Overwrite A - I with the factors of the steps that solve (I - A) x = b. Return the pivots' order.

    That is Markowitz's (1957) order, which keeps the factors sparse. A pivot is one minus the gain of some
    loops at one frequency, which is seldom near enough to 0 to call for an exchange of rows.
    """
    states, points = matrix.shape[1:]
    order, waiting = np.empty(states, np.int64), np.ones(states, np.bool_)
    inputs, outputs = np.zeros(states, np.int64), np.zeros(states, np.int64)
    for i in range(states):
        for j in range(states):
            inputs[i] += filled[i, j] and i != j
            outputs[j] += filled[i, j] and i != j
    for turn in range(states):
        k = -1
        for i in range(states):
            if waiting[i] and (k < 0 or inputs[i] * outputs[i] < inputs[k] * outputs[k]):
                k = i
        order[turn], waiting[k] = k, False
        for f in range(points):
            pivot = matrix[k, k, f]
            matrix[k, k, f] = -pivot.conjugate() * (1 / (pivot.real**2 + pivot.imag**2))
        for j in range(states):
            if waiting[j] and filled[k, j]:
                outputs[j] -= 1
                for f in range(points):
                    matrix[k, j, f] *= matrix[k, k, f]
        for i in range(states):
            if waiting[i] and filled[i, k]:
                inputs[i] -= 1
                for j in range(states):
                    if waiting[j] and filled[k, j]:
                        inputs[i] += not filled[i, j]
                        outputs[j] += not filled[i, j]
                        _fill(matrix, filled, i, j)
                        for f in range(points):
                            matrix[i, j, f] += matrix[i, k, f] * matrix[k, j, f]
    return order


@compiled
def _run(ends: np.ndarray, factors: np.ndarray, x: np.ndarray) -> None:
    """Take the steps at one frequency, less those that change rows which `x` does not have."""
    for step in range(len(ends)):
        i, j, real, imaginary = ends[step, 0], ends[step, 1], factors[step].real, factors[step].imag
        if i >= len(x):
            continue
        if i == j:
            for c in range(x.shape[2]):
                a, b = x[i, 0, c], x[i, 1, c]
                x[i, 0, c], x[i, 1, c] = real * a - imaginary * b, real * b + imaginary * a
        else:
            for c in range(x.shape[2]):
                a, b = x[j, 0, c], x[j, 1, c]
                x[i, 0, c] += real * a - imaginary * b
                x[i, 1, c] += real * b + imaginary * a


@compiled
def _spectra(
    ends: np.ndarray,
    factors: np.ndarray,
    noise: np.ndarray,
    density: np.ndarray,
    precision: np.ndarray,
    driven: np.ndarray,
) -> float:
    nodes, states, log_det = len(noise), len(noise) + len(driven), 0.0
    x = np.empty((2 * (states + nodes), 2, nodes))
    own = x[2 * states + nodes :]
    for f in range(len(factors)):
        x.fill(0)
        for i in range(nodes):
            x[states + i, 0, i], own[i, 0, i] = 1, noise[i]
        _run(ends, factors[f], x)
        for driver in range(len(driven)):
            for i in range(nodes):
                driven[driver, i] += x[nodes + driver, 0, i] ** 2 + x[nodes + driver, 1, i] ** 2
        _unpack(own, 1.0, density[f])
        log_det += _sweep(own)
        _unpack(own, -1.0, precision[f])
    return log_det


@compiled
def _unpack(x: np.ndarray, sign: float, result: np.ndarray) -> None:
    """The Hermitian matrix with this lower triangle."""
    for i in range(len(x)):
        for j in range(i):
            result[i, j] = complex(sign * x[i, 0, j], sign * x[i, 1, j])
            result[j, i] = result[i, j].conjugate()
        result[i, i] = sign * x[i, 0, i]


@compiled
def _sweep(x: np.ndarray) -> float:
    """Turn a Hermitian matrix's lower triangle into that of minus its inverse. Return its ln det."""
    column, log_det = np.empty((2, len(x))), 0.0
    for k in range(len(x)):
        pivot = x[k, 0, k]
        if not pivot > 0:
            return np.nan
        log_det += np.log(pivot)
        # Row k is cleared and stands in the column as -1, so that one update serves every entry.
        for j in range(k):
            column[0, j], column[1, j], x[k, 0, j], x[k, 1, j] = x[k, 0, j], -x[k, 1, j], 0, 0
        for i in range(k, len(x)):
            column[0, i], column[1, i], x[i, 0, k], x[i, 1, k] = x[i, 0, k], x[i, 1, k], 0, 0
        column[0, k], column[1, k] = -1, 0
        for i in range(len(x)):
            real, imaginary = column[0, i] / pivot, column[1, i] / pivot
            for j in range(i + 1):
                a, b = column[0, j], column[1, j]
                x[i, 0, j] -= real * a + imaginary * b
                x[i, 1, j] -= imaginary * a - real * b
    return log_det


@compiled
def _sandwich(ends: np.ndarray, factors: np.ndarray, middle: np.ndarray, result: np.ndarray) -> None:
    nodes, columns = middle.shape[1], result.shape[3]
    states, half = (result.shape[1] - nodes) // 2, np.empty((columns, 2, nodes))
    for f in range(len(factors)):
        whole = result[f]
        half.fill(0)
        whole.fill(0)
        for i in range(nodes):
            for j in range(nodes):
                half[states + i, 0, j], half[states + i, 1, j] = middle[f, i, j].real, middle[f, i, j].imag
        _run(ends, factors[f], half)
        for i in range(nodes):
            for j in range(columns):
                whole[states + i, 0, j], whole[states + i, 1, j] = half[j, 0, i], -half[j, 1, i]
        _run(ends, factors[f], whole)
