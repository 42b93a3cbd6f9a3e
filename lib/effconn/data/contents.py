"""What a Recording holds: the one form that every kind of data is turned into."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from effconn._util.wording import listed
from effconn.data.columns import trial_and_age
from effconn.data.names import Name, as_names, distinct, find, places_of
from effconn.data.units import TimeStep

Symbols = dict[str, tuple[str, ...]]
FEW_VALUES = 8  # a convention: the most levels of a rating or a small count, with room for a 7-point scale


@dataclass(eq=False)
class Contents:
    """A `Recording`, less the ways to make one."""

    values: np.ndarray
    """All trials end to end, (time, node), read-only."""
    names: tuple[str, ...]
    lengths: tuple[int, ...]
    """The number of samples in each trial."""
    symbols: Symbols = field(default_factory=dict)
    """For each node of words, the word that 0, 1, ... stands for."""
    notes: tuple[str, ...] = ()
    """What was decided in making the recording, such as which column was the time column."""
    guesses: tuple[str, ...] = ()
    """If a method made the recording, the notes that its result must repeat, since no user has seen them."""
    step: TimeStep | None = None
    """The time from one sample to the next, if a time column or a `rate` gives it."""
    times: pd.Series | None = None
    """Each sample's time, missing where the table skipped one; None if there is no time column."""
    labels: tuple[Any, ...] = ()
    """If a table's columns or index label the trials, each one's label."""
    slots: np.ndarray | None = None
    """If a table's rows were moved, the sample that each became."""
    scalp: dict[str, tuple[float, float]] | None = None
    """If MNE's object has a montage, each channel's (x, y) on the head, by the name that it had there."""

    @property
    def trials(self) -> list[np.ndarray]:
        """Each trial as a read-only (time, node) array."""
        return np.split(self.values, np.cumsum(self.lengths)[:-1])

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

    def select(self, names: Sequence[Name] | None) -> Self:
        """The same trials with only these nodes, in this order. None keeps them all."""
        if names is None:
            return self
        return self.with_values(self.values[:, places_of(names, self.names)], distinct(names), self.symbols)

    def with_values(self, values: np.ndarray, names: Sequence[str], symbols: Symbols) -> Self:
        """The same trials with other nodes. `values` is taken over as it is."""
        other = copy(self)
        other.names = tuple(names)
        other.values = values
        other.symbols = {name: words for name, words in symbols.items() if name in names}
        if (kinds := dict(zip(self.names, vars(other).pop("kinds", ())))).keys() >= set(names):
            other.kinds = tuple(kinds[name] for name in names)  # A part keeps what was decided for the whole.
        values.flags.writeable = False
        return other

    def to_frame(self) -> pd.DataFrame:
        """A column for each node, with words restored, indexed by trial and sample."""
        index = pd.MultiIndex.from_arrays(trial_and_age(self.lengths), names=["trial", "sample"])
        frame = pd.DataFrame(self.values, index, list(self.names), copy=True)
        for name, words in self.symbols.items():
            frame[name] = frame[name].map(dict(enumerate(words)))
        return frame


def check_same_nodes(trials: Sequence[Iterable[Any]]) -> None:
    """Given the names in each trial."""
    for number, names in enumerate(trials):
        if odd := sorted(as_names(set(trials[0]) ^ set(names))):
            raise ValueError(
                f"Trials 0 and {number} must have the same nodes, but only one has {listed(odd)}."
            )


def _kind(series: np.ndarray) -> str:
    if len({value for value in series[:30].tolist() if value == value}) > FEW_VALUES:  # as for most signals
        return "continuous"
    if (count := np.isfinite(np.unique(series)).sum()) > FEW_VALUES:
        return "continuous"
    return "ordered" if count > 2 else "categorical"
