"""What the header and records of an EDF or BDF file say, and MNE doesn't."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from effconn._util.wording import listed
from effconn.data.names import others
from effconn.reading.limits import Refusal

SAMPLE_BYTES = {".edf": 2, ".bdf": 3}
ANNOTATIONS = ("EDF Annotations", "BDF Annotations")  # channels of text


def check_one_rate(path: Path, chosen: Sequence[str], fastest: float) -> None:
    """MNE fills in slower channels from their later samples too, which would make them seem to lead."""
    samples = _header(path)[1]
    samples = samples[samples.index.isin(chosen or others(samples.index, ANNOTATIONS))]
    if samples.nunique() > 1:
        groups = samples.groupby(samples / samples.max() * fastest).groups
        rates = "; ".join(f"{rate:g} Hz for {listed(names)}" for rate, names in groups.items())
        raise Refusal(f"The channels have different rates: {rates}. Choose some of one rate with nodes=.")


def pauses(source: object) -> list[float]:
    """Where a discontinuous file resumes, in seconds of the recording that MNE makes by closing them up.

    Each record's annotations open with its own onset, as in "+12.5", and then the byte 20.
    """
    path = Path(str(source))
    if not ((size := SAMPLE_BYTES.get(path.suffix.lower())) and path.is_file()):
        return []
    top, samples = _header(path)
    is_text = samples.index.isin(ANNOTATIONS)
    if top[195:197] != b"+D" or not any(is_text):
        return []
    ends = size * np.cumsum([0, *samples])
    duration = float(top[244:252])
    content = np.memmap(path, mode="r", offset=256 * len(ends))
    starts = range(ends[is_text.argmax()], len(content), ends[-1])
    onsets = [float(bytes(content[start : start + 40]).partition(b"\x14")[0]) for start in starts]
    is_late = np.diff(onsets, prepend=np.inf) > duration * (1 + 0.5 / samples.max())
    return list(duration * np.flatnonzero(is_late))


def _header(path: Path) -> tuple[bytes, pd.Series]:
    """The first 256 bytes, and each channel's samples in a record.

    Those bytes end with the number of channels, n. Their labels follow, of 16 bytes; and, from byte
    256 + 216n, their samples, of 8 bytes.
    """
    top = np.fromfile(path, np.uint8, 256).tobytes()
    count = int(top[252:].strip(b" \0"))
    labels = [label.strip().decode("latin-1") for label in np.fromfile(path, "S16", count, offset=256)]
    return top, pd.Series(map(int, np.fromfile(path, "S8", count, offset=256 + 216 * count)), labels)
