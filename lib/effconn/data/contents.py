"""What a Recording holds, and how it is asked for: the one form that every kind of data is turned into."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from effconn._util import checks
from effconn._util.wording import listed
from effconn.data.names import Name, as_names, distinct, find
from effconn.data.units import TimeStep

Choice = Name | Sequence[Name] | bool | None  # columns by name; False for none; None to decide
Missing = str | float | Sequence[str | float] | bool
Axes = str | Sequence[str] | None
FOLDS = {("year", "month"): 12, ("day", "hour"): 24}  # the columns of one series that is folded into rows


class Options(NamedTuple):
    """The options of `Recording`."""

    clock: Choice = None
    trial: Choice = None
    nodes: Sequence[Name] | None = None
    names_from: Choice = None
    decimal: str | None = None
    dayfirst: bool | None = None
    missing: Missing = ()
    axes: Axes = None
    bin_events: float | str | None = None
    rate: float | None = None
    keep: Collection[str] = ()  # columns that a method names, which are nodes if they exist

    def check(self) -> None:
        checks.one_of("decimal", self.decimal or ".", [".", ","])
        if self.rate is not None:
            TimeStep.at(self.rate)

    @property
    def reserved(self) -> set[str]:
        """The columns that are nodes, whatever they look like."""
        return {*as_names(() if self.nodes is None else self.nodes), *self.keep}

    @property
    def order(self) -> list[str] | None:
        if self.axes is None:
            return None
        return self.axes.replace(",", " ").split() if isinstance(self.axes, str) else list(self.axes)

    @property
    def is_folded(self) -> bool:
        return tuple(self.order or ()) in FOLDS

    @property
    def codes(self) -> list[str]:
        """The values that stand for a gap, as text."""
        if isinstance(self.missing, bool):
            return []
        return [str(code) for code in np.atleast_1d(np.array(self.missing, object))]

    @property
    def needs_table(self) -> bool:
        """Whether any option gives a column a role, or reads its cells."""
        chosen = (self.clock, self.trial, self.names_from, self.bin_events)
        return bool(self.codes) or any(choice is not None and choice is not False for choice in chosen)


class Contents(NamedTuple):
    """The attributes of a `Recording`."""

    values: np.ndarray
    names: tuple[str, ...]
    lengths: tuple[int, ...]
    symbols: dict[str, tuple[str, ...]]
    notes: tuple[str, ...] = ()
    guesses: tuple[str, ...] = ()  # the notes on which the result depends
    step: TimeStep | None = None
    slots: np.ndarray | None = None
    times: pd.Series | None = None
    labels: tuple[Any, ...] = ()
    scalp: dict[str, tuple[float, float]] | None = None

    def only(self, nodes: Sequence[Name] | None) -> "Contents":
        if nodes is None:
            return self
        names = distinct(nodes)
        symbols = {name: words for name, words in self.symbols.items() if name in names}
        values = self.values[:, [find(name, self.names) for name in names]]
        return self._replace(values=values, names=names, symbols=symbols)

    def renamed(self, names: Sequence[Name]) -> "Contents":
        if len(new := distinct(names)) != len(self.names):
            raise ValueError(
                f"There are {len(new)} names for {len(self.names)} nodes ({listed(self.names)})."
            )
        symbols = {name: self.symbols[old] for old, name in zip(self.names, new) if old in self.symbols}
        return self._replace(names=new, symbols=symbols)


def joined(parts: Sequence[Contents]) -> Contents:
    """The trials of all the parts, end to end. Nodes are matched by name, and words by their spelling."""
    if len(parts) == 1:
        return parts[0]
    names = parts[0].names
    for number, part in enumerate(parts):
        check_same_nodes(names, part.names, number)
    values = np.concatenate([(part if part.names == names else part.only(names)).values for part in parts])
    symbols, ends = {}, np.cumsum([len(part.values) for part in parts])
    for name in {name for part in parts for name in part.symbols}:
        symbols[name] = words = tuple(sorted({word for part in parts for word in part.symbols.get(name, ())}))
        for part, codes in zip(parts, np.split(values[:, names.index(name)], ends[:-1])):
            seen = ~np.isnan(codes)
            if seen.any() and name not in part.symbols:
                raise ValueError(
                    f"Node {name!r} has words in one trial and numbers in another. Use one kind."
                )
            codes[seen] = np.searchsorted(words, part.symbols.get(name, words))[codes[seen].astype(int)]
    steps = [part.step for part in parts if part.step]
    if odd := [step for step in steps if not step.matches(steps[0])]:
        raise ValueError(
            f"The recordings have different steps, {steps[0].span()} and {odd[0].span()}. Resample to one."
        )
    lengths = tuple(length for part in parts for length in part.lengths)
    guesses = tuple(dict.fromkeys(guess for part in parts for guess in part.guesses))
    step = steps[0] if steps else None
    return Contents(values, names, lengths, symbols, guesses, guesses, step, scalp=parts[0].scalp)


def check_same_nodes(first: Sequence[str], other: Sequence[str], number: int) -> None:
    if odd := sorted(set(first) ^ set(other)):
        raise ValueError(f"Trials 0 and {number} must have the same nodes, but only one has {listed(odd)}.")


def row_in(lengths: Sequence[int], row: int) -> str:
    """A row of trials laid end to end, in words."""
    trial = int(np.searchsorted(np.cumsum(lengths), row, side="right"))
    return f"row {row - sum(lengths[:trial])}" + f" of trial {trial}" * (len(lengths) > 1)


def own_copy(values: np.ndarray) -> np.ndarray:
    """The numbers as floats, a node after another. R's NA is a signalling NaN, which `fmin` spreads."""
    with np.errstate(invalid="ignore"):
        values = np.array(values, float, order="F")
        values[np.isnan(values)] = np.nan
    return values
