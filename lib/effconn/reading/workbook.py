"""A worksheet as numbered rows of typed cells."""

import io
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any

from effconn.reading import limits
from effconn.reading.tables.cells import is_value
from effconn.reading.text import Lines

SUFFIXES = (".xlsx", ".xlsm")


def lines_of(path: Path, numbers: range, sheet: str | None) -> Lines:
    from openpyxl import load_workbook

    limits.check(limits.unpacked_size(path), "bytes of workbook")
    with limits.opening("a workbook"):
        book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        for page in book.worksheets:
            page.reset_dimensions()  # some programs state them wrongly
        filled = [page.title for page in book.worksheets if any(page.values)]
        tables = [name for name in filled if _holds_numbers(book[name])] or filled
        if sheet not in filled and (sheet or len(tables) != 1):
            raise limits.Refusal(f"The sheets that hold something are {filled}. Name one with sheet=.")
        rows = {n: _trimmed(row) for n, row in enumerate(book[sheet or tables[0]].values, 1) if n in numbers}
    width = max(map(len, rows.values()), default=0)
    limits.check(width * len(rows), "values")
    return Lines.of_cells({n: row + [None] * (width - len(row)) for n, row in rows.items()}, "row")


def _holds_numbers(page: Any) -> bool:
    """Whether more than a few of its first rows do, as those of a page of notes would not."""
    return sum(any(map(is_value, map(str, row))) for row in islice(page.values, 200)) > 3


def _trimmed(row: tuple[Any, ...]) -> list[Any]:
    return list(dropwhile(lambda cell: cell in (None, ""), row[::-1]))[::-1]
