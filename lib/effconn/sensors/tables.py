"""A fitted model's noise, leaks and drivers, as `Network` takes them."""

from typing import Any

import numpy as np

from effconn.sensors.fit import Model, covariance_of
from effconn.sensors.ties import Ties

VAGUE = 0.5  # a standard error of a share of variance at which ± 2 of them cover all shares


def tables(model: Model, ties: Ties, names: np.ndarray) -> dict[str, Any]:
    """Shares are of a sensor's variance. Noise that cannot be told from a node's own shocks has NaN."""
    spec, point = model.spec, model.point
    places = np.flatnonzero(model.free | spec.noise)  # A variance at its bound is in doubt too.
    error = np.sqrt(covariance_of(point.information(places, places)).diagonal()[spec.noise[places]])
    share, error = np.where(error < VAGUE, [point.values[spec.noise], error], np.nan)
    node, sensor = np.nonzero(ties.leaking)
    powers = np.sum(abs(point.gain) ** 2, axis=0).T / point.density.real.sum(axis=0).diagonal()
    powers *= model.pairs(spec.loading)
    strongest_first = powers[np.argsort(-powers.sum(axis=1), kind="stable")]
    return {
        "noise": {"node": names, "share": share, "error": error},
        "leaks": {"node": names[node], "sensor": names[sensor], "weight": ties.mixing[node, sensor]},
        "drivers": [
            {"driver": driver + 1, "node": names[node], "share": strongest_first[driver, node]}
            for driver, node in np.argwhere(strongest_first).tolist()
        ],
    }
