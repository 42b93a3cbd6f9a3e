"""The places of a graph's nodes, as complex numbers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from effconn._util.wording import listed

SCALP = 1j * np.r_[1.1, np.exp(1j * np.linspace(0.1, 2 * np.pi - 0.1, 100)), 1.1]  # its outline, with a nose


def ring(names: Sequence[str]) -> dict[str, complex]:
    """Clockwise round the unit circle, in the recording's order, so that figures of one system compare."""
    first = -1 if len(names) == 2 else 1j  # A pair lies level.
    return {name: first * np.exp(-2j * np.pi * place / len(names)) for place, name in enumerate(names)}


def spots_of(positions: Any, names: Sequence[str]) -> dict[str, complex]:
    """Each node's x + iy, from a mapping of names, a table with a row for each, or a (node, 2) array."""
    if isinstance(positions, pd.DataFrame):
        positions = dict(zip(positions.index, positions.to_numpy()))
    elif not isinstance(positions, Mapping):
        if np.shape(positions) != (len(names), 2):
            raise ValueError(
                f"positions must be {{name: (x, y)}}, or a row of x and y for each of {len(names)} nodes."
            )
        positions = dict(zip(names, positions))
    given = {str(name): place for name, place in positions.items()}
    if absent := [name for name in names if name not in given]:
        raise ValueError(f"positions lacks {listed(absent)}. Give an (x, y) for every node.")
    names_at: dict[complex, str] = {}
    for name in names:
        try:
            x, y = np.asarray_chkfinite(given[name], float)
            other = names_at.setdefault(complex(x, y), name)
        except (TypeError, ValueError):
            raise ValueError(
                f"The position of {name} must be two numbers, (x, y), not {given[name]!r}."
            ) from None
        if other != name:
            raise ValueError(f"{other} and {name} have the same position. Move them apart.")
    return dict(zip(names, names_at))
