"""Which links differ between two conditions, or two groups of subjects?"""

from itertools import repeat
from typing import Any

import numpy as np

from effconn.analysis.conditions import Condition
from effconn.analysis.contrasts import ranked, tabulated
from effconn.analysis.design import fitted, widened
from effconn.analysis.estimates import Measure, measures_of
from effconn.analysis.options import Band, asked
from effconn.analysis.pooling import FEWEST_TRIALS, Pool
from effconn.analysis.result import LinkTests, pairs_in
from effconn.data.names import others
from effconn.data.recording import Data
from effconn.estimators.tables import joint_states
from effconn.inference.assumptions import nonlinear_pairs
from effconn.inference.safeguards import DRIVERS, EVOKED, safeguards_named
from effconn.network.display import Page
from effconn.running import interruptible, target_rng
from effconn.significance.means import Mean, two_sample_log_p

EFFECTS = ["effect_a", "error_a", "effect_b", "error_b"]
TERMS = ["term_a", "term_error_a", "term_b", "term_error_b"]
SIZES = [*TERMS, "difference", "error"]
SCRAPS = 0.1  # the share of the units that may be too short for a piece of bits: a convention
SCOTT = 3.5  # × rows^(-1 / (inputs + 2)): a histogram's cell, in standard deviations (Scott, 1979)


class Comparison(LinkTests):
    """What `compare` returns. `links` are the pairs that differ, and `table` has all that were tested."""

    _COLUMNS = "source", "target", *EFFECTS, "term", "difference", "error", "p", "q"
    _IF_NONE = (
        "No difference is beyond chance. That does not make the links equal: in .table, each may differ by "
        "its difference, give or take twice its error."
    )
    _NEEDED = (
        "Each condition needs at least two trials or blocks, with enough samples, in which both ends vary."
    )

    def plot(
        self, *, labels: tuple[str, str] = ("a", "b"), standardised: bool | None = None, ax: Any = None
    ) -> Any:
        """Draw each pair's `term` in both conditions, with those that differ first, and return the axes.

        If `standardised`, effects are in standard deviations, as they are by default if the pairs' units
        are unlike.
        """
        from effconn.plot import studies

        return studies.comparison(self._tests, self.settings, labels, standardised, ax)

    def page(self) -> Page:
        headline = (
            "Links that differ in their {measure} between a ({units[0]} {unit[0]}s) and b ({units[1]} "
            "{unit[1]}s): {} of {}"
        ).format(len(self.links), len(self.table), **self.settings)
        return Page(headline, self.links, "links", self.notes)


@interruptible()
def compare(
    a: Data, b: Data, *, paired: bool = False, band: Band = None, fdr: float = 0.05, **options: Any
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
    safeguards = safeguards_named(options.get("safeguards", True))
    first, second = Condition("a", a, options, safeguards), Condition("b", b, options, safeguards)
    if paired:
        second.pair_with(first)
    both = Pool({"a": first.recording, "b": second.recording}, [first.when, second.when])
    shorter, longer = sorted([first.recording, second.recording], key=lambda own: np.median(own.lengths))
    study, run = asked(
        both.recording,
        options,
        band,
        fdr=fdr,
        when=both.when,
        # A driver is made from the nodes, and would take up part of a change.
        safeguards=others(safeguards, [DRIVERS, EVOKED]),
        like=None if shorter.lengths == longer.lengths else shorter,
    )
    fits = fitted(study, run)
    data = fits[0].design.data
    for number, name in enumerate("ab"):
        study.check_part(both.unit == number, data.reach, name)
    side, unit = both.unit[data.samples], np.r_[first.unit, second.unit][data.samples]
    wide = widened(fits, side, [0, 1], 1, run.n_jobs)
    curved = nonlinear_pairs(wide) if data.needs.linear else []

    def differences(measure: Measure) -> list:
        """Each contrast's two means and their difference, with errors; its ln p; and what the notes need."""
        rng = target_rng(data.seed, measure.fit.target)
        rows, is_unmatched = _matched(measure, curved, side[measure.fit.rows], rng)
        sides = [rows[side[rows] == own] for own in (0, 1)]
        sizes = np.concatenate([np.unique_counts(unit[own]).counts for own in sides])
        piece = 0 if measure.is_linear else max(int(np.quantile(sizes, SCRAPS)), measure.fewest)
        (a, of_a), (b, of_b) = (measure.in_units(own, unit, piece) for own in sides)
        in_a, in_b = Mean.of(a, of_a), Mean.of(b, of_b)
        if paired:
            change = Mean.of(b - a, np.minimum(of_a, of_b))
            log_p = change.log_p
        else:
            change = in_b.less(in_a)
            log_p = two_sample_log_p(np.r_[a, b], np.r_[of_a, of_b], np.repeat([0, 1], len(a)), rng)
        return list(zip(measure.contrasts, *in_a[:2], *in_b[:2], *change[:2], log_p, repeat(is_unmatched)))

    tests = tabulated(differences, measures_of(wide, band), SIZES, ["log_p", "is_unmatched"], run.n_jobs)
    nets = tests.drop_duplicates("pair").set_index("pair")[TERMS].set_axis(EFFECTS, axis=1)
    best = ranked(tests, tests.log_p, tests.log_share, study.allowed).join(nets, "pair")

    kinds, units, notes = (first.kind, second.kind), (first.units, second.units), []
    if unmatched := pairs_in(best[best.is_unmatched == 1]):
        notes.append(
            f"The inputs of {unmatched} differ too much between the conditions to be matched, and may act "
            "nonlinearly. So a difference there may come from the input, and not from the link."
        )
    if "block" in kinds:
        notes.append("Blocks of a recording tell whether that recording differs, not whether another would.")
    if min(units) < FEWEST_TRIALS:
        notes.append(
            f"One condition has only {min(units)} units, so only a huge difference can pass. Record more."
        )
    result = Comparison(
        best, notes, fits, run, band, method="compare", paired=paired, units=units, unit=kinds
    )
    if first.is_evoked or second.is_evoked:
        result.settings["safeguards"][EVOKED] = study.names
    return result


def _matched(
    measure: Measure, curved: list, side: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, bool]:
    """The rows, thinned so that a curve's inputs vary alike on each `side`; or all and True, if too few do.

    A louder source carries more bits over the same wire, and meets another part of a curve. Dropping rows by
    their inputs alone leaves p(target | inputs) as it was. This is coarsened exact matching: in each cell
    of the inputs' histogram, a row is kept with probability min(1, their share / ours).
    """
    fit, sizes = measure.fit, np.bincount(side, minlength=2)
    table = fit.design.terms
    # A straight line has the same slope however loud its source.
    inputs = [
        term
        for term in fit.chosen
        if not measure.is_linear or table.factor[term] >= 0 or (table.node[term], fit.node) in curved
    ]
    if measure.spectrum or not inputs or not (fewest := sizes.min()):
        return fit.rows, False
    bins = np.rint(fit.design.values(inputs, fit.rows) / SCOTT * fewest ** (1 / (len(inputs) + 2)))
    cell, shares = joint_states(bins - bins.min()), np.zeros((2, len(side)))
    np.add.at(shares, (side, cell), 1 / sizes[side])
    is_kept = rng.random(len(side)) * shares[side, cell] < shares.min(axis=0)[cell]
    if np.bincount(side, is_kept).min() < min(fewest / 2, FEWEST_TRIALS * measure.fewest):
        return fit.rows, True
    return fit.rows[is_kept], False
