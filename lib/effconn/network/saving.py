"""The saved format of a network, which docs/network.md sets out: strict JSON, which any parser reads."""

import json
from typing import Any

import numpy as np

FORMAT = 3
#: The first format that has each table. The others have been there from the start.
ADDED_IN = {"doubtful": 2, "same_time": 2, "noise": 2, "leaks": 2, "drivers": 2, "assumptions": 3}


def to_text(settings: dict[str, Any], **parts: Any) -> str:
    """In `settings`, where null and text mean themselves, a float that JSON lacks is {"$float": text}."""
    marked = json.loads(json.dumps(settings), parse_constant=lambda name: {"$float": str(float(name))})
    return json.dumps({"format": FORMAT, "settings": marked, **parts}, allow_nan=False, default=_cells) + "\n"


def from_text(text: bytes) -> Any:
    return json.loads(text, object_hook=_unmarked)


def _cells(values: np.ndarray) -> list[Any]:
    """In an array, NaN is null and the infinities are text, both of which NumPy reads back."""
    cells = values.astype(object)
    if values.dtype == float:
        cells[np.isnan(values)], cells[values == np.inf], cells[values == -np.inf] = None, "inf", "-inf"
    return cells.tolist()


def _unmarked(saved: dict[str, Any]) -> Any:
    is_mark = len(saved) == 1 and saved.get("$float") in ("nan", "inf", "-inf")
    return float(saved["$float"]) if is_mark else saved
