"""Events that fall in one bin more often than in the bins on either side."""

import numpy as np

from effconn.estimators.poisson import EventRound, log_tail, nats
from effconn.inference.spikes.drives import beyond


def synchrony(round_: EventRound) -> np.ndarray:
    """Columns of ln p, bits, samples and sign, for one target's events at lag 0 from each node's.

    The p is the weakest of three tests: against chance, against lag -1 and against lag 1.
    """
    counts = round_.counts(round_.model.events, np.array([(0, 0), (-1, -1), (1, 1)]))
    zero = counts[..., :1]
    sign = np.sign(zero[0] - zero[1])
    log_p = np.maximum(log_tail(zero, round_.total), beyond(zero, counts[..., 1:], sign)).max(axis=1)
    return np.c_[log_p, round_.in_bits(nats(zero, round_.total)), np.full_like(sign, round_.samples), sign]
