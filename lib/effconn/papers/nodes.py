"""Which nodes take part in a study: covariates join them, and those that carry nothing are left out."""

from collections.abc import Iterable, Sequence
from numbers import Integral

import numpy as np
import pandas as pd

from effconn.data.names import Name, as_names
from effconn.data.recording import Data, Recording

FEWEST_STEPS = 8  # a convention: the equal steps that make a node a counter
# Shares that are only rounding: a range, of the largest value; and the spread of steps, of the range.
CONSTANT, EQUAL_STEPS = 1e-14, 1e-9
GRID = 2**20  # levels on which copies agree: six digits. No simple fraction lies midway between two.
OFF_CENTRE = 0.1  # of the range: the first value so far from the middle says which way up a series is
Names = Name | Iterable[Name] | None


def with_covariates(
    recording: Recording, covariates: Data | Names, *, by_row: bool = False
) -> tuple[Recording, list[str]]:
    """Covariates are names of nodes, or data with the recording's trials.

    With no time column they follow the rows of the user's table, if `by_row`, however it was sorted.
    """
    if covariates is None:
        return recording, []
    if isinstance(covariates, str | int) or (
        isinstance(covariates, list | tuple)
        and len(covariates) != len(recording.values)
        and all(isinstance(c, str | Integral) for c in covariates)
    ):
        return recording, [recording.names[recording.index(name)] for name in as_names(covariates)]
    first = covariates[0] if isinstance(covariates, list | tuple) else covariates
    is_table = isinstance(first, pd.Series | pd.DataFrame)
    keep = as_names(pd.DataFrame(first).select_dtypes(["number", "bool"])) if is_table else []
    # A trend or a count of days is what a covariate often is.
    keep = [name for name in keep if name.lower() != "time" or len(keep) == 1]
    extra, slots = Recording.of(covariates, keep=keep), recording.slots
    if by_row and extra.times is None and slots is not None and len(extra.values) == len(slots):
        values = np.full((len(recording.values), len(extra.names)), np.nan)
        values[slots] = extra.values
        extra = recording.with_values(values, extra.names, extra.symbols)
    has_same_trials = len(extra.lengths) == 1 or extra.lengths == recording.lengths
    if len(extra.values) != len(recording.values) or not has_same_trials:
        raise ValueError(
            f"covariates must be node names, or data with the recording's {len(recording.values)} samples in "
            f"the same trials. They have {len(extra.values)} samples in {len(extra.lengths)} trial(s)."
        )
    names = [f"covariate {name}" if name in recording.names else name for name in extra.names]
    symbols = {new: extra.symbols[old] for old, new in zip(extra.names, names) if old in extra.symbols}
    values = np.hstack([recording.values, extra.values])
    return recording.with_values(values, [*recording.names, *names], recording.symbols | symbols), names


def uninformative(recording: Recording, roles: np.ndarray) -> dict[str, list[str]]:
    """The nodes that carry nothing, by reason. A copy counts only against a node in the same role."""
    reasons: dict[str, list[str]] = {}
    earlier: dict[tuple[int, int], str] = {}
    scaled = recording.values.T.copy()
    low, high = np.fmin.reduce(scaled, axis=1), np.fmax.reduce(scaled, axis=1)
    is_constant = high - low <= CONSTANT * abs(high)
    scaled -= (low / 2 + high / 2)[:, None]
    scaled /= np.where(is_constant, 1, high - low)[:, None]
    is_counter, levels = _have_equal_steps(scaled, recording.lengths), _upright_levels(scaled)
    for node, (name, role) in enumerate(zip(recording.names, roles)):
        if np.isnan(low[node]):
            reason = "no values"
        elif is_constant[node]:
            reason = "constant"
        elif not role:
            continue
        elif is_counter[node]:
            reason = "a counter or a trial's label, not a signal"
        elif (first := earlier.setdefault((role, hash(levels[node].tobytes())), name)) != name:
            reason = f"the same series as {first}"
        else:
            continue
        reasons.setdefault(reason, []).append(name)
    return reasons


def _have_equal_steps(scaled: np.ndarray, lengths: Sequence[int]) -> np.ndarray:
    steps = np.diff(scaled)
    steps[:, np.cumsum(lengths)[:-1] - 1] = np.nan
    spread = np.fmax.reduce(steps, axis=1) - np.fmin.reduce(steps, axis=1)
    return (spread <= EQUAL_STEPS) & (np.isfinite(steps).sum(axis=1) >= FEWEST_STEPS)


def _upright_levels(scaled: np.ndarray) -> np.ndarray:
    """Rows from -½ to ½ as whole numbers, the same either way up, so that °C and °F are one node."""
    first = np.argmax(abs(scaled) > OFF_CENTRE, axis=1, keepdims=True)
    levels = scaled * (GRID * np.sign(np.take_along_axis(scaled, first, axis=1)))
    return np.rint(np.fmax(levels, -GRID, out=levels), out=levels).astype(np.int32)  # A gap is -GRID.
