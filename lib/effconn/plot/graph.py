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
    extent = xy(np.concatenate([layout.taken or [0], layout.backdrop * unit, *layout.curves.values()]))
    if len(layout.spots) == 1:  # A lone node would be blown up to fill the axes.
        extent = np.vstack([extent, extent.mean(axis=0) + xy([-140, 140])])
    ax = axes_or_new(ax, *(np.maximum(np.ptp(extent, axis=0), (280, 70)) + AROUND) / 72)
    if not ax.has_data():  # A map that is there already keeps its axes.
        ax.set_axis_off()
    ax.update_datalim(extent / unit)
    ax.set(xmargin=0.02, ymargin=0.02, aspect="equal", adjustable="datalim")
    if len(layout.backdrop):
        ax.plot(*xy(layout.backdrop).T, color="0.75", linewidth=1, zorder=0)

    texts = []

    def write(spot: complex, text: str, **look: Any) -> None:
        texts.append(ax.text(spot.real / unit, spot.imag / unit, text, **CENTRED, **look))

    for name, spot in layout.spots.items():
        look = UNTESTED if name in untested else {"facecolor": "0.94", "edgecolor": "0.35"}
        ax.add_patch(Circle(xy(spot / unit)[0], layout.radius / unit, zorder=3, clip_on=False, **look))
        angle = (np.angle(spot * 1j, deg=True) % 180 - 90) * layout.turned  # never upside down
        ink = "0.55" if name in untested else None
        write(layout.names[name], "\n".join(layout.labels[name]), size=layout.size, color=ink, rotation=angle)
    for spot, lags in layout.lags.items():
        write(spot, lags, size=LAG_SIZE, bbox=BEHIND_LAGS)
    for mark in layout.marks:
        *line, tip = layout.curves[mark] / unit
        ax.plot(*xy(line).T, solid_capstyle="butt", **mark.line())
        if mark.oriented:
            ax.fill(*xy(line[-1] + (tip - line[-1]) * HEAD).T, color=KINDS[mark.kind], lw=0, zorder=2.5)
    literal(texts)
    ax.add_artist(Shrink(texts, unit))
    return ax
