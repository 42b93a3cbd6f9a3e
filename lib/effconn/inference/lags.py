"""How far back to look, and in what steps."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from effconn.data.columns import trial_and_age
from effconn.data.recording import Recording
from effconn.estimators import Needs
from effconn.inference import constants

# Budgets of time and memory.
WORK = 2e8  # readings² × lags × samples × the estimator's cost: about a second
MOST_COLUMNS = 2400  # readings × lags, whose products then take 50 MB
LEAST_REACH, LEAST_REACH_FOR_STATES = 8, 3  # lags that are worth their time, however large the recording
WINDOW, WINDOWS, LONGEST_STEP = 64, 128, 10  # for a spectrum that shows a filter


def default_reach(recording: Recording, readings: int, needs: Needs, when: np.ndarray | None = None) -> int:
    """The longest lag that the unbroken runs before the targets can spare, and that is affordable."""
    seen, age = ~np.isnan(np.fmax.reduce(recording.values, axis=1)), trial_and_age(recording.lengths)[1]
    now = seen if when is None else seen & when
    lags = np.arange(1, needs.most_lags + 1)
    pairs = np.array([np.count_nonzero(now[lag:] & seen[:-lag] & (age[lag:] >= lag)) for lag in lags])
    # A lag with no pairs at all falls between the samples of a slow recording, and loses nothing.
    kept = np.minimum.accumulate(np.where(pairs, pairs / max(pairs.max(), 1), 1))
    spared = min(
        lags[(kept >= constants.KEPT_ROWS) & (pairs > 0)].max(initial=1), now.sum() / constants.SAMPLES_A_LAG
    )
    affordable = min(WORK / (readings**2 * len(seen) * needs.cost), MOST_COLUMNS / readings)
    return int(max(min(spared, max(affordable, LEAST_REACH_FOR_STATES if needs.states else LEAST_REACH)), 1))


def typical_length(lengths: Sequence[int] | np.ndarray) -> int:
    """The length of the trial that holds the median sample, so that a few scraps do not count."""
    ascending = np.sort(lengths)
    return int(ascending[np.searchsorted(ascending.cumsum(), ascending.sum() / 2)])


def filter_steps(series: np.ndarray, lengths: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the step that suits the band which a low-pass filter left, or else 1; and its spectrum.

    Closer samples hold no news. The few digits that they add would seem to be links.
    """
    trial, age = trial_and_age(lengths)
    (starts,) = np.nonzero((age % (WINDOW // 2) == 0) & (age + WINDOW <= np.take(lengths, trial)))
    pieces = series[:, starts[:WINDOWS, None] + np.arange(WINDOW)]
    pieces = (pieces - pieces.mean(axis=2, keepdims=True)) * np.kaiser(WINDOW, 12)
    power = np.nansum(abs(fft.rfft(pieces)) ** 2, axis=1)
    power = np.maximum(power / (power.max(axis=1, keepdims=True) + 1e-300), constants.EMPTY_BAND)
    edge = np.where(power > constants.BAND_EDGE, np.arange(WINDOW // 2 + 1), 1).max(axis=1)
    is_filtered = (power[:, -4:] == constants.EMPTY_BAND).all(axis=1) & (power.max(axis=1) == 1)
    return np.where(is_filtered, np.ceil(WINDOW / 2 / edge).clip(2, LONGEST_STEP), 1).astype(int), power
