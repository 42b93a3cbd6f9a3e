"""An account of the recording given hidden drivers: the past of what the nodes' shocks have in common."""

from collections.abc import Sequence

import numpy as np

from effconn.inference import constants
from effconn.inference.accounts import Account
from effconn.inference.safeguards import DRIVERS
from effconn.inference.selection import Fit
from effconn.linear.autoregression import decaying_sums
from effconn.linear.scaling import unit_rows

MOST_DRIVERS = 3  # a budget of time
NODES_A_DRIVER = 3  # A factor needs three indicators to be identified.


def with_drivers(plain: Account, fits: Sequence[Fit]) -> Account | None:
    """The `plain` account, given the past of the factors that these fits leave; or None if there are none.

    A factor is a principal component of the residuals that is past Marchenko and Pastur's (1967) edge, and
    that reaches more than two nodes. They are smoothed first, since a driver may reach the nodes in turn.
    """
    data, memory = fits[0].design.data, constants.STAGGER
    errors = unit_rows(decaying_sums(np.array([fit.residual for fit in fits]), memory))
    samples = len(data.age) * (1 - memory**2) / (1 + memory**2)
    sizes, axes = np.linalg.eigh(errors @ errors.T)
    is_factor = sizes > (1 + (len(fits) ** 0.5 + 1) / samples**0.5) ** 2
    is_factor &= np.sum(axes**4, axis=0) < 1 / constants.DRIVER_NODES
    if not len(loadings := axes.T[is_factor][::-1][: min(MOST_DRIVERS, len(fits) // NODES_A_DRIVER)]):
        return None
    # The links may be the drivers' shadows, so they are left in.
    factors = loadings @ unit_rows(data.shocks(plain.x, 1)[0]) * len(data.age) ** 0.5
    pasts = [decaying_sums(factors, memory) for memory in (0, *constants.DRIVER_MEMORIES)]
    known = np.vstack([*pasts, decaying_sums(pasts[0], 0)])
    price = plain.price + (constants.DRIVER_COST - constants.OWN_COST) * len(known)
    return plain._replace(names=(*plain.names, DRIVERS), known=known, price=price)
