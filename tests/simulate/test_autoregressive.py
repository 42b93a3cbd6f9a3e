import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.tsa.api import VAR

from effconn.simulate import five_node_network, logistic_network, sparse_network


def fitted_weights(series, order):
    """[lag - 1, source, target]"""
    return VAR(series).fit(order).coefs.transpose(0, 2, 1)


def test_five_nodes_follow_the_published_equations():
    x1, x2, x3, x4, x5 = five_node_network(20_000).series.T
    now, lag1, lag2, lag3 = slice(3, None), slice(2, -1), slice(1, -2), slice(-3)
    c = 0.25 * np.sqrt(2)
    noise = [
        x1[now] - 0.95 * np.sqrt(2) * x1[lag1] + 0.9025 * x1[lag2],
        x2[now] - 0.5 * x1[lag2],
        x3[now] + 0.4 * x1[lag3],
        x4[now] + 0.5 * x1[lag2] - c * (x4[lag1] + x5[lag1]),
        x5[now] - c * (x5[lag1] - x4[lag1]),
    ]
    assert np.cov(noise) == pytest.approx(np.eye(5), abs=0.04)


def test_copies_are_alike_and_unconnected():
    truth, series, lags = five_node_network(10_000, copies=2)
    assert np.argwhere(truth[:5, :5]).tolist() == [[0, 1], [0, 2], [0, 3], [3, 4], [4, 3]]
    assert (lags == np.kron(np.eye(2), lags[:5, :5])).all()
    assert lags[truth][:5].tolist() == [2, 3, 2, 1, 1]
    assert ((abs(fitted_weights(series, 3)) > 0.1).any(axis=0) & ~np.eye(10, dtype=bool) == truth).all()


def test_hidden_inputs_are_shared_within_a_copy_only():
    x = five_node_network(40_000, copies=2, hidden=True).series
    second = x[3:, 1] - 0.5 * x[1:-2, 0]
    third, elsewhere = (x[3:, first + 2] + 0.4 * x[:-3, first] for first in (0, 5))
    assert 28 < np.mean(second * third) < 31  # 2² + 5², and a product of two a's
    assert np.mean(second[1:] * third[:-1]) == pytest.approx(2 * 5, abs=0.6)
    assert abs(np.mean(second * elsewhere)) < 0.6


def test_sparse_network_has_the_stated_weights_at_the_stated_lags():
    truth, series, lags = sparse_network(30_000, nodes=6, max_lag=3, memory=0.3, coupling=0.6)
    expected = np.array([(lags == lag) * 0.6 / np.maximum(truth.sum(axis=0), 1) for lag in (1, 2, 3)])
    expected[0] += 0.3 * np.eye(6)
    assert abs(fitted_weights(series, 3)) == pytest.approx(expected, abs=0.025)


def test_logistic_maps_follow_their_rule():
    truth, x, lags = logistic_network(50, nodes=6, noise=0)
    assert (lags == sparse_network(1, nodes=6).lags).all()
    for target in range(6):
        inputs = [x[20 - lags[source, target], source] for source in np.flatnonzero(truth[:, target])]
        drive = 0.5 * x[19, target] + 0.4 * np.mean(inputs or 0)
        assert x[20, target] == pytest.approx(4 * drive * (1 - drive))
    assert x.min() > 0


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(2, 30), st.floats(0, 8), st.integers(1, 6), st.floats(0, 0.9), st.integers(0, 99))
def test_sparse_networks_are_stable_and_extend(nodes, inputs, max_lag, memory, seed):
    options = {"nodes": nodes, "inputs": inputs, "max_lag": max_lag, "rng": seed}
    short, long = (sparse_network(n, memory=memory, coupling=0.95 - memory, **options) for n in (20, 300))
    assert (short.series == long.series[:20]).all()
    assert abs(long.series).max() < 40
    assert long.lags.max() <= max_lag
    assert not long.truth.trace()


def test_inputs_is_the_mean_number_of_sources():
    assert sparse_network(1, nodes=500, inputs=2).truth.sum() / 500 == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"memory": 0.7}, "stable"),
        ({"nodes": 1}, "nodes"),
        ({"inputs": -1}, "inputs"),
        ({"coupling": "strong"}, "coupling"),
        ({"nodes": 10**6}, "GB"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(ValueError, match=cause):
        sparse_network(10, **options)
