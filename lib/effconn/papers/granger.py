"""Granger causality as published: pairwise, conditional (Geweke) and partial (Guo et al.)."""

import numpy as np
from scipy import special

from effconn import estimators
from effconn._util import checks
from effconn.data.recording import Data
from effconn.estimators.gaussian import GaussianModel
from effconn.estimators.protocol import Effects
from effconn.network import Network
from effconn.papers import notes
from effconn.papers.f_tests import FEWEST_FREE, FTests, pairwise, refuse_few
from effconn.papers.findings import Finding, Link
from effconn.papers.study import Study
from effconn.significance import q_values


def granger(data: Data, *, order: int, kind: str, alpha: float, rng: checks.Seed = 0) -> Network:
    """Test whether `order` lags of each source improve a linear prediction of each target.

    Scores are F = (RSS₀ - RSS₁) / order ÷ (RSS₁ / spare samples), from the squared errors without and with
    the source. A link's `bits` and `p` are for all its lags together, and its `lag` is the strongest one.
    There are no safeguards: for your own data, use `infer` or `odp`.

    A source that is a linear combination of the conditions has a NaN score and a note. Rows with a gap are
    left out. But where that would cost a "conditional" test half of its spare samples, only gaps in the
    target and its own lags cost a row, and the others are filled by regression on the lags that are present.

    Args:
        order: The number of lags of every node, in samples.
        kind: What both regressions hold besides a constant and the target's lags. "pairwise": nothing.
            "conditional": the other nodes' lags. "partial": their present values too, which stand in for
            hidden common inputs. Its p-values come from rotating the source, and the others' from F.
        alpha: The level of each test. A link's `q` is corrected for all of them.

    Example:
        >>> series = np.random.default_rng(0).normal(size=(500, 3))
        >>> series[2:, 1] += 0.5 * series[:-2, 0]
        >>> ec.granger(series, order=2, kind="conditional", alpha=0.001).links[["source", "target", "lag"]]
          source target  lag
        0      0      1    2

    References:
        Granger (1969), doi:10.2307/1912791
        Geweke (1984), doi:10.1080/01621459.1984.10477110
        Guo, Seth, Kendrick, Zhou and Feng (2008), Journal of Neuroscience Methods 172, 79-93
    """
    checks.whole("order", order)
    checks.one_of("kind", kind, ["pairwise", "conditional", "partial"])
    checks.probability("alpha", alpha)
    study, seed = Study(data), checks.seed_of(rng)
    estimator = estimators.choose("gaussian", study.recording)
    columns = study.columns(order)
    nodes = columns.nodes
    terms = 1 + (2 if kind == "pairwise" else nodes) * order + (nodes - 2) * (kind == "partial")
    if kind == "pairwise":
        model = GaussianModel(columns)
        tests, dependent, caveats = pairwise(model), list[int](), list[str]()
    else:
        from effconn.papers.conditional import given_the_others

        model, tests, dependent, caveats = given_the_others(study, columns, terms, kind, alpha, seed)
    np.fill_diagonal(tests.samples, 0)
    refuse_few(int(tests.samples.max()), terms)
    enough = tests.samples >= terms + FEWEST_FREE
    if untested := nodes * (nodes - 1) - enough.sum():
        caveats.append(f"Gaps leave {untested:,} pairs too few samples to be tested.")
    enough[dependent] = False
    caveats += notes.repeated_lags(study, (enough & (tests.added < order)).any(axis=1))
    if kind == "partial":  # The other dependent nodes' present values leave nothing of such a target.
        enough[:, dependent] = False
    findings = _findings(FTests(*np.where(enough & (tests.added > 0), tests, np.nan)), model, alpha)
    settings = {"method": "granger", **estimators.describe(estimator), "order": order, "kind": kind}
    caveats += notes.on_bits(study, model, findings, order)
    return study.network(findings, settings | {"alpha": alpha, "rng": seed}, caveats)


def _findings(tests: FTests, model: GaussianModel, alpha: float) -> list[Finding]:
    """From tests that are NaN for an untested pair."""
    samples, added, free, unexplained, rss, total, variance, lag, sign, p = tests
    f = (1 / unexplained - 1) * free / added
    p = np.where(np.isnan(p), special.fdtrc(added, free, f), p)
    units = np.where(added == model.columns.max_lag, model.scale / model.scale[:, None], np.nan)
    effects = Effects(total, np.sqrt(variance * rss / free)).times(units)
    findings = [Finding(t, scores, effects=effects.at(np.s_[:, t])) for t, scores in enumerate(f.T)]
    figures = np.dstack([lag, -np.log2(unexplained) / 2, samples, sign, p, q_values(p)])
    for source, target in np.argwhere(p <= alpha * (1 + 1e-12)):
        findings[target].links.append(Link(source, *figures[source, target]))
    return findings
