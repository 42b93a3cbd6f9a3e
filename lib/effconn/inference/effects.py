"""How much each source moves a target: the sum of its lags' coefficients, with a standard error."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from effconn.estimators.protocol import Effects
from effconn.inference import constants
from effconn.inference.evidence import SPARE
from effconn.inference.fits import Fit
from effconn.inference.regressions import is_biased


def effects_on(fit: Fit, model: Any, inflation: np.ndarray) -> Effects:
    """Every node's, in the data's units. The textbook's variance is times the `inflation` of its test."""
    data = fit.design.data
    if not data.needs.linear or len(fit.rows) <= len(fit.background + fit.chosen) + SPARE:
        return Effects.unknown(data.nodes)
    effect, variance = _passed_over(fit, model)
    for node, own in _used(fit):
        effect[node], variance[node] = own
    error = np.sqrt(abs(variance) * inflation) + 0 * effect  # NaN if a slope is undetermined
    return Effects(effect, error).times(data.unit[fit.target] / data.spread[: data.nodes])


def _used(fit: Fit) -> Iterator[tuple[int, tuple[float, float]]]:
    """Each node in the regression, with the sum of its slopes and that sum's variance.

    A node's further readings count on the scale of its first. The nodes are centred, so a product adds
    nothing to the slope at their means.
    """
    design, (_, slopes, covariance) = fit.design, fit.regressed
    by_node = defaultdict(list)
    for place, term in enumerate(fit.background + fit.chosen):
        if (node := design.terms.line.item(term)) >= 0 and (unit := design.per_spread.item(term)) > 0:
            by_node[node].append((place, unit))
    for node, own in by_node.items():
        effect = sum(unit * slopes.item(place) for place, unit in own)
        yield node, (effect, sum(u * v * covariance.item(a, b) for a, u in own for b, v in own))


def _passed_over(fit: Fit, model: Any) -> tuple[np.ndarray, np.ndarray]:
    """The same for one lag of every node: any that stands out, having answered for the others, or else the
    nearest. Its best lag would flatter it.
    """
    design, data = fit.design, fit.design.data
    terms = np.where(fit.log_p < math.log(constants.SEARCH_LEVEL), fit.best, design.nearest)
    fits = model.given(fit.target, fit.background + fit.chosen).fit(terms[:, None])
    # These are by least squares, so the variance takes in the bias of centred trials.
    bias = 1 + is_biased(design, fit.rows) * len(data.lengths) ** 2 / len(data.age)
    units = np.where(fits.added * (fits.free > 1), design.per_spread[terms], np.nan)
    return fits.total * units, fits.variance * fits.squares * bias * units**2 / fits.free
