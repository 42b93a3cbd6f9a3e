"""The columns that are left, checked to be nodes: numbers, durations, or a few symbols."""

import pandas as pd

from effconn.data.contents import Symbols
from effconn.data.names import others
from effconn.reading.tables.cells import as_symbols, is_text, numbers
from effconn.reading.tables.draft import Draft

FEW_SYMBOLS, MANY_SYMBOLS = 4, 10  # conventions: so few need not recur; so many may be mistyped numbers
LIKE_A_NUMBER = r"\W{0,2}\d"  # how <0.5, ~3 and 12 kg begin


def to_numbers(draft: Draft) -> Symbols:
    """Make every column one of numbers, less those of remarks. Return the symbols of those of words."""
    symbols = {}
    for name, column in dict(draft.table).items():
        match column.dtype.kind:
            case "m":
                draft.table[name] = column.dt.total_seconds()
                draft.notes.append(f"{name!r} is a node of durations, in seconds.")
            case "O" if _holds_symbols(draft, name, column.dropna()):
                draft.table[name], symbols[name] = as_symbols(column)
            case "O":
                draft.leave_out([name], "remarks, not a node")
            case kind if kind not in "biuf":
                raise ValueError(
                    f"Column {name!r} holds {column.dtype} values, which no node can. Leave it out."
                )
    if draft.table.empty:
        raise ValueError(" ".join(["No column is left to be a node: name them with nodes=.", *draft.notes]))
    return symbols


def check_rows_are_samples(draft: Draft) -> None:
    """With no time column, a first column that gives each row a name may be naming nodes."""
    for name in others(draft.table.columns[:1], draft.options.reserved):
        column = draft.table[name]
        if (
            is_text(column)
            and column.is_unique
            and len(column) > 1
            and not any(column.map(str).str.match(LIKE_A_NUMBER))
        ):
            raise ValueError(
                f"Column {name!r} gives each row a name, such as {column.iloc[0]!r}. If the rows are "
                "nodes, give axes='node,time'. If they are samples in order of time, give clock=False."
            )


def _holds_symbols(draft: Draft, name: str, words: pd.Series) -> bool:
    """A column of text is a node of symbols, or remarks, or numbers gone wrong."""
    if numbers(words, draft.decimal).count():
        draft.check_numbers(words)
    if name in draft.options.reserved:
        return True
    kinds = words.nunique()
    if kinds > MANY_SYMBOLS and words.str.match(LIKE_A_NUMBER).mean() > 0.5:
        draft.check_numbers(words)
    # Remarks seldom recur, or fill under a quarter of the rows.
    recurs = 1 < kinds <= max(len(words) / 2, FEW_SYMBOLS) and len(words) >= len(draft.table) / 4
    if recurs:
        draft.check_spelling([name], "nodes")
    return recurs
