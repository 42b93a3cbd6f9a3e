"""Which links hold across subjects?"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from effconn.analysis.contrasts import tabulated
from effconn.analysis.design import with_claims
from effconn.analysis.estimates import Measure, measures_of
from effconn.analysis.options import Band, asked, named_in
from effconn.analysis.pooling import FEWEST_TRIALS, pooled
from effconn.data.recording import Data
from effconn.estimators.tails import chi_square
from effconn.inference.decide import decided
from effconn.inference.run import Run, examined
from effconn.inference.same_time import SameTime, fisher_z
from effconn.network import Network
from effconn.running import interruptible
from effconn.significance import any_of
from effconn.significance.means import Mean

SUBJECTS = "subjects"  # the rival's name in `doubtful`
LARGEST = 4  # × the median size: the most that one estimate counts for. If normal, 2.7 deviations.


@interruptible()
def group(subjects: Data, *, band: Band = None, fdr: float = 0.05, **options: Any) -> Network:
    """The links that hold across subjects, who are taken as a random sample of a population.

    Each subject's nodes are put on one scale, and `infer` runs on them all. Every link that it finds is then
    estimated in each subject alone, and must pass a t test across them too. Those that fail are `doubtful`.
    So p = max(the pooled p, that of t = mean / standard error), the summary-statistic test of random effects.
    `effects` are the subjects' means, in the units of a typical subject.

    Args:
        subjects: A list with each subject's data, which may have many trials; or one Recording, whose trials
            are the subjects.
        band: (low, high) in the units of `spectral`. A link's effect is then its mean bits over those
            frequencies, which must be above 0 across subjects.
        fdr: The false discovery rate.
        options: Those of `infer`.

    Example:
        >>> subjects = np.random.default_rng(0).normal(size=(8, 200, 2))
        >>> subjects[:, 1:, 1] += 0.5 * subjects[:, :-1, 0]
        >>> ec.group(subjects, fdr=0.01).links[["source", "target", "lag"]]
          source target  lag
        0      0      1    1

    References:
        Holmes and Friston (1998), doi:10.1016/S1053-8119(18)31587-8
        Dhaene and Jochmans (2015), doi:10.1093/restud/rdv007
    """
    pool = pooled(subjects, named_in(options), options.get("when"))
    run = examined(*asked(pool.recording, options, band, fdr=fdr, when=pool.when))
    subject, links = pool.unit[run.data.samples], run.table.passing
    # A link may have come from a second estimator, or have been passed over by the search.
    fits = [
        with_claims(fit, [test.claim for test in links.values() if test.fit is fit])
        for fit in [*run.fits, *run.second_opinion]
    ]
    # Subjects of one trial have lost its mean, which short ones' regressions must allow for.
    run.data.is_centred |= pool.units == len(run.data.lengths)

    def tested(measure: Measure) -> list:
        """Each contrast's mean and error, if a regression gives them, and its ln p."""
        mean = _across(*measure.in_units(measure.fit.rows, subject))
        log_p = mean.log_p
        if measure.spectrum or not measure.is_linear:  # Bits count only above 0.
            log_p = np.where(mean.value > 0, log_p - np.log(2), 0)
        return list(zip(measure.contrasts, *np.where(measure.is_linear, mean[:2], np.nan), log_p))

    tests = tabulated(tested, measures_of(fits, band), ["effect", "error"], ["log_p"], run.options.n_jobs)
    log_p = pd.Series(any_of(np.nan_to_num(tests.log_p), tests.log_share))
    best = dict(log_p.groupby(tests.pair).min())
    weaker = {}
    for number, test in links.items():
        across = best[test.pair]
        reason = f"It is not clear across subjects, where p = {np.exp(across):.2g}."
        # The pooled test has answered for the choice of its lag, so this one need not.
        weaker[number] = test.raised(across + test.log_share, [SUBJECTS], reason)
        run.scores[test.pair] = max(run.scores[test.pair], across)
    run = run._replace(table=run.table.changed(weaker), same_time=_same_time(run, subject))
    few = f"With only {pool.units} subjects, only a link of much the same size in all can pass. Record more."
    network = decided(
        run, [few] * (pool.units < FEWEST_TRIALS), method="group", subjects=pool.units, band=band
    )
    # A pair that no subject's regression has keeps its pooled effect, unless a band was asked for.
    effects = network.effects.set_index(["source", "target"]) * (1 if band is None else np.nan)
    effects.update(tests.drop_duplicates("pair").set_index(effects.index.names))
    return network.with_effects(effects)


def _across(values: np.ndarray, weights: Any) -> Mean:
    """The subjects' mean. One subject's part has a limit, the same either side of 0."""
    limit = LARGEST * pd.DataFrame(abs(values)).median().to_numpy()
    return Mean.of(values.clip(-limit, limit), weights)


def _same_time(run: Run, subject: np.ndarray) -> SameTime:
    """Each same-time link keeps no more evidence than its covariance has across subjects."""
    same_time = run.same_time
    free = same_time.free.copy()
    sizes = np.bincount(subject)
    for a, b in np.argwhere(same_time.q <= run.options.fdr):
        sums = np.bincount(subject, run.fits[a].residual * run.fits[b].residual)
        (log_p,) = np.nan_to_num(_across(np.where(sums, sums / sizes, np.nan)[:, None], 1).log_p)
        free[a, b] = min(free[a, b], chi_square(log_p) / fisher_z(same_time.correlation[a, b]) ** 2)
    return replace(same_time, free=free)
