"""Least squares on every circular shift of a source at once, by the fast Fourier transform."""

import numpy as np
from scipy import fft

BATCH = 2**14  # a budget of memory: frequencies in one call of the transform, few enough to stay in the cache


def rotated_products(moved: np.ndarray, fixed: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Σ moved(t + shift) · fixed(t) round the record, as (..., shift, row of `moved`, row of `fixed`)."""
    length = moved.shape[-1]
    # An awkward length is padded, so that the two ends of the circle come out apart and are added.
    is_fast = fft.next_fast_len(length, real=True) == length
    size = length if is_fast else fft.next_fast_len(2 * length, real=True)
    spectra = fft.rfft(moved, size)[..., None, :]
    products = []
    step = max(BATCH // spectra.size, 1)
    for start in range(0, len(fixed), step):
        others = fft.rfft(fixed[start : start + step], size).conj()
        sums = fft.irfft(spectra * others, size, overwrite_x=True)
        wrapped = sums.take(shifts - length, axis=-1) if size > length else 0
        products.append(sums.take(shifts, axis=-1) + wrapped)
    return np.moveaxis(np.concatenate(products, axis=-2), -1, -3)


def independent_shifts(series: np.ndarray) -> int:
    """About how many rotations of noise are independent in their products with this.

    It is the bandwidth 2 (Σ P)² / Σ P² of the periodogram P.
    """
    power = abs(fft.rfft(series, fft.next_fast_len(len(series), real=True))) ** 2
    return int(np.clip(2 * power.sum() ** 2 / (power @ power + 1e-300), 1, len(series)))
