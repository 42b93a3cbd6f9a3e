"""How a target is computed from its sources."""

from dataclasses import replace
from itertools import product
from typing import Any, cast

import numpy as np
import pandas as pd

from effconn import estimators
from effconn.analysis.network_var import refitted
from effconn.analysis.terms import label, lags_of
from effconn.data.names import Name
from effconn.data.recording import Data, Recording
from effconn.data.when import saved_mask
from effconn.estimators import Discrete, Estimator, Gaussian
from effconn.inference.evidence import tested
from effconn.inference.fits import Claim, Fit
from effconn.inference.regressions import regressions
from effconn.linear.scaling import standardised
from effconn.linear.slopes import Regression, Table
from effconn.measures import Aligned, LaggedName, LaggedNames, as_terms, own_past
from effconn.network import Network

NO_PART = 1e-3  # a standardised term's weight in a combination of terms, under which it is rounding


def explain(
    data: Data,
    target: Name,
    sources: Network | LaggedNames,
    *,
    history: int | None = None,
    estimator: str | Estimator | None = None,
) -> pd.DataFrame:
    """A target's dynamics in terms of its sources.

    For discrete data, p(x(t) | sources): a row for each state of the sources that occurs, a column for
    each value of the target, and `samples`. Otherwise the regression x(t) = c + Σ b·term: a row for each
    term, with its `coefficient` (target's units per term's unit) and `standard error`, which is infinite
    for a term that is constant or a combination of the others. The last of such a combination has the
    coefficient 0. Among numbers, each word but a node's first is a term, and a target of words has a
    regression for each.

    `sources` is names and (name, lag) pairs, or a Network, whose links, own past, bins and `when` are used.
    `history` sets the number of the target's own lags. For a network from `infer`, the regression is the one
    behind `network.effects`: net of the trends and cycles that it allowed for, with its logs, weights and
    robust errors. The factors of a product are then measured from their means, and so are any conditions
    that are not shown.

    Example:
        >>> series = np.random.default_rng(0).normal(size=(2000, 2))
        >>> series[1:, 1] += 0.5 * series[:-1, 0]
        >>> ec.explain(series, 1, [(0, 1)]).loc["0(t-1)"].round(1).to_dict()
        {'coefficient': 0.5, 'standard error': 0.0}
    """
    target, settings = str(target), {}
    if isinstance(network := sources, Network):
        settings = network.settings
        sources = network.links.query("target == @target").set_index(["source", "lag"]).index
        if settings.get("estimator") in ("discrete", "poisson"):
            estimator = estimator or Discrete(**settings.get("estimator_options", {}))
        estimator = estimator or "gaussian"
    past = own_past(target, settings.get("history", settings.get("order", 0)) if history is None else history)
    if history is None:
        past += product([target], settings.get("own_past", {}).get(target, ()))
    terms = list(dict.fromkeys(past + as_terms(sources, 1)))
    needed = list(dict.fromkeys([target, *dict(terms)]))
    if settings.get("method") in ("infer", "group") and estimator in ("gaussian", Gaussian()) and terms:
        fits = refitted(data, cast(Network, network), needed, None)
        node = fits[0].design.data.study.recording.index(target)
        return _joined([_as_inferred(fit, terms, history is None) for fit in fits if fit.node == node])

    recording = Recording.of(data, only=needed)
    chosen = estimators.choose(estimator or "auto", recording, takes_words=True)
    series: Any = recording.values.T
    if is_counted := isinstance(chosen, Discrete):
        series = [chosen.states(own) if chosen.cuts(own) else own for own in series]
    numbers = recording.with_values(np.transpose(series), needed, {})
    aligned = Aligned(numbers, target, terms, chosen, saved_mask(settings, len(recording.values)))
    outcome, *inputs = (
        _named(values, recording.symbols.get(name), f"{name}(t{-lag or ''})")
        for values, (name, lag) in zip(aligned.columns.take([0, *aligned.ids]), [(target, 0), *terms])
    )
    if is_counted:
        counts = pd.crosstab(inputs or pd.Series("always", outcome.index, name="when"), outcome)
        return counts.div(counts.sum(axis=1), axis=0).assign(samples=counts.sum(axis=1))
    numeric = [x for own in inputs for x in _numbers(own, 1)]
    return _joined([_plain([*numeric, y]) for y in _numbers(outcome, 0)])


