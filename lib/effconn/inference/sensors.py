"""The last rival: a model of the sensors and of hidden drivers, which competes for all targets at once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from effconn.data.columns import Columns
from effconn.inference import rivals
from effconn.inference.challenge import Outcome, weakened
from effconn.inference.lags import OWN_SHARE, typical_length
from effconn.inference.looks import Look
from effconn.inference.plan import Plan
from effconn.inference.referee import COMPARABLE
from effconn.inference.retest import Verdict
from effconn.inference.same_time import SameTime
from effconn.inference.sensor_retest import LaggedLink, retest_far, retest_near
from effconn.inference.statespace.screen import noise_p
from effconn.inference.statespace.search import Status, best_solution
from effconn.inference.statespace.solution import Solution
from effconn.inference.statespace.specification import Specification
from effconn.inference.statespace.spectrum import long_var
from effconn.linear.blocks import subtract_means
from effconn.running.progress import progress

# Budgets of time.
SCREEN_LEVEL = 0.005  # for each of two tests: how often a clean recording pays for the model
MOST_NODES = 200  # the time grows as their cube
MOST_DRIVERS = 5
LEAST_ORDER, USUAL_ORDER = 2, 6  # of the long autoregression
COLUMNS_A_LINK, MOST_COLUMNS = 150, 600  # nodes × lags, up to which its order may rise to reach further links
SHORT_LAGS = 3  # the model may add any link up to this lag, and past it only those that were selected

NODES_A_DRIVER = 3  # A factor needs three indicators to be identified.
ROWS_A_COLUMN = 4  # the fewest for the long autoregression: a convention


@dataclass
class Review:
    """The outcomes and the same-time links after the model has had its say, and what it found."""

    status: Status
    outcomes: Sequence[Outcome]
    same_time: SameTime
    nodes: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))  # the study's, in the model
    solution: Solution | None = None

    def tables(self, names: Sequence[str]) -> dict[str, Any]:
        if not self.solution:
            return {}
        own = np.array(names, object)[self.nodes]
        (node, sensor), drivers = np.nonzero(self.solution.leaking), self.solution.drivers()
        return {
            "noise": dict(zip(["node", "share", "error"], [own, *self.solution.noise()])),
            "leaks": {"node": own[node], "sensor": own[sensor], "weight": self.solution.mixing[node, sensor]},
            "drivers": [
                {"driver": number, "node": own[node], "share": share}
                for number, driver in enumerate(drivers, 1)
                for node, share in zip(*driver)
            ],
        }


def review(
    looks: Sequence[Look],
    outcomes: Sequence[Outcome],
    same_time: SameTime,
    cut: float,
    fdr: float,
    names: Sequence[str],
) -> Review:
    """Fit the model if a quick screen calls for it. If it fits and wins, test each link again within it."""
    plan = looks[0].plan
    nodes = _modelled(plan)
    if not set(rivals.MODELLED) & set(plan.safeguards) or len(nodes) < 2:
        return Review(Status.NOT_TRIED, outcomes, same_time)
    if len(nodes) > MOST_NODES:
        return Review(Status.TOO_MANY_NODES, outcomes, same_time)
    links, nonlinear = _lagged_links(looks, outcomes, cut, set(nodes.tolist()))
    if same_time.overall_p > SCREEN_LEVEL and not (links and _shows_noise(plan, nodes, links)):
        return Review(Status.NOT_NEEDED, outcomes, same_time)
    if 2 * len(nonlinear) > len(nodes):  # A linear model cannot speak for a network that is mostly not.
        return Review(Status.DID_NOT_FIT, outcomes, same_time)
    if not (columns := _lagged(plan, nodes, outcomes, links)):
        return Review(Status.TOO_LITTLE_DATA, outcomes, same_time)

    spec = Specification(long_var(columns), min(len(nodes) // NODES_A_DRIVER, MOST_DRIVERS))
    far = [link for link in links if link.lag > columns.max_lag and link.target not in nonlinear]
    links = [link for link in links if link.lag <= columns.max_lag]
    ends = np.searchsorted(nodes, [(link.source, link.target) for link in links]).reshape(-1, 2)
    places = spec.between(ends[:, 0], ends[:, 1], np.array([link.lag for link in links], np.int64))
    with progress("Sensor model") as bar:
        status, solution = best_solution(spec, _allowed(plan, spec, nodes, places), places, bar.update)
    if not solution:
        return Review(status, outcomes, same_time)

    same_time, testable = _net_of(solution, same_time, nodes, links, fdr)
    testable &= np.array([link.target not in nonlinear for link in links], bool)
    weaker = retest_near(plan, solution, links, ends, places, testable, [names[node] for node in nodes])
    for link, verdict in retest_far(plan, solution, columns, far, nodes):
        weaker.setdefault(link.row, {})[link.verdict] = verdict
    outcomes = [
        _with(look, outcome, weaker.get(row, {}), cut)
        for row, (look, outcome) in enumerate(zip(looks, outcomes))
    ]
    return Review(status, outcomes, same_time, nodes, solution)


def _net_of(
    solution: Solution, same_time: SameTime, nodes: np.ndarray, links: Sequence[LaggedLink], fdr: float
) -> tuple[SameTime, np.ndarray]:
    """The same-time links given the model, and which lagged links they leave it able to test."""
    oriented, tied, loose, predicts = np.zeros((4, *same_time.free.shape), bool)
    among = np.ix_(nodes, nodes)
    oriented[among], tied[among] = solution.oriented, solution.instant | solution.instant.T
    loose[among] = solution.tied & ~(solution.leaking | solution.oriented | solution.oriented.T)
    cancelling = _cancelling(links, np.sign(same_time.correlation) * loose)
    pairs = [link.source for link in links], [link.target for link in links]
    predicts[pairs] = True
    same_time = same_time.net_of(nodes, *solution.same_time()).directed(oriented, predicts)
    # A same-time link may be this very link, too fast for the sampling. So it withdraws a direction only if
    # that is ruled out, or is reported in its place.
    listed = same_time.q <= fdr
    possible = (listed | tied) & ~(listed & same_time.oriented) & ~same_time.ruled_out
    return same_time, ~possible[pairs] & ~cancelling


def _modelled(plan: Plan) -> np.ndarray:
    """The nodes that are numbers, read at every sample, and present for over half as many as any."""
    if not plan.needs.linear:
        return np.empty(0, np.int64)
    nodes = np.arange(len(plan.allowed))
    counts = (~np.isnan(plan.numbers.series[: len(nodes)])).sum(axis=1)
    steps = np.array([plan.pasts[node].step for node in nodes])
    return nodes[(2 * counts > counts.max()) & ~plan.is_state[nodes] & (steps == 1)]


def _lagged_links(
    looks: Sequence[Look], outcomes: Sequence[Outcome], cut: float, nodes: set[int]
) -> tuple[list[LaggedLink], set[int]]:
    """The linear links among these nodes, and the targets whose sources act too nonlinearly for the model."""
    plan, links, bits = looks[0].plan, [], np.zeros((len(looks[0].plan.allowed), 2))
    for row, (look, outcome) in enumerate(zip(looks, outcomes)):
        for source, verdicts in outcome.verdicts.items():
            for verdict in sorted(verdicts, key=lambda verdict: verdict.log_p):
                if verdict.log_p <= cut + np.log(look.share) and {source, look.node} <= nodes:
                    is_linear = len(verdict.term) == 1 and look.plan is plan
                    bits[look.node, int(is_linear)] += verdict.link.bits
                    if is_linear:
                        lag = plan.columns.lag(verdict.term[0])
                        links.append(LaggedLink(row, source, look.node, lag, verdict))
    return links, set(np.flatnonzero(bits[:, 0] > COMPARABLE * bits.sum(axis=1)).tolist())


def _shows_noise(plan: Plan, nodes: np.ndarray, links: Sequence[LaggedLink]) -> bool:
    """Each source counts at its best lag alone, since further lags would absorb the sign of noise."""
    lags = {node: {node: 1} for node in nodes.tolist()}
    for link in links:
        lags[link.target].setdefault(link.source, link.lag)
    inputs = {node: [plan.columns.at(*source) for source in own.items()] for node, own in lags.items()}
    return noise_p(plan.chosen, inputs) < SCREEN_LEVEL


def _lagged(
    plan: Plan, nodes: np.ndarray, outcomes: Sequence[Outcome], links: Sequence[LaggedLink]
) -> Columns | None:
    """The columns of the long autoregression, if there are enough rows for one.

    It tries to reach the `links`. One far link may be chance, but noise on slow nodes makes many.
    """
    lengths, series = plan.numbers.lengths, plan.numbers.take(nodes)
    far = {(link.source, link.target) for link in links if link.lag > USUAL_ORDER}
    budget, deepest = (
        min(COLUMNS_A_LINK * len(far), MOST_COLUMNS),
        max((link.lag for link in links), default=0),
    )
    wanted = max(min(deepest, budget / len(nodes)), USUAL_ORDER)
    # Two spare rows a column allow for those that gaps and the starts of trials take.
    affordable = max(len(plan.chosen.rows) / len(nodes) / (ROWS_A_COLUMN + 2), LEAST_ORDER)
    order = int(min(wanted, affordable, typical_length(lengths) * OWN_SHARE))
    if order < LEAST_ORDER:
        return None
    # The model has no terms for the trials, so those that the other rivals showed to be real are taken out.
    admitted = set().union(*(outcome.rivals for outcome in outcomes))
    for rival, labels in [(rivals.BASELINES, plan.trial), (rivals.EVOKED, plan.age)]:
        if rival.name in admitted:
            subtract_means(series, labels)
    columns = Columns(series, lengths, order)
    if plan.when is not None:  # The model has no constant, and the chosen rows have their own level.
        columns = columns.only(plan.when[columns.samples()])
        columns.series -= np.nanmean(series[:, plan.when], axis=1, keepdims=True)
    return columns if len(columns.rows) >= ROWS_A_COLUMN * len(nodes) * (order + 1) else None


def _allowed(plan: Plan, spec: Specification, nodes: np.ndarray, selected: np.ndarray) -> np.ndarray:
    parts = {
        rivals.NOISE: spec.noise,
        rivals.LEAKS: spec.leak,
        rivals.DRIVERS: spec.loading | spec.persistence,
        rivals.SAME_TIME: spec.instant | spec.shared_shock,
    }
    allowed = spec.own | (spec.link | spec.lagged_leak) & (spec.lag <= SHORT_LAGS)
    for name in parts.keys() & plan.safeguards:
        allowed |= parts[name]
    # A forbidden pair is known to be no link. A node that is merely no source, or no target, may have some.
    barred = ~plan.allowed & np.outer(plan.allowed.any(axis=1), plan.allowed.any(axis=0))
    structural = spec.link | spec.lagged_leak | spec.instant
    allowed[structural] &= ~barred[nodes[spec.column[structural]], nodes[spec.target[structural]]]
    allowed[selected] = True
    return allowed


def _cancelling(links: Sequence[LaggedLink], ties: np.ndarray) -> np.ndarray:
    """Which links offset another source's, where a tie of unknown kind and of this sign joins the two.

    Such a tie can make a source a proxy, which adds to the other. But to cancel the other, a real input does
    just as well as a sensor that picks it up.
    """
    strongest = {(link.source, link.target): link for link in reversed(links)}
    inputs: dict[tuple[int, int], list[LaggedLink]] = {}
    for link in strongest.values():
        inputs.setdefault((link.target, link.lag), []).append(link)
    offset = {
        a
        for sources in inputs.values()
        for a in sources
        if any(a.verdict.link.sign * b.verdict.link.sign * ties[a.source, b.source] < 0 for b in sources)
    }
    return np.array([link in offset for link in links], bool)


def _with(look: Look, outcome: Outcome, weaker: dict[Verdict, Verdict], cut: float) -> Outcome:
    if not weaker:
        return outcome
    verdicts = {node: [weaker.get(v, v) for v in own] for node, own in outcome.verdicts.items()}
    named = outcome.rivals.union(*(verdict.rivals for verdict in weaker.values()))
    return replace(weakened(look, outcome, verdicts, cut), rivals=named)
