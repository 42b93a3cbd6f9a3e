"""The places of a graph's nodes, as complex numbers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from effconn._util.wording import listed

SCALP = 1j * np.r_[1.1, np.exp(1j * np.linspace(0.1, 2 * np.pi - 0.1, 100)), 1.1]  # its outline, with a nose


def ring(names: Sequence[str]) -> dict[str, complex]:
    """Clockwise round the unit circle, in the recording's order, so that figures of one system compare."""
    start = np.pi if len(names) == 2 else np.pi / 2
    return dict(zip(names, np.exp(1j * (start - np.linspace(0, 2 * np.pi, len(names), endpoint=False)))))


def spots_of(positions: Any, names: Sequence[str]) -> dict[str, complex]:
    """Each node's x + iy, from a mapping of names, a table with a row for each, or a (node, 2) array."""
    if isinstance(positions, pd.DataFrame):
        positions = dict(zip(positions.index, positions.to_numpy()))
    elif not isinstance(positions, Mapping) and np.shape(positions) == (len(names), 2):
        positions = dict(zip(names, positions))
    if not isinstance(positions, Mapping):
        raise ValueError(
            f"positions must be {{name: (x, y)}}, or have a row of x and y for each of {len(names)} nodes."
        )
    given = {str(name): place for name, place in positions.items()}
    spots = dict[complex, str]()
    if absent := [name for name in names if name not in given]:
        raise ValueError(f"positions lacks {listed(absent)}. Give an (x, y) for every node.")
    for name in names:
        place = np.array(given[name], object)
        if place.shape != (2,) or not np.isfinite(place := pd.to_numeric(place, errors="coerce")).all():
            raise ValueError(f"The position of {name} must be two numbers, (x, y), not {given[name]!r}.")
        if (other := spots.setdefault(complex(*place), name)) != name:
            raise ValueError(f"{other} and {name} have the same position. Move them apart.")
    return {name: spot for spot, name in spots.items()}
