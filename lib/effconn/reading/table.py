"""The samples among a file's lines, parsed into a table."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from effconn.reading import cells, limits
from effconn.reading import header as headers
from effconn.reading.draft import Draft
from effconn.reading.text import COMMENT, SEPARATORS, Lines, sample, split

SUMMARY = re.compile(
    r"(?i)((grand )?totals?|summe|sum|gesamt|mean|average|avg|median|std|sd|min|max|count):?"
)


def parse(lines: Lines, header: bool | None, decimal: str | None, gaps: Collection[str]) -> Draft:
    blank = re.compile(rf'[\s"{re.escape(lines.separator)}]*')
    held = [n for n, line in lines.text.items() if not (COMMENT.match(line) or blank.fullmatch(line))]
    if not held:
        raise ValueError("The file holds no table.")
    rows = [lines.split(number) for number in sample(held)]
    rows = [row for row in rows if any(map(cells.is_value, row))] or rows
    width = Counter(map(len, rows)).most_common(1)[0][0]
    limits.check(width, "columns")
    limits.check(width * len(held), "values")
    pattern = headers.Pattern([row for row in rows if len(row) == width], gaps)
    notes: list[str] = []
    names, first = headers.find(lines, held, pattern, header, notes)
    body = _body(lines, range(first, _last_sample(lines, held, pattern, notes) + 1), pattern)
    if decimal is None:
        some = {lines.place(n): lines.split(n)[:width] for n in sample(body, max(10, 5000 // width))}
        decimal = cells.decimal_mark(some, lines.separator)
    if lines.unit == "line" and width > 1:
        spoken = SEPARATORS.get(lines.separator, repr(lines.separator))
        notes.insert(0, f"Cells are between {spoken}{', with decimal commas' if decimal == ',' else ''}.")
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        table = pd.read_csv(
            io.BytesIO("".join(f"{lines.text[number]}\n" for number in body).encode()),
            sep=r"\s+" if lines.separator == " " else lines.separator,
            names=range(width),
            usecols=range(width),
            index_col=False,
            dtype={column: object for column in range(width) if not pattern.has_values[column]},
            decimal=decimal,
            na_values=list(gaps),
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
        ).set_axis(body)
    for column in [column for column, dtype in table.dtypes.items() if dtype.kind not in "biuf"]:
        table[column] = words = cells.words(table[column], gaps, decimal)
        if cells.is_mostly_numbers(words, decimal):
            numbers = cells.numbers(words, decimal)
            table[column] = numbers if numbers.count() == words.count() else words
    draft = Draft(table, notes, lines.unit, decimal)
    draft.name_columns(names)
    _drop_totals(draft)
    return draft


def _body(lines: Lines, numbers: range, pattern: headers.Pattern) -> list[int]:
    """The lines of samples. One that holds only separators is a sample with every value missing."""
    body = []
    for number in numbers:
        line = lines.text.get(number, "")
        row = split(line, lines.separator)
        if COMMENT.match(line) or not (line.strip() or (line and pattern.fits(row))):
            continue
        if line.count('"') % 2 and re.search(r'(^|[\s,;|])"[^"]*$', line):
            raise ValueError(f"The quotation mark at {lines.place(number)} is never closed.")
        if not pattern.fits(row):
            raise ValueError(
                f"There are {len(row)} cells at {lines.place(number)}, where the table has {pattern.width}. "
                "Correct it, or give separator= or skip=."
            )
        body.append(number)
    if not body:
        raise ValueError("The table has no samples.")
    return body


def _last_sample(lines: Lines, held: list[int], pattern: headers.Pattern, notes: list[str]) -> int:
    """The last line that is neither a footnote nor a labelled summary."""
    for number in reversed(held):
        row = lines.split(number)
        values, words = pattern.count(row)
        is_footnote = not values and (words > 0 or len(row) < pattern.width)
        is_summary = (words > 0 or "" in row) and any(map(SUMMARY.fullmatch, row))
        if not (any(pattern.has_values) and (is_footnote or is_summary)):
            return number
        notes.append(f"Left out {lines.place(number)}, which is no sample: {next(filter(None, row))[:40]!r}.")
    return 0


def _drop_totals(draft: Draft) -> None:
    """Leave out a last row that adds up the others, in every column that it fills."""
    numbers = draft.table.select_dtypes("number")
    last, above = numbers.iloc[-1].astype(float), numbers.iloc[:-1]
    filled = last.index[np.isfinite(last)]
    if np.allclose(last[filled], above.sum()[filled], rtol=1e-3, atol=0):
        stands_out = (above.fillna(0).ne(0).sum() > 3) & (last != 0) & above.ne(last).all()
        if stands_out[filled].sum() > 1:
            draft.notes.append(f"Left out {draft.place(draft.table.index[-1])}, which holds the totals.")
            draft.table = draft.table.iloc[:-1]
