import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import butter, lfilter, sosfilt

import effconn as ec
from effconn.evaluate import auc, errors
from effconn.simulate import five_node_network, sparse_network

TRUTH, SERIES, LAGS = five_node_network(400)
TIME = np.arange(300)[:, None]


def test_finds_the_direct_links_with_their_lags_signs_and_bits():
    network = ec.odp(SERIES, order=3, fdr=0.001)
    assert (network.adjacency.values == TRUTH).all()
    links = network.links.sort_values(["source", "target"])
    assert links.lag.tolist() == LAGS[TRUTH].tolist()
    assert links.sign.tolist() == [1, -1, -1, -1, 1]
    assert ((links.p <= links.q) & (links.q <= 0.001)).all()
    assert links.bits.iloc[0] == pytest.approx(network.decomposition.transfer["1"])
    assert network.settings.items() >= {"method": "odp", "estimator": "gaussian", "order": 3}.items()
    assert network.notes == ()


def test_beats_pairwise_granger_on_short_records_and_keeps_its_rate():
    rows = []
    for seed in range(15):
        truth, series, _ = five_node_network(50, copies=6, rng=seed)
        network, pairwise = ec.odp(series, order=3), ec.granger(series, order=3, kind="pairwise", alpha=0.05)
        result = errors(truth, network)
        rows.append((auc(truth, network) - auc(truth, pairwise), result.recall, result.fdr))
    lead, recall, fdr = np.mean(rows, axis=0)
    assert lead > 0.015
    assert recall > 0.55
    assert fdr < 0.09


UNLINKED = {
    "noise": lambda e: e,
    "walks": lambda e: e.cumsum(axis=0),
    "short oscillators": lambda e: lfilter([1], [1, -1.34, 0.9], e, axis=0)[-50:],
    "shared volatility": lambda e: e[:, 1:] * np.exp(lfilter([0.3], [1, -0.95], e[:, :1], axis=0)),
    "season and trend": lambda e: e + np.sin(TIME / 2 + np.arange(5)) + TIME / 100,
    "trial baselines": lambda e: list(e.reshape(30, 10, 5) + 3 * e[:30, None]),
}


def test_unlinked_nodes_seldom_get_a_link():
    rng = np.random.default_rng(0)
    alarms = {
        name: sum(len(ec.odp(make(noise), order=2).links) > 0 for noise in rng.normal(size=(30, 300, 5)))
        for name, make in UNLINKED.items()
    }
    # At 5%, more has a chance under 0.01: of 30 recordings, and of all 180.
    assert max(alarms.values()) <= 5 and sum(alarms.values()) <= 17, alarms


def test_a_short_oscillator_keeps_its_links_beside_the_rivals():
    systems = [five_node_network(50, copies=4, rng=seed) for seed in range(20)]
    careful, trusting = (
        np.mean([errors(s.truth, ec.odp(s.series, order=3, safeguards=on)).recall for s in systems])
        for on in (True, False)
    )
    assert careful > max(0.5, 0.85 * trusting)


def test_a_pair_that_a_season_explains_is_doubtful_unless_the_rivals_are_off():
    recordings = np.random.default_rng(0).normal(size=(20, 200, 6)) * [0.6, 2, 1, 1, 1, 1]
    recordings[..., :2] += 2 * np.sin(np.arange(200)[:, None] / 2 + [1, 0])
    recordings[:, 1:, 3] += recordings[:, :-1, 2]
    careful, trusting = (
        [ec.odp(x, order=2, fdr=0.01, safeguards=on) for x in recordings] for on in (True, False)
    )
    assert sum(np.argwhere(network.adjacency).tolist() == [[2, 3]] for network in careful) >= 16
    assert sum("cycles" in network.doubtful.rival.tolist() for network in careful) >= 10
    assert sum(network.adjacency.iloc[0, 1] for network in trusting) >= 12


def test_a_season_in_a_few_of_many_short_nodes_seldom_links_them():
    recordings = np.random.default_rng(0).normal(size=(20, 50, 30))
    recordings[:, :, :3] += 3 * np.sin(TIME[:50] / 2 + np.arange(3))
    careful, trusting = (
        sum(ec.odp(x, order=3, safeguards=on).adjacency.values[:3, :3].any() for x in recordings)
        for on in (True, False)
    )
    assert careful <= 6 and trusting >= 15  # Four cycles are so few that about one run in seven misses them.


def test_of_two_near_twins_the_wrong_one_is_seldom_blamed():
    blamed = {(): 0, ("rivals",): 0}
    for noise in np.random.default_rng(0).normal(size=(30, 60, 8)):
        noise[:, 1] = noise[:, 0] + 0.1 * noise[:, 1]
        noise[1:, 2] += 0.8 * noise[:-1, 0]
        for without in blamed:
            blamed[without] += ec.odp(noise, order=1, without=without).adjacency.iloc[1, 2]
    assert blamed[()] <= 2 < blamed["rivals",]


