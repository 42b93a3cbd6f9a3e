"""A worksheet as numbered rows of typed cells."""

import io
from itertools import islice
from pathlib import Path

from effconn.reading import limits
from effconn.reading.tables.cells import is_value
from effconn.reading.text import Lines

SUFFIXES = (".xlsx", ".xlsm")
FEW_ROWS = 3  # a convention: a page of notes may have numbers in so many


def lines_of(path: Path, numbers: range, sheet: str | None) -> Lines:
    from openpyxl import load_workbook

    limits.check(limits.unpacked_size(path), "bytes of workbook")
    with limits.opening("a workbook"):
        book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        counts = {}  # of the rows that hold numbers, among the first of each sheet that holds anything
        for page in book.worksheets:
            page.reset_dimensions()  # some programs state them wrongly
            if any(page.values):
                counts[page.title] = sum(
                    any(map(is_value, map(str, row))) for row in islice(page.values, 200)
                )
        chosen = [sheet] if sheet else [name for name in counts if counts[name] > FEW_ROWS] or list(counts)
        if len(chosen) != 1 or chosen[0] not in counts:
            raise limits.Refusal(f"The sheets that hold something are {list(counts)}. Name one with sheet=.")
        rows = {n: row for n, row in enumerate(book[chosen[0]].values, 1) if n in numbers}
    filled = (place for row in rows.values() for place, cell in enumerate(row, 1) if cell not in (None, ""))
    width = max(filled, default=0)
    limits.check(width * len(rows), "values")
    return Lines.of_cells({n: [*row, *[None] * width][:width] for n, row in rows.items()}, "row")
