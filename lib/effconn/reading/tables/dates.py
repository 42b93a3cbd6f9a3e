"""The times that a table's columns spell. Each is split into its parts, and rebuilt from them."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from effconn._util.wording import listed
from effconn.reading.tables.cells import (
    DATE,
    MONTHS,
    ZONE,
    is_mostly_numbers,
    is_numeric,
    is_text,
    is_whole,
    thinned,
)
from effconn.reading.tables.draft import Draft
from effconn.reading.tables.timestamps import DAY, HOUR, LONG_WEEKEND
from effconn.reading.tables.vocabulary import is_named, plain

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
SECONDS = {"days": DAY, "hour": HOUR, "minute": 60, "second": 1, "ms": 1e-3}
#: The parts that make a date, the finest first.
CALENDARS = ["year doy", "year month day", "year month", "year week", "year quarter"]
#: Three months' initials, such as "djf", by the middle one.
SEASONS = [("djfmamjjasondj")[month : month + 3] for month in range(12)]
NUMBERS = dict(zip(MONTHS + SEASONS, [*range(1, 13)] * 2)) | {
    "am": 0,
    "pm": 12,
    "q1": 1,
    "q2": 2,
    "q3": 3,
    "q4": 4,
}
YEARS = (1500, 2200)  # a convention: numbers that may be years though no name says so
LAST_SHORT_YEAR = 2068  # as POSIX's strptime reads two digits
REPEATED = 0.4  # dates that are halved repeat in half the rows; this leaves room for missing ones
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
ORDERS = {"day, month, year": "D_M_YT", "month, day, year": "M_D_YT", "year, month, day": r"(?=\d\d-)Y-O-AT"}
DATES = [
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
    r"(?=\d{6}$)YOA",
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
    column = as_durations(draft.table[name])
    if not is_text(column):
        return from_digits(column)
    if is_mostly_numbers(column, draft.decimal):
        raise draft.stray_word(name)
    text, ahead = _without_zones(column.dropna().map(str))
    first = text.iloc[0]
    if orders := [order for order in ORDERS if _pattern(ORDERS[order]).match(first)]:
        times = _day_and_month(draft, text, orders)
    elif spellings := [own for own in DATES + DURATIONS if _pattern(own).match(first)]:
        times = _spelled(text, spellings[0])
    elif re.search(r"\d{4}", first):
        spelling = "ISO8601" if re.match(r"\d{4}[-/]\d[-+/:.\dTZ ]*$", first) else "mixed"
        times = pd.to_datetime(text, format=spelling, utc=True, errors="coerce").dt.tz_localize(None)
    else:
        times = _part_numbers(text).replace(-1, np.nan)
    if times.hasnans:
        row = times.isna().idxmax()
        raise ValueError(
            f"The time column {name!r} has {column[row]!r} at {draft.place(row)}, which can't be read as a "
            "time. Write it like 2024-01-31 14:30, or give dayfirst=, or name another with clock=."
        )
    return (times if ahead is None else times - ahead).reindex(column.index).rename(name)


def as_durations(column: pd.Series) -> pd.Series:
    """Durations if every cell is written like 7:45 or 12 h; otherwise the column as it is."""
    return _if_spelled(column, column.dropna(), DURATIONS) if is_text(column) else column


def from_digits(column: pd.Series) -> pd.Series:
    """Dates if every number spells one, as 202401, 20240131 and 2024013114 do; otherwise the numbers."""
    may_spell = is_numeric(column) and column.min() > 1e4 and column.max() < 1e14 and is_whole(column)
    return _if_spelled(column, column.dropna().astype(np.int64), DIGITS) if may_spell else column


def parts_in(table: pd.DataFrame) -> dict[str, str]:
    """The kind of each column that is a part of a date or a time, if the table has years or dates at all."""
    parts = {name: plain(name) for name in table if plain(name) in LARGEST}
    if "year" in parts.values():  # Months' names may stand under any name, such as "season".
        first = table.select_dtypes(object).iloc[0]
        parts |= {name: "month" for name, word in first.items() if str(word)[:3].lower() in MONTHS + SEASONS}
    parts = {name: kind for name, kind in parts.items() if _is_part(table[name], kind)} | _run_of_parts(table)
    if "month" not in parts.values():
        parts |= {
            name: "doy"
            for name in parts
            if parts[name] == "day" and is_numeric(table[name]) and table[name].max() > 31
        }
    is_dated = any(
        is_named(name, "date|yyyymmdd") or DATE.fullmatch(str(cell)) for name, cell in table.iloc[0].items()
    )
    return parts if is_dated or "year" in parts.values() else {}


def _run_of_parts(table: pd.DataFrame) -> dict[str, str]:
    """Columns such as YY MM DD hh mm, where only the order tells month from minute."""
    for start, name in enumerate(table):
        if not (_abbreviates(name, "year") or (name.isdecimal() and start < 3)):
            continue
        if not (are_years(table[name]) or (len(name) > 1 and table[name].isin(range(100)).all())):
            continue
        run = {name: "year"}
        for part, kind in zip(table.columns[start + 1 :], ["month", "day", "hour", "minute", "second"]):
            # After a whole date, "mm" may be rain and "HR" a pulse.
            column = table[part]
            is_needed = table.duplicated(list(run)).mean() > REPEATED or column.nunique() == 1
            is_in_place = (part + name).isdecimal() and (is_text(column) or is_whole(column))
            is_called = is_in_place or _abbreviates(part, kind)
            if not (is_needed and is_called and _is_part(column, kind) and (kind in SECONDS or column.all())):
                break
            run[part] = kind
        if len(run) > 1:
            return run
    return {}


def _abbreviates(name: str, word: str) -> bool:
    """As "yy", "yr" and "Y" do for "year"."""
    return plain(name)[:1] == word[0] and set(plain(name)) <= set(word)


def are_years(column: pd.Series) -> bool:
    return is_whole(column) and column.dropna().between(*YEARS).all()


def _is_part(column: pd.Series, kind: str) -> bool:
    column = (column if is_numeric(column) else _part_numbers(column.astype(object))).dropna()
    # Minutes go round the hour, and move in a few ways only: by a step, back to the start, or over a gap.
    is_minimum = str(column.name).lower() == "min" and (
        column.diff().nunique() > 4 or (column.max() < 30 and column.nunique() > 1)
    )
    is_counted = kind in SECONDS or is_whole(column)  # Half past two may be written as 2.5.
    return len(column) > 0 and column.between(0, LARGEST[kind]).all() and is_counted and not is_minimum


def calendar(columns: Sequence[pd.Series], parts: dict[str, str]) -> list[pd.Series]:
    """The columns that make a date, or a date and a time of day, if any do.

    A date that changes less often than the years beside it, or never, only says when the table was made.
    """
    kinds = {parts.get(own.name): own for own in filter(is_numeric, columns)}
    years = max(map(pd.Series.nunique, filter(are_years, columns)), default=0)
    dated = [own for own in columns if own.dtype.kind == "M" and own.nunique() >= years]
    day = sorted(dated, key=pd.Series.nunique)[-1:]
    for needs in map(str.split, CALENDARS):
        if not day and set(needs) <= set(kinds):
            day = [kinds[kind] for kind in needs]
    if not day:
        return []
    dates = _date(day, parts).dropna()
    within = [own for own in columns if own.dtype.kind == "m"][:1] or [
        kinds[k] for k in SECONDS if k in kinds
    ]
    if within and not dates.is_unique and dates.equals(dates.dt.normalize()):
        return day + within
    return day if dates.nunique() > 1 else []


def joined(columns: Sequence[pd.Series], parts: dict[str, str]) -> pd.Series:
    """One time from a calendar's columns, or from a day or a number and a count of its equal parts."""
    first, names = columns[0], [str(own.name) for own in columns]
    if len(calendar(columns, parts)) == len(columns) > 1:
        times = _date(columns, parts)
    elif len(columns) == 1:
        times = _past_midnight(first)
    elif len(columns) == 2 and first.dtype.kind != "m":
        share = (columns[1].rank(method="dense") - 1) / columns[1].nunique()
        times = first + (pd.to_timedelta(share, unit="D") if first.dtype.kind == "M" else share)
    else:
        raise ValueError(f"{listed(names)} don't make one time. Give one as clock= and the rest as trial=.")
    return times.rename(" + ".join(names))


