"""The samples among a file's lines, parsed into a table."""

import io
import re
import warnings

import numpy as np
import pandas as pd

from effconn._util import checks
from effconn.data.options import FOLDS, Options
from effconn.reading import header as headers
from effconn.reading import limits, ragged
from effconn.reading.rows import Row, Sheet
from effconn.reading.tables.cells import GAPS, decimal_mark, tidy
from effconn.reading.tables.draft import Draft
from effconn.reading.tables.vocabulary import NODE, SAVED_INDEX, TRIAL, is_named
from effconn.reading.text import COMMENT, SEPARATORS, Cells, Lines, sample, split

SUMMARY = re.compile(
    r"(?i)((grand )?totals?|summe|sum|gesamt|mean|average|avg|median|std|sd|min|max|count):?"
)
MAY_HOLD_VALUES = re.compile(r"(?ai)\b(?:\d|true|false)")
ROUNDED_TOTAL = 1e-3  # the share by which a total that is written with four digits may be off


def parse(lines: Lines, header: bool | None, options: Options) -> Draft:
    """The table, with notes on where it lies."""
    if not lines.held:
        raise ValueError("The file holds no table.")
    if ragged.is_ragged(lines):
        return ragged.parse(lines, options)
    checks.one_of("For a table, axes", options.layout or "time,node", ["time,node", "node,time", *FOLDS])
    sheet = Sheet(lines.flipped() if options.layout == "node,time" else lines, [*GAPS, *options.codes])
    width = sheet.width
    limits.check(width, "columns")
    limits.check(width * len(sheet.held), "values")
    names, first = headers.find(sheet, header)
    body = _body(sheet, range(first, _last_sample(sheet) + 1))
    if sheet.typed:
        table = pd.DataFrame(map(sheet.typed.get, body), body, dtype=object)
        decimal = ""
    else:
        some = {n: sheet.split(n) for n in sample(body, 10 + 5000 // width)}  # about 5,000 cells
        decimal = options.decimal or decimal_mark(some, sheet.place, sheet.separator)
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            table = pd.read_csv(
                io.BytesIO("\n".join([*map(sheet.text.__getitem__, body), ""]).encode()),
                sep=sheet.separator.replace(" ", r"\s+"),
                names=range(width),
                usecols=range(width),
                index_col=False,
                dtype={column: object for column in range(width) if not sheet.has_values[column]},
                decimal=decimal,
                na_values=sheet.gaps,
                keep_default_na=False,
                skipinitialspace=True,
                skip_blank_lines=False,
            ).set_axis(body)
    if sheet.unit == "line" and width > 1:
        spoken = SEPARATORS.get(sheet.separator, repr(sheet.separator))
        sheet.notes.insert(0, f"Cells are between {spoken}{', with decimal commas' * (decimal == ',')}.")
    draft = Draft(_named(table, names, options), options, sheet.place, sheet.notes, decimal, is_wary=True)
    _drop_totals(draft)
    return draft


def _named(table: pd.DataFrame, names: Cells, options: Options) -> pd.DataFrame:
    """Number the columns if there are no names, and drop those with neither a name nor a value."""
    if not names:
        return table.dropna(axis=1, how="all").rename(columns=str)
    labels = {n: names[n] or f"column {n + 1}" for n, count in table.count().items() if count or names[n]}
    corner = min(labels)
    # The corner of a table with a row for each gene says what the rows are, not the times beside it.
    if options.layout == "node,time" and is_named(names[corner], f"({NODE}|{TRIAL})( (id|name|symbol))?"):
        labels[corner] = "time"
    elif not names[corner]:
        labels[corner] = SAVED_INDEX
    return table[list(labels)].rename(columns=labels)


def _body(sheet: Sheet, numbers: range) -> list[int]:
    """The lines of samples. One that holds only separators is a sample with every value missing."""
    body = []
    is_numeric = sum(sheet.has_values) > 1
    for number, line in sheet.text.items():
        if number not in numbers or COMMENT.match(line):
            continue
        if sheet.fits(cells := split(line, sheet.separator)):
            # Several words, and no value, head another table or are a remark.
            if (
                is_numeric
                and not MAY_HOLD_VALUES.search(line)
                and len(set(cells)) > 1
                and Row(sheet, number).words > 1
            ):
                raise sheet.refusal("There are words and no values", number)
            body.append(number)
        elif any(map(tidy, cells)):
            raise sheet.refusal(f"Samples have {sheet.width} cells, but there are {len(cells)} cells", number)
    if not body:
        raise ValueError("The table has no samples.")
    return body


def _last_sample(sheet: Sheet) -> int:
    """The last line that is neither a footnote nor a labelled summary."""
    for number in reversed(sheet.held):
        row = Row(sheet, number)
        cells, values, words = row.cells, row.values, row.words
        # A footnote may mention numbers, or be the gap code alone; but a short last line is a broken sample.
        is_lone_code = number != sheet.held[-1] and values == 1 < sheet.width - 1
        is_footnote = words and not values if row.fits else words >= values or is_lone_code
        is_lone_total = "total" in cells[0].lower() and not row.is_labelled
        is_summary = (words or "" in cells or is_lone_total) and any(map(SUMMARY.fullmatch, cells))
        if not (any(sheet.has_values) and (is_footnote or is_summary)):
            return number
        sheet.notes.append(
            f"Left out {sheet.place(number)}, which is no sample: {max(cells, key=bool)[:40]!r}."
        )
    return 0


def _drop_totals(draft: Draft) -> None:
    """Leave out a last row that adds up the others, in every column that it fills."""
    numbers = draft.table.select_dtypes("number")
    last = numbers.iloc[-1]
    above = numbers.iloc[:-1]
    adds_up = all(np.isclose(last, above.sum(), rtol=ROUNDED_TOTAL, atol=0) | last.isna())
    if adds_up and len(above) > 3 and sum((abs(last) > 0) & above.ne(last).all()) > 1:
        draft.notes.append(f"Left out {draft.place(last.name)}, which holds the totals.")
        draft.table = draft.table.drop(last.name)
