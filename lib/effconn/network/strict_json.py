"""Arrays and settings in JSON that any parser reads, NaN and the infinities included."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np


def array_cells(values: np.ndarray) -> list[Any]:
    """An array for strict JSON: NaN is null and the infinities are text, both of which NumPy reads back."""
    cells = values.astype(object)
    if values.dtype == float:
        cells[np.isnan(values)], cells[values == np.inf], cells[values == -np.inf] = None, "inf", "-inf"
    return cells.tolist()


def plain(value: Any) -> Any:
    """Settings in the types that JSON gives back."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float) and math.isnan(value):
        return math.nan  # Containers that hold this same object compare equal.
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    raise ValueError(f"settings can hold numbers, text, lists and dicts, not {value!r}.")


def marked(value: Any) -> Any:
    """Plain settings, with each float that JSON lacks as {"$float": text}."""
    if isinstance(value, dict):
        return {key: marked(item) for key, item in value.items()}
    if isinstance(value, list):
        return [marked(item) for item in value]
    return {"$float": str(value)} if isinstance(value, float) and not math.isfinite(value) else value


def restored(saved: dict[str, Any]) -> Any:
    """The hook for `json.loads` that undoes `marked`."""
    return float(saved["$float"]) if saved in [{"$float": text} for text in ("nan", "inf", "-inf")] else saved
