"""Named nodes, sampled together at regular steps, in one or more trials."""

import re
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from effconn._util.wording import listed, number_of
from effconn.data import containers
from effconn.data.columns import trial_and_age
from effconn.data.contents import Axes, Choice, Contents, Missing, Options, joined
from effconn.data.forms import contents_of
from effconn.data.names import Name, as_names, find
from effconn.data.units import TimeStep

Data = Any  # whatever `Recording` takes
FEW_VALUES = 8  # a convention: the most levels of a rating or a small count, with room for a 7-point scale


class Recording:
    """Time series of named nodes. NaN is a gap, which is never filled, and no lag crosses a trial's start.

    `data` is a DataFrame, a (time, node) or (trial, time, node) array, MNE's Raw or Epochs, an xarray, or a
    list of these for trials of any lengths. A list of Series is a list of nodes. The data is copied.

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

    names: tuple[str, ...]
    values: np.ndarray
    """All trials end to end, (time, node), read-only."""
    lengths: tuple[int, ...]
    """The number of samples in each trial."""
    symbols: dict[str, tuple[str, ...]]
    """For each node of words, the word that 0, 1, ... stands for."""
    notes: tuple[str, ...]
    """What was decided in making the recording, such as which column was the time column."""
    labels: tuple[Any, ...] = ()
    """If a table's columns or index label the trials, each one's label."""
    step: TimeStep | None = None
    """The time from one sample to the next, if a time column or a `rate` gives it."""
    slots: np.ndarray | None = None
    """If a table's rows were moved, the sample that each became."""
    guesses: tuple[str, ...] = ()
    """If a method made the recording, the notes that its result must repeat, since no user has seen them."""
    scalp: dict[str, tuple[float, float]] | None = None
    """If MNE's object has a montage, each channel's (x, y) on the head, by the name that it had there."""
    _times: pd.Series | None = None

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
        options.check()
        first = data[0] if isinstance(data, list | tuple) and data else data
        if names is not None and isinstance(first, pd.DataFrame) and len(as_names(names)) == first.shape[1]:
            options = options._replace(keep=as_names(first.columns))
        contents = _contents(data, options)
        contents = contents if names is None else contents.renamed(names)
        step = TimeStep.at(rate) if rate and bin_events is None else contents.step
        self._fill(contents._replace(notes=(*notes, *contents.notes), step=step, guesses=()))

    @classmethod
    def of(cls, data: Data, only: Sequence[Name] | None = None, keep: Collection[str] = ()) -> "Recording":
        """`data` as a Recording; with `only`, just those nodes. Any columns named in `keep` are nodes."""
        if isinstance(data, Recording):
            return data if only is None else data.select(only)
        recording = object.__new__(cls)
        try:
            recording._fill(_contents(data, Options(nodes=only, keep=keep)))
        except ValueError as error:
            if not re.search(rf"\b({'|'.join(Options._fields)})=", str(error)):
                raise
            raise ValueError(
                f"{error} Give options to effconn.Recording(data, ...), and pass that on."
            ) from None
        return recording

    @property
    def trials(self) -> list[np.ndarray]:
        """Each trial as a read-only (time, node) array."""
        return np.split(self.values, np.cumsum(self.lengths)[:-1])

    @property
    def times(self) -> pd.Series | None:
        """Each sample's time, missing where the table skipped one; None if there is no time column."""
        return None if self._times is None else self._times.reindex(range(len(self.values)))

    @cached_property
    def kinds(self) -> tuple[str, ...]:
        """Each node is "categorical" (words, or two values), "ordered" (up to 8 numbers) or "continuous"."""
        return tuple(
            "categorical" if name in self.symbols else _kind(series)
            for name, series in zip(self.names, self.values.T)
        )

    def index(self, name: Name) -> int:
        """The column of the node with this name."""
        return find(name, self.names)

    def select(self, names: Sequence[Name]) -> "Recording":
        """The same trials with only these nodes, in this order."""
        places = [self.index(name) for name in names]
        return self.with_values(self.values[:, places], [self.names[place] for place in places], self.symbols)

    def with_values(
        self, values: np.ndarray, names: Sequence[str], symbols: dict[str, tuple[str, ...]]
    ) -> "Recording":
        """The same trials with other nodes. `values` is taken over as it is."""
        other = copy(self)
        other.names, other.values = tuple(names), values
        other.symbols = {name: words for name, words in symbols.items() if name in names}
        if (kinds := dict(zip(self.names, vars(other).pop("kinds", ())))).keys() >= set(names):
            other.kinds = tuple(kinds[name] for name in names)  # A part keeps what was decided for the whole.
        values.flags.writeable = False
        return other

    def apart(self) -> list["Recording"]:
        """Each trial as a Recording."""
        whole = self._contents()._replace(slots=None, times=None, labels=())
        return [Recording.of(whole._replace(values=trial, lengths=(len(trial),))) for trial in self.trials]

    def to_frame(self) -> pd.DataFrame:
        """A column for each node, with words restored, indexed by trial and sample."""
        index = pd.MultiIndex.from_arrays(trial_and_age(self.lengths), names=["trial", "sample"])
        frame = pd.DataFrame(self.values, index, list(self.names), copy=True)
        for name, words in self.symbols.items():
            frame[name] = frame[name].map(dict(enumerate(words)))
        return frame

    def __repr__(self) -> str:
        shortest, longest = min(self.lengths), max(self.lengths)
        span = (f"{shortest:,} to " if shortest < longest else "") + number_of(longest, "sample")
        trials = f"{len(self.lengths):,} trials of " if len(self.lengths) > 1 else ""
        gaps = int(np.isnan(self.values).sum())
        missing = f", {gaps:,} of {self.values.size:,} values missing" if gaps else ""
        nodes = f"{number_of(len(self.names), 'node')} ({listed(self.names)})"
        return "\n  ".join([f"Recording of {nodes}: {trials}{span}{missing}", *self.notes])

    def _fill(self, contents: Contents) -> None:
        self.names, self.lengths, self.symbols = contents.names, contents.lengths, contents.symbols
        self.notes, self.guesses, self.labels = contents.notes, contents.guesses, contents.labels
        self.step, self.slots, self._times = contents.step, contents.slots, contents.times
        self.scalp = contents.scalp
        self.values = np.asfortranarray(contents.values)
        self.values.flags.writeable = False

    def _contents(self) -> Contents:
        fixed = self.values, self.names, self.lengths, self.symbols
        return Contents(
            *fixed, self.notes, self.guesses, self.step, self.slots, self._times, self.labels, self.scalp
        )


def _contents(data: Data, options: Options) -> Contents:
    """Frames and arrays in a list are read as one table, and whatever knows its own roles by itself."""
    if isinstance(data, Contents):
        return data
    if isinstance(data, Recording):
        if options.needs_table:
            return contents_of(data.to_frame(), options._replace(keep=data.names))._replace(step=data.step)
        return data._contents()._replace(slots=None).only(options.nodes)
    if isinstance(data, list | tuple) and data and not np.isscalar(data[0]):
        kinds = {type(item): item for item in data}.values()
        if any(isinstance(item, Recording) or containers.is_known(item) for item in kinds):
            return joined([_contents(item, options) for item in data])
    return contents_of(data, options)


def _kind(series: np.ndarray) -> str:
    start = {value for value in series[: 2 * FEW_VALUES].tolist() if value == value}
    # Only a shortcut: the start settles it for most measurements.
    count = len(start) if len(start) > FEW_VALUES else len(np.unique(series[~np.isnan(series)]))
    return "continuous" if count > FEW_VALUES else "ordered" if count > 2 else "categorical"
