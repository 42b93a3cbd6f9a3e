"""Which links differ between two conditions, or two groups of subjects?"""

from functools import partial
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd

from effconn._util.wording import listed, number_of
from effconn.analysis import design
from effconn.analysis.conditions import FEWEST_TRIALS, conditions_of
from effconn.analysis.estimates import Measure, measures_of, tabulated
from effconn.analysis.pooling import asked
from effconn.analysis.result import LinkTests
from effconn.data.recording import Data
from effconn.data.units import SAMPLE
from effconn.inference.assumptions import nonlinear_pairs
from effconn.inference.safeguards import DRIVERS, EVOKED, safeguards_named
from effconn.network.display import Page
from effconn.running.targets import interruptible, target_rng
from effconn.significance import any_of
from effconn.significance.means import Mean, two_sample_log_p

EFFECTS = ["effect_a", "error_a", "effect_b", "error_b"]
TERM = ["term_a", "term_error_a", "term_b", "term_error_b"]
SIZES = [*TERM, "difference", "error"]
COLUMNS = ["source", "target", *EFFECTS, "term", "difference", "error", "p", "q"]
SCRAPS = 0.1  # the share of the units that may be shorter than a piece, and so are joined: a convention
SCOTT = 3.5  # × rows^(-1 / (inputs + 2)): a histogram's cell, in standard deviations (Scott, 1979)


class Comparison(LinkTests):
    """What `compare` returns. `links` are the pairs that differ, and `table` has all that were tested."""

    def __init__(self, tests: pd.DataFrame, notes: list[str], settings: dict[str, Any]) -> None:
        super().__init__(tests[COLUMNS], notes, settings)
        self._tests = tests

    def plot(
        self, *, labels: tuple[str, str] = ("a", "b"), standardised: bool = False, ax: Any = None
    ) -> Any:
        """Draw each pair's `term` in both conditions, with those that differ first, and return the axes.

        If `standardised`, effects are in standard deviations, so that unlike units can be compared.
        """
        from effconn.plot import studies

        return studies.comparison(self._tests, self._settings, labels, standardised, ax)

    def page(self) -> Page:
        links, settings = self.links, self._settings
        a, b = map(number_of, settings["units"], settings["unit"])
        differ = f"{len(links) or 'none'} differ{'s' * (len(links) < 2)} between {a} in a and {b} in b"
        how = "paired, " * settings["paired"] + settings["measure"]
        headline = f"Of {number_of(len(self._table), 'link')}, {differ} ({how})"
        shown = links.drop(columns=["error_a", "error_b"])
        return Page(headline, shown, "links", [f"Note: {note}" for note in self.notes])


@interruptible()
def compare(
    a: Data, b: Data, *, paired: bool = False, band: design.Band = None, fdr: float = 0.05, **options: Any
) -> Comparison:
    """The links that differ between two conditions. On average at most `fdr` of those reported do not.

    Each link is estimated in every trial or subject, and the two sets are compared by a t test, so their own
    scatter is the yardstick. A regression compares coefficients, in the data's units. Any other estimator
    compares bits, on rows chosen so that the inputs vary alike. Either way, a louder source is no difference.

    With each unit's estimate, t = (mean in b - mean in a) / √(error_a² + error_b²), unless they are paired.

    Args:
        a, b: Each is a list of trials or of subjects, where a subject may have many trials. The conclusion is
            about what those items are a sample of. One recording is split into its trials or, if they are
            fewer than 5, into 20 blocks.
        paired: Whether the items of `a` and `b` are the same trials or subjects, in the same order.
        band: (low, high) in the units of `spectral`, to compare each link's mean bits over those
            frequencies. These do grow with the source's power.
        fdr: The false discovery rate.
        options: Those of `infer`, which make one design for both. `when` may be a tuple of two, to compare
            two seasons or windows of the same data.

    Example:
        >>> rest, task = np.random.default_rng(0).normal(size=(2, 8, 200, 2))
        >>> task[:, 1:, 1] += 0.5 * task[:, :-1, 0]
        >>> ec.compare(rest, task).links[["source", "target", "difference"]].round(1)
          source target  difference
        0      0      1         0.5

    References:
        Welch (1947), doi:10.1093/biomet/34.1-2.28
        Dhaene and Jochmans (2015), doi:10.1093/restud/rdv007
        Genovese, Roeder and Wasserman (2006), doi:10.1093/biomet/93.3.509
    """
    if paired not in (True, False):
        raise ValueError(f"paired must be True or False, not {paired!r}.")
    both, conditions = conditions_of(a, b, paired, options)
    study, run = asked(both.recording, options | {"when": both.when}, fdr, band)
    shorter, longer = sorted(
        (own.pool.recording for own in conditions), key=lambda own: np.median(own.lengths)
    )
    # A driver is made from the nodes, and would take up part of a change. A lone trial is its own mean.
    unsuited = DRIVERS, EVOKED * (min(len(shorter.lengths), len(longer.lengths)) < 2)
    run = run._replace(
        safeguards=[name for name in safeguards_named(run.safeguards) if name not in unsuited],
        like=None if shorter.lengths == longer.lengths else shorter,
    )
    fits = design.fitted(study, run)
    prepared = fits[0].design.data
    for side, name in enumerate("ab"):
        study.check_part(both.item == side, prepared.reach, name)

    is_b, item = both.item[prepared.samples] == 1, np.concatenate([own.pool.item for own in conditions])
    measures = measures_of(design.widened(fits, [~is_b, is_b], run), band)
    job = partial(_differences, is_b, item[prepared.samples], paired)
    tests = tabulated(job, measures, [*SIZES, "log_p", "units", "is_matched"], run.n_jobs)
    tests[SIZES] = tests[SIZES].mul(tests.unit.astype(float), axis=0)
    tests[EFFECTS] = tests[TERM].where(tests.is_net.astype(bool)).groupby(tests.pair).transform("first")
    # Terms that were chosen with a look at the labels answer for that search.
    log_share = tests.log_share + np.where(tests.is_blind, 0, tests.log_prior)
    tests["p"] = np.exp(any_of(tests.log_p.to_numpy(), log_share.to_numpy(float)))
    if band is not None:
        tests["term"] = f"{band[0]:g} to {band[1]:g} {(study.recording.step or SAMPLE).rate[1]}"
    shares = design.shares_of(tests, study.allowed)
    tests = tests.iloc[np.argsort(tests.p.to_numpy() / shares, kind="stable")].drop_duplicates("pair")
    tests = tests.assign(q=design.q_by_share(tests.p, shares[tests.index])).reset_index(drop=True)

    _, kinds, units, is_evoked = zip(*conditions)
    settings = design.settings_of(
        fits, run, band, method="compare", paired=bool(paired), units=units, unit=kinds
    )
    if any(is_evoked):
        settings["safeguards"][EVOKED] = study.names
    return Comparison(tests, [*study.notes, *_notes(tests, fdr, kinds)], settings)


