"""Which columns label the rows: by trial, or by node in a table that has one value a row."""

import numpy as np
import pandas as pd

from effconn._util.wording import listed
from effconn.data.names import Names, others
from effconn.reading import limits
from effconn.reading.tables.cells import is_numeric, is_text
from effconn.reading.tables.draft import ITEM, UNNAMED_LEVEL, Draft
from effconn.reading.tables.roles import counts_blocks, is_blocked
from effconn.reading.tables.vocabulary import (
    CALENDAR,
    INDIVIDUAL,
    NODE,
    SURE_TRIAL,
    TIME,
    TRIAL,
    is_named,
    mentions,
)

# Conventions, which leave room for ragged trials and missing rows.
DISTINCT = 0.7  # the most values that a label may have, as a share of the rows
RESTARTS = 0.9  # the share of a label's changes at which the times must go back
FEWEST_SHARED, UNEQUAL = 4, 1.4  # times that the series must share; how far one may exceed its share of rows


def take_labels(draft: Draft, spare: Names) -> tuple[pd.Series, pd.DataFrame]:
    """Take the labels and the `spare` time columns out of the table. Return each row's trial and label."""
    options = draft.options
    given = [ITEM, *draft.trial]
    spread = draft.names_from
    known = list(dict.fromkeys(_take_levels(draft, given + spread) + draft.trial + spread))
    found = _find(draft, known, spare)
    draft.leave_out(others(spare, found), "like a time column, not a node")
    alike = [
        name
        for name in others(draft.table, found)
        if mentions(name, TRIAL, SURE_TRIAL) and draft.table[name].nunique() < 2
    ]
    draft.leave_out(alike, "a label that tells no rows apart")
    if options.names_from is None and options.reserved.isdisjoint(draft.table):
        spread = _node_label(draft.table, found, [n for n in found if n in given or is_named(n, SURE_TRIAL)])
    for name in spread:
        draft.leave_out(others(_described_by(draft.table, name), known), f"the same for each {name!r}")
    if options.trial is not None:
        draft.leave_out(others(found, given + spread), "a label that trial= doesn't name")
    labels = [name for name in others(found, spread) if name in draft.table]
    draft.check_filled(labels + spread)
    draft.check_spelling(others(labels + spread, known), "trial")
    trials = numbered(draft.table, *labels)
    runs = trials.diff().ne(0).cumsum()
    if draft.times is None and not spread and runs.max() <= len(runs) / 2:
        trials = runs  # With no time column to join them, a label that comes back begins a new trial.
    if guessed := others(labels, draft.levels):
        draft.notes.append(f"Trials are told apart by {' and '.join(map(repr, guessed))}.")
    written = draft.table[others(labels, [ITEM])]
    draft.take(labels)
    if spread:
        _spread(draft, spread[0], trials)
    return trials, written


def numbered(table: pd.DataFrame, *labels: str | pd.Series) -> pd.Series:
    """0, 1, ... for each combination of these labels, in order of first appearance."""
    return table.groupby([np.zeros(len(table)), *labels], sort=False, dropna=False).ngroup()


def _take_levels(draft: Draft, given: Names) -> Names:
    """The levels of a DataFrame's index that label trials. Those that only name rows are dropped.

    So are those that only say where in the calendar a time lies, unless they tell equal times apart.
    """
    levels = [level for level in draft.levels if level in draft.table]
    idle = [level for level in levels if draft.table[level].is_unique]
    if draft.times is not None:
        dated = draft.table[[level for level in levels if is_named(level, CALENDAR)]]
        idle += [level for level, values in dated.items() if values.groupby(draft.times).nunique().max() == 1]
    # If the time column is elsewhere, the last may only count rows.
    if (
        levels
        and levels == draft.levels
        and (levels[-1].startswith(UNNAMED_LEVEL) or numbered(draft.table, *levels).is_unique)
    ):
        idle += levels[-1:]
    draft.take(idle := others(idle, given))
    return others(levels, idle)


