"""Which column, or columns together, hold the time of each row."""

from collections.abc import Collection
from enum import IntEnum

import numpy as np
import pandas as pd

from effconn._util.wording import listed
from effconn.data.contents import Options
from effconn.data.counts import BIN_THEM
from effconn.data.tables import cells, dates, labels
from effconn.data.tables import vocabulary as words
from effconn.data.tables.draft import ITEM, UNNAMED_LEVEL, Draft
from effconn.data.timestamps import is_straight

AS_EVENTS = f" If each row is an event, {BIN_THEM}"
ADVANCES = 0.65  # just under 2/3: the share of its changes that go one way, in trials of three samples
# The rest are conventions.
ONE_WAY = 0.9  # that share, for a column that is taken to run one way only
STEADY = 0.6  # the share of moves that are the usual one, if a name suggests time or a count
EVEN, EVEN_IN_TWO = 0.75, 0.85  # the same with no such name; and for two moves, which rounding makes of one
TWO_MOVES = (0.6, 1.6)  # bounds on their ratio: 2 and 3 may be one step rounded, but 1 and 2 are a skip
SAME = 1e-4  # the share by which equal moves may differ, as written
FEWEST_CHANGES, FEWEST_VALUES, LONG = 10, 5, 50  # to judge uneven numbers at all; and by straightness alone


class TimeEvidence(IntEnum):
    """Why a column seems to be a time column, from the weakest reason to the strongest."""

    NONE = 0
    DOUBT = 1
    VALUES = 2
    COUNTER = 3
    TIME = 4
    SURE = 5
    INDEX = 6


def take_times(
    draft: Draft, options: Options, reserved: Collection[str]
) -> tuple[pd.Series | None, list[str]]:
    """Take the time column out of the table. Return its times, and the other columns that only count time."""
    given, kinds = draft.named("clock", options.clock), dates.spelled_out(draft.table)
    evidence = _survey(draft, [name for name in draft.table if name not in (*reserved, *given, ITEM)], kinds)
    if options.clock is False:  # With no sure time column to set aside, this makes a doubtful one a node.
        least = TimeEvidence.DOUBT if TimeEvidence.SURE in evidence.values() else TimeEvidence.COUNTER
        return None, [name for name in evidence if evidence[name] >= least]
    if not (given or evidence):
        return None, []
    if not given:
        _check_doubts(draft, evidence)
    if draft.table[(given or list(evidence))[0]].hasnans:
        draft.table = draft.table.dropna(how="all")
    columns = {name: times_in(draft, name, options.dayfirst) for name in given or evidence}
    times, used = dates.combined(columns, kinds)
    if len(used) < len(given) == 2:
        times, used = dates.subdivided(*columns.values())
    if not used:
        times = max(columns.values(), key=lambda column: _rank(column, evidence))
        times, used = dates.past_midnight(times), [times.name]
    if len(used) < len(given):
        raise ValueError(f"{listed(given)} don't make one time. Give one as clock= and the rest as trial=.")
    draft.table = draft.table.drop(columns=used)
    spare = [name for name in evidence if name not in used]
    return times, [name for name in spare if _keeps_time(draft.table[name], evidence[name])]


def _check_doubts(draft: Draft, evidence: dict[str, TimeEvidence]) -> None:
    """Refuse a doubtful column, unless there is better evidence than a count of rows, which hides trials."""
    best = max(evidence.values())
    doubtful = [name for name, why in evidence.items() if why == TimeEvidence.DOUBT]
    for name in doubtful if best <= TimeEvidence.COUNTER else ():
        if _starts_over(draft.table[name].dropna().to_numpy(float)):
            raise ValueError(
                f"Column {name!r} counts in even steps and starts over, so it may be the time column or a "
                f"node. Give clock={name!r} or clock=False."
            )
    if best == TimeEvidence.DOUBT:
        raise ValueError(
            f"Column {doubtful[0]!r} has no name and moves one way in uneven steps, so it may be the time "
            f"column or a node. Give clock={doubtful[0]!r} or clock=False."
            + AS_EVENTS
            * (draft.table.shape[1] == 2)
        )


def _rank(column: pd.Series, evidence: dict[str, TimeEvidence]) -> tuple[int | None, bool, int]:
    """Of equals, prefer a column that moves at every row; then one that restarts, as it shows the trials."""
    return evidence.get(column.name), (column != column.shift()).all(), -column.nunique()


