"""The search for the best model. The likelihood has many peaks, so each kind of tie gets its own start."""

from collections.abc import Callable
from typing import Any

import numpy as np

from effconn.sensors.drivers import (
    add_drivers,
    beside_links,
    conservative_ebic,
    fewer_drivers,
    restarted,
)
from effconn.sensors.findings import Status
from effconn.sensors.solution import Solution
from effconn.sensors.specification import Specification
from effconn.sensors.stepwise import (
    CLEAR_MERIT,
    additions,
    drivers_of,
    ebic,
    freeing,
    is_outclassed,
    prune,
    stepwise,
    total_penalty,
    without,
)
from effconn.sensors.whittle import StateSpace

TRIAL_ROUNDS = 3  # for each start, before they are ranked: a budget of time
SHORTCUT_NODES = 10  # a convention: among fewer, false links beside a driver are often a peak of their own
LEAST_CFI = 0.9  # the usual convention for the comparative fit index
FINAL_STEPS, FINAL_TOLERANCE = 20, 0.1  # for the winner, whose tests need χ² to well within 1


def best_solution(
    spec: Specification, allowed: np.ndarray, selected: np.ndarray, tick: Callable[[], object]
) -> tuple[Status, Solution | None]:
    """How the search ended, and the best model if it both fits and beats the best one of links alone.

    The fit is judged by the comparative fit index of Bentler (1990), 1 - (D - d) / (D₀ - d), for the deviance
    D of the model and D₀ of independent nodes. Here d is the expected deviance, for both. A test of exact fit
    would fail on any long, real recording.
    """
    try:
        start = unlinked(spec)
        best = best_model(start, allowed, selected, tick)
        if not best.fits_exactly and spec.dispersion_threshold > spec.expected_deviance:
            # So the misfit was real, and much of that model chased it.
            spec.dispersion_threshold = spec.expected_deviance
            best = best_model(start, allowed, selected, tick)
        # The regression's links get a turn all together, since some matter only so.
        best = min(best, prune(freeing(best, selected)), key=ebic)
        baseline = max(spec.baseline_deviance - spec.expected_deviance, 0)
        if best.deviance - spec.expected_deviance > (1 - LEAST_CFI) * baseline:
            return Status.DID_NOT_FIT, None
        sensors = spec.noise | spec.leak | spec.loading | spec.instant | spec.shared_shock
        if not (best := best.fitted(FINAL_STEPS, FINAL_TOLERANCE)).values[sensors].any():
            return Status.NOT_NEEDED, None
        # Links alone get two starts: from nothing, and from the winner's own.
        structural, to_beat = spec.link | spec.own, ebic(best) + spec.link_penalty
        for plain in (without(best, ~spec.basic & ~structural), start):
            if ebic(stepwise(plain, allowed & structural, to_beat=to_beat)) < to_beat:
                return Status.NOT_NEEDED, None
        return Status.FITTED, Solution(best)
    except np.linalg.LinAlgError:  # Some node is all but a function of the others.
        return Status.DID_NOT_FIT, None


def unlinked(spec: Specification) -> StateSpace:
    """Each node on its last value alone."""
    values, nodes = np.zeros(len(spec.lag)), spec.nodes
    (weights, variances, _), power = spec.split(values), spec.spectrum.density.diagonal(0, 1, 2).real
    persistence = np.cos(spec.spectrum.frequencies) @ power / power.sum(axis=0)
    weights[1, :nodes, :nodes], weights[0, spec.states :, :nodes] = np.diag(persistence), np.eye(nodes)
    variances[:nodes], variances[nodes : spec.states] = power.mean(axis=0) * (1 - persistence**2), 1
    return StateSpace(spec, values, spec.basic)


def best_model(
    start: StateSpace, allowed: np.ndarray, selected: np.ndarray, tick: Callable[[], object]
) -> StateSpace:
    """The model of least extended BIC that it finds among what is `allowed`. It calls `tick` as it goes."""
    spec = start.spec
    links, usual = allowed & spec.link, allowed & ~spec.lagged_leak
    own, ties = spec.own | spec.persistence, spec.instant | spec.shared_shock

    def finished(model: StateSpace, kinds: np.ndarray, **limits: Any) -> StateSpace:
        tick()
        return stepwise(freeing(model, allowed & spec.noise), allowed & (kinds | own), **limits)

    def best_of(best: StateSpace, trials: list[tuple[StateSpace, np.ndarray]]) -> StateSpace:
        for model, kind in trials:
            to_beat = conservative_ebic(best)
            if not is_outclassed(model := stepwise(model, kind, to_beat=to_beat), to_beat):
                model = finished(model, kind, to_beat=to_beat)
                best = min(best, stepwise(model, usual, to_beat=to_beat), key=conservative_ebic)
        return best

    within_a_sample = spec.instant, spec.shared_shock, spec.leak
    kinds = [links | allowed & kind for kind in within_a_sample if (allowed & kind).any()]
    may_drive, quick = (allowed & spec.loading).any(), start
    has_shortcut = may_drive and spec.nodes >= SHORTCUT_NODES
    if has_shortcut and (driven := beside_links(start.freed(selected).em_step(), links, tick)):
        quick = fewer_drivers(stepwise(finished(driven, links | spec.loading), usual), usual)
        # Several drivers in the dynamics can trade their timing with links, so they need every start.
        if len(drivers_of(driven)) == 1 or not (driven.free & spec.drive).any():
            # A model that can replace the drivers gains most at once, if it starts from the right links.
            bare, to_beat = start.freed(quick.free & spec.link).em_step(), conservative_ebic(quick)
            near = max((ebic(bare) + to_beat) / 2, to_beat + total_penalty(quick))
            trials = [(stepwise(bare, kind, rounds=1), kind) for kind in kinds] + [(bare, links)]
            return best_of(quick, [trial for trial in trials if ebic(trial[0]) < near])

    # A wrong kind of model needs very many parameters, so each gets only a trial before the others have run.
    best = finished(stepwise(start, links, rounds=2), links, rounds=TRIAL_ROUNDS)
    # Leaks and drivers would show as ties within one sample: clear ones, or several that links have dimmed.
    if not len(additions(best, ties, merit=CLEAR_MERIT)):
        best = stepwise(stepwise(best, links | own), usual)
        if len(np.unique(spec.group[best.free & (ties | spec.leak)])) < 2 + spec.nodes // 100:
            return best
    trials = [(best, links), *((stepwise(start, kind, rounds=TRIAL_ROUNDS), kind) for kind in kinds)]
    trials.sort(key=lambda trial: ebic(trial[0]))
    # Lagged leaks mislead the search where links would do, so they get a turn only if links fit poorly.
    for structural in (links, links | allowed & spec.lagged_leak) if may_drive else ():
        to_beat = min(ebic(best), ebic(trials[0][0]))
        if not len(drivers_of(driven := add_drivers(start, structural, to_beat, tick))):
            break
        if ebic(driven := finished(driven, structural | spec.loading, to_beat=to_beat)) > to_beat:
            break
        driven = finished(restarted(driven, start, structural), structural | spec.loading)
        driven = fewer_drivers(stepwise(driven, usual | structural), usual | structural)
        best = min(best, driven, key=conservative_ebic)
        if best.fits_exactly:
            break
    return best_of(min(best, quick, key=conservative_ebic), trials)
