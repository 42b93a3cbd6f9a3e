"""Search each account, and let the likelier decide for each target."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from effconn.inference.accounts import Account, accounts_of
from effconn.inference.design import Design
from effconn.inference.drivers import with_drivers
from effconn.inference.fits import Fit, regressed
from effconn.inference.prepare import Prepared
from effconn.inference.safeguards import DRIVERS
from effconn.inference.selection import fit_all


class Fits(NamedTuple):
    """Each list has a fit for every predicted reading."""

    recorded: list[Fit]  # in the recording as it is
    likeliest: list[Fit]  # in the account with the least misfit for that reading
    overall: Design  # of the account with the least for them all, drivers aside


def fits_of(data: Prepared, fdr: float, targets: Sequence[int] = (), **running: Any) -> Fits:
    """A proxy cannot tell more about a target than the thing that it stands for. So a season beats a noisy
    neighbour, and a dial beats the steps that imitate it, with no contest for each link.

    `targets` are readings, by default all. `running` is as for `for_each_target`.
    """
    targets, accounts = targets or data.predicted.tolist(), accounts_of(data)
    if not data.needs.linear:
        return _by_estimator(data, accounts, targets, fdr, running)
    searched = [fit_all(Design(data, account), targets, fdr, **running) for account in accounts]
    overall = min(searched, key=lambda fits: sum(fit.misfit for fit in fits))[0].design
    fits = regressed(_least(searched))
    if DRIVERS in data.safeguards and (driven := with_drivers(overall.account, fits)):
        fits = regressed(_least([fits, fit_all(Design(data, driven), targets, fdr, **running)]))
    return Fits(searched[0], fits, overall)


def _least(searched: Sequence[Sequence[Fit]]) -> list[Fit]:
    return [min(own, key=lambda fit: fit.misfit) for own in zip(*searched)]


def _by_estimator(
    data: Prepared, accounts: list[Account], targets: Sequence[int], fdr: float, running: dict[str, Any]
) -> Fits:
    """Other estimators have no likelihood to compare, so a regression chooses each target's account.

    A slow one seeks no sources for a node that is no target, so the regression gives that its residual too.
    """
    recorded = fit_all(Design(data, accounts[0]), targets, fdr, **running)
    fits, is_unsought = recorded.copy(), ~np.isin(data.node, data.study.targets) & (data.needs.cost > 1)
    if len(accounts) > 1 or is_unsought[targets].any():
        guides = _least([fit_all(Design(data.as_numbers(), account), targets, 0) for account in accounts])
        for account in accounts[1:]:
            if own := [fit.target for fit in guides if fit.design.account is account]:
                for fit in fit_all(Design(data, account), own, fdr, **running):
                    fits[targets.index(fit.target)] = fit
        for fit, guide in zip(fits, guides):
            if is_unsought[fit.target]:
                fit.residual = guide.residual
    return Fits(recorded, fits, recorded[0].design)
