"""MNE's Raw, Epochs and Evoked, with what they know of channels, bad spans, seams and shared samples."""

import cmath
import math
import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from effconn.data.contents import Contents
from effconn.data.options import Options
from effconn.data.units import TimeStep
from effconn.reading import edf
from effconn.reading.tables import decide
from effconn.reading.tables.draft import draft_of

#: How MNE, EEGLAB and BrainVision mark where data was cut, joined or resumed.
SEAMS = r"(?i)(bad.)?boundary$|edge|new segment|dc correction"
#: MNE's types of channel that tell of the machine, the room or the position of the head.
HOUSEKEEPING = ("stim", "chpi", "syst", "ias", "exci", "ref_meg", "gof")
INSIDE = ("seeg", "ecog", "dbs")  # kinds of channel that are not on the scalp
SAME = 0.7  # a convention: a repeat differs by under this share of what two epochs otherwise do


def contents_of(data: Any, options: Options) -> Contents:
    """Bad channels and housekeeping are left out unless named. Bad spans are gaps; a seam begins a trial."""
    if not hasattr(data, "ch_names") or not hasattr(data, "times") or hasattr(data, "freqs"):
        raise ValueError(f"Of MNE's objects, give a Raw, Epochs or Evoked, not a {type(data).__name__}.")
    rate = data.info["sfreq"]
    shared = 0
    if hasattr(data, "events"):
        values = data.get_data(copy=True)
        shared = _blank_repeats(values, data.events[:, 0] * rate / getattr(data, "_raw_sfreq", rate))
        values, trials = np.hstack(values), np.repeat(range(len(values)), len(data.times))
    elif hasattr(data, "first_time"):  # a Raw
        values = data.get_data(reject_by_annotation="NaN", verbose="error")
        marks = data.annotations
        seams = [onset for onset, text in zip(marks.onset, marks.description) if re.match(SEAMS, text)]
        seams += edf.pauses(data.filenames[0])
        # The times are taken a quarter of a sample late, against rounding.
        trials = np.searchsorted(sorted(seams), data.times + data.first_time + 0.25 / rate)
    else:
        values = data.get_data()
        trials = np.zeros(len(data.times), int)
    frame = pd.DataFrame(
        values.T, [trials - trials[0], np.resize(data.times, len(trials))], data.ch_names, copy=False
    )
    draft = draft_of([frame.rename_axis(["trial", "time (s)"])], options)
    if shared:
        draft.notes.append(
            f"The epochs overlap. {shared:,} samples that a later one repeats are left as gaps."
        )
    draft.leave_out(data.info["bads"], "marked as bad")
    draft.leave_out(
        frame.columns[np.isin(data.get_channel_types(), HOUSEKEEPING)], "triggers or housekeeping"
    )
    draft.options = options._replace(axes="time,node", keep=data.ch_names)
    return replace(decide(draft), step=TimeStep.at(rate), scalp=_scalp(data))


def _scalp(data: Any) -> dict[str, tuple[float, float]]:
    """Each sensor that has a place, seen from above with the nose up.

    The projection is azimuthal and equidistant: the crown is at 0, and the level of the ears at 1.
    """
    places = {}
    for channel, kind in zip(data.info["chs"], data.get_channel_types()):
        x, y, z = channel["loc"][:3]
        if kind not in INSIDE and math.hypot(x, y, z) > 0:
            spot = cmath.rect(2 / math.pi * math.atan2(math.hypot(x, y), z), math.atan2(y, x))
            places[channel["ch_name"]] = round(spot.real, 4), round(spot.imag, 4)
    return places


def _blank_repeats(epochs: np.ndarray, onsets: np.ndarray) -> int:
    """Make gaps of the samples of (epoch, channel, time) that the next epoch holds too, and count them.

    A sample that counts twice makes every test too sure. The onsets, in samples, say which are shared. But
    those of an EpochsArray are often made up, so the values must bear them out. Their changes are compared,
    as each epoch may have lost its own baseline.
    """
    order = np.argsort(onsets)
    overlaps = epochs.shape[-1] - np.diff(onsets[order]).round().astype(int)
    pairs = [(epochs[a], epochs[b], n) for a, b, n in zip(order, order[1:], overlaps) if n > 0]
    apart = np.zeros((2, epochs.shape[1]))
    for early, late, n in pairs:
        apart += np.nansum(abs(np.diff([early[:, -n:], early[:, :n]] - late[:, :n])), axis=-1)
    if np.sign(SAME * apart[1] - apart[0]).sum() <= 0:  # The channels vote.
        return 0
    for early, _, n in pairs:
        early[:, -n:] = np.nan
    return sum(overlaps.clip(0))
