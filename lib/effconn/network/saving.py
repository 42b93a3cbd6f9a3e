"""The saved format of a network, which docs/network.md sets out: strict JSON, which any parser reads."""

import json
from typing import Any

import numpy as np

FORMAT = 3
#: The first format that has each table. The others have been there from the start.
ADDED_IN = {"doubtful": 2, "same_time": 2, "noise": 2, "leaks": 2, "drivers": 2, "assumptions": 3}
#: The floats that JSON lacks, as they are written in a table. NumPy reads each of these back.
IN_TABLES = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}


def to_text(settings: dict[str, Any], **parts: Any) -> str:
    """In `settings`, where null and text mean themselves, a float that JSON lacks is {"$float": text}."""
    marked = json.loads(json.dumps(settings), parse_constant=lambda name: {"$float": str(float(name))})
    cells = json.loads(json.dumps(parts, default=np.ndarray.tolist), parse_constant=IN_TABLES.get)
    return json.dumps({"format": FORMAT, "settings": marked, **cells}) + "\n"


def from_text(text: bytes) -> Any:
    return json.loads(text, object_hook=_unmarked)


def _unmarked(saved: dict[str, Any]) -> Any:
    is_mark = len(saved) == 1 and saved.get("$float") in ("nan", "inf", "-inf")
    return float(saved["$float"]) if is_mark else saved
