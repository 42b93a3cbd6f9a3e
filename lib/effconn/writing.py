"""Files that are written whole or not at all."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

if TYPE_CHECKING:  # The command's help waits for no heavy import.
    from pandas import DataFrame

FORMULA_STARTS = ("=", "+", "-", "@")  # what makes a spreadsheet take a cell for a formula


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write every file under a temporary name, and only then give each its own."""
    drafts: dict[Path, Path] = {}
    try:
        for path, content in contents.items():
            if path.exists() and not path.is_file():  # A pipe or device must not be replaced.
                path.write_bytes(content)
                continue
            if not path.parent.is_dir():
                raise ValueError(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")
            final = path.resolve()
            drafts[final] = final.with_name(f".{uuid4().hex}.part")
            drafts[final].write_bytes(content)
            if final.exists():
                shutil.copymode(final, drafts[final])
        for path, draft in drafts.items():
            os.replace(draft, path)
    except OSError as error:  # A full disk names no file, and other errors name the temporary one.
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def spreadsheet_csv(table: "DataFrame") -> bytes:
    """A table as CSV, without its index. Text that a spreadsheet would run gets a leading apostrophe."""
    text = table.map(_escaped).rename(columns=_escaped).to_csv(index=False, lineterminator="\r\n")
    # Excel takes UTF-8 for UTF-8 only after a byte order mark.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def write_csv(table: "DataFrame", path: str | os.PathLike[str]) -> None:
    """Save a table, such as a network's links, so that it is safe to open in a spreadsheet.

    Example:
        >>> from pathlib import Path
        >>> import pandas as pd
        >>> from effconn.writing import write_csv
        >>> write_csv(pd.DataFrame({"source": ["=rain"], "lag": [2]}), "links.csv")
        >>> Path("links.csv").read_bytes().split()
        [b'source,lag', b"'=rain,2"]
    """
    write_files({Path(path): spreadsheet_csv(table)})


def _escaped(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(FORMULA_STARTS) else cell
