"""The one regression that a target gets in every condition, subject or window, and what is asked of it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from effconn._util.wording import listed
from effconn.inference.decide import chosen
from effconn.inference.design import Design
from effconn.inference.likeliest import fits_of
from effconn.inference.prepare import Prepared
from effconn.inference.run import prepared
from effconn.inference.selection import Fit, select
from effconn.inference.settings import RunOptions
from effconn.inference.table import Pair, Test
from effconn.papers.study import Study
from effconn.running.targets import for_each_target
from effconn.significance import q_values

Band = tuple[float, float] | None
POOLED_SHARE = 0.8  # of the error rate, for the links that show in all the data together: a convention
PART_LEVEL = 0.05  # the chance that the searches in all the parts add a needless term: a convention
FEWEST_ROWS = 20  # in a part that is searched: a convention


class Contrast(NamedTuple):
    """Some terms of one source, whose coefficients are added up, or whose bits are taken together."""

    pair: Pair
    fit: Fit
    terms: list[int]
    unit: float  # what turns its estimate into the data's units
    is_net: bool  # whether it is the pair's whole effect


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
    """With the terms that clearly show in some part. A link that changes its sign may not show in the whole."""
    search = partial(_clear_terms, fits, parts)
    found = for_each_target(search, range(len(parts)), n_jobs=options.n_jobs, label="Searches")
    return [with_terms(fit, sum(terms, [])) for fit, terms in zip(fits, zip(*found))]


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
    # Words and angles have no units. A factor of -1 is none.
    unit = np.r_[np.where(np.isnan(data.unit), data.spread, data.unit), 1]
    for source, own in by_source(fit).items():
        net = [term for term in own if table.factor[term] < 0 and table.reading[term] == source]
        net = net * bool(np.isfinite(data.unit[[source, fit.target]]).all()) if data.needs.linear else own
        for terms in [net] * bool(net) + [[term] for term in own if [term] != net]:
            size = unit[fit.target] / unit[table.reading[terms[0]]] / unit[table.factor[terms[0]]]
            contrasts.append(
                Contrast((source, fit.node), fit, terms, size if data.needs.linear else 1, terms is net)
            )
    return contrasts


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


def refuse_unless_lines(fits: Sequence[Fit]) -> None:
    """A spectrum or a response needs one number from each node at every step."""
    data = fits[0].design.data
    names, seen = data.study.recording.names, data.is_present
    if words := {names[fit.node]: None for fit in fits if np.isnan(data.unit[fit.target])}:
        raise ValueError(f"{listed(list(words))} must be numbers, not words or angles. Leave them out.")
    is_slow = 2 * np.sum(seen[:, 1:] & seen[:, :-1], axis=1) < seen.sum(axis=1)
    if slow := [names[fit.node] for fit in fits if is_slow[fit.target]]:
        raise ValueError(f"{listed(slow)} must be recorded at every step. Resample to the slowest node.")


def label(design: Design, term: int) -> str:
    """A term in words, such as "log a(t-1)" or "a(t-2)²"."""
    reading, factor, lag = (column[term] for column in design.terms[:3])
    time = f"(t-{lag * design.data.step})" if lag else "(t)"
    first = named(design.data, reading, time)
    if factor == reading:
        return f"{first}²" if design.data.readings[reading].form == "value" else f"({first})²"
    return first if factor < 0 else f"{first} × {named(design.data, factor, time)}"


def named(data: Prepared, reading: int, time: str) -> str:
    node, form, state, *_ = data.readings[reading]
    name = data.study.recording.names[node]
    if form == "state":
        return f"[{name}{time} = {data.study.recording.symbols[name][int(state)]}]"
    return {"value": "", "ranks": "normal score of "}.get(form, f"{form} ") + name + time


def shares_of(tests: pd.DataFrame, is_pooled: pd.Series, allowed: np.ndarray) -> np.ndarray:
    """Each test's pair's share of the error rate. The pooled links split most, and all the pairs the rest."""
    pooled = len(tests[is_pooled].drop_duplicates(["source", "target"]))
    rest = (1 - POOLED_SHARE * bool(pooled)) / (allowed.sum() - allowed.trace())
    return np.where(is_pooled, POOLED_SHARE / max(pooled, 1), rest)


def q_by_share(p: pd.Series, shares: np.ndarray) -> np.ndarray:
    """The weighted false discovery rate: q(k) = min p(j) / (j × share(j)) over j ≥ k, in order of p / share.

    Tests that went unmade keep their shares (Genovese, Roeder and Wasserman, 2006).
    """
    return np.clip(q_values(p.to_numpy() / shares / max(p.count(), 1)), p.to_numpy(), 1)


def settings_of(
    method: str, fits: Sequence[Fit], options: RunOptions, band: Band, tests: Sequence[Test] = ()
) -> dict[str, Any]:
    """A study's choices, the automatic ones included."""
    data = fits[0].design.data
    measure = "coefficients" if data.needs.linear and band is None else "bits"
    own = {"method": method, "measure": measure, **spacing(data, band)}
    return chosen(options, fits, tests) | data.study.size() | own


def spacing(data: Prepared, band: Band) -> dict[str, Any]:
    """The settings that say which samples and frequencies were used."""
    return {"thinning": data.step, "band": band and list(band)}
