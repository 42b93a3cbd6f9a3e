"""The optimal discovery procedure made practical: conditioned, free of units, with a false discovery rate."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from effconn import estimators
from effconn._util import checks
from effconn.data.columns import Columns
from effconn.data.recording import Data, Recording, as_names
from effconn.estimators import Model
from effconn.inference.evidence import SEARCH_LEVEL
from effconn.inference.odp_evidence import SPARE, TAIL, Fits, Sources, learn_weights, log_total, pooled_p
from effconn.inference.safeguards import diagnose
from effconn.inference.safeguards.background import SHORT_RECORD, autoregressions, own_orders, own_reach
from effconn.inference.safeguards.confirm import Confirmation, deflate
from effconn.inference.safeguards.prepare import Prepared, prepare, tame
from effconn.network import Network
from effconn.papers.study import Finding, Link, Study, decomposition, measured
from effconn.running.targets import for_each_target, target_rng
from effconn.search import Search, Step
from effconn.significance import analytic, passes, q_values

PARTS = ("conditions", "kinds", "learning", "rivals")
COPIES, FEWEST_NULLS = 20, 2000  # bootstrap copies of each node, and of all pairs together
WITHOUT_CYCLES = 0.01  # the level that a link must still reach once doubtful cycles are subtracted
MOST_WORK = 4e9  # nodes² × samples × order


def odp(
    data: Data,
    *,
    order: int,
    fdr: float = 0.05,
    without: Collection[str] = (),
    rng: checks.Seed = 0,
    n_jobs: int | None = None,
) -> Network:
    """The linear network of many nodes from a short record. On average about `fdr` of its links are false.

    A pair's score is ln Σ weight × likelihood ratio, over kinds of link: small to large, at one lag or
    spread over all. It is in four parts:

    - "conditions": the ratios are given the target's own past and its other sources from the greedy search.
    - "kinds": without them, the score is half the χ² of Granger's test.
    - "learning": the weights are fitted to the pairs of all the other targets. Without it they are equal.
    - "rivals": a source's score is cut by as much as other nodes could stand in for it.

    `p` compares a score with those of bootstrap copies of all the sources. A link's `lag` is its strongest,
    and `bits` is that lag's transfer entropy. The series are first prepared as for `infer`. Where a true
    source is too faint to be found, an indirect link can take its place, which adds a little to `fdr`.

    Args:
        order: The number of lags of each source, in samples.
        fdr: The false discovery rate.
        without: Parts to leave out, to see what each is worth. `fdr` may then be exceeded.
    """
    checks.whole("order", order)
    checks.probability("fdr", fdr)
    for part in (without := as_names(without)):
        checks.one_of("without", part, PARTS)
    study, seed = Study(data), checks.seed_of(rng)
    recording, names = study.recording, study.recording.names
    estimator = estimators.choose("gaussian", recording)
    study.check_lag(order)
    copies = max(COPIES, FEWEST_NULLS // (len(names) * (len(names) - 1)))
    _refuse_large(len(recording.values), len(names), order, copies)

    generator = target_rng(seed, len(names))
    cleaned = prepare(recording, generator)
    prepared = _leave_doubtful_cycles(recording, cleaned)
    columns = Columns(prepared.series, recording.lengths, order, max(prepared.own_orders.max(), order + 2))
    sources = Sources(columns, prepared.own_orders, prepared.free_share, copies, generator)
    histories = np.maximum(prepared.own_orders, order)
    job = _Fit(estimator.bind(columns), sources, histories, "conditions" not in without)
    targets = for_each_target(job, study.targets, n_jobs=n_jobs)
    if np.count_nonzero(~np.isnan([target.fits.chi_square for target in targets])) * copies <= TAIL:
        raise ValueError(
            f"Too few samples have a complete past: a test of order {order} needs {2 * order + 1 + SPARE}. "
            "Give more samples or a lower order."
        )

    weights, odds = learn_weights(np.stack([target.fits.log_ratios() for target in targets], axis=1))
    if "learning" in without:
        weights[:] = 1 / weights.shape[1]
    score = _Score(sources, [target.conditions() for target in targets], weights, odds, without)
    null = for_each_target(score.null, study.targets, n_jobs=n_jobs)
    scores = np.array([score.real(t, targets[t]) for t in study.targets])
    p = pooled_p(scores, np.concatenate(null))

    confirmation, links = Confirmation(columns, centred_trials=prepared.centred_trials), {}
    cycle_free = None
    if prepared is not cleaned:
        cycle_free = estimator.bind(Columns(cleaned.series, recording.lengths, order, columns.reach))
    for t, node in np.argwhere(q_values(p) <= fdr).tolist():
        link = links[t, node] = _confirmed(job.model, confirmation, t, targets[t], node, p[t, node])
        holds = not cycle_free or _outlasts_cycles(
            cycle_free.given(t, targets[t].conditions(node)), link, t in cleaned.acted["cycles"]
        )
        p[t, node] = link.p if holds else 1
    q = q_values(p)
    findings = [Finding(t, scores[t], [], targets[t].parts, targets[t].trace) for t in study.targets]
    for t, node in np.argwhere(q <= fdr).tolist():
        findings[t].links.append(links[t, node]._replace(q=q[t, node]))

    errors = np.array([diagnose.leftover(columns, t, targets[t].conditions(), False) for t in study.targets])
    untested = np.isnan(scores).sum() - len(names)
    notes = diagnose.same_time(errors, names) + diagnose.nonlinear(errors, study.targets, columns, names)
    notes += [f"Gaps leave {untested:,} pairs too few samples to be tested."] if untested else []
    settings = {
        "method": "odp",
        **estimators.describe(estimator),
        "order": order,
        "fdr": fdr,
        "without": without,
        "link_share": odds / (1 + odds),
        "weights": weights.mean(axis=0),
        "safeguards": {name: [names[node] for node in nodes] for name, nodes in prepared.acted.items()},
        "rng": seed,
    }
    return study.network(columns, findings, settings, notes)


def _refuse_large(samples: int, nodes: int, order: int, copies: int) -> None:
    remedy = "odp is for short records: use infer."
    if (work := nodes**2 * samples * order) > MOST_WORK:
        raise ValueError(
            f"nodes² × samples × order is {work:.2g}, past the limit of {MOST_WORK:.0g}. {remedy}"
        )
    checks.fits_in_memory("The bootstrap", copies * nodes * (8.0 * samples + 12 * nodes), remedy)


def _leave_doubtful_cycles(recording: Recording, prepared: Prepared) -> Prepared:
    """In a short record an oscillator can pass for a cycle of the clock. Subtracting that from every node
    hides true links and makes false ones, so a cycle that few nodes show is left in."""
    few = max(1, len(recording.names) / 10)
    doubtful = "cycles" in prepared.acted and all(len(nodes) <= few for nodes in prepared.acted.values())
    if not doubtful or len(recording.values) >= SHORT_RECORD:
        return prepared
    every = np.ones(len(recording.names), bool)
    series, acted = tame(recording.values.T, every, every)
    series -= np.nanmean(series, axis=1, keepdims=True)
    orders = own_orders(autoregressions(series, recording.lengths, own_reach(recording.lengths)))
    acted = {name: nodes for name, nodes in acted.items() if nodes}
    return prepared._replace(series=series, own_orders=orders, free_share=1.0, acted=acted)


def _outlasts_cycles(cycle_free: Any, link: Link, into_cycle: bool) -> bool:
    """A link into a node that shows a cycle is the most suspect, so it must lose none of its strength."""
    level = np.clip(link.p, 1e-12, WITHOUT_CYCLES) if into_cycle else WITHOUT_CYCLES
    return bool(passes(cycle_free.log_p(np.array([[link.column]]))[0], level))


@dataclass
class _Target:
    past: list[int]
    selected: dict[int, list[int]]  # the search's columns, by node
    fits: Fits  # of each node, given the other selected nodes
    absent: dict[int, Fits]  # for each selected node, the fits of all nodes in its absence
    parts: tuple[float, float, float, float]
    trace: list[Step]

    def conditions(self, but: int = -1) -> list[int]:
        return self.past + [column for node, lags in self.selected.items() if node != but for column in lags]


@dataclass
class _Fit:
    """The first job for each target: choose its conditions, and fit every source given them."""

    model: Model
    sources: Sources
    histories: np.ndarray
    searching: bool

    def __call__(self, t: int) -> _Target:
        columns = self.sources.columns
        past = columns.lags([t], 1, self.histories[t]).tolist()
        candidates = columns.lags(np.delete(np.arange(columns.nodes), t), 1, columns.max_lag)
        search = Search(self.model, t, past, candidates, analytic, lambda tests: SEARCH_LEVEL / tests)
        if self.searching:
            search.run(prune=True)
        selected: dict[int, list[int]] = {}
        for column in search.selected:
            selected.setdefault(columns.node(column), []).append(column)
        fits = self.sources.fit(t, past + search.selected)
        target = _Target(past, selected, fits, {}, decomposition(search, columns), search.trace)
        earlier = past
        for node, lags in selected.items():
            weakest = target.absent[node] = self.sources.fit(t, target.conditions(node))
            # Later sources were chosen to complement this one, which flatters it. So it must also do without.
            if earlier != target.conditions(node):
                weakest = min(weakest, self.sources.fit(t, earlier), key=lambda fit: fit.chi_square[node])
            for ours, theirs in zip(fits, weakest):
                ours[..., node] = theirs[..., node]
            earlier = earlier + lags
        return target


@dataclass
class _Score:
    """Turns fits into scores, by one rule for the real sources and their copies."""

    sources: Sources
    conditions: list[list[int]]
    weights: np.ndarray
    odds: float
    without: list[str]

    def of(self, t: int, fits: Fits) -> np.ndarray:
        if "kinds" in self.without:
            return fits.chi_square / 2
        return log_total(fits.log_ratios(), self.weights[t])

    def null(self, t: int) -> np.ndarray:
        return self.of(t, self.sources.fit(t, self.conditions[t], copies=True)).astype(np.float32)

    def real(self, t: int, target: _Target) -> np.ndarray:
        """The search can select a node that only mimics the true source, which no bootstrap copy does.

        So "not a source" includes "some other node is": both sides of the ratio are multiplied by
        1 + odds × Σ ratio over the unselected nodes, with the source present above and absent below.
        """
        scores = self.of(t, target.fits)
        others = ~np.isnan(scores)
        others[list(target.selected)] = False

        def rivals(scores: np.ndarray) -> float:
            return np.logaddexp.reduce(np.log(self.odds) + scores[others], initial=0)

        if "rivals" not in self.without:
            for node, fits in target.absent.items():
                absent = self.of(t, fits)
                scores[node] = min(scores[node], absent[node] + rivals(scores) - rivals(absent))
        return scores


def _confirmed(model: Model, confirm: Confirmation, t: int, target: _Target, node: int, p: float) -> Link:
    """A pair's strongest lag. Bootstrap copies miss what trials have in common, so with several trials
    the lag takes `infer`'s confirming tests, and the pair's z-score shrinks as much as the lag's does."""
    lag = 1 + int(target.absent.get(node, target.fits).z_square[:, node].argmax())
    column = confirm.columns.at(node, lag)
    conditions = target.conditions(node)
    round_: Any = model.given(t, conditions)
    if len(confirm.columns.lengths) > 1:
        before = round_.log_p(np.array([[column]]))[0]
        after, _ = confirm(t, conditions, column, before)
        z = special.ndtri_exp(np.minimum([before, after], -1e-9) - np.log(2))
        p = np.exp(deflate(np.log(max(p, 1e-300)), (z[0] / z[1]) ** 2))
    return measured(round_, column, p)
