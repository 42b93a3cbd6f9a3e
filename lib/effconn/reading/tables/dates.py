"""The times that one column spells. Each is split into its parts, and rebuilt from them."""

import re

import numpy as np
import pandas as pd

from effconn._util.wording import listed
from effconn.reading.tables.cells import MONTHS, ZONE, is_mostly_numbers, is_text, thinned
from effconn.reading.tables.draft import Draft
from effconn.reading.tables.timestamps import DAY, HOUR, LONG_WEEKEND

SECONDS = {"days": DAY, "hour": HOUR, "minute": 60, "second": 1, "ms": 1e-3}
#: Three months' initials, such as "djf", by the middle one.
SEASONS = [("djfmamjjasondj")[month : month + 3] for month in range(12)]
NUMBERS = dict(zip(MONTHS + SEASONS, [*range(1, 13)] * 2), am=0, pm=12, q1=1, q2=2, q3=3, q4=4)
NO_TIME = np.timedelta64(0, "s")
LAST_SHORT_YEAR = 2068  # as POSIX's strptime reads two digits
SUMMER = r".*DT|[CEW]EST|MESZ|BST"

#: In a spelling, each of these capitals stands for a pattern of lower-case text.
LETTERS = {
    "Y": r"(?P<year>\d{4}|\d\d)",
    "C": r"(?P<year>(?:1[7-9]|2[01])\d\d)",
    "M": r"(?P<month>0?[1-9]|1[0-2]|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)",
    "O": r"(?P<month>0[1-9]|1[0-2])",
    "D": r"(?P<day>0?[1-9]|[12]\d|3[01])",
    "A": r"(?P<day>0[1-9]|[12]\d|3[01])",
    "T": r"(?:,? +(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d\.?\d*))? ?(?P<half>[ap]m)?)?",
    "_": r"[-/. ]",
    "N": r"\d+\.?\d*",
}
ORDERS = {"D_M_YT": "day, month, year", "M_D_YT": "month, day, year", r"(?=\d\d-)Y-O-AT": "year, month, day"}
PERIODS = [
    r"q(?P<quarter>[1-4])[- ]Y",
    r"Y[-: ]?q(?P<quarter>[1-4])",
    r"Y[-: ]?mM",
    r"Y-?w(?P<week>\d\d)",
    r"(?=[a-z])M-Y",
]
DIGITS = [
    r"CO(?:A(?:(?P<hour>[01]\d|2[0-4])(?P<minute>[0-5]\d)?(?P<second>[0-5]\d)?)?)?",
    r"C(?P<quarter>[1-4])",
    r"C(?P<week>0[1-9]|[1-4]\d|5[0-3])",
    r"C(?P<doy>(?!000)[0-2]\d\d|3[0-5]\d|36[0-6])",
    r"(?=\d{6}\b)YOA",
]
DURATIONS = [
    r"(?!\d{4}:\d\d$)(?:(?P<days>\d+) days? )?"  # 1960:01 is a month or a quarter.
    r"(?P<hour>\d+):(?P<minute>\d\d)(?::(?P<second>N))? ?(?P<half>[ap]m)?",
    r"(?P<minute>\d{1,3}):(?P<second>N)",  # a stopwatch, as in 12:34.5
    r"(?P<days>N) ?d(?:ays?)?|(?P<hour>N) ?h(?:rs?|ours?)?|(?P<minute>N) ?min"
    r"|(?P<second>N) ?s(?:ec)?|(?P<ms>N) ?ms",
]


def times_in(draft: Draft, name: str) -> pd.Series:
    """Dates; or durations, for times of day; or numbers, also for the names of months and quarters."""
    column = if_spelled(draft.table[name])
    if not is_text(column):
        return column
    cells = column.dropna()
    if is_mostly_numbers(cells, draft.decimal):
        draft.check_numbers(cells)
    times = _read(draft, cells.map(str))
    draft.refuse(
        cells,
        times.isna(),
        "has {cell!r} at {place}, which can't be read as a time. Write it like 2024-01-31 14:30, or give "
        "dayfirst=, or name another time column with clock=.",
    )
    return times.reindex(column.index)


def if_spelled(column: pd.Series) -> pd.Series:
    """Durations if every cell is like 7:45 or 12 h; dates if all are like 202401 or 20240131; or as it is."""
    cells = column.dropna()
    for spelling in DURATIONS if is_text(column) else DIGITS:
        if len(cells) and all(map(_pattern(spelling).match, map(str, cells))):
            return _spelled(cells, spelling).reindex(column.index)
    return column


def part_numbers(words: pd.Series) -> pd.Series:
    """Of the names of months, seasons or quarters. NaN for any other word."""
    return words.map(lambda word: NUMBERS.get(re.sub("(?<=[a-z]{3})[a-z]+", "", str(word).lower()), np.nan))


