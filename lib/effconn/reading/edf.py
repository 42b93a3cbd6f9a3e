"""What an EDF or BDF file says of its rates and pauses, and MNE's Raw doesn't show.

The file is a series of records, each with some samples of every channel. MNE keeps their layout in
`_raw_extras`, which is not public.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from effconn._util.wording import listed
from effconn.reading.limits import Refusal

SUFFIXES = (".edf", ".bdf")


def check_one_rate(raw: Any) -> None:
    """MNE fills in slower channels from their later samples too, which would make them seem to lead."""
    layout = raw._raw_extras[0]
    rates = layout["n_samps"][layout["sel"]] / layout["record_length"][0]
    if np.ptp(rates):
        groups = pd.Index(raw.ch_names).groupby(rates)
        found = "; ".join(f"{rate:g} Hz for {listed(names)}" for rate, names in groups.items())
        raise Refusal(f"The channels have different rates: {found}. Choose some of one rate with nodes=.")


def pauses(raw: Any) -> list[float]:
    """Where a discontinuous file resumes, in seconds of the recording that MNE makes by closing them up.

    Each record's annotations open with its own onset, as in "+12.5", and then the byte 20.
    """
    path = Path(str(raw.filenames[0]))
    if path.suffix.lower() not in SUFFIXES or not path.is_file():
        return []
    content = np.memmap(path, mode="r")
    if bytes(content[195:197]) != b"+D":
        return []
    layout = raw._raw_extras[0]
    ends = layout["dtype_byte"] * np.cumsum([0, *layout["n_samps"]])
    starts = range(layout["data_offset"] + ends[layout["tal_idx"][0]], len(content), ends[-1])
    onsets = [float(bytes(content[start : start + 40]).partition(b"\x14")[0]) for start in starts]
    duration = layout["record_length"][0]
    is_late = np.diff(onsets, prepend=np.inf) > duration + 0.5 / raw.info["sfreq"]
    return list(duration * np.flatnonzero(is_late))
