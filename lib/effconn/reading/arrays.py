"""The series among a file's variables, as a table, with the times, names and rate stored beside them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from effconn.data.contents import Contents
from effconn.data.names import Names, others
from effconn.data.options import Options
from effconn.data.plain import trials_of
from effconn.data.units import TimeStep
from effconn.reading import limits
from effconn.reading.stored import Arrays, Stored, load
from effconn.reading.tables import decide
from effconn.reading.tables.draft import draft_of
from effconn.reading.tables.events import side_by_side
from effconn.reading.tables.vocabulary import SURE_TIME, is_named, mentions, names_a_role

SUFFIXES = (".npy", ".npz", ".mat")
RATE = "fs|fsample|srate|sfreq|sampl(e|ing) ?(rate|freq|frequency)"


def contents_of(path: Path, variable: str | None, options: Options) -> Contents:
    """With a note on how the table was found, and its step if the file states a rate."""
    stored = load(path)
    numeric = {name: own for name, own in stored.items() if _holds_numbers(own)}
    if not numeric:
        raise ValueError("The file holds no array of real numbers. Save the series as one.")
    vectors = {name: own for name, (own, *more) in numeric.items() if not more and own.size in own.shape}
    blocks = [name for name in others(numeric, vectors) if options.bin_events or not _is_time(name)]
    fieldtrip = [name for name in blocks if name.endswith("trial") and f"{name[:-5]}label" in stored]
    chosen = [variable] if variable else fieldtrip or blocks
    if not chosen and (options.bin_events or len(set(map(np.size, vectors.values()))) == 1):
        frames = [side_by_side(vectors)]
        note = "Each vector in the file is a column."
    elif len(chosen) == 1 and (name := chosen[0]) in numeric:
        # What describes the series lies in the same struct, if they lie in one.
        parts = stored.pop(name)
        stored = {field: own for field, own in stored.items() if field.startswith(name.rpartition(".")[0])}
        if name in vectors or max(map(np.ndim, parts)) < 2:
            parts = [side_by_side(dict(enumerate(parts)), options.bin_events).values]
            order = ["time", "node"]
        else:
            order = options.order or (["node", "time"] if name in fieldtrip else _order(name, parts, stored))
        frames = _described(trials_of(list(filter(np.size, parts)), order), stored)
        note = f"The array is {name!r}, with axes ({', '.join(order)})."
    else:
        shapes = ", ".join(
            f"{name} ({1 + len(more)} cells such as {own.shape})" if more else f"{name} {own.shape}"
            for name, (own, *more) in numeric.items()
        )
        raise ValueError(f"The arrays of numbers are {shapes}. Name one with variable=.")
    contents = decide(draft_of(frames, options, note))
    for name in sorted(stored, key=len):  # The shortest name is likeliest to be the series' own rate.
        rate = stored[name][0]
        if is_named(_field(name), RATE) and rate.size == 1 and rate.dtype.kind in "iuf" and 0 < rate < np.inf:
            return contents if options.bin_events else replace(contents, step=TimeStep.at(rate.item()))
    return contents


def _order(name: str, parts: Arrays, beside: Stored) -> Names:
    """Time is the axis on which trials differ, or that has a time for each place, or else the longer one."""
    shape, *rest = (own.shape for own in parts if own.ndim > 1)
    if len(shape) == 2:
        sizes = [own[0].size for field, own in beside.items() if _is_time(field)]
        for is_time in np.ptp([shape, *rest], axis=0), np.isin(shape, sizes), [shape[0] >= shape[1]]:
            if any(is_time):
                return ["time", "node"] if is_time[0] else ["node", "time"]
    raise ValueError(
        f"The array {name!r} has shape {shape}. Say which axis is which, as in "
        f"axes='{'trial,' * (len(shape) > 2)}node,time'."
    )


def _described(trials: Arrays, beside: Stored) -> list[pd.DataFrame]:
    """With the one list of as many words as there are nodes, and the vectors named as a time or a label."""
    limits.check(count := trials[0].shape[1], "columns")
    lists = [
        n
        for n, (own, *_) in beside.items()
        if own.dtype.kind == "U" and own.size == count == len(set(own.flat))
    ]
    lists = sorted((name for name in lists if mentions(name, "labels?|names?")), key=len)[:1] or lists
    names = dict(enumerate(np.char.strip(beside[lists[0]][0]).flat)) if len(lists) == 1 else {}
    frames = [pd.DataFrame(trial, dtype=float).rename(columns=names) for trial in trials]
    for name, own in beside.items():
        if names_a_role(field := _field(name)) and _holds_numbers(own) and field not in frames[0]:
            parts = own if own[1:] else own * len(trials)
            if list(map(np.size, parts)) == list(map(len, trials)):
                for frame, part in zip(frames, parts):
                    frame.insert(0, field, part.ravel())
            elif _is_time(name) and parts[0].size in (count, len(trials)):
                raise ValueError("The file's times don't fit the time axis. Check axes=.")
    return frames


def _holds_numbers(parts: Arrays) -> bool:
    return sum(map(np.size, parts)) > 1 and all(part.dtype.kind in "biufM" for part in parts if part.size)


def _field(name: str) -> str:
    return name.rpartition(".")[2]


def _is_time(name: str) -> bool:
    return is_named(_field(name), SURE_TIME, "t")
