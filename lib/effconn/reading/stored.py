"""The variables in an npy, npz or mat file, under dotted names. Nothing is ever unpickled."""

from collections import defaultdict
from importlib import import_module
from itertools import chain
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import loadmat, matlab, whosmat

from effconn.reading import limits
from effconn.reading.formats import optional

Arrays = list[np.ndarray]  # an array alone, or those of a cell array or of a field of a struct array
Stored = dict[str, Arrays]


def load(path: Path) -> Stored:
    if path.suffix.lower() == ".mat":
        variables = _matlab(path)
    else:
        with limits.opening("plain arrays (Python objects are never unpickled)"), path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            variables = {path.stem: loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
            variables |= {field: own[field] for own in variables.values() for field in own.dtype.names or ()}
    stored = _flat("", variables)
    limits.check(sum(map(np.size, chain(*stored.values()))), "values")
    return stored


def _matlab(path: Path) -> dict[str, Any]:
    with limits.opening("MATLAB data"):
        if matlab.matfile_version(str(path))[0] < 2:
            limits.check(sum(prod(shape) for _, shape, _ in whosmat(path)), "values")
            return loadmat(path, simplify_cells=True)
        variables = optional("MATLAB 7.3", "pymatreader", "h5py").read_mat(str(path))
        # pymatreader lays a cell array's rows and columns end to end, so the rows are put back.
        with import_module("h5py").File(path) as file:
            for name, cells in variables.items():
                if isinstance(cells, list) and min(shape := getattr(file[name], "shape", (1,))) > 1:
                    variables[name] = [cells[row :: shape[-1]] for row in range(shape[-1])]
        return variables


def _flat(name: str, value: Any) -> Stored:
    """The arrays in nested structs and cells. A cell array of strings or of single numbers is one array."""
    if isinstance(value, dict):
        return {
            key: array
            for field in value
            if field[:2] != "__"
            for key, array in _flat(f"{name}.{field}".lstrip("."), value[field]).items()
        }
    if sparse.issparse(value):
        limits.check(prod(value.shape), "values")
        return {name: [value.toarray()]}
    if not isinstance(value, list) and (array := np.asarray(value)).dtype != object:
        return {name: [array]}
    merged: Stored = defaultdict(list)
    for number, item in enumerate(value if np.iterable(value) else []):
        for key, own in _flat(name, item).items():
            # Rows of vectors, such as units × trials, would be taken for more units.
            is_row = len(value) > 1 and own[1:] and own[0].ndim < 2
            merged[f"{key}[{number}]" if is_row else key] += own
    return {key: own if any(map(np.ndim, own)) else [np.array(own)] for key, own in merged.items()}
