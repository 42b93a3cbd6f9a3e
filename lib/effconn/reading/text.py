"""Text files as numbered lines that split into cells."""

import bz2
import csv
import gzip
import io
import lzma
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import dropwhile, islice
from pathlib import Path
from statistics import mode
from typing import Any
from zipfile import ZipFile

from bs4 import UnicodeDammit

from effconn.reading import limits
from effconn.reading.tables.cells import GAPS, is_value, tidy

COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
COMMENT = re.compile(r"\s*(#(?!\d|N/A|[A-Z/0]+[!?])|%|//|```)")
OPEN_QUOTE = re.compile(r'(^|[,;\t|]| (?="[-\d]))"([^"]|"")*$')
#: A convention: the share of unexplained text forgiven to tabs, semicolons and bars, which are rare in cells.
BENEFIT = 0.25


@dataclass
class Lines:
    """The lines that hold something, by their numbers in the file."""

    text: dict[int, str]
    separator: str
    unit: str = "line"
    typed: dict[int, Sequence[Any]] | None = None
    """A worksheet's cells. Their text serves only to find the table."""

    @classmethod
    def of_cells(cls, rows: dict[int, Any], unit: str) -> "Lines":
        return cls({number: _join(row) for number, row in rows.items()}, ",", unit, rows)

    @cached_property
    def held(self) -> list[int]:
        """The numbers of those that are neither comments nor only separators."""
        idle = re.compile(rf'{COMMENT.pattern}|[\s"{re.escape(self.separator)}]*$')
        return [number for number, line in self.text.items() if not idle.match(line)]

    def split(self, number: int) -> list[str]:
        return list(map(tidy, split(self.text[number], self.separator)))

    def place(self, number: int) -> str:
        return f"{self.unit} {number}"

    def flipped(self) -> "Lines":
        """Each column as a line. Titles and footnotes, of one cell or of another width, are left behind."""
        rows = {number: row for number in self.held if any((row := self.split(number))[1:])}
        width = len(rows[max(rows)]) if rows else 0
        numbers = list(dropwhile(lambda number: len(rows[number]) != width, rows))
        if any(len(rows[number]) != width for number in numbers):
            raise ValueError("With a node to a row, every row must be of one length. Pad the short ones.")
        columns = dict(enumerate(zip(*map((self.typed or rows).get, numbers)), 1))
        return replace(Lines.of_cells(columns, "column"), typed=self.typed and columns)


def lines_of(path: Path, numbers: range, separator: str | None) -> Lines:
    if separator is not None and len(separator) != 1:
        raise ValueError(f"separator must be one character, not {separator!r}.")
    text = UnicodeDammit(_unpacked(path), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise ValueError("This is not text: it holds NUL bytes. Save it as CSV, xlsx, npy, npz or mat.")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    limits.check(text.count("\n"), "lines")
    source = enumerate(text.split("\n"), 1)
    lines = {}
    for number, line in source:
        if number not in numbers or not line.strip(" \x1a"):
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


def split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        return line.split(None if separator == " " else separator)
    line = " ".join(line.split()) if separator == " " else line
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def sample(items: Sequence[Any], count: int = 20) -> list[Any]:
    """About `count` items from all through, and the last `count`, which no long preamble reaches."""
    return [*items[: -count : max(1, len(items) // count)], *items[-count:]]


def _unpacked(path: Path) -> bytes:
    """A byte past the limit is enough to refuse a small file that unpacks to a huge one."""
    suffix, most = path.suffix.lower(), limits.LIMITS["bytes"]
    if suffix == ".zip":
        with limits.opening("a zip archive"), ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.|__MACOSX)", name)]
            if len(names) == 1:
                return archive.read(names[0])
        raise ValueError(f"The archive holds {len(names)} files. Unpack it, and read the one with the table.")
    if suffix not in COMPRESSED:
        return path.read_bytes()
    with limits.opening("compressed text"), COMPRESSED[suffix](path) as file:
        content = b"".join(islice(iter(partial(file.read, 2**20), b""), most // 2**20 + 1))
    limits.check(len(content), "bytes")
    return content


def _join(row: Sequence[Any]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(row)
    return tidy(line.getvalue())


def _separator(lines: list[str]) -> str:
    """Of the separators that give most lines one width, the one that leaves the least text unexplained."""
    some = sample([line for line in lines if not COMMENT.match(line)])
    some = [line for line in some if any(map(str.isdigit, line))] or some
    scores = {}
    for separator in SEPARATORS:
        rows = [split(line, separator) for line in some]
        widths = list(map(len, rows))
        limits.check(width := mode(widths or [0]), "columns")
        if width > 1 and widths.count(width) >= len(rows) / 2:
            found = [tidy(cell) for row in rows if len(row) == width for cell in row[:50]]
            odd = sum(len(cell) for cell in found if cell not in GAPS and not is_value(cell))
            share = odd / max(1, sum(map(len, found))) - BENEFIT * (separator not in ", ")
            misfits = len(rows) - widths.count(width) - widths.index(width)  # but for titles
            scores[separator] = round(max(share, 0), 1), misfits
    return min(scores, key=scores.__getitem__, default=";")
