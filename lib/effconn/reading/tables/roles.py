"""What each column looks like, by its name and its values, in one pass from left to right."""

import re
from collections.abc import Collection
from enum import IntEnum

import numpy as np
import pandas as pd

from effconn.reading.tables import dates
from effconn.reading.tables.cells import DATE, is_mostly_numbers, is_numeric, is_text, numbers, thinned
from effconn.reading.tables.draft import ITEM, UNNAMED_LEVEL, Draft
from effconn.reading.tables.timestamps import is_straight
from effconn.reading.tables.vocabulary import (
    COUNTER,
    FLAG,
    QUALITY,
    SAVED_INDEX,
    SURE_TIME,
    SURE_TRIAL,
    TIME,
    TRIAL,
    is_named,
    mentions,
    plain,
)

ADVANCES = 0.65  # just under 2/3: the share of its changes that go one way, in trials of three samples
# The rest are conventions.
ONE_WAY = 0.9  # that share, for a column that is taken to run one way only
STEADY = 0.6  # the share of moves that are the usual one, if a name suggests time or a count
EVEN, EVEN_IN_TWO = 0.75, 0.85  # the same with no such name; and for two moves, which rounding makes of one
TWO_MOVES = (0.6, 1.6)  # bounds on their ratio: 2 and 3 may be one step rounded, but 1 and 2 are a skip
SAME = 1e-4  # the share by which equal moves may differ, as written
FEWEST_CHANGES, FEWEST_VALUES, LONG = 10, 5, 50  # to judge uneven numbers at all; and by straightness alone
MOST_FLAGS = 20  # the values that a code for quality may take


class Role(IntEnum):
    """From DOUBT on, a column may be the time column, and a later role outranks an earlier."""

    NODE = 0  # unless it labels the rows, which only shows beside the time column
    FLAG = 1
    DOUBT = 2  # It rises unevenly with no name, or counts and starts over.
    EVEN = 3  # It moves in even steps.
    COUNTER = 4  # So it does, under a name such as "sample".
    TIMELIKE = 5  # So it does, under a name such as "t"; or it spells dates, or a part of one, in digits.
    TIME = 6  # It holds dates, or is named "time".
    INDEX = 7  # It is the level of times in a DataFrame's index.


Roles = dict[str, Role]


def survey(draft: Draft, parts: Collection[str]) -> Roles:
    """The columns that are not plainly nodes. `parts` are known to be those of a date."""
    table, roles, is_leading = draft.table, {}, True
    given = {ITEM, *draft.options.reserved, *(n for o in ("clock", "trial", "names_from") for n in draft.named(o))}
    measured = _measurements(table)
    within = np.ones(len(table) - 1, bool)  # whether each row is in the same trial as the one before
    for name in table:
        if name in measured and not is_leading:
            continue
        role = Role.NODE
        if name not in given and name not in measured:
            has_long_trials = 2 * within.sum() >= len(within)
            if role := _role(draft, name, is_leading, within if has_long_trials else slice(None)):
                roles[name] = role
        is_label = is_leading and role < Role.DOUBT and is_blocked(table[name])
        if is_label or is_named(name, SURE_TRIAL):
            within &= np.diff(pd.factorize(table[name])[0]) == 0
        if name not in given and role != Role.FLAG:
            is_leading = is_label or (is_leading and not role and is_text(table[name]))
    clocks = [name for name, role in roles.items() if role >= Role.DOUBT]
    if parts or any(table[name].dtype.kind in "OM" or plain(name) == "year" for name in clocks):
        for name in table:
            if name not in given and (name in parts or dates.is_part(table, name, plain(name))):
                roles[name] = max(roles.get(name, Role.NODE), Role.TIMELIKE)
    return roles | _of_index(table, roles, [level for level in draft.levels if level not in given])


def _measurements(table: pd.DataFrame) -> set[str]:
    """Columns of numbers that rise about as often as they fall, and whose names suggest no role.

    That is nearly all of a wide table, so they are set aside together.
    """
    values = table.select_dtypes(["number", "bool"], exclude=["timedelta", "complex"])
    with np.errstate(invalid="ignore"):
        undirected = values.columns[one_way_share(np.diff(values.to_numpy(float), axis=0)) < ADVANCES]
    suggestive = f"{TIME}|{COUNTER}|{SURE_TRIAL}|{QUALITY}|{FLAG}"
    return {name for name in undirected if not mentions(name, suggestive)}


def _role(draft: Draft, name: str, is_leading: bool, within: np.ndarray | slice) -> Role:
    """The first line of evidence that holds. A column `is_leading` if only labels come before it."""
    column = draft.table[name]
    if _is_flag(column, draft.table.columns):
        return Role.FLAG
    if is_text(column):
        column = draft.table[name] = dates.as_durations(column)
    if column.count() and (is_named(name, SURE_TIME) or _holds_times(column, name in draft.levels)):
        return Role.TIME
    if is_text(column) and is_mostly_numbers(column, draft.decimal):
        column = numbers(column, draft.decimal)
    if column.dtype.kind not in "biuf":
        return Role.NODE
    if name == SAVED_INDEX:
        return Role.COUNTER

    values = column.to_numpy(float)
    values = values[np.isfinite(values)]
    moves = np.diff(values)[within if len(values) == len(column) else slice(None)]
    changes = moves[moves != 0]
    if len(changes) < 2 or len(values) < len(column) / 2:
        return Role.NODE
    one_way = one_way_share(changes) > ONE_WAY
    if mentions(name, TIME) and name != "T":  # which is more often a temperature
        leads_on = one_way and (is_leading or mentions(name, SURE_TIME))
        if steadiness(changes) > STEADY or leads_on or is_straight(np.sort(values)):
            return Role.TIMELIKE
    if _is_unix_time(values):
        return Role.TIMELIKE
    if is_named(name, SURE_TRIAL) and plain(name) != "trial":
        return Role.NODE
    if mentions(name, COUNTER) and len(changes) > len(moves) / 2 and steadiness(moves) > STEADY:
        return Role.COUNTER
    if len(changes) == len(moves) > 3 and steadiness(moves) == 1:
        return Role.EVEN
    if is_leading and draft.options.layout == "node,time" and len(moves) > 3 and min(moves) > 0:
        return Role.DOUBT  # It stands where the times of a row of nodes would.
    if len(changes) < FEWEST_CHANGES or len(np.unique(values)) < FEWEST_VALUES or counts_blocks(column):
        return Role.NODE
    is_regular = _is_regular(values)
    if is_regular and (is_leading or is_straight(values) or not is_numeric(dates.from_digits(column))):
        return Role.EVEN
    is_doubtful = (is_leading and one_way and name.isdecimal()) or (is_regular and starts_over(values))
    return Role.DOUBT if is_doubtful else Role.NODE