def test_a_long_record_tells_a_source_from_its_twin_beside_a_second_source():
    a, twin, b, x = np.random.default_rng(0).normal(size=(4, 2000))
    x[1:] = 0.1 * x[1:] + 1.2 * a[:-1] + b[:-1]
    links = ec.odp(np.column_stack([a, a + 0.1 * twin, b, x]), order=1, fdr=0.001).links
    assert links[["source", "target"]].values.tolist() == [["0", "3"], ["2", "3"]]


def test_without_its_parts_it_ranks_as_pairwise_granger():
    series = sparse_network(50, nodes=5).series
    bare = ec.odp(series, order=3, without=["conditions", "kinds"], safeguards=False).scores.stack()
    pairwise = ec.granger(series, order=3, kind="pairwise", alpha=0.05).scores.stack()
    assert bare.corr(pairwise, "spearman") == pytest.approx(1)
    assert ec.odp(series, order=3, without="learning").settings["weights"] == [1 / 8] * 8


@settings(derandomize=True, deadline=None, max_examples=8)
@given(st.permutations(range(5)), st.floats(-8, 8), st.floats(-1e3, 1e3))
def test_units_offsets_and_the_order_of_nodes_do_not_matter(shuffle, exponent, offset):
    changed = (SERIES + offset) * (-1) ** np.arange(5) * 10 ** (exponent * np.arange(5) / 4)
    a, b = (ec.odp(x[:80], order=3).scores.values for x in (SERIES, changed[:, shuffle]))
    assert np.nanstd(a) > 0 and b == pytest.approx(
        a[np.ix_(shuffle, shuffle)], rel=1e-5, abs=1e-5, nan_ok=True
    )


def test_trials_and_gaps():
    gappy = np.where(np.random.default_rng(0).random(SERIES.shape) < 0.03, np.nan, SERIES)
    network = ec.odp(np.split(gappy, [30, 130, 300])[::-1], order=3, fdr=0.01)
    assert (network.adjacency.values == TRUTH).all()
    assert (network.links.samples < 400 - 4 * 3).all()


def test_pairs_that_never_overlap_are_named_as_untested():
    series = SERIES[:, :3].copy()
    series[:200, 1] = series[200:, 2] = np.nan
    network = ec.odp(series, order=3)
    assert network.scores.isna().to_numpy().sum() == 3 + 2
    assert network.adjacency.iloc[0, 1:].all()
    assert "2 pairs" in network.notes[-1]


def test_exact_copies_and_pure_functions_of_time_give_numbers():
    a, b = np.random.default_rng(0).normal(size=(2, 301))
    table = pd.DataFrame({"a": a[1:], "echo": a[:-1], "b": b[1:], "curve": TIME[:, 0] ** 2.0})
    network = ec.odp(table, order=2, fdr=0.01)
    assert np.isfinite(network.scores).to_numpy().sum() == 12
    assert network.links[["source", "target", "lag"]].values.tolist() == [["a", "echo", 1]]


def test_hidden_inputs_fail_an_assumption():
    checked = ec.odp(five_node_network(200, hidden=True).series, order=3).assumptions
    assert checked.evidence[~checked.holds].str.contains("hidden driver").any()


def test_mixed_sensors_are_connected_with_no_direction():
    rng = np.random.default_rng(0)
    sources = np.column_stack([lfilter([1], [1, -a], rng.normal(size=4000)) for a in (0.9, 0.5, 0, -0.5)])
    mixed = sources @ (np.eye(4) + rng.uniform(0.3, 0.6, (4, 4)))
    network = ec.odp(mixed, order=3)
    assert len(network.links) <= 1 and len(network.same_time)
    assert len(ec.odp(mixed, order=3, safeguards=False).links) >= 4


def test_the_number_of_cores_changes_nothing():
    one, two = (ec.odp(SERIES, order=3, n_jobs=n_jobs) for n_jobs in (1, 2))
    assert len(one.links) and one.to_json() == two.to_json()


@pytest.mark.parametrize(
    ("series", "options", "cause"),
    [
        (SERIES, {"order": 0}, "order"),
        (SERIES, {"fdr": 5}, "fdr"),
        (SERIES, {"without": ["luck"]}, "luck"),
        (SERIES[:13], {}, "Too few samples"),
        (np.random.default_rng(0).normal(size=(100, 4000)), {}, "use infer"),
    ],
)
def test_refusals(series, options, cause):
    with pytest.raises(ValueError, match=cause):
        ec.odp(series, **{"order": 3, **options})


def test_the_copies_of_very_smooth_nodes_do_not_explode():
    series = sparse_network(800, nodes=4, max_lag=2).series
    smooth = sosfilt(butter(6, 0.2, output="sos"), series, axis=0)
    assert np.isfinite(ec.odp(smooth, order=2).scores.to_numpy()).sum() == 12
