import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import effconn as ec

TRAINS = {"a": [0.010, 0.0119, 0.016], "b": [0.012, 0.0141, 0.0159, 0.017]}
COUNTS = [[2, 0], [0, 1], [0, 2], [1, 1]]
LONG = pd.DataFrame([(unit, t) for unit, times in TRAINS.items() for t in times], columns=["unit", "time"])


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    ticks=st.lists(st.lists(st.integers(-500, 5000), min_size=1), min_size=1, max_size=3),
    width=st.integers(1, 40),
)
def test_counts_are_those_of_exact_arithmetic(ticks, width):
    """Times on a sampler's grid often lie on the edge of a bin."""
    recording = ec.bin_events([np.array(own) / 30_000 + 0.0 for own in ticks], step=width / 30_000)
    first = min(map(min, ticks)) // width
    for counts, own in zip(recording.values.T, ticks):
        assert_array_equal(counts, np.bincount(np.array(own) // width - first, minlength=len(counts)))


def test_span_and_units():
    recording = ec.bin_events(TRAINS | {"silent": []}, step=0.002)
    assert recording.values[:, :2].tolist() == COUNTS and not recording.values[:, 2].any()
    assert recording.step == (2, "ms") and recording.times[0] == pytest.approx(0.01)
    cut = ec.bin_events(TRAINS, step=0.002, start=0.008, stop=0.016)
    assert cut.values.tolist() == [[0, 0], *COUNTS[:3]] and "Left out 2 event" in repr(cut)
    assert ec.bin_events({"a": [1, 7]}, step=2, unit="ms").step == (2, "ms")


def test_dates():
    times = pd.to_datetime(["2024-01-01 10:20", "2024-01-01 12:00", "2024-01-01 10:59"])
    recording = ec.bin_events({"a": times}, step="1h")
    assert recording.values.ravel().tolist() == [2, 0, 1] and recording.step == (1, "hour")
    assert recording.times[0] == pd.Timestamp("2024-01-01 10:00")


def test_trials_from_a_cue_begin_together_and_trials_in_turn_do_not():
    cued = ec.bin_events([{"a": [0.5, 3.5]}, {"a": [1.5, 2.5]}, {"a": []}], step=1)
    assert [trial.ravel().tolist() for trial in cued.trials] == [[1, 0, 0, 1], [0, 1, 1], [0]]
    assert ec.bin_events([{"a": [0.5]}, {"a": [1.5]}], step=1, start=0, stop=4).lengths == (4, 4)
    assert ec.bin_events([{"a": [0.5, 3.5]}, {"a": [100.5, 101.5]}], step=1).lengths == (4, 2)


@pytest.mark.parametrize(
    "text",
    [
        LONG.to_csv(index=False),
        LONG.to_csv(index=False) + "Total,0.0969\n",
        LONG.sort_values("time").to_csv(),
        LONG.set_axis(["cluster_id", "spike_time"], axis=1)
        .assign(amplitude=np.arange(7) / 3)
        .to_csv(sep=";"),
        LONG.set_axis(["who", "when"], axis=1)[["when", "who"]].to_csv(index=False),
        pd.DataFrame({name: pd.Series(times) for name, times in TRAINS.items()}).to_csv(index=False),
        "a 0.010 0.0119 0.016\nb 0.012 0.0141 0.0159 0.017\n",
    ],
)
def test_files_of_events(tmp_path, text):
    (tmp_path / "a.csv").write_text(text, newline="")
    recording = ec.read(tmp_path / "a.csv", bin_events=0.002)
    assert (recording.names, recording.values.tolist(), recording.step) == (("a", "b"), COUNTS, (2, "ms"))


@pytest.mark.parametrize(
    ("slip", "message"),
    [
        (("a,0.016", "A,0.016"), "'A' at line 4, and the same"),
        (("a,0.01\n", "a,#DIV/0!\n"), "at line 2"),
    ],
)
def test_slips_in_a_file_of_events(tmp_path, slip, message):
    (tmp_path / "a.csv").write_text(LONG.to_csv(index=False, lineterminator="\n").replace(*slip))
    with pytest.raises(ValueError, match=message):
        ec.read(tmp_path / "a.csv", bin_events=0.002)


def test_table_of_events_in_trials():
    table = pd.concat([LONG.assign(trial=1), LONG.assign(trial=2)])
    assert ec.bin_events(table, step=0.002).values.tolist() == COUNTS * 2
    in_ms = LONG.assign(time=LONG.time * 1000).rename(columns={"time": "time (ms)"})
    in_samples = LONG.assign(time=(LONG.time * 30_000).round())
    for width in (2, "2ms"):
        assert ec.Recording(in_ms, bin_events=width).step == (2, "ms")
    for width in (60, "2ms"):
        recording = ec.Recording(in_samples, bin_events=width, rate=30_000)
        assert (recording.step, recording.values.tolist()) == ((2, "ms"), COUNTS)


def test_units_are_numbered_within_their_tetrode():
    table = LONG.assign(tetrode=[1, 1, 2, 2, 2, 1, 1], unit=[1, 1, 1, 1, 1, 2, 2])
    assert ec.bin_events(table, step=0.002).names == ("1 1", "1 2", "2 1")
    pairs = np.c_[LONG.unit == "b", LONG.time]
    assert ec.bin_events(pairs, step=0.002).values.tolist() == COUNTS


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (TRAINS, {"step": 0}, "positive number"),
        (TRAINS, {"step": "1MS"}, "fixed duration"),
        (TRAINS, {"step": 1, "stop": [1, 2]}, "one time each"),
        ({"a": [[0.1, 0.2], [0.3]]}, {"step": 1}, "list of such dicts"),
        ((np.arange(40) % 2, np.arange(40) / 3), {"step": 1}, "gives each event's unit"),
        (TRAINS, {"step": 1e-13}, "wider bins"),
        (TRAINS, {"step": 1, "start": 5, "stop": 9}, "No event lies"),
        (TRAINS, {"step": 1, "unit": "furlong"}, "unit must be"),
        ({"a": []}, {"step": 1}, "no events"),
        ({"a": [1, np.inf]}, {"step": 1}, "finite"),
        ([0.1, 0.2], {"step": 1}, "list of times for each node"),
        ([{"a": [1]}, {"b": [1]}], {"step": 1}, "same nodes"),
    ],
)
def test_refusals(times, options, message):
    with pytest.raises(ValueError, match=message):
        ec.bin_events(times, **options)


def test_unit_applies_to_a_table_of_events():
    table = pd.DataFrame({"unit": ["a", "b", "a", "b"], "time": [1.0, 2.5, 5.0, 3.0]})
    recording = ec.bin_events(table, step="2ms", unit="ms")
    assert recording.values.T.tolist() == [[1, 0, 1], [0, 2, 0]] and recording.step == (2, "ms")
    yearly = ec.bin_events(table, step=2, unit="years", start=0, stop=4)
    assert yearly.values.T.tolist() == [[1, 0], [0, 2]] and yearly.step == (2, "year")
