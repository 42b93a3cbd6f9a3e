import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import signal

import effconn as ec
from effconn.data.when import as_runs, saved_mask

MONTHS = pd.date_range("1951-01-01", periods=840, freq="MS")
TIME = np.arange(1000)[:, None]
SUMMER = np.asarray(MONTHS.month.isin([6, 7, 8]))


def climate(seed=0, months=MONTHS, when=SUMMER):
    """In summer alone, the sea of four months ago drives the rain."""
    frame = pd.DataFrame(
        np.random.default_rng(seed).normal(size=(len(months), 3)), months, ["sea", "rain", "wind"]
    )
    return frame.assign(rain=frame.rain + 0.8 * when * frame.sea.shift(4, fill_value=0))


def test_the_sources_reach_outside_the_season():
    network = ec.infer(climate(), when=SUMMER, fdr=0.001)
    assert network.links[["source", "target", "lag", "samples"]].values.tolist() == [["sea", "rain", 4, 210]]
    assert "4 months" in repr(network) and "Only 210 chosen samples" in ec.methods_paragraph(network)
    assert ec.infer(climate(), when=~SUMMER, fdr=0.001).links.empty


def test_the_effect_and_explain_are_least_squares_on_those_rows(tmp_path):
    frame = climate()
    ec.infer(frame, when=SUMMER, fdr=0.001).save(tmp_path / "network.json")
    network = ec.load(tmp_path / "network.json")
    lags = [frame.rain.shift(lag) for lag in network.settings["own_past"]["rain"]]
    design = np.column_stack([frame.sea.shift(4), *lags, np.ones(840)])[SUMMER]
    slope = np.linalg.lstsq(design, frame.rain[SUMMER])[0][0]
    assert network.to_networkx().edges["sea", "rain"]["effect"] == pytest.approx(slope)
    assert ec.explain(frame, "rain", network).coefficient["sea(t-4)"] == pytest.approx(slope)


def test_every_form_of_the_mask_agrees():
    frame = climate()
    links, backwards = ec.infer(frame, when=SUMMER).links, frame[::-1]
    assert len(links)
    for data, when in [
        (backwards, SUMMER[::-1]),
        (backwards, pd.Series(SUMMER, MONTHS)),
        (recording := ec.Recording(backwards), recording.times.dt.month.isin([6, 7, 8])),
        (frame, SUMMER.astype(int).tolist()),
        (frame, pd.Series(SUMMER, dtype="boolean").where(SUMMER)),
        (frame.assign(summer=np.where(SUMMER, "yes", "no")), "summer"),
    ]:
        pd.testing.assert_frame_equal(ec.infer(data, when=when).links, links)


def test_one_trials_mask_follows_each_trials_rows_as_given():
    late = np.arange(120) >= 80
    trials = [climate(seed, MONTHS[:120], late)[::-1] for seed in range(6)]
    once, each = (ec.infer(trials, when=when, fdr=0.001).links for when in (late[::-1], [late[::-1]] * 6))
    assert once.equals(each) and once.source.tolist() == ["sea"]


def test_a_mask_follows_the_rows_past_a_gap():
    kept = np.arange(840) % 100 != 50
    assert ec.infer(climate()[kept], when=SUMMER[kept], fdr=0.001).links.lag.tolist() == [4]


def test_a_seasons_rows_alone_get_a_true_count():
    assert "from 210 samples" in ec.methods_paragraph(ec.infer(climate()[SUMMER]))


def test_stability_and_other_estimators_take_it():
    assert ec.stability(climate()[::-1], when=SUMMER[::-1], runs=3).loc["sea", "rain"] == 1
    assert ec.infer(climate() > 0, when=SUMMER).adjacency.loc["sea", "rain"]


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        (SUMMER[:100], "100 values, but needs one for each of the data's 840 rows"),
        (np.arange(840) % 200 == 0, "too few rows: 5 are chosen"),
        (np.zeros(840, bool), "too few rows: 0 are chosen"),
        (np.flatnonzero(SUMMER), "holds 5, but must be True or False"),
        ("wind", "must be True or False"),
        ("winter", "no node named 'winter'"),
    ],
)
def test_bad_masks_are_refused(when, cause):
    with pytest.raises(ValueError, match=cause):
        ec.infer(climate(), when=when)


@settings(max_examples=40, derandomize=True)
@given(st.lists(st.booleans(), min_size=1, max_size=30))
def test_a_saved_mask_comes_back(mask):
    saved = {"when": {"of": len(mask), "runs": as_runs(np.array(mask))}}
    assert saved_mask(saved, len(mask)).tolist() == mask


@pytest.mark.parametrize("shared", [1.5 * (TIME > 250), np.sin(TIME / 5 + np.arange(4)), TIME / 200])
def test_a_stretch_that_no_chosen_row_reaches_hides_no_step_cycle_or_trend(shared):
    found = false = 0
    for series in np.random.default_rng(0).normal(size=(10, 1000, 4)):
        series[1:, 1] += 0.25 * series[:-1, 0]
        linked = ec.infer(series + shared + 50 * (TIME >= 500), when=TIME[:, 0] < 500).adjacency.to_numpy()
        found, false = found + linked[0, 1], false + linked.sum() - linked[0, 1]
    assert found >= 9 and false <= 3


def test_another_level_just_before_the_chosen_rows_makes_no_link():
    memory = signal.lfilter([1], [1, -0.4], np.random.default_rng(0).normal(size=(10, 1000, 4)), axis=1)
    networks = (ec.infer(series + 25 * (TIME < 500), when=TIME[:, 0] >= 500) for series in memory)
    assert sum(len(network.links) for network in networks) <= 2


def test_a_node_that_was_recorded_only_far_from_the_chosen_rows_is_not_tested():
    series = np.random.default_rng(0).normal(size=(1000, 3))
    series[:700, 2] = np.nan
    scores = ec.infer(series, when=TIME[:, 0] < 500).scores
    assert scores["2"].isna().all() and scores.loc["2"].isna().all() and scores.count().sum() == 2
