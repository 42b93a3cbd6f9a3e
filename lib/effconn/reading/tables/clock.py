"""The time of each row, from the column or columns with the best claim to hold it."""

import numpy as np
import pandas as pd

from effconn.reading.tables.counts import BIN_THEM
from effconn.reading.tables import dates
from effconn.reading.tables.cells import is_numeric
from effconn.reading.tables.draft import Draft
from effconn.reading.tables.roles import ADVANCES, Role, Roles, one_way_share, starts_over, steadiness
from effconn.reading.tables.timestamps import group_numbers
from effconn.reading.tables.vocabulary import is_named

DIVIDED = "frame|tick|hour|minute|second"  # spans that are counted in parts, and are too short for trials


def take_times(draft: Draft, roles: Roles, parts: dict[str, str]) -> tuple[pd.Series | None, list[str]]:
    """Take the time column out of the table. Return its times, and the other columns that only count time."""
    given, found = draft.named("clock"), [name for name in draft.table if roles.get(name, 0) >= Role.DOUBT]
    if draft.options.clock is False:  # With no sure time column to set aside, a doubtful one is a node.
        least = Role.DOUBT if Role.TIME in roles.values() else Role.COUNTER
        return None, [name for name in found if roles[name] >= least]
    columns = {name: dates.times_in(draft, name) for name in given or found}
    used = list(columns.values()) if given else _choose(columns, roles, parts)
    if not used:
        return None, found
    if not given:
        _check_doubts(draft, roles, max(roles[own.name] for own in used))
    times = dates.joined(used, parts)
    draft.take([own.name for own in used])
    spare = [name for name in found if name in draft.table and _keeps_time(draft.table[name], roles[name])]
    if times.hasnans:  # Rows that hold nothing at all
        draft.table = draft.table[times.notna() | draft.table.notna().any(axis=1)]
    return times.loc[draft.table.index], spare


def _choose(columns: dict[str, pd.Series], roles: Roles, parts: dict[str, str]) -> list[pd.Series]:
    """A date with its parts; or else the column of the highest role, after any that it divides."""
    if calendar := dates.calendar(list(columns.values()), parts):
        return calendar
    # What is left of dates says when the table was made. Of equals, prefer a column that moves at every row;
    # then one that restarts, as it shows the trials.
    moving = [own for own in columns.values() if own.nunique() > 1 and own.dtype.kind != "M"]
    moving.sort(key=lambda own: (-roles[own.name], (own == own.shift()).any(), own.nunique()))
    for coarse in moving[1:]:
        pairs = group_numbers([coarse, moving[0]]).max()
        is_divided = is_named(coarse.name, DIVIDED) and pairs > max(coarse.nunique(), moving[0].nunique())
        if is_divided and roles[coarse.name] == roles[moving[0].name]:
            return [coarse, moving[0]]
    return moving[:1]


def _check_doubts(draft: Draft, roles: Roles, best: Role) -> None:
    """Refuse a doubtful column, unless there is better evidence than a count of rows, which hides trials."""
    for name in [name for name, role in roles.items() if role == Role.DOUBT and best <= Role.COUNTER]:
        restarts = starts_over(draft.table[name].dropna().to_numpy(float))
        if restarts or best == Role.DOUBT:
            how = "counts in even steps and starts over" if restarts else "moves one way in uneven steps"
            raise ValueError(
                f"Column {name!r} {how}, so it may be the time column or a node. Give clock={name!r} or "
                "clock=False." + f" If each row is an event, {BIN_THEM}" * (draft.table.shape[1] == 2)
            )


def _keeps_time(column: pd.Series, role: Role) -> bool:
    """Whether a column beside the time column advances as time does, which a node named "day" would not."""
    if not is_numeric(column):
        return True
    moves = np.diff(column.dropna().to_numpy(float))
    changes = moves[moves != 0]
    if role <= Role.EVEN:
        return len(changes) > 0 and steadiness(moves) == 1
    is_stepping = len(changes) > len(moves) / 2 or not (changes % 1).any()
    return len(changes) < 3 or (is_stepping and one_way_share(changes) > ADVANCES)
