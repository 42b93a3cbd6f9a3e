"""The columns that are left, checked to be nodes: numbers, or a few symbols."""

import numpy as np

from effconn._util.wording import listed
from effconn.reading import cells
from effconn.reading.draft import Draft

GAP_CODES = [-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999, -32768]


def check_words(draft: Draft, are_chosen: bool) -> None:
    """A column of text is a node of symbols, or remarks to leave out, or numbers gone wrong."""
    for name in [name for name, dtype in draft.table.dtypes.items() if dtype.kind == "O"]:
        column = draft.table[name].dropna()
        numbers, kinds = cells.numbers(column, draft.decimal), column.nunique()
        if numbers.count() == len(column):
            draft.table[name] = numbers
        elif numbers.count() or (kinds > 10 and column.str.match(r"\W{0,2}\d").mean() > 0.5):
            raise draft.stray_word(name)
        elif are_chosen:
            continue
        elif not 1 < kinds <= max(len(column) / 2, 4) or len(column) < len(draft.table) / 4:
            draft.leave_out([name], "remarks, not a node")
        else:
            draft.check_spelling(name, "nodes")
    if not draft.table.shape[1]:
        raise ValueError("No column is left to be a node. Check separator=, or name them with nodes=.")


def check_numbers(draft: Draft, guess_gaps: bool) -> None:
    """Refuse infinities, and make gaps of a code such as -999 that lies far below the rest of its column."""
    numbers = draft.table.select_dtypes("number")
    values = numbers.to_numpy(float)
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise ValueError(
            f"Column {numbers.columns[column]!r} is infinite at {draft.place(numbers.index[row])}. "
            "Correct it, or give missing=['inf'] if it is a gap."
        )
    lowest = np.fmin.reduce(values, axis=0)
    for code in GAP_CODES if guess_gaps else []:
        suspects = np.flatnonzero(np.isclose(lowest, code, rtol=1e-7))
        is_code = values[:, suspects] == lowest[suspects]
        is_apart = ~((values[:, suspects] < code / 2) & ~is_code).any(axis=0)
        if names := list(numbers.columns[suspects[is_apart]]):
            draft.table[names] = numbers[names].mask(is_code[:, is_apart])
            draft.notes.append(f"{code:g} is taken for a gap in {listed(names)}.")


def check_rows_are_samples(draft: Draft) -> None:
    """With no clock, the rows may be nodes: if they have names, or are few beside unnamed columns."""
    rows, columns = draft.table.shape
    if columns > max(rows, 10) and all(map(cells.is_value, draft.table.columns[1:])):
        raise ValueError(
            f"The table has {rows} rows and {columns} columns. If each row is a node, give axes='node,time'; "
            "if each is a sample, axes='time,node'."
        )
    column = draft.table.iloc[:, 0]
    if column.dtype == object and column.is_unique and not column.str.match(r"\W{0,2}\d").any():
        raise ValueError(
            f"Column {column.name!r} gives each row a name, such as {column.iloc[0]!r}. If the rows are "
            "nodes, give axes='node,time'. If they are samples in order of time, give clock=False."
        )