def from_parts(parts: pd.DataFrame) -> pd.Series:
    """Dates from a year and its parts; with no year, durations. A day that its month lacks is missing."""
    if "half" in parts:
        parts["hour"] = (parts.hour % 12 + parts.half).fillna(parts.hour)
    seconds = sum(parts[kind].fillna(0) * size for kind, size in SECONDS.items() if kind in parts)
    times = pd.to_timedelta(pd.Series(seconds, parts.index).round(6), unit="s").where(
        parts.notna().any(axis=1)
    )
    if "year" not in parts:
        return times
    months = 12 * (_with_century(parts.year) - 1970) + parts.get("month", 3 * parts.get("quarter", 1) - 2) - 1
    firsts = pd.Series(months.to_numpy(float).astype("datetime64[M]").astype("datetime64[us]"), parts.index)
    if "week" in parts:  # Week 1 is the one that holds 4 January.
        days = 7 * parts.week - 3 - (firsts.dt.day_of_week + 3) % 7
    else:
        days = (
            parts.day.where(parts.day <= firsts.dt.days_in_month) if "day" in parts else parts.get("doy", 1)
        )
    return firsts + pd.to_timedelta(days - 1, unit="D") + times


def _date(columns: Sequence[pd.Series], parts: dict[str, str]) -> pd.Series:
    """The sum of any dates, durations and numbered parts."""
    times = [own for own in columns if not is_numeric(own)]
    if numbered := {parts[own.name]: own for own in filter(is_numeric, columns)}:
        times.append(from_parts(pd.DataFrame(numbered)))
    return sum(times[1:], times[0])


