"""The saved format of a network, which docs/network.md sets out."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from effconn.network.strict_json import array_cells, marked
from effconn.network.tables import SCHEMAS, Arrays

FORMAT = 3
#: The first format that has each table. The others have been there from the start.
ADDED_IN = {"doubtful": 2, "same_time": 2, "noise": 2, "leaks": 2, "drivers": 2, "assumptions": 3}


def to_text(
    names: Sequence[str],
    notes: Sequence[str],
    settings: dict[str, Any],
    tables: Mapping[str, Arrays],
    scores: np.ndarray,
    effects: np.ndarray,
) -> str:
    saved = {"format": FORMAT, "names": names, "notes": notes, "settings": marked(settings)}
    for key, table in tables.items():
        saved[key] = {name: array_cells(values) for name, values in table.items()}
    saved |= {"scores": array_cells(scores), "effects": array_cells(effects)}
    return json.dumps(saved, allow_nan=False) + "\n"


def network_arguments(saved: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `Network`, from the parsed JSON of any format up to the present one."""
    tables = [key for key in SCHEMAS if ADDED_IN.get(key, 1) <= saved["format"]]
    scores = pd.DataFrame(np.array(saved["scores"], float), saved["names"], saved["names"])
    parts = {key: saved[key] for key in (*tables, "notes", "settings")}
    return parts | {"scores": scores, "effects": saved.get("effects")}
