"""What a study asks of each regression, and how the answers share the error rate."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from effconn.analysis.design import reading_share
from effconn.analysis.terms import label
from effconn.inference.fits import Fit
from effconn.inference.table import Pair
from effconn.running import for_each_target
from effconn.significance import any_of, q_values

POOLED_SHARE = 0.8  # of the error rate, for the links that show in all the data together: a convention


class Contrast(NamedTuple):
    """Some terms of one source, whose coefficients are added up, or whose bits are taken together."""

    source: str
    target: str
    pair: Pair
    places: list[int]  # of its terms, in the regression; none, for a net effect that has no meaning
    scales: np.ndarray  # what puts each on the scale of the first, as a node's values beside its ranks
    term: str  # the same in words
    unit: float  # what turns its estimate into the data's units
    log_share: float  # of the pair's error rate
    log_search: float  # what it pays for a term that only the search in some part has found
    is_pooled: bool  # whether the search in all the data claimed any of the pair's terms


def contrasts_of(fit: Fit) -> Iterator[Contrast]:
    """Each source's net effect, and then each term: lags can change in ways that leave their sum alone."""
    design, data, table = fit.design, fit.design.data, fit.design.terms
    recording, pooled = data.study.recording, {claim.term for claim in fit.claims}
    # Words and angles have no units, so their spread serves. The last entry is for a line's factor of -1.
    unit = np.r_[np.where(np.isnan(data.unit), data.spread, data.unit), 1]
    # A line is a slope in the data's units: no product, word or angle.
    has_unit = np.isfinite(data.unit + data.unit[fit.target])
    lines = [term for term in fit.chosen if table.factor[term] < 0 and has_unit[table.reading[term]]]

    def in_words(terms: list[int]) -> str:
        if terms[0] not in lines:
            return f"{' + '.join(label(design, term) for term in terms)} for {label(design, fit.target)}"
        lag, *more = lags = np.unique(table.lag[terms]) * data.step
        if more:
            return f"lags {' + '.join(map(str, lags))}"
        return f"lag {lag} ({recording.step.span(lag)})" if recording.step else f"lag {lag}"

    for source, own in design.by_source(fit.chosen, fit.target).items():
        net = [term for term in own if term in lines or not data.needs.linear]
        singles = [[term] for term in own if [term] != net]
        for terms in [net, *singles]:
            some = terms or own
            units = unit[table.reading[some]]
            yield Contrast(
                recording.names[source],
                recording.names[fit.node],
                (source, fit.node),
                [*map((fit.background + fit.chosen).index, terms)],
                units[0] / units,
                in_words(some),
                unit[fit.target] / units[0] / unit[table.factor[some[0]]] if data.needs.linear else 1,
                reading_share(fit) - np.log(bool(net) + len(singles)),
                0 if pooled >= {*some} else table.log_share[some].min(),
                not pooled.isdisjoint(own),
            )


def tabulated(job: Callable, items: Sequence, sizes: list[str], more: list[str], n_jobs: Any) -> pd.DataFrame:
    """The rows that a job gives for all these items: a contrast, some `sizes` of it, and `more` columns.

    The sizes are put in the data's units.
    """
    found = for_each_target(lambda place: job(items[place]), range(len(items)), n_jobs=n_jobs, label="Units")
    rows = [(*own, *rest) for own, *rest in chain(*found)]
    table = pd.DataFrame(rows, columns=[*Contrast._fields, *sizes, *more])
    table[sizes] = table[sizes].mul(table.unit, axis=0)
    return table if rows else table.astype(float).astype({"source": str, "target": str, "term": str})


def ranked(tests: pd.DataFrame, log_p: Any, log_share: Any, allowed: np.ndarray) -> pd.DataFrame:
    """Each pair's surest test, with its `p` and `q`, the surest first.

    Terms that were chosen with a look at the parts answer for that search.
    """
    tests = tests.assign(p=np.exp(any_of(log_p, log_share + tests.log_search)))
    best = tests.sort_values("p", kind="stable").drop_duplicates("pair")
    return best.assign(q=q_by_share(best, allowed)).sort_values("q", kind="stable", ignore_index=True)


def q_by_share(tests: pd.DataFrame, allowed: np.ndarray, windows: int = 1) -> np.ndarray:
    """The weighted false discovery rate: q(k) = min p(j) / (j × share(j)) over j ≥ k, in order of p / share.

    The pooled links split most of the rate, and all the pairs the rest, so those that went untested keep
    their shares (Genovese, Roeder and Wasserman, 2006).
    """
    p = tests.p.to_numpy()
    pooled = tests.pair.where(tests.is_pooled == 1).nunique()
    rest = (1 - POOLED_SHARE * bool(pooled)) / (allowed.sum() - allowed.trace())
    shares = np.where(tests.is_pooled, POOLED_SHARE / max(pooled, 1), rest) / windows
    return q_values(p / shares / tests.p.count()).clip(p, 1)
