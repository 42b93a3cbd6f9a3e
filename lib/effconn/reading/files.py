"""Files to a Recording."""

import sys
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from effconn._util import checks
from effconn.data.names import Name
from effconn.data.options import Axes, Choice, Missing, Options
from effconn.data.recording import Data, Recording
from effconn.reading import arrays, formats, forms, limits, samples, text, workbook
from effconn.reading.tables import decide

UNREAD = (".xls", ".ods", ".pkl", ".pickle", ".h5", ".hdf5", ".json", ".sav", ".rds", ".rdata", ".nwb")


def read(
    path: str | PathLike[str] | Data,
    *,
    clock: Choice = None,
    trial: Choice = None,
    nodes: Sequence[Name] | None = None,
    names_from: Choice = None,
    header: bool | None = None,
    skip: int | None = None,
    last: int | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    missing: Missing = (),
    sheet: str | None = None,
    variable: str | None = None,
    axes: Axes = None,
    rate: float | None = None,
    bin_events: float | str | None = None,
) -> Recording:
    """The time series in a file: text, compressed text, xlsx, npy, npz, mat, parquet, dta, netCDF or EEG.

    An option left at None is decided from the file, and the recording's `notes` say how. The options below
    find the table. The others say what its columns are, and are those of `Recording`, which gets any data
    that is not a path.

    Args:
        header: Whether the table's first row holds names.
        skip: The number of lines above the table.
        last: The number of the table's last line.
        separator: The character between cells; " " for any run of spaces and tabs.
        sheet: The name of the worksheet in an xlsx file.
        variable: The name of the array in an npz, mat or netCDF file.

    Example:
        >>> from pathlib import Path
        >>> _ = Path("river.csv").write_text("date;rain;flow\\n2024-03-01;0,5;12\\n2024-03-02;7,25;31\\n")
        >>> ec.read("river.csv")
        Recording of 2 nodes (rain, flow): 2 samples
          Cells are between semicolons, with decimal commas.
          The time column is 'date', in steps of 1 day.
    """
    options = Options(clock, trial, nodes, names_from, decimal, dayfirst, missing, axes, bin_events, rate)
    checks.whole("skip", first := skip or 0, 0)
    checks.whole("last", final := sys.maxsize if last is None else last, first + 1)
    is_file = isinstance(path, str | PathLike)
    suffix = Path(path).suffix.lower() if is_file else ""
    if sheet is not None and suffix not in workbook.SUFFIXES:
        raise ValueError("sheet= is for workbooks.")
    if variable is not None and suffix not in arrays.SUFFIXES + formats.NETCDF:
        raise ValueError("variable= is for npz, mat and netCDF files.")
    if not is_file:
        if header or skip or last or separator:
            raise ValueError("header, skip, last or separator= is for files.")
        return Recording(forms.contents_of(path, options), rate=rate, bin_events=bin_events)
    if not (path := Path(path)).is_file():
        raise ValueError(f"There is no file at {str(path)!r}.")
    try:
        if suffix in UNREAD:
            raise ValueError(
                "Such files are not read. Save it as CSV, xlsx or parquet, or load it and pass the data."
            )
        limits.check(limits.unpacked_size(path), "bytes")
        numbers = range(first + 1, final + 1)
        if (data := formats.opened(path, variable, options)) is not None:
            contents = forms.contents_of(data, options)
        elif suffix in arrays.SUFFIXES:
            contents = arrays.contents_of(path, variable, options)
        else:
            lines = (
                workbook.lines_of(path, numbers, sheet)
                if suffix in workbook.SUFFIXES
                else text.lines_of(path, numbers, separator)
            )
            contents = decide(samples.parse(lines, header, options))
    except (ValueError, OSError) as error:
        raise ValueError(f"{path.name}: {error}") from error
    if contents.times is None and clock is None:
        contents.notes += ("There is no time column, so the rows are taken as evenly spaced and in order.",)
    return Recording(contents, rate=rate, bin_events=bin_events)
