"""When each trial or subject has its own level, any node with a related level predicts the target."""

from collections.abc import Iterator

import numpy as np

from effconn.inference.channels import TRIAL_MEANS
from effconn.inference.contest import SPARE, Contest, Offer
from effconn.inference.fit import Fit
from effconn.inference.levels import is_mostly_level
from effconn.inference.rivals.rival import Rival
from effconn.linear.blocks import less_means


def offers(fit: Fit) -> Iterator[Offer]:
    """A mean for each trial."""
    contest = fit.contest
    # With one row a trial the means would explain everything. If the target persists at all, they may.
    if fit.free - contest.trials < SPARE:
        presumed = _persists(contest)
    else:
        target = contest.table[-1:]
        presumed = is_mostly_level(less_means(target, contest.trial).var(axis=1), target.var(axis=1))
    yield Offer(np.ones((1, fit.samples)), "trial", curve=True, presumed=presumed)


def applies(contest: Contest) -> bool:
    return contest.trials > 1 and not len(contest.in_trials)


def _persists(contest: Contest) -> bool:
    """Whether the target's correlation with its last value is over two standard errors."""
    now, before = np.nan_to_num(
        contest.plan.numbers.take([contest.target, contest.plan.numbers.at(contest.target, 1)], contest.rows)
    )
    products = (now - now.mean()) * (before - before.mean())
    return bool(products.sum() > 2 * np.linalg.norm(products))


BASELINES = Rival(TRIAL_MEANS, "each trial's own level", offers, applies)
