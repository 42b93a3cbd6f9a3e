"""The columns that are left, checked to be nodes: numbers, durations, or a few symbols."""

import pandas as pd

from effconn.data.contents import Symbols
from effconn.reading.tables.cells import as_symbols, is_text, numbers
from effconn.reading.tables.draft import Draft

FEW_SYMBOLS, MANY_SYMBOLS = 4, 10  # conventions: so few need not recur; so many may be mistyped numbers
LIKE_A_NUMBER = r"\W{0,2}\d"  # how <0.5, ~3 and 12 kg begin


def to_numbers(draft: Draft) -> Symbols:
    """Make every column one of numbers, less those of remarks. Return the symbols of those of words."""
    symbols = {}
    for name in [name for name, dtype in draft.table.dtypes.items() if dtype.kind not in "biuf"]:
        column = draft.table[name]
        if column.dtype.kind == "m":
            draft.table[name] = column.dt.total_seconds()
            draft.notes.append(f"{name!r} is a node of durations, in seconds.")
        elif not is_text(column):
            raise ValueError(f"Column {name!r} holds {column.dtype} values, which no node can. Leave it out.")
        elif _holds_symbols(draft, name, column.dropna()):
            draft.table[name], symbols[name] = as_symbols(column)
        else:
            draft.leave_out([name], "remarks, not a node")
    if draft.table.empty:
        raise ValueError(" ".join(["No column is left to be a node: name them with nodes=.", *draft.notes]))
    return symbols


def check_rows_are_samples(draft: Draft) -> None:
    """With no time column, a first column that gives each row a name may be naming nodes."""
    column = draft.table.iloc[:, 0]
    is_naming = (
        is_text(column) and len(column) > 1 and column.is_unique and column.name not in draft.options.reserved
    )
    if is_naming and not column.map(str).str.match(LIKE_A_NUMBER).any():
        raise ValueError(
            f"Column {column.name!r} gives each row a name, such as {column.iloc[0]!r}. If the rows are "
            "nodes, give axes='node,time'. If they are samples in order of time, give clock=False."
        )


def _holds_symbols(draft: Draft, name: str, words: pd.Series) -> bool:
    """A column of text is a node of symbols, or remarks, or numbers gone wrong."""
    kinds, is_chosen = words.nunique(), name in draft.options.reserved
    if numbers(words, draft.decimal).count() or (
        not is_chosen and kinds > MANY_SYMBOLS and words.str.match(LIKE_A_NUMBER).mean() > 0.5
    ):
        raise draft.stray_word(name)
    # Remarks seldom recur, or fill under a quarter of the rows.
    recurs = 1 < kinds <= max(len(words) / 2, FEW_SYMBOLS) and len(words) >= len(draft.table) / 4
    if recurs and not is_chosen:
        draft.check_spelling(name, "nodes")
    return recurs or is_chosen
