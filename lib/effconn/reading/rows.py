"""What a file's samples look like, and how any one line compares with them."""

import re
from collections.abc import Collection
from itertools import compress
from statistics import mode

from effconn.data.names import others
from effconn.reading.tables.cells import is_value
from effconn.reading.tables.vocabulary import names_a_role
from effconn.reading.text import COMMENT, Cells, Lines, sample

MARKED = re.compile(r"[<>(~]? ?\d*[.,]\d+[-)*]?")  # such as <0.5 or 0.5-, which are no names


class Sheet(Lines):
    """Lines, with what a few samples show: how many cells they have, and which of those hold values."""

    def __init__(self, lines: Lines, gaps: Collection[str]) -> None:
        vars(self).update(vars(lines))
        rows = list(map(self.split, sample(self.held)))
        rows = [row for row in rows if any(map(is_value, row))] or rows
        self.gaps = gaps
        self.width = mode(map(len, rows))
        self.notes: list[str] = []
        self.columns = list(zip(*(row for row in rows if len(row) == self.width)))
        filled = [others(column, gaps) for column in self.columns]
        self.has_values = [2 * sum(map(is_value, column)) >= len(column) for column in filled]

    def fits(self, cells: Cells) -> bool:
        return len(cells) >= self.width and not "".join(cells[self.width :]).strip()

    def refusal(self, cause: str, number: int) -> ValueError:
        """Of what may be a second table, or text, from this line on."""
        last = number - 1
        below = f"; if the one you want begins there, skip={last}" if number < self.held[-1] else ""
        return ValueError(
            f"{cause} at {self.place(number)}. Correct it, or give separator=. "
            f"If the table ends above it, give last={last}{below}."
        )


class Row:
    """A line's cells, with a count of its `values` and `words` in the places where samples have values."""

    def __init__(self, sheet: Sheet, number: int) -> None:
        cells = sheet.split(number)
        self.number, self.cells, self.fits = number, cells, sheet.fits(cells)
        self.is_comment = COMMENT.match(sheet.text[number])
        self.compared = list(compress(cells, sheet.has_values))
        filled = others(self.compared, sheet.gaps)
        self.values = sum(bool(is_value(cell) or MARKED.fullmatch(cell)) for cell in filled)
        self.words = len(filled) - self.values
        self.is_full = 2 * sum(map(bool, cells)) > sheet.width
        #: Whether it begins with a sample's label, and so is one, however badly its values are written.
        self.is_labelled = others(sheet.columns[0], sheet.gaps).count(cells[0]) > 1
        self.is_heading = (self.words > self.values and not self.is_labelled) or names_a_role(cells[0])
