"""Figures of studies: two conditions, a time course, spectra and a response."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, PowerNorm
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from effconn.data.units import SAMPLE, TimeStep
from effconn.plot.fonts import literal
from effconn.plot.names import shortened
from effconn.plot.style import (
    PALETTE,
    as_days,
    axes_or_new,
    is_date,
    legend,
    line_in_band,
    name_rows,
    size_in_points,
)

SHADES = LinearSegmentedColormap.from_list("bits", ["#E3EEF7", "#3F93C6", "#04203F"])  # 0 is not blank
MOST_ROWS = 60  # a convention: what fills a page
T_95 = 2.262  # standard errors on each side of a 95% interval, from a jackknife over 10 blocks
EFFECT = "effect (target's units per unit of source)"
STANDARDISED = "standardised effect (target's SDs per SD of source)"
UNLIKE = 5  # a convention: the ratio of two pairs' units past which one would look flat beside the other


def comparison(
    table: pd.DataFrame,
    settings: dict[str, Any],
    labels: Sequence[str],
    standardised: bool | None,
    ax: Axes | None,
) -> Axes:
    """A row for each pair, the surest differences first, with its tested term's mean in each condition."""
    shown, fdr = table[: MOST_ROWS // 2], settings["fdr"]
    unit, effect = _scale(shown, standardised)
    ax, rows = axes_or_new(ax, 7, 1.6 + 0.33 * len(shown)), np.arange(len(shown))
    for side, color, marker, shift in zip("ab", PALETTE, "os", (-0.14, 0.14)):
        effects = shown[f"term_{side}"] / unit
        errors = shown[f"term_error_{side}"] / unit
        ax.errorbar(effects, rows + shift, xerr=2 * errors, fmt=marker, ms=4.5, lw=1.2, color=color)
    ax.axvline(0, color="0.5", linewidth=0.8, zorder=1)
    name_rows(ax, _arrows(list(zip(shown.source, shown.target))))
    title = "No pair differs beyond chance."
    for row, pair in enumerate(shown.itertuples()):
        text = "not tested" if np.isnan(pair.q) else f"q = {pair.q:.2g}\n{pair.term}"
        note = ax.text(1.02, row, text, transform=ax.get_yaxis_transform(), va="center", size=8, color="0.45")
        literal([note])
        if pair.q <= fdr:
            ax.axhspan(row - 0.5, row + 0.5, color="0.93", linewidth=0, zorder=0)
            note.set_color("0.1")
            title = f"Shaded pairs differ, at q ≤ {fdr:g}."
    ax.set_xlabel(f"{effect if settings['measure'] == 'coefficients' else 'bits'}, ± 2 standard errors")
    hidden = f" The first {len(shown)} of {len(table):,} are shown." * (len(shown) < len(table))
    legend(ax, ax.containers, labels, title + hidden)
    return ax


def time_course(
    table: pd.DataFrame, settings: dict[str, Any], standardised: bool | None, ax: Axes | None
) -> Axes:
    """The pairs that pass in some window: their effects as lines, or their bits as rows if they are many."""
    fdr, band = settings["fdr"], settings["band"]
    table = table[table.groupby("pair").q.transform("min") <= fdr]
    ax = _axes_for(table.pair.nunique(), ax)
    middles, xlabel = _middles(table, settings, ax)
    unit, label = _scale(table, standardised)
    table = table.assign(y=table.effect / unit, reach=T_95 * table.error / unit).set_axis(middles)
    label, title = label.replace(" (", "\n("), f"Dots pass at q ≤ {fdr:g}."
    if band:
        label = f"bits from {band[0]:g} to {band[1]:g} {_step(settings).rate[1]}"
    is_many = table.pair.nunique() > len(PALETTE)
    if (is_many and not band) or not table.groupby("pair").y.count().all():
        table, label = table.assign(y=table.bits, reach=0), "bits"
    else:
        title += " Bands are 95%."
    pairs = dict(list(table.groupby(["source", "target"], sort=False)))
    ax.set_xlabel(xlabel)
    if is_many:
        bits = {pair: own.y.clip(0).where(own.q <= fdr) for pair, own in pairs.items()}
        return _rows(ax, pd.DataFrame(bits), f"{label},\nwhere the link passes")
    size = np.clip(size_in_points(ax)[0] / settings["windows"], 1.5, 4.5)
    lines = [
        line_in_band(
            ax,
            own.index,
            own.y,
            own.y - own.reach,
            own.y + own.reach,
            color=color,
            linewidth=1.4,
            marker="o",
            markersize=size,
            markevery=list(own.q <= fdr),
        )
        for own, color in zip(pairs.values(), PALETTE)
    ]
    ax.axhline(0, color="0.5", linewidth=0.8, zorder=1)
    ax.set_ylabel(label)
    legend(ax, lines, _arrows(pairs), title if pairs else "No link passes in any window.")
    return ax


def spectra(bits: pd.DataFrame, low: pd.DataFrame, high: pd.DataFrame, log: bool, ax: Axes | None) -> Axes:
    """Each column, a (source, target), against the index: as lines in their bands, or as rows if many."""
    bits, low, high = (table.iloc[int(log) :] for table in (bits, low, high))  # A log axis has no 0.
    ax = _axes_for(bits.shape[1], ax)
    ax.set_xlabel(str(bits.index.name))
    if bits.shape[1] > len(PALETTE):
        _rows(ax, bits, "bits")
    else:
        lines = [
            line_in_band(ax, bits.index, bits[pair], low[pair], high[pair], color=color)
            for pair, color in zip(bits, PALETTE)
        ]
        ax.set(ylabel="transfer entropy (bits)", ylim=(0, None))
        legend(ax, lines, _arrows(bits), "Bands are 95%." if lines else "No links.")
    ax.set(xscale="log" if log else "linear", xlim=(bits.index[0], bits.last_valid_index() or bits.index[-1]))
    if log:  # Frequencies are read as 2, 5 and 10, and not as powers.
        ax.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        ax.xaxis.set_major_formatter("{x:g}")
    return ax


def response(table: pd.DataFrame, settings: dict[str, Any], ax: Axes | None) -> Axes:
    """The response, from `low` to `high`, against the time since the shock."""
    step = _step(settings)
    ax, time = axes_or_new(ax, 6, 3.4), table.index * step.size
    marker = "o" * (len(table) <= 40)
    line_in_band(ax, time, table.response, table.low, table.high, color=PALETTE[0], marker=marker, ms=3.5)
    ax.axhline(0, color="0.5", linewidth=0.8, zorder=1)
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=step.size >= 1))
    names = shortened(list(dict.fromkeys([settings["source"], settings["target"]])))
    xlabel = ax.set_xlabel(f"time after a shock of 1 to {names[0]} ({step.units})")
    literal([xlabel, ax.set_ylabel(f"change in {names[-1]}\n(its own units, 95% band)")])
    return ax


