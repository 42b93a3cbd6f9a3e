from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal
from statsmodels.stats.multitest import multipletests
from statsmodels.tsa.stattools import grangercausalitytests

import effconn as ec
from effconn.simulate import five_node_network

KINDS = ["pairwise", "conditional", "partial"]
TRUTH, SERIES, LAGS = five_node_network(400)


def by_least_squares(trials, source, target, order, kind):
    """F and p from statsmodels, on the rows that are complete in what `kind` looks at."""
    lagged = np.vstack([[x[t - order : t + 1][::-1] for t in range(order, len(x))] for x in trials])
    others = [] if kind == "pairwise" else [n for n in range(lagged.shape[2]) if n not in (source, target)]
    if kind != "pairwise":
        lagged = lagged[~np.isnan(lagged).any(axis=(1, 2))]
    given = lagged[:, int(kind != "partial") :, others].reshape(len(lagged), -1)
    design = sm.add_constant(np.hstack([lagged[:, 1:, target], given, lagged[:, 1:, source]]))
    fit = sm.OLS(lagged[:, 0, target], design, missing="drop").fit()
    test = fit.f_test(np.eye(design.shape[1])[-order:])
    return test.fvalue, test.pvalue


def test_pairwise_matches_statsmodels():
    network = ec.granger(SERIES, order=3, kind="pairwise", alpha=0.999999)
    assert len(network.links) == 20
    for link in network.links.itertuples():
        f, p, *_ = grangercausalitytests(SERIES[:, [int(link.target), int(link.source)]], 3)[3][0][
            "ssr_ftest"
        ]
        assert (network.scores.loc[link.source, link.target], link.p) == pytest.approx((f, p))
    assert network.links.q.tolist() == pytest.approx(multipletests(network.links.p, method="fdr_bh")[1])


def test_conditional_matches_statsmodels():
    network, model = ec.granger(SERIES, order=2, kind="conditional", alpha=0.05), sm.tsa.VAR(SERIES).fit(2)
    for source, target in permutations(range(5), 2):
        expected = model.test_causality(target, source).test_statistic
        assert network.scores.iloc[source, target] == pytest.approx(expected, rel=1e-6)
    for link in network.links.itertuples():
        _, p = by_least_squares([SERIES], int(link.source), int(link.target), 2, "conditional")
        assert link.p == pytest.approx(p, rel=1e-4, abs=1e-300)


@pytest.mark.parametrize("kind", KINDS)
def test_trials_and_gaps(kind):
    gappy = np.where(np.random.default_rng(0).random((200, 3)) < 0.02, np.nan, SERIES[:200, :3])
    trials = [gappy[120:], gappy[:120]]
    scores = ec.granger(trials, order=2, kind=kind, alpha=0.05).scores
    for source, target in permutations(range(3), 2):
        f, _ = by_least_squares(trials, source, target, 2, kind)
        assert scores.iloc[source, target] == pytest.approx(f, rel=1e-6)
    assert np.isnan(np.diag(scores)).all()


@pytest.mark.parametrize("kind", ["conditional", "partial"])
def test_conditioning_leaves_the_direct_links_with_their_lags_and_signs(kind):
    links = ec.granger(SERIES, order=3, kind=kind, alpha=0.05).links.set_index(["source", "target"])
    direct = links.loc[[(str(source), str(target)) for source, target in np.argwhere(TRUTH)]]
    assert direct.lag.tolist() == LAGS[TRUTH].tolist()
    assert direct.sign.tolist() == [1, -1, -1, -1, 1]
    assert len(links) <= 8 < len(ec.granger(SERIES, order=3, kind="pairwise", alpha=0.05).links)


def test_partial_keeps_its_level_among_unlinked_nodes():
    noise = np.random.default_rng(0).normal(size=(30, 100, 3))
    links = [len(ec.granger(x, order=1, kind="partial", alpha=0.1).links) for x in noise]
    assert 0.04 < np.mean(links) / 6 < 0.17


def test_bits_are_gaussian_transfer_entropy():
    link = ec.granger(SERIES, order=1, kind="pairwise", alpha=0.05).links.iloc[0]
    assert link.bits == pytest.approx(ec.transfer_entropy(SERIES, link.source, link.target))


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.sampled_from(KINDS[:2]), st.permutations(range(5)), st.floats(-6, 6), st.floats(-1e3, 1e3))
def test_units_offsets_and_the_order_of_nodes_do_not_matter(kind, shuffle, exponent, offset):
    changed = (SERIES + offset) * 10 ** (exponent * np.arange(5) / 4)
    a, b = (
        ec.granger(x, order=2, kind=kind, alpha=0.05).scores.values for x in (SERIES, changed[:, shuffle])
    )
    assert np.nanstd(a) > 0 and b == pytest.approx(a[np.ix_(shuffle, shuffle)], rel=1e-6, nan_ok=True)


