"""How a result shows itself: a headline, a verdict, the first rows of a table, and some lines below it."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

import pandas as pd

from effconn._util.wording import figures, in_runs, listed, number_of, printable
from effconn.data.units import SAMPLE, TimeStep

SHOWN, SHOWN_DOUBTS = 30, 5  # rows: a convention, to fit one screen
STYLE: dict[str, Any] = {"index": False, "na_rep": "", "float_format": figures}


class Page(NamedTuple):
    headline: str
    table: pd.DataFrame
    name: str  # of the attribute that holds the whole table; with none, pandas shows it in its own way
    notes: Sequence[str]
    lines: Sequence[str] = ()
    verdict: Sequence[str] = ()

    def text(self) -> str:
        table = self._shown().to_string(**STYLE) if self.name else repr(self.table)
        parts = [self.headline, *self.verdict, table * (not self.table.empty), *self._footnotes()]
        return printable("\n".join(filter(None, parts)))

    def html(self) -> str:
        table = self._shown().to_html(**STYLE) if self.name else self.table._repr_html_() or ""
        above, below = (
            "".join(f"<p>{escape(line)}</p>" for line in lines) for lines in (self.verdict, self._footnotes())
        )
        headline = self.headline and f"<p><b>{escape(self.headline)}</b></p>"
        return as_text(headline + above + table * (not self.table.empty) + below)

    def _shown(self) -> pd.DataFrame:
        return self.table[:SHOWN].dropna(axis=1, how="all")

    def _footnotes(self) -> list[str]:
        rest = (len(self.table) - SHOWN) * bool(self.name)
        more = [f"... and {rest:,} more rows in .{self.name}"] * (rest > 0)
        return [*more, *filter(None, self.lines), *(f"Note: {note}" for note in self.notes)]


class Shown:
    """A result that shows its `page`, as text or in a notebook."""

    __slots__ = ()

    def page(self) -> Page:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.page().text()

    def _repr_html_(self) -> str:
        return self.page().html()


def as_text(html: str) -> str:
    """A $ in a name is no formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def step_in(settings: Mapping[str, Any]) -> TimeStep | None:
    return TimeStep(*settings["step"]) if settings.get("step") else None


def delay(lags: Sequence[int], step: TimeStep) -> str:
    """Lags in the recording's own units, such as "4–12 ms"."""
    if len(lags) == 1:
        return step.span(lags[0])
    return f"{in_runs(lags, step.number, ', ')} {step.units}"


def in_time(windows: pd.DataFrame, settings: Mapping[str, Any]) -> pd.DataFrame:
    """A time course's table, with the units of its times and the delay of each lag, if it has units."""
    if not (step := step_in(settings)):
        return windows
    windows = windows.copy()
    windows.insert(windows.columns.get_loc("lag") + 1, "delay", windows.lag.map(step.span))
    if windows.time.dtype.kind not in "if":
        return windows
    return windows.assign(time=windows.time.map("{:.6g}".format)).rename(
        columns={"time": f"time ({step.units})"}
    )


def chance(p: float) -> str | float:
    """A p or a q as text, unless it is NaN. One of 0 has only underflowed."""
    return f"{p:.2g}" if p > 0 else "<1e-300" if p == 0 else p


def readable(pairs: pd.DataFrame) -> pd.DataFrame:
    """A network's pairs, with their lags and their q as text."""
    return pairs.assign(lags=pairs.lags.map(in_runs), q=pairs.q.map(chance))


def joined(link: Any) -> str:
    """A row of `same_time`, with an arrow only if it has a direction."""
    return f"{link.source} {'→' if link.oriented else '—'} {link.target}"


def reach(settings: Mapping[str, Any]) -> str:
    """How far back the search looked, as a sentence; or nothing, if the settings don't say."""
    if not (lag := settings.get("max_lag", settings.get("order"))):
        return ""
    step = step_in(settings)
    lags = f"Only lags of up to {lag} samples" if lag > 1 else "Only lag 1"
    lags += f" ({step.span(lag)})" if step else ""
    advice = " For slower effects, raise max_lag." * ("max_lag" in settings)
    return f"{lags} {'were' if lag > 1 else 'was'} searched.{advice}"


def band_text(band: Sequence[float] | None, step: TimeStep | None) -> str:
    """Such as "8 to 13 Hz"; or nothing, with no band."""
    return "" if band is None else f"{band[0]:g} to {band[1]:g} {(step or SAMPLE).rate[1]}"


def in_band(settings: Mapping[str, Any]) -> str:
    """What an effect is, as a sentence, if a band of frequencies was asked for."""
    band = band_text(settings.get("band"), step_in(settings))
    return band and f"Each effect is the mean bits from {band}."


def verdict(assumptions: pd.DataFrame, settings: Mapping[str, Any]) -> list[str]:
    """Whether the error rate can be believed, then a line for each failure. Empty if none was checked."""
    if assumptions.empty:
        return []
    fdr, failed = settings.get("fdr"), assumptions[~assumptions.holds]
    rate = f"The false discovery rate of {100 * fdr:g}%" if fdr else "The stated error rate"
    if failed.empty:
        return [f"{rate} can be believed, as far as the checks of its assumptions can tell."]
    count = "an assumption fails" if len(failed) == 1 else f"{len(failed)} assumptions fail"
    failures = [f"- {row.assumption}: {row.evidence}" for row in failed.itertuples()]
    return [f"{rate} cannot be relied on here, because {count}.", *failures]


def network_page(network: Any) -> Page:
    pairs, settings = network.pairs, network.settings
    how = ", ".join(str(settings[key]) for key in ("method", "estimator") if settings.get(key))
    headline = f"Network of {number_of(len(network.names), 'node')} and {number_of(len(pairs), 'link')}"
    same_time = [*map(joined, network.same_time.itertuples())]
    doubts = [f"Doubtful: {d.source} → {d.target}. {d.reason}" for d in network.doubtful.itertuples()]
    if (rest := len(doubts) - SHOWN_DOUBTS) > 0:
        doubts[SHOWN_DOUBTS:] = [f"... and {rest:,} more in .doubtful"]
    lines = [f"Within one sample (.same_time): {listed(same_time, SHOWN)}."] * bool(same_time) + doubts
    lines.insert(0, reach(settings) if pairs.empty else in_band(settings))
    headline += f" ({how})" * bool(how)
    trust = verdict(network.assumptions, settings)
    return Page(headline, readable(pairs), "pairs", network.notes, lines, trust)
