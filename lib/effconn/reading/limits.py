"""Refusals of files that are too large, or are not what their names say."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile, is_zipfile

#: Budgets of memory and time.
LIMITS = {
    "bytes": 1_000_000_000,
    "bytes of workbook": 300_000_000,
    "lines": 10_000_000,
    "columns": 100_000,
    "values": 100_000_000,
}


class Refusal(ValueError):
    """Of a file that is sound."""


def check(count: float, what: str) -> None:
    if count > LIMITS[what]:
        raise Refusal(
            f"There are {count:,.0f} {what}, past the limit of {LIMITS[what]:,}. "
            "Save a part, or load it yourself and pass the array."
        )


def check_grown(count: float, before: float) -> None:
    """Gaps may not take a table past the limit on values. One that was given as large as that is let be."""
    if before <= LIMITS["values"]:
        check(count, "values")


def unpacked_size(path: Path) -> int:
    if not is_zipfile(path):
        return path.stat().st_size
    with opening("a zip archive"), ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())


@contextmanager
def opening(what: str) -> Iterator[None]:
    """Around another library's loader, which may raise anything at a damaged file. Our own refusals pass."""
    try:
        yield
    except Refusal:
        raise
    except Exception as error:
        raise ValueError(f"The file can't be read as {what}: {error}") from error