def test_pairwise_tests_of_exact_copies_and_sums_give_numbers():
    a, b = np.random.default_rng(0).normal(size=(2, 101))
    series = np.column_stack([a[1:], a[:-1], b[1:], a[1:] + b[1:]])
    scores = ec.granger(series, order=2, kind="pairwise", alpha=0.05).scores.values
    assert np.isfinite(scores[~np.eye(4, dtype=bool)]).all() and scores[0, 1] > 1000


@pytest.mark.parametrize("kind", KINDS[1:])
def test_a_total_changes_nothing_for_a_pair_outside_it(kind):
    with_total = np.c_[SERIES, SERIES[:, 2:].sum(axis=1)]
    plain, wide = (ec.granger(x, order=2, kind=kind, alpha=0.5) for x in (SERIES, with_total))
    assert wide.scores.values[:2, :2] == pytest.approx(plain.scores.values[:2, :2], rel=1e-6, nan_ok=True)
    p = [network.links.set_index(["source", "target"]).p["0", "1"] for network in (plain, wide)]
    assert np.log(p[1]) == pytest.approx(np.log(p[0]), rel=1e-6)


def test_a_change_beside_its_level_has_one_lag_to_test():
    x = np.random.default_rng(0).normal(size=(300, 3))
    x[1:, 1] = np.diff(x[:, 0])
    network = ec.granger(x, order=3, kind="conditional", alpha=0.05)
    lags = np.hstack([x[3 - lag : -lag] for lag in (1, 2, 3)])
    without = sm.add_constant(lags[:, np.arange(9) % 3 != 1])
    full, reduced = (sm.OLS(x[3:, 2], own).fit() for own in (np.c_[without, lags[:, 7]], without))
    assert network.scores.iloc[1, 2] == pytest.approx(full.compare_f_test(reduced)[0], rel=1e-4)
    assert "Some lags of 0, 1 are linear combinations" in network.notes[0]


def chains(samples, nodes, seed):
    """Persistent nodes in chains of four, and the true links."""
    x, sources = np.random.default_rng(seed).normal(size=(samples, nodes)), np.arange(nodes)
    truth = np.zeros((nodes, nodes), bool)
    truth[sources[sources % 4 < 3], sources[sources % 4 > 0]] = True
    for t in range(1, samples):
        x[t] += x[t - 1] @ (0.8 * np.eye(nodes) + 0.2 * truth)
    return x, truth


def with_gaps(x, share):
    return np.where(np.random.default_rng(1).random(x.shape) < share, np.nan, x)


def test_scattered_gaps_in_many_nodes_keep_the_level_and_the_power():
    x, truth = chains(1500, 100, 0)
    network = ec.granger(with_gaps(x, 0.02), order=2, kind="conditional", alpha=0.05)
    found = network.adjacency.values
    assert network.scores.count().sum() == 9900 and "filled by regression" in network.notes[0]
    assert found[truth].all() and 0.04 < found[~truth].mean() < 0.065 and found[truth @ truth].mean() < 0.13
    assert network.effects.effect[truth[~np.eye(100, dtype=bool)]].mean() == pytest.approx(0.2, abs=0.03)


def test_filled_gaps_keep_some_power_with_few_samples_to_spare():
    x, truth = chains(300, 100, 0)
    found = ec.granger(with_gaps(x, 0.02), order=2, kind="conditional", alpha=0.05).adjacency.values
    assert found[truth].mean() > 0.3 and found[~truth].mean() < 0.09


def test_filled_gaps_do_not_open_an_indirect_path():
    """Filling by the mean or the last value would leave some of the middle node in its source."""
    x, truth = chains(30_000, 8, 0)
    found = ec.granger(with_gaps(x, 0.1), order=2, kind="conditional", alpha=0.001).adjacency.values
    assert (found == truth).all()


