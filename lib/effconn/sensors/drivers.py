"""How many hidden drivers to have, and where to start each one."""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from effconn.sensors.specification import NEAR
from effconn.sensors.stepwise import (
    CLEAR_MERIT,
    GAINS_BEHIND,
    additions,
    drivers_of,
    ebic,
    prune,
    stepwise,
    without,
)
from effconn.sensors.whittle import NEGLIGIBLE, StateSpace

# These steer the search, and leave its criterion alone. They are conventions that save time.
STRONG_SHARE = 0.3  # of the noncentrality: what a driver must explain, to be added beside all the links
IDLE_SHARE = 0.05  # of a driver's squared loadings: a lag with less is idle
STALLED_SHARE = 0.03  # of the gain so far: a step of expectation-maximisation that gains less is the last
ROUNDS = 6  # of adding links, for each number of drivers
STEPS = 10  # of scoring or of expectation-maximisation, for a new driver
START_PERSISTENCES = (0, 0.8)  # a white driver and a slow one
LEAST_START = 0.01  # of a new driver's power, since loadings of 0 have a score of 0


def conservative_ebic(model: StateSpace) -> float:
    """Drivers can mimic any ties among nodes of like spectra, so they must win by their penalty again."""
    return ebic(model) + len(drivers_of(model)) * model.spec.driver_penalty


def fewer_drivers(model: StateSpace, allowed: np.ndarray) -> StateSpace:
    """Do without the weakest driver, while the other parts can take its place."""
    spec = model.spec
    while len(drivers := drivers_of(model)) > 1:
        weakest = drivers[model.driven[drivers - spec.nodes].sum(axis=1).argmin()]
        fewer = without(model, spec.weight & (spec.column == weakest))
        other = stepwise(fewer, allowed, to_beat=ebic(model) + spec.driver_penalty)
        if conservative_ebic(other) > conservative_ebic(model):
            break
        model = other
    return model


def add_drivers(
    model: StateSpace, links: np.ndarray, to_beat: float, tick: Callable[[], object]
) -> StateSpace:
    """Add drivers while they help, each of the kind that does better. They load on every node meanwhile."""
    spec, best = model.spec, model
    for driver in np.setdiff1d(range(spec.nodes, spec.states), spec.column[model.free]).tolist():
        tick()
        dense: list[StateSpace] = []
        for first in sorted(
            (_with_driver(model, kind, driver) for kind in (spec.artefact, spec.drive)), key=ebic
        ):
            # The second kind may give up, with an allowance for the loadings that pruning would drop.
            ahead = ebic(dense[0]) + spec.penalty[first.free & spec.loading].sum() if dense else np.inf
            dense.append(stepwise(first, links, spec.loading, rounds=ROUNDS, to_beat=ahead))
        model, sparse = min(((model, prune(model)) for model in dense), key=lambda both: ebic(both[1]))
        if ebic(sparse) > ebic(best):
            break
        best, gain = sparse, ebic(best) - ebic(sparse)
        if ebic(best) - GAINS_BEHIND * gain > to_beat or not len(additions(model, spec.instant)):
            break
    return best


def restarted(driven: StateSpace, start: StateSpace, links: np.ndarray) -> StateSpace:
    """Links that were added while a driver was lacking can stand in for it. So start again, drivers first."""
    spec = start.spec
    if len(drivers_of(driven)) == 1:  # That is how it began.
        return driven
    for kind in (spec.artefact, spec.drive):
        fresh = start
        for driver in drivers_of(driven):
            fresh = _with_driver(fresh, kind, driver)
        fresh = prune(stepwise(fresh, links, spec.loading, rounds=ROUNDS, to_beat=ebic(driven)))
        driven = min(driven, fresh, key=ebic)
    return driven


def beside_links(linked: StateSpace, links: np.ndarray, tick: Callable[[], object]) -> StateSpace | None:
    """Drivers added to all the regression's links, which are then pruned; or None unless that fits closely.

    Those links hold nearly every real one, so this saves the many rounds that would find them one by one.
    """
    spec, found = linked.spec, []
    if not _has_common_shock(linked):
        return None
    firsts = [
        (_started(linked, kind, spec.nodes, 0).fitted(STEPS, since=linked.deviance), kind)
        for kind in (spec.artefact, spec.drive)
    ]
    for first, kind in sorted(firsts, key=lambda both: ebic(both[0])):
        model = linked
        for driver in range(spec.nodes, spec.states):
            tick()
            other = _converged(first if model is linked else _started(model, kind, driver, 0))
            if other.noncentrality > (1 - STRONG_SHARE) * model.noncentrality or ebic(other) > ebic(model):
                break
            model = _aligned(other, driver)
            if not _has_common_shock(model):
                break
        if model is not linked and model.fits_closely:
            found.append(stepwise(prune(model, spec.loading), links, spec.loading, rounds=ROUNDS))
            if len(drivers_of(model)) == 1:  # Several of one kind may stand in for fewer of the other.
                break
    best = min(map(prune, found), key=ebic, default=None)
    if best and len(additions(best, spec.instant, merit=CLEAR_MERIT)):  # A weaker driver may be left.
        return add_drivers(best, links, np.inf, tick)
    return best


