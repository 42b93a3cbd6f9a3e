import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import signal, stats

import effconn as ec
from effconn.simulate import NUISANCES, mixed_nuisances


def unlinked(*names):
    """As (trial, time, node). The length divides into the trials that this seed draws."""
    return np.array(mixed_nuisances(3960, nodes=6, nuisances=names, linked=False).series, ndmin=3)


def memory(x, lag=1):
    z = stats.zscore(x[0])
    return (z[lag:] * z[:-lag]).mean(axis=0)


def together(x):
    return abs(np.corrcoef(x[0].T) - np.eye(6)).max()


def line(x):
    power = signal.periodogram(x, axis=1)[1].mean(axis=(0, 2))
    return power.max() / np.median(power)


def spread_of_means(x, parts):
    return x.reshape(parts, -1, 6).mean(axis=1).std(axis=0).max()


def change_of_memory(x):
    return np.ptp([memory(part[None]).mean() for part in np.split(x[0], 10)])


# For each nuisance, a figure that it raises past the bound, and that a clean recording keeps below it.
SIGNS = {
    "heavy tails": (lambda x: np.median(stats.kurtosis(x[0])), 1),
    "shared volatility": (lambda x: together(abs(x)), 0.12),
    "persistence": (lambda x: memory(x, 5).max(), 0.5),
    "hidden driver": (together, 0.2),
    "regimes": (lambda x: x.reshape(20, -1, 6).std(axis=1).std(axis=0).max(), 0.1),
    "subsampling": (lambda x: -memory(x).mean(), -0.2),
    "averaging": (lambda x: -memory(x, 2).mean(), -0.07),
    "trial levels": (lambda x: x.mean(axis=1).std(axis=0).max(), 0.5),
    "evoked response": (lambda x: abs(x.mean(axis=0)[:25].mean(axis=0)).max() * (len(x) > 1), 0.5),
    "mains hum": (line, 40),
    "season": (line, 40),
    "trend": (lambda x: spread_of_means(x, 4), 0.3),
    "level shifts": (lambda x: spread_of_means(x, 20), 0.4),
    "shared events": (lambda x: -x.mean(axis=2).min(), 3),
    "white noise": (lambda x: np.diff(x[0], axis=0).var(axis=0).max(), 1.8),
    "coloured noise": (lambda x: memory(x, 4).max(), 0.12),
    "smoothing": (lambda x: memory(x).min(), 0.55),
    "zero-phase filter": (lambda x: -np.log10(signal.welch(x[0], axis=0)[1][-5:].max()), 3),
    "average reference": (lambda x: 6 - np.linalg.matrix_rank(x[0], 1e-8), 0.5),
    "outliers": (lambda x: abs(x).max(), 10),
    "saturation": (lambda x: (x[0] == x[0].max(axis=0)).mean(axis=0).max(), 0.1),
    "rounding": (lambda x: np.mean(x % 1 == 0), 0.3),
    "counts": (lambda x: ((x[0] % 1 == 0) & (x[0] >= 0)).all(axis=0).sum(), 0.5),
    "gaps": (lambda x: np.isnan(x).mean(), 0.01),
}


@pytest.mark.parametrize("name", [name for name in NUISANCES if name != "saturating links"])
def test_each_nuisance_shows(name):
    figure, bound = SIGNS[name]
    assert figure(unlinked()) < bound < figure(unlinked(name))


def test_saturating_links_bend_the_response():
    def bend(*names):
        x = mixed_nuisances(20_000, nodes=4, nuisances=names).series
        past = np.hstack([x[3 - lag : -lag] for lag in (1, 2, 3)])
        fitted = past @ np.linalg.lstsq(past, x[3:])[0]
        return np.mean((x[3:] - fitted) * stats.zscore(fitted**3))

    assert bend("saturating links") < -0.015 < bend()


@pytest.mark.parametrize("seed", range(3))
def test_the_wiring_is_real(seed):
    truth, series, names = mixed_nuisances(8000, nodes=6, nuisances=[], rng=seed)
    assert truth.any() and names == ()
    assert_array_equal(ec.granger(series, order=3, kind="conditional", alpha=1e-5).adjacency, truth)


def test_unlinked_nodes_are_independent():
    truth, series, _ = mixed_nuisances(3000, nuisances=["persistence"], linked=False)
    assert not truth.any() and ec.granger(series, order=3, kind="conditional", alpha=1e-4).links.empty


def test_a_seed_fixes_a_draw_of_two_or_three_nuisances():
    draws = [mixed_nuisances(rng=seed) for seed in range(12)]
    assert {len(draw.nuisances) for draw in draws} == {2, 3}
    assert_array_equal(np.vstack(mixed_nuisances(rng=3).series), np.vstack(draws[3].series))


@pytest.mark.parametrize("length", [50, 313])
def test_all_nuisances_at_once_keep_the_size(length):
    truth, trials, names = mixed_nuisances(length, nodes=3, nuisances=NUISANCES)
    assert (truth.shape, np.vstack(trials).shape, names) == ((3, 3), (length, 3), NUISANCES)
    assert len(trials) > 1 and not np.isinf(np.vstack(trials)).any()


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"nuisances": ["rain"]}, "'season'.*not 'rain'"), ({"length": 49}, "length"), ({"nodes": 1}, "nodes")],
)
def test_refusals(options, cause):
    with pytest.raises(ValueError, match=cause):
        mixed_nuisances(**options)
