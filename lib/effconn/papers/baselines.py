"""The three methods that Lizier and Rubinov compare theirs with."""

from numbers import Real

import numpy as np

from effconn import cautions, estimators
from effconn._util import checks
from effconn._util.wording import number_of
from effconn.data.recording import Data
from effconn.estimators import Discrete, Estimator
from effconn.estimators.discrete import require_discrete
from effconn.estimators.gaussian import GaussianRound
from effconn.linear.exact import redundant
from effconn.network import Network
from effconn.papers import notes
from effconn.papers.findings import Finding, Link, effects_on, measured
from effconn.papers.greedy import TransferTests
from effconn.papers.study import Study
from effconn.running import for_each_target
from effconn.significance import TIE, Question, Surrogate, Surrogates, passes


def apparent(
    data: Data,
    *,
    alpha: float,
    history: int,
    max_lag: int = 1,
    surrogate: Surrogate = "shuffle",
    estimator: str | Estimator = "auto",
    rng: checks.Seed = 0,
    n_jobs: int | None = None,
) -> Network:
    """Report each Y → X whose apparent transfer entropy, I(y(t - lag); x(t) | X's past), is significant.

    It ignores every other node, so it reports indirect links and misses joint ones. Scores are in bits,
    and the options are those of `greedy`. For your own data, use `infer`.

    Example:
        >>> series = np.random.default_rng(0).normal(size=(500, 3))
        >>> series[1:, 1] += series[:-1, 0]
        >>> series[1:, 2] += series[:-1, 1]
        >>> links = ec.apparent(series, alpha=0.001, history=1, max_lag=2).links
        >>> sorted(links.source + " → " + links.target)
        ['0 → 1', '0 → 2', '1 → 2']

    References:
        Schreiber (2000), doi:10.1103/PhysRevLett.85.461
        Lizier and Rubinov (2012), MPI MiS preprint 25/2012, section III
    """
    tests = TransferTests(study := Study(data), alpha, history, max_lag, surrogate, estimator, rng)
    return _test_each("apparent", study, tests, n_jobs)


def complete(
    data: Data,
    *,
    alpha: float,
    history: int,
    max_lag: int = 1,
    surrogate: Surrogate = "shuffle",
    estimator: str | Estimator = "auto",
    rng: checks.Seed = 0,
    n_jobs: int | None = None,
) -> Network:
    """Report each Y → X whose I(y(t - lag); x(t) | X's past, all the other nodes and lags) is significant.

    Counting needs far more samples than those conditions have states, so on discrete data this finds
    nothing beyond a few nodes. A source that is a linear combination of the conditions has a NaN score and a
    note, unless states are counted. Scores are in bits, and the options are those of `greedy`.

    Example:
        >>> series = np.random.default_rng(0).normal(size=(500, 3))
        >>> series[1:, 1] += series[:-1, 0]
        >>> series[1:, 2] += series[:-1, 1]
        >>> links = ec.complete(series, alpha=0.001, history=1, max_lag=2).links
        >>> sorted(links.source + " → " + links.target)
        ['0 → 1', '1 → 2']

    References:
        Lizier, Prokopenko and Zomaya (2008), doi:10.1103/PhysRevE.77.026110
        Lizier and Rubinov (2012), MPI MiS preprint 25/2012, section III
    """
    tests = TransferTests(study := Study(data), alpha, history, max_lag, surrogate, estimator, rng)
    return _test_each("complete", study, tests, n_jobs)


