"""Events counted in bins of time."""

import re
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from effconn._util import checks
from effconn.data.contents import Contents
from effconn.data.names import Names
from effconn.data.units import SECONDS, TimeStep, unit_in
from effconn.reading.tables.cells import is_numeric
from effconn.reading.tables.draft import Draft

BIN_THEM = "such as a spike, give the width of the bins to count them in: bin_events='2ms'."
#: Conventions: over 10,000 bins for each event is taken for a slip of units, but a million bins never are.
EMPTIEST, HARMLESS_BINS = 10_000, 1_000_000
ROUNDING = 1e-6  # of a bin: 0.006 / 0.002 is 2.999..., but that event belongs in bin 3


def count_events(
    draft: Draft, times: pd.Series, node: np.ndarray, trial: pd.Series, names: Names
) -> Contents:
    """The number of each node's events in [k·step, (k + 1)·step), given the trial of each row of the table.

    Times are numbers, dates or durations. With no start or stop, a record runs from its first event to its
    last, since silence before the recording began would be shared by all the nodes.
    """
    options = draft.options
    if times.empty:
        raise ValueError("There are no events. Give at least one time.")
    if any(map(np.ndim, options.span)):
        raise ValueError(
            "start and stop are one time each, for all the trials. Without stop, each ends by itself."
        )
    if times.dtype.kind not in "iufmM" or not np.isfinite(times - times.min()).all():
        raise ValueError("The times of events must be finite numbers, dates or durations.")
    unit = TimeStep(1, (is_numeric(times) and unit_in(options.unit or times.name)) or "second")
    if options.rate is not None and is_numeric(times):
        unit = TimeStep.at(options.rate)
    width: Any = _width(options.bin_events, unit)
    step, (start, stop) = TimeStep.of(width * unit.size, unit.unit), options.span
    if not is_numeric(times):
        width = pd.Timedelta(seconds=width)
        start, stop = (None if end is None else type(times.iloc[0])(end) for end in options.span)
    origin = start if start is not None else times.min().normalize() if times.dtype.kind == "M" else 0 * width
    bins = np.floor((times - origin) / width + ROUNDING)
    trials = trial[times.index].to_numpy()
    first, last = bins.groupby(trials).agg(["min", "max"]).reindex(trial.unique()).T.to_numpy(copy=True)
    # Trials that overlap are timed from their own cue, and keep in step only if they begin together.
    if start is not None:
        first[:] = 0
    elif not sum(last - first) <= np.ptp(bins):
        first[:] = bins.min()
    if stop is not None:
        last[:] = np.ceil((stop - origin) / width - ROUNDING) - 1
    if not (is_inside := bins.between(first[trials], last[trials])).any():
        raise ValueError(
            f"No event lies between start and stop: they run from {times.min()} to {times.max()}."
        )
    sizes = np.fmax(last - first + 1, 1)
    if (total := int(sizes.sum())) > max(EMPTIEST * len(times), HARMLESS_BINS):
        raise ValueError(
            f"There would be {total:,} bins, nearly all empty. A number is in the times' own unit: "
            "use wider bins, or a duration such as '2ms'."
        )
    checks.fits_in_memory("The counts", 8.0 * total * len(names), "Use wider bins, or fewer events.")
    offsets = sizes.cumsum() - sizes - first  # from a trial's bins to the samples of the recording
    counts = np.zeros((total, len(names)), order="F")
    np.add.at(counts, ((bins + offsets[trials])[is_inside].astype(int), node[is_inside]), 1)
    draft.notes.append(f"{is_inside.sum():,} events are counted in bins of {step.span()}.")
    if outside := np.sum(~is_inside):
        draft.notes.append(f"Left out {outside:,} event(s) before start or from stop on.")
    lengths = tuple(map(int, sizes))
    edges = origin + pd.Series(np.arange(total) - offsets.repeat(lengths), name=times.name) * width
    return Contents(counts, tuple(names), lengths, notes=tuple(draft.notes), step=step, times=edges)


def _width(step: Any, unit: TimeStep) -> float:
    """In the `unit` of the times. pandas would take a month, "M", for a minute."""
    width = step
    if not isinstance(step, Real) or isinstance(step, np.timedelta64):
        is_fixed = not (np.ndim(step) or re.search("M[SE]?$", str(step)))
        seconds = is_fixed and pd.to_timedelta(step, errors="coerce").total_seconds()
        width = seconds / unit.size / SECONDS.get(unit.unit, np.nan)
    if step is True or not 0 < width < np.inf:
        raise ValueError(
            f"The step of the bins must be a positive number, or a fixed duration such as '2ms', "
            f"not {step!r}."
        )
    return float(width)
