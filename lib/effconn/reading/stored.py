"""The variables in an npy, npz or mat file, under dotted names. Nothing is ever unpickled."""

from importlib import import_module
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import loadmat, matlab, whosmat

from effconn.reading import limits
from effconn.reading.formats import optional

Variable = np.ndarray | list[np.ndarray]  # A list is a cell array, or a field of a struct array.
Stored = dict[str, Variable]


def load(path: Path) -> Stored:
    stored = _matlab(path) if path.suffix.lower() == ".mat" else _numpy(path)
    limits.check(sum(part.size for own in stored.values() for part in parts_of(own)), "values")
    return stored


def parts_of(variable: Variable) -> list[np.ndarray]:
    return variable if isinstance(variable, list) else [variable]


def _numpy(path: Path) -> Stored:
    with limits.opening("plain arrays (Python objects are never unpickled)"):
        if path.suffix.lower() == ".npy":
            arrays = {path.stem: np.load(path, mmap_mode="r", allow_pickle=False)}
        else:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
                arrays = {name: np.asarray(array) for name, array in archive.items()}
    fields = {field: array[field] for array in arrays.values() for field in array.dtype.names or ()}
    return {**arrays, **fields}


def _matlab(path: Path) -> Stored:
    with limits.opening("MATLAB data"):
        if matlab.matfile_version(str(path))[0] == 2:
            variables = _hdf5(path)
        else:
            limits.check(sum(prod(shape) for _, shape, _ in whosmat(path)), "values")
            variables = loadmat(path, simplify_cells=True)
    return _flat("", variables)


def _hdf5(path: Path) -> dict[str, Any]:
    """pymatreader lays a cell array's rows and columns end to end, so the rows are put back."""
    variables = optional("MATLAB 7.3", "pymatreader", "h5py").read_mat(str(path))
    with import_module("h5py").File(path) as file:
        for name, cells in variables.items():
            if isinstance(cells, list) and min(shape := getattr(file[name], "shape", (1,))) > 1:
                variables[name] = [cells[row :: shape[-1]] for row in range(shape[-1])]
    return variables


def _flat(name: str, value: Any) -> Stored:
    """The arrays in nested structs and cells. A cell array of strings or of single numbers is one array."""
    if isinstance(value, dict):
        parts = [
            _flat(f"{name}.{field}".lstrip("."), own) for field, own in value.items() if field[:2] != "__"
        ]
        return {key: array for part in parts for key, array in part.items()}
    if sparse.issparse(value):
        limits.check(prod(value.shape), "values")
        return {name: value.toarray()}
    if not isinstance(value, list) and (array := np.asarray(value)).dtype != object:
        return {name: array}
    merged: dict[str, list[Any]] = {}
    items = [_flat(name, item) for item in value] if np.iterable(value) else []
    for number, item in enumerate(items):
        for key, own in item.items():
            # Rows of vectors, such as units × trials, would be taken for more units.
            is_row = len(items) > 1 and isinstance(own, list) and len(own) > 1 and own[0].ndim < 2
            merged.setdefault(f"{key}[{number}]" if is_row else key, []).extend(parts_of(own))
    return {key: np.array(own) if all(a.ndim == 0 for a in own) else own for key, own in merged.items()}
