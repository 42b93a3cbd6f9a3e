"""From data in memory to the contents of a Recording: arrays as they are, and all else as a table."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from effconn.data import axes, containers, tables
from effconn.data.contents import Contents, Options, own_copy, row_in
from effconn.data.names import as_names
from effconn.data.scalp import scalp_of
from effconn.data.tables import cells
from effconn.data.tables.draft import Draft, draft_of
from effconn.data.tables.nodes import check_finite


def contents_of(data: Any, options: Options) -> Contents:
    if isinstance(data, Draft):
        return tables.decide(data, options)
    if isinstance(data, str) or hasattr(data, "__fspath__"):
        raise ValueError(f"Expected data, not the path {str(data)!r}. Open it with effconn.read.")
    if containers.is_known(data):
        draft = containers.as_draft(data, options)
        nodes = [name for name in draft.table if name not in draft.levels]
        contents = tables.decide(draft, options._replace(axes="time,node", keep=nodes))
        return contents._replace(scalp=scalp_of(data)) if hasattr(data, "ch_names") else contents
    trials = _trials(data, None if options.is_folded else options.order)
    is_plain = all(isinstance(trial, np.ndarray) and trial.shape[1] == trials[0].shape[1] for trial in trials)
    is_unnamed = is_plain or all(map(str.isdecimal, as_names(pd.DataFrame(trials[0]).columns)))
    if is_unnamed and options.axes is None:
        longest = np.asarray(max(trials, key=len))
        if longest.dtype.kind in "biuf" and options.bin_events is None:
            axes.check_time_runs_down(own_copy(longest[: longest.shape[1]]), len(trials) * _is_cube(data))
    if not is_plain or options.needs_table or options.is_folded:
        return tables.decide(draft_of([pd.DataFrame(trial) for trial in trials]), options)
    values, lengths = trials[0] if len(trials) == 1 else np.concatenate(trials), tuple(map(len, trials))
    contents = Contents(values, tuple(as_names(range(values.shape[1]))), lengths, {}).only(options.nodes)
    contents = contents._replace(values=own_copy(contents.values))
    check_finite(contents.values, contents.names, partial(row_in, lengths))
    return contents


def _trials(data: Any, order: list[str] | None) -> list[np.ndarray | pd.DataFrame]:
    """Each trial as a (time, node) table. Arrays of numbers skip pandas, for speed."""
    is_list = isinstance(data, list | tuple) and len(data) > 0
    if is_list and all(isinstance(item, pd.Series) and not _is_row(item) for item in data):
        return [pd.concat(data, axis=1, sort=False)]
    if is_list and not _is_cube(data) and len(np.shape(data[0])) == 2:
        inner = order[1:] if order and order[0] == "trial" else order
        return [_table(trial, inner) for trial in data]
    if _is_cube(data):
        return [_table(trial, None) for trial in (axes.in_order(data, order) if order else data)]
    if is_list and np.ndim(data[0]) == 1 and len({np.size(item) for item in data}) > 1:
        raise ValueError(
            "The rows have different lengths. If each lists a unit's events, use effconn.bin_events. "
            "If each is a trial of one node, make it a column."
        )
    return [_table(data, order)]


def _table(trial: Any, order: list[str] | None) -> np.ndarray | pd.DataFrame:
    for conversion in ("to_pandas", "toarray"):  # Polars and Arrow; SciPy's sparse arrays
        trial = getattr(trial, conversion)() if hasattr(type(trial), conversion) else trial
    if not isinstance(trial, dict) and np.ndim(trial) not in (1, 2):
        raise ValueError(f"A trial must be a (time, node) table, not one of shape {np.shape(trial)}.")
    if isinstance(trial, dict):
        if any(np.ndim(column) > 1 for column in trial.values() if hasattr(column, "ndim")):
            raise ValueError("A dict must hold columns. Give trials as a list: list(data.values()).")
        if len({len(own) for own in trial.values() if isinstance(own, list | np.ndarray)}) > 1:
            raise ValueError(
                "The columns have different lengths. If each lists a unit's events, use effconn.bin_events."
            )
    trial = np.array(trial) if isinstance(trial, np.memmap) else trial
    is_plain = type(trial) is np.ndarray and trial.ndim == 2 and trial.dtype.kind in "biuf"
    table = trial if is_plain or isinstance(trial, pd.DataFrame) else pd.DataFrame(trial)
    if not table.size:
        raise ValueError(f"A trial has no samples or no nodes: its shape is {table.shape}.")
    if order in (None, ["time", "node"]):
        return table
    axes.check_names(order or [], table.shape)
    is_unindexed = isinstance(table, pd.DataFrame) and table.index.dtype.kind == "i"
    if is_unindexed and table.iloc[:, 0].dtype.kind == "O":
        table = table.set_index(table.columns[0])  # which names the nodes
    return table.T


def _is_cube(data: Any) -> bool:
    return getattr(data, "ndim", 0) == 3 and len(data) > 0


def _is_row(series: pd.Series) -> bool:
    """Whether its index names nodes, as that of a row from `iterrows` does."""
    return all(isinstance(label, str) and not cells.is_value(label) for label in series.index[:3])