def _has_common_shock(model: StateSpace) -> bool:
    """Whether the first principal component of the shocks holds enough for a driver to be worth a try.

    An eigenvalue of 1 + λ in their correlations gains N (λ - ln(1 + λ)).
    """
    if not np.isfinite(model.deviance):
        return False
    spec, nodes = model.spec, model.spec.nodes
    sizes = model.shocks.diagonal()[:nodes] ** 0.5
    residual = model.residual_products(spec.shape[1])[:, :nodes, 0, :nodes].mean(axis=0)
    most = max(linalg.eigvalsh(residual * np.outer(sizes, sizes))[-1], 0)
    gain = spec.spectrum.samples * (most - np.log1p(most))
    penalty = spec.driver_penalty + nodes * spec.link_penalty
    return bool(gain > max(STRONG_SHARE / 2 * model.noncentrality, penalty))


def _aligned(model: StateSpace, driver: int) -> StateSpace:
    """A driver's timing is arbitrary. If its first or last lag is idle, it may lack one at the other end."""
    spec, values = model.spec, model.values.copy()
    loadings = spec.split(values)[0][: NEAR + 1, : spec.nodes, driver]
    power = (loadings**2).sum(axis=1)
    if not min(power[0], power[-1]) < IDLE_SHARE * power.sum():
        return model
    loadings[:] = np.roll(loadings, -1 if power[0] < power[-1] else 1, axis=0)
    return min(model, _em(StateSpace(spec, values, model.free)).fitted(), key=ebic)


def _em(model: StateSpace) -> StateSpace:
    """Expectation-maximisation, for as long as it makes good progress."""
    first = model.deviance
    for _ in range(STEPS if np.isfinite(first) else 0):
        other = model.em_step()
        if not (gain := model.deviance - other.deviance) > 0:
            break
        model = other
        if gain < STALLED_SHARE * (first - model.deviance):
            break
    return model


def _converged(model: StateSpace) -> StateSpace:
    return model.fitted(STEPS, max(model.spec.nodes / 2, NEGLIGIBLE))


def _with_driver(model: StateSpace, kind: np.ndarray, driver: int) -> StateSpace:
    return _converged(_started(model, kind, driver, NEAR))


def _started(model: StateSpace, kind: np.ndarray, driver: int, reach: int) -> StateSpace:
    """Start a driver on the loadings that the score test favours: a principal component of the misfit.

    Those past the lag `reach` start at 0: beside all the links, the misfit is the driver's last shock alone.
    """
    spec, derivatives, loadings = model.spec, model.derivatives, kind & (model.spec.column == driver)
    places = np.flatnonzero(loadings & (spec.lag <= reach))
    rows, phases = np.unique(spec.row[places]), spec.phases[:, np.unique(spec.lag[places])]
    parts = model.residual_products(spec.shape[1])[:, rows][..., rows]
    residual, size = parts[:, :, 0] + 1j * parts[:, :, 1], derivatives.products[rows, rows, 0].T
    starts = []
    for persistence in START_PERSISTENCES:
        power = abs(1 - persistence * spec.phases[:, 1]) ** -2
        power /= power.sum()
        unit = np.tile((power @ size) ** -0.5, phases.shape[1])
        gains = np.einsum("f,fl,fm,fij->limj", power, phases.conj(), phases, residual, optimize=True).real
        gains = gains.reshape(len(unit), -1) * np.outer(unit, unit)
        (amount,), direction = linalg.eigh(gains, subset_by_index=[len(unit) - 1] * 2)
        values, free, own = model.values.copy(), model.free.copy(), spec.between(driver, driver, 1)
        variance = max(amount, LEAST_START) * (1 - persistence**2) / phases.shape[1]
        values[places] = direction[:, 0] * unit * variance**0.5
        values[own], free[own], free[loadings] = persistence, True, True
        starts.append(StateSpace(spec, values, free))
    # A regression cannot move loadings on the sensors.
    starts = [start.fitted(2) if kind is spec.artefact else _em(start) for start in starts]
    return min(*starts, model, key=lambda start: start.deviance)
