"""Which links differ between two conditions, or two groups of subjects?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from effconn._util.wording import listed, number_of
from effconn.analysis import design
from effconn.analysis.conditions import FEWEST_TRIALS, conditions_of
from effconn.analysis.design import Contrast
from effconn.analysis.estimates import Measure, measures_of
from effconn.analysis.pooling import asked
from effconn.analysis.result import LinkTests
from effconn.data.recording import Data
from effconn.inference.assumptions import nonlinear_pairs
from effconn.inference.safeguards import EVOKED, safeguards_named
from effconn.inference.selection import Fit
from effconn.network.display import Page
from effconn.running.targets import for_each_target, interruptible, target_rng
from effconn.significance import any_of
from effconn.significance.means import Mean, two_sample_log_p, weights_of

EFFECTS = ["effect_a", "error_a", "effect_b", "error_b"]
TERM = ["term_a", "term_error_a", "term_b", "term_error_b"]
COLUMNS = ["source", "target", *EFFECTS, "term", "difference", "error", "p", "q"]
SCOTT = 3.5  # standard deviations × rows^(-1 / (inputs + 2)) is the width of a histogram's cell (Scott, 1979)


class Comparison(LinkTests):
    """What `compare` returns. `links` are the pairs that differ, and `table` has all that were tested."""

    def __init__(self, tests: pd.DataFrame, notes: list[str], settings: dict[str, Any]) -> None:
        super().__init__(tests[COLUMNS], notes, settings)
        self._tests = tests

    def plot(self, *, labels: tuple[str, str] = ("a", "b"), ax: Any = None) -> Any:
        """Draw each pair's `term` in both conditions, with those that differ first, and return the axes."""
        from effconn.plot import studies

        settings = self._settings
        return studies.comparison(self._tests, settings["fdr"], settings["measure"], labels, ax)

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
        band: (low, high) in the units of `spectral`, to compare each link's mean bits over those frequencies.
            These do grow with the source's power.
        fdr: The false discovery rate.
        options: Those of `infer`, which make one design for both. `when` may be a tuple of two, to compare two
            seasons or windows of the same data.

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
    recordings = [condition.pool.recording for condition in conditions]
    if min(len(recording.lengths) for recording in recordings) < 2:  # Its evoked response would be all of it.
        run = run._replace(safeguards=[name for name in safeguards_named(run.safeguards) if name != EVOKED])
    # The lags must suit the condition with the shorter trials.
    shorter, longer = sorted(recordings, key=lambda recording: np.median(recording.lengths))
    pooled = design.fitted(study, run._replace(like=None if shorter.lengths == longer.lengths else shorter))
    data = pooled[0].design.data
    for side, name in enumerate("ab"):
        study.check_part(both.item == side, data.reach, name)

    is_b = both.item[data.samples] == 1
    measures = measures_of(design.widened(pooled, [~is_b, is_b], run), band)
    item = np.concatenate([condition.pool.item for condition in conditions])[data.samples]
    job = _Differences(measures, pooled, is_b, item, paired)
    found = for_each_target(job, range(len(measures)), n_jobs=run.n_jobs, label="Comparisons")
    tests = _surest([row for rows in found for row in rows], study.allowed)

    kinds = [condition.kind for condition in conditions]
    settings = design.settings_of("compare", pooled, run, band)
    settings |= {
        "paired": bool(paired),
        "units": [condition.units for condition in conditions],
        "unit": kinds,
    }
    if any(condition.is_evoked for condition in conditions):
        settings["safeguards"][EVOKED] = study.names
    return Comparison(tests, [*study.notes, *_notes(tests, fdr, kinds)], settings)


@dataclass
class _Differences:
    """The job for each measure: estimate it in every unit, and give a row for each of its contrasts."""

    measures: list[Measure]
    pooled: list[Fit]  # as they were before any look at the labels
    is_b: np.ndarray
    item: np.ndarray
    paired: bool

    def __call__(self, number: int) -> list[tuple[Any, ...]]:
        measure, data = self.measures[number], self.pooled[0].design.data
        rng, sides = target_rng(data.seed, number), np.split(measure.rows, [np.sum(~self.is_b[measure.rows])])
        alike = _matched(measure, sides, rng)
        sides = alike or sides
        sizes = [np.bincount(self.item[rows], minlength=self.item.max() + 1) for rows in sides]
        sizes = [np.minimum(*sizes)] * 2 if self.paired else sizes
        piece = min(np.median(size[size > 0]) if size.any() else 0 for size in sizes)
        (a, errors_a), (b, errors_b) = (measure.by_item(*own, self.item, piece) for own in zip(sides, sizes))
        if self.paired:
            weights = [weights_of(np.hypot(errors_a, errors_b))] * 2
            means, difference = list(map(Mean.of, (a, b), weights)), Mean.of(b - a, weights[0])
            log_p = difference.log_p
        else:
            weights = [weights_of(errors_a), weights_of(errors_b)]
            means = list(map(Mean.of, (a, b), weights))
            difference, is_b = means[1].less(means[0]), np.repeat([False, True], len(a))
            is_unit = np.vstack(weights).any(axis=1)
            log_p = two_sample_log_p(np.r_[a, b][is_unit], np.vstack(weights)[is_unit], is_b[is_unit], rng)

        rows, units = [], min(np.count_nonzero(own.any(axis=1)) for own in weights)
        chosen = {(fit.target, term) for fit in self.pooled for term in fit.chosen}
        for i, contrast in enumerate(measure.contrasts):
            (source, target), fit, terms, unit, is_net = contrast
            is_pooled = all((fit.target, term) in chosen for term in terms)
            # Terms that were chosen with a look at the labels answer for that search.
            share = measure.log_share(contrast) + (not is_pooled) * fit.design.terms.log_share[terms].min()
            own = np.r_[means[0].at(i), means[1].at(i)] * unit
            names = [data.study.recording.names[node] for node in (source, target)]
            test = _words(contrast), *difference.at(i) * unit, np.exp(any_of(log_p[i], share))
            rows.append((*names, *np.where(is_net, own, np.nan), *test, *own, is_pooled, units, bool(alike)))
        return rows


