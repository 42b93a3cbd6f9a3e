"""Adding parameters by Rao's score test and dropping them by Wald's, while the extended BIC falls."""

import numpy as np
from scipy.linalg import blas, lapack

from effconn.sensors.specification import NEAR
from effconn.sensors.whittle import StateSpace, chi_square_range

# These steer the search, and leave its criterion alone. They are conventions that save time.
MOST_ROUNDS = 25
GAINS_BEHIND = 8  # a search that is further behind than this many of its last round's gains gives up
MERIT_SHARE = 0.15  # of a round's best merit. Weaker candidates wait, since they often stand in for the best.
SHORTLIST, SHORTLIST_A_NODE = 200, 8  # the candidates of one round
CLEAR_MERIT = 1.5  # × a parameter's penalty, which chance seldom reaches
LEAST_OWN_SHARE = 1e-4  # of a candidate's information: the free parameters are taken to leave this much

NOISE_PENALTY = 2  # Akaike's, for each sensor whose noise is above 0


def ebic(model: StateSpace) -> float:
    """The deviance D plus the penalties. Past the threshold T, D counts as T + T ln(D / T).

    That is a quasi-likelihood's, with its dispersion fitted.
    """
    spec = model.spec
    fit = min(model.deviance, spec.dispersion_threshold) + spec.dispersion_threshold * np.log(model.scale)
    return float(fit + total_penalty(model))


def total_penalty(model: StateSpace) -> float:
    spec, places = model.spec, np.flatnonzero(model.free)
    of_groups = spec.group_penalty[np.unique(spec.group[places])].sum()
    noisy = np.count_nonzero(model.values[places[spec.noise[places]]])
    return float(spec.penalty[places].sum() + of_groups + NOISE_PENALTY * noisy)


def is_outclassed(model: StateSpace, to_beat: float) -> bool:
    """Whether a model has more penalties than a perfect fit could make up for, and is as far behind again."""
    chance = model.spec.expected_deviance
    room = to_beat - chance + chi_square_range(chance)
    return bool(total_penalty(model) > room and ebic(model) > to_beat + room)


def drivers_of(model: StateSpace) -> np.ndarray:
    return np.unique(model.spec.column[model.free & model.spec.loading])


def freeing(model: StateSpace, places: np.ndarray) -> StateSpace:
    return model.freed(places).fitted()


def without(model: StateSpace, mask: np.ndarray) -> StateSpace:
    return StateSpace(model.spec, np.where(mask & model.free, 0, model.values), model.free & ~mask).fitted()


def stepwise(
    model: StateSpace,
    allowed: np.ndarray,
    kept: np.ndarray | None = None,
    *,
    rounds: int = MOST_ROUNDS,
    to_beat: float = np.inf,
) -> StateSpace:
    """Add what is `allowed` and drop what is not `kept`, until neither helps or `to_beat` is out of reach."""
    most = 2 * model.spec.nodes
    for _ in range(rounds if np.isfinite(model.deviance) else 0):
        if kept is None and is_outclassed(model, to_beat):
            break
        before, added = model, additions(model, allowed, most)
        model = min(model, prune(freeing(model, added) if len(added) else model, kept), key=ebic)
        gain = ebic(before) - ebic(model)
        if model is not before:
            before.forget()
        if gain < model.spec.link_penalty / 4:
            if len(added) < 4 or ebic(model) > to_beat:
                break
            most = len(added) // 4  # So many at once may have led the fit astray.
        elif not len(added) or ebic(model) - GAINS_BEHIND * gain > to_beat:
            break
    model.forget()
    return model


