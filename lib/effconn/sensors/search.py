"""The search for the best model. The likelihood has many peaks, so it climbs from several starts."""

from collections.abc import Iterator

import numpy as np

from effconn.sensors.constants import HOPE, MANY_NODES, SPARSE
from effconn.sensors.drivers import with_driver
from effconn.sensors.findings import Status
from effconn.sensors.fit import Model, regression
from effconn.sensors.stepwise import climb, prune


def best_model(linked: Model, allowed: np.ndarray, move_together: bool) -> Model | Status:
    """The model of least extended BIC that it finds from the regression's, or why there is none to use."""
    spec, is_reversible = linked.spec, linked.spec.spectrum.is_reversible
    links, noise = allowed & (spec.link | spec.own), allowed & spec.noise
    # Any mixing would fit a recording that could as well run backwards. So there no link or tie is to be
    # believed, but a driver must still beat them.
    rivals = links | allowed & spec.tie & is_reversible
    allowed = links | allowed & ~rivals
    # A sparse model that fits would score under this, with as much again for the search to come down from.
    ceiling = spec.spectrum.chance + 2 * SPARSE * spec.nodes * spec.link_penalty
    best = linked.freed(noise).fitted()
    if not best.fits:
        for start, kind in _starts(linked, allowed):
            if (more := allowed & kind).any():
                best = min(best, climb(start, links | more, min(best.ebic, ceiling)))
            if best.fits and spec.nodes >= MANY_NODES:
                break
    # The regression's links get a turn all together, since some matter only so. Then every kind gets one.
    best = climb(min(best, prune(best.freed(linked.free | noise).fitted())), allowed, ceiling)
    if best.ebic > ceiling:
        return Status.DID_NOT_FIT
    to_beat = best.ebic + spec.link_penalty
    rival = climb(regression(spec, linked.free | best.free & links), rivals, to_beat)
    if not next(spec.budget, 0):  # An unfinished search can show nothing.
        return Status.DID_NOT_FIT
    if rival.ebic < to_beat:
        # Links that fit badly may only lack far lags. But they can't explain residuals that move together.
        is_unexplained = rival.free[spec.tie].any() or (move_together and not rival.fits)
        return Status.DID_NOT_FIT if is_unexplained else Status.NOT_NEEDED
    return best if best.fits and not (is_reversible and best.free[spec.link].any()) else Status.DID_NOT_FIT


def _starts(linked: Model, allowed: np.ndarray) -> Iterator[tuple[Model, np.ndarray]]:
    """Each start, and the one kind of parameter that it may add besides links."""
    spec = linked.spec
    for loadings in spec.drive, spec.artefact:
        model = linked
        while (other := with_driver(model, allowed & loadings)) < model:
            # Stop unless a few more like it could explain the whole misfit.
            if other.scale - HOPE * (model.scale - other.scale) > 1:
                break
            model = other
        if model is not linked:
            yield model, loadings
    yield linked, spec.leak
    yield linked, spec.instant
    # The regression's links hold nearly every real one, but their false ones can be a peak of their own.
    unlinked = regression(spec, spec.basic).freed(allowed & spec.noise)
    yield with_driver(unlinked, allowed & spec.drive), spec.drive
    yield unlinked, spec.leak
