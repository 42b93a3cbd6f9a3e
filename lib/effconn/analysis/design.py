"""The one regression that a target gets in every condition, subject or window."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from effconn.inference.fits import Claim, Fit
from effconn.inference.likeliest import fits_of
from effconn.inference.run import prepared
from effconn.inference.selection import select
from effconn.inference.settings import RunOptions
from effconn.papers.study import Study
from effconn.running import for_each_target

PART_LEVEL = 0.05  # the chance that the searches in all the parts add a needless term: a convention
FEWEST_ROWS = 20  # in a part that is searched: a convention


def fitted(study: Study, options: RunOptions, **how: Any) -> list[Fit]:
    """Each reading's search in all the data, in its likeliest account. `how` is as for `Prepared`."""
    data = prepared(study, options, **how)
    return fits_of(data, options.fdr, n_jobs=options.n_jobs, cache=options.cache).likeliest


def on(fits: list[Fit], part: np.ndarray) -> list[Fit]:
    """The same regressions with only these samples as targets."""
    designs = {design: design.on(part) for design in {fit.design for fit in fits}}
    return [replace(fit, design=designs[fit.design]) for fit in fits]


def with_claims(fit: Fit, claims: Iterable[Claim]) -> Fit:
    """With the terms of these too."""
    return replace(fit, chosen=list(dict.fromkeys(fit.chosen + [claim.term for claim in claims])))


def clear(claims: list[Claim], level: float) -> list[Claim]:
    """Those that pass at this level, having answered for their pair's other terms."""
    return [claim for claim in claims if claim.log_p - claim.log_share <= np.log(level)]


def widened(fits: list[Fit], place: np.ndarray, starts: Sequence[int], width: int, n_jobs: Any) -> list[Fit]:
    """With the terms that clearly show in some part, since a link whose sign changes may not in the whole.

    A part is the samples whose `place` is within `width` of one of the `starts`.
    """

    def search(start: int) -> list[list[Claim]]:
        level = PART_LEVEL / len(fits) / len(starts)
        return [
            clear(select(fit.design, 0, fit.target).claims, level) if len(fit.rows) >= FEWEST_ROWS else []
            for fit in on(fits, (place - start) // width == 0)
        ]

    found = for_each_target(search, starts, n_jobs=n_jobs, label="Searches")
    return [with_claims(fit, chain(*claims)) for fit, *claims in zip(fits, *found)]


def reading_share(fit: Fit) -> float:
    """ln of its share of its node's error rate, which the node's readings split equally."""
    data = fit.design.data
    return -np.log(np.sum(data.node[data.predicted] == fit.node))