def additions(model: StateSpace, allowed: np.ndarray, most: int = 1, merit: float = 1) -> np.ndarray:
    """Candidates whose modification index is `merit` times their penalty, each given those before it.

    The index is score² / information, both net of the free parameters (Sörbom, 1989).
    """
    spec, derivatives = model.spec, model.derivatives
    places = np.flatnonzero(allowed & ~model.free & (spec.penalty > 0))
    column = spec.column[places]
    places = places[(column < spec.nodes) | np.isin(column, drivers_of(model))]
    own = derivatives.own_information(places) + 1e-6
    alone = derivatives.score[places] ** 2 / own
    shortlist = np.argsort(-alone)[: SHORTLIST + SHORTLIST_A_NODE * spec.nodes]
    places, own, group = places[shortlist], own[shortlist], spec.group[places[shortlist]]
    penalty = spec.penalty[places] + spec.group_penalty[group] * ~np.isin(group, spec.group[model.free])

    known, score = net_of_free(model, places)
    left, taken, best = own - (known**2).sum(axis=0), [], 0.0
    columns = np.empty((min(most, len(places)), len(places)))
    for count in range(len(columns)):
        left = np.maximum(left, LEAST_OWN_SHARE * own)
        merits = score**2 / left / penalty / model.scale
        i, best = merits.argmax(), max(best, merits.max())
        if merits[i] < max(MERIT_SHARE * best, merit):
            break
        shared = derivatives.information(places[[i]], places)[0] - known[:, i] @ known
        columns[count] = (shared - columns[:count, i] @ columns[:count]) / left[i] ** 0.5
        score, left = score - columns[count] * score[i] / left[i] ** 0.5, left - columns[count] ** 2
        penalty[i] = np.inf
        taken.append(places[i])
    # A leak brings its reverse, and a same-time link its next lags. Pruning removes the needless.
    added = np.array(taken, np.int64)
    kin = np.isin(spec.group, spec.group[added[spec.instant[added] | spec.leak[added]]])
    return np.union1d(added, np.flatnonzero(kin & allowed & ~spec.lagged_leak & (spec.lag <= NEAR)))


def net_of_free(model: StateSpace, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """K, where KᵀK is the information on these parameters that the free ones take; and the score left."""
    derivatives, active = model.derivatives, model.derivatives.active
    both = np.vstack([derivatives.information(places, active), derivatives.score[active]]).T
    both = blas.dtrsm(1, derivatives.cholesky(), both, lower=True, overwrite_b=True)
    return both[:, :-1], derivatives.score[places] - both[:, -1] @ both[:, :-1]


def covariance_of(model: StateSpace) -> np.ndarray:
    """Of the estimates of the active parameters."""
    lower = lapack.dpotri(model.derivatives.cholesky(), lower=True, overwrite_c=True)[0]
    covariance = lower + lower.T
    np.fill_diagonal(covariance, lower.diagonal())
    return covariance


def prune(model: StateSpace, kept: np.ndarray | None = None) -> StateSpace:
    """Drop, in turn, the parameters whose Wald statistic, estimate² / variance, is under their penalty.

    If the refitted model is no better, drop fewer.
    """
    if not np.isfinite(model.deviance):
        return model
    spec, places = model.spec, model.derivatives.active
    covariance, estimate, group = covariance_of(model), model.values[places], spec.group[places]
    stays = (spec.penalty[places] == 0) | spec.persistence[places] & (spec.lag[places] == 1)
    if kept is not None:
        stays |= kept[places]
    members, path, variance = np.bincount(group), [], covariance.diagonal().copy()
    columns = np.empty_like(covariance)
    for count in range(len(places) - stays.sum()):
        penalty = (spec.penalty[places] + spec.group_penalty[group] * (members[group] == 1)) * model.scale
        merit = np.where(stays, np.inf, estimate**2 / np.maximum(variance * penalty, 1e-100))
        if merit[i := merit.argmin()] >= 1:
            break
        columns[count] = (covariance[i] - columns[:count, i] @ columns[:count]) / variance[i] ** 0.5
        estimate = estimate - columns[count] * estimate[i] / variance[i] ** 0.5
        variance = variance - columns[count] ** 2
        stays[i] = True
        members[group[i]] -= 1
        path.append((places[i], estimate))
    while path:
        free, moved = model.free.copy(), model.values.copy()
        free[[place for place, _ in path]], moved[places] = False, path[-1][1]
        other = StateSpace(spec, np.where(model.free & ~free, 0, moved), free)
        if ebic(other) >= ebic(model):
            unmoved = StateSpace(spec, np.where(model.free & ~free, 0, model.values), free)
            other = min(other, unmoved, key=lambda start: start.deviance)
        other = other.fitted()
        if ebic(other) < ebic(model):
            return other
        path = path[: len(path) // 3]
    return model