def _is_flag(column: pd.Series, names: Collection[str]) -> bool:
    """A number that is only called a flag, or a quality, may mark a holiday or rate a night's sleep."""
    name, has_numbers = plain(column.name), not is_text(column) and column.count()
    if mentions(name, FLAG):
        about = re.sub(rf" ?\b({FLAG})\b ?", "", name)
        is_called = not has_numbers or about in map(plain, names)
    else:
        is_called = not has_numbers and is_named(name, "(data )?quality")
    return (is_called or mentions(name, QUALITY)) and column.nunique() <= MOST_FLAGS


def _holds_times(column: pd.Series, is_level: bool) -> bool:
    """Dates do. So do durations, unless they go up and down, as hours of sleep and lap times do."""
    if column.dtype.kind == "m":
        seconds = column.dropna().dt.total_seconds().to_numpy()
        advances = one_way_share(np.diff(seconds)) > ADVANCES or is_straight(np.sort(seconds))
        return advances or is_level or is_named(column.name, "t|hour")
    if is_text(column) and column.count() > len(column) / 2:
        return thinned(column.dropna()).map(str).map(DATE.fullmatch).notna().mean() > 0.5
    return column.dtype.kind == "M"


def _of_index(table: pd.DataFrame, roles: Roles, levels: list[str]) -> Roles:
    """A DataFrame's index holds its time column: a level of times, or else the last of several numbered."""
    for level in levels:
        if (roles.get(level) == Role.TIME and plain(level) != "year") or level == "t":
            return {level: Role.INDEX}
    numbered = [level for level in levels if is_numeric(table[level])]
    if numbered and numbered[-1].startswith(UNNAMED_LEVEL):
        return {numbered[-1]: Role.COUNTER}
    # A day may label trials, as in (day, k), but not those of subjects.
    numbered.sort(key=lambda n: (mentions(n, f"{SURE_TIME}|visit|wave"), mentions(n, TIME) or not mentions(n, f"{TRIAL}|{SURE_TRIAL}")))
    return dict.fromkeys(numbered[-1:] if len(levels) > 1 else [], Role.INDEX)


def is_blocked(column: pd.Series | np.ndarray) -> bool:
    """Whether each value has one run of rows, and the runs are a few rows long."""
    codes, values = pd.factorize(column)
    return len(values) == 1 + np.count_nonzero(np.diff(codes)) <= len(codes) / 2


def counts_blocks(column: pd.Series) -> bool:
    """Whether the values count up from 0 or 1, in three or more blocks of one length."""
    sizes = column.value_counts()
    return column.iloc[0] in (0, 1) and len(sizes) > 2 and sizes.nunique() == 1 and is_blocked(column)


def one_way_share(moves: np.ndarray) -> np.ndarray:
    """max(rises, falls) / (rises + falls), down each column; NaN for one that never changes."""
    rises, falls = np.count_nonzero([moves > 0, moves < 0], axis=1)
    with np.errstate(invalid="ignore"):
        return np.maximum(rises, falls) / (rises + falls)


def steadiness(moves: np.ndarray) -> float:
    """The share of moves that are the usual one."""
    return np.isclose(moves, np.sort(moves)[len(moves) // 2], rtol=SAME, atol=0).mean()


def starts_over(values: np.ndarray) -> bool:
    """Whether these move at every row, and jump back to where they began."""
    moves = np.diff(values)
    back = np.flatnonzero(moves * np.median(moves) < 0)
    return len(back) > 0 and moves.all() and (all(values[back + 1] == values[0]) or all(values[back] == values[-1]))


def _is_unix_time(values: np.ndarray) -> bool:
    """Whether these only rise, as seconds since 1970, or finer units, do in a few months of 2001-2039."""
    is_recent = any(1e9 < values[0] / per_second < 2.2e9 for per_second in (1, 1e3, 1e6, 1e9))
    return is_recent and np.ptp(values) < 0.005 * values[0] and np.diff(values).min() >= 0


def _is_regular(values: np.ndarray) -> bool:
    """Whether these advance by one step (two, if rounded) and stay equally long, or keep long to a line."""
    moves = np.diff(values)
    changes, stays = moves[moves != 0], np.diff(np.flatnonzero(moves))
    usual = pd.Series((changes / abs(changes).min()).round(3)).value_counts(normalize=True).head(2)
    is_rounded = usual.sum() > EVEN_IN_TWO and TWO_MOVES[0] < usual.index[-1] / usual.index[0] < TWO_MOVES[1]
    is_even = (usual.max() > EVEN or is_rounded) and steadiness(stays) > EVEN
    return is_even or (len(values) > LONG and is_straight(values))
