"""The columns of a network's tables, and the forms in which it keeps them and its settings."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

EVIDENCE = {"bits": float, "p": float, "q": float, "samples": int, "sign": float}
DOUBTFUL = {"source": str, "target": str, "lag": int, "bits": float, "p": float, "rival": str, "reason": str}
DECOMPOSITION = {"target": str, "entropy": float, "storage": float, "transfer": float, "left": float}
TRACE = {
    "target": str,
    "step": int,
    "move": str,
    "source": str,
    "lag": int,
    "bits": float,
    "p": float,
    "level": float,
}
SCHEMAS: dict[str, dict] = {
    "links": {"source": str, "target": str, "lag": int, **EVIDENCE},
    "doubtful": DOUBTFUL,
    "same_time": {"source": str, "target": str, "oriented": bool, **EVIDENCE},
    "noise": {"node": str, "share": float, "error": float},
    "leaks": {"node": str, "sensor": str, "weight": float},
    "drivers": {"driver": int, "node": str, "share": float},
    "decomposition": DECOMPOSITION,
    "trace": TRACE,
    "assumptions": {"assumption": str, "holds": bool, "evidence": str},
}

Table: TypeAlias = pd.DataFrame | Sequence[Mapping[str, Any]] | Mapping[str, Any]
Arrays = dict[str, np.ndarray]
AS_TEXT = np.frompyfunc(str, 1, 1)


def to_arrays(what: str, table: Any) -> Arrays:
    """A private copy of each column, of its schema's type. Frames are built only when asked for."""
    if not isinstance(table, pd.DataFrame | Mapping):
        rows = table or ()
        table = {name: [row.get(name) for row in rows] for name in set().union(*rows)}
    count = max((len(table[name]) for name in table), default=0)
    arrays = {}
    for name, kind in SCHEMAS[what].items():
        if name not in table and kind is not float and count:
            raise ValueError(f"{what} needs a column {name!r}.")
        values = np.array(table.get(name, [None] * count), object)
        if values.shape != (count,):
            raise ValueError(f"Column {name!r} of {what} must have one value for each of its {count} rows.")
        arrays[name] = AS_TEXT(values) if kind is str else values.astype(kind)
        if kind is float:
            arrays[name] += 0.0  # which turns -0 into 0
    return arrays


def to_frame(arrays: Arrays) -> pd.DataFrame:
    copies = {name: values.copy() for name, values in arrays.items()}  # pandas would also merge them, slowly.
    columns = {name: pd.array(v, dtype=str) if v.dtype == object else v for name, v in copies.items()}
    return pd.DataFrame(columns, copy=False)


def plain(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A copy in the types that JSON gives back."""
    try:
        return json.loads(json.dumps(settings, default=lambda array: array.tolist()))
    except (AttributeError, TypeError) as error:
        raise ValueError(f"settings can hold only numbers, text, lists and dicts, but: {error}.") from error