def _as_inferred(fit: Fit, lagged: list[LaggedName], keeps_past: bool) -> pd.DataFrame:
    """The regression on these terms and the fit's others of the same nodes."""
    design, table, data = fit.design, fit.design.terms, fit.design.data
    shown = [term for name, lag in lagged for term in lags_of(design, name, [lag])]
    used = [term for term in fit.background + fit.chosen if keeps_past or table.node[term] != fit.node]
    nodes = {fit.node, *table.node[shown]}
    # Each word but a node's first is shown already. If the recording was thinned, some lags are one term.
    shown += [
        term
        for term in used
        if {table.node[term], table.partner[term]} <= nodes
        and (table.factor[term] >= 0 or np.isfinite(data.unit[table.reading[term]]))
    ]
    shown = list(dict.fromkeys(shown))
    terms, ends = list(dict.fromkeys(shown + used)), [*shown, fit.target]
    rows = replace(fit, chosen=terms).rows
    reading, factor = table.reading[ends], table.factor[ends]
    # As for the network's effects, a variance is widened by the largest factor among its term's tests.
    claims = [Claim(term, tuple(other for other in terms if other != term), 0, 0) for term in shown]
    inflation = np.ones(len(table.lag))
    for claim, *_ in tested(design, fit.target, claims + fit.claims, rows):
        inflation[claim.term] = max(inflation[claim.term], claim.variance)
    return _in_units(
        regressions(design, fit.target, [terms], rows),
        data.spread[reading] * np.r_[data.spread, 1][factor],
        # A product's factors are about their means, and a plain term is about its own origin.
        np.nanmean(data.series[reading], axis=1) * (factor < 0),
        [label(design, term) for term in ends],
        [1, *inflation[shown]],
    )


def _plain(columns: list[pd.Series]) -> pd.DataFrame:
    """The last on a constant and the others, by least squares."""
    x, scales = standardised(values := np.array(columns, float))
    table = Table.of(np.insert(x, 0, 1, axis=0))
    fitted = Regression(table, np.arange(len(x))[None], table.samples)
    described = _in_units(fitted, scales, values.mean(axis=1), [column.name for column in columns])
    # A term that is a combination of earlier ones leaves those undetermined too.
    combinations = fitted.inverse[0].T @ fitted.inverse[0] @ table.gram[:-1, :-1]
    described.loc[np.sum(abs(combinations) > NO_PART, axis=1) > 1, "standard error"] = np.inf
    return described


def _in_units(
    fitted: Regression, scales: np.ndarray, origins: np.ndarray, labels: list, inflation: Any = 1
) -> pd.DataFrame:
    """A regression's constant and first standardised terms, under the target's name, which comes last."""
    (left,), shown = fitted.residuals, slice(len(scales))
    *terms, target = labels
    sizes = np.r_[1, np.where(scales, scales, 1)[:-1]]  # A constant term has no slope to scale.
    sums = np.eye(len(sizes))
    sums[0, 1:] = -origins[:-1] / sizes[1:]
    slopes = sums @ np.nan_to_num(fitted.slopes[0, shown])
    sums *= np.sqrt(inflation)
    variances = np.vecdot(sums @ fitted.covariance[0, shown, shown], sums)
    errors = np.where(variances > 0, np.sqrt(abs(variances) * (left @ left)), np.inf)
    table = pd.DataFrame({"coefficient": slopes, "standard error": errors}, ["constant", *terms])
    table = table.mul(scales[-1] / sizes, axis=0).rename_axis(index="term", columns=target)
    table.iloc[0, 0] += origins[-1]
    return table


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """The tables of a target's readings."""
    return pd.concat({own.columns.name: own for own in tables}, names=["target"]) if tables[1:] else tables[0]


def _named(values: np.ndarray, words: tuple[str, ...] | None, name: str) -> pd.Series:
    values = values if any(values % 1) else values.astype(int)
    return pd.Series(np.take(words, values) if words else values, name=name)


def _numbers(column: pd.Series, first: int) -> list[pd.Series]:
    """The column; or whether it is the later of two words; or, for more, each word from the `first` on."""
    if column.dtype.kind in "if":
        return [column]
    if len(words := sorted(set(column))) <= 2:
        return [column == words[-1]]
    return [column.eq(word).rename(f"[{column.name} = {word}]") for word in words[first:]]
