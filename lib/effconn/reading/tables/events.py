"""A table that lists events: a row for each, with its unit and time, or a column of times for each unit."""

from itertools import permutations

import numpy as np
import pandas as pd

from effconn._util.wording import listed
from effconn.data.contents import Contents
from effconn.reading.tables.counts import BIN_THEM, count_events
from effconn.reading.tables.cells import DATE, is_text, is_whole
from effconn.reading.tables.dates import times_in
from effconn.reading.tables.draft import ITEM, Draft
from effconn.reading.tables.labels import numbered
from effconn.reading.tables.vocabulary import NODE, SAVED_INDEX, SURE_TIME, SURE_TRIAL, is_named, mentions

SITE = "electrode|tetrode|tt|shank|probe"  # within which units are often numbered
UNIT = rf"(spike )?(units?|neurons?|clusters?|cells?|{SITE}|event|type|{NODE})( ?(id|no|number|name))?"
FEWEST = 20  # a convention: the rows that tell a list of events from a short record


def as_counts(draft: Draft) -> Contents:
    table, options = draft.table, draft.options
    labels = [n for n in table if n in (ITEM, *draft.named("trial")) or (options.trial is None and is_named(n, SURE_TRIAL))]
    rest = [name for name in table if name not in labels]
    units = draft.named("names_from")
    if options.names_from is None:
        units = [n for n in rest if (is_named(n, UNIT) or len(rest) == 2) and _may_name_units(table[n])]
        units = [name for name in units if is_named(name, UNIT)] or units
        for name in units:
            draft.check_spelling(name, "names_from")
    rest = [name for name in rest if name not in (*units, SAVED_INDEX)]
    if units:
        time = (draft.named("clock") or _time_columns(table, rest))[0]
        draft.leave_out([name for name in rest if name != time], "neither the unit nor the time")
        draft.notes.append(f"Each row is an event of a {' and '.join(map(repr, units))}, at its {time!r}.")
        for name in [time, *units, *labels]:
            draft.check_filled(name)
        times = _times(draft, time)
        node, keys = pd.MultiIndex.from_frame(table[units]).factorize(sort=True)
        names = [" ".join(str(part).removesuffix(".0") for part in key) for key in keys]
    else:
        names = [name for name in rest if name not in draft.levels]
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
    contents = count_events(times, node, pd.Series(numbered(table, labels), table.index), names, options)
    contents.notes = (*draft.notes, *contents.notes)
    return contents.select(options.nodes)


def check_rows_are_no_events(table: pd.DataFrame) -> None:
    """Two unnamed columns, one of labels and one that only rises, unevenly, are a list of events."""
    if table.shape[1] == 2 and len(table) >= FEWEST and table.columns.str.isdecimal().all():
        for unit, time in permutations(table):
            if _may_name_units(table[unit]) and table[time].dtype.kind == "f" and table.groupby(unit)[time].diff().min() > 0:
                raise ValueError(
                    f"Column {time!r} only rises, beside a few values in {unit!r}. If each row is an event, "
                    f"{BIN_THEM} If both are nodes, give clock=False."
                )


def _times(draft: Draft, name: str) -> pd.Series:
    """A spike's sample number may spell a date by chance, so only a name makes it one."""
    column = draft.table[name]
    return times_in(draft, name) if is_text(column) or mentions(name, "date|day|month") else column


def _time_columns(table: pd.DataFrame, names: list[str]) -> list[str]:
    marked = [n for n in names if table[n].dtype.kind in "mM" or mentions(n, f"{SURE_TIME}|t|onset")]
    found = marked or [name for name in names if DATE.fullmatch(str(table[name].iloc[0]))] or names
    if len(found) != 1:
        raise ValueError(f"Which of {listed(found)} holds the times of the events? Name it with clock=.")
    return found


def _may_name_units(column: pd.Series) -> bool:
    is_label = (is_text(column) or is_whole(column)) and column.nunique() < column.count()
    return is_label and not mentions(column.name, SURE_TIME)
