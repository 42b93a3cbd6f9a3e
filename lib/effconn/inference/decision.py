"""`infer`'s decision: confirm the pairs that might pass, then control the false discovery rate."""

from dataclasses import dataclass

import numpy as np

from effconn.estimators import Discrete, Gaussian
from effconn.inference.evidence import Claim, Evidence, Weigh
from effconn.inference.safeguards.confirm import Confirmation
from effconn.papers.study import Link, measured
from effconn.running.targets import for_each_target
from effconn.significance import Pooled, Question, Surrogates, any_lag, q_values

BEYOND_DOUBT = -100  # a ln p that the finite set of rotations could only blur


def decide(
    evidence: list[Evidence], weigh: Weigh, confirmation: Confirmation, fdr: float, n_jobs: int | None
) -> dict[str, list[int]]:
    """Give each finding its links. Returns, for each confirming check that acted, the targets concerned.

    Confirming only raises p, so only the pairs that would pass without it need it.
    """
    p = any_lag(np.array([e.log_p for e in evidence]), weigh.columns.max_lag)
    job = _Confirm(weigh, confirmation, evidence, hopeful=q_values(p) <= fdr)
    confirmed = for_each_target(job, range(len(evidence)), n_jobs=n_jobs)
    acted: dict[str, list[int]] = {}
    for row, (links, checks) in enumerate(confirmed):
        p[row, list(links)] = [best.p for best, *_ in links.values()]
        for check in sorted(checks):
            acted.setdefault(check, []).append(evidence[row].finding.target)

    q = q_values(p)
    passed = q <= fdr
    passing_p, passing_q, tests = np.sort(p[passed]), np.sort(q[passed]), int((~np.isnan(p)).sum())
    for row, (links, _) in enumerate(confirmed):
        for link in (link for node, lags in links.items() if passed[row, node] for link in lags):
            # A further lag is reported if it would have passed as its pair's best.
            if (own_q := _q_among(link.p, passing_p, passing_q, tests)) <= fdr:
                evidence[row].finding.links.append(link._replace(q=own_q))
    return acted


def _q_among(p: float, passing_p: np.ndarray, passing_q: np.ndarray, tests: int) -> float:
    """The q of this p, beside the ascending p and q of those among the `tests` that passed."""
    rank = max(int(np.searchsorted(passing_p, p, "right")), 1)
    return float(passing_q[passing_p >= p].min(initial=p * tests / rank))


@dataclass
class _Confirm:
    """The job for each row of the evidence: its hopeful nodes' links, and the checks that acted on them."""

    weigh: Weigh
    confirmation: Confirmation
    evidence: list[Evidence]
    hopeful: np.ndarray

    def __call__(self, row: int) -> tuple[dict[int, list[Link]], set[str]]:
        evidence, model = self.evidence[row], self.weigh.model
        target, acted = evidence.finding.target, set[str]()
        links: dict[int, list[Link]] = {}
        for node in np.flatnonzero(self.hopeful[row]).tolist():
            links[node] = []
            for claim in evidence.claims_of(node):
                log_p, checks = self._retest(evidence, claim)
                others = [c for c in evidence.known + evidence.selected if c != claim.source]
                p = float(any_lag(log_p, self.weigh.columns.max_lag))
                links[node].append(measured(model.given(target, others), claim.source, p))
                acted.update(checks)
        return links, acted

    def _retest(self, evidence: Evidence, claim: Claim) -> tuple[float, list[str]]:
        weigh, target = self.weigh, evidence.finding.target
        if isinstance(weigh.estimator, Discrete | Gaussian):
            log_p, checks = self.confirmation(target, claim.conditions, claim.source, claim.log_p)
            # A few states cannot hold a hidden memory or a clock, so a target that shows one must
            # also beat the source's rotations.
            shows_one = bool(checks or len(evidence.known) > 1 or weigh.background[target])
            rotate = weigh.counted and shows_one and log_p > BEYOND_DOUBT
        else:  # A selected source has met its own rotations. The others have met only a shared pool.
            log_p, checks, rotate = claim.log_p, [], claim.source not in evidence.selected
        if rotate:
            rng = np.random.default_rng([weigh.seed, target, claim.source])
            test = Pooled(Surrogates(weigh.estimator, weigh.columns, "rotate", rng))
            question = Question(target, claim.conditions, weigh.model.given(target, claim.conditions))
            group = np.array([[claim.source]])
            bits, samples = question.round.bits(group)
            log_p = max(log_p, test(question, group, bits, samples, 1.0)[0])
        return log_p, checks
