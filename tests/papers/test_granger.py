from itertools import permutations

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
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
    assert b == pytest.approx(a[np.ix_(shuffle, shuffle)], rel=1e-6, nan_ok=True)


@pytest.mark.parametrize("kind", KINDS)
def test_exact_copies_and_sums_give_numbers(kind):
    a, b = np.random.default_rng(0).normal(size=(2, 101))
    series = np.column_stack([a[1:], a[:-1], b[1:], a[1:] + b[1:]])
    scores = ec.granger(series, order=2, kind=kind, alpha=0.05).scores.values
    assert np.isfinite(scores[~np.eye(4, dtype=bool)]).all()


def test_pairs_that_never_overlap_are_named_as_untested():
    series = SERIES[:, :3].copy()
    series[:200, 1] = series[200:, 2] = np.nan
    network = ec.granger(series, order=3, kind="pairwise", alpha=0.05)
    assert network.scores.isna().sum(axis=None) == 3 + 2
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
