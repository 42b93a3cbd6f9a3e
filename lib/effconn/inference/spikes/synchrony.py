"""Events that fall in one bin more often than in the bins on either side."""

import numpy as np

from effconn.estimators.poisson import EventRound, log_tail, nats
from effconn.inference.spikes.drives import beyond


def synchrony(round_: EventRound) -> np.ndarray:
    """Rows of ln p, bits, samples and sign, for one target's events at lag 0 from each node's.

    The p is the weakest of three tests: against chance, against lag -1 and against lag 1.
    """
    total, samples = round_.total, round_.samples
    counts = round_.counts(round_.model.events, np.array([(0, 0), (-1, -1), (1, 1)]))
    zero, *beside = counts.transpose(2, 0, 1)
    sign = np.sign(zero[0] - zero[1])
    bits = round_.in_bits(nats(zero, total))
    log_p = np.max([log_tail(zero, total), *(beyond(zero, other, sign) for other in beside)], axis=0)
    return np.array([log_p, bits, np.full(len(bits), samples), sign])
