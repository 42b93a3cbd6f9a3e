"""`odp` on measurements: least squares, bootstrap copies, and the rivals of `infer`."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from effconn import estimators
from effconn._util import checks
from effconn.inference import notes, rivals
from effconn.inference.contest import Contest
from effconn.inference.fit import Fit
from effconn.inference.odp.bootstrap import WildBootstrap
from effconn.inference.odp.evidence import SourceFits
from effconn.inference.odp.targets import Challenged, TargetFits
from effconn.inference.plan import Plan, Term
from effconn.inference.products import laid_ahead, nonlinear_sources
from effconn.inference.referee import Referee
from effconn.inference.residuals import leftover
from effconn.inference.retest import retest
from effconn.inference.same_time import SameTime
from effconn.inference.select import Claim
from effconn.inference.settings import safeguards_used
from effconn.inference.spikes.result import Summary
from effconn.linear.scaling import standardised
from effconn.papers.findings import Finding, each_given_the_rest
from effconn.papers.study import Study
from effconn.running.targets import for_each_target, target_rng

# The bootstrap copies allow for chance, and the order fixes the lags.
NEEDLESS = {*(chance.name for chance in rivals.INFLATIONS), "filtering", "unrecorded past", "unequal filters"}
MOST_WORK = 4e9  # nodes² × samples × order: a budget of time


class Regressions:
    def __init__(self, study: Study, order: int, copies: int, safeguards: Sequence[str], seed: int) -> None:
        recording = study.recording
        estimator = estimators.choose("gaussian", recording)
        _refuse_large(len(recording.values), len(recording.names), order, copies)
        used = [name for name in safeguards if name not in NEEDLESS]
        self.study, self.plan = study, Plan(study, estimator, order, used, seed, one_each=True)
        self.columns, self.model = self.plan.bound[1]
        own_orders = np.array([past.order for past in self.plan.pasts])
        series = self.columns.holding(standardised(self.columns.series).values)
        self.sources = WildBootstrap(series, own_orders, copies, target_rng(seed, len(recording.names)))

    def past(self, target: int) -> list[int]:
        return self.columns.lags([target], 1, max(self.plan.pasts[target].order, self.plan.max_lag)).tolist()

    def fit(self, target: int, conditions: list[int], *, copies: bool = False) -> SourceFits:
        return self.sources.fit(target, conditions, copies=copies)

    def challenge(
        self, targets: Sequence[TargetFits], p: np.ndarray, would_pass: np.ndarray, n_jobs: int | None
    ) -> list[Challenged]:
        job = partial(_challenge, self.plan, targets, p, would_pass)
        return for_each_target(job, self.study.targets, n_jobs=n_jobs)

    def summary(self, findings: Sequence[Finding], challenged: Sequence[Challenged], fdr: float) -> Summary:
        study, plan, names = self.study, self.plan, self.study.recording.names
        errors, bent = zip(*(outcome.diagnostics for outcome in challenged))
        same_time = SameTime.of(study, dict(enumerate(errors))).table(names, fdr)
        caveats = notes.untested(study, findings) + notes.on_bits(study, plan, findings)
        caveats += notes.same_time(same_time)
        caveats += notes.unread_angles(study.recording)
        caveats += notes.nonlinear([(node, t) for t in study.targets for node in bent[t]], names)
        acted = [(t, lost_to) for t in study.targets for lost_to, _ in challenged[t].rivals.values()]
        used = {"safeguards": safeguards_used(plan, acted, names)}
        return Summary(same_time, caveats, estimators.describe(plan.estimator) | used)


def _refuse_large(samples: int, nodes: int, order: int, copies: int) -> None:
    remedy = "odp is for short records, or sparse events: use infer."
    if (work := nodes**2 * samples * order) > MOST_WORK:
        raise ValueError(
            f"nodes² × samples × order is {work:.2g}, past the limit of {MOST_WORK:.0g}. {remedy}"
        )
    held = 8.0 * samples * (copies + 3 * order) + copies * (12 * nodes + 8 * order**2)
    checks.fits_in_memory("The bootstrap", nodes * held, remedy)


def _challenge(
    plan: Plan, targets: Sequence[TargetFits], all_p: np.ndarray, would_pass: np.ndarray, t: int
) -> Challenged:
    """The last job for each target. Where a rival has a say, some lag must also pass beside it."""
    target, p, lost_to = targets[t], all_p[t].copy(), {}
    columns = target.conditions()[len(target.past) :]
    selected: list[Term] = list(zip(columns))
    passing = sorted(np.flatnonzero(would_pass[t]).tolist(), key=p.__getitem__)
    # Sources that cost no rows share one contest, and so the rivals' offers.
    whole = [node for node in passing if not plan.columns.has_gaps[node]]
    terms = list(dict.fromkeys([*selected, *zip(plan.columns.lags(whole, 1, plan.max_lag).tolist())]))
    referee = Referee(Contest.of(plan, t, target.past, selected))
    for node in passing:
        if node in whole:
            if not (referee.contest.admitted or referee.offers() or plan.remembers[node]):
                continue
            referee = referee.among(terms)
        given = [term for term in selected if plan.node(term[0]) != node]
        lags = list(zip(plan.columns.lags([node], 1, plan.max_lag).tolist()))
        own = referee if node in whole else Referee(referee.contest.with_terms(given + lags))
        own.admit(given, lags)
        if own.contest.admitted:
            p[node] = _beside_rivals(own.contest, given, lags, p[node])
            lost_to[node] = own.contest.admitted, ""
            referee = own if own is referee else Referee(own.contest.with_terms(terms))
    ahead = laid_ahead(plan, t, [*zip(target.past), *selected])
    effects = each_given_the_rest(plan.bound[1][1], plan.bound[1][0], t, target.past, columns, plan.max_lag)
    effects = effects.times(plan.spread / plan.spread[t] * plan.in_data_units(t))
    errors = leftover(referee.contest.with_terms(selected))
    return Challenged(p, lost_to, effects, (errors, nonlinear_sources(plan, t, ahead)))


def _beside_rivals(contest: Contest, given: list[Term], lags: Sequence[Term], p: float) -> float:
    """The larger of a source's p, and that of its best lag beside the rivals. One lag often settles it."""
    best = 1.0
    for lag in sorted(lags, key=lambda lag: -Fit(contest, given, [lag]).gain):
        claim = Claim(lag, tuple(given), math.log(p + 1e-300), -math.log(len(lags)))
        if (best := min(best, math.exp(retest(contest, claim).log_p))) <= p:
            return p
    return best
