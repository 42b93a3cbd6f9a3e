"""Spike trains, and other lists of events, as a Recording of counts."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from effconn._util import checks
from effconn.data.options import Options
from effconn.data.recording import Recording
from effconn.data.units import SPELLINGS, unit_in
from effconn.reading import forms
from effconn.reading.tables.events import side_by_side

REPEATS = 5  # a convention: values that come more often than this, on average, are labels and not times


def bin_events(
    times: Any, *, step: float | str, start: Any = None, stop: Any = None, unit: str | None = None
) -> Recording:
    """Count each node's events in bins of time: x(k) is the number in [k·step, (k + 1)·step).

    A delay of d then shows at the lags on either side of d / step. Choose a step no longer than the shortest
    delay of interest, such as 1 or 2 ms for synapses: a link within one bin has no direction.

    Args:
        times: {name: the times of its events}, or a list of such times for nodes "0", "1", ...; or a list of
            dicts, one for each trial. Times are numbers, dates or durations, in any order. NaN is padding.
            Neo's spike trains bring their names, unit, start and stop. A table with a row for each event is
            read as by `Recording(table, bin_events=step)`.
        step: The width of a bin, in the unit of the times (for dates, seconds), or a duration such as "2ms".
        start: The left edge of the first bin. By default, that of the first event's bin.
        stop: The end of the record, which no bin starts at or after. By default, each trial's last event.
        unit: What the numbers count, such as "ms" or "days". By default, the unit that they carry, or "s".

    Example:
        >>> ec.bin_events({"a": [0.001, 0.005], "b": [0.0025, 0.003]}, step="2ms").values.T
        array([[1., 0., 1.],
               [0., 2., 0.]])
    """
    has_two_columns = isinstance(times, np.ndarray) and times.shape[1:] == (2,) and len(times) > 2
    roles = None if has_two_columns or isinstance(times, pd.DataFrame) else False  # which only a table has
    if roles is False:
        has_trials = isinstance(times, list | tuple) and any(isinstance(own, Mapping) for own in times)
        trials = list(map(_by_name, times if has_trials else [times]))
        trains = trials[0].values()
        unit = unit or next(filter(None, map(_carried_unit, trains)), None)
        if not has_trials and all(hasattr(own, "t_stop") for own in trains):  # when all were recorded
            start = max(own.t_start for own in trains) if start is None else start
            stop = min(own.t_stop for own in trains) if stop is None else stop
        times = [_table(trial, unit) for trial in trials]
    if unit:
        checks.one_of("unit", unit_in(unit) or unit, SPELLINGS)
    step, *span = (_in_unit(value, unit) for value in (step, start, stop))
    options = Options(trial=roles, names_from=roles, bin_events=step, span=span, unit=unit)
    return Recording(forms.contents_of(times, options))


def _by_name(trains: Any) -> dict[Any, Any]:
    given = trains if np.iterable(trains) else []
    trains = dict(given if hasattr(given, "keys") else enumerate(given))
    named = {own.name: own for own in trains.values() if hasattr(own, "t_stop") and own.name}
    if trains and all(np.iterable(own) and np.size(next(iter(own), 0)) == 1 for own in trains.values()):
        return named if len(named) == len(trains) and not hasattr(given, "keys") else trains
    raise ValueError(
        "Give a list of times for each node, as in {'a': [0.1, 0.5], 'b': [0.2]}; "
        "for trials, a list of such dicts."
    )


def _table(trains: dict[Any, Any], unit: str | None) -> pd.DataFrame:
    """A column of times for each node. There is always a row, so that a silent trial is not lost."""
    table = side_by_side(
        {name: pd.Series(np.ravel(_in_unit(own, unit))).sort_values() for name, own in trains.items()}
    )
    if table.shape[1] == 2 and table.count().min() == len(table) > REPEATS * table.nunique().min():
        raise ValueError(
            "One list repeats a few values. If it gives each event's unit, pass a DataFrame of the two."
        )
    return table.reindex(range(len(table) or 1))


def _carried_unit(value: Any) -> str:
    """That of a quantity of Neo, pint or Astropy, such as "ms"."""
    if hasattr(value, "rescale") or hasattr(value, "to"):
        return str(getattr(value, "units", getattr(value, "unit", ""))).removeprefix("1.0 ")
    return ""


def _in_unit(value: Any, unit: str | None) -> Any:
    """A quantity as plain numbers."""
    if not _carried_unit(value):
        return value
    converted = (value.rescale if hasattr(value, "rescale") else value.to)(unit or "s")
    return np.array(getattr(converted, "magnitude", converted), float)[()]
