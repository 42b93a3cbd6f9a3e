"""A network as nodes and arrows, drawn from its layout."""

from collections.abc import Collection
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.path import Path

from effconn.plot.fonts import font_for
from effconn.plot.layout import LAG_SIZE, GraphLayout
from effconn.plot.marks import Mark
from effconn.plot.shrink import Shrink, Sizes

DOTS: Any = (0, (1, 1))
UNTESTED: Any = {"facecolor": "white", "edgecolor": "0.6", "linestyle": (0, (2, 2))}


def draw_graph(ax: Axes, layout: GraphLayout, untested: Collection[str]) -> None:
    if not ax.has_data():  # A map that is there already keeps its axes.
        ax.set_axis_off()
    if not layout.spots:
        return
    ax.update_datalim(layout.corners)
    if layout.on_scalp:
        outline = np.exp(1j * (np.pi / 2 + np.linspace(0.1, 2 * np.pi - 0.1, 100)))
        ax.plot(*_xy(np.r_[1.1j, outline, 1.1j]), color="0.75", linewidth=1, zorder=0)  # with a nose
    ax.set(xmargin=0, ymargin=0, aspect="equal", adjustable="datalim")
    centred: Any = {"ha": "center", "va": "center_baseline"}
    font: Any = {"size": layout.size, "family": font_for(layout.labels), "parse_math": False}
    texts = []
    for label, (name, spot) in zip(layout.labels, layout.spots.items()):
        look = UNTESTED if name in untested else {"facecolor": "0.94", "edgecolor": "0.35"}
        ax.add_patch(Circle(_xy(spot), layout.radius, zorder=3, **look))
        start, place = (spot, centred) if layout.inside else layout.name_place(name)
        ink = "0.55" if name in untested else None
        texts.append(ax.text(start.real, start.imag, label, color=ink, **font, **place))
    box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none"}
    for spot, lags in layout.lags:
        texts.append(ax.text(*_xy(spot), lags, size=LAG_SIZE, color="0.1", bbox=box, **centred))
    sizes: Sizes = [(text.set_fontsize, float(text.get_fontsize())) for text in texts]
    for curve, mark in zip(layout.curves, layout.marks):
        sizes += _arrow(ax, curve, mark, layout)
    ax.add_artist(Shrink(ax, layout.unit, sizes))


def _arrow(ax: Axes, curve: np.ndarray, mark: Mark, layout: GraphLayout) -> Sizes:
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