def _differences(is_b: np.ndarray, item: np.ndarray, paired: bool, measure: Measure) -> list[Any]:
    """Each contrast's two means and their difference, with errors; its ln p; and what the notes need."""
    fit = measure.fit
    rng, sides = target_rng(fit.design.data.seed, fit.target), np.split(fit.rows, [np.sum(~is_b[fit.rows])])
    alike = _matched(measure, sides, rng)
    sizes = np.array([np.bincount(item[rows], minlength=item.max() + 1) for rows in alike or sides])
    sizes = np.minimum(sizes, sizes[::-1]) if paired else sizes
    piece = 0 if measure.is_linear else max(int(np.quantile(sizes[sizes > 0], SCRAPS)), measure.fewest)
    (a, of_a), (b, of_b) = (measure.in_units(*own, item, piece) for own in zip(alike or sides, sizes))
    first, second = Mean.of(a, of_a), Mean.of(b, of_b)
    if paired:
        difference = Mean.of(b - a, of_a)
        log_p = difference.log_p
    else:
        difference = second.less(first)
        log_p = two_sample_log_p(np.r_[a, b], np.r_[of_a, of_b], np.arange(len(a) + len(b)) >= len(a), rng)
    units = np.minimum(first.free, second.free) + 1
    return [*first[:2], *second[:2], *difference[:2], log_p, units, repeat(bool(alike))]


def _matched(measure: Measure, sides: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """Each condition's rows, thinned so that a curve's inputs vary alike in both; or none, if too few do.

    A louder source carries more bits over the same wire, and meets another part of a curve. Dropping rows by
    their inputs alone leaves p(target | inputs) as it was. This is coarsened exact matching: in each cell
    of the inputs' histogram, a row is kept with probability min(1, their share / ours).
    """
    fit, rows = measure.fit, measure.fit.rows
    design, (reading, factor, lag, node, *_) = fit.design, (column[fit.chosen] for column in fit.design.terms)
    if measure.is_linear:  # A straight line has the same slope however loud its source.
        is_curved = (factor >= 0) | np.isin(node, [source for source, _ in nonlinear_pairs([fit])])
        reading, factor, lag = reading[is_curved], factor[is_curved], lag[is_curved]
    if measure.band or not len(lag) or not min(map(len, sides)):
        return sides
    inputs = np.unique(design.columns.at(np.array([reading, np.where(factor < 0, reading, factor)]), lag))
    width = SCOTT * min(map(len, sides)) ** (-1 / (len(inputs) + 2))
    cell = np.unique(np.rint(design.columns.take(inputs, rows) / width), axis=1, return_inverse=True)[1]
    cells = np.split(cell, [len(sides[0])])
    shares = [np.bincount(own, minlength=len(rows)) / len(own) for own in cells]
    kept = [
        side[rng.random(len(side)) * share[own] < np.minimum(*shares)[own]]
        for side, own, share in zip(sides, cells, shares)
    ]
    return kept * all(
        len(own) >= min(len(side) / 2, FEWEST_TRIALS * measure.fewest) for own, side in zip(kept, sides)
    )


def _notes(table: pd.DataFrame, fdr: float, kinds: tuple[str, ...]) -> list[str]:
    notes, untested = [], table[table.p.isna()]
    if table.empty:
        notes.append("No link shows in either condition, so there is none to compare.")
    elif not (table.q <= fdr).any() and len(untested) < len(table):
        notes.append(
            "No difference is beyond chance. That does not make the links equal: in .table, each may "
            "differ by its difference, give or take twice its error."
        )
    if len(untested):
        pairs = listed([f"{pair.source} → {pair.target}" for pair in untested.itertuples()], 3)
        notes.append(
            f"{number_of(len(untested), 'link')} could not be compared ({pairs}), and p is NaN. Each "
            "condition needs at least two trials or blocks, with enough samples, in which both ends vary."
        )
    if 1 < (units := table.units.min()) < FEWEST_TRIALS:
        notes.append(
            f"One condition has only {units:.0f} units of enough samples, so only a huge difference can "
            "pass. Record more."
        )
    if "block" in kinds:
        notes.append("Blocks of a recording tell whether that recording differs, not whether another would.")
    if names := listed(sorted(set(table.target[table.is_matched == 0]))):
        notes.append(
            f"The inputs of {names} differ too much between the conditions to be matched, and may act "
            "nonlinearly. So a difference there may come from the input, and not from the link."
        )
    return notes
