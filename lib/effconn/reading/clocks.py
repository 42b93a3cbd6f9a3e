"""Which columns are the clock."""

from collections.abc import Collection
from enum import IntEnum

import numpy as np
import pandas as pd

from effconn._util.wording import listed
from effconn.data import timestamps
from effconn.reading import cells, dates, labels
from effconn.reading import vocabulary as words
from effconn.reading.draft import Choice, Draft


class Evidence(IntEnum):
    """Why a column seems to be a clock, from the weakest reason to the strongest."""

    NONE = 0
    DOUBT = 1
    VALUES = 2
    COUNTER = 3
    TIME = 4
    SURE = 5


def take_clock(
    draft: Draft, chosen: Choice, reserved: Collection[str], dayfirst: bool | None
) -> tuple[pd.Series | None, list[str]]:
    """Take the clock out of the table. Return its times, and the other columns that only count time."""
    given = draft.named("clock", chosen)
    evidence = _survey(draft, [name for name in draft.table if name not in (*reserved, *given)])
    if chosen is False:
        return None, [name for name in evidence if evidence[name] > Evidence.VALUES]
    if not (given or evidence):
        draft.notes.append("No column is a clock, so the rows are taken as evenly spaced and in order.")
        return None, []
    if not given and max(evidence.values()) <= Evidence.COUNTER:  # A count of rows would hide the trials.
        for name in evidence:
            if evidence[name] == Evidence.DOUBT and _starts_over(draft.table[name].dropna().to_numpy(float)):
                raise ValueError(
                    f"Column {name!r} counts in even steps and starts over, so it may be each trial's clock "
                    f"or a node. Give clock={name!r} or clock=False."
                )
    if not given and max(evidence.values()) == Evidence.DOUBT:
        name = next(iter(evidence))
        raise ValueError(
            f"Column {name!r} has no name and moves one way in uneven steps, so it may be a clock or a node. "
            f"Give clock={name!r} or clock=False."
        )
    draft.table = draft.table.dropna(how="all")
    columns = {name: _times(draft, name, dayfirst) for name in given or evidence}
    times, used = dates.combined(columns)
    if len(used) < len(given) == 2:
        times, used = dates.subdivided(*columns.values())
    if not used:
        # Of equals, a clock that moves at every row; then one that restarts, as it shows the trials.
        times = max(
            columns.values(),
            key=lambda column: (evidence.get(column.name), _moves(column).all(), -column.nunique()),
        )
        times, used = dates.past_midnight(times), [times.name]
    if len(used) < len(given):
        raise ValueError(f"{listed(given)} don't make one clock. Give one as clock= and the rest as trial=.")
    draft.table = draft.table.drop(columns=used)
    spare = [name for name in evidence if name not in used]
    return times, [name for name in spare if _keeps_time(draft.table[name], evidence[name])]


