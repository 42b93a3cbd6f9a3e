"""What each column looks like, by its name and its values, in one pass from left to right."""

import re
from enum import IntEnum
from itertools import product

import numpy as np
import pandas as pd

from effconn.data.names import Names, others
from effconn.reading.tables.cells import DATE, is_numeric, is_text, numbers, thinned
from effconn.reading.tables.dates import if_spelled
from effconn.reading.tables.draft import ITEM, UNNAMED_LEVEL, Draft
from effconn.reading.tables.parts import Parts
from effconn.reading.tables.timestamps import is_straight
from effconn.reading.tables.vocabulary import (
    COUNTER,
    FLAG,
    INDIVIDUAL,
    NODE,
    QUALITY,
    SAVED_INDEX,
    SUBJECT,
    SURE_TIME,
    SURE_TRIAL,
    TIME,
    TRIAL,
    WAVE,
    is_named,
    mentions,
    plain,
)

ADVANCES = 0.65  # just under 2/3: the share of its changes that go one way, in trials of three samples
# The rest are conventions.
ONE_WAY = 0.9  # that share, for a column that is taken to run one way only
STEADY = 0.6  # the share of moves that are the usual one, if a name suggests time or a count
EVEN = 0.75  # the same with no such name, where rounding may make two moves of one
UNLIKE = 0.4  # the share by which they may differ: 3 and 4 may be one step rounded, but 1 and 2 are a skip
SAME = 1e-4  # the share by which equal moves may differ, as written
FEWEST_CHANGES = 10  # to judge uneven numbers at all
FEWEST_VALUES = 5
LONG = 50  # to judge them by straightness alone
UNIX_TIME = r"(1\d|2[01])\d{8}(\d{3}){0,3}"  # seconds since 1970, or finer units, in 2001-2039
FEW_MONTHS = 0.005  # as a share of the time since 1970
MOST_FLAGS = 20  # the values that a code for quality may take
MOST_LABELS = 4  # a budget of time, since every node may be named like one


class Role(IntEnum):
    """From UNEVEN on, a column may be the time column, and a later role outranks an earlier."""

    NODE = 0  # unless it labels the rows, which only shows beside the time column
    UNEVEN = 1  # It runs one way where times would stand, and has no name.
    SAWTOOTH = 2  # It counts, and starts over or skips, where times seldom stand.
    EVEN = 3  # It moves in even steps.
    COUNTER = 4  # So it does, under a name such as "sample".
    TIMELIKE = 5  # So it does, under a name such as "t"; or it spells dates, or a part of one, in digits.
    TIME = 6  # It holds dates, or is named "time".
    INDEX = 7  # It is the level of times in a DataFrame's index.


Roles = dict[str, Role]


def survey(draft: Draft, parts: Parts) -> Roles:
    """The role of each column that may be the time column. `parts` are named as those of a date."""
    table = draft.table
    given = {ITEM, *draft.options.reserved, *draft.named}
    flags = [name for name in others(table, given) if _is_flag(name, table)]
    draft.leave_out(flags, "a quality flag, not a node")
    roles = {}
    is_leading = True
    within = np.ones(len(table), bool)  # whether each row has the labels of the one before
    for name, column in table.items():
        if role := name not in given and _role(draft, column, is_leading, within):
            roles[name] = role
        if (is_leading or is_named(name, SURE_TRIAL)) and not role and is_blocked(column):
            within &= column.duplicated().to_numpy()
        elif name not in given:
            is_leading &= not role and is_text(column)
    if "year" in parts.values() or Role.TIME in roles.values():
        for name in others(table, given):
            if name in parts:
                roles[name] = max(roles.get(name, Role.NODE), Role.TIMELIKE)
    if max(roles.values(), default=Role.NODE) <= Role.COUNTER:
        roles = _with_waves(table, roles, others(table, given))
    return roles | _of_index(table, roles, others(draft.levels, given))


