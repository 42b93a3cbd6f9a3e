"""How does the network change along a record, or within the trial?"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from effconn._util import checks
from effconn.analysis.contrasts import q_by_share, ranked, tabulated
from effconn.analysis.design import FEWEST_ROWS, clear, fitted, on, reading_share, widened
from effconn.analysis.estimates import measures_of
from effconn.analysis.jackknife import jackknifed
from effconn.analysis.options import Band, asked
from effconn.analysis.result import LinkTests, pairs_in
from effconn.data.columns import trial_and_age
from effconn.data.recording import Data, Recording
from effconn.data.units import SAMPLE
from effconn.estimators.tails import log_chi_square_tail
from effconn.inference import together
from effconn.inference.evidence import SPARE
from effconn.inference.fits import Claim, Fit
from effconn.inference.same_time import SameTime
from effconn.inference.table import Table, tests_of
from effconn.network.display import Page, in_band, in_time
from effconn.papers.findings import measured
from effconn.running import interruptible, target_rng
from effconn.search import Search
from effconn.significance import make_test

SURE = 0.01  # the chance that any false link is taken as beyond doubt: a convention
MOST_WINDOWS = 2000  # a budget of time


class TimeCourse(LinkTests):
    """What `over_time` returns. `table` has a row for each window and each pair that is a link anywhere."""

    _COLUMNS = "start", "time", "source", "target", "lag", "bits", "effect", "error", "samples", "p", "q"
    _IF_NONE = "No link passes in any window. Wider ones have more power."
    _NEEDED = "Some windows have too few samples. Widen them."
    #: For each pair, the `p` and `q` of the hypothesis that its effect is the same in every window. A link
    #: can pass in one window and fail in the next with no change at all, and this tests for one.
    changes: pd.DataFrame

    def plot(self, *, standardised: bool | None = None, ax: Any = None) -> Any:
        """Draw the links against the middle of each window, as lines or as rows, and return the axes.

        `standardised` is as for a `Comparison`.
        """
        from effconn.plot import studies

        return studies.time_course(self._tests, self.settings, standardised, ax)

    def page(self) -> Page:
        headline = "Links that pass, in {windows:,} windows of {width:,} samples".format_map(self.settings)
        changing = pairs_in(self.changes[self.changes.q <= self.settings["fdr"]]) or "none"
        changes = f"Effects that change beyond chance (.changes): {changing}." * any(self.changes.q.notna())
        lines = in_band(self.settings), changes
        return Page(headline, in_time(self.links, self.settings), "links", self.notes, lines)


@interruptible()
def over_time(
    data: Data, *, width: int, step: int, band: Band = None, fdr: float = 0.05, **options: Any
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
    study, run = asked(data, options, band, fdr=fdr)
    starts, rows = _starts(study.recording, width, step)
    # A term that is beyond doubt in the whole recording was not chosen for its noise in any window.
    fits = [
        replace(fit, claims=clear(fit.claims, SURE / study.allowed.sum()))
        for fit in fitted(study, run, rows=rows)
    ]
    data = fits[0].design.data
    age = data.age * data.step
    # Windows that overlap by over half would show the search nothing new.
    wide = widened(fits, age, starts[:: max(width // (2 * step), 1)], width, run.n_jobs)
    is_tied = SameTime.of(study, [fit.residual for fit in wide if fit.target == fit.node]).is_tied
    measures = measures_of(wide, band)

    def in_window(start: int) -> list:
        """Each contrast's effect, and its pair's test by `infer`, with the arrow of time and the floor."""
        inside, found = (age - start) // width == 0, []
        tests = tests_of(
            replace(fit, claims=_claims(fit), log_share=reading_share(fit))
            for fit in on(wide, inside)
            if len(fit.rows) > len(fit.background + fit.chosen) + SPARE
        )
        # As one of a single pair, any test that could pass in the end passes here, and so is examined.
        best = together.above_floor(together.with_arrows(Table(tests, 1, fdr), is_tied), is_tied).best
        for measure in measures:
            rows = measure.fit.rows[inside[measure.fit.rows]]
            effects = jackknifed(measure, rows if measure.is_linear else rows[:0])
            for own, effect, error, _ in zip(measure.contrasts, *effects):
                test = best.get(own.pair)
                figures = (test.link.lag, test.link.bits, np.exp(test.log_p)) if test else (np.nan,) * 3
                found.append((own, effect, error, start, len(rows), *figures))
        return found

    table = tabulated(
        in_window, starts, ["effect", "error"], ["start", "samples", "lag", "bits", "p"], run.n_jobs
    )
    table = table.astype({"start": int, "lag": "Int64"})
    # A pair's first contrast is its net effect.
    table = table.drop_duplicates(["start", "pair"]).sort_values(["start", "pair"], ignore_index=True)
    table["q"] = q_by_share(table, study.allowed, len(starts))

    apart = table[table.start.isin(starts[:: -(-width // step)])].groupby("pair")
    changes = ranked(apart.head(1), [_change(own.effect, own.error) for _, own in apart], 0, study.allowed)

    notes: list[str] = []
    if (clock := _clock(study.recording, notes)) is not None:
        table["time"] = clock[table.start].array
    course = TimeCourse(
        table, notes, fits, run, band, method="over_time", width=width, stride=step, windows=len(starts)
    )
    course.changes = changes[["source", "target", "p", "q"]]
    return course


def _claims(fit: Fit) -> list[Claim]:
    """Each term, given the other sources and its source's earlier terms. The later ones might hide it."""
    sure = {claim.term for claim in fit.claims}
    claims = []
    for own in fit.design.by_source(fit.chosen, fit.target).values():
        for place, term in enumerate(own):
            given = [other for other in fit.background + fit.chosen if other not in own[place:]]
            share = -np.log(len(own)) if term in sure else fit.design.terms.log_share[term]
            claim = Claim(term, tuple(given), share, 0)
            if not fit.design.data.needs.linear:  # Another estimator's robust test starts from its own.
                data = fit.design.data
                test = make_test(
                    "analytic", data.estimator, fit.design.estimated, target_rng(data.seed, term)
                )
                search = Search(fit.model, fit.target, given, [], test, lambda _: 1)
                size = measured(search.given([]).round, term)
                claim = claim._replace(log_p=min(search.share(term, []).log_p, 0), size=size)
            claims.append(claim)
    return claims


