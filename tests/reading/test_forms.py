"""Data in memory: frames, lists and arrays of any orientation."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.signal import lfilter

import effconn as ec

VALUES = np.random.default_rng(0).normal(size=(300, 2))
VALUES[1:, 1] += 0.8 * VALUES[:-1, 0]
FRAME = pd.DataFrame(VALUES, columns=["rain", "flow"])
DAYS = pd.date_range("2024-01-01", periods=300)


def pairs(network):
    return set(zip(network.links.source, network.links.target))


@pytest.mark.parametrize("as_index", [False, True])
@pytest.mark.parametrize(
    "days",
    [
        DAYS.date,
        DAYS.strftime("%Y-%m-%d"),
        DAYS.strftime("%d/%m/%Y"),
        pd.Categorical(DAYS),
        DAYS.tz_localize("Europe/Rome").astype(object),
        DAYS.to_period(),
        pd.array(DAYS, "timestamp[s][pyarrow]"),
    ],
)
def test_dates_of_any_type_put_the_rows_in_order(days, as_index):
    frame = FRAME.set_axis(pd.Index(days)) if as_index else FRAME.assign(seen=days)
    assert_array_equal(ec.Recording(frame[::-1]).values, VALUES)


def test_unnamed_count_of_rows_is_no_time_column():
    assert_array_equal(ec.Recording(FRAME[::-1]).values, VALUES[::-1])


def test_lags_do_not_cross_subjects_and_the_result_says_so():
    values = np.random.default_rng(1).normal(size=(300, 4, 2))
    values[1:, 0, 1] = values[:-1, -1, 0]
    panel = pd.DataFrame(values.reshape(-1, 2), columns=["a", "b"])
    network = ec.infer(panel.assign(subject=np.arange(1200) // 4, visit=np.arange(1200) % 4))
    assert network.names == ("a", "b") and not pairs(network)
    assert "Trials are told apart by 'subject'." in network.notes


def test_a_column_that_a_method_names_keeps_that_role():
    frame = FRAME.assign(block=np.arange(300) >= 100, trend=np.arange(300))
    network = ec.infer(frame, when="block", covariates="trend")
    assert network.settings["covariates"] == ["trend"] and network.settings["when"]["samples"] == 200
    assert ec.Recording(frame, names=list("abcd")).names == tuple("abcd")


def test_covariates_follow_the_rows_as_they_were_given():
    frame, driver = FRAME.assign(rain=VALUES[:, 0] + 0.1 * VALUES[::-1, 1]).set_axis(DAYS), VALUES[:, :1]
    assert pairs(ec.infer(frame[::-1])) == {("rain", "flow")}
    assert not pairs(ec.infer(frame[::-1], covariates=driver[::-1]))


def test_trials_keep_their_labels():
    panel = FRAME.assign(subject=np.repeat(["bo", "al"], 150), run=np.arange(300) // 75 % 2)
    assert ec.Recording(panel).labels == (("bo", 0), ("bo", 1), ("al", 0), ("al", 1))


def test_list_of_series_is_a_list_of_nodes():
    dated = FRAME.set_axis(DAYS)
    recording = ec.Recording([dated.rain[1:], dated.flow[::-1]])
    assert recording.names == ("rain", "flow") and np.isnan(recording.values[0, 0])
    assert_array_equal(recording.values[1:], VALUES[1:])
    assert_array_equal(ec.Recording([row for _, row in FRAME.iterrows()]).values, VALUES)


def test_axes():
    cube = VALUES.reshape(6, 50, 2)
    for data, axes in [
        (cube.transpose(0, 2, 1), "trial,node,time"),
        (cube.transpose(2, 1, 0), ["node", "time", "trial"]),
        ([trial.T for trial in cube], "node,time"),
        ([trial.T for trial in cube], "trial,node,time"),
        (VALUES.T, "node,time"),
        (FRAME.T, "node,time"),
        (FRAME.T.reset_index(), "node,time"),
    ]:
        assert_array_equal(ec.Recording(data, axes=axes).values, VALUES)
    with pytest.raises(ValueError, match="axes must order"):
        ec.Recording(cube, axes="node,time")


def test_time_along_the_last_axis_is_a_question():
    noise = np.random.default_rng(2).normal(size=(200, 16, 60))
    smooth = lfilter([1], [1, -0.7], noise)
    for data in (noise[:20], smooth, list(smooth), smooth[0], pd.DataFrame(smooth[0])):
        with pytest.raises(ValueError, match=r"60 nodes of 16 samples.*node,time"):
            ec.Recording(data)
    genes = lfilter([1], [1, -0.7], noise[:20], axis=1)
    for data in (noise, noise[0], genes, genes[0]):
        assert len(ec.Recording(data).names) == 60
    assert len(ec.Recording(smooth, axes="trial,time,node").names) == 60


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_the_missing_value_of_r_is_a_gap(form):
    values = VALUES.copy()
    values.view("u8")[::9, 1] = 0x7FF00000000007A2  # a signalling NaN
    assert pairs(ec.infer(form(values))) == {("0", "1")}


def test_words_are_matched_across_recordings():
    parts = [ec.Recording(pd.DataFrame({"a": words * 3})) for words in (["up", "flat"], ["up", "down"])]
    assert ec.Recording(parts).to_frame().a.tolist() == ["up", "flat"] * 3 + ["up", "down"] * 3


@pytest.mark.parametrize("levels", [["visit", "id"], ["wave", "pid"], ["month", "subject"]])
def test_a_subject_is_never_the_time_column(levels):
    index = pd.MultiIndex.from_arrays([np.arange(300) % 100, np.arange(300) // 100], names=levels)
    assert_array_equal(ec.Recording(FRAME.set_axis(index).sort_index()).values, VALUES)


@pytest.mark.parametrize("parts", [["day_of_week"], ["month", "year"], ["quarter"]])
@pytest.mark.parametrize("subjects", [1, 2])
def test_levels_that_only_add_to_the_calendar_begin_no_trials(parts, subjects):
    days = DAYS[np.arange(300) % (300 // subjects)]
    frame = FRAME.assign(date=days, subject=np.arange(300) * subjects // 300)
    frame = frame.assign(**{part: getattr(days, part) for part in parts}).set_index([*parts, "date"])
    recording = ec.Recording(frame)
    assert_array_equal(recording.values, VALUES)
    assert recording.lengths == (300 // subjects,) * subjects
    assert len(ec.Recording(frame, trial=[parts[0], "subject"]).lengths) > subjects


def test_seasons_that_share_their_days_are_trials():
    index = pd.MultiIndex.from_product([[2021, 2022, 2023], range(100)], names=["season", "t"])
    assert ec.Recording(FRAME.set_axis(index)).lengths == (100,) * 3


def test_days_across_summer_time_are_whole():
    assert ec.Recording(FRAME[:100].set_axis(DAYS[:100].tz_localize("Europe/Rome"))).step == (1, "day")


def test_a_code_for_a_gap_spares_the_index():
    parts = [ec.Recording(FRAME.round())] * 2
    for data in (parts[0], [part.to_frame() for part in parts]):
        assert_array_equal(np.isnan(ec.Recording(data, missing=0).values[:300]), VALUES.round() == 0)


def test_index_may_name_the_nodes_when_there_are_no_trials():
    frame = pd.DataFrame({"value": [0.1, 0.7, 0.4, 0.9, 0.2, 0.5]}, pd.Index(list("aaabbb"), name="gene"))
    recording = ec.Recording(frame, trial=False)
    assert recording.names == ("a", "b") and recording.values[:, 1].tolist() == [0.9, 0.2, 0.5]


def test_a_list_of_long_vectors_is_a_question():
    vectors = list(np.random.default_rng(3).normal(size=(12, 200)))
    with pytest.raises(ValueError, match=r"200 nodes of 12 samples.*axes='node,time'"):
        ec.Recording(vectors)
    assert_array_equal(ec.Recording(vectors, axes="node,time").values.T, vectors)


def test_a_plain_array_loads_no_reader():
    code = "import sys, numpy, effconn; effconn.Recording([numpy.eye(9, 2)] * 2); print(*sys.modules)"
    assert "effconn.reading" not in subprocess.check_output([sys.executable, "-c", code], text=True)
