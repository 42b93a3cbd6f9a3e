"""How much each source moves a target: the sum of its lags' coefficients, with a standard error."""

import math

import numpy as np

from effconn.estimators.protocol import Effects
from effconn.inference import constants
from effconn.inference.evidence import SPARE
from effconn.inference.fits import Fit
from effconn.inference.regressions import is_biased


def effects_on(fit: Fit, inflation: np.ndarray) -> Effects:
    """Every node's, in the data's units. The textbook's variance is times the `inflation` of its test.

    A node that the search passed over gets one lag: any that stands out, having answered for the others, or
    else the nearest. Its best lag would flatter it.
    """
    design, data, used = fit.design, fit.design.data, fit.background + fit.chosen
    if not data.needs.linear or len(fit.rows) <= len(used) + SPARE:
        return Effects.unknown(data.nodes)
    # A node's further readings count on the scale of its first. The nodes are centred, so a product adds
    # nothing to the slope at their means.
    units, (_, slopes, covariance) = design.per_spread[used], fit.regressed
    sums = (design.terms.line[used] == np.arange(data.nodes)[:, None]) * np.fmax(units, 0)
    is_used, effect = sums.any(axis=1), np.where(sums, sums * slopes, 0).sum(axis=1)  # NaN if undetermined
    error = np.sqrt(abs(np.vecdot(sums @ covariance, sums))) + 0 * effect

    terms = np.where(fit.log_p < math.log(constants.SEARCH_LEVEL), fit.best, design.nearest)
    others = fit.model.given(fit.target, used).effect(terms[:, None]).times(design.per_spread[terms])
    # These are by least squares, so the error takes in the bias of centred trials.
    bias = math.sqrt(1 + is_biased(design, fit.rows) * len(data.lengths) ** 2 / len(data.age))
    effect, error = np.where(is_used, effect, others.effect), np.where(is_used, error, others.error * bias)
    return Effects(effect, error * inflation**0.5).times(data.unit[fit.target] / data.spread[: data.nodes])
