"""How does the network change along a record, or within the trial?"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, get_type_hints

import numpy as np
import pandas as pd
from scipy import special

from effconn._util import checks
from effconn._util.wording import listed, number_of
from effconn.analysis import design
from effconn.analysis.pooling import named_in, run_on, settings_of
from effconn.analysis.result import LinkTests
from effconn.data.recording import Data, Recording
from effconn.data.units import SAMPLE
from effconn.data.when import chosen_samples
from effconn.inference.contest import SPARE, Contest
from effconn.inference.effects import net_effects
from effconn.inference.estimated import rivals_part
from effconn.inference.fit import Fit
from effconn.inference.looks import Look
from effconn.inference.plan import Plan, Term
from effconn.inference.retest import best_of, retest
from effconn.inference.run import Run
from effconn.inference.select import Claim, select
from effconn.inference.tables import SEARCH_LEVEL, term_weight
from effconn.linear.slopes import Effects
from effconn.network.display import Page, step_in, with_delays
from effconn.running.targets import for_each_target, interruptible
from effconn.significance import any_of

SURE = 0.01  # the chance that any false link is taken as beyond doubt: a convention
FEWEST_ROWS = 20  # in a window, over all trials: a convention
MOST_WINDOWS = 2000  # a budget of time


class WindowTest(NamedTuple):
    """One pair in one window: a row of `TimeCourse.table`, with nodes by number."""

    start: int
    source: int
    target: int
    lag: int
    bits: float
    effect: float
    error: float
    samples: int
    p: float
    weight: float  # ln of its term's share of the pair's error rate, or 0 if the term is beyond doubt


class TimeCourse(LinkTests):
    """What `over_time` returns. `table` has a row for each window and each pair that is a link anywhere."""

    def __init__(
        self, table: pd.DataFrame, changes: pd.DataFrame, middles: pd.Series, notes: list[str], settings: Any
    ) -> None:
        super().__init__(table, notes, settings)
        self._changes, self._middles = changes, middles

    @property
    def changes(self) -> pd.DataFrame:
        """For each pair, the `p` and `q` of the hypothesis that its effect is the same in every window.

        A link can pass in one window and fail in the next with no change at all. This tests for one.
        """
        return self._changes.copy()

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the links against the middle of each window, as lines or as rows, and return the axes."""
        from effconn.plot import studies

        settings = self._settings
        table = self._table.assign(middle=self._middles[self._table.start].array)
        return studies.time_course(table, settings["fdr"], settings["width"], step_in(settings) or SAMPLE, ax)

    def page(self) -> Page:
        links, settings = self.links, self._settings
        pairs = number_of(len(set(zip(links.source, links.target))), "link")
        windows = f"{number_of(settings['windows'], 'window')} of {number_of(settings['width'], 'sample')}"
        changing = self._changes[self._changes.q <= settings["fdr"]]
        arrows = listed([f"{pair.source} → {pair.target}" for pair in changing.itertuples()]) or "none"
        lines = [f"Effects that change beyond chance (.changes): {arrows}."] * bool(self._changes.q.count())
        lines += [f"Note: {note}" for note in self.notes]
        if "time" in links and links.time.dtype.kind in "if" and (step := step_in(settings)):
            links = links.assign(time=links.time.map("{:.6g}".format))
            links = links.rename(columns={"time": f"time ({step.units})"})
        return Page(f"{pairs} in {windows}", with_delays(links, settings), "links", lines)


