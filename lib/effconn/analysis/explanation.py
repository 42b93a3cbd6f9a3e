"""How a target is computed from its sources."""

import numpy as np
import pandas as pd

from effconn.data.recording import Data, Name, Recording
from effconn.estimators import Discrete, Estimator
from effconn.measures import Aligned, Term, Terms, as_terms, own_past
from effconn.network import Network


def explain(
    data: Data,
    target: Name,
    sources: Network | Terms,
    *,
    history: int | None = None,
    estimator: str | Estimator | None = None,
) -> pd.DataFrame:
    """A target's dynamics in terms of its sources, from the data as given.

    For discrete data, p(x(t) | sources): a row for each state of the sources that occurs, a column for
    each value of the target, and `samples`. Otherwise the linear regression x(t) = c + Σ b·source: a row
    for each term, with its `coefficient` (target's units per source's unit) and `standard error`,
    which is infinite for a term that is constant or a combination of the others.

    `sources` is a Network, whose links, own past and bins for this target are used, or names and
    (name, lag) pairs. `history` sets the number of the target's own lags.
    """
    past = own_past(target, history or 0)
    if isinstance(sources, Network):
        settings, links = sources.settings, sources.links
        into = links[links.target == str(target)]
        terms = list(zip(into.source, into.lag.tolist()))
        if history is None and "own_past" in settings:
            past = [(str(target), lag) for lag in settings["own_past"].get(str(target), [])]
        elif history is None:
            past = own_past(target, settings.get("history", settings.get("order", 0)))
        if estimator is None:
            counted = settings.get("estimator") == "discrete"
            estimator = Discrete(**settings.get("estimator_options", {})) if counted else "gaussian"
    else:
        terms = as_terms(sources, 1)
    terms = list(dict.fromkeys(past + terms))
    aligned = Aligned(data, target, terms, estimator or "auto")
    if isinstance(aligned.estimator, Discrete):
        return _probabilities(aligned, aligned.estimator, terms)
    return _regression(aligned.columns.take([aligned.target, *aligned.ids]), terms)


def _label(name: str, lag: int) -> str:
    return f"{name}(t-{lag})" if lag else f"{name}(t)"


def _probabilities(aligned: Aligned, estimator: Discrete, terms: list[Term]) -> pd.DataFrame:
    recording, columns = aligned.recording, aligned.columns
    binned = np.array([estimator.states(node) if estimator.cuts(node) else node for node in columns.series])
    rows = columns.holding(binned).take([aligned.target, *aligned.ids])
    present = (recording.names[0], 0)
    target, *sources = (_named(values, recording, *term) for values, term in zip(rows, [present, *terms]))
    counts = pd.crosstab(sources or pd.Series("always", target.index, name="when"), target)
    return counts.div(counts.sum(axis=1), axis=0).assign(samples=counts.sum(axis=1))


def _named(values: np.ndarray, recording: Recording, name: str, lag: int) -> pd.Series:
    if name in recording.symbols:
        values = np.array(recording.symbols[name])[values.astype(int)]
    elif (values == np.rint(values)).all():
        values = values.astype(int)
    return pd.Series(values, name=_label(name, lag))


def _regression(values: np.ndarray, terms: list[Term]) -> pd.DataFrame:
    # Solved on centred and scaled values, so that units and offsets cost no precision.
    means = values.mean(axis=1)
    target, sources = values[0] - means[0], values[1:] - means[1:, None]
    scales = np.where(np.ptp(sources, axis=1) > 0, sources.std(axis=1), np.inf)
    inverse = np.linalg.pinv(sources.T / scales, rtol=1e-9)
    determined = np.einsum("st,st->s", inverse, sources) / scales  # 1, unless other terms can stand in
    slopes = inverse / scales[:, None]
    weights = np.vstack([1 / len(target) - means[1:] @ slopes, slopes])
    coefficients = weights @ target
    coefficients[0] += means[0]
    errors = target - coefficients[1:] @ sources
    variance = errors @ errors / (len(target) - 1 - determined.sum())
    standard_errors = np.sqrt(variance * (weights**2).sum(axis=1))
    standard_errors[1:][determined < 1 - 1e-6] = np.inf
    return pd.DataFrame(
        {"coefficient": coefficients, "standard error": standard_errors},
        index=pd.Index(["constant", *(_label(*term) for term in terms)], name="term"),
    )
