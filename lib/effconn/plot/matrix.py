"""A network as a grid, with a row for each source and a column for each target."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from effconn.plot.marks import Mark
from effconn.plot.names import NAME_LETTERS, shortened, text_width
from effconn.plot.shrink import CENTRED, Shrink
from effconn.plot.style import axes_or_new, name_ticks, size_in_points

WHOLE_NODES = 40  # a convention: the most to show whether or not they have a link
HATCHED: Any = {"facecolor": "none", "edgecolor": "0.75", "hatch": "////", "linewidth": 0}
LIGHTNESS = (0.3, 0.59, 0.11)  # the usual weights of red, green and blue in a grey
SMALLEST_CELL = 3  # points, which is 4 pixels on a screen; a smaller cell could vanish between them


def draw_matrix(
    ax: Axes | None, names: Sequence[str], marks: list[Mark], untested: Collection[str]
) -> tuple[Axes, list[str], list[str], list[str]]:
    """Returns the axes, the names of the rows and of the columns, and the lags as they were written."""
    marks = marks + [mark._replace(pair=mark.pair[::-1]) for mark in marks if not mark.oriented]
    rows = columns = [*names]
    if marks and len(names) > WHOLE_NODES:
        ends = map(set, zip(*(mark.pair for mark in marks)))
        rows, columns = ([name for name in names if name in end] for end in ends)
    shape = len(columns), len(rows)
    short = dict(zip(names, shortened(names, 20 if ax and min(size_in_points(ax)) < 250 else NAME_LETTERS)))
    longest = max(map(text_width, short.values()))
    ax = axes_or_new(ax, *np.interp(shape, [0, 40, 110], [4, 7.5, 11.5]) + 0.07 * longest)
    room = np.maximum(size_in_points(ax) - longest * min(3, 150 / len(rows)), 40)  # less that of the names
    cell = min(room / shape)

    image = np.ones((len(rows), len(columns), 3))
    image[::2] -= 0.03  # Faint stripes lead the eye to the names.
    image[:, ::2] -= 0.03
    texts, labelled = [], {mark.pair for mark in marks if mark.lags}
    for mark in marks:
        row, column, look = rows.index(mark.pair[0]), columns.index(mark.pair[1]), mark.cell()
        if look["marker"] != "s" or cell < SMALLEST_CELL:
            # In a cell that has lags to read, a ring keeps to a corner.
            aside, share = (0.33, 0.22) if mark.same_time and mark.pair in labelled else (0, 0.7)
            ax.plot(column + aside, row - aside, markersize=np.clip(share * cell, 2, 13), **look)
            continue
        image[row, column] = look["color"]
        if text := mark.lag_text(cell / 5):  # in full, if it fits at 7 points
            ink = "white" if look["color"] @ LIGHTNESS < 0.55 else "black"
            size = min(10, 0.9 * cell, 1.4 * cell / len(text))
            texts.append(ax.text(column, row, text, size=size, color=ink, **CENTRED))
    ax.imshow(image, interpolation="nearest", aspect="auto")

    ax.xaxis.set(ticks_position="top", label_position="top")
    ax.tick_params("x", labelrotation=0 if 7 * longest < cell else 90)
    name_ticks(ax.xaxis, [short[name] for name in columns], room[0])
    name_ticks(ax.yaxis, [short[name] for name in rows], room[1])
    for span, shown in ((ax.axhspan, rows), (ax.axvspan, columns)):
        for place in np.flatnonzero([name in untested for name in shown]):
            span(place - 0.5, place + 0.5, **HATCHED)
    ax.set(xlabel="target", ylabel="source")
    ax.spines[:].set(visible=True, color="0.8")
    written = [text.get_text() for text in texts]
    needed = max(12, 7 * max(map(len, written), default=0)), 12  # the cell for type of full size
    ax.add_artist(Shrink(texts + ax.get_xticklabels() + ax.get_yticklabels(), np.minimum(cell, needed)))
    return ax, rows, columns, written
