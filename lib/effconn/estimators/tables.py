"""Rows of states 0, 1, ...: their combinations, and the tables that count them.

A table has a row for each cell (a state of the conditions and the target) and a column for each state of
the source. Rows strata[s] to strata[s + 1] share a state of the conditions. The sorted samples
cells[c] to cells[c + 1] are those of cell c.
"""

import numpy as np

from effconn._util.compiled import compiled


def joint_states(codes: np.ndarray) -> np.ndarray:
    """Number the combinations that occur down the columns of (variable, sample) codes; -1 marks a gap."""
    count, length = codes.shape
    codes = codes.astype(np.int32)
    alphabets = codes.max(axis=1, initial=0) + 1
    return renumbered(joint_keys(codes.ravel(), length * np.arange(count), alphabets, np.arange(length)))


def joint_keys(
    codes: np.ndarray, offsets: np.ndarray, alphabets: np.ndarray, places: np.ndarray
) -> np.ndarray:
    """A number for each place, whose digits are the states `codes[offsets + place]`; -1 if any is a gap."""
    keys, states = np.zeros(len(places), np.int64), 1
    for offset, alphabet in zip(offsets.tolist(), alphabets.tolist()):
        if states > 2**31:  # so that the next product cannot overflow
            keys, states = renumbered(keys), len(keys)
        _add_digit(keys, codes, offset, alphabet, places)
        states *= alphabet
    return keys


def renumbered(keys: np.ndarray) -> np.ndarray:
    """As 0, 1, ... in the same order. A gap stays -1."""
    occurring, numbers = np.unique(keys, return_inverse=True)
    return numbers - np.count_nonzero(occurring < 0)


@compiled
def _add_digit(keys: np.ndarray, codes: np.ndarray, offset: int, alphabet: int, places: np.ndarray) -> None:
    for r in range(len(places)):
        code = codes[np.uint64(offset + places[r])]
        keys[r] = keys[r] * alphabet + code if (code | keys[r]) >= 0 else -1


def sort_rows(keys: np.ndarray, symbols: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The order of the rows with no gap, `cells` and `strata`. A key's last digit is the target's symbol."""
    # NumPy sorts small integers in linear time.
    smallest = np.min_scalar_type(~keys.item(keys.argmax()) if len(keys) else 0)
    return _into_cells(keys, keys.astype(smallest).argsort(kind="stable"), symbols)


@compiled
def _into_cells(
    keys: np.ndarray, order: np.ndarray, symbols: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    order, cells, strata = order[(keys < 0).sum() :], [0], [0]
    for r in range(1, len(order)):
        before, key = keys[order[r - 1]], keys[order[r]]
        if key != before:
            if key // symbols != before // symbols:
                strata.append(len(cells))
            cells.append(r)
    strata.append(len(cells))
    cells.append(len(order))
    return order, np.array(cells), np.array(strata)


@compiled
def count_all(
    codes: np.ndarray,
    offsets: np.ndarray,
    alphabets: np.ndarray,
    width: int,
    places: np.ndarray,
    cells: np.ndarray,
) -> np.ndarray:
    """Each group's table. Its member m is `codes[offsets[g, m] + places]`, with so many states."""
    tables = np.zeros((len(offsets), len(cells) - 1, width), np.int64)
    for g in range(len(offsets)):
        states = np.zeros_like(places)
        for offset, alphabet in zip(offsets[g], alphabets[g]):
            _add_digit(states, codes, offset, alphabet, places)
        for cell in range(len(cells) - 1):
            for state in states[cells[cell] : cells[cell + 1]]:
                if state >= 0:
                    tables[g, cell, np.uint64(state)] += 1
    return tables


@compiled
def count_bits(
    by_time: np.ndarray, nodes: int, columns: int, groups: np.ndarray, places: np.ndarray, cells: np.ndarray
) -> np.ndarray:
    """As `count_all`, for single columns or pairs among the first so many of whole binary nodes.

    `by_time` runs backwards in time with the nodes side by side, so a row's columns are one run of bytes.
    A single column counts as a pair with itself, whose table keeps only its two ends.
    """
    tables = np.zeros((len(groups), len(cells) - 1, 2 ** groups.shape[1]), np.int64)
    # For each column, 64 rows as the bits of one word. They are laid a byte at a time, which vectorises.
    octets, words = np.zeros(columns, np.uint8), np.zeros(columns, np.uint64)
    for cell in range(len(cells) - 1):
        stop = cells[cell + 1]
        for first in range(cells[cell], stop, 64):
            for eighth in range(first, first + 64, 8):
                octets[:] = 0
                for r in range(eighth, min(eighth + 8, stop)):
                    row = by_time[len(by_time) - (places[r] + 1) * nodes :]
                    for column in range(columns):
                        octets[column] += octets[column] + row[column]
                for column in range(columns):
                    words[column] = words[column] << np.uint64(8) | octets[column]
            for g in range(len(groups)):
                a, b = words[np.uint64(groups[g, 0])], words[np.uint64(groups[g, -1])]
                tables[g, cell, 0] += min(stop - first, 64) - _population(a | b)
                tables[g, cell, 1] += _population(b & ~a)
                tables[g, cell, -2] += _population(a & ~b)
                tables[g, cell, -1] += _population(a & b)
    return tables


@compiled
def _population(word: np.uint64) -> int:
    """How many bits are set. The compiler knows this loop, and makes it one instruction."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count