def _step(settings: dict[str, Any]) -> TimeStep:
    return TimeStep(*settings.get("step") or SAMPLE)


def _scale(table: pd.DataFrame, standardised: bool | None) -> tuple[Any, str]:
    """What to divide the effects by, and their label. By default, unlike units are standardised."""
    if standardised is None:
        standardised = table.unit.max() > UNLIKE * table.unit.min()
    return (table.unit, STANDARDISED) if standardised else (1, EFFECT)


def _middles(table: pd.DataFrame, settings: dict[str, Any], ax: Axes) -> tuple[Any, str]:
    """The middle of each row's window, and the axis's label."""
    times = table.get("time", table.start)
    step = _step(settings)
    half = (settings["width"] - 1) / 2
    if times.dtype.kind in "iuf":
        return times + half * step.size, f"middle of the window ({step.units})"
    if not is_date(times) or settings["windows"] == 1 or table.empty:
        return (table.start + half) * step.size, f"middle of the window ({step.units} from the start)"
    days = as_days(times, ax)
    xlabel = f"middle of the window, which lasts {step.span(settings['width'])}"
    return days + half * np.ptp(days) / table.start.max(), xlabel


def _axes_for(pairs: int, ax: Axes | None) -> Axes:
    """Room for a line for each pair, or for a row if they outnumber the colours."""
    return axes_or_new(ax, 7.5, 1.6 + 0.16 * min(pairs, MOST_ROWS) if pairs > len(PALETTE) else 3.8)


def _rows(ax: Axes, values: pd.DataFrame, label: str) -> Axes:
    """A row of shades for each column, the largest first. NaN is blank."""
    shown = values[values.sum().sort_values(ascending=False, kind="stable").index[:MOST_ROWS]]
    count = shown.shape[1]
    mesh = ax.pcolormesh(
        shown.index,
        np.arange(count),
        shown.to_numpy(float).T,
        cmap=SHADES,
        norm=PowerNorm(0.5, vmin=0),
        rasterized=True,
    )
    ax.figure.colorbar(mesh, ax=ax, label=label, shrink=min(1, 20 / count))
    name_rows(ax, _arrows(shown))
    if count < values.shape[1]:
        ax.set_title(f"The {count} largest of {values.shape[1]:,} links", size=9)
    return ax


def _arrows(pairs: Any) -> list[str]:
    """A label for each (source, target) in a list, or among the keys or columns of `pairs`."""
    names = list({name: None for pair in pairs for name in pair})
    short = dict(zip(names, shortened(names, 22)))
    return [f"{short[source]} → {short[target]}" for source, target in pairs]
