"""What a graph and a matrix both show of a link."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.colors import to_rgb

from effconn._util.wording import in_runs
from effconn.plot.style import BLUE, GREEN, PURPLE, VERMILION

CLEAR_EFFECT = 2  # standard errors from 0 at which a net effect's sign is shown: about 95% sure
SAME_TIME = "within one sample"
KINDS = {
    "raises the target": BLUE,
    "lowers the target": VERMILION,
    "raises and lowers": PURPLE,
    "hit": BLUE,
    "false link": VERMILION,
    "miss": "#999999",
    "link": "#444444",
    SAME_TIME: GREEN,
}
OF_ONE_SIGN: dict[tuple, str] = {(1,): "raises the target", (-1,): "lowers the target"}


class Mark(NamedTuple):
    """How one pair is to be drawn."""

    pair: tuple  # of names: the source, and the target
    kind: str
    strength: float  # from 0 to 1
    lags: tuple[int, ...] = ()  # the strongest first
    same_time: bool = False
    oriented: bool = True

    def line(self) -> dict[str, Any]:
        """Its look in a graph."""
        dashes = (0, (1, 1)) if self.same_time else "--" if self.kind == "miss" else "-"
        return {"color": KINDS[self.kind], "lw": 0.7 + 2.8 * self.strength, "ls": dashes}

    def cell(self) -> dict[str, Any]:
        """Its look in a matrix."""
        if self.same_time or self.kind == "miss":
            return {
                "color": KINDS[self.kind],
                "marker": "o" if self.same_time else "x",
                "mfc": "none",
                "ls": "",
            }
        shade = 1 - (0.35 + 0.65 * self.strength) * np.subtract(1, to_rgb(KINDS[self.kind]))
        return {"color": shade, "marker": "s", "ls": ""}

    def lag_text(self, most: float) -> str:
        """All the lags, as in "1–4,7", or the strongest and a plus if that takes more than `most` letters."""
        text = in_runs(self.lags)
        return text if len(text) <= most or text.isdigit() else f"{self.lags[0]}+"


def marks_of(
    links: pd.DataFrame, same_time: list[Any], effects: list[Any], true: set[tuple] | None, top: float
) -> list[Mark]:
    """A mark for each pair in the tables, or that is `true`. The strongest come last, to be drawn on top."""

    def strength(bits: float) -> float:
        """The share of the `top` bits, or a middling one if there are none to compare."""
        return np.nan_to_num(np.clip(bits / top, 0, 1), nan=0.3)

    net = {(e.source, e.target): np.sign(e.effect) for e in effects if abs(e.effect) > CLEAR_EFFECT * e.error}
    lags_differ = links.lag.nunique() > 1
    strongest_first = links.sort_values("bits", ascending=False, kind="stable")
    missed, marks = set(true or ()), []
    for pair, own in strongest_first.groupby(["source", "target"], sort=False):
        signs = {net[pair]} if pair in net else set(own.sign)
        kind = "raises and lowers" if signs >= {1, -1} else OF_ONE_SIGN.get(tuple(signs), "link")
        if true is not None:
            kind = "hit" if pair in true else "false link"
        marks.append(Mark(pair, kind, strength(own.bits.max()), tuple(own.lag) * lags_differ))
        missed.discard(pair)
    for link in same_time:
        pair = link.source, link.target
        ways = {pair} if link.oriented else {pair, pair[::-1]}
        # A true link that a lagged one has already hit counts only once.
        kind = "hit" if ways & missed else SAME_TIME if true is None or ways & true else "false link"
        marks.append(Mark(pair, kind, strength(link.bits), (), True, link.oriented))
        missed -= ways
    return [Mark(pair, "miss", 0.1) for pair in sorted(missed)] + marks[::-1]
