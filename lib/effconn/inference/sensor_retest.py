"""The lagged links' tests once the model of the sensors has been fitted, and has won."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from effconn.data.columns import Columns
from effconn.estimators import Gaussian
from effconn.estimators.tails import chi_square, log_chi_square_tail
from effconn.inference import rivals
from effconn.inference.plan import Plan
from effconn.inference.retest import Verdict
from effconn.inference.statespace.solution import Solution
from effconn.inference.tables import term_weight
from effconn.significance import any_of


class LaggedLink(NamedTuple):
    """A lagged link that has passed so far. `source` and `target` are the study's nodes."""

    row: int  # of its look
    source: int
    target: int
    lag: int
    verdict: Verdict


def retest_near(
    plan: Plan,
    solution: Solution,
    links: Sequence[LaggedLink],
    ends: np.ndarray,
    places: np.ndarray,
    testable: np.ndarray,
    names: Sequence[str],
) -> dict[int, dict[Verdict, Verdict]]:
    """For each look, new verdicts on the `testable` links that the model lacks."""
    weaker: dict[int, dict[Verdict, Verdict]] = {}
    present = solution.has(places)
    agreed = {link[:2] for link, has in zip(links, present) if has}
    # If the model has the pair only at other lags, it agrees that there is a link.
    disputed = ~solution.linked[*ends.T] | np.array([link[:2] in agreed for link in links], bool)
    if absent := np.flatnonzero(testable & disputed & ~present).tolist():
        indices = solution.modification_indices(places[absent])
        for i, left, parameter in zip(absent, indices, solution.most_biasing(places[absent])):
            verdict, log_weight = links[i].verdict, term_weight(plan, links[i].target, links[i].verdict.term)
            # The model's own misfit excuses only a link of whose χ² it has explained over half.
            if 2 * left < chi_square(verdict.log_p + log_weight):
                left /= solution.model.dispersion
            log_p = float(any_of(log_chi_square_tail(left), log_weight))
            if log_p > verdict.log_p:
                name, words = _rival_of(solution, parameter, names)
                subject = "The lagged link" if name == rivals.SAME_TIME else "It"
                weaker.setdefault(links[i].row, {})[verdict] = verdict._replace(
                    log_p=log_p, rivals=(name,), reason=f"{subject} can be explained by {words}."
                )
    return weaker


def retest_far(
    plan: Plan, solution: Solution, near: Columns, links: Sequence[LaggedLink], nodes: np.ndarray
) -> Iterator[tuple[LaggedLink, Verdict]]:
    """Weaker verdicts on links past the model's order, which it cannot test itself.

    Under noise or a driver, all the nodes' recent values are clues to a target's state, and a far lag can
    stand in for many faint ones. So it must pass beside every `near` lag too.
    Gaps count as average, since few rows would have so many lags whole.
    """
    has_noise = solution.model.values[solution.spec.noise].any()
    if not links or not (has_noise or solution.drivers()):
        return
    name, series = rivals.NOISE if has_noise else rivals.DRIVERS, near.series[:, near.places]
    columns = Columns(
        np.nan_to_num(series), near.lengths, max(link.lag for link in links), plan.columns.reach
    )
    model = Gaussian().bind(columns if plan.when is None else columns.only(plan.when[columns.samples()]))
    place = {node: i for i, node in enumerate(nodes.tolist())}
    for link in links:
        source, target = place[link.source], place[link.target]
        others = [own for own in links if own.target == link.target and own.source != link.source]
        given = [
            *columns.lags(range(len(nodes)), 1, near.max_lag).tolist(),
            *columns.lags([target], near.max_lag + 1, plan.pasts[link.target].order).tolist(),
            *(columns.at(place[other.source], other.lag) for other in others),
        ]
        (log_p,) = model.given(target, given).log_p(np.array([[columns.at(source, link.lag)]]))
        log_p = float(any_of(log_p, term_weight(plan, link.target, link.verdict.term)))
        if log_p > link.verdict.log_p:
            yield link, link.verdict._replace(log_p=log_p, rivals=(name,))


def _rival_of(solution: Solution, place: int, names: Sequence[str]) -> tuple[str, str]:
    """The name of the rival that this parameter belongs to, and its words."""
    spec, a, b = solution.spec, *sorted([solution.spec.column[place], solution.spec.target[place]])
    if spec.noise[place]:
        return rivals.NOISE, f"noise in the sensor of {names[a]}"
    if spec.variance[place]:
        return rivals.DRIVERS, "a hidden driver"
    if solution.leaking[a, b]:
        return rivals.LEAKS, f"a leak between the sensors of {names[a]} and {names[b]}"
    return rivals.SAME_TIME, f"a link within one sample between {names[a]} and {names[b]}"