def _survey(draft: Draft, names: list[str], kinds: dict[str, str]) -> dict[str, TimeEvidence]:
    """The evidence for each column that has any."""
    evidence, is_leading, measured = {}, True, _measurements(draft.table)
    within = np.ones(len(draft.table) - 1, bool)  # whether each row is in the same trial as the one before
    for name in draft.table:
        if name in measured and not is_leading:
            continue
        column = draft.table[name]
        if name in names and name not in measured:
            if column.dtype == object:
                column = draft.table[name] = dates.as_durations(column)
            has_long_trials = 2 * within.sum() >= len(within)
            evidence[name] = _judge(draft, column, is_leading, within if has_long_trials else None)
        is_label = is_leading and not evidence.get(name) and labels.is_blocked(column)
        if is_label or words.is_named(name, words.SURE_TRIAL):
            within &= np.diff(pd.factorize(column)[0]) == 0
        if name in names:
            is_leading = is_label or (is_leading and not evidence.get(name) and column.dtype == object)
    found = [name for name, why in evidence.items() if why]
    if kinds or any(draft.table[name].dtype.kind in "OM" or words.plain(name) == "year" for name in found):
        for name in names:
            kind = words.plain(name)
            if name in kinds or (kind in dates.LARGEST and dates.is_calendar_part(draft.table[name], kind)):
                evidence[name] = max(evidence.get(name, TimeEvidence.NONE), TimeEvidence.TIME)
    evidence |= _of_index(draft, evidence, names)
    return {name: why for name, why in evidence.items() if why}


def _measurements(table: pd.DataFrame) -> set[str]:
    """Columns of numbers that rise about as often as they fall, and whose names suggest no role.

    That is nearly all of a wide table, so they are set aside together.
    """
    numbers = table.select_dtypes(["number", "bool"], exclude=["timedelta", "complex"])
    with np.errstate(invalid="ignore"):
        moves = np.diff(numbers.to_numpy(float), axis=0)
    suggestive = f"{words.TIME}|{words.COUNTER}|{words.SURE_TRIAL}"
    undirected = numbers.columns[_one_way_share(moves) < ADVANCES]
    return {name for name in undirected if not words.mentions(name, suggestive)}


def _of_index(draft: Draft, evidence: dict[str, TimeEvidence], names: list[str]) -> dict[str, TimeEvidence]:
    """A DataFrame's index holds its time column: a level of times, or else the last of several numbered."""
    levels = [level for level in draft.levels if level in names]
    for level in levels:
        if (evidence.get(level) == TimeEvidence.SURE and words.plain(level) != "year") or level == "t":
            return {level: TimeEvidence.INDEX}
    numbered = [level for level in levels if draft.table[level].dtype.kind in "iuf"]
    if numbered and numbered[-1].startswith(UNNAMED_LEVEL):
        return {numbered[-1]: TimeEvidence.COUNTER}
    timelike = [level for level in numbered if words.mentions(level, f"{words.TIME}|sample|visit|wave")]
    # A day may label trials, as in (day, k), but not those of subjects.
    labelling = f"{words.TRIAL}|{words.SURE_TRIAL}"
    if timelike[-1:] != numbered[-1:] and not words.mentions(numbered[-1], labelling):
        timelike = [level for level in timelike if words.mentions(level, f"{words.SURE_TIME}|visit|wave")]
    return dict.fromkeys((timelike or numbered)[-1:] if len(draft.levels) > 1 else [], TimeEvidence.INDEX)


def _judge(draft: Draft, column: pd.Series, is_leading: bool, within: np.ndarray | None) -> TimeEvidence:
    """The evidence for one column, which `is_leading` if only labels come before it."""
    name = str(column.name)
    if column.dtype == object and cells.is_mostly_numbers(column, draft.decimal):
        column = cells.numbers(column, draft.decimal)
    if words.is_named(name, words.SURE_TIME) or column.dtype.kind == "M":
        is_sure = column.count() > 0
    elif column.dtype.kind == "m":  # Hours of sleep and lap times go up and down.
        seconds = column.dropna().dt.total_seconds().to_numpy()
        is_called = name in draft.levels or words.is_named(name, "t|hour")
        is_sure = is_called or _one_way_share(np.diff(seconds)) > ADVANCES or is_straight(np.sort(seconds))
    elif column.dtype == object:
        some = cells.thinned(column.dropna(), 50).map(str)
        is_sure = some.map(cells.DATE.fullmatch).count() > len(some) / 2 and column.count() > len(column) / 2
    elif column.dtype.kind == "c":
        is_sure = False
    else:
        return _judge_numbers(column, is_leading, within)
    return TimeEvidence.SURE if is_sure else TimeEvidence.NONE


