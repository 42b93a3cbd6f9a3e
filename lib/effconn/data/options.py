"""How a user asks for a Recording."""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from effconn.data.names import Name, Names, as_names

Choice = Name | Sequence[Name] | bool | None  # columns by name; False for none; None to decide
Missing = str | float | Sequence[str | float] | bool
Axes = str | Sequence[str] | None
FOLDS = {"year,month": 12, "day,hour": 24}  # the columns of one series that is folded into rows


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
    span: Sequence[Any] = (None, None)  # the start and stop of `bin_events`
    unit: str | None = None  # of the times of events, whatever their column's name says

    @property
    def reserved(self) -> set[str]:
        """The columns that are nodes, whatever they look like."""
        return {*as_names(() if self.nodes is None else self.nodes), *self.keep}

    @property
    def layout(self) -> str:
        """`axes` in one spelling, such as "node,time"."""
        return ",".join(re.findall(r"\w+", " ".join(as_names(self.axes or ()))))

    @property
    def order(self) -> Names:
        """An array's axes, if they are given."""
        return self.layout.split(",") if self.layout and self.layout not in FOLDS else []

    @property
    def codes(self) -> Names:
        """The values that stand for a gap, as text."""
        return [] if isinstance(self.missing, bool) else as_names(np.array(self.missing, object).flat)

    @property
    def needs_table(self) -> bool:
        """Whether any option gives a column a role, or reads its cells."""
        chosen = (self.clock, self.trial, self.names_from, self.bin_events)
        return bool(self.codes) or self.layout in FOLDS or any(map(is_given, chosen))


def is_given(choice: object) -> TypeGuard[Name | Sequence[Name]]:
    """A column may be named 0, so the truth of a choice won't do."""
    return choice is not None and choice is not False
