"""Which links hold across subjects?"""

from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from effconn._util.wording import number_of
from effconn.analysis import design
from effconn.analysis.conditions import FEWEST_TRIALS
from effconn.analysis.estimates import Measure, measures_of, tabulated
from effconn.analysis.pooling import asked, named_in, pooled
from effconn.data.recording import Data
from effconn.estimators.tails import chi_square
from effconn.inference.decide import decided
from effconn.inference.run import Run, examined
from effconn.inference.safeguards import BASELINES
from effconn.inference.same_time import SameTime, fisher_z
from effconn.network import Network
from effconn.network.tables import SCHEMAS
from effconn.running.targets import interruptible
from effconn.significance import any_of
from effconn.significance.means import Mean

SUBJECTS = "subjects"  # the rival's name in `doubtful`
LARGEST = 4  # × the median size: the most that one estimate counts for. If normal, 2.7 deviations.


@interruptible()
def group(subjects: Data, *, band: design.Band = None, fdr: float = 0.05, **options: Any) -> Network:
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
    run = examined(*asked(pool.recording, options | {"when": pool.when}, fdr, band))
    subject, count, links = pool.item[run.data.samples], int(pool.item.max()) + 1, run.table.passing
    # A link may have come from a second estimator, or have been passed over by the search.
    fits = [
        design.with_terms(fit, [test.claim.term for test in links.values() if test.fit is fit])
        for fit in {id(fit): fit for fit in [*run.fits, *(test.fit for test in links.values())]}.values()
    ]
    for fit in fits:  # The subjects have lost their means, which short ones' regressions must allow for.
        fit.design = copy(fit.design)
        fit.design.account = fit.design.account._replace(names=(*fit.design.account.names, BASELINES))
    columns = ["effect", "error", "log_p", "reason"]
    tests = tabulated(partial(_tested, subject), measures_of(fits, band), columns, run.options.n_jobs)
    tests["log_p"] = any_of(tests.log_p.fillna(0).to_numpy(), tests.log_share.to_numpy(float))
    best = {own.pair: own for own in tests.sort_values("log_p", ascending=False, kind="stable").itertuples()}

    weaker, scores = {}, run.scores.copy()
    for number, test in links.items():
        # The pooled test has answered for the choice of its lag, so this one need not.
        weaker[number] = test.raised(
            best[test.pair].log_p + test.log_share, [SUBJECTS], best[test.pair].reason
        )
        scores[test.pair] = max(scores[test.pair], best[test.pair].log_p)
    run = run._replace(table=run.table.changed(weaker), scores=scores, same_time=_same_time(run, subject))
    few = f"With only {count} subjects, only a link of much the same size in all can pass. Record more."
    more = {"method": "group", "subjects": count, "thinning": run.data.step, "band": band}
    return _with_effects(decided(run, [few] * (count < FEWEST_TRIALS), None, **more), tests, band)


def _tested(subject: np.ndarray, measure: Measure) -> list[Any]:
    """Each contrast's mean and error, if a regression gives them; its ln p; and why it may fail."""
    rows = measure.fit.rows
    values, weights = measure.in_units(rows, np.bincount(subject[rows], minlength=subject[-1] + 1), subject)
    mean, log_p = _across(values, weights)
    if measure.band or not measure.is_linear:  # Bits count only above 0.
        log_p = np.where(mean.value > 0, log_p - np.log(2), 0)
    reasons = [
        f"It is not clear across subjects: {number_of(above, 'estimate')} above 0, and {below} below."
        if above + below > 1
        else "Too few subjects have enough samples to test it."
        for above, below in zip(np.sum(values > 0, axis=0), np.sum(values < 0, axis=0))
    ]
    return [*np.where(measure.is_linear, mean[:2], np.nan), log_p, reasons]


def _across(values: np.ndarray, weights: np.ndarray) -> tuple[Mean, np.ndarray]:
    """The subjects' mean and its ln p. One subject's part has a limit, the same either side of 0."""
    limit = LARGEST * np.ma.median(abs(np.ma.masked_invalid(values)), axis=0).filled(0)
    mean = Mean.of(values.clip(-limit, limit), weights)
    return mean, mean.log_p


def _same_time(run: Run, subject: np.ndarray) -> SameTime:
    """Each same-time link keeps no more evidence than its correlation has across subjects."""
    same_time, free = run.same_time, run.same_time.free.copy()
    for a, b in np.argwhere(np.triu(same_time.q <= run.options.fdr)).tolist():
        x, y = run.fits[a].residual, run.fits[b].residual
        xy, xx, yy, rows = (np.bincount(subject, w)[:, None] for w in (x * y, x * x, y * y, x * y != 0))
        log_p = np.nan_to_num(
            _across(np.where(rows > 3, xy / np.sqrt(xx * yy + 1e-300), np.nan), np.ones(1))[1].item()
        )
        free[a, b] = free[b, a] = min(
            free[a, b], chi_square(log_p) / fisher_z(same_time.correlation[a, b]) ** 2
        )
    return replace(same_time, free=free)


def _with_effects(network: Network, tests: pd.DataFrame, band: design.Band) -> Network:
    """With the subjects' net effects. Other pairs keep the pooled ones, unless a band was asked for."""
    nets = tests[tests.is_net.astype(bool)].dropna().set_index(["source", "target"])
    pooled = network.effects.set_index(["source", "target"]) * (1 if band is None else np.nan)
    pooled.update(nets[["effect", "error"]].mul(nets.unit, axis=0))
    effects = [pooled[column].unstack().reindex_like(network.scores) for column in pooled]
    parts = {name: getattr(network, name) for name in [*SCHEMAS, "scores", "notes", "settings"]}
    return Network(**parts | {"noise": network.noise.reset_index()}, effects=effects)
