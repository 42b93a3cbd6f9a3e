"""The null distributions of tables, against really permuting the rows."""

import numpy as np
import pytest
from scipy import special, stats

from effconn import Discrete
from effconn.data.columns import Columns

SOURCE = np.array([1])


def round_of(x, y, z):
    return Discrete().bind(Columns(np.array([x, y, z], float))).given(0, [2])


def bits_of(x, sources, z):
    """I(x; y | z) for each row y of `sources`."""
    shape = (len(sources), x.max() + 1, sources.max() + 1, z.max() + 1)
    cells = np.ravel_multi_index((np.arange(len(sources))[:, None], x, sources, z), shape)
    table = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)
    margins = [table.sum(axis, keepdims=True) for axis in [(), 1, 2, (1, 2)]]
    xyz, yz, xz, only_z = (special.xlogy(counts, counts).sum(axis=(1, 2, 3)) for counts in margins)
    return (xyz - yz - xz + only_z) / len(x) / np.log(2)


def permuted(y, blocks, count, rng):
    copies = np.tile(y, (count, 1))
    for block in np.unique(blocks):
        copies[:, blocks == block] = rng.permuted(copies[:, blocks == block], axis=1)
    return copies


def tables(samples, x_states, y_states, z_states, rng):
    """Skewed x and y that both depend on z, and not on each other given it."""
    z = rng.integers(z_states, size=samples)
    x, y = ((n * rng.random(samples) ** (1 + z % 3)).astype(int) for n in (x_states, y_states))
    return x, y, z


@pytest.mark.parametrize("surrogate", ["shuffle", "within"])
@pytest.mark.parametrize("shape", [(12, 2, 2, 2), (60, 3, 4, 5), (500, 2, 2, 3), (80, 9, 9, 2)], ids=str)
def test_drawn_tables_follow_real_permutations(shape, surrogate):
    rng = np.random.default_rng(0)
    x, y, z = tables(*shape, rng)
    drawn = round_of(x, y, z).null(SOURCE, surrogate, 3000, rng)
    real = bits_of(x, permuted(y, z * (surrogate == "within"), 3000, rng), z)
    assert stats.ks_2samp(drawn.round(9), real.round(9), method="asymp").pvalue > 0.001


def test_rotations_are_those_of_the_rows_without_gaps():
    rng = np.random.default_rng(0)
    x, y, z = tables(40, 3, 3, 2, rng)
    kept = np.arange(40) % 9 > 0
    drawn = round_of(x, np.where(kept, y, np.nan), z).null(SOURCE, "rotate", 600, rng)
    real = bits_of(x[kept], np.array([np.roll(y[kept], shift) for shift in range(kept.sum())]), z[kept])
    assert set(drawn.round(9)) == set(real.round(9))


SPARSE = [(40, 2, 2, 4), (100, 2, 2, 32), (60, 3, 4, 3)]
DENSE = [(400, 2, 2, 1), (400, 2, 2, 8), (600, 3, 3, 2)]
MANY_SYMBOLS = [(200, 8, 8, 1), (150, 5, 5, 10), (100, 2, 16, 2)]


@pytest.mark.parametrize("shape", SPARSE + DENSE + MANY_SYMBOLS, ids=str)
def test_the_tail_approximation_passes_its_share_of_real_permutations(shape):
    rng, count = np.random.default_rng(0), 6000
    x, y, z = tables(*shape, rng)
    round_ = Discrete().bind(Columns(np.vstack([x, z, permuted(y, z, count, rng)]) * 1.0)).given(0, [1])
    p = np.exp(round_.log_p(np.arange(2, count + 2)[:, None]))
    for level in [0.2, 0.05, 0.01, 0.002]:
        # Whole-number tables cannot meet a level exactly, hence the 20%.
        fewest, most = stats.poisson.ppf([0.001, 0.999], count * level * np.array([0.8, 1.2]))
        assert fewest <= np.sum(p <= level) <= most


@pytest.mark.parametrize(("samples", "ones"), [(8, 4), (20, 3), (60, 25), (1000, 2)])
def test_a_perfect_match_is_no_rarer_than_one_arrangement(samples, ones):
    x = (np.arange(samples) < ones) * 1
    exact = np.log((1 + (2 * ones == samples)) / special.comb(samples, ones))
    assert round_of(x, x, 0 * x).log_p(SOURCE[None])[0] == pytest.approx(exact, abs=np.log(2) + 1e-9)


def test_the_far_tail_of_a_full_table_is_chi_squared():
    rng = np.random.default_rng(0)
    x = rng.integers(3, size=20_000)
    round_ = round_of(x, np.where(rng.random(20_000) < 0.1, x, rng.integers(3, size=20_000)), 0 * x)
    g = 2 * 20_000 * np.log(2) * round_.bits(SOURCE[None])[0][0]
    assert round_.log_p(SOURCE[None])[0] == pytest.approx(stats.chi2.logsf(g, 4), rel=0.02)
