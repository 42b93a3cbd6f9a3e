"""One look for every figure."""

from collections.abc import Collection, Sequence
from types import MappingProxyType
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.dates import ConciseDateFormatter, date2num
from matplotlib.lines import Line2D

from effconn.plot.fonts import literal

# The colour-blind-safe set of Okabe and Ito (2008).
BLUE, VERMILION, GREEN = "#0072B2", "#D55E00", "#009E73"
PURPLE, ORANGE, SKY_BLUE = "#CC79A7", "#E69F00", "#56B4E9"
PALETTE = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY_BLUE)

#: A colour for each method and estimator, from that set and those of Tol (2021).
COLORS = MappingProxyType(
    {
        "infer": BLUE,
        "greedy": VERMILION,
        "apparent": "#555555",
        "complete": PURPLE,
        "mdl": SKY_BLUE,
        "posterior": GREEN,
        "granger": "#882255",
        "odp": "#117733",
        "eodp": "#DDAA33",
        "todp": "#88CCEE",
        "pcmci": "#999933",
        "limit": "#222222",
        "truth": "#222222",
        "discrete": "#AA4499",
        "gaussian": "#332288",
        "ksg": "#EE7733",
        "kernel": "#44AA99",
    }
)


def use_style() -> None:
    """Set matplotlib's defaults to those of the notebooks. Nothing else in the library changes them."""
    cycle = [BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY_BLUE, COLORS["limit"]]
    plt.rcParams.update(
        {
            "figure.figsize": (7, 3.8),
            "figure.dpi": 90,
            "figure.constrained_layout.use": True,
            "font.size": 10,
            "axes.prop_cycle": plt.cycler(color=cycle),
            "axes.titlesize": 11,
            "axes.axisbelow": True,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "grid.color": "0.9",
            "legend.frameon": False,
            "legend.fontsize": 9,
            "lines.linewidth": 1.8,
            "lines.markersize": 4.5,
        }
    )


def band(ax: Axes, x: Any, runs: Any, **style: Any) -> Line2D:
    """Draw the mean of `runs`, a (run, len(x)) array, in a band of one standard error. NaN is skipped.

    Example:
        >>> import matplotlib.pyplot as plt
        >>> ec.plot.band(plt.subplots()[1], [10, 20], [[1, 4], [3, np.nan]]).get_ydata().tolist()
        [2.0, 4.0]
    """
    if np.shape(runs)[1:] != (len(x),):
        raise ValueError(f"runs must have a row for each run and {len(x)} columns, not {np.shape(runs)}.")
    table = pd.DataFrame(np.ma.masked_invalid(np.array(runs, float)))
    mean, error = table.mean(), table.sem().fillna(0)
    return line_in_band(ax, x, mean, mean - error, mean + error, **style)


def line_in_band(ax: Axes, x: Any, y: Any, low: Any, high: Any, **style: Any) -> Line2D:
    (line,) = ax.plot(x, y, **style)
    ax.fill_between(x, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
    return line


def axes_or_new(ax: Axes | None, width: float, height: float) -> Axes:
    """`ax`, or else the axes of a new figure of this size in inches."""
    if ax is None:
        ax = plt.subplots(figsize=(width, height), layout="constrained")[1]
        vars(ax)["_ipython_display_"] = _show_nothing
    return ax


def _show_nothing() -> None:
    """A notebook shows the figure by itself, and would print "<Axes>" above it."""


def is_date(times: pd.Series) -> bool:
    return times.dtype.kind == "M" or isinstance(times.dtype, pd.PeriodDtype)


def as_days(dates: pd.Series, ax: Axes) -> np.ndarray:
    """Dates as matplotlib's numbers, in their own time zone. The x axis will show them briefly."""
    dates = dates.dt.to_timestamp() if isinstance(dates.dtype, pd.PeriodDtype) else dates
    ax.xaxis_date(dates.dt.tz)
    ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator(), dates.dt.tz))
    return date2num(dates.to_numpy("datetime64[us]"))


def size_in_points(ax: Axes) -> np.ndarray:
    """The width and height of the axes, in the unit of font sizes."""
    return np.array(ax.bbox.size) * 72 / ax.figure.dpi


def name_ticks(axis: Axis, labels: Sequence[str], room: float) -> None:
    """Label 0, 1, ... along `room` points: all that fit in a legible size."""
    least, spaced = 5, 14  # points for a label: the fewest that can be read, and enough if some are skipped
    each = room / max(len(labels), 1)
    step = 1 if each >= least else int(np.ceil(spaced / each))
    axis.set_ticks(range(0, len(labels), step), labels[::step], size=min(10, 0.9 * step * each))
    axis.set_tick_params(length=0)
    literal(axis.get_ticklabels())


def name_rows(ax: Axes, labels: Sequence[str]) -> None:
    """A row for each label, from the top down."""
    ax.set_ylim(max(len(labels), 1) - 0.5, -0.5)
    name_ticks(ax.yaxis, labels, size_in_points(ax)[1])


def legend(ax: Axes, handles: Any, labels: Collection[str], title: str = "", **place: Any) -> None:
    """By default above the axes, where it hides nothing. One that was wider would squeeze them."""
    width = size_in_points(ax)[0]
    size = np.clip(width / 22, 7, 9)
    columns = int(np.clip(width / (35 + 5 * max(map(len, labels), default=0)), 1, 3))
    where: Any = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": columns} | place
    blanks = [" "] * len(labels)  # Matplotlib would leave out a label that starts with _.
    box = ax.legend(
        handles,
        blanks,
        title=title,
        frameon=False,
        fontsize=size,
        title_fontsize=size,
        columnspacing=1,
        **where,
    )
    for text, label in zip(box.get_texts(), labels):
        text.set_text(label)
    box.get_title().set_multialignment("center")
    literal([box.get_title(), *box.get_texts()])
