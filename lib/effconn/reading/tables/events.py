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
from effconn.reading.tables.counts import count_events
from effconn.reading.tables.dates import times_in
from effconn.reading.tables.draft import ITEM, Draft
from effconn.reading.tables.labels import numbered
from effconn.reading.tables.vocabulary import NODE, SAVED_INDEX, SURE_TIME, SURE_TRIAL, is_named, mentions

SITE = "electrode|tetrode|tt|shank|probe"  # within which units are often numbered
UNIT = rf"(spike )?(units?|neurons?|clusters?|cells?|{SITE}|event|type|{NODE})( ?(id|no|number|name))?"


def as_counts(draft: Draft) -> Contents:
    table, options = draft.table, draft.options
    labels = [
        n
        for n in table
        if n in (ITEM, *draft.named("trial")) or (options.trial is None and is_named(n, SURE_TRIAL))
    ]
    rest, units = others(table, labels), draft.named("names_from")
    if options.names_from is None:
        units = [name for name in rest if _may_name_units(table[name])]
        units = [name for name in units if is_named(name, UNIT)] or units * (len(rest) == 2)
        for name in units:
            draft.check_spelling(name, "names_from")
    rest = others(rest, [*units, SAVED_INDEX])
    if units:
        time = (draft.named("clock") or _time_columns(table, rest))[0]
        draft.leave_out(others(rest, [time]), "neither the unit nor the time")
        draft.notes.append(f"Each row is an event of a {' and '.join(map(repr, units))}, at its {time!r}.")
        for name in [time, *units, *labels]:
            draft.check_filled(name)
        times = _times(draft, time)
        node, keys = pd.MultiIndex.from_frame(table[units]).factorize(sort=True)
        names = [" ".join(str(part).removesuffix(".0") for part in key) for key in keys]
    else:
        names = others(rest, draft.levels)
        lists = [_times(draft, name).dropna() for name in names]
        if unsorted := [own.name for own in lists if not (labels or own.is_monotonic_increasing)]:
            raise ValueError(
                f"Column {unsorted[0]!r} is not a rising list of times. If each row is an event, give "
                "names_from= for the column of units and clock= for that of times; if each row is a unit, "
                "axes='node,time'."
            )
        draft.notes.append("Each column lists the times of one node's events.")
        times = pd.concat(list(filter(len, lists)) or lists).rename("time")
        node = np.repeat(range(len(names)), list(map(len, lists)))
    return count_events(draft, times, node, numbered(table, labels), names).select(options.nodes)


def side_by_side(vectors: Mapping[Any, Any]) -> pd.DataFrame:
    """A column for each, padded with gaps."""
    sizes = list(map(np.size, vectors.values()))
    limits.check_grown(len(sizes) * max(sizes), sum(sizes))
    return pd.DataFrame({name: pd.Series(np.ravel(vector)) for name, vector in vectors.items()})


def _times(draft: Draft, name: str) -> pd.Series:
    """A spike's sample number may spell a date by chance, so only a name makes it one."""
    column = draft.table[name]
    return times_in(draft, name) if is_text(column) or mentions(name, "date|day|month") else column


def _time_columns(table: pd.DataFrame, names: list[str]) -> list[str]:
    marked = [n for n in names if table[n].dtype.kind in "mM" or mentions(n, SURE_TIME, "t|onset")]
    found = marked or [name for name in names if DATE.fullmatch(str(table[name].iloc[0]))] or names
    if len(found) != 1:
        raise ValueError(f"Which of {listed(found)} holds the times of the events? Name it with clock=.")
    return found


def _may_name_units(column: pd.Series) -> bool:
    is_label = (is_text(column) or is_whole(column)) and column.nunique() < column.count()
    return is_label and not mentions(column.name, SURE_TIME)
