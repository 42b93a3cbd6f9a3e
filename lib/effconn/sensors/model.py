"""From a recording and the regression's links to the model's findings."""

from collections.abc import Collection, Sequence

import numpy as np

from effconn.data.columns import Columns
from effconn.running.progress import progress
from effconn.sensors.findings import DRIVERS, LEAKS, NOISE, PARTS, SAME_TIME, Findings, Status
from effconn.sensors.screen import noise_p
from effconn.sensors.search import best_solution
from effconn.sensors.specification import Specification
from effconn.sensors.spectrum import long_var


def model_sensors(
    series: np.ndarray,
    lengths: Sequence[int] | np.ndarray,
    links: np.ndarray,
    *,
    rows: np.ndarray | None = None,
    barred: np.ndarray | None = None,
    parts: Collection[str] = PARTS,
    names: Sequence[str],
    move_together: bool,
) -> Findings:
    """Fit the model if the recording calls for it, and test each link again within it.

    Args:
        series: (node, sample), standardised, with NaN for gaps and trials of these `lengths` end to end.
            Pass only nodes that are numbers.
        links: (k, 3) source, target and lag of the links that passed the regression, each pair's surest first.
        rows: Which samples are to be predicted. By default, all.
        barred: Boolean [source, target], for pairs that are known to be no link.
        parts: Those of `PARTS` that the model may have. Other names are ignored.
        names: The nodes'.
        move_together: Whether the regression's residuals are correlated. If not, only signs of noise call
            for the model.
    """
    nodes, links = len(series), np.asarray(links, np.int64).reshape(-1, 3)
    source, target, lag = links.T

    def silent(status: Status) -> Findings:
        return Findings.silent(status, nodes, len(links))

    def lagged(order: int) -> Columns:
        columns = Columns(series, lengths, order)
        if rows is not None:
            columns = columns.only(rows[columns.samples()])
            columns.series -= np.nanmean(series[:, rows], axis=1, keepdims=True)
        return columns

    if nodes < 2 or not set(PARTS) & set(parts):
        return silent(Status.NOT_TRIED)
    if nodes > 200:
        return silent(Status.TOO_MANY_NODES)
    if not move_together:
        lags = {node: {node: 1} for node in range(nodes)}
        for a, b, own in links.tolist():
            lags[b].setdefault(a, own)
        inputs = {node: [own * nodes + a for a, own in of.items()] for node, of in lags.items()}
        if not len(links) or noise_p(lagged(lag.max()), inputs) > 0.005:
            return silent(Status.NOT_NEEDED)
    budget = min(150 * len(np.unique(links[lag > 6, :2], axis=0)), 600)
    wanted = max(min(lag.max(initial=0), budget / nodes), 6)
    count = series.shape[1] if rows is None else rows.sum()
    order = int(min(wanted, max(count / nodes / 6, 2), np.average(lengths, weights=lengths) / 3))
    if order < 2 or len((columns := lagged(order)).rows) < 4 * nodes * (order + 1):
        return silent(Status.TOO_LITTLE_DATA)
    spec, near = Specification(long_var(columns), min(nodes // 3, 5)), np.flatnonzero(lag <= order)
    source, target, lag = links[near].T
    places = spec.between(source, target, lag)
    allowed = spec.own | (spec.link | spec.lagged_leak) & (spec.lag <= 3)
    kinds = spec.noise, spec.leak, spec.loading | spec.persistence, spec.instant | spec.shared_shock
    for name, kind in zip(PARTS, kinds):
        allowed |= kind & (name in parts)
    if barred is not None:
        structural = spec.link | spec.lagged_leak | spec.instant
        allowed[structural] &= ~barred[spec.column[structural], spec.target[structural]]
    allowed[places] = True
    with progress("Sensor model") as bar:
        status, solution = best_solution(spec, allowed, places, bar.update)
    found = silent(status)
    if not solution:
        return found

    present, agreed = solution.has(places), np.zeros((nodes, nodes), bool)
    agreed[source[present], target[present]] = True
    loose = solution.tied & ~(solution.leaking | solution.oriented | solution.oriented.T)
    tested = ~present & (agreed | ~solution.linked)[source, target] & ~loose[source, target]
    if tested.any():
        found.chi_square[near[tested]] = solution.modification_indices(places[tested])
        for i, place in zip(near[tested], solution.most_biasing(places[tested])):
            a, b = sorted([spec.column[place], spec.target[place]])
            if spec.noise[place]:
                words = NOISE, f"noise in the sensor of {names[a]}"
            elif spec.variance[place]:
                words = DRIVERS, "a hidden driver"
            elif solution.leaking[a, b]:
                words = LEAKS, f"a leak between the sensors of {names[a]} and {names[b]}"
            else:
                words = SAME_TIME, f"a link within one sample between {names[a]} and {names[b]}"
            found.part[i], found.reason[i] = words
    found = found._replace(misfit=solution.model.deviance / solution.model.degrees_of_freedom)
    if not solution.model.fits_closely:
        return found._replace(status=Status.DID_NOT_FIT)
    labels, (node, sensor) = np.array(names, object), np.nonzero(solution.leaking)
    tables = {
        "noise": dict(zip(["node", "share", "error"], [labels, *solution.noise()])),
        "leaks": {"node": labels[node], "sensor": labels[sensor], "weight": solution.mixing[node, sensor]},
        "drivers": [
            {"driver": number, "node": labels[node], "share": share}
            for number, driver in enumerate(solution.drivers(), 1)
            for node, share in zip(*driver)
        ],
    }
    correlation, unexplained = solution.same_time()
    return found._replace(
        tables=tables, correlation=correlation, unexplained=unexplained, oriented=solution.oriented
    )
