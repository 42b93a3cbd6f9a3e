"""The names of a table's columns, and the line at which its samples begin."""

import re
from itertools import accumulate
from typing import Any

import numpy as np

from effconn.reading.rows import Row, Sheet
from effconn.reading.tables.cells import DATE, is_value, number
from effconn.reading.tables.vocabulary import names_a_role
from effconn.reading.text import Cells

FEWEST_ROWS = 5  # a convention: lines that begin with values make a table, and not a preamble's settings
ALIKE = 0.1  # a convention: the share by which the steps of a time column may differ
UNIT = re.compile(
    r"[(\[].*[)\]]|\S*[/°%^]\S*|-+|deg\w*|[numµckMh]?(s|m|g|V|A|W|Pa|Hz|bar|l|L)|yr|mo|dy|hr?|mn|min|sec|ft|[KCF]"
)


def find(sheet: Sheet, header: bool | None) -> tuple[Cells, int]:
    """The names, if there are any, and the number of the first line that may be a sample."""
    if header is False:
        return [], 0
    # A budget of time: the header is sought in 20,000 cells, or from 20 to 500 lines, past any that misfit.
    start = next(place for place, n in enumerate(sheet.held) if Row(sheet, n).fits)
    rows = [Row(sheet, n) for n in sheet.held[: start + max(20, min(500, 20_000 // sheet.width))]]
    nearest = _headings(rows, sheet, header)[-1:]
    first = nearest[0].number + 1 if nearest else sheet.held[start]
    above = [row.number for row in rows if row.number + 1 < first and sum(map(is_value, row.cells[:2])) == 2]
    if len(above) >= FEWEST_ROWS:
        raise sheet.refusal("A second table seems to begin", above[-1] + 1)
    if not (block := _block(sheet, nearest, first)):
        sheet.notes.append(f"There is no header: the samples begin at {sheet.place(first)}.")
        return [], first

    best = max(
        block,
        key=lambda row: (not _has_units(row), len(set(row.cells) - {""}), any(map(names_a_role, row.cells))),
    )
    names = _with_block(best.cells, [row.cells for row in block])
    if sheet.has_values[0] and (names_a_role(names[0]) or DATE.fullmatch(sheet.columns[0][-1])):
        timed = (row.number for row in rows if re.search(r"\d", row.cells[0]) or row.cells[0] in sheet.gaps)
        first = next((n for n in timed if n >= first), first)  # A row of codes has a word for its time.
    place = sheet.place(best.number)
    if first > max(sheet.held[:2]) or best not in nearest:
        sheet.notes.append(f"The names are at {place}; the samples begin at {sheet.place(first)}.")
    aligned = re.split(r"\s{2,}|\t", sheet.text[best.number].strip())
    if sheet.separator == " " and len(names) > len(aligned) == sheet.width:  # Some names hold a space.
        names = aligned
    if len(names) == sheet.width - 1 > 1:  # R has saved its row names, or a separator ends each sample.
        names = ["", *names] if any(sheet.columns[-1]) else [*names, ""]
    if not sheet.fits(names):
        raise ValueError(
            f"There are {len(names)} names at {place} for {sheet.width} columns. If it is a title, give "
            f"skip={best.number}; otherwise correct it, put names that hold spaces in quotes, or give "
            "separator=."
        )
    return names, first


def _headings(rows: list[Row], sheet: Sheet, header: bool | None) -> list[Row]:
    """The lines above the samples that hold titles, names or units."""
    fitting = [row for row in rows if row.fits]
    if not any(sheet.has_values):  # In a table of words, names are those that never come again.
        recurs = any(any(map(str.__eq__, fitting[0].cells, row.cells)) for row in fitting[1:])
        return fitting[:1] if header or not recurs else []
    plain = [row for row in fitting if row.values and not (row.words or row.is_heading)]
    start = ([row for row in plain if row.values > 1 and row.is_full] or plain or fitting)[0]
    headings = [row for row in rows[: rows.index(start)] if row.is_heading]
    if any(row.is_full for row in headings):
        return headings
    top = next(row for row in fitting if not headings or row.number > headings[-1].number)
    below = [row.compared for row in plain if row.number > top.number]
    return [top] if header or _is_names(top, below, sheet.place(top.number)) else headings


def _is_names(top: Row, below: list[Cells], place: str) -> bool:
    """Whether a first row that is mostly numbers names the columns, as 0, 1, 2 does in what pandas saves."""
    cells = top.compared
    labels = cells if cells[0] else cells[1:]
    is_in_doubt: object = top.words and below
    counts_up = False
    if below[1:] and 1 < len(labels) == len(set(filter(str.isdecimal, labels))):
        values = np.array([[number(cell.replace(",", "."), ".") for cell in row] for row in [cells, *below]])
        moves = np.diff(values[:9, 0])
        if len(below) > 3 and np.ptp(moves) < ALIKE * abs(moves[0]):
            return False  # The first column is a time column, and this is its first time.
        fractions = np.mean(values % 1 > 0)
        counts_up = int(labels[0]) < 2 and all(np.diff(np.array(labels, float)) == 1)
        is_in_doubt = cells[0] and not fractions if counts_up else fractions > 0.5
    if is_in_doubt:
        raise ValueError(
            f"The row {', '.join(top.cells[:5])} at {place} may be names or a sample. "
            "Give header=True or header=False."
        )
    return counts_up


def _block(sheet: Sheet, nearest: list[Row], first: int) -> list[Row]:
    """The heading that is `nearest` the samples, if any, under the lines that belong with it.

    Group names may stand right above the names, and units right below. Names that are still wanting may be
    in a comment, or past a blank line.
    """
    block = nearest.copy()
    spacing = min(np.diff(sheet.held[:20]), default=1)
    width = len(block[0].cells) if block else max(sheet.width, 2)
    for row in (Row(sheet, n) for n in reversed(sheet.text) if n + len(nearest) < first):
        is_near = all(map(_has_units, block)) or (
            row.number + spacing == block[0].number and not row.is_comment
        )
        if not (is_near and row.is_heading and len(row.cells) == width):
            break
        block.insert(0, row)
    return block


def _has_units(row: Row) -> bool:
    """Outside a comment, single letters such as A, C and V are as likely to be names."""
    units = [cell for cell in filter(UNIT.fullmatch, row.cells) if row.is_comment or cell[1:] or cell == "%"]
    return 2 * len(units) > sum(map(bool, row.cells))


def _with_block(names: Cells, block: list[Cells]) -> Cells:
    """Blank names are filled from the last row. Where names repeat, all the rows are joined."""
    names = [name or below for name, below in zip(names, block[-1])]
    if len(set(names) - {""}) == sum(map(bool, names)):
        return names
    # A group's name covers the empty cells after it. A title has a row to itself.
    *groups, last = (row for row in block if any(row[1:]))
    spread: Any = (accumulate(row, lambda left, cell: cell or left) for row in groups)
    return [" ".join(filter(None, parts)) for parts in zip(*spread, last)]
