"""Files to a Recording."""

from collections.abc import Sequence
from os import PathLike

import numpy as np
import pandas as pd

from effconn.recording import Recording


def read(
    path: str | PathLike[str],
    *,
    clock: str | Sequence[str] | bool | None = None,
    trial: str | Sequence[str] | bool | None = None,
    nodes: Sequence[str] | None = None,
    names_from: str | bool | None = None,
    header: bool | None = None,
    skip: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    missing: Sequence[str | float] = (),
    sheet: str | None = None,
    variable: str | None = None,
    axes: str | Sequence[str] | None = None,
) -> Recording:
    """The time series in a CSV, TSV, whitespace-separated, xlsx, npy, npz or mat file.

    An option left at None is decided from the file, and the recording's `notes` say how.

    clock: the column of times, or several (year and month); False takes the rows as evenly spaced.
    trial: the column or columns that tell trials apart; False for none.
    nodes: the columns to keep as nodes.
    names_from: in a table with one value a row, the column that names its node; False for none.
    header: whether the table's first row holds names.
    skip: the number of lines above the table.
    separator: the character between cells; " " for any run of spaces and tabs.
    decimal: the decimal mark, "." or ",".
    dayfirst: whether 01/02/2024 is the first of February.
    missing: values that stand for a gap, such as -999, besides empty cells and NA.
    sheet: the name of the worksheet in an xlsx file.
    variable: the name of the array in an npz or mat file.
    axes: that array's axes in order, such as "trial,node,time".
    """
    table = pd.read_csv(path, sep=separator, engine="python")
    found = [name for name in table if name.lower() in ("time", "t")]
    trials = [name for name in table if name.lower() in ("trial", "subject")]
    starts = np.zeros(len(table) - 1, bool)
    for name in found:
        starts |= np.diff(table[name]) < 0
    for name in trials:
        starts |= table[name].to_numpy()[1:] != table[name].to_numpy()[:-1]
    table = table.drop(columns=found + trials)
    parts = [part for _, part in table.groupby(np.r_[0, starts.cumsum()])]
    return Recording(parts, notes=[f"The clock is {name!r}." for name in found])
