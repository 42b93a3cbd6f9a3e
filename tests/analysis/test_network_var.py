"""Spectra and responses, against closed forms and statsmodels."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import freqz, lfilter
from statsmodels.tsa.api import VAR

import effconn as ec
from effconn.analysis.autoregression import geweke

pytestmark = pytest.mark.filterwarnings("error")
CYCLES = (np.arange(512) + 0.5) / 1024


def system(seed, nodes):
    """A stable A[lag, source, target] of order 2, and correlated shocks."""
    rng = np.random.default_rng(seed)
    A = np.r_[np.zeros((1, nodes, nodes)), rng.uniform(-0.4, 0.4, (2, nodes, nodes)) / nodes]
    mixing = np.eye(nodes) + rng.uniform(-0.25, 0.25, (nodes, nodes))
    return A, mixing @ mixing.T


def transfer(A, cycles):
    """(frequency, node, shock)."""
    phases = np.exp(-2j * np.pi * np.outer(cycles, range(len(A))))
    return np.linalg.inv(np.eye(A.shape[1]) - np.einsum("fl,lst->fts", phases, A))


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_two_nodes_give_gewekes_formula(seed):
    A, shocks = system(seed, 2)
    H = transfer(A, CYCLES)
    power = (H @ shocks @ H.conj().mT)[:, 1, 1].real
    driven = (shocks[0, 0] - shocks[0, 1] ** 2 / shocks[1, 1]) * abs(H[:, 1, 0]) ** 2
    np.testing.assert_allclose(
        geweke(A, shocks, 0, CYCLES)[:, 1], -np.log2(1 - driven / power) / 2, atol=1e-9
    )


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 10**6))
def test_the_mean_over_frequency_is_the_conditional_transfer_entropy(seed):
    """Here the reduced model is brute force: a regression on 30 lags, from the exact autocovariance."""
    A, shocks = system(seed, 4)
    H = transfer(A, np.arange(256) / 256)
    covariance = np.fft.ifft(H @ shocks @ H.conj().mT, axis=0).real[:, 1:, 1:]
    joint = np.block([[covariance[j - i] for j in range(31)] for i in range(31)])
    reduced = np.linalg.inv(np.linalg.inv(joint)[:3, :3]).diagonal()
    exact = np.log2(reduced / shocks.diagonal()[1:]) / 2
    np.testing.assert_allclose(geweke(A, shocks, 0, CYCLES)[:, 1:].mean(axis=0), exact, atol=1e-8)


def test_a_rhythm_shows_at_its_frequency_in_the_recordings_units(rng):
    x, rhythm = rng.standard_normal((30000, 2)), [1, -1.7 * np.cos(2 * np.pi / 10), 0.72]
    x[:, 0] = lfilter([1], rhythm, x[:, 0])
    x[2:, 1] += 0.3 * x[:-2, 0]
    network = ec.infer(x, fdr=0.001)
    bits = ec.spectral(x, network, rate=200)
    exact = np.log2(1 + 0.09 * abs(freqz([1], rhythm, bits.index.to_numpy(), fs=200)[1]) ** 2) / 2
    np.testing.assert_allclose(bits["0", "1"], exact, atol=0.08)
    assert bits.plot().get_xlabel() == "frequency (Hz)" and "interval was 5 ms" in ec.methods_paragraph(bits)
    monthly = pd.DataFrame(x[:2000], pd.period_range("1850-01", periods=2000, freq="M"))
    assert ec.spectral(monthly, network).index.name == "frequency (cycles per month)"
    assert ec.spectral(x, network).index[-1] == 0.5


def test_the_response_is_that_of_statsmodels_and_its_band_near_the_delta_methods(rng):
    x = rng.standard_normal((3000, 3))
    for t in range(1, len(x)):
        x[t] += x[t - 1] @ [[0.5, 0.4, 0.1], [-0.3, 0.4, 0.4], [0.2, 0.1, 0.3]]
    x *= [1, 20, 0.1]
    links = [{"source": s, "target": t, "lag": 1, "samples": 9} for s in "012" for t in "012" if s != t]
    full = ec.Network(links=links, scores=pd.DataFrame(0.0, [*"012"], [*"012"]), settings={})
    short = x[:29]  # This allows own pasts of one lag alone, so that the two are the same model.
    exact = VAR(short).fit(1).irf(8).irfs[:, 2, 0]
    np.testing.assert_allclose(ec.response(short, full, 0, 2, steps=8).response, exact, atol=1e-9)
    ours, theirs = ec.response(x, full, 0, 2, steps=8), VAR(x).fit(1).irf(8)
    ratios = (ours.high - ours.response)[1:] / 1.96 / theirs.stderr()[1:, 2, 0]
    assert 0.7 < ratios.median() < 1.7


def test_a_response_follows_a_path_and_is_zero_without_one(rng, tmp_path):
    x = rng.standard_normal((5000, 3))
    x[2:, 1] += 0.5 * x[:-2, 0]
    x[1:, 2] -= 0.8 * x[:-1, 1]
    data = ec.Recording(x, names=["$x", "y", "z"], rate=100)
    network = ec.infer(data, fdr=0.001)
    shock = ec.response(data, network, "$x", "z", steps=5)
    np.testing.assert_allclose(shock.response, [0, 0, 0, -0.4, 0, 0], atol=0.04)
    assert shock["time (ms)"][3] == 30 and "5 samples (50 ms)" in ec.methods_paragraph(shock)
    shock.plot().figure.canvas.draw()
    shock.save(tmp_path / "shock.csv")
    assert pd.read_csv(tmp_path / "shock.csv").step.tolist() == list(range(6))
    assert pickle.loads(pickle.dumps(shock)).settings == shock.settings
    back = ec.response(data, network, "z", "$x", steps=5)
    assert not back.response.any() and "No path" in repr(back)


CASES = {
    "levels": lambda t, g: (
        [x + 5 * g.normal(size=4) for x in t(0.5, 15000).to_numpy().reshape(-1, 10, 4)],
        {},
    ),
    "trend": lambda t, g: (t(0.5, 3000) + np.arange(3000)[:, None] / 100, {}),
    "when": lambda t, g: (t(np.repeat([0.5, -0.5], 1500), 3000), {"when": np.arange(3000) < 1500}),
}


@pytest.mark.parametrize("name", CASES)
def test_what_the_network_allowed_for_is_allowed_for_again(trial, rng, name):
    data, options = CASES[name](trial, rng)
    ends = ec.Recording(data).names[:2]
    shock = ec.response(data, ec.infer(data, fdr=0.001, **options), *ends, steps=4)
    errors = (shock.high - shock.response) / 1.96
    assert (abs(shock.response - [0.5 * k * 0.5 ** (k - 1) for k in range(5)]) <= 3 * errors).all()
    assert errors.max() < 0.1


def test_a_covariate_reaches_past_the_link(rng):
    x = pd.DataFrame(rng.standard_normal((2000, 3)), columns=["a", "b", "heat"])
    x["a"] += x.heat.shift(2, fill_value=0)
    x["b"] += 0.5 * x.a.shift(1, fill_value=0) + 2 * x.heat.shift(3, fill_value=0)
    network = ec.infer(x, covariates="heat", fdr=0.001)
    assert ec.response(x, network, "a", "b", steps=1).response[1] == pytest.approx(0.5, abs=0.08)
    with pytest.raises(ValueError, match="has heat, which data lacks"):
        ec.spectral(x[["a", "b"]], network)


def test_an_empty_network_has_an_empty_spectrum_and_wrong_data_is_refused(trial, rng):
    noise, data = rng.standard_normal((200, 2)), trial(0.5, 500)
    empty = ec.spectral(noise, ec.infer(noise, fdr=1e-6))
    assert empty.shape[1] == 0 and "no links" in repr(empty) and empty.table.empty
    network = ec.infer(data, when=np.arange(500) > 99)
    for wrong, cause in [(data[["a", "b"]], "has c, d, which data lacks"), (data[:300], "from 500 samples")]:
        with pytest.raises(ValueError, match=cause):
            ec.spectral(wrong, network)
    with pytest.raises(ValueError, match="no node named 'e'"):
        ec.response(data, network, "a", "e", steps=3)


def test_a_delayed_copy_has_the_most_bits_and_takes_none_from_a_link_beside_it(rng):
    x = rng.standard_normal((1000, 4))
    x[1:, 1] = x[:-1, 0]
    x[1:, 3] += x[:-1, 2]
    bits = ec.spectral(x, ec.infer(x, fdr=0.001, safeguards=False)).mean()
    assert bits["0", "1"] > 10 and bits["2", "3"] == pytest.approx(0.5, abs=0.1)


def test_a_response_has_the_lags_behind_the_effect_even_if_only_one_is_reported(rng):
    x = rng.standard_normal((3000, 2))
    x[:, 0] = lfilter([1], [1, -0.8], x[:, 0])
    x[:, 1] += lfilter([0, 0.7, -0.4], 1, x[:, 0])
    whole = ec.infer(x, fdr=0.001)
    network = ec.Network(links=whole.links.query("lag == 1"), scores=whole.scores, settings=whole.settings)
    first = ec.response(x, network, "0", "1", steps=1).response[1]
    assert first == pytest.approx(ec.explain(x, "1", network).coefficient["0(t-1)"])
    assert first == pytest.approx(0.7, abs=0.06)
