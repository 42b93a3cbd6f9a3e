"""Named nodes, sampled together at regular steps, in one or more trials."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from effconn._util.wording import listed, number_of
from effconn.data import plain
from effconn.data.contents import Contents
from effconn.data.names import Name, as_names, distinct
from effconn.data.options import Axes, Choice, Missing, Options
from effconn.data.units import TimeStep

Data = Any  # whatever `Recording` takes


class Recording(Contents):
    """Time series of named nodes. NaN is a gap, which is never filled, and no lag crosses a trial's start.

    `data` is a DataFrame, a (time, node) or (trial, time, node) array, MNE's Raw or Epochs, an xarray, Neo's
    AnalogSignal, or a list of these for trials of any lengths. A list of Series is a list of nodes. The data
    is copied.

    Every column of an array is a node. A DataFrame is understood as the same table in a file is: its time
    column and the labels of its trials are taken out, rows are sorted, skipped steps are gaps and irregular
    steps are refused. An option left at None is decided from the data, and `notes` say how.

    Args:
        names: New names for the nodes. With one for every column, every column is a node.
        rate: Samples a second, which gives lags and frequencies their units, whatever the time column says.
            With `bin_events`, the times are sample numbers at this rate.
        clock: The column of times, or several (year and month); False takes the rows as evenly spaced.
        trial: The column or columns that tell trials apart; False for none.
        nodes: The columns to keep as nodes.
        names_from: In a table with one value or event a row, the column that names its node; False for none.
        decimal: The decimal mark of numbers that are text, "." or ",".
        dayfirst: Whether 01/02/2024 is the first of February.
        missing: Values that stand for a gap, besides empty cells and NA. Without it, a code such as -999 or
            9999 is one if it lies apart from the rest of its column; False guesses none.
        axes: An array's axes in order, such as "trial,node,time"; "node,time" for a table with a node a row;
            "year,month" or "day,hour" for one series that is folded into rows.
        bin_events: If the table lists the times of events, the width of the bins to count them in: a number
            in the times' unit, or a duration such as "2ms".

    Example:
        >>> ec.Recording({"time (ms)": [0, 4, 8, 16], "x": [0.3, 0.1, 0.4, 0.2]})
        Recording of 1 node (x): 5 samples, 1 of 5 values missing
          The time column is 'time (ms)', in steps of 4.
          The time column skips 1 step(s), left as gaps.
    """

    def __init__(
        self,
        data: Data,
        *,
        names: Sequence[Name] | None = None,
        rate: float | None = None,
        notes: Iterable[str] = (),
        clock: Choice = None,
        trial: Choice = None,
        nodes: Sequence[Name] | None = None,
        names_from: Choice = None,
        decimal: str | None = None,
        dayfirst: bool | None = None,
        missing: Missing = (),
        axes: Axes = None,
        bin_events: float | str | None = None,
    ) -> None:
        options = Options(clock, trial, nodes, names_from, decimal, dayfirst, missing, axes, bin_events, rate)
        first = data[0] if isinstance(data, list | tuple) and data else data
        if names is not None and isinstance(first, pd.DataFrame) and len(as_names(names)) == first.shape[1]:
            options = options._replace(keep=as_names(first))
        self._fill(data, options)
        self.notes = (*notes, *self.notes)
        self.guesses = ()
        if rate is not None and bin_events is None:
            self.step = TimeStep.at(rate)
        if names is not None:
            names = distinct(names)
            if len(names) != len(self.names):
                raise ValueError(
                    f"There are {len(names)} names for {len(self.names)} nodes ({listed(self.names)})."
                )
            self.symbols = {names[self.index(old)]: words for old, words in self.symbols.items()}
            self.names = names

    @classmethod
    def of(cls, data: Data, only: Sequence[Name] | None = None, keep: Collection[str] = ()) -> "Recording":
        """`data` as a Recording; with `only`, just those nodes. Any columns named in `keep` are nodes."""
        if isinstance(data, Recording):
            return data.select(only)
        recording = object.__new__(cls)
        try:
            recording._fill(data, Options(nodes=only, keep=keep))
        except ValueError as error:
            if not re.search(
                r"\b(clock|trial|nodes|names_from|decimal|dayfirst|missing|axes|bin_events)=", str(error)
            ):
                raise
            raise ValueError(
                f"{error} Give options to effconn.Recording(data, ...), and pass that on."
            ) from None
        return recording

    def __repr__(self) -> str:
        lengths = self.lengths
        gaps = np.isnan(self.values).sum()
        line = f"Recording of {number_of(len(self.names), 'node')} ({listed(self.names)}): "
        if lengths[1:]:
            line += f"{len(lengths):,} trials of "
        if min(lengths) < max(lengths):
            line += f"{min(lengths):,} to "
        line += number_of(max(lengths), "sample")
        if gaps:
            line += f", {gaps:,} of {self.values.size:,} values missing"
        return "\n  ".join([line, *self.notes])

    def _fill(self, data: Data, options: Options) -> None:
        if plain.is_plain(data) and not options.needs_table:
            data = plain.contents_of(data, options)
        elif type(data) is not Contents:
            # Only now, so that the papers' methods on an array need none of it.
            from effconn.reading import forms

            data = forms.contents_of(data, options)
        vars(self).update(vars(data), values=np.asfortranarray(data.values))
        self.values.flags.writeable = False
