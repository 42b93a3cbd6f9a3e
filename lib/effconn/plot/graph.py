"""A network as nodes and arrows, drawn from its layout."""

from collections.abc import Collection
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.path import Path

from effconn.plot.fonts import font_for
from effconn.plot.layout import LAG_SIZE, Layout
from effconn.plot.marks import Mark
from effconn.plot.shrink import Shrink, Sizes

DOTS: Any = (0, (1, 1))
CENTRED: Any = {"ha": "center", "va": "center_baseline"}
UNTESTED: Any = {"facecolor": "white", "edgecolor": "0.6", "linestyle": (0, (2, 2))}


def draw_graph(ax: Axes, layout: Layout, untested: Collection[str]) -> None:
    if not ax.has_data():  # A map that is there already keeps its axes.
        ax.set_axis_off()
    unit = layout.unit
    ax.update_datalim(layout.corners)
    if layout.frame == "scalp":
        outline = np.exp(1j * (np.pi / 2 + np.linspace(0.1, 2 * np.pi - 0.1, 100)))
        ax.plot(*_xy(np.r_[1.1j, outline, 1.1j]), color="0.75", linewidth=1, zorder=0)  # with a nose
    ax.set(xmargin=0, ymargin=0, aspect="equal", adjustable="datalim")
    font: Any = {"size": layout.size, "family": font_for([*layout.labels.values()]), "parse_math": False}
    texts = []
    for name, spot in layout.spots.items():
        look = UNTESTED if name in untested else {"facecolor": "0.94", "edgecolor": "0.35"}
        ax.add_patch(Circle(_xy(spot / unit), layout.radius / unit, zorder=3, **look))
        start, side = layout.names.get(name, (spot, 0))
        place = _aligned(side, layout.turned) if side else CENTRED
        ink = "0.55" if name in untested else None
        x, y = _xy(start / unit)
        texts.append(ax.text(x, y, layout.labels[name], color=ink, **font, **place))
    box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none"}
    for spot, lags in layout.lags:
        texts.append(ax.text(*_xy(spot / unit), lags, size=LAG_SIZE, color="0.1", bbox=box, **CENTRED))
    sizes: Sizes = [(text.set_fontsize, float(text.get_fontsize())) for text in texts]
    for curve, mark in zip(layout.curves, layout.marks):
        sizes += _arrow(ax, curve / unit, mark, layout)
    ax.add_artist(Shrink(ax, unit, sizes))


def _aligned(side: complex, turned: bool) -> dict[str, Any]:
    """How to write a name that runs to this side of its node. It is never upside down."""
    if turned:
        left = side.real < -1e-9
        angle = np.angle(side, deg=True) + 180 * left
        return {
            "ha": "right" if left else "left",
            "va": "center",
            "rotation": angle,
            "rotation_mode": "anchor",
        }
    across, up = (int(np.sign(round(part, 1))) for part in _xy(side))
    return {"ha": ("center", "left", "right")[across], "va": ("center", "bottom", "top")[up]}


def _arrow(ax: Axes, curve: np.ndarray, mark: Mark, layout: Layout) -> Sizes:
    """The line stops inside the head, so that neither its width nor its dashes blunt the point."""
    width, length, half = layout.pen(mark)
    near = abs(curve - curve[-1]) * layout.unit < 0.8 * length
    shaft = curve[: max(np.flatnonzero(~near).max(initial=0), 1) + 1] if mark.oriented else curve
    dashes = DOTS if mark.same_time else "--" if mark.kind == "miss" else "-"
    (line,) = ax.plot(*_xy(shaft), color=mark.color, linewidth=width, linestyle=dashes, solid_capstyle="butt")
    if not mark.oriented:
        return [(line.set_linewidth, width)]
    path = Path([_xy(shaft[-1]), _xy(curve[-1])], [Path.MOVETO, Path.LINETO])
    style = f"-|>,head_length={length},head_width={half}"
    head = FancyArrowPatch(path=path, arrowstyle=style, color=mark.color, linewidth=0, zorder=2.5)
    ax.add_patch(head)
    return [(line.set_linewidth, width), (head.set_mutation_scale, 1)]


def _xy(spot: Any) -> tuple[Any, Any]:
    return spot.real, spot.imag
