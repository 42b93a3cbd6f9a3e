"""How a target is computed from its sources."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from effconn import estimators
from effconn.analysis import design
from effconn.analysis.autoregression import refuse_angles
from effconn.analysis.network_var import recording_of, refitted
from effconn.data.names import Name
from effconn.data.recording import Data, Recording
from effconn.data.when import saved_mask
from effconn.estimators import Discrete, Estimator
from effconn.inference.evidence import inflations, regressions
from effconn.inference.selection import Fit
from effconn.linear.scaling import standardised
from effconn.linear.slopes import Regression, Slopes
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
    return _joined([_plain(numeric | {label: y}) for label, y in _numbers(outcome, 0).items()], target)


def _as_inferred(fit: Fit, lagged: list[LaggedName], keeps_past: bool) -> pd.DataFrame:
    """The regression on these terms and the fit's others of the same nodes, given all the rest."""
    own, table, data = fit.design, fit.design.terms, fit.design.data
    nodes = {fit.node, *(data.study.recording.index(name) for name, _ in lagged)}
    shown = [term for name, lag in lagged for term in design.lags_of(own, name, np.array([lag]))]
    used = [t for t in fit.background + fit.chosen if keeps_past or table.node[t] != fit.node]
    is_word = np.isnan(data.unit[table.reading % len(data.unit)]) & (table.factor < 0)
    shown += [t for t in used if not is_word[t] and {table.node[t], table.partner[t]} <= nodes]
    shown, terms = list(dict.fromkeys(shown)), list(dict.fromkeys(shown + used))
    rows = replace(fit, chosen=terms).rows
    fitted = regressions(own, fit.target, terms, rows)(terms).slopes(-len(terms))
    # A product's factors are about their means, and a plain term is about its own origin.
    spread, (reading, factor) = np.r_[data.spread, 1], (column[[*shown, fit.target]] for column in table[:2])
    scales, origins = (
        spread[reading] * spread[factor],
        np.nanmean(data.series, axis=1)[reading] * (factor < 0),
    )
    means = own.values([*shown, fit.target], rows).mean(axis=1) * scales + origins
    labels = [design.label(own, term) for term in [*shown, fit.target]]
    return _in_units(
        fitted._replace(weights=fitted.weights[: len(shown)]), scales, means, labels, data.safeguards
    )


def _plain(columns: dict[str, pd.Series]) -> pd.DataFrame:
    """The last column on a constant and the others, by least squares."""
    values = np.array(list(columns.values()), float)
    _, x, scales = standardised(values)
    regression = Regression.of(x, x.shape[1] - 1)
    table = _in_units(fitted := regression.slopes(), scales, values.mean(axis=1), list(columns), ())
    # A term that is a combination of earlier ones leaves those undetermined too.
    is_aliased = (abs(fitted.weights @ x[regression.repeats].T) > NO_PART).any(axis=1)
    table.loc[np.r_[False, is_aliased], "standard error"] = np.inf
    return table


def _in_units(
    fitted: Slopes, scales: np.ndarray, means: np.ndarray, labels: list[str], safeguards: Collection[str]
) -> pd.DataFrame:
    """The table of a regression among standardised terms. The last scale, mean and label are the target's."""
    slopes, values, left, free = fitted
    slopes = np.nan_to_num(slopes * scales[-1] / scales[:-1, None])
    weights = np.vstack([-means[:-1] @ slopes, slopes])
    coefficients = weights @ values
    squares = np.vecdot(weights, weights) * inflations(weights, left[None], safeguards).prod(axis=0)
    coefficients[0] += means[-1]
    squares[0] += scales[-1] ** 2 / len(left)
    errors = np.where(squares > 0, np.sqrt(squares * (left @ left) / max(free, 1)), np.inf)
    table = pd.DataFrame({"coefficient": coefficients, "standard error": errors}, ["constant", *labels[:-1]])
    return table.rename_axis(index="term", columns=labels[-1])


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
