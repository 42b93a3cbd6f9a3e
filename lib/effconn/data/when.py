"""Which samples are targets: from the user's `when` to a Boolean for each sample, and to its saved form."""

from typing import Any

import numpy as np
import pandas as pd

from effconn.data.columns import trial_and_age
from effconn.data.names import others
from effconn.data.recording import Data, Recording

YES_AND_NO = [(), ("false", "true"), ("no", "yes")]  # A column of numbers has no words.


def chosen_samples(data: Data, recording: Recording, when: Any) -> tuple[Recording, np.ndarray]:
    """The recording of `data`, less the node that `when` may name, and the mask of its samples.

    A mask follows a table's rows as they were given, before any sorting, and a Recording's samples.
    """
    if isinstance(when, str):
        marks = recording.values[:, recording.index(when)]
        if tuple(map(str.lower, recording.symbols.get(when, ()))) not in YES_AND_NO:
            raise ValueError(f"Column {when!r} must hold 0 and 1, false and true, or no and yes.")
        return recording.select(others(recording.names, [when])), _booleans(marks)
    is_labelled = isinstance(when, pd.Series) and isinstance(data, pd.DataFrame) and when.index.is_unique
    if is_labelled and len(when) == len(data) and all(data.index.isin(when.index)):
        when = when.reindex(data.index)  # the same rows, in any order
    is_nested = isinstance(when, list | tuple) and len(when) and np.ndim(when[0])
    marks = _booleans(np.concatenate(when, axis=None) if is_nested else when)
    trial = trial_and_age(recording.lengths)[0]
    readings = [np.arange(len(trial))]  # the samples that the mask's rows may stand for, the likelier first
    if recording.slots is not None:
        readings.insert(data is recording, recording.slots)
    for slots in readings:
        is_for_each_trial = set(np.bincount(trial[slots])) == {len(marks)}
        if is_for_each_trial or len(marks) == len(slots):
            rows = slots[np.argsort(trial[slots], kind="stable")] if is_for_each_trial else slots
            return recording, np.bincount(rows[np.resize(marks, len(rows))], minlength=len(trial)) > 0
    raise ValueError(
        f"when has {len(marks):,} values, but needs one for each of the data's {len(readings[0]):,} rows, "
        "or for each row of a trial if all have one length."
    )


def as_runs(mask: np.ndarray) -> list[list[int]]:
    """The first sample of each run of chosen ones, and the sample after its last."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2).tolist()


def saved_mask(settings: dict[str, Any], samples: int) -> np.ndarray | None:
    """The mask with which a network was inferred, for the same recording."""
    if "when" not in settings:
        return None
    if (length := settings["when"]["of"]) != samples:
        raise ValueError(
            f"The network was inferred with when= from {length:,} samples, but data has {samples:,}. "
            "Give the data that it came from."
        )
    return np.searchsorted(np.ravel(settings["when"]["runs"]), np.arange(samples), side="right") % 2 == 1


def _booleans(marks: Any) -> np.ndarray:
    """A missing value chooses nothing."""
    values = pd.Series(np.ravel(marks))
    if odd := others(values.dropna().unique().tolist(), (0, 1)):
        raise ValueError(
            f"when holds {odd[0]!r}, but must be True or False for each row, such as "
            "frame.index.month.isin([6, 7, 8]), or the name of a column of 0 and 1."
        )
    return np.array(values == 1)
