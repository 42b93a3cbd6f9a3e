"""The search for the best model. The likelihood has many peaks, so each kind of account gets its own start."""

import os
import numpy as np
from scipy import linalg

from effconn.inference.statespace.account import Account
from effconn.inference.statespace.layout import Layout
from effconn.inference.statespace.stepwise import additions, climb, cost, drivers_of, freeing, prune, without
from effconn.inference.statespace.whittle import Model, STEPS

FIT = 0.9  # Bentler's (1990) comparative fit index: the share of the dependence between nodes to explain
O = dict(V=0, pol=1, sh=1)
O.update(eval(os.environ.get("SS", "{}")))

def show(model):
    kinds = "own link instant shared_shock leak loading".split()
    return f"[{STEPS[0]}] cost {cost(model):.0f} disp {model.dispersion:.2f} k {len(drivers_of(model))} R {np.count_nonzero(model.values[model.layout.noise]>.01)} " + " ".join(f"{k} {(getattr(model.layout, k) & model.free).sum()}" for k in kinds)
def say(name, model):
    if O['V']: print(name, show(model))
    return model

def unlinked(layout: Layout) -> Model:
    """Each node on its last value alone."""
    values, nodes = np.zeros(len(layout.lag)), layout.nodes
    (weights, variances, _), power = layout.split(values), layout.spectrum.density.diagonal(0, 1, 2).real
    memory = np.cos(layout.spectrum.frequencies) @ power / power.sum(axis=0)
    weights[1, :nodes, :nodes], weights[0, layout.states :, :nodes] = np.diag(memory), np.eye(nodes)
    variances[:nodes], variances[nodes : layout.states] = power.mean(axis=0) * (1 - memory**2), 1
    return Model(layout, values, layout.basic).fitted()


def best_account(layout: Layout, allowed: np.ndarray) -> tuple[str, Account | None]:
    """How the search ended, and the best model if it both fits and beats the best one of links alone."""
    plain, best = best_model(layout, allowed)
    beyond_chance = [model.deviance - layout.moments for model in (best, climb(unlinked(layout), layout.own))]
    st=f'{show(best)} cfi {1-beyond_chance[0]/beyond_chance[1]:.2f} gain {cost(plain)-cost(best):.0f}'
    if beyond_chance[0] > (1 - FIT) * max(beyond_chance[1], 0):
        return "did not fit "+st, None
    if cost(best) > cost(plain) - layout.link_price:
        return "not needed "+st, None
    return "fitted "+st, Account(best.fitted(20, 0.1))


def best_model(layout: Layout, allowed: np.ndarray) -> tuple[Model, Model]:
    """The best model of links alone, and the best of all that is `allowed`."""
    links, lagged = allowed & layout.link, allowed & (layout.link | layout.own | layout.persistence)
    same_time = layout.instant | layout.shared_shock * bool(O['sh'])
    allowed = allowed & (~layout.shared_shock | bool(O['sh']))

    def finished(model: Model, kind: np.ndarray) -> Model:
        return climb(freeing(model, allowed & layout.noise), lagged | allowed & kind)

    start = unlinked(layout)
    wired = climb(start, links)
    plain = say('plain', climb(wired, lagged))
    best = say('noise', min(plain, finished(wired, lagged), key=cost))
    if not len(additions(best, same_time)):
        return plain, best
    for kind in (same_time, layout.leak):
        if (allowed & kind).any():
            best = min(best, say('kind', finished(climb(start, links | allowed & kind), kind)), key=cost)
    for kind in (layout.artefact, layout.drive):
        if (allowed & kind).any():
            best = min(best, say('drv', finished(_driven(wired, links, kind, cost(best)), layout.loading)), key=cost)
    best = say('best', climb(best, allowed))
    if O['pol'] and len(drivers_of(best)):
        dense = (layout.drive | layout.artefact) & np.isin(layout.column, drivers_of(best))
        best = min(best, say('again', climb(climb(freeing(best, dense), links, dense), allowed)), key=cost)
    return plain, best


def _driven(model: Model, links: np.ndarray, kind: np.ndarray, to_beat) -> Model:
    """Add drivers while they help. They load on every node until the links have settled."""
    layout, best = model.layout, model
    for driver in range(layout.nodes, layout.states):
        model = climb(_with_driver(model, np.flatnonzero(kind & (layout.column == driver))), links, kind)
        sparse = say('  k', prune(model))
        if cost(sparse) > cost(best):
            break
        best = sparse
        if not len(additions(model, layout.instant)):
            break
    return best


def _with_driver(model: Model, places: np.ndarray) -> Model:
    """Start a driver on the loadings that the score test favours: a principal component of the misfit."""
    layout, slope, driver = model.layout, model.slope, model.layout.column[places[0]]
    rows, phases = np.unique(layout.row[places]), layout.phases[:, np.unique(layout.lag[places])]
    back = slope.weighted[:, :, rows].conj()
    excess, size = back.mT @ slope.misfit[:, :, rows], (back * slope.vectors[:, :, rows]).real.sum(axis=1)
    starts = []
    for memory in (0, 0.8):
        power = abs(1 - memory * layout.phases[:, 1]) ** -2
        power /= power.sum()
        unit = np.tile((power @ size) ** -0.5, phases.shape[1])
        gains = np.einsum("f,fl,fm,fij->limj", power, phases.conj(), phases, excess, optimize=True).real
        gains = gains.reshape(len(unit), -1) * np.outer(unit, unit)
        (amount,), direction = linalg.eigh(gains, subset_by_index=[len(unit) - 1] * 2)
        values, free, own = model.values.copy(), model.free.copy(), layout.between(driver, driver, 1)
        values[places] = direction[:, 0] * unit * (max(amount, 0.01) * (1 - memory**2) / phases.shape[1]) ** 0.5
        values[own], free[own], free[places] = memory, True, True
        starts.append(Model(layout, values, free).fitted(2))
    return min(starts, key=lambda start: start.deviance).fitted(10)
