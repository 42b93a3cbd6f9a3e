"""Rows of states 0, 1, ..., and their combinations."""

import numpy as np

from effconn._util.compiled import compiled

SPARSE = 8  # a budget of time: possible states for each sample, past which they are sorted and not tabled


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
