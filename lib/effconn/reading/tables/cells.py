"""What a cell means: a gap, a number in some country's spelling, a time, or a word."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from effconn.data.plain import Place

GAPS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "-nan", "NaT", "NULL", "null", "#N/A", "<NA>", ".")
#: A number with each decimal mark, and perhaps with thousands marks and a sign of currency or per cent.
SPELLINGS = {
    mark: re.compile(
        r"([-+−]?([$€£] ?)?|[$€£] ?[-−])"
        rf"(([1-9]\d{{0,2}}([{other} '’]\d{{3}})+|\d+)([{mark}]\d*)?|[{mark}]\d+)"
        r"([eE][-+−]?\d+)?( ?[%€])?"
    )
    for mark, other in (".,", ",.")
}
TRUTH = {"false": 0, "true": 1}
NUMBERS = Real | Decimal | np.bool_
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
ZONE = r"[A-Z]{2,4}T|UTC|MES?Z"  # such as CET or PDT
DATE = re.compile(
    r"(?!.*([;\t|]|:.*,))"  # no two cells
    r"(\d{4}([-/.]\d\d?){2}([ T]+\d\d?:.*)?|\d{4}[-/]\d\d|\d\d?/\d{4}|\d{4}[-: ]?[QMW]\d\d?|Q\d[- ]\d{4}"
    r"|\d\d?[-/.]\d\d?[-/.](\d\d){1,2}(,? +\d\d?:[\d:. ]+[AP]?M?)?"
    rf"|(\w+,? )?(\d\d?[- ]?)?({'|'.join(MONTHS)})[a-z]*\.?[- ]?(\d\d?,? )?\d{{2,4}}( \d\d?:[\d:. ]+[AP]?M?)?"
    rf"|(\d+ days? )?\d+(:\d\d){{1,2}}(\.\d+)?( ?[AP]M)?)( (?-i:{ZONE}))?",
    re.IGNORECASE,
)


def tidy(cell: str) -> str:
    return unicodedata.normalize("NFC", " ".join(cell.split()))


def is_value(cell: str) -> bool:
    """Whether this is a number, a date or a time, which no header would hold."""
    return any(own.fullmatch(cell) for own in (*SPELLINGS.values(), DATE)) or cell.lower() in TRUTH


def is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def is_text(column: pd.Series) -> bool:
    return column.dtype == object


def is_whole(column: pd.Series) -> bool:
    return is_numeric(column) and not (column % 1).any()


def thinned(rows: Any) -> Any:
    """Up to 250 rows of a column or a table, from all through. The count is only a budget of time."""
    return rows.iloc[:: 1 + len(rows) // 250]


def decimal_mark(rows: Mapping[int, Iterable[Any]], place: Place, separator: str = ",") -> str:
    """The mark that the text in these numbered rows uses. 1,234 and 1.234 alone can be read both ways."""
    cells = [
        (row, column, tidy(cell))
        for row in rows
        for column, cell in enumerate(rows[row])
        if isinstance(cell, str)
    ]
    points, commas = (sum(bool(own.fullmatch(cell)) for *_, cell in cells) for own in SPELLINGS.values())
    if points != commas:
        return "." if points > commas else ","
    hundreds = {column for _, column, cell in cells if re.fullmatch(r"\W*\d{3}\W*", cell)}
    marks = set()
    for row, column, cell in cells:
        for mark in re.findall(r"^\W*\d+([.,])\d{3}\W*$", cell):
            marks.add(mark)
            # In this column, and between these separators, it could well be a thousands mark.
            is_open = (
                (mark, separator) != (".", ",") if column in hundreds else mark == "," and separator != ";"
            )
            if is_open or len(marks) > 1:
                raise ValueError(
                    f"{cell!r} at {place(row)} may have a decimal mark or a thousands mark. "
                    "Give decimal='.' or decimal=','."
                )
    return max(marks, default=".")


def number(cell: str | float, decimal: str) -> float:
    """NaN for a word."""
    if not isinstance(cell, str):
        return cell
    if not SPELLINGS[decimal].fullmatch(cell):
        return TRUTH.get(cell.lower(), np.nan)
    return float(re.sub(rf"[^-\deE{decimal}]", "", cell.replace("−", "-")).replace(",", "."))


def numbers(column: pd.Series, decimal: str) -> pd.Series:
    return column.map({cell: number(cell, decimal) for cell in column.dropna().unique()}).astype(float)


def is_mostly_numbers(column: pd.Series, decimal: str) -> bool:
    """A quick judgement from some of the cells."""
    return not numbers(thinned(column.dropna()), decimal).isna().mean() > 0.5


def as_symbols(column: pd.Series) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each word's number, and the words in order."""
    codes, words = pd.factorize(column, sort=True)
    return np.where(codes < 0, np.nan, codes), tuple(words)


def typed(column: pd.Series, gaps: Collection[str], decimal: str) -> pd.Series:
    """The column as plain numbers, dates or durations if it is all of one kind, and otherwise as objects.

    Those are tidy words, NaN for gaps, and any numbers that were typed as such, which are never parsed again.
    """
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if column.dtype.kind == "f":  # Only a shortcut.
        return column.astype(float)
    column = pd.Series(
        column.to_numpy(object, na_value=np.nan), column.index, name=column.name
    ).infer_objects()
    if column.dtype.kind in "biufmM":
        return column
    cells = column.dropna()
    if hasattr(first := cells.iloc[0], "calendar"):
        # cftime's dates. A model's months are ours, but not its days, which are counted from the first.
        months = column.map(lambda date: np.datetime64(12 * (date.year - 1970) + date.month - 1, "M"))
        return months if months.nunique() == column.nunique() else pd.to_timedelta(column - column.min())
    if pd.api.types.is_list_like(first):
        raise ValueError(
            f"Column {column.name!r} holds lists. If they are events, pass it to effconn.bin_events."
        )
    # Other dates are judged as the text that they would be in a file.
    tidied = {cell: float(cell) if isinstance(cell, NUMBERS) else tidy(str(cell)) for cell in cells.unique()}
    column = column.map({cell: word for cell, word in tidied.items() if word not in gaps}).astype(object)
    if is_mostly_numbers(column, decimal) and (values := numbers(column, decimal)).count() == column.count():
        return values
    return column