def _judge_numbers(column: pd.Series, is_leading: bool, within: np.ndarray | None) -> TimeEvidence:
    name, values = str(column.name), column.to_numpy(float)
    is_finite = np.isfinite(values)
    values = values[is_finite]
    moves = np.diff(values)[slice(None) if within is None or not is_finite.all() else within]
    changes = moves[moves != 0]
    if name == words.SAVED_INDEX:
        return TimeEvidence.COUNTER
    if len(changes) < 2 or len(values) < len(column) / 2:
        return TimeEvidence.NONE
    one_way = _one_way_share(changes) > ONE_WAY
    if words.mentions(name, words.TIME) and name != "T":  # which is more often a temperature
        leads_on = one_way and (is_leading or words.mentions(name, words.SURE_TIME))
        if _steadiness(changes) > STEADY or leads_on or is_straight(np.sort(values)):
            return TimeEvidence.TIME
    if _is_unix_time(values):
        return TimeEvidence.TIME
    if words.is_named(name, words.SURE_TRIAL) and words.plain(name) != "trial":
        return TimeEvidence.NONE
    is_counting = len(changes) > len(moves) / 2 and _steadiness(moves) > STEADY
    if is_counting and words.mentions(name, words.COUNTER):
        return TimeEvidence.COUNTER
    if len(changes) == len(moves) > 3 and _steadiness(moves) == 1:
        return TimeEvidence.VALUES
    if (
        len(changes) < FEWEST_CHANGES
        or len(np.unique(values)) < FEWEST_VALUES
        or labels.counts_blocks(column)
    ):
        return TimeEvidence.NONE
    if _is_regular(values) and (is_leading or is_straight(values)):
        return TimeEvidence.VALUES
    is_doubtful = (is_leading and one_way and name.isdecimal()) or _starts_over(values)
    return TimeEvidence.DOUBT if is_doubtful else TimeEvidence.NONE


def _one_way_share(moves: np.ndarray) -> np.ndarray:
    """max(rises, falls) / (rises + falls), down each column; NaN for one that never changes."""
    rises, falls = np.count_nonzero(moves > 0, axis=0), np.count_nonzero(moves < 0, axis=0)
    with np.errstate(invalid="ignore"):
        return np.maximum(rises, falls) / (rises + falls)


def _is_unix_time(values: np.ndarray) -> bool:
    """Whether these only rise, as seconds since 1970, or finer units, do in a few months of 2001-2039."""
    seconds = values[0] / 1000.0 ** np.arange(4)
    is_recent = ((seconds > 1e9) & (seconds < 2.2e9)).any() and np.ptp(values) < 0.005 * values[0]
    return bool(is_recent and (np.diff(values) >= 0).all())


def _starts_over(values: np.ndarray) -> bool:
    """Whether these move at every row by one step, apart from skips, and jump back to where they began."""
    moves = np.diff(values)
    moves = moves * np.sign(np.median(moves))
    back = np.flatnonzero(moves < 0)
    if not len(back) or not moves.all() or not _is_regular(values):
        return False
    return bool((values[back + 1] == values[0]).all() or (values[back] == values[-1]).all())


def _is_regular(values: np.ndarray) -> bool:
    """Whether these advance by one step (two, if rounded) and stay equally long, or keep long to a line."""
    moves = np.diff(values)
    changes, stays = moves[moves != 0], np.diff(np.flatnonzero(moves))
    shares = pd.Series((changes / np.abs(changes).min()).round(3)).value_counts(normalize=True, sort=False)
    usual = shares.sort_values(ascending=False, kind="stable").head(2)
    is_rounded = usual.sum() > EVEN_IN_TWO and TWO_MOVES[0] < usual.index[-1] / usual.index[0] < TWO_MOVES[1]
    is_even = (usual.iloc[0] > EVEN or is_rounded) and _steadiness(stays) > EVEN
    return bool(is_even) or (len(values) > LONG and is_straight(values))


def times_in(draft: Draft, name: str, dayfirst: bool | None) -> pd.Series:
    column = draft.table[name]
    if column.dtype != object:
        may_spell_dates = words.mentions(name, f"{words.SURE_TIME}|month|day|period")
        return dates.from_digits(column) if may_spell_dates else column
    if cells.is_mostly_numbers(column, draft.decimal):
        raise draft.stray_word(name)
    return dates.from_words(draft, name, dayfirst)


def _keeps_time(column: pd.Series, evidence: TimeEvidence) -> bool:
    """Whether a column beside the time column advances as time does, which a node named "day" would not."""
    if column.dtype.kind not in "iuf":
        return True
    moves = np.diff(column.dropna().to_numpy(float))
    changes = moves[moves != 0]
    if evidence <= TimeEvidence.VALUES:
        return len(changes) > 0 and _steadiness(moves) == 1
    is_stepping = len(changes) > len(moves) / 2 or not (changes % 1).any()
    return len(changes) < 3 or (is_stepping and bool(_one_way_share(changes) > ADVANCES))


def _steadiness(moves: np.ndarray) -> float:
    """The share of moves that are the usual one."""
    usual = np.sort(moves)[len(moves) // 2]
    return float(np.mean(np.abs(moves - usual) <= SAME * abs(usual)))
