"""What a graph and a matrix both show of a link."""

from collections.abc import Sequence
from typing import NamedTuple

from effconn._util.wording import in_runs


class Mark(NamedTuple):
    """How one pair is to be drawn."""

    source: str
    target: str
    kind: str
    color: str
    strength: float  # from 0 to 1
    lags: list[int]  # the strongest first
    same_time: bool = False
    oriented: bool = True


def line_width(strength: float) -> float:
    return 0.8 + 3.2 * strength


def lag_text(lags: Sequence[int], most: float) -> str:
    """All the lags, as in "1–4,7", or the strongest and a plus if that takes more than `most` letters."""
    text = in_runs(lags)
    return text if len(text) <= most or len(set(lags)) == 1 else f"{int(lags[0])}+"