def _matched(measure: Measure, sides: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """Each condition's rows, thinned so that a curve's inputs vary alike in both; or none, if too few do.

    A louder source carries more bits over the same wire, and meets another part of a curve. Dropping rows by
    their inputs alone leaves p(target | inputs) as it was. This is coarsened exact matching: in each cell
    of the inputs' histogram, a row is kept with probability min(1, their share / ours).
    """
    fit, rows = measure.contrasts[0].fit, measure.rows
    design, (reading, factor, lag, node, *_) = fit.design, (column[fit.chosen] for column in fit.design.terms)
    if design.data.needs.linear:  # A straight line has the same slope however loud its source.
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
    return kept * all(len(own) >= min(len(side) / 2, 2 * measure.fewest) for own, side in zip(kept, sides))


def _words(contrast: Contrast) -> str:
    """Which of a pair's terms a test was about."""
    table, data, first = contrast.fit.design.terms, contrast.fit.design.data, contrast.terms[0]
    lags, step = sorted(set(table.lag[contrast.terms] * data.step)), data.study.recording.step
    if table.factor[first] >= 0:
        return design.label(contrast.fit.design, first)
    words = f"lag{'s' * (len(lags) > 1)} {' + '.join(map(str, lags))}"
    if step and len(lags) == 1:
        words += f" ({step.span(lags[0])})"
    states = [r for r in (table.reading[first], contrast.fit.target) if data.readings[r].form == "state"]
    return ", ".join([words, *(design.named(data, reading, "")[1:-1] for reading in states)])


def _surest(rows: list[tuple[Any, ...]], allowed: np.ndarray) -> pd.DataFrame:
    """Each pair's surest test, the surest first."""
    tests = pd.DataFrame(rows, columns=[*COLUMNS[:-1], *TERM, "is_pooled", "units", "is_matched"])
    tests = tests.astype(dict.fromkeys(tests, float) | dict.fromkeys(["source", "target", "term"], str))
    tests[EFFECTS] = tests.groupby(COLUMNS[:2])[EFFECTS].transform("first")
    shares = design.shares_of(tests, tests.is_pooled > 0, allowed)
    tests = tests.iloc[np.argsort(tests.p.to_numpy() / shares, kind="stable")].drop_duplicates(COLUMNS[:2])
    return tests.assign(q=design.q_by_share(tests.p, shares[tests.index])).reset_index(drop=True)


def _notes(table: pd.DataFrame, fdr: float, kinds: list[str]) -> list[str]:
    notes, untested = [], table[table.p.isna()]
    if table.empty:
        notes.append("No link shows in either condition, so there is none to compare.")
    elif not (table.q <= fdr).any() and len(untested) < len(table):
        notes.append(
            "No difference is beyond chance. That does not make the links equal: in .table, each may differ "
            "by its difference, give or take twice its error."
        )
    if len(untested):
        pairs = listed([f"{pair.source} → {pair.target}" for pair in untested.itertuples()], 3)
        notes.append(
            f"{number_of(len(untested), 'link')} could not be compared ({pairs}), and p is NaN. Each "
            "condition needs at least two trials or blocks, with enough samples, in which both ends vary."
        )
    if 1 < (units := table.units.min()) < FEWEST_TRIALS:
        notes.append(
            f"One condition has only {units:.0f} units of enough samples, so only a huge difference can pass. "
            "Record more."
        )
    if "block" in kinds:
        notes.append("Blocks of a recording tell whether that recording differs, not whether another would.")
    if names := listed(sorted(set(table.target[table.is_matched == 0]))):
        notes.append(
            f"The inputs of {names} differ too much between the conditions to be matched, and may act "
            "nonlinearly. So a difference there may come from the input, and not from the link."
        )
    return notes
