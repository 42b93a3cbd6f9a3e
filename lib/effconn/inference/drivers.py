"""An account of the recording given hidden drivers: the past of what the nodes' shocks have in common."""

from collections.abc import Sequence

import numpy as np

from effconn.inference import constants
from effconn.inference.accounts import Account
from effconn.inference.fits import Fit
from effconn.inference.safeguards import DRIVERS
from effconn.linear.scaling import unit_rows

MOST_DRIVERS = 3  # a budget of time
NODES_A_DRIVER = 3  # A factor needs three indicators to be identified.


def with_drivers(plain: Account, fits: Sequence[Fit]) -> Account | None:
    """The `plain` account, given the past of the factors that these fits leave; or None if there are none.

    A factor is a principal component of the residuals that is past Marchenko and Pastur's (1967) edge, and
    that reaches more than two nodes. One of two nodes alone is as likely to be the link between them.
    A small network has none: each node is so large a part of any component that it would take their links.
    """
    if len(fits) < 2 * NODES_A_DRIVER:
        return None
    data = fits[0].design.data
    errors = unit_rows(np.array([fit.residual for fit in fits]))
    sizes, axes = np.linalg.eigh(errors @ errors.T)
    is_factor = sizes > (1 + (len(fits) ** 0.5 + 1) / len(data.age) ** 0.5) ** 2
    concentration = np.sum(np.square(axes) ** 2, axis=0)  # Spread over k nodes, it is 1 / k.
    is_factor &= concentration < 1 / (NODES_A_DRIVER - 0.5)
    if not len(loadings := axes.T[is_factor][::-1][: min(MOST_DRIVERS, len(fits) // NODES_A_DRIVER)]):
        return None
    # The links may be the drivers' shadows, so they are left in.
    factors = loadings @ unit_rows(data.shocks(plain.x, 1)[0]) * len(data.age) ** 0.5
    known = data.lagged(factors).take(range(len(factors), 3 * len(factors)))  # at lags 1 and 2
    price = plain.price + (constants.DRIVER_COST - constants.OWN_COST) * len(known)
    return plain._replace(names=(*plain.names, DRIVERS), known=known, price=price)