def _role(draft: Draft, column: pd.Series, is_leading: bool, within: np.ndarray) -> Role:
    """The first line of evidence that holds. A column `is_leading` if only labels come before it."""
    name = column.name
    if is_text(column):
        column = draft.table[name] = if_spelled(column)
    if (is_named(name, SURE_TIME) and column.count()) or _holds_times(column, name in draft.levels):
        return Role.TIME
    if is_text(column):  # One slip doesn't make a time column a node.
        column = numbers(column, draft.decimal)
    if not is_numeric(column) or np.mean(is_known := np.isfinite(column.values)) < 0.5:
        return Role.NODE
    if name == SAVED_INDEX:
        return Role.COUNTER

    values = column.to_numpy(float)[is_known]
    moves = np.diff(values)[within[is_known][1:]]
    changes = moves[moves != 0]
    one_way = one_way_share(moves)
    is_timelike = mentions(name, TIME) and name != "T"  # which is more often a temperature
    if is_timelike and is_straight(np.sort(values)):
        return Role.TIMELIKE
    if len(changes) < 2 or one_way < ADVANCES:
        return Role.NODE
    steady = _steadiness(changes)
    if steady > STEADY and (is_timelike or not is_numeric(if_spelled(column))):
        return Role.TIMELIKE
    is_unix_time = re.fullmatch(UNIX_TIME, f"{values[0]:.0f}") and np.ptp(values) < FEW_MONTHS * values[0]
    if one_way > ONE_WAY and ((is_timelike and is_leading) or mentions(name, SURE_TIME) or is_unix_time):
        return Role.TIMELIKE
    if is_named(name, SURE_TRIAL) and plain(name) != "trial":
        return Role.NODE
    if mentions(name, COUNTER) and steady * np.mean(moves != 0) > STEADY:
        return Role.COUNTER
    if len(changes) > 3 and all(moves) and steady == 1:
        return Role.EVEN
    if is_leading and draft.options.layout == "node,time" and len(moves) > 3 and min(moves) > 0:
        return Role.UNEVEN  # It stands where the times above a row for each node would.
    if len(changes) < FEWEST_CHANGES or column.nunique() < FEWEST_VALUES or counts_blocks(column):
        return Role.NODE
    if _is_regular(values):
        if is_leading or is_straight(values):
            return Role.EVEN
        if all(moves):
            return Role.SAWTOOTH
    is_uneven = one_way > ONE_WAY and name.isdecimal() and (is_leading or draft.table.shape[1] == 2)
    return Role.UNEVEN if is_uneven else Role.NODE


def _is_flag(name: str, table: pd.DataFrame) -> bool:
    """A number that is only called a flag, or a quality, may mark a holiday or rate a night's sleep."""
    if not mentions(name, QUALITY, FLAG, "^(data )?quality$"):
        return False
    column = table[name]
    subject = re.sub(rf" ?\b({FLAG})\b ?", "", plain(name))
    is_about_another = subject in map(plain, others(table, [name]))
    is_called = mentions(name, QUALITY) or is_about_another or is_text(column) or not column.count()
    return is_called and column.nunique() <= MOST_FLAGS


def _holds_times(column: pd.Series, is_level: bool) -> bool:
    """Dates do. So do durations, unless they go up and down, as hours of sleep and lap times do."""
    if column.dtype.kind == "m":
        seconds = column.dropna().dt.total_seconds().to_numpy()
        advances = one_way_share(np.diff(seconds)) > ADVANCES or is_straight(np.sort(seconds))
        return advances or is_level or is_named(column.name, "t|hour")
    if is_text(column):
        return thinned(column).map(str).map(DATE.fullmatch).notna().mean() > 0.5
    return column.dtype.kind == "M"


