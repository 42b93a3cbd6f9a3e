"""One series that is folded into rows: a row for each year and a column for each month, or days by hours."""

import numpy as np
import pandas as pd

from effconn.data.names import Names
from effconn.data.options import FOLDS
from effconn.reading.tables.dates import NUMBERS, from_parts
from effconn.reading.tables.draft import Draft
from effconn.reading.tables.parts import are_years
from effconn.reading.tables.timestamps import LONG_WEEKEND

UNLIKE = 9  # too many months whose names don't begin as in English: Italian, the furthest nearby, has 8
NUMBERED = r"(?i)^(?:m|month|h|he|hr|hour)?[ _]?(\d+)(?::00)?$"  # such as 7, h7 or 07:00
SUMMARIES = 6  # columns after the parts: four seasons, and the means of two kinds of year


def unfold(draft: Draft) -> None:
    """Give each part a row of its own, if the names or `axes` say that they are parts."""
    times = draft.times
    asked = draft.options.layout
    names = list(draft.table.select_dtypes(exclude=object))
    is_yearly = times is not None and are_years(times)
    axes = "year,month" if is_yearly else "day,hour"
    whole, part = axes.split(",")
    start, first = _months(names) if is_yearly else (0, 0)
    count = FOLDS[axes]
    parts = names[start : start + count]
    if times is None or not (is_yearly or _are_days(times)) or len(parts) < count or asked not in ("", axes):
        if asked in FOLDS:
            raise ValueError(
                f"axes={asked!r} needs a time column of whole years and 12 columns of numbers, or one of "
                "whole days and 24. Name it with clock=."
            )
    elif first or asked:
        draft.leave_out(names[start + count :], f"no {part}")
        draft.notes.append(
            f"The columns {parts[0]!r} to {parts[-1]!r} are the {part}s of one series, 'value'."
        )
        table, place, rows = draft.table, draft.place, times.index.repeat(count)
        draft.table = table.drop(columns=parts).loc[rows].reset_index(drop=True)
        draft.table["value"] = table[parts].to_numpy(float).ravel()
        draft.place = lambda row: place(rows[row])
        steps = np.resize(range(count), len(rows)) + max(first, is_yearly)  # Months count from 1.
        dates = pd.DataFrame({"year" if is_yearly else "date": times[rows].array, part: steps})
        draft.times = from_parts(dates).rename(f"{times.name} + {part}")
    elif len(names) <= count + 1 and all(
        np.diff(pd.Index(parts).str.extract(NUMBERED)[0].astype(float)) == 1
    ):
        raise ValueError(
            f"There are {count} numbered columns for each {whole}. If they are its {part}s, give "
            f"axes={axes!r}; if they are nodes, axes='time,node'."
        )


def _are_days(times: pd.Series) -> bool:
    """Monthly dates fall on only a few days of the month."""
    return (
        times.dtype.kind == "M"
        and times.equals(times.dt.normalize())
        and times.dt.day.nunique() > LONG_WEEKEND
    )


def _months(names: Names) -> tuple[int, int]:
    """Where twelve months' names begin, and the first month's number: 10 in a water year, or 0."""
    numbers = [NUMBERS.get(name[:3].lower()) for name in names]
    runs = [
        (sum(np.roll(range(1, 13), 1 - first) != numbers[start : start + 12]), start, first)
        for start in range(len(names) - 11)[-SUMMARIES - 1 :]
        for first in range(1, 13)
    ]
    return min([(UNLIKE, 0, 0), *runs])[1:]