def _find(draft: Draft, known: Names, spare: Names) -> Names:
    """The known labels, and the other columns that label series rather than vary within them."""
    table = draft.table
    times = draft.times
    free = others(table, draft.options.reserved.union(known))
    sure = [name for name in free if is_named(name, SURE_TRIAL)]
    for name in known + sure:
        if table[name].isna().mean() > 0.5:
            table[name] = table[name].ffill()  # Merged cells label a block once.
    found = known + [name for name in sure if _may_label(table[name])]
    before = numbered(table, *found)
    shares_times = times is not None and not numbered(table, before, times).is_unique
    for name in others(free, found):
        column = table[name]
        is_first = name == table.columns[0]
        is_likely = (is_text(column) and name not in spare) or mentions(name, TRIAL)
        if not ((is_likely or shares_times or is_first) and _may_label(column)):
            continue
        after = numbered(table, before, name)
        if is_blocked(after) and is_likely:
            is_label = any(after)
        elif times is None:
            is_label = is_first and counts_blocks(column)
        else:
            fewest = 2 if mentions(name, INDIVIDUAL) else FEWEST_SHARED
            is_label = (
                shares_times and after.max() > before.max() and _tells_apart(before, after, times, fewest)
            )
            # Labels that take turns could be the seasons of a year, or the shifts of a day.
            counts_up = is_numeric(column) and column.max() - column.min() + 1 == column.nunique()
            may_divide = mentions(name, TIME, "season|q|half|shift") or (
                counts_up and not mentions(name, TRIAL, NODE)
            )
            if is_label and may_divide and not is_blocked(after):
                raise ValueError(
                    f"Column {name!r} may divide each time into parts, or tell series apart. If it numbers "
                    f"the parts, give clock={[times.name, name]}; otherwise trial={name!r}."
                )
        if is_label:
            found = [*found, name]
            before = after
    return found


def _may_label(column: pd.Series) -> bool:
    is_measured = column.dtype.kind in "cm" or (is_numeric(column) and np.mean(column % 1 != 0) > 0.5)
    return not is_measured and column.notna().mean() > 0.5 and column.nunique() <= DISTINCT * len(column)


def _tells_apart(before: pd.Series, after: pd.Series, times: pd.Series, fewest: int) -> bool:
    """Whether finer labels sort the rows that share a time into series that each keep their own time."""
    moves = np.sign(np.diff(times.rank(na_option="top")))
    restarts = moves * moves.sum() < 0
    changes = np.diff(after) != 0
    if is_blocked(after) and restarts[changes].mean() > RESTARTS:
        return changes.sum() > 1 or changes[restarts].all()  # A node may well switch once.
    # Otherwise each label must come equally often at each time, as no node would.
    sharing, apart = (times.groupby([labels, times]).size() for labels in (before, after))
    series = after.nunique() / before.nunique()
    return len(sharing) >= fewest and apart.min() == apart.max() <= UNEQUAL * sharing.max() / series


def _node_label(table: pd.DataFrame, labels: Names, sure: Names) -> Names:
    """The label that names the nodes, if taking it for a trial would leave only one node that varies."""
    splitting = [name for name in labels if any(numbered(table, *sure, name) != numbered(table, *sure))]
    splitting.sort(key=lambda name: (not mentions(name, NODE), mentions(name, TRIAL), -table[name].nunique()))
    return [name for name in splitting[:1] if len(others(table, labels + _described_by(table, name))) == 1]


def _described_by(table: pd.DataFrame, name: str) -> Names:
    """The other columns, such as a unit, that have at most one value for each value of this one."""
    firsts = table.groupby(name).transform("first")
    return [other for other in firsts if (firsts[other].eq(table[other]) | table[other].isna()).all()]


def _spread(draft: Draft, name: str, trials: pd.Series) -> None:
    """Give each value of this column a column of its own. A sample keeps the number of its first row."""
    nodes = draft.table.pop(name).map(str)
    values = draft.table
    if values.shape[1] != 1:
        raise ValueError(
            f"With names_from={name!r}, one column must hold the values, not {listed(list(values))}."
        )
    times = nodes.groupby([trials, nodes]).cumcount() if draft.times is None else draft.times
    samples = nodes.index.to_series().groupby([trials, times], dropna=False).transform("first")
    draft.refuse(
        nodes,
        numbered(values, samples, nodes).duplicated(),
        "gives {cell!r} a second value for one time at {place}. "
        "Give trial= for a column that tells them apart.",
    )
    limits.check_grown(samples.nunique() * nodes.nunique(), len(nodes))
    draft.notes.append(f"Each value of {name!r} is a node, with its series in {values.columns[0]!r}.")
    draft.table = values.set_index([samples, nodes]).iloc[:, 0].unstack()[nodes.unique()]
