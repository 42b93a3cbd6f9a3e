"""The one regression that a target gets in every condition, subject or window, and what is asked of it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from effconn.inference.decide import chosen
from effconn.inference.design import Design
from effconn.inference.likeliest import fits_of
from effconn.inference.prepare import Prepared
from effconn.inference.run import prepared
from effconn.inference.selection import Fit, select
from effconn.inference.settings import RunOptions
from effconn.inference.table import Pair
from effconn.papers.study import Study
from effconn.running.targets import for_each_target
from effconn.significance import q_values

Band = tuple[float, float] | None
POOLED_SHARE = 0.8  # of the error rate, for the links that show in all the data together: a convention
PART_LEVEL = 0.05  # the chance that the searches in all the parts add a needless term: a convention
FEWEST_ROWS = 20  # in a part that is searched: a convention


class Contrast(NamedTuple):
    """Some terms of one source, whose coefficients are added up, or whose bits are taken together."""

    source: str
    target: str
    pair: Pair
    terms: list[int]
    term: str  # the same in words
    unit: float  # what turns its estimate into the data's units
    is_net: bool  # whether it is the pair's whole effect, which may have no terms
    log_share: float  # of the pair's error rate
    log_prior: float  # the least share of that rate which the search gave one of its terms
    is_blind: bool  # whether the search in all the data claimed them, with no look at the parts
    is_pooled: bool  # whether it claimed any of the pair's


def fitted(study: Study, options: RunOptions, **how: Any) -> list[Fit]:
    """Each reading's search in all the data, in its likeliest account. `how` is as for `Prepared`."""
    data = prepared(study, options, **how)
    return fits_of(data, options.fdr, n_jobs=options.n_jobs, cache=options.cache).likeliest


def on(fits: Sequence[Fit], part: np.ndarray) -> list[Fit]:
    """The same regressions with only these samples as targets."""
    designs = {design: design.on(part) for design in {fit.design for fit in fits}}
    return [replace(fit, design=designs[fit.design]) for fit in fits]


def with_terms(fit: Fit, terms: Iterable[int]) -> Fit:
    return replace(fit, chosen=list(dict.fromkeys([*fit.chosen, *terms])))


def widened(fits: list[Fit], parts: list[np.ndarray], options: RunOptions) -> list[Fit]:
    """With the terms that clearly show in some part. A link whose sign changes may not show in the whole."""
    search = partial(_clear_terms, fits, parts)
    found = for_each_target(search, range(len(parts)), n_jobs=options.n_jobs, label="Searches")
    return [with_terms(fit, chain(*terms)) for fit, *terms in zip(fits, *found)]


def _clear_terms(fits: list[Fit], parts: list[np.ndarray], number: int) -> list[list[int]]:
    level, found = np.log(PART_LEVEL / fits[0].design.data.nodes / len(parts)), []
    for fit in on(fits, parts[number]):
        claims = select(fit.design, 0, fit.target).claims if len(fit.rows) >= FEWEST_ROWS else []
        found.append([claim.term for claim in claims if claim.log_p - claim.log_share <= level])
    return found


def by_source(fit: Fit) -> dict[int, list[int]]:
    """The chosen terms that are evidence for each source."""
    sources: dict[int, list[int]] = {}
    for term in fit.chosen:
        for source in fit.design.sources(term, fit.target):
            if fit.design.data.study.allowed[source, fit.node]:
                sources.setdefault(source, []).append(term)
    return sources


def contrasts_of(fit: Fit) -> list[Contrast]:
    """Each source's net effect, and then each term: lags can change in ways that leave their sum alone."""
    data, table, contrasts = fit.design.data, fit.design.terms, []
    names, pooled = data.study.recording.names, {claim.term for claim in fit.claims}
    # Words and angles have no units, and so no net effect. Nor has a driver, or a factor of -1.
    unit = np.r_[
        np.where(np.isnan(data.unit), data.spread, data.unit), np.ones(len(fit.design.account.known) + 1)
    ]
    units = unit[fit.target] / unit[table.reading] / unit[table.factor]
    for source, own in by_source(fit).items():
        has_slope = np.isfinite(data.unit[source] * data.unit[fit.target])
        lines = [
            term for term in own if has_slope and table.factor[term] < 0 and table.reading[term] == source
        ]
        net = lines if data.needs.linear else own
        singles = [[term] for term in own if [term] != net]
        contrasts += [
            Contrast(
                names[source],
                names[fit.node],
                (source, fit.node),
                terms,
                _words(fit, terms or own),
                units[(terms or own)[0]] if data.needs.linear else 1,
                terms is net,
                reading_share(fit) - np.log(bool(net) + len(singles)),
                table.log_share[terms or own].min(),
                pooled.issuperset(terms),
                not pooled.isdisjoint(own),
            )
            for terms in [net, *singles]
        ]
    return contrasts


