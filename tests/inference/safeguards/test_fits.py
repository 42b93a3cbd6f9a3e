import numpy as np
import pytest
from numpy.testing import assert_allclose

from effconn.inference.safeguards.fits import cut_once, spectral_lines, subtract_fit


def test_each_block_is_fitted_alone_around_its_gaps():
    rng = np.random.default_rng(0)
    series, basis = rng.normal(size=(2, 50)), rng.normal(size=(2, 50))
    series[1, [3, 40]] = np.nan
    rest = subtract_fit(series, np.vstack([basis, basis.sum(axis=0)]), np.array([0, 20, 50]))
    assert (np.isnan(rest) == np.isnan(series)).all()
    for values, left in zip(series, rest):
        for block in np.split(np.arange(50), [20]):
            seen = block[~np.isnan(values[block])]
            fit = np.linalg.lstsq(basis[:, seen].T, values[seen])[0] @ basis[:, seen]
            assert_allclose(left[seen], values[seen] - fit, atol=1e-10)


def test_a_cut_is_the_best_of_all():
    values = np.random.default_rng(1).normal(size=60)
    values -= values.mean()
    options = {t: np.r_[values[:t] - values[:t].mean(), values[t:] - values[t:].mean()] for t in range(5, 56)}
    best = min(options, key=lambda t: options[t].var())
    rest, starts = values[None].copy(), np.zeros((1, 60), bool)
    cut_once(rest, starts, 5)
    assert np.flatnonzero(starts).tolist() == [best]
    assert_allclose(rest[0], options[best])


def test_a_spectral_line_stands_out_at_its_frequency():
    series = np.random.default_rng(2).normal(size=(2, 1, 1000))
    series[0] += np.sin(2 * np.pi * 0.137 * np.arange(1000))
    contrast, frequency = spectral_lines(series, np.zeros(2))
    assert contrast[0] > 100 > 15 > contrast[1]
    assert frequency[0] == pytest.approx(0.137, abs=0.0005)
