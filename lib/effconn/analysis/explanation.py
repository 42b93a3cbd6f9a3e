"""How a target is computed from its sources."""

from dataclasses import replace

import numpy as np
import pandas as pd

from effconn import estimators
from effconn.analysis import design
from effconn.analysis.network_var import recording_of, refitted
from effconn.data.names import Name
from effconn.data.recording import Data, Recording
from effconn.data.when import saved_mask
from effconn.estimators import Discrete, Estimator
from effconn.inference.angles import refuse_angles
from effconn.inference.evidence import inflations, regressions
from effconn.inference.selection import Fit
from effconn.linear.cholesky import whitening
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
    robust errors. The factors of a product are then measured from their means.

    Example:
        >>> series = np.random.default_rng(0).normal(size=(2000, 2))
        >>> series[1:, 1] += 0.5 * series[:-1, 0]
        >>> ec.explain(series, 1, [(0, 1)]).loc["0(t-1)"].round(1).to_dict()
        {'coefficient': 0.5, 'standard error': 0.0}
    """
    target = str(target)
    past, settings = own_past(target, history or 0), {}
    if isinstance(sources, Network):
        settings, links = sources.settings, sources.links
        into = links[links.target == target]
        terms = list(zip(into.source, into.lag.tolist()))
        if history is None and "own_past" in settings:
            past = [(target, lag) for lag in settings["own_past"].get(target, [])]
        elif history is None:
            past = own_past(target, settings.get("history", settings.get("order", 0)))
        if estimator is None:
            counted = settings.get("estimator") in ("discrete", "poisson")
            estimator = Discrete(**settings.get("estimator_options", {})) if counted else "gaussian"
    else:
        terms = as_terms(sources, 1)
    terms = list(dict.fromkeys(past + terms))
    refuse_angles(settings, needed := list(dict.fromkeys([target, *dict(terms)])))
    if isinstance(sources, Network) and settings.get("method") in ("infer", "group") and terms:
        recording = recording_of(data, sources)
        if not isinstance(estimators.choose(estimator or "auto", recording, takes_words=True), Discrete):
            covariates = [name for name in settings["covariates"] if name in recording.names]
            fits = refitted(recording, sources, needed, covariates)
            node = fits[0].design.data.study.recording.index(target)
            return _joined(
                [_as_inferred(fit, terms, history is None) for fit in fits if fit.node == node], target
            )

    recording = Recording.of(data, only=needed)
    chosen = estimators.choose(estimator or "auto", recording, takes_words=True)
    numbers = recording.with_values(recording.values, recording.names, {})
    aligned = Aligned(numbers, target, terms, chosen, saved_mask(settings, len(recording.values)))
    columns, labels = aligned.columns, [f"{target}(t)", *(f"{name}(t-{lag})" for name, lag in terms)]
    if isinstance(chosen, Discrete):
        columns = columns.holding(
            np.array([chosen.states(x) if chosen.cuts(x) else x for x in columns.series])
        )
    rows = zip(columns.take([aligned.target, *aligned.ids]), [target, *(name for name, _ in terms)], labels)
    outcome, *inputs = (_named(values, recording.symbols.get(name), label) for values, name, label in rows)
    if isinstance(chosen, Discrete):
        counts = pd.crosstab(inputs or pd.Series("always", outcome.index, name="when"), outcome)
        return counts.div(counts.sum(axis=1), axis=0).assign(samples=counts.sum(axis=1))
    numeric = {label: x for own in inputs for label, x in _numbers(own, 1).items()}
    tables = [
        _regression(np.array([y, *numeric.values()], float), list(numeric)).rename_axis(columns=label)
        for label, y in _numbers(outcome, 0).items()
    ]
    return _joined(tables, target)


def _as_inferred(fit: Fit, lagged: list[LaggedName], keeps_past: bool) -> pd.DataFrame:
    """The regression on these terms and the fit's products of them, given the fit's other terms."""
    own, table, data = fit.design, fit.design.terms, fit.design.data
    nodes = {fit.node, *(data.study.recording.index(name) for name, _ in lagged)}
    shown = [term for name, lag in lagged for term in design.lags_of(own, name, np.array([lag]))]
    used = [t for t in fit.background + fit.chosen if keeps_past or table.node[t] != fit.node]
    is_further = (table.factor >= 0) | ~np.isin(table.reading, data.predicted)
    shown += [t for t in used if is_further[t] and {table.node[t], table.partner[t]} <= nodes]
    shown, terms = list(dict.fromkeys(shown)), list(dict.fromkeys(shown + used))
    rows = replace(fit, chosen=terms).rows
    weights, values, left, free = regressions(own, fit.target, terms, rows)(terms).slopes(-len(terms))

    # A product's factors are about their means, and a plain term is about its own origin.
    spread, (reading, factor) = np.r_[data.spread, 1], (column[shown] for column in table[:2])
    scales, origins = spread[reading] * spread[factor], np.nanmean(data.series, axis=1)
    means = own.values(shown, rows).mean(axis=1) * scales + origins[reading] * (factor < 0)
    weights = np.nan_to_num(weights[: len(shown)]) * spread[fit.target] / scales[:, None]
    weights = np.vstack([-means @ weights, weights])
    squares = np.vecdot(weights, weights) * inflations(weights, left[None], data.safeguards).prod(axis=0)
    squares[0] += spread[fit.target] ** 2 / len(rows)
    slopes = weights @ values
    slopes[0] += own.values([fit.target], rows).mean() * spread[fit.target] + origins[fit.target]
    errors = np.where(squares > 0, np.sqrt(squares * (left @ left) / max(free, 1)), np.inf)
    found = _table(slopes, errors, [design.label(own, term) for term in shown])
    return found.rename_axis(columns=design.label(own, fit.target))


def _joined(tables: list[pd.DataFrame], target: str) -> pd.DataFrame:
    """The tables of a target's readings, each with its name above the columns, unless that says nothing."""
    if len(tables) > 1:
        return pd.concat({table.columns.name: table for table in tables}, names=["target"])
    return tables[0].rename_axis(columns=None) if tables[0].columns.name == f"{target}(t)" else tables[0]


