"""Dates that are written in several columns: a year and a month, say, or a day and a time of day."""

from typing import Any

import pandas as pd

from effconn.reading.tables.cells import MONTHS, is_numeric, is_text, is_whole
from effconn.reading.tables.dates import SEASONS, SECONDS, from_parts, part_numbers
from effconn.reading.tables.vocabulary import is_named, plain

Parts = dict[str, str]  # each column's kind, such as "month"
#: The largest value of each part of a date or a time.
LARGEST = {
    "year": 2999,
    "quarter": 4,
    "month": 12,
    "week": 53,
    "doy": 366,
    "day": 366,
    "hour": 24,
    "minute": 59,
    "second": 60,
    "ms": 999,
}
#: The parts that make a date, the finest first.
CALENDARS = ["date", "year doy", "year month day", "year month", "year week", "year quarter"]
WHOLE = {"M": "date", "m": "time"}  # by NumPy's kind
YEARS = (1500, 2200)  # a convention: numbers that may be years though no name says so
REPEATED = 0.4  # dates that are halved repeat in half the rows; this leaves room for missing ones


def parts_in(table: pd.DataFrame) -> Parts:
    """The kind of each column that is named as a part of a date or a time, and has such values."""
    parts = {name: plain(name) for name in table if plain(name) in LARGEST}
    if "year" in parts.values():  # Months' names may stand under any name, such as "season".
        parts |= {
            name: "month" for name, cell in table.iloc[0].items() if str(cell)[:3].lower() in MONTHS + SEASONS
        }
    return {name: kind for name, kind in parts.items() if _is_part(table[name], kind)} | _run_of_parts(table)


def calendar(columns: pd.DataFrame, parts: Parts) -> Parts:
    """The columns that make a date, or a date and a time of day, if any do."""
    kinds: Any = {}
    for name, column in columns.items():
        kind = WHOLE.get(column.dtype.kind, parts.get(name))
        # Of several dates, the most varied is kept; of any other kind, the first.
        if kind not in kinds or (kind == "date" and column.nunique() > kinds[kind].nunique()):
            kinds[kind] = column
    if "day" in kinds and "month" not in kinds and kinds["day"].max() > 31:
        kinds["doy"] = kinds["day"]
    years = max((own.nunique() for _, own in columns.items() if are_years(own)), default=0)
    for needs in map(str.split, CALENDARS):
        if set(needs) <= set(kinds):
            dates = from_parts(pd.DataFrame(kinds, columns=needs)).dropna()
            if not dates.is_unique and dates.equals(dates.dt.normalize()):
                needs += ["time"] if "time" in kinds else SECONDS
            # A date that changes less often than the years beside it says when the table was made.
            if dates.nunique() >= years:
                return {kinds[kind].name: kind for kind in needs if kind in kinds}
    return {}


def are_years(column: pd.Series) -> bool:
    return is_whole(column) and column.dropna().between(*YEARS).all()


def _run_of_parts(table: pd.DataFrame) -> Parts:
    """Columns such as YY MM DD hh mm, or with no names, where only the order tells month from minute.

    A name abbreviates a word if it has its first letter, and no letter that the word lacks.
    """
    for start, name in enumerate(table):
        is_called = is_named(name, "y[year]*|[0-2]")
        if not (is_called and (are_years(table[name]) or (name[1:] and table[name].isin(range(100)).all()))):
            continue
        run = {name: "year"}
        for part, kind in zip(table.columns[start + 1 :], ["month", "day", "hour", "minute", "second"]):
            column = table[part]
            # After a whole date, "mm" may be rain and "HR" a pulse.
            is_needed = table.duplicated(list(run)).mean() > REPEATED or column.nunique() == 1
            is_called = is_named(part, f"{kind[0]}[{kind}]*") or (
                part.isdecimal() and (is_text(column) or is_whole(column))
            )
            if not (is_needed and is_called and _is_part(column, kind) and (kind in SECONDS or column.all())):
                break
            run[part] = kind
        if len(run) > 1:
            return run
    return {}


def _is_part(column: pd.Series, kind: str) -> bool:
    values = column.dropna() if is_numeric(column) else part_numbers(column.dropna()).astype(float)
    # Minutes move in a few ways only: by a step, back to the start, or over a gap.
    is_minimum = column.name.lower() == "min" and values.diff().nunique() > 4
    is_counted = kind in SECONDS or is_whole(values)  # Half past two may be written as 2.5.
    return len(values) > 0 and values.between(0, LARGEST[kind]).all() and is_counted and not is_minimum
