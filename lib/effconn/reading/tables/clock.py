"""The time of each row, from the column or columns with the best claim to hold it."""

import numpy as np
import pandas as pd

from effconn._util.wording import listed
from effconn.data.names import Names, others
from effconn.reading.tables.cells import is_numeric
from effconn.reading.tables.counts import BIN_THEM
from effconn.reading.tables.dates import from_parts, times_in
from effconn.reading.tables.draft import Draft
from effconn.reading.tables.labels import numbered
from effconn.reading.tables.parts import calendar, parts_in
from effconn.reading.tables.roles import ADVANCES, Role, Roles, one_way_share, survey
from effconn.reading.tables.timestamps import DAY
from effconn.reading.tables.vocabulary import is_named

DIVIDED = "frame|tick|hour|minute|second"  # spans that are counted in parts, and are too short for trials
DOUBTS = {
    Role.UNEVEN: "Column {0!r} only rises or falls, in uneven steps. If it is a node, give clock=False. "
    f"If it holds times, name it with clock=. If each row is an event, {BIN_THEM}",
    Role.SAWTOOTH: "Column {0!r} counts in even steps and starts over, or skips, so it may be the time "
    "column or a node. Give clock={0!r} or clock=False.",
}


def take_times(draft: Draft) -> Names:
    """Move the time column, if any, to `draft.times`. Return the other columns that only count time."""
    parts = parts_in(draft.table)
    roles = survey(draft, parts)
    if draft.options.clock is False:  # With no sure time column to set aside, a doubtful one is a node.
        return [name for name in roles if roles[name] >= Role.COUNTER or Role.TIME in roles.values()]
    columns = pd.DataFrame({name: times_in(draft, name) for name in draft.clock or roles})
    dated = calendar(columns, parts)
    names = draft.clock or (
        list(dated) if any(columns[list(dated)].nunique() > 1) else _choose(columns, roles)
    )
    if not names:
        return list(roles)
    used = columns[names]
    times = from_parts(used.rename(columns=dated)) if len(dated) == len(names) > 1 else _divided(used)
    draft.take(names)
    if times.hasnans:  # Rows that hold nothing at all
        draft.table = draft.table[times.notna() | draft.table.notna().any(axis=1)]
    draft.times = times[draft.table.index].rename(" + ".join(names))
    return [name for name in others(roles, names) if _keeps_time(draft.table[name], roles[name])]


def _choose(columns: pd.DataFrame, roles: Roles) -> Names:
    """The column of the highest role, after any that it divides."""
    # What is left of dates says when the table was made. Of equals, prefer a column that moves at every row;
    # then one that restarts, as it shows the trials.
    counts = columns.nunique()
    stays = columns.eq(columns.shift()).any()
    moving = [name for name in columns if counts[name] > 1 and columns[name].dtype.kind != "M"]
    moving.sort(key=lambda name: (-roles[name], stays[name], counts[name]))
    for name in moving:
        pair = [name, moving[0]]
        role = roles[name]
        best = roles[moving[0]]
        # A count of rows doesn't settle it for a column that starts over, as it hides trials.
        if best == Role.UNEVEN or (role == Role.SAWTOOTH and best <= Role.COUNTER):
            raise ValueError(DOUBTS[role].format(name))
        if (
            role == best
            and is_named(name, DIVIDED)
            and numbered(columns, *pair).nunique() > max(counts[pair])
        ):
            return pair
    return moving[:1]


def _divided(columns: pd.DataFrame) -> pd.Series:
    """One time from a day or a number, and any count of its equal parts."""
    whole, *parts = map(columns.get, columns)
    if parts[1:] or (parts and whole.dtype.kind == "m"):
        raise ValueError(
            f"{listed(list(columns))} don't make one time. Give one as clock= and the rest as trial=."
        )
    for part in parts:
        share = (part.rank(method="dense") - 1) / part.nunique()
        whole = whole + (pd.to_timedelta(share, "D") if whole.dtype.kind == "M" else share)
    if whole.dtype.kind == "m" and all((seconds := whole.dt.total_seconds()) < DAY):
        # Times of day that come with no date run on where they pass midnight.
        return whole + pd.to_timedelta((np.unwrap(seconds, period=DAY) - seconds).round(), "s")
    return whole


def _keeps_time(column: pd.Series, role: Role) -> bool:
    """Whether a column beside the time column advances as time does, which a node named "day" would not."""
    if not is_numeric(column) or is_named(column.name, "year|quarter|month"):
        return True
    moves = np.diff(column.dropna().to_numpy(float))
    if role <= Role.EVEN:
        return role == Role.EVEN and all(moves)
    is_switch = set(column.dropna()) == {0, 1}
    return not is_switch and (int(np.count_nonzero(moves)) < 3 or one_way_share(moves) > ADVANCES)
