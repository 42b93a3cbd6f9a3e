"""Lizier and Rubinov's method as published."""

from functools import partial
from os import PathLike

import numpy as np

from effconn import estimators
from effconn._util import checks
from effconn.data.recording import Data
from effconn.estimators import Estimator
from effconn.network import Network
from effconn.papers import notes
from effconn.papers.findings import Finding, Link, decomposition, effects_on, measured
from effconn.papers.study import Study
from effconn.running import for_each_target, target_rng
from effconn.search import Search, check_groups, without
from effconn.significance import Surrogate, Test, make_test, surrogate_name


def greedy(
    data: Data,
    *,
    alpha: float,
    history: int,
    max_lag: int = 1,
    max_group: int = 1,
    prune: bool = False,
    kernighan_lin: bool = False,
    bonferroni: bool = False,
    surrogate: Surrogate = "shuffle",
    estimator: str | Estimator = "auto",
    rng: checks.Seed = 0,
    n_jobs: int | None = None,
    cache: str | PathLike[str] | None = None,
) -> Network:
    """For each target X, add the source Z with the most T(Z → X | selected) while that is significant.

    This is section IV of Lizier and Rubinov (2012), with no safeguards: for your own data, use `infer`.
    A link's `bits`, and every pair's score, is its transfer entropy given the target's other sources.
    Its `p` is from the last test that it passed, and is not corrected.

    Args:
        alpha: The level of each test.
        history: k, the number of the target's own lags to condition on. At 0, self-links can be found.
        max_lag: Each source is a candidate at lags 1 to `max_lag`, in samples.
        max_group: Step 5. When no single source passes, 2 tries pairs, 3 then triplets, and so on.
        prune: Step 6. Drop sources, one at a time, that are not significant given the others.
        kernighan_lin: Prune, then look for a better set by Kernighan-Lin passes.
        bonferroni: Divide `alpha` by the number of targets and by the candidates in the round.
        surrogate: The null: "shuffle", "rotate", "within", "analytic" or a function, as in `transfer_test`.

    Example:
        >>> y, z = np.random.default_rng(0).integers(2, size=(2, 1000))
        >>> data = {"y": y, "z": z, "x": np.roll(y ^ z, 1)}
        >>> links = ec.greedy(data, alpha=0.001, history=1, max_group=2).links
        >>> sorted(links.source + " → " + links.target)
        ['y → x', 'z → x']

    References:
        Lizier and Rubinov (2012), MPI MiS preprint 25/2012
        Kernighan and Lin (1970), doi:10.1002/j.1538-7305.1970.tb01770.x
    """
    checks.whole("max_group", max_group)
    switches = {"prune": prune, "kernighan_lin": kernighan_lin, "bonferroni": bonferroni}
    for name, switch in switches.items():
        if switch not in (True, False):
            raise ValueError(f"{name} must be True or False, not {switch!r}.")
    study = Study(data)
    tests = TransferTests(study, alpha, history, max_lag, surrogate, estimator, rng, max_group)
    job = partial(_search, tests, max_group, **switches)
    findings = for_each_target(job, study.targets, n_jobs=n_jobs, cache=cache)
    settings = {"method": "greedy", **tests.settings, "max_group": max_group, **switches}
    return study.network(findings, settings, notes.on_bits(study, tests.model, findings, history))


class TransferTests:
    """What `greedy` and its baselines share: their options, checked, and the estimator on the lagged data."""

    def __init__(
        self,
        study: Study,
        alpha: float,
        history: int,
        max_lag: int,
        surrogate: Surrogate,
        estimator: str | Estimator,
        rng: checks.Seed,
        max_group: int = 1,
    ) -> None:
        checks.probability("alpha", alpha)
        checks.whole("history", history, 0)
        self.alpha, self.history, self.surrogate, self.seed = alpha, history, surrogate, checks.seed_of(rng)
        self.estimator = estimator = estimators.choose(estimator, study.recording)
        self.columns = columns = study.columns(max_lag, history)
        check_groups((columns.nodes - bool(history)) * max_lag, max_group)
        self.model = estimator.bind(columns)
        self.settings = estimators.describe(estimator) | {
            "max_lag": max_lag,
            "alpha": alpha,
            "history": history,
            "surrogate": surrogate_name(surrogate),
            "rng": self.seed,
        }

    def of(self, target: int) -> tuple[list[int], np.ndarray, Test]:
        """Its past, its candidates and their test. With no `history`, its own lags are candidates too."""
        columns = self.columns
        sources = [node for node in range(columns.nodes) if node != target or not self.history]
        return (
            columns.lags([target], 1, self.history).tolist(),
            columns.lags(sources, 1, columns.max_lag),
            make_test(self.surrogate, self.estimator, columns, target_rng(self.seed, target)),
        )


def _search(
    tests: TransferTests, max_group: int, target: int, prune: bool, kernighan_lin: bool, bonferroni: bool
) -> Finding:
    def level(count: int) -> float:
        return tests.alpha / (count * columns.nodes) if bonferroni else tests.alpha

    def lagged(column: int) -> tuple[int, int]:
        return columns.node(column), columns.lag(column)

    model, columns = tests.model, tests.columns
    past, candidates, test = tests.of(target)
    search = Search(model, target, past, candidates, test, level).run(max_group, prune, kernighan_lin)
    selected = search.selected

    passed = [step for step in search.trace if step.move in ("add", "keep", "swap in")]
    p = {column: np.exp(step.log_p) for step in passed for column in step.group}
    scores, links = np.full(columns.nodes, np.nan), []
    if len(rest := without(candidates, search.selected)):
        np.fmax.at(scores, columns.node(rest), search.given(selected).round.bits(rest[:, None])[0])
    for column in selected:
        node, lag = lagged(column)
        link = Link(node, lag, *measured(search.given({*selected} - {column}).round, column), p[column])
        scores[node] = np.fmax(scores[node], link.bits)
        links.append(link)
    own = [column for column in selected if columns.node(column) == target]
    parts = decomposition(model, target, past + own, [column for column in selected if column not in own])
    trace = [step._replace(group=tuple(map(lagged, step.group))) for step in search.trace]
    return Finding(
        target, scores, links, parts, trace, [], effects_on(model, columns, target, past, selected, 1)
    )