def _words(fit: Fit, terms: list[int]) -> str:
    """Which of a pair's terms these are."""
    table, data = fit.design.terms, fit.design.data
    lags, step = np.unique(table.lag[terms]) * data.step, data.study.recording.step
    if table.factor[terms[0]] >= 0:
        return label(fit.design, terms[0])
    words = f"lags {' + '.join(map(str, lags))}"
    if len(lags) == 1:
        words = f"lag {lags[0]}" + (f" ({step.span(lags[0])})" if step else "")
    states = [own for own in (table.reading[terms[0]], fit.target) if data.readings[own].form == "state"]
    return ", ".join([words, *(_named(data, reading, "")[1:-1] for reading in states)])


def reading_share(fit: Fit) -> float:
    """ln of its share of its node's error rate, which the node's readings split equally."""
    data = fit.design.data
    return -np.log(np.sum(data.node[data.predicted] == fit.node))


def lags_of(design: Design, name: str, lags: np.ndarray) -> list[int]:
    """A node's terms at these lags, in samples: its reading's, or those of each word but its first."""
    data, table = design.data, design.terms
    readings = data.predicted[data.node[data.predicted] == data.study.recording.index(name)]
    steps = np.maximum(lags // data.step, 1)
    is_own = np.isin(table.reading, readings[len(readings) > 1 :]) & (table.factor < 0)
    return np.flatnonzero(is_own & np.isin(table.lag, steps)).tolist()


def label(design: Design, term: int) -> str:
    """A term in words, such as "log a(t-1)" or "a(t-2)²"."""
    reading, factor, lag = (column[term] for column in design.terms[:3])
    time = f"(t-{lag * design.data.step})" if lag else "(t)"
    first = _named(design.data, reading, time)
    if factor == reading:
        return f"{first}²" if design.data.readings[reading].form == "value" else f"({first})²"
    return first if factor < 0 else f"{first} × {_named(design.data, factor, time)}"


def _named(data: Prepared, reading: int, time: str) -> str:
    node, form, state, *_ = data.readings[reading]
    name = data.study.recording.names[node]
    if form == "state":
        return f"[{name}{time} = {data.study.recording.symbols[name][int(state)]}]"
    return {"value": "", "ranks": "normal score of "}.get(form, f"{form} ") + name + time


def shares_of(tests: pd.DataFrame, allowed: np.ndarray) -> np.ndarray:
    """Each test's pair's share of the error rate. The pooled links split most, and all the pairs the rest."""
    pooled = tests.pair[tests.is_pooled.astype(bool)].nunique()
    rest = (1 - POOLED_SHARE * bool(pooled)) / (allowed.sum() - allowed.trace())
    return np.where(tests.is_pooled, POOLED_SHARE / max(pooled, 1), rest)


def q_by_share(p: pd.Series, shares: np.ndarray) -> np.ndarray:
    """The weighted false discovery rate: q(k) = min p(j) / (j × share(j)) over j ≥ k, in order of p / share.

    Tests that went unmade keep their shares (Genovese, Roeder and Wasserman, 2006).
    """
    return np.clip(q_values(p.to_numpy() / shares / max(p.count(), 1)), p.to_numpy(), 1)


def settings_of(fits: Sequence[Fit], options: RunOptions, band: Band, **more: Any) -> dict[str, Any]:
    """A study's choices, the automatic ones included."""
    data = fits[0].design.data
    measure = "coefficients" if data.needs.linear and band is None else "bits"
    return (
        chosen(options, fits)
        | data.study.size()
        | dict(measure=measure, thinning=data.step, band=band, **more)
    )
