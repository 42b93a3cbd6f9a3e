import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from effconn import Recording

VALUES = np.random.default_rng(0).normal(size=(12, 2))
FRAME = pd.DataFrame(VALUES, columns=["x", "y"])
DAYS = pd.date_range("2024-01-01", periods=12)


@pytest.mark.parametrize(
    ("data", "lengths"),
    [
        (VALUES, (12,)),
        (VALUES.tolist(), (12,)),
        (FRAME.to_dict("list"), (12,)),
        (VALUES.reshape(3, 4, 2), (4, 4, 4)),
        ([VALUES[:5], VALUES[5:]], (5, 7)),
        ([FRAME[:5], FRAME[5:][["y", "x"]]], (5, 7)),
        ([VALUES[:5], pd.DataFrame(VALUES[5:], columns=["0", "1"])], (5, 7)),
        ([Recording([VALUES[:2], VALUES[2:5]]), Recording(VALUES[5:])], (2, 3, 7)),
        (Recording([FRAME[:5], FRAME[5:]]).to_frame(), (5, 7)),
    ],
)
def test_forms_of_data(data, lengths):
    recording = Recording(data)
    assert (recording.lengths, recording.notes) == (lengths, ())
    assert tuple(map(len, recording.trials)) == lengths
    assert_array_equal(recording.values, VALUES)


def test_data_is_copied_and_frozen():
    frame = FRAME.assign(state=["up", "down"] * 6)
    for data in (np.asfortranarray(VALUES), frame):
        values = Recording(data).values
        assert not values.flags.writeable and not np.shares_memory(values, np.asarray(data))
    assert frame.state[0] == "up"


def test_masked_values_are_gaps():
    assert_array_equal(np.isnan(Recording(np.ma.masked_less(VALUES, 0)).values), VALUES < 0)


def test_words_become_symbols_and_come_back():
    recording = Recording([pd.DataFrame({"a": ["up", None]}), pd.DataFrame({"a": ["down", "up"]})])
    assert recording.symbols == {"a": ("down", "up")}
    assert_array_equal(recording.values[:, 0], [1, np.nan, 0, 1])
    assert recording.to_frame().a.dropna().tolist() == ["up", "down", "up"]


def test_only_the_chosen_nodes_are_looked_at():
    recording = Recording.of(FRAME.assign(bad=np.inf, date=DAYS)[::-1], ["y"])
    assert recording.names == ("y",)
    assert_array_equal(recording.values, VALUES[:, 1:])
    assert_array_equal(Recording.of(VALUES, [1]).values, VALUES[:, 1:])


@pytest.mark.parametrize(
    "frame",
    [
        FRAME.set_axis(DAYS),
        FRAME.set_axis(pd.period_range("2020Q1", periods=12, freq="Q")),
        FRAME.set_axis(pd.timedelta_range(0, periods=12, freq="4ms")),
        FRAME.set_axis(pd.Index(np.arange(12) / 10, name="time")),
        FRAME.assign(when=DAYS),
        FRAME.assign(Time=np.arange(12) / 10),
    ],
)
def test_time_column_sorts_rows_and_marks_gaps(frame):
    recording = Recording(frame.drop(index=frame.index[4])[::-1])
    assert recording.names == ("x", "y")
    assert_array_equal(recording.values, np.where(np.arange(12)[:, None] == 4, np.nan, VALUES))
    assert "sorted" in repr(recording)


@pytest.mark.parametrize("index", [["site", "day"], ["day", "site"], ["site", "step"], ["site"]])
def test_index_levels_tell_trials_apart(index):
    panel = FRAME.assign(site=np.repeat(["a", "b", "c"], 4), day=np.tile(DAYS[:4], 3), step=np.arange(12) % 4)
    panel = panel.sort_values(["day", "site"]).set_index(index).drop(columns="step", errors="ignore")
    recording = Recording(panel.drop(columns="day") if "step" in index else panel)
    assert (recording.names, recording.lengths) == (("x", "y"), (4, 4, 4))
    assert_array_equal(recording.values, VALUES)


def test_a_column_named_time_is_the_time_column_unless_there_is_another():
    timed = FRAME.assign(time=np.arange(12) % 4)
    assert (Recording(timed).names, Recording(timed).lengths) == (("x", "y"), (4, 4, 4))
    assert Recording(timed.set_axis(DAYS)).names == ("x", "y")
    dated = Recording(FRAME.assign(time=VALUES[::-1, 0] ** 2).set_axis(DAYS))
    assert dated.names == Recording(dated.to_frame()).names == ("x", "y", "time")


def test_repr():
    recording = Recording([VALUES[:5], np.full((7, 2), np.nan)], names=["a", "b"], notes=["A note."])
    assert repr(recording) == (
        "Recording of 2 nodes (a, b): 2 trials of 5 to 7 samples, 14 of 24 values missing\n  A note."
    )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Recording("data.csv"), "effconn.read"),
        (lambda: Recording([]), "no samples"),
        (lambda: Recording(np.zeros((2, 2, 2, 2))), "shape"),
        (lambda: Recording(VALUES, names=["a"]), "1 names for 2 nodes"),
        (lambda: Recording(VALUES, names=["a", "a"]), "named 'a'"),
        (lambda: Recording([VALUES, VALUES[:, :1]]), "same nodes"),
        (lambda: Recording([FRAME, FRAME.assign(y=np.inf)]), "'y' is infinite at row 0 of trial 1"),
        (lambda: Recording({"a": [1, "two", 3]}), "'two' at row 1, which is not a number"),
        (lambda: Recording(VALUES * 1j), "complex"),
        (lambda: Recording(FRAME[:5].set_axis(pd.to_datetime([0, 7, 10, 21, 25], unit="D"))), "irregular"),
        (lambda: Recording(FRAME.set_axis(DAYS[:6].repeat(2))), "repeats a time"),
        (lambda: Recording(FRAME).select(["xx"]), "Did you mean 'x'"),
    ],
)
def test_refusals(make, message):
    with pytest.raises(ValueError, match=message):
        make()
