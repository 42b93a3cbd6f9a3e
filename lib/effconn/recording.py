"""Named nodes, sampled together at regular steps, in one or more trials."""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

Data = Any  # a Recording, a DataFrame, a (time, node) array, or a list of frames or arrays
Name = str | int


class Recording:
    """Time series of named nodes. NaN is a gap, and no lag crosses a gap or the start of a trial.

    `data` is a DataFrame, a (time, node) array, or a list of either for trials of any lengths.
    A column of words is a node whose values number its `symbols`. The data is copied.
    """

    names: tuple[str, ...]
    values: np.ndarray
    """All trials end to end, (time, node), read-only."""
    lengths: tuple[int, ...]
    """The number of samples in each trial."""
    symbols: dict[str, tuple[str, ...]]
    """For each node of words, the word that 0, 1, ... stands for."""
    notes: tuple[str, ...]
    """What was decided in making the recording, such as which column was the clock."""

    def __init__(self, data: Data, *, names: Sequence[Name] | None = None, notes: Iterable[str] = ()) -> None:
        tables = _tables(data, names)
        table = pd.concat(tables, ignore_index=True) if len(tables) > 1 else tables[0]
        self.names = tuple(table.columns)
        self.lengths = tuple(len(trial) for trial in tables)
        self.notes = tuple(notes)
        self.symbols = {}
        words = [name for name, dtype in table.dtypes.items() if dtype.kind not in "biuf"]
        table = table.assign(**{name: self._numbers(name, table[name]) for name in words})
        self.values = np.array(table.to_numpy(float, na_value=np.nan), order="F")
        self.values.flags.writeable = False
        if np.isinf(self.values).any():
            row, node = np.argwhere(np.isinf(self.values))[0]
            raise ValueError(
                f"Node {self.names[node]!r} is infinite at {self._place(row)}. Use NaN for a missing value."
            )

    @classmethod
    def of(cls, data: Data, only: Sequence[Name] | None = None) -> "Recording":
        """`data` as a Recording; with `only`, just those nodes, whatever the others hold."""
        if isinstance(data, Recording):
            return data if only is None else data.select(only)
        if only is None:
            return cls(data)
        tables = _tables(data, None)
        places = [_find(name, list(tables[0].columns)) for name in only]
        return cls([table.iloc[:, places] for table in tables])

    @property
    def trials(self) -> list[np.ndarray]:
        """Each trial as a read-only (time, node) array."""
        return np.split(self.values, np.cumsum(self.lengths)[:-1])

    def index(self, name: Name) -> int:
        """The column of the node with this name."""
        return _find(name, self.names)

    def select(self, names: Sequence[Name]) -> "Recording":
        """The same trials with only these nodes, in this order."""
        places = [self.index(name) for name in names]
        chosen = object.__new__(Recording)
        chosen.names = tuple(self.names[place] for place in places)
        chosen.values = self.values[:, places]
        chosen.values.flags.writeable = False
        chosen.symbols = {name: words for name, words in self.symbols.items() if name in chosen.names}
        chosen.lengths, chosen.notes = self.lengths, self.notes
        return chosen

    def to_frame(self) -> pd.DataFrame:
        """A column for each node, with words restored, indexed by trial and sample."""
        places = [(trial, sample) for trial, length in enumerate(self.lengths) for sample in range(length)]
        index = pd.MultiIndex.from_tuples(places, names=["trial", "sample"])
        frame = pd.DataFrame(self.values, index=index, columns=list(self.names), copy=True)
        for name, words in self.symbols.items():
            frame[name] = frame[name].map(dict(enumerate(words)))
        return frame

    def __repr__(self) -> str:
        shortest, longest = min(self.lengths), max(self.lengths)
        span = f"{longest:,} samples" if shortest == longest else f"{shortest:,} to {longest:,} samples"
        trials = f"{len(self.lengths):,} trials of " if len(self.lengths) > 1 else ""
        gaps = int(np.isnan(self.values).sum())
        missing = f", {gaps:,} of {self.values.size:,} values missing" if gaps else ""
        nodes = f"{len(self.names):,} node{'s' * (len(self.names) > 1)} ({listed(self.names)})"
        return "\n  ".join([f"Recording of {nodes}: {trials}{span}{missing}", *self.notes])

    def _numbers(self, name: str, column: pd.Series) -> np.ndarray:
        if column.dtype.kind in "mMc" or isinstance(column.dtype, pd.PeriodDtype):
            raise ValueError(f"Column {name!r} holds {column.dtype} values, which no node can. Drop it.")
        column = column.astype(object)
        numbers = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
        is_word = np.isnan(numbers) & column.notna().to_numpy()
        if not is_word.any():
            return numbers
        if not np.isnan(numbers).all():
            row = int(is_word.argmax())
            raise ValueError(
                f"Node {name!r} has {column.iloc[row]!r} among numbers at {self._place(row)}. "
                "Correct it, or use NaN for a missing value."
            )
        codes, words = pd.factorize(column.map(str, na_action="ignore"), sort=True)
        self.symbols[name] = tuple(words)
        return np.where(codes < 0, np.nan, codes)

    def _place(self, row: int) -> str:
        trial = int(np.searchsorted(np.cumsum(self.lengths), row, side="right"))
        sample = f"row {row - sum(self.lengths[:trial])}"
        return f"{sample} of trial {trial}" if len(self.lengths) > 1 else sample


