"""Which links hold across subjects?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from effconn._util.wording import number_of
from effconn.analysis import design
from effconn.analysis.conditions import FEWEST_TRIALS
from effconn.analysis.estimates import Measure, measures_of
from effconn.analysis.pooling import asked, named_in, pooled
from effconn.data.recording import Data
from effconn.estimators.tails import chi_square
from effconn.inference.decide import decided
from effconn.inference.run import Run, examined
from effconn.inference.same_time import SameTime, fisher_z
from effconn.network import Network
from effconn.network.tables import SCHEMAS
from effconn.running.targets import for_each_target, interruptible
from effconn.significance import any_of
from effconn.significance.means import Mean, weights_of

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
    measures = measures_of(fits, band, subject)
    job = partial(_in_each, measures, subject)
    found = for_each_target(job, range(len(measures)), n_jobs=run.options.n_jobs, label="Subjects")

    evidence, effects = [], {}
    for measure, (values, errors) in zip(measures, found):
        mean = _across(values, errors)
        # Bits count only above 0, where a coefficient may have either sign.
        log_p = np.where(mean.value > 0, mean.log_p - np.log(2), 0) if measure.is_bits else mean.log_p
        for i, contrast in enumerate(measure.contrasts):
            own = float(any_of(np.nan_to_num(log_p[i]), measure.log_share(contrast)))
            evidence.append((own, contrast, values[:, i]))
            if contrast.is_net and contrast.fit.design.data.needs.linear:
                effects[contrast.pair] = mean.at(i) * contrast.unit

    weaker, scores = {}, run.scores.copy()
    for number, test in links.items():
        is_best = bool(band) or test is run.table.best[test.pair]
        log_p_across, _, values = min(
            (
                (own, contrast, values)
                for own, contrast, values in evidence
                if contrast.pair == test.pair
                and (contrast.terms == [test.claim.term] or (is_best and contrast.is_net))
            ),
            key=lambda each: each[0],
            default=(0, None, np.zeros(0)),
        )
        # The pooled test has answered for the choice of its lag, so this one need not.
        weaker[number] = test.raised(log_p_across + test.log_share, [SUBJECTS], _reason(values))
        if is_best:
            scores[test.pair] = max(scores[test.pair], log_p_across)
    run = run._replace(table=run.table.changed(weaker), scores=scores, same_time=_same_time(run, subject))
    few = f"With only {count} subjects, only a link of much the same size in all can pass. Record more."
    more = {"method": "group", "subjects": count, **design.spacing(run.data, band)}
    return _with_effects(decided(run, [few] * (count < FEWEST_TRIALS), **more), run, effects, band)


def _in_each(measures: Sequence[Measure], subject: np.ndarray, number: int) -> np.ndarray:
    rows = measures[number].rows
    return measures[number].by_item(rows, np.bincount(subject[rows], minlength=1), subject)


def _across(values: np.ndarray, errors: np.ndarray) -> Mean:
    """The subjects' mean, with a limit on what one can do to it. It is the same limit either side of 0."""
    limit = LARGEST * np.ma.median(abs(np.ma.masked_invalid(values)), axis=0).filled(0)
    return Mean.of(values.clip(-limit, limit), weights_of(errors))


def _reason(values: np.ndarray) -> str:
    above, below = int(np.sum(values > 0)), int(np.sum(values < 0))
    return (
        f"It is not clear across subjects: {number_of(above, 'estimate')} above 0, and {below} below."
        if above + below > 1
        else "Too few subjects have enough samples to test it."
    )


def _same_time(run: Run, subject: np.ndarray) -> SameTime:
    """Each same-time link keeps no more evidence than its correlation has across subjects."""
    same_time, free = run.same_time, run.same_time.free.copy()
    for a, b in np.argwhere(np.triu(same_time.q <= run.options.fdr)).tolist():
        x, y = run.fits[a].residual, run.fits[b].residual
        xy, xx, yy, rows = (np.bincount(subject, w)[:, None] for w in (x * y, x * x, y * y, x * y != 0))
        r = np.where(rows > 3, xy / np.sqrt(xx * yy + 1e-300), np.nan)
        log_p = np.nan_to_num(_across(r, (rows + 1e-9) ** -0.5).log_p[0])
        free[a, b] = free[b, a] = min(
            free[a, b], chi_square(log_p) / fisher_z(same_time.correlation[a, b]) ** 2
        )
    return replace(same_time, free=free)


def _with_effects(network: Network, run: Run, effects: dict[Any, np.ndarray], band: design.Band) -> Network:
    """The network with these pairs' effects. The others keep the pooled ones, unless those are not bits."""
    names, pooled = network.names, network.effects.set_index(["source", "target"])
    matrices = np.array([pooled[column].unstack().reindex(index=names, columns=names) for column in pooled])
    matrices *= np.nan if band else 1
    place = [names.index(name) for name in run.data.study.recording.names if name in names]
    for (source, target), own in effects.items():
        matrices[:, place[source], place[target]] = own
    parts = {name: getattr(network, name) for name in [*SCHEMAS, "scores", "notes", "settings"]}
    return Network(**parts | {"noise": network.noise.reset_index()}, effects=matrices)