def _pattern(spelling: str) -> re.Pattern[str]:
    return re.compile(f"(?i)^(?:{spelling.translate(str.maketrans(LETTERS))})$")


def _spelled(text: pd.Series, spelling: str) -> pd.Series:
    """The times, missing where a cell is written otherwise."""
    distinct = text.drop_duplicates()
    found = distinct.map(str).str.lower().str.extract(_pattern(spelling)).dropna(axis=1, how="all")
    parts = found.apply(lambda part: part.map({cell: NUMBERS.get(cell, cell) for cell in part.unique()}))
    return text.map(from_parts(parts.astype(float)).set_axis(distinct))


def _if_spelled(column: pd.Series, cells: pd.Series, spellings: Sequence[str]) -> pd.Series:
    for spelling in spellings:
        if len(cells) and all(map(_pattern(spelling).match, map(str, cells))):
            return _spelled(cells, spelling).reindex(column.index)
    return column


def _day_and_month(draft: Draft, text: pd.Series, orders: list[str]) -> pd.Series:
    """Dates such as 01/02/2024, in the one order that makes them all dates, or else regular."""
    if draft.options.dayfirst is not None and len(orders) > 1:  # A month that is named leaves no choice.
        orders = [list(ORDERS)[not draft.options.dayfirst]]
    # Only a shortcut: a few dates rule most orders out.
    orders = [own for own in orders if all(map(_pattern(ORDERS[own]).match, thinned(text)))] or orders
    readings = pd.DataFrame({order: _spelled(text, ORDERS[order]) for order in orders})
    valid = readings.dropna(axis=1)
    if valid.empty:
        return readings[readings.count().idxmax()]
    differs = valid.min(axis=1) != valid.max(axis=1)
    for order, dates in valid.items():
        if not differs.any() or _is_even(dates):
            draft.notes += [f"Dates are read as {order}."] * (dates.nunique() > 1)
            return dates
    row = differs.idxmax()
    raise ValueError(
        f"The date {text[row]!r} at {draft.place(row)} may have its day or its month first. "
        "Give dayfirst=True or dayfirst=False."
    )


def _is_even(dates: pd.Series) -> bool:
    """Whether the days follow one another but for weekends, or at even steps, or begin months over years."""
    moves = np.diff(np.unique(dates.to_numpy("datetime64[D]"))).astype(int)
    if dates.nunique() > len(moves) + 1 or not len(moves):  # several times a day
        return moves.max(initial=0) <= LONG_WEEKEND
    return np.ptp(moves) < LONG_WEEKEND or ((dates.dt.day == 1).all() and dates.dt.year.nunique() > 1)


def _past_midnight(times: pd.Series) -> pd.Series:
    """Times of day that come with no date run on where they pass midnight."""
    if times.dtype.kind != "m" or not (seconds := times.dt.total_seconds()).lt(DAY).all():
        return times
    return times + pd.to_timedelta((np.unwrap(seconds, period=DAY) - seconds).round(), unit="s")


def _without_zones(text: pd.Series) -> tuple[pd.Series, pd.Series | None]:
    """Times less the abbreviation of their zone, and how far summer time has put each ahead."""
    if not re.search(rf":.* ({ZONE})$", text.iloc[0]):
        return text, None
    bare, _, zones = (part for _, part in text.str.rpartition().items())
    is_summer = zones.str.fullmatch(SUMMER)
    if zones.groupby(is_summer).nunique().max() > 1:
        raise ValueError(
            f"The time column {text.name!r} is in several time zones: {listed(zones.unique())}. "
            "Write it in one, or give clock=False."
        )
    return bare, pd.to_timedelta(is_summer * (zones.nunique() > 1) * HOUR, unit="s")


def _part_numbers(words: pd.Series) -> pd.Series:
    """Of the names of months, seasons or quarters. Another word has none, which is written as -1."""
    return words.map(
        lambda word: NUMBERS.get(re.sub("(?<=[a-z]{3})[a-z]+", "", str(word).lower()), -1), "ignore"
    )


def _with_century(years: pd.Series) -> pd.Series:
    """Two-digit years with 99 before 00, and none after `LAST_SHORT_YEAR`."""
    if not years.max() < 100:
        return years
    running = pd.Series(np.unwrap(years.ffill().bfill(), period=100), years.index).where(years.notna())
    return running + 100 * ((LAST_SHORT_YEAR - running.max()) // 100)