@interruptible()
def over_time(data: Data, *, width: int, step: int, fdr: float = 0.05, **options: Any) -> TimeCourse:
    """The network in sliding windows. On average at most `fdr` of the links, over all windows, are false.

    Every window gets the same regression, with the sources that show anywhere and the rivals of the whole
    recording. Only the targets must lie in a window; their sources may reach back outside it.
    `effect` is in units of the target for each unit of the source. `changes` tests the windows' effects b by
    Cochran's Q = Σ (b - their weighted mean)² / error².

    Args:
        data: One record, along which the window slides, or trials, which all lend it the same samples.
        width: The length of a window, in samples.
        step: From the `start` of one window to the next, in samples. The first starts at 0.
        fdr: The false discovery rate.
        options: Those of `infer`.

    Example:
        >>> series = np.random.default_rng(0).normal(size=(900, 2))
        >>> series[600:, 1] += 0.8 * series[599:-1, 0]
        >>> ec.over_time(series, width=300, step=300, fdr=0.01).links[["start", "source", "target"]]
           start source target
        0    600      0      1

    References:
        Cochran (1954), doi:10.2307/3001666
        Genovese, Roeder and Wasserman (2006), doi:10.1093/biomet/93.3.509
    """
    checks.whole("width", width)
    checks.whole("step", step)
    recording = Recording.of(data, keep=named_in(options))
    recording, when = chosen_samples(data, recording, options.pop("when", None))
    starts, rows = _starts(recording, width, step)
    run = run_on(recording, options | {"when": when}, fdr=fdr, rows=rows, asks_again=False)
    # Windows that overlap by over half would show the search nothing new.
    searched = starts[:: max(width // (2 * step), 1)]
    search = partial(_search, run.plan, [look.selection.target for look in run.looks], width, len(searched))
    found = for_each_target(search, searched.tolist(), n_jobs=run.n_jobs, label="Windows")
    terms = [[term for own in each for term in own] for each in zip(*found)]
    job = _TestWindows(run.looks, terms, starts, width)
    results = for_each_target(job, range(len(run.looks)), n_jobs=run.n_jobs, label="Tests")

    table, changes = _tables(run, [row for rows, _ in results for row in rows], starts, -(-width // step))
    middles = _times_at(recording, starts + (width - 1) / 2).set_axis(starts)
    if recording.step or recording.times is not None:
        table.insert(1, "time", _times_at(recording, starts).array[table.start.to_numpy() // step])
    settings = settings_of(run, "over_time", [rivals for _, rivals in results])
    settings |= {"width": width, "stride": step, "windows": len(starts)}
    notes = [*run.study.notes, *_notes(table, fdr), *_misaligned(recording), *run.nonlinear()]
    return TimeCourse(table, changes, middles, notes, settings)


def _starts(recording: Recording, width: int, step: int) -> tuple[np.ndarray, int]:
    """Where the windows start, and about how many rows each has."""
    longest, rows = max(recording.lengths), int(np.minimum(recording.lengths, width).sum())
    if width > longest:
        raise ValueError(
            f"width is {width:,} samples, but no trial has more than {longest:,}. Make it smaller."
        )
    if rows < FEWEST_ROWS:
        raise ValueError(f"A window would hold {rows} samples, and needs {FEWEST_ROWS}. Make width larger.")
    if len(starts := np.arange(0, longest - width + 1, step)) > MOST_WINDOWS:
        raise ValueError(
            f"That is {len(starts):,} windows, past the limit of {MOST_WINDOWS:,}. Make step larger."
        )
    return starts, rows


def _origins(recording: Recording) -> pd.Series:
    """The time at the start of each trial."""
    firsts = np.cumsum(recording.lengths) - recording.lengths
    return pd.Series([0]) if recording.times is None else recording.times.iloc[firsts]


def _times_at(recording: Recording, ages: np.ndarray) -> pd.Series:
    """The time at so many samples into a trial: a date, or a number in the unit of the recording's step."""
    size, times = (recording.step or SAMPLE).size, recording.times
    if times is None or _origins(recording).nunique() > 1:
        return pd.Series(ages * size)
    longest = int(np.argmax(recording.lengths))
    times = times.iloc[sum(recording.lengths[:longest]) :][: recording.lengths[longest]]
    if times.dtype.kind not in "iufm":
        return times.bfill().iloc[ages.astype(int)]
    first, last = (times.dt.total_seconds() if times.dtype.kind == "m" else times).iloc[[0, -1]]
    return pd.Series(((first * (len(times) - 1) / (last - first) + ages) * size).round(9))


def _misaligned(recording: Recording) -> list[str]:
    note = "The trials' clocks start at different times. Each was aligned by its first sample, as time 0."
    return [note] * (_origins(recording).nunique() > 1)


def _search(plan: Plan, targets: list[int], width: int, windows: int, start: int) -> list[list[Term]]:
    """For each target, the terms that clearly show in one window, and might be drowned in the whole."""
    inside = (plan.age >= start) & (plan.age < start + width)
    usable = inside if plan.when is None else inside & plan.when
    if usable[plan.columns.samples()].sum() < FEWEST_ROWS:
        return [[] for _ in targets]
    part, level = plan.on(inside), np.log(SEARCH_LEVEL / len(plan.allowed) / windows)
    return [design.clear_terms(select(part, target), level) for target in targets]


@dataclass
class _TestWindows:
    """The job for each look: test its sources in every window. It gives its tests and its rivals."""

    looks: list[Look]
    found: list[list[Term]]
    starts: np.ndarray
    width: int

    def __call__(self, row: int) -> tuple[list[WindowTest], tuple[str, ...]]:
        plan, selection, share = self.looks[row]
        target, node = selection.target, self.looks[row].node
        terms = design.shared_terms(plan, target, [*selection.terms, *self.found[row]])
        if not design.terms_by_source(plan, target, terms):
            return [], ()
        whole, rows = replace(design.regression_of(plan, target, terms), is_part=True), []
        # A term that is beyond doubt in the whole recording was not chosen for its noise in any window.
        claims, level = _claims(plan, target, terms, []), np.log(SURE / plan.allowed.sum())
        sure = [c.term for own in claims.values() for c in own if retest(whole, c).log_p <= level]
        claims = _claims(plan, target, terms, sure)
        window, order = _Window(whole), np.argsort(whole.age, kind="stable")
        spans = np.searchsorted(whole.age[order], [self.starts, self.starts + self.width]).T
        for start, (first, last) in zip(self.starts.tolist(), spans):
            contest, effects = window(np.sort(order[first:last])), Effects.unknown(len(plan.allowed))
            is_testable = (
                last - first >= FEWEST_ROWS / 2 and contest.free > len(whole.background) + len(terms) + SPARE
            )
            if is_testable and plan.needs.linear and target == node:
                effects = net_effects(contest).times(plan.in_data_units(target))
            for source, own in claims.items():
                term, bits, p = own[0].term, np.nan, np.nan
                if is_testable:
                    verdict = best_of([retest(contest, claim) for claim in own])
                    term, bits, p = verdict.term, verdict.link.bits, min(np.exp(verdict.log_p) / share, 1)
                lag = min(plan.columns.lag(column) for column in term if plan.node(column) == source)
                weight = 0.0 if own[0].term in sure else own[0].log_weight
                (effect, error), samples = map(float, effects.at(source)), last - first
                rows.append(WindowTest(start, source, node, lag, bits, effect, error, samples, p, weight))
        return rows, whole.admitted


def _claims(plan: Plan, target: int, terms: list[Term], sure: list[Term]) -> dict[int, list[Claim]]:
    """Each source's terms given all else. Its first is also tried without its others, which may hide it."""
    claims = {}
    for source, own in design.terms_by_source(plan, target, terms).items():
        own, known = sorted(own, key=lambda term: term not in sure), sum(term in sure for term in own)
        rest = np.log(1 - design.POOLED_SHARE) if known else 0
        weights = [-np.log(known) if term in sure else term_weight(plan, target, term) + rest for term in own]
        tried = [*zip(own, zip(own), weights), *[(own[0], own, weights[0])] * (len(own) > 1)]
        claims[source] = [
            Claim(term, tuple(t for t in terms if t not in out), 0.0, w) for term, out, w in tried
        ]
    return claims


class _Window:
    """Makes the contest on some rows of a whole one, with the rivals as they were fitted to all the rows."""

    def __init__(self, whole: Contest) -> None:
        self.whole, self.is_linear = whole, whole.plan.needs.linear
        if len(whole.rows):
            self.values = (
                design.net_of_rivals(whole) if self.is_linear else rivals_part(Fit(whole, whole.terms))
            )

    def __call__(self, kept: np.ndarray) -> Contest:
        whole, ones = self.whole, np.ones((1, len(kept)))
        part = whole.but(rows=whole.rows[kept], shared=ones, in_trials=ones[:0], by_age=False)
        if not len(kept):
            return part
        if not self.is_linear:
            return part.but(shared=np.vstack([ones, self.values[kept]]))
        if len(whole.in_trials) and 2 * len(kept) ** 0.5 > len(whole.rows) / whole.trials:
            # The trials' means would bias so many rows, so they stay in sight of the test that allows for it.
            return part.but(shared=whole.shared[:, kept], in_trials=ones, by_age=whole.by_age)
        part.spent = round(len(kept) * (1 - (whole.free - len(whole.shared) + 1) / len(whole.rows)))
        part.table = np.vstack([ones, self.values[:, kept]])
        return part


def _tables(
    run: Run, rows: list[WindowTest], starts: np.ndarray, apart: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tests and the changes. Pairs that showed nowhere count as tests too, so the choice is paid for."""
    names, keys = np.array(run.study.recording.names, object), ["source", "target", "start"]
    table = pd.DataFrame(rows, columns=WindowTest._fields).astype(get_type_hints(WindowTest))
    table = table.assign(**table.groupby(keys)[["effect", "error"]].transform("first"))
    table["weight"] = table.groupby(keys[:2]).weight.transform("max")
    table = table.sort_values("p", kind="stable").drop_duplicates(keys).sort_values(keys, ignore_index=True)
    disjoint = table[table.start.isin(starts[::apart])].groupby(keys[:2])
    changes = [(*pair, _change_p(own), own.weight.max()) for pair, own in disjoint]
    changes = pd.DataFrame(changes, columns=[*keys[:2], "p", "weight"])
    changes = changes.sort_values("p", kind="stable", ignore_index=True)
    sure = int(np.sum(changes.weight == 0))
    for frame, tests in [(table, len(starts)), (changes, 1)]:
        shares = design.shares_of(frame.pop("weight") == 0, sure, run.study.allowed) / tests
        frame["q"] = design.q_by_share(frame.p.to_numpy(float), shares)
        for end in keys[:2]:
            frame[end] = pd.Series(names[frame[end].to_numpy(int)], dtype=str)
    return table, changes


def _change_p(windows: pd.DataFrame) -> float:
    """Q = Σ z² (Cochran, 1954), for each effect's distance from their mean in errors, as a normal score.

    The errors are themselves estimates, so each distance is read as a t on half its window's samples.
    """
    if len(windows := windows[windows.error > 0]) < 2:
        return np.nan
    t = (windows.effect - np.average(windows.effect, weights=windows.error**-2)) / windows.error
    z = special.ndtri(np.maximum(special.stdtr(windows.samples / 2, -abs(t)), 1e-300))
    p = max(special.chdtrc(len(z) - 1, z @ z), 1e-300)
    return float(np.exp(any_of(np.log(p), windows.weight.min())))


def _notes(table: pd.DataFrame, fdr: float) -> list[str]:
    notes = []
    if not (table.q <= fdr).any():
        why = "Wider windows have more power." if len(table) else "Nor does any show in the whole recording."
        notes.append(f"No link passes in any window. {why}")
    if untested := sorted(set(table.start[table.p.isna()])):
        notes.append(
            f"Some links have too few samples in {number_of(len(untested), 'window')} (from "
            f"{listed(list(map(str, untested)), 3)}), and their p is NaN there. Make width larger."
        )
    return notes
