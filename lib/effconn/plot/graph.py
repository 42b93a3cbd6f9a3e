"""A network as nodes and arrows, drawn from its layout."""

from collections.abc import Collection
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from effconn.plot.fonts import literal
from effconn.plot.layout import LAG_SIZE, Layout, xy
from effconn.plot.marks import KINDS
from effconn.plot.shrink import CENTRED, Shrink
from effconn.plot.style import axes_or_new

UNTESTED: Any = {"facecolor": "white", "edgecolor": "0.6", "linestyle": (0, (2, 2))}
BEHIND_LAGS = {"boxstyle": "round,pad=0.15", "color": "white"}
HEAD = np.array([1, -0.05 + 0.42j, -0.05 - 0.42j])  # the corners of an arrow's head that runs from 0 to 1
AROUND = 30, 80  # points of a new figure's width and height, for its edges and its legend


def draw_graph(ax: Axes | None, layout: Layout, untested: Collection[str]) -> Axes:
    """All but the type and the widths of lines is in the units of the nodes, and so scales with the axes."""
    unit = layout.unit
    centres, halves = np.reshape(layout.taken or [(0, 0)], (-1, 2)).T
    extent = xy(np.r_[centres - halves, centres + halves, layout.curves.ravel(), layout.backdrop * unit])
    ax = axes_or_new(ax, *(np.maximum(np.ptp(extent, axis=1), (280, 70)) + AROUND) / 72)
    if not ax.has_data():  # A map that is there already keeps its axes.
        ax.set_axis_off()
    ax.update_datalim(extent.T / unit)
    ax.set(xmargin=0.02, ymargin=0.02, aspect="equal", adjustable="datalim")
    if len(layout.backdrop):
        ax.plot(*xy(layout.backdrop), color="0.75", linewidth=1, zorder=0)

    earlier = len(ax.texts)
    for name, spot in layout.spots.items():
        look = UNTESTED if name in untested else {"facecolor": "0.94", "edgecolor": "0.35"}
        ax.add_patch(Circle(xy(spot / unit), layout.radius / unit, zorder=3, clip_on=False, **look))
        (x, y), ink = xy(layout.names[name] / unit), "0.55" if name in untested else None
        angle = (np.angle(spot * 1j, deg=True) % 180 - 90) * layout.turned  # never upside down
        ax.text(x, y, layout.labels[name], size=layout.size, color=ink, rotation=angle, **CENTRED)
    for spot, lags in layout.lags.items():
        x, y = xy(spot / unit)
        ax.text(x, y, lags, size=LAG_SIZE, bbox=BEHIND_LAGS, **CENTRED)
    for curve, mark in zip(layout.curves / unit, layout.marks):
        ax.plot(*xy(curve[:-1]), solid_capstyle="butt", **mark.line())
        base, tip = curve[-2:]
        if mark.oriented:
            ax.fill(*xy(base + (tip - base) * HEAD), color=KINDS[mark.kind], linewidth=0, zorder=2.5)
    literal(texts := ax.texts[earlier:])
    ax.add_artist(Shrink(texts, unit))
    return ax
