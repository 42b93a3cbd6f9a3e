"""A target's searches: one for each of its channels, and perhaps a model-free second opinion."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from effconn.data.recording import Recording
from effconn.estimators import KSG, Discrete, Estimator, ksg
from effconn.inference.plan import Plan
from effconn.inference.select import Selection, select
from effconn.running.targets import for_each_target

SECOND_SHARE = 0.2  # of a target's error rate, for the second opinion; a convention
NEIGHBOUR_WORK = 4e7  # targets × nodes × lags × samples^1.5; a budget of up to about 20 seconds
# More neighbours than an estimate wants: they blur the bits a little, and scatter them much less.
FOR_TESTING = KSG(neighbours=8, queries=10_000)


class Look(NamedTuple):
    """One search for a node's sources, and its share of that node's error rate."""

    plan: Plan
    selection: Selection
    share: float

    @property
    def node(self) -> int:
        return self.plan.channels[self.selection.target].node


def look(plan: Plan, targets: Sequence[int], **running: Any) -> list[Look]:
    """Select the sources of each of these nodes' channels, which share its error rate equally."""
    predicted = [c for c in plan.channels_of(targets).tolist() if not plan.channels[c].is_wave]
    selections = for_each_target(partial(select, plan), predicted, **running)
    counts = np.bincount(plan.owner[predicted])
    return [Look(plan, selection, 1 / counts[plan.owner[selection.target]]) for selection in selections]


def second_opinion(recording: Recording, looks: Sequence[Look]) -> tuple[Estimator | None, list[int]]:
    """The targets for which a regression may not do, after the estimator to ask, if one is affordable."""
    if "continuous" not in recording.kinds:  # Numbers may be labels, and counting them is cheap.
        return Discrete(), sorted({look.node for look in looks})
    nonlinear, plan = sorted({look.node for look in looks if look.selection.nonlinear}), looks[0].plan
    lags = min(plan.max_lag, KSG.needs.most_lags)
    work = len(nonlinear) * len(plan.channels) * lags * len(plan.columns.rows) ** 1.5
    return (FOR_TESTING if work <= NEIGHBOUR_WORK and not ksg.LOAD_ERROR else None), nonlinear


def with_second(looks: Sequence[Look], second: Sequence[Look]) -> list[Look]:
    """Both sets of looks, sharing each target's error rate. The second speaks only for what it selected."""
    twice = {look.node for look in second}
    for look in second:
        look.selection.log_p[:] = np.nan
        look.selection.answer_for_terms()
    return [
        *(look._replace(share=look.share * (1 - SECOND_SHARE * (look.node in twice))) for look in looks),
        *(look._replace(share=look.share * SECOND_SHARE) for look in second),
    ]
