"""The names of a table's columns, and the line at which its samples begin."""

import re
from collections.abc import Collection, Iterable
from itertools import accumulate, compress
from statistics import mode

import numpy as np

from effconn.data.names import others
from effconn.reading.tables.cells import DATE, is_value, number, tidy
from effconn.reading.tables.timestamps import ALIKE
from effconn.reading.tables.vocabulary import names_a_role
from effconn.reading.text import COMMENT, Lines, sample, split

Row = list[str]
MARKED = re.compile(r"[<>(~]? ?\d*[.,]\d+[-)*]?")  # such as <0.5 or 0.5-, which are no names
UNIT = re.compile(
    r"[(\[].*[)\]]|\S*[/°%^]\S*|-+|deg\w*|[numµckMh]?(s|m|g|V|A|W|Pa|Hz|bar|l|L)|yr|mo|dy|hr?|mn|min|sec|ft|[KCF]"
)


class Pattern:
    """What a sample looks like, learned from a few: how many cells it has, and which hold values."""

    def __init__(self, lines: Lines, gaps: Collection[str]) -> None:
        rows = list(map(lines.split, sample(lines.held)))
        rows = [row for row in rows if any(map(is_value, row))] or rows
        self.gaps, self.width = gaps, mode(map(len, rows))
        self.columns = list(zip(*(row for row in rows if len(row) == self.width)))
        filled = [[cell for cell in column if cell not in gaps] for column in self.columns]
        self.has_values = [2 * sum(map(is_value, column)) >= len(column) for column in filled]

    def fits(self, row: Row) -> bool:
        return len(row) >= self.width and not "".join(row[self.width :]).strip()

    def count(self, row: Row) -> tuple[int, int]:
        """How many values, and how many words, a row has where samples have values."""
        cells = others(compress(row, self.has_values), self.gaps)
        found = [is_value(cell) or bool(MARKED.fullmatch(cell)) for cell in cells]
        return found.count(True), found.count(False)

    def is_heading(self, row: Row) -> bool:
        values, words = self.count(row)
        # A line that has a sample's label is a sample, however badly its values are written.
        cells = zip(row, self.columns, self.has_values)
        is_labelled = any(
            cell and not is_number and column.count(cell) > 1 for cell, column, is_number in cells
        )
        is_all_names = not values and words > 1 and len(set(row)) == len(row)
        return is_all_names or (words > values and not is_labelled) or names_a_role(row[0])

    def is_full(self, row: Row) -> bool:
        return 2 * sum(map(bool, row)) > self.width