def test_a_node_that_is_mostly_gaps_is_named_and_leaving_it_out_works():
    x = with_gaps(chains(400, 40, 0)[0], 0.02)
    x[50:, 39] = np.nan
    with pytest.raises(ValueError, match="cost rows: 39"):
        ec.granger(x, order=2, kind="conditional", alpha=0.05)
    assert ec.granger(x[:, :39], order=2, kind="conditional", alpha=0.05).scores.count().sum() == 39 * 38


@pytest.mark.parametrize("nodes", [60, 100], ids=["some complete samples", "too few"])
def test_an_average_reference_is_seen_through_gaps(nodes):
    x = chains(600, nodes, 0)[0]
    gappy = with_gaps(x - x.mean(axis=1, keepdims=True), 0.02)
    network = ec.granger(gappy, order=2, kind="conditional", alpha=0.05)
    assert not network.scores.count().sum() and f"Leave out {nodes - 1}." in network.notes[1]


def test_pairs_that_never_overlap_are_named_as_untested():
    series = SERIES[:, :3].copy()
    series[:200, 1] = series[200:, 2] = np.nan
    network = ec.granger(series, order=3, kind="pairwise", alpha=0.05)
    assert network.scores.isna().to_numpy().sum() == 3 + 2
    assert "2 pairs" in network.notes[0]


@pytest.mark.parametrize(("kind", "length"), [("pairwise", 11), ("conditional", 20), ("partial", 23)])
def test_too_few_samples_point_to_odp(kind, length):
    with pytest.raises(ValueError, match=r"Too few samples.*odp"):
        ec.granger(SERIES[:length], order=3, kind=kind, alpha=0.1)
    assert ec.granger(SERIES[: length + 1], order=3, kind=kind, alpha=0.1).scores.count().sum() == 20


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"order": 0}, "order"),
        ({"kind": "full"}, "kind"),
        ({"alpha": 5}, "alpha"),
        ({"alpha": 1e-4}, "rotations"),
    ],
)
def test_bad_options(options, cause):
    with pytest.raises(ValueError, match=cause):
        ec.granger(SERIES, **{"order": 1, "kind": "partial", "alpha": 0.05, **options})


@pytest.mark.parametrize("order", [1, 3])
def test_partial_has_the_effects_and_bits_of_a_regression_for_each_pair(order):
    frame = pd.DataFrame(SERIES * [1, 10, 0.1, 5, 1])
    frame.iloc[30, 1] = frame.iloc[200, 4] = np.nan
    network = ec.granger(frame, order=order, kind="partial", alpha=0.2)
    lagged = pd.concat({lag: frame.shift(lag) for lag in range(order + 1)}, axis=1).dropna()
    assert len(network.links)
    for link in network.links.merge(network.effects).itertuples():
        source, target = int(link.source), int(link.target)
        lags = lagged[[(lag, source) for lag in range(1, order + 1)]].to_numpy()
        given = sm.add_constant(lagged.drop(columns=[(0, target)]).drop(columns=source, level=1).to_numpy())
        without, full, *each = (
            sm.OLS(lagged[0, target], np.c_[given, own]).fit() for own in (lags[:, :0], lags, *lags.T)
        )
        total = full.t_test(np.r_[np.zeros(given.shape[1]), np.ones(order)])
        expected = total.effect.item(), total.sd.item(), np.log2(without.ssr / full.ssr) / 2
        assert (link.effect, link.error, link.bits) == pytest.approx(expected, rel=1e-8)
        best = np.argmin([fit.ssr for fit in each])
        assert (link.lag, link.sign) == (best + 1, np.sign(each[best].params.iloc[-1]))
        assert link.samples == len(lags)


def test_partial_sees_a_link_through_a_filter_that_leaves_little_more_than_rounding():
    found = np.zeros((5, 5))
    for noise in np.random.default_rng(0).normal(size=(8, 700, 5)):
        noise[1:, 1] += 0.4 * noise[:-1, 0]
        series = signal.lfilter(*signal.butter(6, 0.05), noise, axis=0)[200:]
        found += ec.granger(series, order=8, kind="partial", alpha=0.05).adjacency.values
    assert found[0, 1] >= 5 and (found.sum() - found[0, 1]) / (8 * 19) < 0.1


def test_a_target_that_its_own_past_fixes_has_no_partial_link():
    for noise in np.random.default_rng(0).normal(size=(10, 300, 2)):
        series = np.c_[noise, np.sin(np.arange(300) / 3)]
        assert "2" not in {*ec.granger(series, order=2, kind="partial", alpha=0.3).links.target}