def from_parts(parts: pd.DataFrame) -> pd.Series:
    """Dates from a date or a year, and finer parts; else durations. A day that its month lacks is missing."""
    seconds = sum(parts.get(kind, 0) * size for kind, size in SECONDS.items())
    within = _durations(seconds) + parts.get("time", NO_TIME)
    if "year" not in parts:
        return parts.get("date", NO_TIME) + within
    years = parts.year
    if years.max() < 100:  # 99 comes before 00.
        years = 0 * years + np.unwrap(years.ffill().bfill(), period=100)
        years += 100 * ((LAST_SHORT_YEAR - years.max()) // 100)
    months = 12 * (years - 1970) + parts.get("month", 3 * parts.get("quarter", 1) - 2) - 1
    firsts = pd.Series(months.to_numpy(float).astype("datetime64[M]"), parts.index)
    days = parts.get("doy", 1)
    if "week" in parts:  # Week 1 is the one that holds 4 January.
        days = 7 * parts.week - 3 - (firsts.dt.day_of_week + 3) % 7
    elif "day" in parts:
        days = parts.day.where(parts.day <= firsts.dt.days_in_month)
    return firsts + _durations((days - 1) * DAY) + within


def _durations(seconds: pd.Series) -> np.ndarray:
    """In microseconds, since dates in nanoseconds begin only in 1677."""
    return np.round(1e6 * np.array(seconds, float)).astype("timedelta64[us]")


def _pattern(spelling: str) -> re.Pattern[str]:
    """A whole number may have become a float."""
    return re.compile(rf"(?i)^(?:{spelling.translate(str.maketrans(LETTERS))})(?:\.0)?$")


def _spelled(text: pd.Series, spelling: str) -> pd.Series:
    """The times, missing where a cell is written otherwise."""
    distinct = text.drop_duplicates()
    found = distinct.set_axis(distinct).map(str).str.lower().str.extract(_pattern(spelling)).dropna(how="all")
    parts = found.dropna(axis=1, how="all").apply(
        lambda part: part.map({cell: float(NUMBERS.get(cell, cell)) for cell in part.unique()})
    )
    if "half" in parts:
        parts["hour"] = (parts.hour % 12 + parts.half).fillna(parts.hour)
    return text.map(pd.Series(from_parts(parts.fillna(0)), parts.index))


def _one_reading(draft: Draft, text: pd.Series, spellings: list[str]) -> pd.Series:
    """Dates such as 01/02/2024 are read in the one order that makes them all dates, or else regular."""
    if draft.options.dayfirst is not None and spellings[1:]:  # A month that is named leaves no choice.
        spellings = [list(ORDERS)[not draft.options.dayfirst]]
    # Only a shortcut: a few dates rule most orders out.
    spellings = [own for own in spellings if all(map(_pattern(own).match, thinned(text)))] or spellings
    readings = pd.DataFrame({own: _spelled(text, own) for own in spellings})
    valid = readings.dropna(axis=1)
    if valid.empty:
        return readings[readings.count().idxmax()]
    differs = valid.min(axis=1) < valid.max(axis=1)
    even = [spelling for spelling in valid if _is_even(valid[spelling])]
    draft.refuse(
        text,
        differs & (not even),
        "has {cell!r} at {place}, which may have its day or its month first. "
        "Give dayfirst=True or dayfirst=False.",
    )
    spelling = [*even, *valid][0]
    draft.notes += [f"Dates are read as {ORDERS[spelling]}."] * (text.nunique() > 1)
    return valid[spelling]


def _is_even(dates: pd.Series) -> bool:
    """Whether the days follow one another but for weekends, or at even steps, or begin months over years."""
    moves = np.diff(np.unique(dates.to_numpy("datetime64[D]"))).astype(int)
    if dates.nunique() > len(moves) + 1 or not len(moves):  # several times a day
        return all(moves <= LONG_WEEKEND)
    return np.ptp(moves) < LONG_WEEKEND or (all(dates.dt.day == 1) and dates.dt.year.nunique() > 1)


def _read(draft: Draft, text: pd.Series) -> pd.Series:
    """As the first cell is spelled; missing where another is not."""
    first = text.iloc[0]
    if re.search(rf":.* ({ZONE})$", first):
        parts = text.str.rpartition()
        zones = parts[2]
        is_summer = zones.str.fullmatch(SUMMER)
        if zones.nunique() > is_summer.nunique():
            raise ValueError(
                f"The time column {text.name!r} is in several time zones: {listed(zones.unique())}. "
                "Write it in one, or give clock=False."
            )
        return _read(draft, parts[0]) - _durations(HOUR * (is_summer > is_summer.min()))
    if spellings := [own for own in [*ORDERS, *PERIODS, *DURATIONS] if _pattern(own).match(first)]:
        return (
            _one_reading(draft, text, spellings) if spellings[0] in ORDERS else _spelled(text, spellings[0])
        )
    if not re.search(r"\d{4}", first):
        return part_numbers(text)
    spelling = "ISO8601" if re.match(r"\d{4}[-/]\d[-+/:.\dTZ ]*$", first) else "mixed"
    return pd.to_datetime(text, format=spelling, utc=True, errors="coerce").dt.tz_localize(None)
