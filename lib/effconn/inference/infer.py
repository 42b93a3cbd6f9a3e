"""The recommended method: plan, select, challenge, decide."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike

import numpy as np

from effconn import estimators
from effconn._util import checks
from effconn.data.recording import Data, Name, Recording
from effconn.estimators import Estimator
from effconn.inference import notes, rivals, settings
from effconn.inference.challenge import Outcome, challenge
from effconn.inference.decide import Evidence, decide
from effconn.inference.looks import FOR_TESTING, Look, look, second_opinion, with_second
from effconn.inference.plan import Plan
from effconn.inference.same_time import SameTime
from effconn.inference.sensors import review
from effconn.network import Network
from effconn.papers.nodes import Names
from effconn.papers.study import Finding, Study
from effconn.running.targets import for_each_target, interruptible


@interruptible()
def infer(
    data: Data,
    *,
    estimator: str | Estimator = "auto",
    max_lag: int | None = None,
    fdr: float = 0.05,
    sources: Names = None,
    targets: Names = None,
    forbid: Iterable[tuple[Name, Name]] = (),
    covariates: Data | Names = None,
    safeguards: rivals.Safeguards = True,
    rng: checks.Seed = 0,
    n_jobs: int | None = None,
    cache: str | PathLike[str] | None = None,
) -> Network:
    """The directed network of a recording. On average at most `fdr` of its source-target pairs are false.

    Y → X is a link when I(y(t - lag); x(t) | X's past, X's other sources) > 0, and no rival, such as a trend
    or a season, explains that away. `links.bits` is the conditional transfer entropy, `p` is corrected for
    the lags and products tried, and `q` for the whole network. Pairs that lose to a rival are in `doubtful`.
    The last rival is a state-space model, whose findings are in `noise`, `leaks` and `drivers`. Links within
    one sample are in `same_time`. `scores` is -log₁₀ of each pair's corrected p before the rivals have their
    say, plus the same for its same-time link.

    Args:
        data: A Recording, a DataFrame, a (time, node) array, or a list of trials. NaN is a gap.
        estimator: "auto", "discrete", "gaussian", "ksg", "kernel", or an estimator object. "auto" counts
            states if every node is words or takes two values. Otherwise it is a regression with squares and
            products, then a model-free estimator where that is called for. "ksg" is `KSG(neighbours=8)`.
        max_lag: The longest delay to try, in samples, with all up to it treated alike. By default up to 30,
            as the record allows, and a longer delay needs more evidence.
        fdr: The false discovery rate.
        sources: The names of the nodes that may be sources. By default, all.
        targets: The names of the nodes whose sources are sought. By default, all.
        forbid: (source, target) pairs known not to be links. They are neither tested nor conditioned on.
        covariates: Known drivers to condition on at lags 0 to `max_lag`: node names, or data of equal length.
        safeguards: False for none, or the names of those to use, such as ["trend", "cycles"].
        rng: A seed or a Generator.
        n_jobs: Cores to use. By default all, once the work is large enough. The result does not depend on it.
        cache: A folder in which to keep finished targets, so that an interrupted run resumes.
    """
    study = Study(data, sources=sources, targets=targets, forbid=forbid, covariates=covariates)
    return network_of(study, estimator, max_lag, fdr, safeguards, rng, n_jobs, cache)


def network_of(
    study: Study,
    estimator: str | Estimator = "auto",
    max_lag: int | None = None,
    fdr: float = 0.05,
    safeguards: rivals.Safeguards = True,
    rng: checks.Seed = 0,
    n_jobs: int | None = None,
    cache: str | PathLike[str] | None = None,
    whole: Recording | None = None,
) -> Network:
    """The four steps. If the study is of a part of a recording, the `whole` sets the default reach."""
    checks.probability("fdr", fdr)
    recording, seed, used = study.recording, checks.seed_of(rng), rivals.safeguards_named(safeguards)
    automatic = estimator == "auto"
    chosen = estimators.choose(_meant_by(estimator, recording), recording, takes_words=True)
    plan = Plan(study, chosen, max_lag, used, seed, products=automatic, whole=whole)

    looks = look(plan, study.targets, n_jobs=n_jobs, cache=cache)
    other, doubted = second_opinion(recording, looks) if plan.products else (None, [])
    if other and doubted:
        second = look(
            Plan(study, other, max_lag, used, seed, whole=whole), doubted, n_jobs=n_jobs, cache=cache
        )
        looks = with_second(looks, second)

    before = Evidence.selected(looks)
    job = _Challenge(looks, before.cut(fdr))
    outcomes = for_each_target(job, range(len(looks)), n_jobs=n_jobs, label="Challenges")

    same_time = SameTime.of(study, _residuals(study, plan, outcomes))
    reviewed = review(looks, outcomes, same_time, job.cut, fdr, recording.names)
    outcomes, same_time = list(reviewed.outcomes), reviewed.same_time

    findings = decide(looks, before, outcomes, same_time, fdr)

    names, acted = recording.names, [(look.node, outcome.rivals) for look, outcome in zip(looks, outcomes)]
    asked = (
        {estimators.describe(other)["estimator"]: [names[node] for node in doubted]}
        if other and doubted
        else {}
    )
    choices = {
        "method": "infer",
        **estimators.describe(chosen),
        "max_lag": plan.max_lag,
        "lag_weights": plan.lag_weights,
        "fdr": fdr,
        "automatic": ["estimator"] * automatic + ["max_lag"] * (max_lag is None),
        "sources": [names[node] for node in np.flatnonzero(study.allowed.any(axis=1))],
        "targets": [names[node] for node in study.targets],
        "forbid": study.forbid,
        "covariates": study.covariates,
        **settings.model_found(looks, outcomes, names),
        "products": plan.products,
        "second_opinion": asked,
        "pair_search": plan.pair_search,
        "sensor_model": reviewed.status,
        "safeguards_tried": used,
        "safeguards": settings.safeguards_used(plan, acted, names),
        "rng": seed,
    }
    ties = same_time.table(names, fdr)
    caveats = notes.why_empty(findings, names, same_time=bool(ties["source"]))
    caveats += _notes(study, looks, outcomes, findings, fdr, asked_again=bool(asked), one_lag=max_lag == 1)
    caveats += notes.sensors(reviewed, findings, plan, ties, names)
    return study.network(
        plan.columns,
        findings,
        choices,
        caveats,
        same_time=ties,
        **reviewed.tables(names),
    )


def _meant_by(estimator: str | Estimator, recording: Recording) -> str | Estimator:
    if estimator == "auto":  # Ratings and counts do far better as numbers than as states.
        return "discrete" if set(recording.kinds) == {"categorical"} else "gaussian"
    return FOR_TESTING if estimator == "ksg" else estimator


@dataclass
class _Challenge:
    """The job for each look."""

    looks: Sequence[Look]
    cut: float

    def __call__(self, row: int) -> Outcome:
        plan, selection, share = self.looks[row]
        return challenge(plan, selection, self.cut + np.log(share))


def _residuals(study: Study, plan: Plan, outcomes: Sequence[Outcome]) -> dict[int, np.ndarray]:
    """Each target's and, in a regression, what its own past leaves of each node that is only a source."""
    others = (
        {*range(len(study.allowed) - len(study.covariates))} - {*study.targets} if plan.needs.linear else ()
    )
    samples = np.arange(len(plan.age))
    residuals = {node: plan.residual(node, [*zip(plan.background(node))], samples) for node in others}
    return residuals | {target: outcome.errors for target, outcome in zip(study.targets, outcomes)}


def _notes(
    study: Study,
    looks: Sequence[Look],
    outcomes: Sequence[Outcome],
    findings: Sequence[Finding],
    fdr: float,
    *,
    asked_again: bool,
    one_lag: bool,
) -> list[str]:
    plan, names = looks[0].plan, study.recording.names
    caveats = notes.untested(study, findings)
    if not asked_again:
        caveats += notes.nonlinear(
            sorted({(s, look.node) for look in looks for s in look.selection.bent}), names
        )
    # Whoever asks for one lag alone has said what the delay is.
    if not one_lag and plan.max_lag + 1 < max(study.recording.lengths):
        caveats += notes.lag_limit(findings, plan.columns, names)
    samples = int(np.median([outcome.samples for outcome in outcomes]))
    tests = int((study.allowed.sum() - study.allowed.trace()) / plan.lag_weights[0])
    return (
        caveats
        + notes.little_data(samples, tests, fdr)
        + [notes.TOO_MANY_PAIRS] * (plan.pair_search == "none")
    )
