"""Which nodes take part in a study: covariates join them, and those that carry nothing are left out."""

from collections.abc import Iterable
from numbers import Integral

import numpy as np
import pandas as pd

from effconn.data.columns import trial_and_age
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
    within_trial = trial_and_age(recording.lengths)[1][1:] > 0
    for name, series, role in zip(recording.names, recording.values.T, roles):
        low, high = np.fmin.reduce(series), np.fmax.reduce(series)
        if np.isnan(low):
            reason = "no values"
        elif high - low <= CONSTANT * abs(high):
            reason = "constant"
        elif not role:
            continue
        elif _has_equal_steps(series, within_trial, EQUAL_STEPS * (high - low)):
            reason = "a counter or a trial's label, not a signal"
        else:
            # Equal after scaling to [-½, ½] either way up, so that °C and °F are one node.
            scaled = (series - low) / (high - low) - 0.5
            scaled *= np.sign(scaled[np.argmax(abs(scaled) > OFF_CENTRE)])
            key = hash(np.rint(np.fmax(scaled, -1) * GRID).astype(np.int32).tobytes())  # A gap is -1.
            if (first := earlier.setdefault((role, key), name)) == name:
                continue
            reason = f"the same series as {first}"
        reasons.setdefault(reason, []).append(name)
    return reasons


def _has_equal_steps(series: np.ndarray, within_trial: np.ndarray, tolerance: float) -> bool:
    steps = series[1:] - series[:-1]
    steps = steps[within_trial & np.isfinite(steps)]
    return len(steps) >= FEWEST_STEPS and steps.max() - steps.min() <= tolerance
