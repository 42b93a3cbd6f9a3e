"""Text files and worksheets as numbered lines that split into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from effconn.reading import cells, limits

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
COMMENT = re.compile(r"\s*(#(?!\d|N/A|[A-Z/0]+[!?])|%|//|```)")
OPEN_QUOTE = re.compile(r'(^|[,;\t|])"([^"]|"")*$')


@dataclass
class Lines:
    """The lines that hold something, by their numbers in the file."""

    text: dict[int, str]
    separator: str
    unit: str = "line"

    def split(self, number: int) -> list[str]:
        return [cells.tidy(cell) for cell in split(self.text[number], self.separator)]

    def place(self, number: int) -> str:
        return f"{self.unit} {number}"

    def flipped(self) -> "Lines":
        """Each column as a line. Titles and comments, which are of another width, are left behind."""
        rows = {number: self.split(number) for number, line in self.text.items() if not COMMENT.match(line)}
        width = len(rows[max(rows)])
        first = min(number for number, row in rows.items() if len(row) == width)
        table = [row for number, row in rows.items() if number >= first]
        if any(len(row) != width for row in table):
            raise ValueError("With a node to a row, every row must be of one length. Pad the short ones.")
        return Lines(dict(enumerate(map(_join, zip(*table)), 1)), ",", "column")


def from_text(path: Path, skip: int, separator: str | None) -> Lines:
    text = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise ValueError("This is not text: it holds NUL bytes. Save it as CSV, xlsx, npy, npz or mat.")
    limits.check(max(text.count("\n"), text.count("\r")), "lines")
    source = enumerate(_lines(text), 1)
    lines = {}
    for number, line in source:
        if number <= skip or not line.strip(" \x1a"):
            continue
        if line.count('"') % 2 and OPEN_QUOTE.search(line) and not COMMENT.match(line):
            for _, more in source:  # a quoted cell runs over several lines
                line += " " + more
                if more.count('"') % 2:
                    break
            else:
                raise ValueError(f"The quotation mark at line {number} is never closed.")
        lines[number] = line
    return Lines(lines, separator or _separator(list(lines.values())))


def from_workbook(path: Path, skip: int, sheet: str | None) -> Lines:
    from openpyxl import load_workbook

    limits.check(limits.unpacked_size(path), "bytes of workbook")
    with limits.opening("a workbook"):
        book = load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
        for page in book.worksheets:
            page.reset_dimensions()  # some programs state them wrongly
        filled = [page.title for page in book.worksheets if any(page.values)]
        tables = [name for name in filled if _holds_numbers(book[name])] or filled
    if sheet not in filled and (sheet is not None or len(tables) != 1):
        raise ValueError(f"The sheets that hold something are {filled}. Name one with sheet=.")
    with limits.opening("a workbook"):
        lines = {
            n: _join(row).rstrip(",") for n, row in enumerate(book[sheet or tables[0]].values, 1) if n > skip
        }
    widths = {number: len(split(line, ",")) for number, line in lines.items()}
    width = max(widths.values(), default=0)
    limits.check(width * len(lines), "values")
    return Lines({n: line + "," * (width - widths[n]) for n, line in lines.items()}, ",", "row")


def split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split(None if separator == " " else separator)
    line = " ".join(line.split()) if separator == " " else line
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def sample(items: Sequence[Any], count: int = 20) -> list[Any]:
    """About `count` items from all through, and the last `count`, which no long preamble reaches."""
    return [*items[: -count : max(1, len(items) // count)], *items[-count:]]


def _holds_numbers(page: Any) -> bool:
    rows = islice(page.values, 200)
    return sum(any(cells.is_value(str(cell)) for cell in row) for row in rows) > 3


def _lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def _join(row: Sequence[Any]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(
        "" if cell is None else cells.tidy(str(cell)) for cell in row
    )
    return line.getvalue()


def _separator(lines: list[str]) -> str:
    """Of the separators that give most lines one width, the one that leaves the least text unexplained."""
    some = sample([line for line in lines if not COMMENT.match(line)])
    some = [line for line in some if any(map(str.isdigit, line))] or some
    scores = {}
    for separator in SEPARATORS:
        rows = [split(line, separator) for line in some]
        width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
        limits.check(width, "columns")
        if width > 1 and count >= len(rows) / 2:
            found = [cells.tidy(cell) for row in rows if len(row) == width for cell in row[:50]]
            odd = sum(len(cell) for cell in found if cell not in cells.GAPS and not cells.is_value(cell))
            # Tabs, semicolons and bars are rare inside a cell, so they get the benefit of the doubt.
            share = odd / max(1, sum(map(len, found))) - 0.25 * (separator not in ", ")
            titles = [len(row) for row in rows].index(width)
            scores[separator] = (round(max(share, 0), 1), len(rows) - titles - count)
    return min(scores, key=scores.__getitem__, default=";")
