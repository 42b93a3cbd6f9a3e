"""How much each source moves a target: the sum of its lags' coefficients, with a standard error."""

from collections.abc import Sequence

import numpy as np

from effconn.inference import constants
from effconn.inference.design import Design
from effconn.inference.evidence import SPARE, inflations, regressions
from effconn.inference.instruments import is_biased
from effconn.inference.selection import Fit
from effconn.linear.slopes import Effects


def net_effects(design: Design, target: int, terms: Sequence[int], rows: np.ndarray) -> Effects:
    """The effect of each source among these terms, in the data's units. Its error has the test's `inflations`."""
    data, table = design.data, design.terms
    effects, sources = Effects.unknown(data.nodes), table.node[terms]
    units = data.unit[target] / data.unit[table.reading[terms] % len(data.unit)]
    # The nodes are centred, so a product adds nothing to the slope at their means.
    has_slope = (
        (table.factor[terms] < 0) & np.isfinite(units) & (sources >= 0) & (sources != data.node[target])
    )
    if data.needs.linear and has_slope.any() and len(rows) > len(terms) + SPARE:
        weights, values, left, free = regressions(design, target, terms, rows)(terms).slopes(-len(terms))
        nodes = np.unique(sources[has_slope])
        weights = np.array([units[own] @ weights[own] for own in has_slope & (sources == nodes[:, None])])
        factors = inflations(np.nan_to_num(weights), left[None], data.safeguards).prod(axis=0)
        effects.put(
            nodes,
            weights @ values,
            np.sqrt(np.vecdot(weights, weights) * (left @ left) / max(free, 1) * factors),
        )
    return effects


def all_effects(fit: Fit) -> Effects:
    """The same for every node.

    One that the search passed over gets one lag: any that stands out, having answered for the others, or
    else the nearest. Its best lag would flatter it. Its error is the textbook's.
    """
    design, data, used = fit.design, fit.design.data, fit.background + fit.chosen
    effects = net_effects(design, fit.target, used, fit.rows)
    (others,) = np.nonzero(np.isnan(effects.effect) & (np.arange(data.nodes) != fit.node))
    if data.needs.linear and len(others):
        stands_out = fit.log_p[others] < np.log(constants.SEARCH_LEVEL)
        terms = np.where(
            stands_out & (design.terms.factor[fit.best[others]] < 0),
            fit.best[others],
            np.flatnonzero(design.terms.lag == 1)[others],
        )
        fits = fit.model.given(fit.target, used).fit(terms[:, None])
        # These are by least squares, so the error takes in the bias of centred trials.
        bias = is_biased(design, fit.rows) * len(data.lengths) ** 2 / max(len(fit.rows), 1)
        error = np.sqrt(fits.variance * fits.squares / fits.free.clip(1) * (1 + bias))
        units = np.where(fits.added, data.unit[fit.target] / data.unit[design.terms.reading[terms]], np.nan)
        effects.put(others, fits.total * units, error * units)
    return effects
