import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.signal import lfilter

import effconn as ec


def effect(network, pair="01"):
    return network.effects.set_index(["source", "target"]).loc[tuple(pair)]


def mixed(length=4000):
    """The strongest lag raises node 1, but together they lower it by 0.2, or by 2 in its units."""
    x = np.random.default_rng(0).standard_normal((length, 3))
    x[:, 1] += lfilter([0, -0.3, -0.3, 0.4], 1, x[:, 0])
    return x * [1, 10, 1]


METHODS = {
    "infer": ec.infer,
    "greedy": lambda x: ec.greedy(x, alpha=0.001, history=1, max_lag=3, surrogate="analytic"),
    "apparent": lambda x: ec.apparent(x, alpha=0.001, history=1, max_lag=3, surrogate="analytic"),
    "complete": lambda x: ec.complete(x, alpha=0.001, history=1, max_lag=3, surrogate="analytic"),
    "pairwise": lambda x: ec.granger(x, order=3, kind="pairwise", alpha=0.001),
    "conditional": lambda x: ec.granger(x, order=3, kind="conditional", alpha=0.001),
    "odp": lambda x: ec.odp(x, order=3),
}


@pytest.mark.parametrize("name", METHODS)
def test_every_regression_gives_the_net_effect_of_every_pair(name):
    network = METHODS[name](mixed())
    found, effects = effect(network), network.effects
    assert list(effects) == ["source", "target", "effect", "error"] and len(effects) == 6
    assert abs(found.effect + 2) < 3 * found.error and 0.2 < found.error < 0.5
    assert (abs(effects.effect / effects.error)[1:] < 3.5).all()
    assert network.to_networkx().edges["0", "1"]["effect"] == found.effect


@pytest.mark.parametrize("unit", [1e-170, 1e170])
def test_a_unit_that_all_the_nodes_share_changes_no_effect(unit):
    pd.testing.assert_frame_equal(ec.infer(mixed() * unit).effects, ec.infer(mixed()).effects)


@pytest.mark.parametrize("kind", ["pairwise", "conditional"])
def test_grangers_effect_is_statsmodels_sum_of_coefficients(kind):
    frame = pd.DataFrame(mixed(300))
    nodes = [0, 1, 2][: 2 + (kind == "conditional")]
    design = sm.add_constant(np.column_stack([frame[node].shift(lag) for node in nodes for lag in (1, 2, 3)]))
    test = sm.OLS(frame[1][3:], design[3:]).fit().t_test([0, 1, 1, 1, *[0] * (3 * len(nodes) - 3)])
    assert effect(METHODS[kind](frame)).tolist() == pytest.approx([test.effect.item(), test.sd.item()])


def test_the_figure_shows_the_net_effect():
    ax = ec.infer(mixed(), fdr=0.001).plot()
    assert ax.get_legend().get_texts()[0].get_text() == "lowers the target"


@pytest.mark.parametrize("rival", ["trend", "levels"])
def test_all_effects_are_net_of_the_rivals(rival):
    rng = np.random.default_rng(1)
    x = lfilter([1], [1, -0.5], rng.standard_normal((3000, 4)), axis=0)
    x[1:, 1] += lfilter([1], [1, -0.5], 0.4 * x[:-1, 0])
    data = (
        x + np.arange(3000)[:, None] / 200
        if rival == "trend"
        else x.reshape(300, 10, 4) + rng.normal(0, 3, (300, 1, 1))
    )
    effects = ec.infer(data).effects
    z = (effects.effect - np.r_[0.4, [0] * 11]) / effects.error
    assert abs(z[0]) < 3 and z @ z < 32.9 and effects.error[0] < 0.12  # χ² with 12 degrees, at 0.001


def test_logs_and_squares_give_the_slope_at_the_typical_level():
    x = np.random.default_rng(0).standard_normal((4000, 2))
    x[1:, 1] += 0.5 * x[:-1, 0]
    assert effect(ec.infer(np.exp(x) * [1, 100])).effect == pytest.approx(50, rel=0.12)
    x[1:, 1] += x[:-1, 0] ** 2 / 4
    assert effect(ec.infer(x + 7, safeguards=False)).effect == pytest.approx(0.5, abs=0.06)


def test_there_is_none_without_coefficients_or_for_an_untested_pair(tmp_path):
    assert ec.infer(mixed(500) > 0).effects.effect.isna().all()
    network = ec.infer(np.column_stack([mixed(500), np.ones(500)]), forbid=[(2, 0)])
    assert len(network.effects) == network.effects.effect.count() == 5
    network.save(tmp_path / "network.json")
    pd.testing.assert_frame_equal(
        ec.load(tmp_path / "network.json").effects, network.effects, check_exact=True
    )


def test_many_centred_trials_keep_their_links_and_get_no_same_time_ones():
    truth, series, _ = ec.simulate.sparse_network(30000, nodes=8, inputs=1.5, rng=1)
    x = series.reshape(200, 150, 8)
    network = ec.infer(x - x.mean(axis=1, keepdims=True), fdr=0.01)
    assert network.same_time.empty and (network.adjacency.to_numpy() == truth).all()


def test_a_skewed_source_that_is_often_zero_keeps_its_slope():
    rng = np.random.default_rng(0)
    weather = rng.normal(size=5000)
    rain = np.maximum(np.exp(weather) - 0.7, 0)  # Its slope at the median is 1.
    flow = np.roll(np.maximum(weather, np.log(0.7)), 1) + rng.normal(size=5000)
    assert effect(ec.infer(np.column_stack([rain, flow]))).effect == pytest.approx(1, rel=0.25)


def test_a_gauge_of_two_sources_is_no_hidden_driver():
    recordings = np.random.default_rng(0).normal(size=(10, 2000, 4))
    recordings[..., 3] = recordings[..., 0] + recordings[..., 2] + 0.5 * recordings[..., 3]
    recordings[:, 1:, 1] += 0.5 * (recordings[:, :-1, 0] + recordings[:, :-1, 2])
    networks = [ec.infer(x, max_lag=2) for x in recordings]
    found = sum(network.adjacency.loc[["0", "2"], "1"].sum() for network in networks)
    # At a rate of 5%, twenty true links bring about one false one.
    assert found >= 18 and sum(len(network.pairs) for network in networks) - found <= 3
    assert np.median([effect(network).effect for network in networks]) == pytest.approx(0.5, abs=0.03)


def test_a_squares_test_does_not_widen_the_error_of_a_slope():
    z = np.random.default_rng(1).normal(size=(2000, 3))
    z[1:, 1] = z[1:, 1] * (0.2 + abs(z[:-1, 0])) + 0.5 * z[:-1, 0] + 0.3 * z[:-1, 0] ** 2
    network = ec.infer(z, safeguards=["shared volatility"])
    expected = ec.explain(z, 1, network).loc["0(t-1)"]
    assert network.pairs.loc[0, ["effect", "error"]].tolist() == pytest.approx(expected.tolist())