def _survey(draft: Draft, names: list[str]) -> dict[str, Evidence]:
    """The evidence for each column that has any."""
    evidence, is_leading = {}, True
    for name in names:
        column = draft.table[name]
        if column.dtype == object and cells.is_mostly_numbers(column, draft.decimal):
            column = cells.numbers(column, draft.decimal)
        if words.is_named(name, words.SURE_CLOCK) or column.dtype.kind == "M":
            evidence[name] = Evidence.SURE if column.count() else Evidence.NONE
        elif column.dtype == object:
            some = column.dropna().iloc[:: 1 + len(column) // 50]
            is_dated = (
                some.map(cells.DATE.fullmatch).count() > len(some) / 2 and column.count() > len(column) / 2
            )
            evidence[name] = Evidence.SURE if is_dated else Evidence.NONE
        else:
            evidence[name] = _judge(column, is_leading)
        is_leading = (
            is_leading and not evidence[name] and (column.dtype == object or labels.is_blocked(column))
        )
    if any(
        evidence[name] and (draft.table[name].dtype == object or words.plain(name) == "year")
        for name in names
    ):
        for name in names:
            if dates.is_calendar_part(draft.table[name]):
                evidence[name] = max(evidence[name], Evidence.TIME)
    return {name: why for name, why in evidence.items() if why}


def _judge(column: pd.Series, is_leading: bool) -> Evidence:
    """The evidence for a column of numbers, which `is_leading` if only labels come before it."""
    name, values = str(column.name), column.to_numpy(float)
    values = values[np.isfinite(values)]
    moves = np.diff(values)
    changes = moves[moves != 0]
    if name == words.SAVED_INDEX:
        return Evidence.COUNTER
    if len(changes) < 2 or len(values) < len(column) / 2:
        return Evidence.NONE
    one_way = max(np.mean(changes > 0), np.mean(changes < 0)) > 0.9
    if words.mentions(name, words.TIME) and name != "T":  # which is more often a temperature
        leads_on = one_way and (is_leading or words.mentions(name, words.SURE_CLOCK))
        if _steadiness(changes) > 0.6 or leads_on or timestamps.is_straight(np.sort(values)):
            return Evidence.TIME
    if words.is_named(name, words.SURE_TRIAL) and words.plain(name) != "trial":
        return Evidence.NONE
    if words.mentions(name, words.COUNTER) and len(changes) > len(moves) / 2 and _steadiness(moves) > 0.6:
        return Evidence.COUNTER
    if len(changes) == len(moves) > 3 and _steadiness(moves) == 1:
        return Evidence.VALUES
    if len(changes) < 10 or len(np.unique(values)) < 5 or labels.counts_blocks(column):
        return Evidence.NONE
    if _is_ruled(values) and (is_leading or timestamps.is_straight(values)):
        return Evidence.VALUES
    is_doubtful = (is_leading and one_way and name.isdecimal()) or _starts_over(values)
    return Evidence.DOUBT if is_doubtful else Evidence.NONE


def _starts_over(values: np.ndarray) -> bool:
    """Whether these move at every row by one step, apart from skips, and jump back to where they began."""
    moves = np.diff(values)
    moves = moves * np.sign(np.median(moves))
    back = np.flatnonzero(moves < 0)
    if not len(back) or not moves.all() or not _is_ruled(values):
        return False
    return bool((values[back + 1] == values[0]).all() or (values[back] == values[-1]).all())


def _is_ruled(values: np.ndarray) -> bool:
    """Whether these advance by one step (two, if rounded) and dwell equally, or keep long to a line."""
    moves = np.diff(values)
    changes, dwells = moves[moves != 0], np.diff(np.flatnonzero(moves))
    usual = pd.Series((changes / np.abs(changes).min()).round(3)).value_counts(normalize=True)[:2]
    is_even = usual.iloc[0] > 0.75 or (usual.sum() > 0.85 and 0.6 < usual.index[-1] / usual.index[0] < 1.6)
    return bool(is_even and _steadiness(dwells) > 0.75) or (
        len(values) > 50 and timestamps.is_straight(values)
    )


def _times(draft: Draft, name: str, dayfirst: bool | None) -> pd.Series:
    column = draft.table[name]
    if column.dtype != object:
        return dates.from_digits(column) if words.mentions(name, "date|datum|month|day|period") else column
    if cells.is_mostly_numbers(column, draft.decimal):
        raise draft.stray_word(name)
    return dates.from_words(draft, name, dayfirst)


def _keeps_time(column: pd.Series, evidence: Evidence) -> bool:
    """Whether a column beside the clock advances as a clock does, which a node named "day" would not."""
    if column.dtype.kind not in "iuf":
        return True
    moves = np.diff(column.dropna().to_numpy(float))
    changes = moves[moves != 0]
    if evidence <= Evidence.VALUES:
        return len(changes) > 0 and _steadiness(moves) == 1
    is_brisk = len(changes) > len(moves) / 2 or not (changes % 1).any()
    return len(changes) < 3 or (is_brisk and max(np.mean(changes > 0), np.mean(changes < 0)) > 0.65)


def _moves(column: pd.Series) -> pd.Series:
    return column != column.shift()


def _steadiness(moves: np.ndarray) -> float:
    """The share of moves that are the usual one."""
    usual = np.sort(moves)[len(moves) // 2]
    return float(np.mean(np.abs(moves - usual) <= 1e-4 * abs(usual)))
