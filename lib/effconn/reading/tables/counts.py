"""Events counted in bins of time."""

import re
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from effconn._util import checks
from effconn.data.contents import Contents
from effconn.data.options import Options
from effconn.data.units import SECONDS, TimeStep, unit_in

BIN_THEM = "such as a spike, give the width of the bins to count them in: bin_events='2ms'."
#: Conventions: over 10,000 bins for each event is taken for a slip of units, but a million bins never are.
EMPTIEST, HARMLESS_BINS = 10_000, 1_000_000
ROUNDING = 1e-6  # of a bin: 0.006 / 0.002 is 2.999..., but that event belongs in bin 3


def count_events(times: pd.Series, node: np.ndarray, trial: pd.Series, names: Sequence[str], options: Options) -> Contents:
    """The number of each node's events in [k·step, (k + 1)·step), given the trial of each row that `times` is from.

    Times are numbers, dates or durations. With no start or stop, a record runs from its first event to its
    last, since silence before the recording began would be shared by all the nodes.
    """
    if not len(times):
        raise ValueError("There are no events. Give at least one time.")
    if any(map(np.ndim, options.span)):
        raise ValueError("start and stop are one time each, for all the trials. Without stop, each ends by itself.")
    if times.dtype.kind in "mM":
        width = pd.Timedelta(seconds=_width(options.bin_events, TimeStep(1, "second")))
        start, stop = (None if end is None else type(times.iloc[0])(end) for end in options.span)
        step = TimeStep.of(width.total_seconds(), "second")
    elif times.dtype.kind in "iuf" and np.isfinite(times).all():
        unit = TimeStep.at(options.rate) if options.rate else TimeStep(1, unit_in(options.unit or times.name) or "second")
        width, (start, stop) = _width(options.bin_events, unit), options.span
        step = TimeStep.of(width * unit.size, unit.unit)
    else:
        raise ValueError("The times of events must be finite numbers, dates or durations.")
    origin = start if start is not None else times.min().normalize() if times.dtype.kind == "M" else 0 * width
    bins, trials = np.floor((times - origin) / width + ROUNDING), trial.loc[times.index].to_numpy()
    first, last = bins.groupby(trials).agg(["min", "max"]).reindex(range(trial.max() + 1)).T.to_numpy(copy=True)
    # Trials that overlap are timed from their own cue, and keep in step only if they begin together.
    if start is not None or not sum(last - first) <= np.ptp(bins):
        first[:] = bins.min() if start is None else 0
    if stop is not None:
        last[:] = np.ceil((stop - origin) / width - ROUNDING) - 1
    sizes, ages = np.fmax(last - first + 1, 1), bins.to_numpy() - first[trials]
    if not (is_inside := (ages >= 0) & (ages < sizes[trials])).any():
        raise ValueError(f"No event lies between start and stop: they run from {times.min()} to {times.max()}.")
    if (total := int(sizes.sum())) > max(EMPTIEST * len(times), HARMLESS_BINS):
        raise ValueError(
            f"Bins of {step.span()} would be {total:,} for {len(times):,} events. A number is in the times' own "
            "unit: use wider bins, or a duration such as '2ms'."
        )
    checks.fits_in_memory("The counts", 8.0 * total * len(names), "Use wider bins, or fewer events.")
    lengths = sizes.astype(int)
    starts = lengths.cumsum() - lengths
    places = (node * total + starts[trials] + ages)[is_inside].astype(np.int64)
    counts = np.bincount(places, np.ones(len(places)), total * len(names)).reshape(-1, total).T
    notes = (f"{len(places):,} events are counted in bins of {step.span()}.",)
    if outside := len(times) - len(places):
        notes += (f"Left out {outside:,} event(s) before start or from stop on.",)
    edges = origin + pd.Series(np.arange(total) + np.repeat(first - starts, lengths), name=times.name) * width
    return Contents(counts, tuple(names), tuple(lengths.tolist()), notes=notes, step=step, times=edges)


def _width(step: Any, unit: TimeStep) -> float:
    """In the `unit` of the times. pandas would take a month, "M", for a minute."""
    width = step
    if not isinstance(step, Real) or isinstance(step, np.timedelta64):
        is_fixed = unit.unit in SECONDS and not (np.ndim(step) or re.search("M[SE]?$", str(step)))
        width = is_fixed and pd.to_timedelta(step, errors="coerce").total_seconds() / unit.size / SECONDS[unit.unit]
    if step is True or not 0 < width < np.inf:
        raise ValueError(f"The step of the bins must be a positive number, or a fixed duration such as '2ms', not {step!r}.")
    return float(width)