def _of_index(table: pd.DataFrame, roles: Roles, levels: Names) -> Roles:
    """A DataFrame's index holds its time column: a level of times, or else the last of several numbered."""
    for level in levels:
        if (roles.get(level) == Role.TIME and plain(level) != "year") or level == "t":
            return {level: Role.INDEX}
    numbered = [level for level in levels if is_numeric(table[level])]
    if numbered and numbered[-1].startswith(UNNAMED_LEVEL):
        return {numbered[-1]: Role.COUNTER}
    # A day may label trials, as in (day, k), but not those of subjects.
    numbered.sort(
        key=lambda n: (
            mentions(n, SURE_TIME, "visit|wave"),
            mentions(n, TIME) or not mentions(n, TRIAL, SURE_TRIAL),
        )
    )
    return {numbered[-1]: Role.INDEX} if numbered and levels[1:] else {}


def _with_waves(table: pd.DataFrame, roles: Roles, free: Names) -> Roles:
    """A count that identifies each row, together with a label, is the time in whatever order the rows stand.

    Sorted by wave, a panel's individuals would otherwise seem to count time, and its waves to label trials.
    """
    labels = [name for name in table if mentions(name, TRIAL, SURE_TRIAL)][:MOST_LABELS]
    nodes = [name for name in table if mentions(name, NODE) and is_text(table[name])]  # with one value a row
    counts = (name for name in free if labels and is_numeric(table[name]))
    waves = (name for name in counts if mentions(name, TIME, WAVE) or is_blocked(table[name]))
    for wave, label in product(waves, labels):
        if (
            _may_follow(wave, label, roles)
            and not table[[wave, label, *nodes]].duplicated().any()
            and (count := table[wave].nunique()) > 1
            and count * table[label].nunique() < 2 * len(table)
            and _steadiness(np.diff(np.unique(table[wave]))) > STEADY
        ):
            return {name: roles[name] for name in others(roles, [label])} | {wave: Role.COUNTER}
    return roles


def _may_follow(wave: str, label: str, roles: Roles) -> bool:
    """Whether their names say that the one runs within the other, as visits do in a subject, not a trial."""
    if mentions(wave, TIME, "^sample$"):
        return True
    if not mentions(label, INDIVIDUAL, SUBJECT):
        return False
    # A bare "id" may number the rows of each block.
    return mentions(wave, WAVE) or not (
        mentions(wave, TRIAL, SURE_TRIAL) or (plain(label) == "id" and label in roles)
    )


def is_blocked(column: pd.Series) -> bool:
    """Whether each value has one run of rows, and the runs are a few rows long."""
    codes, values = pd.factorize(column)
    return len(values) == 1 + int(np.count_nonzero(np.diff(codes))) <= len(codes) / 2


def counts_blocks(column: pd.Series) -> bool:
    """Whether the values count up from 0 or 1, in three or more blocks of one length."""
    sizes = column.value_counts()
    return column.iloc[0] in (0, 1) and len(sizes) > 2 and sizes.nunique() == 1 and is_blocked(column)


def one_way_share(moves: np.ndarray) -> float:
    """max(rises, falls) / (rises + falls)."""
    return (1 + abs(np.sign(moves).sum()) / max(1, np.count_nonzero(moves))) / 2


def _steadiness(moves: np.ndarray) -> float:
    """The share of moves that are the usual one."""
    return np.isclose(moves, np.sort(moves)[len(moves) // 2], rtol=SAME, atol=0).mean()


def _is_regular(values: np.ndarray) -> bool:
    """Whether these advance by one step (two, if rounded) and stay equally long, or keep long to a line."""
    moves = np.diff(values)
    changes = moves[moves != 0]
    shares = pd.Series(np.round(changes / np.median(changes), 3)).value_counts(normalize=True).head(2)
    steady = min(shares[abs(shares.index - 1) < UNLIKE].sum(), _steadiness(np.diff(np.flatnonzero(moves))))
    return steady > EVEN or (len(values) > LONG and is_straight(values))
