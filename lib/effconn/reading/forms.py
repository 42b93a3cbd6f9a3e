"""From any data in memory to the contents of a Recording."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from effconn.data import plain
from effconn.data.contents import Contents, check_same_nodes
from effconn.data.options import Options
from effconn.data.units import DRIFT
from effconn.reading import eeg, labelled
from effconn.reading.tables import decide
from effconn.reading.tables.cells import as_symbols, is_value
from effconn.reading.tables.draft import draft_of

#: By package: objects that know their own names, times and trials. None of these is imported.
READERS = {
    "mne": eeg.contents_of,
    "xarray": labelled.contents_of,
}
#: Packages whose arrays hold nothing but their values, and perhaps a unit.
BARE = {
    "builtins",
    "array",
    "numpy",
    "dask",
    "h5py",
    "jax",
    "jaxlib",
    "quantities",
    "pint",
    "astropy",
    "tensorflow",
    "torch",
    "zarr",
}


def contents_of(data: Any, options: Options) -> Contents:
    if reader := _reader(type(data)):
        return reader(data, options)
    items = data if isinstance(data, list | tuple) else []
    if any(map(_reader, set(map(type, items)))):
        return _joined([contents_of(item, options) for item in items])
    # A Series is a node, unless its index names nodes, as that of a row from `iterrows` does.
    if items and all(
        isinstance(item, pd.Series)
        and any(not isinstance(own, str) or is_value(own) for own in item.index[:3])
        for item in items
    ):
        data = pd.concat(items, axis=1, sort=False)
    elif items and np.ndim(items[0]) == 2:
        data = [_table(item, options) for item in items]
    else:
        data = _table(data, options)
    if plain.is_plain(data) and not options.needs_table:
        return plain.contents_of(data, options)
    frames = list(map(pd.DataFrame, plain.trials_of(data, options.order)))
    draft = draft_of(frames, options)
    draft.is_wary = bool(items) and len(frames) == 1
    return decide(draft)


def _reader(kind: type) -> Callable[..., Contents] | None:
    if issubclass(kind, Contents):
        return _again
    return next(filter(None, map(READERS.get, map(_package, kind.__mro__))), None)


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def _again(contents: Contents, options: Options) -> Contents:
    """The nodes of a recording may be given other roles."""
    if not options.needs_table:
        contents = copy(contents.select(options.nodes))
        contents.slots = None  # A mask now follows its samples.
        return contents
    draft = draft_of([contents.to_frame()], options._replace(axes="time,node", keep=contents.names))
    return replace(decide(draft), step=contents.step, scalp=contents.scalp)


def _table(data: Any, options: Options) -> np.ndarray | pd.DataFrame:
    """An array or a DataFrame, with all that the object knows."""
    if isinstance(data, str | PathLike):
        raise ValueError(f"Expected data, not the path {str(data)!r}. Open it with effconn.read.")
    for conversion in ("to_pandas", "toarray"):  # Polars and Arrow; SciPy's sparse arrays
        data = getattr(data, conversion)() if hasattr(type(data), conversion) else data
    if _package(type(data)) == "neo" and getattr(data, "ndim", 0) == 2:  # a signal
        seconds = pd.Index(np.asarray(data.times.rescale("s")), name="time (s)")
        return pd.DataFrame(data.magnitude, seconds, data.array_annotations.get("channel_names"))
    if isinstance(data, dict | list | tuple):
        items = data.values() if isinstance(data, dict) else data
        vectors = [
            own
            for own in items
            if isinstance(own, list | tuple) or (getattr(own, "ndim", 0) > 0 and _is_bare(own))
        ]
        if len(set(map(len, vectors))) > 1 or any(getattr(own, "ndim", 0) > 1 for own in items):
            raise ValueError(
                "Columns must be vectors of one length. If each lists a unit's events, use "
                "effconn.bin_events. Give trials as a list of (time, node) tables."
            )
    elif _is_bare(data):
        data = np.ma.filled(data.astype(float), np.nan) if np.ma.isMA(data) else np.asarray(data)
        if not data.dtype.names:
            return data
    frame = pd.DataFrame(data)
    if options.order[-1:] != ["time"]:
        return frame
    if frame.size and frame.index.dtype.kind == "i" and frame.iloc[:, 0].dtype.kind == "O":
        frame = frame.set_index(frame.columns[0])  # which names the nodes
    return frame.set_axis(frame.columns.astype(object), axis=1)  # Even whole numbers are then times.


def _is_bare(data: Any) -> bool:
    """True for an array with nothing but values, and False for pandas' objects. All else is refused."""
    if "pandas" in map(_package, type(data).__mro__):
        return False
    if _package(type(data)) not in BARE or hasattr(data, "columns") or not np.ndim(data):
        raise ValueError(
            f"An object of type {type(data).__name__} is not read, since its times, names and axes would be "
            "lost. Pass its values as a DataFrame or a (time, node) array, or its events to "
            "effconn.bin_events."
        )
    return True


def _joined(parts: Sequence[Contents]) -> Contents:
    """The trials of all the parts, end to end. Nodes are matched by name, and words by their spelling."""
    if len(parts) == 1:
        return parts[0]
    check_same_nodes([part.names for part in parts])
    table, symbols, step = pd.concat(map(Contents.to_frame, parts)), {}, None
    for name, words in table.select_dtypes(exclude=float).items():
        if "mixed" in pd.api.types.infer_dtype(words):
            raise ValueError(f"Node {name!r} has words in one trial and numbers in another. Use one kind.")
        table[name], symbols[name] = as_symbols(words)
    for own in filter(None, (part.step for part in parts)):
        step = step or own
        if own.unit != step.unit or abs(own.size / step.size - 1) >= DRIFT:
            raise ValueError(
                f"The recordings have different steps, {step.span()} and {own.span()}. Resample to one."
            )
    lengths = tuple(length for part in parts for length in part.lengths)
    guesses = tuple(dict.fromkeys(guess for part in parts for guess in part.guesses))
    return Contents(
        table.values, tuple(table), lengths, symbols, guesses, guesses, step, scalp=parts[0].scalp
    )
