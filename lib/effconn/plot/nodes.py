"""Figures with a row for each node."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from effconn.data.recording import Data, Recording
from effconn.data.units import SAMPLE
from effconn.plot.fonts import literal
from effconn.plot.names import shortened
from effconn.plot.style import BLUE, ORANGE, as_days, axes_or_new, is_date, legend, name_rows, size_in_points

MOST_LINES = 40  # nodes to draw as lines; a convention, which leaves each a fifth of an inch
MOST_LEVELS = 8  # distinct values of a node that is drawn as steps; a convention
MOST_BORDERS = 50  # between trials, at which their lines would hide the data; a convention
PARTS = {"storage": ORANGE, "transfer": BLUE, "left": "0.8"}


def series(data: Data, *, ax: Axes | None = None) -> Axes:
    """Draw each node against time, scaled to its own range: as lines for a few nodes, as shades for many.

    The axis has the dates or the numbers of a record's time column, or else counts from 0 in its units.

    Example:
        >>> len(ec.plot.series(ec.simulate.sparse_network(100, nodes=6).series).lines)
        6
    """
    recording = Recording.of(data)
    table = pd.DataFrame(recording.values)
    scaled = (table - table.min()) / (table.max() - table.min()).replace(0, 1)
    count, starts = len(recording.names), np.cumsum(recording.lengths)[:-1]
    ax = axes_or_new(ax, 8, _height(count))
    times, xlabel = _time_axis(recording, ax)
    half = (times[-1] - times[0]) / max(len(times) - 1, 1) / 2 or 0.5
    ends = times[0] - half, times[-1] + half
    if count <= MOST_LINES:
        # NaN lifts the pen between trials. A sample with no neighbour would not show, so it is a dot.
        time = np.insert(times, starts, np.nan)
        lifted = pd.DataFrame(np.insert(scaled.to_numpy(), starts, np.nan, axis=0))
        for row in lifted:
            values = lifted[row]
            ax.plot(
                time,
                row + 0.4 - 0.8 * values,
                ".-",
                color=(BLUE, "#444444")[row % 2],
                linewidth=0.8,
                markersize=2,
                markevery=np.array(values.shift(1).isna() & values.shift(-1).isna()),
                drawstyle="steps-mid" if values.nunique() <= MOST_LEVELS else "default",
            )
        ax.set_xlim(ends)
    else:
        image = ax.imshow(scaled.T, aspect="auto", interpolation="nearest", cmap="cividis", vmin=0, vmax=1)
        image.set_extent((*ends, count - 0.5, -0.5))
        bar = ax.figure.colorbar(image, ax=ax, shrink=0.3, ticks=[0, 1], label="each node's range")
        bar.set_ticklabels(["low", "high"])
    if 0 < len(starts) < MOST_BORDERS:
        ax.vlines(times[starts] - half, -0.5, count - 0.5, color="0.7", linewidth=0.7)
    literal([ax.set_xlabel(xlabel + f", {len(recording.lengths):,} trials end to end" * (len(starts) > 0))])
    name_rows(ax, shortened(recording.names))
    return ax


def _time_axis(recording: Recording, ax: Axes) -> tuple[np.ndarray, str]:
    """Each sample's place, and the axis's label. One record has its own clock, and trials have its step."""
    times, step = recording.times, recording.step or SAMPLE
    if times is not None and len(recording.lengths) == 1:
        if is_date(times):
            return pd.Series(as_days(times, ax)).interpolate().to_numpy(), "date"
        if times.dtype.kind in "iuf":
            return times.astype(float).interpolate().to_numpy(), shortened([str(times.name or "time")])[0]
    return np.arange(len(recording.values)) * float(step.size), f"time ({step.units})"


def decomposition(table: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw each target's entropy as the sum of its storage, its transfer and what is left, in bits.

    `table` is a network's `decomposition`, or some of its columns. A negative part runs left from zero:
    the entropy of a continuous node, and what is left of it, depend on its unit and may be below zero.
    """
    parts = [part for part in PARTS if part in table]
    if not parts:
        raise ValueError(f"The table needs a column for at least one of {', '.join(PARTS)}.")
    ax = axes_or_new(ax, 7, _height(len(table)) + 0.4)
    rows, is_infinite = np.arange(len(table)), np.isinf(table[parts])
    bits = table[parts].mask(is_infinite).rename(columns={"left": "what is left"})
    if len(table):
        bits.plot.barh(
            backend="matplotlib", ax=ax, stacked=True, width=0.7, color=[PARTS[part] for part in parts]
        )
    for row in rows[is_infinite.any(axis=1)]:
        ax.text(bits.iloc[row].clip(0).sum(), row, " ∞", va="center")
    if "entropy" in table:
        size = np.clip(size_in_points(ax)[1] / max(len(table), 1) / 2, 2, 6)
        ax.plot(table["entropy"], rows, "D", color="#222222", markersize=size, label="entropy (their sum)")
    ax.axvline(0, color="0.3", linewidth=0.8)
    ax.update_datalim([(0.1, 0)])  # so that the thousandths of a bit that chance gives look small
    ax.autoscale_view()
    ax.set_xlabel("bits")
    name_rows(ax, shortened([*map(str, table.index)]))
    legend(ax, *ax.get_legend_handles_labels(), ncols=4, handlelength=1)
    return ax


def _height(rows: int) -> float:
    """Inches for this many rows: roomy for a few, and a page at most."""
    return float(np.interp(rows, [0, 12, MOST_LINES, 100], [1.3, 4.5, 8, 11]))
