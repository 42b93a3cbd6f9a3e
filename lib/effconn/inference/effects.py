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
    """Every node's, in the data's units. The textbook's variance is times the `inflation` of its test.

    A node that was passed over has one lag: any that stands out, having answered for the others, or else the
    nearest. Its best lag would flatter it.
    """
    design, data, given = fit.design, fit.design.data, fit.background + fit.chosen
    if not data.needs.linear or len(fit.rows) <= len(given) + SPARE:
        return Effects.unknown(data.nodes)
    terms = np.where(fit.log_p < math.log(constants.SEARCH_LEVEL), fit.best, design.nearest)
    effect, error = model.given(fit.target, given).slopes(terms[:, None], design.per_spread[terms])
    if is_biased(design, fit.rows):  # These are by least squares, so the error takes in the bias.
        error *= math.sqrt(1 + len(data.lengths) ** 2 / len(data.age))
    for node, own in _used(fit):
        effect[node], error[node] = own
    units = data.unit[fit.target] / data.spread[: data.nodes]
    return Effects(effect * units, error * units * inflation**0.5)


def _used(fit: Fit) -> Iterator[tuple[int, tuple[float, float]]]:
    """Each source in the regression, with the sum of its slopes and that sum's standard error.

    A node's further readings count on the scale of its first. The nodes are centred, so a product adds
    nothing to the slope at their means.
    """
    design, (_, slopes, covariance) = fit.design, fit.regressed
    by_node = defaultdict(list)
    for place, term in enumerate(fit.chosen, len(fit.background)):
        if (node := design.terms.line.item(term)) >= 0 and (unit := design.per_spread.item(term)) > 0:
            by_node[node].append((place, unit))
    for node, own in by_node.items():
        effect = sum(unit * slopes.item(place) for place, unit in own)
        variance = sum(u * v * covariance.item(a, b) for a, u in own for b, v in own)
        yield node, (effect, math.sqrt(abs(variance)) + 0 * effect)  # NaN if a slope is undetermined
