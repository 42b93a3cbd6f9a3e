"""From nodes and lags to a design's terms, and from terms to words."""

from collections.abc import Sequence

import numpy as np

from effconn.inference.design import Design


def lags_of(design: Design, name: str, lags: Sequence[int]) -> list[int]:
    """A node's terms at these lags, in samples: its reading's, or those of each word but its first."""
    data, table = design.data, design.terms
    readings = data.predicted[data.node[data.predicted] == data.study.recording.index(name)]
    is_own = np.isin(table.reading, readings[len(readings) > 1 :]) & (table.factor < 0)
    return np.flatnonzero(is_own & np.isin(table.lag, np.floor_divide(lags, data.step).clip(1))).tolist()


def label(design: Design, term: int) -> str:
    """A term in words, such as "log a(t-1)" or "a(t-2)²"."""
    data, recording = design.data, design.data.study.recording
    reading, factor, lag, *_ = (column[term] for column in design.terms)

    def named(reading: int) -> str:
        node, form, state, *_ = data.readings[reading]
        lagged = f"{(name := recording.names[node])}(t{-lag * data.step or ''})"
        if form == "state":
            return f"[{lagged} = {recording.symbols[name][int(state)]}]"
        return {"value": "", "ranks": "normal score of "}.get(form, f"{form} ") + lagged

    if factor == reading and data.readings[reading].form == "value":
        return f"{named(reading)}²"
    return " × ".join(named(own) for own in (reading, factor) if own >= 0)
