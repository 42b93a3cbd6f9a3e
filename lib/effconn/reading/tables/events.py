"""A table that lists events: a row for each, with its unit and time, or a column of times for each unit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from effconn._util.wording import listed
from effconn.data.contents import Contents
from effconn.data.names import others
from effconn.reading import limits
from effconn.reading.tables.cells import DATE, is_text, is_whole
from effconn.reading.tables.counts import BIN_THEM, count_events
from effconn.reading.tables.dates import times_in
from effconn.reading.tables.draft import ITEM, Draft
from effconn.reading.tables.labels import numbered
from effconn.reading.tables.vocabulary import NODE, SAVED_INDEX, SURE_TIME, SURE_TRIAL, is_named, mentions

SITE = "electrode|tetrode|tt|shank|probe"  # within which units are often numbered
UNIT = rf"(spike )?(units?|neurons?|clusters?|cells?|{SITE}|event|type|{NODE})( ?(id|no|number|name))?"


def as_counts(draft: Draft) -> Contents:
    table = draft.table
    options = draft.options
    labels = [
        n for n in table if n in [ITEM, *draft.trial] or (options.trial is None and is_named(n, SURE_TRIAL))
    ]
    rest = others(table, labels)
    units = draft.names_from
    if options.names_from is None:
        units = [
            name
            for name, column in table[rest].items()
            if (is_text(column) or is_whole(column))
            and not (column.dropna().is_unique or mentions(name, SURE_TIME))
        ]
        units = [name for name in units if is_named(name, UNIT)] or units * (len(rest) == 2)
        draft.check_spelling(units, "names_from")
    rest = others(rest, [*units, SAVED_INDEX])
    if units:
        timed = [
            n for n in rest if mentions(n, SURE_TIME, "t|onset") or DATE.fullmatch(str(table[n].iloc[0]))
        ]
        found = draft.clock or timed or rest
        if len(found) != 1:
            raise ValueError(f"Which of {listed(found)} holds the times of the events? Name it with clock=.")
        time = found[0]
        draft.leave_out(others(rest, [time]), "neither the unit nor the time")
        draft.notes.append(f"Each row is an event of a {' and '.join(map(repr, units))}, at its {time!r}.")
        draft.check_filled([time, *units, *labels])
        times = _times(draft, time)
        node, keys = pd.MultiIndex.from_frame(table[units]).factorize(sort=True)
        names = [" ".join(str(part).removesuffix(".0") for part in key) for key in keys]
    else:
        names = others(rest, draft.levels)
        lists = [_times(draft, name).dropna() for name in names]
        for own in lists:
            if not (labels or own.is_monotonic_increasing):
                raise ValueError(
                    f"Column {own.name!r} is not a rising list of times. If each row is an event, give "
                    "names_from= for the column of units and clock= for that of times; if each row is a "
                    "unit, axes='node,time'."
                )
        draft.notes.append("Each column lists the times of one node's events.")
        times = pd.concat(list(filter(len, lists)) or lists).rename("time")
        node = np.repeat(range(len(names)), list(map(len, lists)))
    return count_events(draft, times, node, numbered(table, *labels), names).select(options.nodes)


def side_by_side(vectors: Mapping[Any, Any], may_differ: object = True) -> pd.DataFrame:
    """A column for each. Only lists of events `may_differ` in length, and are then padded with gaps."""
    sizes = list(map(np.size, vectors.values()))
    if min(sizes) < max(sizes) and not may_differ:
        raise ValueError(
            f"The lists of numbers have different lengths. If each number is an event, {BIN_THEM}"
        )
    limits.check_grown(len(sizes) * max(sizes), sum(sizes))
    return pd.DataFrame({name: pd.Series(np.ravel(vector)) for name, vector in vectors.items()})


def _times(draft: Draft, name: str) -> pd.Series:
    """A spike's sample number may spell a date by chance, so only a name makes it one."""
    column = draft.table[name]
    return (
        times_in(draft, name).rename(name) if is_text(column) or mentions(name, "date|day|month") else column
    )
