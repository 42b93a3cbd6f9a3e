"""The names of a table's columns, and the line at which its samples begin."""

import re
from itertools import accumulate
from typing import Any

import numpy as np

from effconn.reading.rows import Row, Sheet
from effconn.reading.tables.cells import DATE, is_value, number
from effconn.reading.tables.vocabulary import names_a_role
from effconn.reading.text import COMMENT, Cells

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
    headings = _headings(rows, sheet, header)
    # Group names may stand right above the names, and units right below.
    block, spacing = headings[-1:], min(np.diff(sheet.held[:20]), default=1)
    for row in reversed(headings):
        if row.number + spacing == block[0].number and len(row.cells) == len(block[0].cells):
            block.insert(0, row)
    first = block[-1].number + 1 if block else sheet.held[start]
    line = first - len(block)
    above = [row.number for row in rows if row.number < line and sum(map(is_value, row.cells[:2])) == 2]
    if len(above) >= FEWEST_ROWS:
        raise sheet.refusal("A second table seems to begin", max(above) + 1)

    # The names are the most varied row there; or, if it has only units, in a comment or further up.
    pool = block.copy()
    while COMMENT.match(sheet.text.get(line := line - 1, "")):
        if not ((row := Row(sheet, line)).is_heading and len(row.cells) == sheet.width > 1):
            break
        pool.append(row)
    pool += [row for row in reversed(headings) if len(row.cells) == sheet.width]
    if not pool:
        sheet.notes.append(f"There is no header: the samples begin at {sheet.place(first)}.")
        return [], first
    best = max(pool, key=lambda row: _rank_as_names(row.cells, row in block))
    names = _with_block(best.cells, [row.cells for row in block]) if best in block else best.cells
    if sheet.has_values[0] and (names_a_role(names[0]) or DATE.fullmatch(sheet.columns[0][-1])):
        timed = (row.number for row in rows if is_value(row.cells[0]) or row.cells[0] in sheet.gaps)
        first = next((n for n in timed if n >= first), first)  # A row of codes has a word for its time.
    if first > max(sheet.held[:2]) or best not in block:
        sheet.notes.append(
            f"The names are at {sheet.place(best.number)}; the samples begin at {sheet.place(first)}."
        )
    return _fitted(names, best.number, sheet), first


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
    return [top] if header or _is_numbered(top.compared, below, sheet.place(top.number)) else headings


def _is_numbered(cells: Cells, below: list[Cells], place: str) -> bool:
    """Whether a first row of numbers names the columns, as 0, 1, 2 does in what pandas saves."""
    labels = cells if cells[0] else cells[1:]
    if not (below[1:] and 1 < len(labels) == len(set(filter(str.isdecimal, labels)))):
        return False
    top = np.array(labels, float)
    counts_up = top[0] < 2 and all(np.diff(top) == 1)
    if not cells[0]:
        return counts_up and all(row[0] for row in below)
    values = np.array([[number(cell.replace(",", "."), ".") for cell in row] for row in below])
    moves = np.diff(values[:8, 0], prepend=top[0])
    fractions = np.mean(values % 1 > 0)
    if len(below) > 3 and np.ptp(moves) < ALIKE * abs(moves[0]):
        return False  # The first column is a time column, and this is its first time.
    could_be_sample = not fractions and all(top == top.clip(values.min(0), values.max(0)))
    if could_be_sample if counts_up else fractions > 0.5:
        raise ValueError(
            f"The row {', '.join(cells[:5])} at {place} may be names or a sample. "
            "Give header=True or header=False."
        )
    return counts_up


def _rank_as_names(cells: Cells, is_nearest: bool) -> tuple[int, ...]:
    """Single letters, such as A, C and V, are as likely to be names as units."""
    units = list(filter(UNIT.fullmatch, cells))
    half = sum(map(bool, cells)) / 2
    sure = [unit for unit in units if re.search(r"\W|\w\w", unit)]
    return (
        len(sure) <= half,
        is_nearest,
        len(units) <= half,
        len(set(cells) - {""}),
        any(map(names_a_role, cells)),
    )


def _with_block(names: Cells, block: list[Cells]) -> Cells:
    """Blank names are filled from the last row. Where names repeat, all the rows are joined."""
    names = [name or below for name, below in zip(names, block[-1])]
    if len(set(names) - {""}) == sum(map(bool, names)):
        return names
    # A group's name covers the empty cells after it. A title has a row to itself.
    *groups, last = (row for row in block if any(row[1:]))
    spread: Any = (accumulate(row, lambda left, cell: cell or left) for row in groups)
    return [" ".join(filter(None, parts)) for parts in zip(*spread, last)]


def _fitted(names: Cells, line: int, sheet: Sheet) -> Cells:
    """A name for each column, or a refusal."""
    aligned = re.split(r"\s{2,}|\t", sheet.text[line].strip())
    if sheet.separator == " " and len(names) > len(aligned) == sheet.width:
        return aligned
    if len(names) == sheet.width - 1 > 1:  # R has saved its row names, or a separator ends each sample.
        return ["", *names] if any(sheet.columns[-1]) else [*names, ""]
    if not sheet.fits(names):
        raise ValueError(
            f"There are {len(names)} names at {sheet.place(line)} for {sheet.width} columns. "
            f"If it is a title, give skip={line}; otherwise correct it, or give separator=."
        )
    return names
