"""Periodograms, and the band that a low-pass filter has left of a series."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from effconn.data.columns import trial_and_age

WINDOW, WINDOWS, LONGEST_STEP = 64, 128, 10  # budgets of time
TAPER = np.kaiser(WINDOW, 12).astype(np.float32)
# Shares of a spectrum's peak, which are conventions: a filter's stop band is 60 dB down, and its edge 30.
EMPTY_BAND, BAND_EDGE = 1e-6, 1e-3


def periodogram(rows: np.ndarray, size: int) -> np.ndarray:
    """|Σ x(t) exp(-2πi k t / size)|² for k up to size / 2, along the last axis. `abs` is far slower."""
    waves = fft.rfft(rows, size)
    return waves.real**2 + waves.imag**2


def filter_steps(series: np.ndarray, lengths: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the step that suits the band which a low-pass filter left, or else 1; and its spectrum.

    Closer samples hold no news. The few digits that they add would seem to be links.
    """
    trial, age = trial_and_age(lengths)
    (starts,) = np.nonzero((age % (WINDOW // 2) == 0) & (age + WINDOW <= np.take(lengths, trial)))
    pieces = series.astype(np.float32).take(starts[:WINDOWS, None] + np.arange(WINDOW), axis=1)
    pieces = (pieces - pieces.mean(axis=2, keepdims=True)) * TAPER
    power = np.nansum(periodogram(pieces, WINDOW), axis=1).astype(float)
    power = np.maximum(power / (power.max(axis=1, keepdims=True) + 1e-300), EMPTY_BAND)
    edge = np.where(power > BAND_EDGE, np.arange(WINDOW // 2 + 1), 1).max(axis=1)
    is_filtered = (power[:, -4:] == EMPTY_BAND).all(axis=1) & (power.max(axis=1) == 1)
    return np.where(is_filtered, np.ceil(WINDOW / 2 / edge).clip(2, LONGEST_STEP), 1).astype(int), power


def are_unlike(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether, of two such spectra, one has a band that the other has lost."""
    return bool(abs(np.log(a / b)).max() > -np.log(BAND_EDGE))
