"""Which squares and products a target's search should try, and whether a nonlinear effect is left."""

import math
from collections.abc import Sequence

import numpy as np

from effconn.inference.plan import Plan, Term
from effconn.inference.tables import SEARCH_LEVEL, column_weights, product_share

# The screen bounds p by exp(-z² / 2), which is about 5 p. It allows 4 times more, having no conditions.
LENIENCE = 5 * 4
MOST_AT_ONCE = 40  # products that join one search; a budget of time
NONLINEAR_LEVEL = (
    0.002  # the chance that a linear network is taken to need a model-free estimator, which is slow
)


def laid_ahead(plan: Plan, target: int, terms: Sequence[Term]) -> np.ndarray:
    """What these terms leave of the target, against each of the first lags at which a source may act."""
    residual = plan.residual(target, terms, plan.screen.samples)
    return plan.screen.ahead(residual, range(plan.pasts[target].nearest, plan.max_lag + 1))


def promising(plan: Plan, target: int, ahead: np.ndarray, selected: list[Term]) -> list[Term]:
    """The products that might pass, best first: those whose exp(-z² / 2) is under their weighted level."""
    if not plan.products:
        return []
    nearest, weights = plan.pasts[target].nearest, column_weights(plan, target)
    chosen = sorted({plan.columns.at(target, nearest), *(column for term in selected for column in term)})
    log_level = product_share(plan) + math.log(LENIENCE * SEARCH_LEVEL / len(plan.channels))
    least_z_square = -2 * (weights.item(weights.argmax()) + log_level)
    margins: dict[Term, float] = {}
    for a, b, z_square in plan.screen.products(ahead, nearest, chosen, least_z_square):
        margin = z_square / 2 + np.minimum(weights[a], weights[b]) + log_level
        channels = plan.columns.node(np.array([a, b]))
        is_allowed = np.isin(channels, [target, *plan.sources(target)]).all(axis=0)
        # A product of one node's states at one moment is just those states again.
        is_one_moment = (plan.node(a) == plan.node(b)) & (plan.columns.lag(a) == plan.columns.lag(b))
        is_redundant = is_one_moment & plan.is_binary[channels].any(axis=0)
        for i in np.flatnonzero((margin > 0) & is_allowed & ~is_redundant):
            term = tuple(sorted([a.item(i), b.item(i)]))
            margins[term] = max(margin[i], margins.get(term, 0))
    return sorted(margins, key=lambda term: (-margins[term], term))[:MOST_AT_ONCE]


def couplings(plan: Plan, target: int, background: Sequence[Term]) -> list[Term]:
    """For an angle: each other angle's two waves against its own last one, at their most telling lag.

    Such terms are the sin(θ_source - θ_target) and its cosine by which Kuramoto's (1975) oscillators pull.
    """
    nearest, samples, found = plan.pasts[target].nearest, plan.screen.samples, []
    residual = plan.residual(target, background, samples)
    own_cosine = plan.columns.at(int(plan.channels_of([plan.owner[target]])[1]), nearest)
    others = {*plan.sources(target).tolist(), *map(plan.columns.node, plan.covariates)}
    for channel in (c for c in sorted(others) if plan.channels[c].is_wave):
        lags = plan.columns.lags([channel], nearest, plan.max_lag).tolist()
        terms: list[Term] = [tuple(sorted([own_cosine, column])) for column in lags]
        values = np.ma.masked_invalid(plan.values(terms, samples))
        scores = (values - values.mean(axis=1)[:, None]).filled(0) * residual
        z_square = scores.sum(axis=1) ** 2 / ((scores**2).sum(axis=1) + 1e-300)
        merits = z_square / 2 + column_weights(plan, target)[lags]
        found.append((-merits.max(), terms[merits.argmax()]))
    return [term for _, term in sorted(found)[:MOST_AT_ONCE]]


def nonlinear_sources(plan: Plan, target: int, ahead: np.ndarray) -> list[int]:
    """The nodes on whose level the mean of the target's residual still depends, by Bonferroni's rule."""
    channels = plan.screen.shaped(ahead, NONLINEAR_LEVEL / len(plan.allowed) ** 2)
    return plan.owner[np.intersect1d(channels, plan.sources(target))].tolist() if len(channels) else []