def _starts(recording: Recording, width: int, step: int) -> tuple[range, int]:
    """Where the windows start, and about how many rows each has."""
    longest = max(recording.lengths)
    rows = np.minimum(recording.lengths, width).sum()
    if not (starts := range(0, longest - width + 1, step)):
        raise ValueError(
            f"width is {width:,} samples, but no trial has more than {longest:,}. Make it smaller."
        )
    if rows < FEWEST_ROWS:
        raise ValueError(f"A window would hold {rows} samples, and needs {FEWEST_ROWS}. Make width larger.")
    if len(starts) > MOST_WINDOWS:
        raise ValueError(
            f"That is {len(starts):,} windows, past the limit of {MOST_WINDOWS:,}. Make step larger."
        )
    return starts, rows


def _clock(recording: Recording, notes: list[str]) -> pd.Series | None:
    """The time at each sample of a trial, if known: a date, or a number in the recording's units."""
    ages, origin = pd.Series(range(max(recording.lengths))), 0
    if recording.times is not None:
        times = recording.times.groupby(trial_and_age(recording.lengths)[1])
        if times.nunique()[0] > 1:
            notes.append(
                "The trials' clocks start at different times. Each was aligned by its first sample, as 0."
            )
        elif (clock := times.first()).dtype.kind not in "iufm":
            return clock.bfill()
        else:
            origin = clock[0] / (clock.max() - clock[0]) * ages.max()
    elif not recording.step:
        return None
    return round((origin + ages) * (recording.step or SAMPLE).size, 9)


def _change(effects: pd.Series, errors: pd.Series) -> float:
    """ln p of Cochran's (1954) Q = Σ z², for each effect's distance from their mean.

    No error counts as under their median. A window that missed the rare large shocks has too small a one.
    """
    effects, errors = effects[errors > 0], errors[errors > 0]
    if len(effects) < 2:
        return np.nan
    errors = errors.clip(errors.median())
    z = (effects - np.average(effects, weights=errors**-2)) / errors
    return log_chi_square_tail(z @ z, len(z) - 1)
