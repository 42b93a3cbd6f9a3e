"""Most small, awkward but ordinary recordings give a result. The rest are refused for a lack of data."""

from functools import partial

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy.signal import lfilter

import effconn as ec

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

STATES = {
    "bits": lambda x: x > 0,
    "levels": lambda x: np.clip(np.rint(x), -2, 2),
    "rare spikes": lambda x: x >= np.quantile(x, 0.98),
    "one switch": lambda x: np.arange(len(x)) > len(x) // 3,
    "alternating": lambda x: np.arange(len(x)) % 2,
}
MEASUREMENTS = {
    "plain": lambda x: x,
    "walk": np.cumsum,
    "skewed": lambda x: np.exp(2 * x),
    "mostly zero": lambda x: np.maximum(x - 1, 0),
    "stuck": lambda x: np.where(np.arange(len(x)) < len(x) // 2, x, 1.0),
    "smooth": lambda x: lfilter([1], np.poly([0.9] * 4), x),
    "cycle": lambda x: np.sin(np.arange(len(x))),
    "offset": lambda x: 1e6 + 1e-3 * x,
    "coded": lambda x: np.where(x == x.min(), -999, x),
}
GAPS = ["scattered", "rows", "block", "block of rows", "absent from trials", "every other"]


def gaps(kind, trial, nodes, rng):
    """A (time, node) mask of missing values."""
    time, one = np.arange(len(trial))[:, None], np.arange(nodes) == rng.integers(nodes)
    first, last = np.sort(rng.integers(len(trial), size=2))
    block = (first <= time) & (time < last)
    return {
        "scattered": rng.random((len(trial), nodes)) < rng.choice([0.02, 0.3]),
        "rows": rng.random(time.shape) < 0.1,
        "block": block & one,
        "block of rows": block,
        "absent from trials": (rng.random(trial[-1] + 1) < 0.5)[trial, None] & one,
        "every other": (time % 2 == 0) & one,
    }[kind]


def awkward(seed):
    """Trials of a chain a → b → c → d, each node seen in its own way."""
    rng = np.random.default_rng(seed)
    shapes = STATES if rng.random() < 0.3 else STATES | MEASUREMENTS
    kinds = rng.choice(list(shapes), rng.integers(3, 5))
    longest = rng.choice([3, 6, 12, 40, 150, 400])
    trials = rng.choice([1, 2, 5, 30, 100] if longest < 100 else [1, 2, 5])
    lengths = rng.integers(1, longest + 1, trials) if rng.random() < 0.5 else np.full(trials, longest)
    lengths[0] += max(0, 10 - lengths.sum())
    trial = np.repeat(np.arange(trials), lengths)
    x = rng.normal(size=(len(trial), len(kinds)))
    for node in range(1, len(kinds)):
        x[1:, node] += x[:-1, node - 1]
    x += rng.choice([0, 3]) * rng.normal(size=(trials, len(kinds)))[trial]
    x = np.array([shapes[kind](series / series.std()) for kind, series in zip(kinds, x.T)], float).T
    for kind in rng.choice(GAPS, rng.integers(3)):
        x = np.where(gaps(kind, trial, len(kinds), rng), np.nan, x)
    return ec.Recording(np.split(x, np.cumsum(lengths)[:-1]), names=list("abcd")[: len(kinds)])


ROLES = [{}, {}, {"covariates": "c"}, {"sources": ["a", "b"]}, {"targets": "b"}, {"forbid": [("a", "b")]}]
TOO_LITTLE = ("The gaps leave", "is too short", "No pair of nodes is left", "too few rotations")


def answers(method, options):
    """A (recording, options, network) for each set of options, less those refused. About one in ten is."""
    found = []
    for seed, own in enumerate(options):
        recording = awkward(seed)
        try:
            network = method(recording, **own)
        except ValueError as error:
            assert any(cause in str(error) for cause in TOO_LITTLE), (seed, error)
        else:
            check(network, recording)
            found.append((recording, own, network))
    assert len(found) >= len(options) / 2
    return found


def check(network, recording):
    links = network.links
    assert np.isfinite(links.bits).all() and links.p.between(0, 1).all() and (links.samples > 0).all()
    assert not np.isinf(network.scores).any(axis=None)
    assert np.isfinite(network.decomposition[["storage", "transfer"]]).all(axis=None)
    if "b" in network.links.target.values:
        assert ec.explain(recording, "b", network).notna().all(axis=None)


def true_links(found):
    """About a quarter of the chain's links show through these sensors, which is one in two recordings."""
    return sum(np.trace(network.adjacency, 1) for *_, network in found)


def test_infer():
    estimators = ["auto", "auto", "auto", "gaussian", ec.Discrete(bins=3)]
    found = answers(ec.infer, [{"estimator": estimators[n % 5], **ROLES[n % 6]} for n in range(60)])
    assert true_links(found) >= 10
    assert all(((network.links.q <= 0.05) & (network.links.bits > 0)).all() for *_, network in found)


def test_infer_with_neighbours():
    assert true_links(answers(partial(ec.infer, estimator="ksg", max_lag=1), ROLES * 3))


def test_greedy():
    options = [
        {"history": history, "surrogate": surrogate, **more}
        for history in range(4)
        for surrogate in ("shuffle", "rotate", "analytic")
        for more in ({}, {"max_lag": 2, "max_group": 2, "kernighan_lin": True})
    ]
    assert true_links(answers(partial(ec.greedy, alpha=0.05), options)) >= 4


def test_stability_and_figure():
    repeated = 0
    for number, (recording, roles, network) in enumerate(answers(ec.infer, ROLES * 2)):
        frequency = ec.stability(recording, runs=2, **roles)
        assert frequency.shape == network.scores.shape and frequency.isin([0, 0.5, 1]).all(axis=None)
        repeated += np.trace(frequency, 1)
        figure = network.plot(kind=("graph", "matrix")[number % 2]).figure
        figure.draw_without_rendering()
        plt.close(figure)
    assert repeated


def test_a_recording_that_is_nearly_all_gap_is_refused():
    values = np.full((60, 3), np.nan)
    values[[0, 20, 40]] = np.random.default_rng(0).normal(size=(3, 3))
    for method in (ec.infer, ec.stability):
        with pytest.raises(ValueError, match="The gaps leave 0 samples"):
            method(values, estimator="gaussian")
