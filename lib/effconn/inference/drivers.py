"""An account of the recording given hidden drivers: the past of what the nodes' shocks have in common."""

from collections.abc import Sequence

import numpy as np

from effconn.inference import constants
from effconn.inference.accounts import Account
from effconn.inference.safeguards import DRIVERS
from effconn.inference.selection import Fit
from effconn.linear.autoregression import decaying_sums

MOST_DRIVERS, ROUNDS = 3, 20  # budgets of time
NODES_A_DRIVER = 3  # A factor needs three indicators to be identified.


def with_drivers(plain: Account, fits: Sequence[Fit]) -> Account | None:
    """The `plain` account, given the past of the factors that these fits leave; or None if there are none."""
    data = fits[0].design.data
    errors = _unit_rows([fit.residual for fit in fits])
    if constants.XSMOOTH:
        errors = _unit_rows(decaying_sums(errors, constants.XSMOOTH))
    if not (scores := _factor_scores(errors)).size:
        return None
    # The links may be the drivers' shadows, so they are left in.
    factors = scores @ _unit_rows(data.shocks(plain.x, 1)[0]) * len(data.age) ** 0.5
    last = decaying_sums(factors, 0)
    known = np.vstack(
        [
            last,
            decaying_sums(last, 0),
            *(decaying_sums(factors, memory) for memory in constants.DRIVER_MEMORIES),
        ]
    )
    price = plain.price + (constants.DRIVER_COST - constants.OWN_COST) * len(known)
    return plain._replace(names=(*plain.names, DRIVERS), known=known * (data.age > 0), price=price)


def _unit_rows(rows: list[np.ndarray]) -> np.ndarray:
    return np.array(rows) / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-300)


def _factor_scores(errors: np.ndarray) -> np.ndarray:
    """Bartlett's weights, (factor, node), for the principal axes that reach more than two nodes."""
    correlation, unique, (nodes, samples) = errors @ errors.T, np.ones(len(errors)), errors.shape
    samples *= (1 - constants.XSMOOTH**2) / (1 + constants.XSMOOTH**2)
    by_chance = (1 + (nodes**0.5 + 1) / samples**0.5) ** 2  # past Marchenko and Pastur's (1967) edge
    count = min(np.sum(np.linalg.eigvalsh(correlation) > by_chance), MOST_DRIVERS, nodes // NODES_A_DRIVER)
    loadings = correlation[:, :0]
    for _ in range(ROUNDS * bool(count)):
        values, vectors = np.linalg.eigh(correlation - 0.999 * np.diag(unique))
        loadings = vectors[:, -count:] * np.sqrt(values[-count:].clip(1e-9))
        unique = (1 - np.sum(loadings**2, axis=1)).clip(0.2)
    reached = np.sum(loadings**2, axis=0) ** 2 / np.sum(loadings**4, axis=0)
    return loadings.T[reached > constants.DRIVER_NODES] / unique
