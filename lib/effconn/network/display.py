"""How a result shows itself: a headline, a verdict, the first rows of a table, and some lines below it."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

import pandas as pd

from effconn._util.wording import listed, number_of
from effconn.data.units import TimeStep

SHOWN, SHOWN_DOUBTS = 30, 5  # rows: a convention, to fit one screen
STYLE: dict[str, Any] = {"index": False, "na_rep": "", "float_format": "{:.3g}".format}


class Page(NamedTuple):
    headline: str
    table: pd.DataFrame
    name: str  # of the attribute that holds the whole table
    lines: list[str]
    verdict: Sequence[str] = ()

    def text(self) -> str:
        table = [self._shown().to_string(**STYLE)] if len(self.table) else []
        return "\n".join([self.headline, *self.verdict, *table, *self._footnotes()])

    def html(self) -> str:
        table = [self._shown().to_html(**STYLE)] if len(self.table) else []
        above, below = (map(_paragraph, lines) for lines in (self.verdict, self._footnotes()))
        return as_text("".join([f"<p><b>{escape(self.headline)}</b></p>", *above, *table, *below]))

    def _shown(self) -> pd.DataFrame:
        return self.table[:SHOWN].dropna(axis=1, how="all")

    def _footnotes(self) -> list[str]:
        rest = len(self.table) - SHOWN
        return [f"... and {rest:,} more rows in .{self.name}"] * (rest > 0) + self.lines


def _paragraph(line: str) -> str:
    return f"<p>{escape(line)}</p>"


def as_text(html: str) -> str:
    """A $ in a name is no formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


def step_in(settings: Mapping[str, Any]) -> TimeStep | None:
    return TimeStep(*settings["step"]) if "step" in settings else None


def with_delays(links: pd.DataFrame, settings: Mapping[str, Any]) -> pd.DataFrame:
    """The table with each lag also in the recording's own units, if it has any."""
    if step := step_in(settings):
        links = links.copy()
        links.insert(links.columns.get_loc("lag") + 1, "delay", links.lag.map(step.span))
    return links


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
    links, settings = network.links, network.settings
    how = ", ".join(str(settings[key]) for key in ("method", "estimator") if settings.get(key))
    pairs = number_of(len(set(zip(links.source, links.target))), "link")
    headline = f"Network of {number_of(len(network.names), 'node')} and {pairs}" + f" ({how})" * bool(how)
    same_time = [
        f"{t.source} {'→' if t.oriented else '—'} {t.target}" for t in network.same_time.itertuples()
    ]
    doubts = [f"Doubtful: {d.source} → {d.target}. {d.reason}" for d in network.doubtful.itertuples()]
    if (rest := len(doubts) - SHOWN_DOUBTS) > 0:
        doubts[SHOWN_DOUBTS:] = [f"... and {rest:,} more in .doubtful"]
    lines = [f"Within one sample (.same_time): {listed(same_time, SHOWN)}."] * bool(same_time) + doubts
    lines += [f"Note: {note}" for note in network.notes]
    shown = with_delays(links, settings)
    return Page(headline, shown, "links", lines, verdict(network.assumptions, settings))