def _test_each(method: str, study: Study, tests: TransferTests, n_jobs: int | None) -> Network:
    model, columns, history, alpha = tests.model, tests.columns, tests.history, tests.alpha
    is_complete = method == "complete"
    checks_sums = is_complete and not estimators.needs_of(tests.estimator, study.recording).states
    dependent, spare = redundant(study.recording.values.T) if checks_sums else ([], [])

    def find(target: int) -> tuple[Finding, np.ndarray]:
        """The finding, and whether each other source has a lag which the conditions already hold."""
        past, candidates, test = tests.of(target)
        scores, links, is_repeated = np.full(columns.nodes, np.nan), [], np.zeros(columns.nodes, bool)
        testable = candidates[~np.isin(columns.node(candidates), dependent)]
        # Apparent TE asks one question about all the candidates, and complete TE one about each.
        for asked in testable[:, None] if is_complete else [testable]:
            conditions = past + np.setdiff1d(candidates, asked).tolist()
            question = Question(target, conditions, round_ := model.given(target, conditions))
            if isinstance(round_, GaussianRound):
                fits = round_.fit(asked[:, None])
                is_repeated[columns.node(asked[(fits.added == 0) & (fits.free > 1)])] = True
                asked = asked[(fits.added > 0) & (fits.free > 1)]
            bits, samples = round_.bits(groups := asked[:, None])
            np.fmax.at(scores, columns.node(asked), bits)
            if isinstance(test, Surrogates):
                log_p = np.log(test.each(question, groups, bits, alpha))
            else:
                alone = zip(groups[:, None], bits[:, None], samples[:, None])
                log_p = np.array([next(test(question, *one, alpha))[1] for one in alone])
            links += [
                Link(columns.node(column), columns.lag(column), *measured(round_, column), np.exp(own))
                for column, own in zip(asked, log_p)
                if passes(own, alpha)
            ]
        effects = effects_on(model, columns, target, past, candidates.tolist() * is_complete, columns.max_lag)
        return Finding(target, scores, links, effects=effects), is_repeated

    findings, repeats = zip(*for_each_target(find, study.targets, n_jobs=n_jobs))
    caveats = [cautions.dependent(study.recording.names, dependent, spare)] if dependent else []
    caveats += notes.repeated_lags(study, is_repeated := np.any(repeats, axis=0))
    untested = np.isnan([finding.scores for finding in findings]) & ~is_repeated
    untested[:, dependent] = False
    if pairs := untested.sum() - untested.trace():
        caveats.append(
            f"{number_of(pairs, 'pair')} had too few complete samples to be tested. Use fewer nodes or lags, "
            "or use infer."
        )
    caveats += notes.on_bits(study, model, findings, history, "all" if is_complete else "none")
    return study.network(findings, {"method": method, **tests.settings}, caveats)


def mdl(data: Data, *, gamma: float, estimator: str | Discrete = "auto") -> Network:
    """Threshold the lag-1 mutual informations where the data's description is shortest.

    The length in bits is Γ × (names and tables) + Σ N H(X | its sources). A source's name takes
    log₂(nodes) bits, and each free entry of a target's table, a count, takes log₂ N. A larger `gamma`
    gives fewer links. Scores are mutual informations in bits, and self-links can be found.

    This reconstructs Zhao, Serpedin and Dougherty (2006) from Lizier and Rubinov's summary of it.

    Example:
        >>> y = np.random.default_rng(0).integers(2, size=1000)
        >>> data = {"y": y, "x": np.roll(y, 1)}
        >>> links = ec.mdl(data, gamma=0.4).links
        >>> sorted(links.source + " → " + links.target)
        ['y → x']

    References:
        Zhao, Serpedin and Dougherty (2006), doi:10.1093/bioinformatics/btl364
        Lizier and Rubinov (2012), MPI MiS preprint 25/2012, section V
    """
    if not isinstance(gamma, Real) or not 0 < float(gamma) < np.inf:
        raise ValueError(f"gamma must be a positive number, such as 0.4, not {gamma!r}.")
    study = Study(data)
    chosen = require_discrete(estimators.choose(estimator, study.recording), "mdl")
    columns = study.columns(1)
    model = chosen.bind(columns)
    nodes, samples = columns.nodes, len(columns.rows)
    candidates = columns.lags(range(nodes), 1, 1)
    rounds = [model.given(target, []) for target in study.targets]
    information = np.array([round_.bits(candidates[:, None])[0] for round_ in rounds])  # [target, source]

    # Lower the threshold past each link in turn. A length is less that of the network with no links.
    order = np.argsort(-information, axis=None, kind="stable")
    sources: list[list[int]] = [[] for _ in rounds]
    of_targets, lengths = np.zeros(nodes), [0.0]
    for link, margin in zip(order, -np.diff(information.flat[order], append=-1)):
        target, source = divmod(link, nodes)
        (own := sources[target]).append(source)
        entries = (model.alphabets[own].prod(dtype=float) - 1) * (model.alphabets[target] - 1)
        described = gamma * (len(own) * np.log2(nodes) + entries * np.log2(samples))
        if described > samples * np.log2(model.alphabets).sum():  # One table is longer than all the data.
            break
        (bits,), (used,) = rounds[target].bits(candidates[None, own])
        of_targets[target] = described - used * bits
        lengths.append(of_targets.sum() if margin >= TIE else np.inf)  # A threshold can't split a tie.

    findings = list(map(Finding, study.targets, information))
    for target, source in zip(*divmod(order[: np.argmin(lengths)], nodes)):
        findings[target].links.append(Link(source, 1, *measured(rounds[target], candidates[source])))
    settings = {"method": "mdl", **estimators.describe(chosen), "max_lag": 1, "history": 0, "gamma": gamma}
    return study.network(findings, settings, notes.on_bits(study, model, findings, 0, "none"))
