"""The one place that decides which of a table's columns is the time column, a label or a node.

A file and a DataFrame each become a `Draft`, whose `cells` are typed. `roles` says what each column looks
like. `clock` takes out the time column, which `dates` reads and `parts` may join from several, and `labels`
takes out the labels. `nodes` checks the rest, and `timestamps` puts the rows in place.
"""

import numpy as np
import pandas as pd

from effconn.data.contents import Contents
from effconn.data.names import places_of
from effconn.data.options import FOLDS
from effconn.data.plain import check_time_runs_down, own_copy
from effconn.reading import limits
from effconn.reading.tables import events, gaps, nodes
from effconn.reading.tables.cells import is_numeric, is_value
from effconn.reading.tables.clock import take_times
from effconn.reading.tables.draft import Draft
from effconn.reading.tables.folded import unfold
from effconn.reading.tables.labels import take_labels
from effconn.reading.tables.timestamps import Placement, arrange

FEWEST_ROWS = 5  # a convention: fewer may look like times by chance


def decide(draft: Draft) -> Contents:
    options = draft.options
    given = draft.table.index
    if options.bin_events is not None:
        return events.as_counts(draft)
    spare = take_times(draft)
    is_open = options.clock is None and not options.axes  # whether rows may be nodes
    if is_open and draft.times is None:
        nodes.check_rows_are_samples(draft)
    if options.nodes is None or options.layout in FOLDS:
        unfold(draft)
    trials, labels = take_labels(draft, spare)
    if options.nodes is not None:
        draft.table = draft.table.iloc[:, places_of(options.nodes, list(draft.table))]
    slots, starts, remarks, step = _place_rows(draft, trials)

    symbols = nodes.to_numbers(draft)
    times, names, rows = draft.times, tuple(draft.table), draft.table.index
    samples = range(slots.max() + 1)
    lengths = tuple(np.diff([*starts, len(samples)]).tolist())
    values = own_copy(draft.table.to_numpy(), names, lambda row: draft.place(rows[row]))
    if options.missing is not False and not options.codes:
        draft.notes += gaps.mask_codes(values, names)
    if is_open and all(map(is_value, names[1:])) and (times is None or len(rows) < FEWEST_ROWS):
        check_time_runs_down(values[: lengths[0]], is_wary=draft.is_wary)
    limits.check_grown(len(samples) * len(names), values.size)
    values = pd.DataFrame(values, slots, copy=False).reindex(samples).to_numpy()

    if times is not None and times.name == "sample" in draft.levels and len(remarks) == 1:
        times, remarks = None, ()  # It only counts the rows, as `to_frame` does.
    guesses = tuple(draft.notes)
    notes = (*draft.notes, *remarks)
    if times is not None:
        if is_numeric(times) and times.name not in draft.levels:  # It may be a node.
            guesses = notes
        times = times[rows].set_axis(slots).reindex(samples)
    # A trial's label is what is written on its first row: one value, or a tuple of several.
    firsts = tuple(labels.loc[starts.index].set_index(list(labels)).index) if labels.size else ()
    moved = slots.to_numpy() if rows.equals(given) else None
    return Contents(values, names, lengths, symbols, notes, guesses, step, times, firsts, moved)


def _place_rows(draft: Draft, trials: pd.Series) -> Placement:
    """A row with no number is a gap if it lies on a step. If not, it is an event, as loggers write."""
    table = draft.table
    try:
        return arrange(draft.times, trials[table.index], draft.place)
    except ValueError:
        is_sample = table.select_dtypes("number").notna().any(axis=1)
        if is_sample.nunique() == 1:
            raise
    draft.table = table[is_sample]
    draft.notes.append(
        f"Left out {sum(~is_sample):,} row(s) with no values, such as {draft.place(is_sample.idxmin())}."
    )
    return _place_rows(draft, trials)
