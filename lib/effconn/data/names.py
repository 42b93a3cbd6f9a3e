"""The names of nodes, and matrices that are labelled with them."""

from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from effconn._util.wording import listed

Name = str | int
Names = list[str]


def as_names(names: Name | Iterable[Name]) -> Names:
    """One node's name, or several, as a list."""
    return [str(names)] if isinstance(names, str | int | np.integer) else [str(name) for name in names]


def others(names: Iterable[str], excluded: Collection[object]) -> Names:
    """The names that are not excluded, in order."""
    return [name for name in names if name not in excluded]


def find(name: Name, names: Sequence[str]) -> int:
    """The place of a node's name, or a refusal that suggests the nearest."""
    name = str(name)
    if name not in names:
        close = get_close_matches(name, names, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The nodes are {listed(names)}."
        raise ValueError(f"There is no node named {name!r}. {hint}")
    return names.index(name)


def distinct(names: Name | Iterable[Name]) -> tuple[str, ...]:
    """The names as text, or a refusal of one that comes twice."""
    labels = as_names(names)
    if len(set(labels)) < len(labels):
        raise ValueError(f"More than one node is named {mode(labels)!r}. Give each its own name.")
    return tuple(labels)


def places_of(chosen: Iterable[Name], names: Sequence[str]) -> list[int]:
    return [find(name, names) for name in distinct(chosen)]


def aligned(matrix: Any, names: Sequence[str], what: str = "truth") -> np.ndarray:
    """A [source, target] matrix as floats, in the order of `names`. A DataFrame is matched by its labels."""
    if isinstance(matrix, pd.DataFrame):
        matrix = matrix.rename(index=str, columns=str)
        if not set(matrix.index) == set(matrix.columns) == set(names):
            raise ValueError(f"{what} names other nodes than {listed(names)}. Rename them, or pass an array.")
        matrix = matrix.loc[list(names), list(names)]
    if np.shape(matrix) != (len(names), len(names)):
        raise ValueError(f"{what} must be square, with {len(names)} nodes a side, not {np.shape(matrix)}.")
    return np.asarray(matrix, float)


def mentioned(*options: Any) -> Names:
    """The names in options that may hold either names or data, as `covariates` and `when` do."""
    lists = [option if isinstance(option, list | tuple | set) else [option] for option in options]
    return [name for names in lists for name in names if isinstance(name, str)]
