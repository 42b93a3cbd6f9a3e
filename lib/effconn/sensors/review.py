"""From a recording and the regression's links to the model's findings."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from effconn.data.columns import Columns
from effconn.running.progress import progress_bar
from effconn.sensors.constants import LEVEL, NEAR, ORDER, ROWS_A_COLUMN
from effconn.sensors.findings import PARTS, Findings, Status
from effconn.sensors.fit import regression
from effconn.sensors.retest import disputes
from effconn.sensors.screen import noise_p
from effconn.sensors.search import best_model
from effconn.sensors.specification import Specification
from effconn.sensors.spectrum import Spectrum
from effconn.sensors.tables import tables
from effconn.sensors.ties import Ties

# Budgets of time.
MOST_NODES = 200  # the time grows as their cube
MOST_STEPS, WORK = 1500, 10**9  # steps of scoring in all the fits; and those times nodes³
MOST_COLUMNS = 400  # nodes × lags, up to which the order may rise to reach the furthest link


def model_sensors(
    series: np.ndarray,
    lengths: Sequence[int] | np.ndarray,
    links: Any,
    *,
    rows: np.ndarray,
    barred: np.ndarray,
    parts: Collection[str] = PARTS,
    names: np.ndarray,
    move_together: bool,
) -> Findings:
    """Fit a model of the nodes and their sensors if the recording calls for one, and test each link in it.

        z(t) = Σ A(l) z(t - l) + e(t)    the nodes and any hidden drivers, with shocks e
        y(t) = Σ M(l) z(t - l) + v(t)    what is recorded, with white noise v

    Its parameters are chosen by the extended BIC (Chen and Chen, 2008) of Whittle's (1953) likelihood. It has
    a say only if it beats links alone, and describes the recording: its deviance is what chance gives, or
    close to it, and it has no lagged link if the recording could as well run backwards.

    Args:
        series: (node, sample), standardised, with NaN for gaps and trials of these `lengths` end to end.
            Pass only nodes that are numbers.
        links: (k, 3) source, target and lag of those that passed the regression, each pair's surest first.
        rows: Which samples are to be predicted.
        barred: Boolean [source, target], for pairs that are known to be no link.
        parts: Those of `PARTS` that the model may have. Other names are ignored.
        names: The nodes'.
        move_together: Whether the regression's residuals are correlated. If not, only signs of noise call
            for the model.
    """
    nodes = len(series)
    links = np.asarray(links, np.int64).reshape(-1, 3)
    deepest = links[:, 2].max(initial=0)
    if nodes < 2 or set(PARTS).isdisjoint(parts):
        return Findings(Status.NOT_TRIED)
    if nodes > MOST_NODES:
        return Findings(Status.TOO_MANY_NODES)

    def lagged(order: int) -> Columns:
        # The model has no constant, and the chosen rows have their own level.
        columns = Columns(series - np.nanmean(series[:, rows], axis=1, keepdims=True), lengths, order)
        return columns.only(rows[columns.samples()])

    if not (move_together or (deepest and noise_p(lagged(deepest), links) < LEVEL)):
        return Findings(Status.NOT_NEEDED)
    # Noise on slow nodes makes false links at far lags, so the order rises to reach them if it can afford to.
    lags = np.sum(np.isfinite(series).any(axis=0) & rows) / nodes / ROWS_A_COLUMN
    wanted = max(min(deepest, MOST_COLUMNS / nodes, lags / 2), ORDER)
    order = int(min(wanted, np.average(lengths, weights=lengths) / 3))
    columns = lagged(order)
    if order < NEAR or len(columns.rows) < ROWS_A_COLUMN * nodes * (wanted + 1):
        return Findings(Status.TOO_LITTLE_DATA)

    try:
        with progress_bar("Sensor model", iterable=range(min(MOST_STEPS, WORK // nodes**3), 0, -1)) as bar:
            spec = Specification(Spectrum(columns), iter(bar))
            linked = regression(spec, spec.at(*links[links[:, 2] <= order, ::-1].T))
            model = best_model(linked, _allowed(spec, parts, barred) | linked.free, move_together)
        if isinstance(model, Status):
            return Findings(model)
        ties = Ties(model)
        return Findings(Status.FITTED, disputes(model, ties, linked, names), tables(model, ties, names), ties)
    except np.linalg.LinAlgError:  # Some node is all but a function of the others.
        return Findings(Status.DID_NOT_FIT)


def _allowed(spec: Specification, parts: Collection[str], barred: np.ndarray) -> np.ndarray:
    """The parameters that the search may add."""
    links = spec.link & (spec.lag <= NEAR + 1)
    allowed = spec.own | links
    kinds = spec.noise, spec.leak, spec.loading | spec.persistence, spec.instant | spec.shared_shock
    for name, kind in zip(PARTS, kinds):
        allowed |= kind & (name in parts)
    links |= spec.instant
    allowed[links] &= ~barred[spec.source[links], spec.target[links]]
    return allowed
