"""The one place that decides which of a table's columns is the time column, a label or a node.

A file and a DataFrame each become a `Draft`, whose `cells` are typed. `roles` says what each column looks
like; `clock` and `labels` take out those that are not nodes; `nodes` checks the rest; and `timestamps` puts the
rows in place.
"""

from typing import Any

import numpy as np
import pandas as pd

from effconn.data.contents import Contents
from effconn.reading.tables.counts import BIN_THEM
from effconn.data.options import FOLDS
from effconn.data.plain import own_copy, places_of
from effconn.reading import limits
from effconn.reading.tables import dates, events, gaps, nodes
from effconn.reading.tables.clock import take_times
from effconn.reading.tables.draft import Draft
from effconn.reading.tables.folded import unfold
from effconn.reading.tables.labels import take_labels
from effconn.reading.tables.roles import Role, survey
from effconn.reading.tables.timestamps import Placement, arrange

UNEVEN = (
    "Resample to regular steps, or give trial= for a column that tells series apart, clock=False to take "
    "the rows as evenly spaced, or nodes= if this column is a node."
)
EVENT_COLUMNS = 4  # the most that a list of events is expected to have: trial, site, unit and time


def decide(draft: Draft) -> Contents:
    options, given = draft.options, draft.table
    if options.bin_events is not None:
        return events.as_counts(draft)
    parts = dates.parts_in(draft.table)
    roles = survey(draft, parts)
    draft.leave_out([name for name in roles if roles[name] == Role.FLAG], "a quality flag, not a node")
    times, spare = take_times(draft, roles, parts)
    if times is None and options.clock is None and options.axes is None and draft.table.size:
        nodes.check_rows_are_samples(draft)
        events.check_rows_are_no_events(draft.table)
    if options.nodes is None or options.layout in FOLDS:
        times = unfold(draft, times)
    trials, written = take_labels(draft, times, spare)
    may_list_events = given.shape[1] <= EVENT_COLUMNS and draft.table.select_dtypes("floating").empty
    if options.nodes is not None:
        draft.table = draft.table.iloc[:, places_of(options.nodes, list(draft.table))]
    placement = _place_rows(draft, times, trials, f"{UNEVEN} If each row is an event, {BIN_THEM}" if may_list_events else UNEVEN)

    symbols = nodes.to_numbers(draft)
    names, rows, samples = tuple(draft.table), draft.table.index, sum(placement.lengths)
    values = own_copy(draft.table.to_numpy(), names, lambda row: draft.place(rows[row]))
    if options.missing is not False and not options.codes:
        draft.notes += gaps.mask_codes(values, names)
    if not np.array_equal(placement.slots, np.arange(samples)):
        limits.check_grown(samples * len(names), values.size)
        values, rest = np.full((samples, len(names)), np.nan, order="F"), values
        values[placement.slots] = rest

    guesses, notes = tuple(draft.notes), (*draft.notes, *placement.notes)
    if times is not None:
        if times.name == "sample" in draft.levels and len(placement.notes) == 1:  # as `to_frame` counts them
            times, notes = None, guesses
        else:
            guesses = guesses if times.name in draft.levels or times.dtype.kind in "mM" else notes  # It may be a node.
            times = times.loc[rows].set_axis(placement.slots).reindex(range(samples))
    labels, slots = _labels(written, rows, placement), placement.slots if rows.equals(given.index) else None
    step = draft.step or placement.step
    return Contents(values, names, placement.lengths, symbols, notes, guesses, step, times, labels, slots)


def _place_rows(draft: Draft, times: pd.Series | None, trials: pd.Series, remedy: str) -> Placement:
    """A row with no number is a gap if it lies on a step. If not, it is no sample, such as a logger's event."""
    rows = draft.table.index
    try:
        return arrange(None if times is None else times.loc[rows], trials.loc[rows].to_numpy(), draft.place, remedy)
    except ValueError:
        is_sample = draft.table.select_dtypes("number").notna().any(axis=1)
        if is_sample.nunique() == 1:
            raise
    draft.table = draft.table[is_sample]
    draft.notes.append(f"Left out {sum(~is_sample):,} row(s) with no values, such as {draft.place(is_sample.idxmin())}.")
    return _place_rows(draft, times, trials, remedy)


def _labels(written: pd.DataFrame, rows: pd.Index, placement: Placement) -> tuple[Any, ...]:
    """What is written on the first row of each trial: one value, or a tuple of several."""
    firsts = pd.Index(placement.slots).get_indexer(np.cumsum(placement.lengths) - placement.lengths)
    labels = written.loc[rows[firsts]].itertuples(index=False, name=None)
    return tuple(label if len(label) > 1 else label[0] for label in labels if label)
