"""The array in an npy, npz or mat file, as a table. Nothing is ever unpickled."""

from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from effconn.reading import limits
from effconn.reading import vocabulary as words
from effconn.reading.draft import Draft


def parse(path: Path, variable: str | None, axes: Sequence[str] | None) -> Draft:
    """A row for each sample. Vectors stored beside the array give its times and its nodes' names."""
    stored = _load_matlab(path) if path.suffix.lower() == ".mat" else _load_numpy(path)
    limits.check(sum(array.size for array in stored.values()), "values")
    stored |= {field: array[field] for array in stored.values() for field in array.dtype.names or ()}
    arrays = {name: array for name, array in stored.items() if array.dtype.kind in "biufM" and array.size > 1}
    vectors = {name: array.ravel() for name, array in arrays.items() if array.size in array.shape}
    blocks = [name for name in arrays if name not in vectors]
    if variable is None and not blocks and len({len(vector) for vector in vectors.values()}) == 1:
        return Draft(pd.DataFrame(vectors), ["Each vector in the file is a column."])
    if not arrays:
        raise ValueError("The file holds no array of real numbers. Save the series as one.")
    if variable not in arrays and (variable is not None or len(blocks) != 1):
        shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise ValueError(f"The arrays of numbers are {shapes}. Name one with variable=.")
    variable = variable or blocks[0]
    array = vectors[variable][:, None] if variable in vectors else arrays[variable]
    beside = {
        name: vector for name, vector in vectors.items() if name != variable and len(vector) in array.shape
    }
    times = next((beside[name] for name in beside if words.is_named(name, words.SURE_CLOCK, "t")), None)
    if axes is None and array.ndim == 2 and (times is not None or len(array) >= array.shape[1]):
        axes = ["time", "node"] if times is None or len(times) == len(array) else ["node", "time"]
    if axes is None or len(axes) != array.ndim:
        example = "node,time" if array.ndim == 2 else "trial,node,time"
        raise ValueError(
            f"The array {variable!r} has shape {array.shape}. Say which of its two or three axes is which, "
            f"as in axes={example!r}."
        )
    array = array.transpose([axes.index(axis) for axis in ("trial", "time", "node") if axis in axes])
    length, width = array.shape[-2:]
    limits.check(width, "columns")
    rows = np.arange(array.size // width)
    columns = {"trial": rows // length} if array.ndim == 3 else {}
    if times is not None and len(times) != length:
        raise ValueError(f"The file has {len(times)} times, but the time axis has {length}. Check axes=.")
    columns |= {
        name: vector[rows % length]
        for name, vector in beside.items()
        if words.names_a_role(name) and len(vector) == length
    }
    labels = [text.ravel() for text in stored.values() if text.dtype.kind == "U" and text.size == width]
    names = [str(name).strip() for name in (labels[0] if len(labels) == 1 else range(width))]
    table = pd.concat([pd.DataFrame(columns), pd.DataFrame(array.reshape(-1, width).astype(float))], axis=1)
    draft = Draft(table, [f"The array is {variable!r}, with axes ({', '.join(axes)})."])
    draft.name_columns([*columns, *names])
    return draft


def _load_numpy(path: Path) -> dict[str, np.ndarray]:
    with limits.opening("plain arrays (Python objects are never unpickled)"):
        if path.suffix.lower() == ".npy":
            return {path.stem: np.load(path, mmap_mode="r", allow_pickle=False)}
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return {name: np.asarray(array) for name, array in archive.items()}


def _load_matlab(path: Path) -> dict[str, np.ndarray]:
    from scipy.io import loadmat, whosmat

    opening = "MATLAB data (save it with '-v7')"
    with limits.opening(opening):
        size = sum(prod(shape) for _, shape, _ in whosmat(path))
    limits.check(size, "values")
    with limits.opening(opening):
        return _fields(loadmat(path, simplify_cells=True))


def _fields(struct: dict[str, Any], prefix: str = "") -> dict[str, np.ndarray]:
    """The arrays in nested structs, under dotted names. A cell array of strings is an array of words."""
    arrays: dict[str, np.ndarray] = {}
    for name, value in struct.items():
        if isinstance(value, dict):
            arrays |= _fields(value, f"{prefix}{name}.")
        elif isinstance(value, np.ndarray):
            is_words = value.dtype == object and all(isinstance(item, str) for item in value.flat)
            arrays[prefix + name] = value.astype(str) if is_words else value
    return arrays
