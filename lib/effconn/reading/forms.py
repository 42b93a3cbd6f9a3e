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
from effconn.data.names import as_names
from effconn.data.options import Options
from effconn.reading import eeg, labelled
from effconn.reading.tables import decide
from effconn.reading.tables.cells import as_symbols, is_value
from effconn.reading.tables.draft import draft_of

#: By package: objects that know their own names, times and trials. None of these is imported.
READERS: dict[str, Callable[[Any, Options], Contents]] = {
    "mne": eeg.contents_of,
    "xarray": labelled.contents_of,
}
#: Packages whose arrays hold nothing but their values.
BARE = {"builtins", "array", "numpy", "dask", "h5py", "jax", "jaxlib", "tensorflow", "torch", "zarr"}


def contents_of(data: Any, options: Options) -> Contents:
    if reader := _reader(data):
        return reader(data, options)
    items = data if isinstance(data, list | tuple) else []
    if any(map(_reader, {type(item): item for item in items}.values())):
        return _joined([contents_of(item, options) for item in items])
    if items and all(isinstance(item, pd.Series) and not _is_row(item) for item in items):
        data = pd.concat(items, axis=1, sort=False)
    elif items and len(np.shape(items[0])) == 2:
        data = [_table(item, options) for item in items]
    else:
        data = _table(data, options)
    if plain.is_plain(data) and not options.needs_table:
        return plain.contents_of(data, options)
    frames = list(map(pd.DataFrame, plain.trials_of(data, options.order)))
    longest = max(frames, key=len)
    if not options.axes and options.bin_events is None and all(map(str.isdecimal, as_names(longest))):
        values = longest[: longest.shape[1]].to_numpy()
        if plain.is_plain(values):
            plain.check_time_runs_down(values, is_list=bool(items) and len(frames) == 1)
    return decide(draft_of(frames, options))


def _reader(data: Any) -> Callable[[Any, Options], Contents] | None:
    if isinstance(data, Contents):
        return _again
    return next((READERS[home] for home in map(_package, type(data).__mro__) if home in READERS), None)


def _package(kind: type) -> str:
    return kind.__module__.partition(".")[0]


def _again(contents: Contents, options: Options) -> Contents:
    """The nodes of a recording may be given other roles."""
    if not options.needs_table:
        contents = copy(contents.select(options.nodes))
        contents.slots = None  # A mask now follows its samples.
        return contents
    draft = draft_of([contents.to_frame()], options._replace(keep=contents.names))
    return replace(decide(draft), step=contents.step)


def _table(data: Any, options: Options) -> np.ndarray | pd.DataFrame:
    """An array or a DataFrame, with all that the object knows."""
    if isinstance(data, str | PathLike):
        raise ValueError(f"Expected data, not the path {str(data)!r}. Open it with effconn.read.")
    for conversion in ("to_pandas", "toarray"):  # Polars and Arrow; SciPy's sparse arrays
        data = getattr(data, conversion)() if hasattr(type(data), conversion) else data
    if hasattr(type(data), "sampling_intervals") or hasattr(type(data), "sampling_period"):  # Neo's signals
        seconds = pd.Index(np.asarray(data.times.rescale("s")), name="time (s)")
        return pd.DataFrame(data.magnitude, seconds, data.array_annotations.get("channel_names"))
    if isinstance(data, dict | list | tuple):
        _check_vectors(list(data.values()) if isinstance(data, dict) else data)
    elif _package(type(data)) in BARE and np.ndim(data):
        data = data.astype(float).filled(np.nan) if np.ma.isMA(data) else np.asarray(data)
        if not data.dtype.names:
            return data
    elif not isinstance(data, pd.DataFrame | pd.Series | pd.Index | pd.api.extensions.ExtensionArray):
        raise ValueError(
            f"An object of type {type(data).__name__} is not read, since its times, names and axes would be "
            "lost. Pass its values as a DataFrame or a (time, node) array, or its events to effconn.bin_events."
        )
    frame = pd.DataFrame(data)
    if options.order[-1:] != ["time"]:
        return frame
    if frame.size and frame.index.dtype.kind == "i" and frame.iloc[:, 0].dtype.kind == "O":
        frame = frame.set_index(frame.columns[0])  # which names the nodes
    return frame.set_axis(frame.columns.astype(object), axis=1)  # Even whole numbers are then times.


def _check_vectors(items: Sequence[Any]) -> None:
    if any(getattr(item, "ndim", 0) > 1 for item in items):
        raise ValueError("A dict must hold columns. Give trials as a list of (time, node) tables.")
    if len({len(item) for item in items if isinstance(item, list | tuple | np.ndarray)}) > 1:
        raise ValueError(
            "The vectors have different lengths. If each lists a unit's events, use effconn.bin_events. "
            "If each is a trial of one node, make it a column."
        )


def _is_row(series: pd.Series) -> bool:
    """Whether its index names nodes, as that of a row from `iterrows` does."""
    return all(isinstance(label, str) and not is_value(label) for label in series.index[:3])


def _joined(parts: Sequence[Contents]) -> Contents:
    """The trials of all the parts, end to end. Nodes are matched by name, and words by their spelling."""
    if len(parts) == 1:
        return parts[0]
    names = parts[0].names
    for number, part in enumerate(parts):
        check_same_nodes(names, part.names, number)
    values = np.concatenate([(part if part.names == names else part.select(names)).values for part in parts])
    symbols = {}
    for name in {name for part in parts for name in part.symbols}:
        words = pd.concat([part.select([name]).to_frame()[name] for part in parts])
        if "mixed" in pd.api.types.infer_dtype(words):
            raise ValueError(f"Node {name!r} has words in one trial and numbers in another. Use one kind.")
        values[:, names.index(name)], symbols[name] = as_symbols(words)
    steps = [part.step for part in parts if part.step]
    if odd := [step for step in steps if not step.matches(steps[0])]:
        raise ValueError(
            f"The recordings have different steps, {steps[0].span()} and {odd[0].span()}. Resample to one."
        )
    lengths = tuple(length for part in parts for length in part.lengths)
    guesses = tuple(dict.fromkeys(guess for part in parts for guess in part.guesses))
    return Contents(values, names, lengths, symbols, guesses, guesses, next(iter(steps), None))