def _named(values: np.ndarray, words: tuple[str, ...] | None, label: str) -> pd.Series:
    if words:
        return pd.Series(np.array(words)[values.astype(int)], name=label)
    return pd.Series(values.astype(int) if (values == np.rint(values)).all() else values, name=label)


def _numbers(column: pd.Series, first: int) -> dict[str, pd.Series]:
    """The column; or, for three words or more, whether it is each word from the `first` on."""
    if column.dtype.kind in "if":
        return {column.name: column}
    if len(words := sorted(set(column))) <= 2:
        return {column.name: column == words[-1]}
    return {f"[{column.name} = {word}]": column == word for word in words[first:]}


def _regression(values: np.ndarray, labels: list[str]) -> pd.DataFrame:
    """The first row on a constant and the others: b = (XᵀX)⁻¹ Xᵀy, with variance s² (XᵀX)⁻¹."""
    # Solved on centred and scaled values, so that units and offsets cost no precision.
    means, samples = values.mean(axis=1), values.shape[1]
    target, terms = values[0] - means[0], values[1:] - means[1:, None]
    scales = np.where(np.ptp(terms, axis=1) > 0, terms.std(axis=1), np.inf)[:, None]
    scaled = terms / scales
    units = whitening(scaled @ scaled.T, samples)
    weights, is_new = units.T @ (units @ scaled), units.diagonal() > 0
    # A term that is a combination of earlier ones leaves those undetermined too.
    is_aliased = ~is_new | (abs(weights @ scaled[~is_new].T) > NO_PART).any(axis=1)

    weights /= scales
    slopes = weights @ target
    residual = target - slopes @ terms
    deviation = np.sqrt(residual @ residual / (samples - 1 - is_new.sum()))
    errors = deviation * np.linalg.norm([1 / samples - means[1:] @ weights, *weights], axis=1)
    errors[1:][is_aliased] = np.inf
    return _table(np.r_[means[0] - means[1:] @ slopes, slopes], errors, labels)


def _table(coefficients: np.ndarray, errors: np.ndarray, labels: list[str]) -> pd.DataFrame:
    terms = pd.Index(["constant", *labels], name="term")
    return pd.DataFrame({"coefficient": coefficients, "standard error": errors}, terms)
