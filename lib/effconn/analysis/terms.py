"""From nodes and lags to a design's terms, and from terms to words."""

from collections.abc import Sequence

import numpy as np

from effconn.inference.design import Design
from effconn.inference.prepare import Prepared


def lags_of(design: Design, name: str, lags: Sequence[int]) -> list[int]:
    """A node's terms at these lags, in samples: its reading's, or those of each word but its first."""
    data, table = design.data, design.terms
    readings = data.predicted[data.node[data.predicted] == data.study.recording.index(name)]
    is_own = np.isin(table.reading, readings[len(readings) > 1 :]) & (table.factor < 0)
    return np.flatnonzero(is_own & np.isin(table.lag, np.floor_divide(lags, data.step).clip(1))).tolist()


def label(design: Design, term: int) -> str:
    """A term in words, such as "log a(t-1)" or "a(t-2)²"."""
    reading, factor, lag, *_ = (column[term] for column in design.terms)
    time = f"(t{-lag * design.data.step or ''})"
    first = _named(design.data, reading, time)
    if factor == reading and design.data.readings[reading].form == "value":
        return f"{first}²"
    return first if factor < 0 else f"{first} × {_named(design.data, factor, time)}"


def _named(data: Prepared, reading: int, time: str) -> str:
    node, form, state, *_ = data.readings[reading]
    name = data.study.recording.names[node]
    if form == "state":
        return f"[{name}{time} = {data.study.recording.symbols[name][int(state)]}]"
    return {"value": "", "ranks": "normal score of "}.get(form, f"{form} ") + name + time