def find(lines: Lines, pattern: Pattern, header: bool | None, notes: list[str]) -> tuple[Row | None, int]:
    """The names, if there are any, and the number of the first line that may be a sample."""
    if header is False:
        return None, 0
    # A budget of time: the header is sought in 20,000 cells, or from 20 to 500 lines.
    rows = {n: lines.split(n) for n in lines.held[: max(20, min(500, 20_000 // pattern.width))]}
    headings = _headings(lines, rows, pattern, header)
    # Group names may stand right above the names, and units right below.
    block, spacing = headings[-1:], min(np.diff(list(rows)).tolist(), default=1)
    while block and (above := block[0] - spacing) in headings and len(rows[above]) == len(rows[block[0]]):
        block.insert(0, above)
    first = block[-1] + 1 if block else next(filter(lambda n: pattern.fits(rows[n]), rows), 0)

    # The names are the most varied row there; or, if it has only units, in a comment or further up.
    further = _commented(lines, min([*block, first]), pattern)
    further |= {n: rows[n] for n in headings[::-1] if len(rows[n]) == pattern.width}
    if not (pool := {n: rows[n] for n in block} | further):
        notes.append(f"There is no header: the samples begin at {lines.place(first)}.")
        return None, first
    best = max(pool, key=lambda n: _rank_as_names(pool[n], n in block))
    names = (
        [name or below for name, below in zip(pool[best], rows[block[-1]])] if best in block else pool[best]
    )
    if best in block and len(set(names) - {""}) < sum(map(bool, names)):
        # A group's name covers the empty cells after it. A title has a row to itself.
        *groups, last = (rows[n] for n in block if any(rows[n][1:]))
        spread: list[Iterable[str]] = [accumulate(row, lambda left, cell: cell or left) for row in groups]
        names = [" ".join(filter(None, parts)) for parts in zip(*spread, last)]

    is_timed = pattern.has_values[0] and (names_a_role(names[0]) or DATE.fullmatch(pattern.columns[0][-1]))
    for n in [n for n in rows if n >= first and is_timed]:  # A row of codes has a word for its time.
        if is_value(rows[n][0]) or rows[n][0] in pattern.gaps:
            break
        first = n + 1
    if first > lines.held[0] + 1 or best not in block:
        notes.append(f"The names are at {lines.place(best)}; the samples begin at {lines.place(first)}.")
    return _fitted(names, lines, best, pattern), first


def _commented(lines: Lines, below: int, pattern: Pattern) -> dict[int, Row]:
    """The comments just above this line that could be its names or units."""
    marks = r"^\s*(#+|//|%+)" if lines.separator.isspace() else r"^\s*(#+|//)"
    rows = {}
    while COMMENT.match(comment := lines.text.get(below := below - 1, "")):
        row = list(map(tidy, split(re.sub(marks, "", comment), lines.separator)))
        if not (len(row) == pattern.width > 1 and pattern.is_heading(row)):
            break
        rows[below] = row
    return rows


def _rank_as_names(row: Row, is_nearest: bool) -> tuple[int, ...]:
    """Single letters, such as A, C and V, are as likely to be names as units."""
    units, half = list(filter(UNIT.fullmatch, row)), sum(map(bool, row)) / 2
    sure = [unit for unit in units if re.search(r"\W|\w\w", unit)]
    return (
        len(sure) <= half,
        is_nearest,
        len(units) <= half,
        len(set(row) - {""}),
        any(map(names_a_role, row)),
    )


def _headings(lines: Lines, rows: dict[int, Row], pattern: Pattern, header: bool | None) -> list[int]:
    """The lines above the samples that hold titles, names or units."""
    fitting = [n for n, row in rows.items() if pattern.fits(row)] or list(rows)
    if not any(pattern.has_values):  # In a table of words, names are those that never come again.
        names, *rest = map(rows.__getitem__, fitting)
        return fitting[:1] if header or not any(any(map(str.__eq__, names, row)) for row in rest) else []
    counts = {n: pattern.count(rows[n]) for n in fitting}
    plain = [n for n, (values, words) in counts.items() if values and not (words or names_a_role(rows[n][0]))]
    full = [n for n in plain if counts[n][0] > 1 and pattern.is_full(rows[n])]
    start = (full or plain or fitting)[0]
    headings = [n for n in rows if n < start and pattern.is_heading(rows[n])]
    if any(pattern.is_full(rows[n]) for n in headings):
        return headings
    top = min(n for n in fitting if n > max(headings, default=0))
    first, *below = (list(compress(rows[n], pattern.has_values)) for n in [top, *plain] if n >= top)
    return [top] if header or _is_numbered(first, below[top in plain :], lines.place(top)) else headings


def _is_numbered(row: Row, below: list[Row], place: str) -> bool:
    """Whether a first row of numbers names the columns, as 0, 1, 2 does in what pandas saves."""
    labels = row if row[0] else row[1:]
    if len(set(labels)) < max(2, len(labels)) or not all(map(str.isdecimal, labels)) or len(below) < 2:
        return False
    top = np.array(labels, float)
    counts_up = top[0] < 2 and all(np.diff(top) == 1)
    if not row[0]:
        return counts_up and all(cells[0] for cells in below)
    values = np.array([[number(cell.replace(",", "."), ".") for cell in cells] for cells in below])
    moves, has_fraction = np.diff(values[:8, 0], prepend=top[0]), values % 1 > 0
    if len(below) > 3 and np.ptp(moves) < ALIKE * abs(moves[0]):
        return False  # The first column is a time column, and this is its first time.
    could_be_sample = not has_fraction.any() and all(top == top.clip(values.min(0), values.max(0)))
    if could_be_sample if counts_up else has_fraction.mean() > 0.5:
        raise ValueError(
            f"The row {', '.join(row[:5])} at {place} may be names or a sample. "
            "Give header=True or header=False."
        )
    return counts_up


def _fitted(names: Row, lines: Lines, line: int, pattern: Pattern) -> Row:
    """One name for each column, or a refusal."""
    aligned = re.split(r"\s{2,}|\t", lines.text[line].strip())
    if lines.separator == " " and len(names) > len(aligned) == pattern.width:
        return aligned
    if len(names) == pattern.width - 1 > 1:  # R has saved its row names, or a separator ends each sample.
        return ["", *names] if any(pattern.columns[-1]) else [*names, ""]
    if not pattern.fits(names):
        raise ValueError(
            f"There are {len(names)} names at {lines.place(line)} for {pattern.width} columns. "
            f"If it is a title, give skip={line}; otherwise correct it, or give separator=."
        )
    return names[: pattern.width]
