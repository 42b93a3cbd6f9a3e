"""A table on its way to a Recording. Each step of reading takes some columns out, and says so."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from effconn._util import checks
from effconn._util.wording import listed
from effconn.data.columns import trial_and_age
from effconn.data.contents import check_same_nodes
from effconn.data.names import Names, as_names, others
from effconn.data.options import Options, is_given
from effconn.data.plain import Place, row_in
from effconn.reading.tables.cells import GAPS, SPELLINGS, decimal_mark, numbers, thinned, typed

ITEM = "trial (of the list)"  # the column that tells a list's frames apart
UNNAMED_LEVEL = "index"


@dataclass
class Draft:
    #: The columns that have no role yet, indexed by each row's number.
    table: pd.DataFrame
    options: Options
    place: Place
    #: What was decided about the table and its columns.
    notes: list[str]
    #: The decimal mark of numbers that are still text, once it is known.
    decimal: str = ""
    #: The columns that were a DataFrame's index, or its place in a list, which are never nodes.
    levels: Sequence[str] = ()
    #: Whether such a table is often given with a node to a row, as a file is.
    is_wary: bool = False
    #: The time of each row, once the time column is taken out.
    times: pd.Series | None = None

    def __post_init__(self) -> None:
        """Leave distinct names over numbers, dates, durations and words, with NaN for all that is a gap."""
        table, options, names = self.table, self.options, pd.Series(self.table.columns)
        if (is_shared := names.duplicated(keep=False)).any():  # Numbered, they can be chosen or left out.
            table.columns = names.mask(
                is_shared, names + (names.groupby(names).cumcount() + 1).map(" ({})".format)
            )
            if options.nodes is None:
                raise ValueError(
                    f"Two columns are named {names.mode()[0]!r}. Rename one, or choose with nodes= "
                    f"among {listed(table.columns, 20)}."
                )
        self.clock, self.trial, self.names_from = (
            as_names(choice) if is_given(choice) else []
            for choice in (options.clock, options.trial, options.names_from)
        )
        #: The columns to which an option gives a role.
        self.named = self.clock + self.trial + self.names_from
        if sum(table.columns.isin(self.named)) < len(self.named):
            raise ValueError(
                f"clock=, trial= and names_from= name {self.named}. None may be named twice, and each must "
                f"be among the columns: {listed(others(table, [ITEM]), 20)}."
            )
        untyped = [n for n, own in table.dtypes.items() if not isinstance(own, np.dtype) or own.kind in "OSU"]
        some = thinned(table[untyped])
        self.decimal = (
            options.decimal or self.decimal or decimal_mark(dict(zip(some.index, some.values)), self.place)
        )
        checks.one_of("decimal", self.decimal, SPELLINGS)
        for name in untyped:
            table[name] = typed(table[name], {*GAPS, *options.codes}, self.decimal)
        if options.codes:  # however the number is spelled, and in whatever precision
            values = pd.to_numeric(options.codes, errors="coerce")
            is_code = table.isin([*values, *values.astype(np.float32).tolist()])
            self.table = table.mask(is_code & ~table.columns.isin(self.levels))

    def take(self, names: Names) -> None:
        """Take out columns that have been given their role."""
        for name in set(names):
            del self.table[name]

    def leave_out(self, names: Iterable[str], reason: str) -> None:
        """Unless the user has named them as nodes."""
        if names := [name for name in names if name in self.table and name not in self.options.reserved]:
            self.take(names)
            self.notes.append(f"Left out {listed(list(map(repr, names)))}: {reason}.")

    def refuse(self, column: pd.Series, is_bad: pd.Series, fault: str) -> None:
        """At the first bad cell, if there is one. The `fault` is a template for its `cell` and `place`."""
        if is_bad.any():
            row = is_bad.idxmax()
            fault = fault.format(cell=column[row], place=self.place(row))
            raise ValueError(f"Column {column.name!r} {fault}")

    def check_filled(self, names: Names) -> None:
        for _, column in self.table[names].items():
            self.refuse(column, column.isna(), "is empty at {place}. Fill it in, or give trial= or clock=.")

    def check_spelling(self, names: Names, option: str) -> None:
        """Refuse words that differ only as slips of typing do, for each would count by itself."""
        for _, column in self.table[names].items():
            counts = column.value_counts()
            keys = counts.index.astype(str).str.normalize("NFKC").str.casefold().str.rstrip(".")
            # Short codes, such as Aa and AA, may differ by case alone, but then neither is a one-off.
            slips = counts.index[keys.duplicated() & ((keys.str.len() > 2) | (counts == 1))]
            self.refuse(
                column,
                column.isin(slips),
                "has {cell!r} at {place}, and the same word spelled otherwise. "
                f"Spell them alike, or name the column in {option}= if they differ.",
            )

    def check_numbers(self, cells: pd.Series) -> None:
        self.refuse(
            cells,
            numbers(cells, self.decimal).isna(),
            "has {cell!r} at {place}, which is not a number. Correct it; or give decimal= if it is one, or "
            "missing=[{cell!r}] if it is a gap; or leave the column out with nodes=.",
        )


def draft_of(frames: Sequence[pd.DataFrame], options: Options, *notes: str) -> Draft:
    """The frames end to end, with the levels of their index as leading columns."""
    frames, lengths = [frame.set_axis(as_names(frame), axis=1) for frame in frames], list(map(len, frames))
    check_same_nodes(frames)
    frame = pd.concat(frames)
    index = frame.index
    levels = {ITEM: trial_and_age(lengths)[0]} if frames[1:] else {}
    # Whole numbers with no name only count rows, and keep their old order when a user turns the frame over.
    if index.name is not None or index.dtype.kind not in "iu":
        for level, name in enumerate(index.names):
            name = UNNAMED_LEVEL + f" {level}" * (index.nlevels > 1) if name is None else str(name)
            levels[f"{name} (index)" if name in frame else name] = index.get_level_values(level)
    table = pd.concat([pd.DataFrame(levels), frame.reset_index(drop=True)], axis=1)
    return Draft(table, options, partial(row_in, lengths), list(notes), levels=list(levels))
