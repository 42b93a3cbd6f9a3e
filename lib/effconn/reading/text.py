"""Text files as numbered lines that split into cells."""

import bz2
import csv
import gzip
import io
import lzma
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from statistics import mode
from typing import Any
from zipfile import ZipFile

from bs4 import UnicodeDammit

from effconn.data.names import others
from effconn.reading import limits
from effconn.reading.tables.cells import GAPS, is_value, tidy

Cells = list[str]
COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": ZipFile}
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
COMMENT = re.compile(r"\s*(#(?!\d|N/A|[A-Z/0]+[!?])|%|//|```)")
HIDDEN = r"/$|(^|/)(\.|__MACOSX)"  # what an archive holds beside its files
OPEN_QUOTE = re.compile(r'(^|[,;\t|]| (?="[-\d]))"([^"]|"")*$')
#: A convention: the share of unexplained text forgiven to tabs, semicolons and bars, which are rare in cells.
BENEFIT = 0.25


@dataclass
class Lines:
    """The lines that hold something, by their numbers in the file."""

    text: dict[int, str]
    separator: str
    unit: str = "line"
    #: A worksheet's cells. Their text serves only to find the table.
    typed: dict[int, Sequence[Any]] | None = None

    @classmethod
    def of_cells(cls, rows: dict[int, Any], unit: str) -> "Lines":
        text = {}
        for number, row in rows.items():
            csv.writer(line := io.StringIO()).writerow(row)
            text[number] = tidy(line.getvalue())
        return cls(text, ",", unit, rows)

    @cached_property
    def held(self) -> list[int]:
        """The numbers of those that are neither comments nor only separators."""
        idle = re.compile(rf'{COMMENT.pattern}|[\s"{re.escape(self.separator)}]*$')
        return [number for number, line in self.text.items() if not idle.match(line)]

    def split(self, number: int) -> Cells:
        """Its tidy cells, less the mark of a comment."""
        line = self.text[number]
        if COMMENT.match(line):  # Between commas, "% change" is a name.
            line = re.sub(r"^\s*(#+|//|%+)" if self.separator.isspace() else r"^\s*(#+|//)", "", line)
        return list(map(tidy, split(line, self.separator))) or [""]

    def place(self, number: int) -> str:
        return f"{self.unit} {number}"

    def flipped(self) -> "Lines":
        """Each column as a line. Titles and footnotes, of one cell, are left behind."""
        table = [
            self.typed[number] if self.typed else row
            for number in self.held
            if any((row := self.split(number))[1:])
        ]
        if len(set(map(len, table))) > 1:
            raise ValueError(
                "With a node to a row, every row must be of one length. Pad the short ones, or leave out "
                "other lines with skip= or last=."
            )
        columns = dict(enumerate(zip(*table), 1))
        return replace(Lines.of_cells(columns, "column"), typed=self.typed and columns)


def lines_of(path: Path, numbers: range, separator: str | None) -> Lines:
    if separator is not None and len(separator) != 1:
        raise ValueError(f"separator must be one character, not {separator!r}.")
    text = UnicodeDammit(_unpacked(path), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise ValueError("This is not text: it holds NUL bytes. Save it as CSV, xlsx, npy, npz or mat.")
    text = re.sub(r"\r(\r?\n)?", "\n", text)  # On Windows, Python's csv module may double the return.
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
    return Lines(lines, separator or _separator(lines.values()))


def split(line: str, separator: str) -> Cells:
    if '"' not in line:
        return line.split(None if separator == " " else separator)
    line = tidy(line) if separator == " " else line
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def sample(items: Sequence[Any], count: int = 20) -> list[Any]:
    """About `count` items from all through, and the last `count`, which no long preamble reaches."""
    return [*items[: -count : 1 + len(items) // count], *items[-count:]]


def _unpacked(path: Path) -> bytes:
    """A byte past the limit is enough to refuse a small file that unpacks to a huge one."""
    suffix = path.suffix.lower()
    if suffix not in COMPRESSED:
        return path.read_bytes()
    with limits.opening("compressed text"), COMPRESSED[suffix](path) as file:
        if suffix != ".zip":
            content = file.read(limits.LIMITS["bytes"] + 1)
        elif len(names := [name for name in file.namelist() if not re.search(HIDDEN, name)]) == 1:
            content = file.read(*names)
        else:
            raise limits.Refusal(f"The archive holds {len(names)} files. Unpack it, and read the table's.")
    limits.check(len(content), "bytes")
    return content


def _separator(lines: Iterable[str]) -> str:
    """Of the separators that give most lines one width, the one that leaves the least text unexplained."""
    some = sample(list(filterfalse(COMMENT.match, lines)))
    some = [line for line in some if re.search(r"\d", line)] or some
    scores = {}
    for separator in SEPARATORS:
        rows = [split(line, separator) for line in some]
        widths = list(map(len, rows))
        width = mode(widths or [0])
        if width > 1 and widths.count(width) >= len(rows) / 2:
            found = [tidy(cell) for row in rows if len(row) == width for cell in row[:50]]
            odd = "".join(filterfalse(is_value, others(found, GAPS)))
            share = len(odd) / max(1, len("".join(found))) - BENEFIT * (separator not in ", ")
            # Of equals, the one that fits the most lines, counting any titles above the first.
            scores[separator] = round(max(share, 0), 1), -widths.count(width) - widths.index(width)
    return min(scores, key=scores.__getitem__, default=";")