def listed(names: Sequence[str], most: int = 8) -> str:
    """Names for a message, cut short when there are many."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def as_names(names: Name | Iterable[Name]) -> list[str]:
    """One node's name, or several, as a list."""
    return [str(names)] if isinstance(names, str | int | np.integer) else [str(name) for name in names]


def _find(name: Name, names: Sequence[str]) -> int:
    if str(name) not in names:
        close = get_close_matches(str(name), names, n=1)
        hint = f"Did you mean {close[0]!r}?" if close else f"The nodes are {listed(names)}."
        raise ValueError(f"There is no node named {str(name)!r}. {hint}")
    return names.index(str(name))


def _tables(data: Data, names: Sequence[Name] | None) -> list[pd.DataFrame]:
    """One DataFrame a trial, all with the same string column names in the same order."""
    if isinstance(data, str) or hasattr(data, "__fspath__"):
        raise ValueError(f"Expected data, not the path {str(data)!r}. Open it with effconn.read.")
    if isinstance(data, Recording):
        data = [trial for _, trial in data.to_frame().groupby(level="trial")]
    is_list = isinstance(data, list | tuple) and len(data) > 0 and np.ndim(data[0]) == 2
    tables = [_table(trial, names) for trial in (data if is_list or np.ndim(data) == 3 else [data])]
    first = tables[0].columns
    for number, table in enumerate(tables[1:], 1):
        if table.columns.equals(first):
            continue
        if odd := sorted(set(table.columns) ^ set(first)):
            raise ValueError(f"Trials 0 and {number} must have the same nodes, but only one has {listed(odd)}.")
        tables[number] = table[first]
    return tables


def _table(trial: Data, names: Sequence[Name] | None) -> pd.DataFrame:
    if not isinstance(trial, dict) and np.ndim(trial) not in (1, 2):
        raise ValueError(f"A trial must be a (time, node) table, not one of shape {np.shape(trial)}.")
    table = pd.DataFrame(trial, copy=False)
    if table.empty:
        raise ValueError(f"A trial has no samples or no nodes: its shape is {table.shape}.")
    labels = as_names(table.columns if names is None else names)
    if len(labels) != table.shape[1]:
        raise ValueError(f"There are {len(labels)} names for {table.shape[1]} nodes.")
    if repeated := [name for name, count in Counter(labels).items() if count > 1]:
        raise ValueError(f"More than one node is named {repeated[0]!r}. Give each its own name.")
    return table.set_axis(labels, axis=1)
