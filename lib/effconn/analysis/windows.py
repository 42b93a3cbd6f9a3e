"""How does the network change along a record, or within the trial?"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from effconn._util import checks
from effconn._util.wording import listed, number_of
from effconn.analysis import design
from effconn.analysis.estimates import Measure, jackknifed, measures_of, tabulated
from effconn.analysis.pooling import asked
from effconn.analysis.result import LinkTests
from effconn.data.recording import Data, Recording
from effconn.data.units import SAMPLE
from effconn.inference import together
from effconn.inference.evidence import SPARE
from effconn.inference.same_time import SameTime
from effconn.inference.selection import Claim, Fit
from effconn.inference.table import Pair, Table, tests_of
from effconn.network.display import Page, step_in, with_delays
from effconn.papers.findings import Link, measured
from effconn.running.targets import for_each_target, interruptible, target_rng
from effconn.significance import Question, any_of, make_test

SURE = 0.01  # the chance that any false link is taken as beyond doubt: a convention
FEWEST_ROWS = 20  # in a window, over all trials: a convention
MOST_WINDOWS = 2000  # a budget of time
COLUMNS = {"start": int, "source": str, "target": str, "lag": int, "bits": float}
COLUMNS |= {"effect": float, "error": float, "samples": int, "p": float, "q": float}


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
        return studies.time_course(table, settings, step_in(settings) or SAMPLE, ax)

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
def over_time(
    data: Data, *, width: int, step: int, band: design.Band = None, fdr: float = 0.05, **options: Any
) -> TimeCourse:
    """The network in sliding windows. On average at most `fdr` of the links, over all windows, are false.

    Every window gets the same regression, with the sources that show anywhere in the account that suits the
    whole recording. Only the targets must lie in a window; their sources may reach back outside it.
    `effect` is in units of the target for each unit of the source. `changes` tests the windows' effects b by
    Cochran's Q = Σ (b - their weighted mean)² / error².

    Args:
        data: One record, along which the window slides, or trials, which all lend it the same samples.
        width: The length of a window, in samples.
        step: From the `start` of one window to the next, in samples. The first starts at 0.
        band: (low, high) in the units of `spectral`. `effect` is then the mean bits over those frequencies.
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
    study, run = asked(data, options, fdr, band)
    recording = study.recording
    starts, rows = _starts(recording, width, step)
    fits = design.fitted(study, run, rows=rows)
    prepared = fits[0].design.data
    # Windows that overlap by over half would show the search nothing new.
    age, searched = prepared.age * prepared.step, starts[:: max(width // (2 * step), 1)]
    fits = design.widened(fits, [(age >= start) & (age < start + width) for start in searched], run)
    is_tied = SameTime.of(study, [fit.residual for fit in fits if fit.target < prepared.nodes]).is_tied
    job = _Tests(fits, is_tied, age, width, fdr, set())
    # A term that is beyond doubt in the whole recording was not chosen for its noise in any window.
    whole = job.among(prepared.is_row)
    sure = [test for test in whole.tests if test.log_p <= np.log(SURE / study.allowed.sum())]
    job.sure = {(test.fit.target, test.claim.term) for test in sure}
    found = for_each_target(job, starts.tolist(), n_jobs=run.n_jobs, label="Windows")

    estimate, columns = partial(_effects, age, starts, width), ["start", "effect", "error", "samples"]
    pairs = tabulated(estimate, measures_of(fits, band), columns, run.n_jobs).drop_duplicates("pair")
    pairs = pairs.sort_values("pair").assign(
        is_pooled=lambda own: own.pair.isin([test.pair for test in sure])
    )
    # A window in which a pair could not be tested has its lag in the whole.
    lags = {pair: test.link.column // prepared.nodes for pair, test in whole.best.items()}
    table, tests = pairs.explode(columns, ignore_index=True), dict(zip(starts, found))
    tested = [
        tests[row.start].get(row.pair, (lags.get(row.pair, 1), np.nan, np.nan)) for row in table.itertuples()
    ]
    table[["lag", "bits", "p"]] = np.reshape(tested, (-1, 3))
    # Pairs that showed nowhere count as tests too, so the choice is paid for.
    table["q"] = design.q_by_share(table.p, design.shares_of(table, study.allowed) / len(starts))
    table = table[list(COLUMNS)].astype(COLUMNS)
    if recording.step or recording.times is not None:
        table.insert(1, "time", _times_at(recording, starts).array[table.start.to_numpy() // step])

    disjoint = slice(None, None, -(-width // step))
    log_p = np.array([_change(row.effect[disjoint], row.error[disjoint]) for row in pairs.itertuples()])
    pairs["p"] = np.exp(any_of(log_p, np.where(pairs.is_pooled, 0, pairs.log_prior).astype(float)))
    pairs["q"] = design.q_by_share(pairs.p, design.shares_of(pairs, study.allowed))
    changes = pairs[["source", "target", "p", "q"]].sort_values("p", kind="stable", ignore_index=True)
    middles = _times_at(recording, starts + (width - 1) / 2).set_axis(starts)
    settings = design.settings_of(
        fits, run, band, method="over_time", width=width, stride=step, windows=len(starts)
    )
    return TimeCourse(table, changes, middles, [*study.notes, *_notes(table, fdr, recording)], settings)


def _effects(age: np.ndarray, starts: np.ndarray, width: int, measure: Measure) -> list[Any]:
    """For each contrast, each window's start, its effect and error in the data's units, and its samples."""
    rows, count = measure.fit.rows, len(measure.contrasts)
    windows = [rows[(age[rows] >= start) & (age[rows] < start + width)] for start in starts]
    sizes = np.full((2, count, len(starts)), np.nan)
    for number, own in enumerate(windows * measure.is_linear):
        sizes[..., number] = jackknifed(measure, own)[:2]
    sizes *= [[contrast.unit] for contrast in measure.contrasts]
    return [[starts] * count, *sizes, [list(map(len, windows))] * count]


@dataclass
class _Tests:
    """The job for each window: the lag, bits and p of every pair that shows anywhere."""

    fits: list[Fit]
    is_tied: np.ndarray
    age: np.ndarray  # in samples
    width: int
    fdr: float
    sure: set[tuple[int, int]]  # target, term

    def __call__(self, start: int) -> dict[Pair, tuple[int, float, float]]:
        best, nodes = (
            self.among((self.age >= start) & (self.age < start + self.width)).best,
            len(self.is_tied),
        )
        return {
            pair: (test.link.column // nodes, test.link.bits, np.exp(test.log_p))
            for pair, test in best.items()
        }

    def among(self, inside: np.ndarray) -> Table:
        """The tests of `infer` on these samples, with the arrow of time and the floor."""
        tests = []
        for fit in design.on(self.fits, inside):
            if len(fit.rows) > max(len(fit.background + fit.chosen) + SPARE, FEWEST_ROWS / 2):
                fit.claims = self._claims(fit)
                tests += tests_of(fit, design.reading_share(fit))
        # As one of a single pair, any test that could pass in the end passes here, and so is examined.
        table = together.with_arrows(Table(tests, 1, self.fdr), self.is_tied)
        return together.above_floor(table, self.is_tied)

    def _claims(self, fit: Fit) -> list[Claim]:
        """Each source's terms given all else. Its first is also tried without the rest, which may hide it."""
        claims, data = [], fit.design.data
        for own in design.by_source(fit).values():
            for term, without in [*zip(own, zip(own)), *[(own[0], own)] * (len(own) > 1)]:
                given = [other for other in fit.background + fit.chosen if other not in without]
                share = (
                    -np.log(len(own)) if (fit.target, term) in self.sure else fit.design.terms.log_share[term]
                )
                log_p, link = 0, Link(term, np.nan, np.nan, len(fit.rows))
                if not data.needs.linear:  # The robust test of another estimator starts from its own.
                    question = Question(fit.target, given, fit.model.given(fit.target, given))
                    link = measured(question.round, term, np.nan)
                    test = make_test(
                        "analytic", data.estimator, fit.design.estimated, target_rng(data.seed, term)
                    )
                    (log_p,) = test(
                        question, np.array([[term]]), np.array([link.bits]), np.array([link.samples]), 1
                    )
                claims.append(Claim(term, tuple(given), share, min(log_p, 0), link))
        return claims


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


def _change(effects: np.ndarray, errors: np.ndarray) -> float:
    """ln p of Cochran's (1954) Q = Σ z², for each effect's distance from their mean.

    No error counts as under their median. A window that missed the rare large shocks has too small a one.
    """
    effects, errors = effects[errors > 0], errors[errors > 0]
    if len(effects) < 2:
        return np.nan
    errors = errors.clip(np.median(errors))
    z = (effects - np.average(effects, weights=errors**-2)) / errors
    return np.log(special.chdtrc(len(z) - 1, z @ z) + 1e-300)


def _notes(table: pd.DataFrame, fdr: float, recording: Recording) -> list[str]:
    misaligned = (
        "The trials' clocks start at different times. Each was aligned by its first sample, as time 0."
    )
    notes = [misaligned] * (_origins(recording).nunique() > 1)
    if not (table.q <= fdr).any():
        why = "Wider windows have more power." if len(table) else "Nor does any show in the whole recording."
        notes.append(f"No link passes in any window. {why}")
    if untested := sorted(set(table.start[table.p.isna()])):
        notes.append(
            f"Some links have too few samples in {number_of(len(untested), 'window')} (from "
            f"{listed(list(map(str, untested)), 3)}), and their p is NaN there. Make width larger."
        )
    return notes
