"""Rows of states 0, 1, ...: their combinations, and what the states of others leave of them."""

from typing import NamedTuple

import numpy as np

from effconn._util.compiled import compiled

MOST_INDICATORS = 8  # a budget of time: the commonest states of a node, which stand for it in a residual
SPARSE = 8  # a budget of time: possible states for each sample, past which they are sorted and not tabled


class StateResiduals(NamedTuple):
    residuals: np.ndarray  # (state, sample): each indicator less its mean in the sample's stratum
    free: np.ndarray  # for each stratum, the number of states that occur in it, less 1


def joint_states(codes: np.ndarray) -> np.ndarray:
    """Number the combinations that occur down the columns of (variable, sample) codes; -1 marks a gap."""
    joint, count = np.zeros(codes.shape[1], np.int32), 1
    for code in codes.astype(np.int64, copy=False):
        alphabet = code.item(code.argmax()) + 1 if len(code) else 0
        if count * alphabet <= SPARSE * len(code):
            count = _combine(joint, count, np.ascontiguousarray(code), alphabet)
        else:
            seen = (joint >= 0) & (code >= 0)
            pairs = alphabet * joint.astype(int) + code
            occurring, joint[seen] = np.unique(pairs[seen], return_inverse=True)
            joint[~seen], count = -1, len(occurring)
    return joint


def state_residuals(codes: np.ndarray, strata: np.ndarray) -> StateResiduals:
    """For a row of states with no gaps."""
    counts = np.bincount(codes)
    # Of two states, one indicator says all.
    commonest = (-counts).argsort(kind="stable")[: MOST_INDICATORS if len(counts) > 2 else 1]
    return StateResiduals(*_less_strata(codes, len(counts), commonest, strata))


@compiled
def _combine(joint: np.ndarray, count: int, code: np.ndarray, alphabet: int) -> int:
    """Renumber `joint`, which has so many states, by its combinations with `code`. Returns their number."""
    ranks, occurring = np.zeros(count * alphabet + 1, np.int32), 0
    for t in range(len(code)):
        joint[t] = joint[t] * alphabet + code[t] if joint[t] >= 0 and code[t] >= 0 else -1
        ranks[joint[t]] = 1
    for pair in range(count * alphabet):
        ranks[pair], occurring = occurring, occurring + ranks[pair]
    ranks[-1] = -1
    for t in range(len(code)):
        joint[t] = ranks[joint[t]]
    return occurring


@compiled
def _less_strata(
    codes: np.ndarray, alphabet: int, states: np.ndarray, strata: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    count = 0
    for stratum in strata:
        count = max(count, stratum + 1)
    table, sizes, free = np.zeros((count, alphabet)), np.zeros(count), np.zeros(count)
    for t in range(len(codes)):
        free[strata[t]] += sizes[strata[t]] > 0 and table[strata[t], codes[t]] == 0
        table[strata[t], codes[t]] += 1
        sizes[strata[t]] += 1
    residuals = np.zeros((len(states), len(codes)))
    for i in range(len(states)):
        for t in range(len(codes)):
            residuals[i, t] = (codes[t] == states[i]) - table[strata[t], states[i]] / sizes[strata[t]]
    return residuals, free
