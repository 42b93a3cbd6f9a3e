import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from effconn.reading.tables import timestamps


def arrange(times, trials=None):
    trials = pd.Series(trials or [0] * len(times))
    placement = timestamps.arrange(pd.Series(times, name="t"), trials, "row {}".format)
    return placement.slots.tolist(), np.diff([*placement.starts, placement.slots.max() + 1]).tolist()


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    step=st.sampled_from(["10ms", "min", "h", "D", "B", "W", "MS", "ME", "BME", "QS", "YE"]),
    start=st.dates(pd.Timestamp("1950").date(), pd.Timestamp("2030").date()),
    zone=st.sampled_from([None, "Europe/London", "America/New_York"]),
    skipped=st.sets(st.integers(1, 58), max_size=8),
    seed=st.integers(0, 100),
)
def test_calendar_rows_find_their_places_in_any_order(step, start, zone, skipped, seed):
    places = np.random.default_rng(seed).permutation([place for place in range(60) if place not in skipped])
    times = pd.date_range(start, periods=60, freq=step, tz=zone)
    assert arrange(times[places]) == (places.tolist(), [60])


@pytest.mark.parametrize(("rate", "digits"), [(256, 3), (300, 3), (30, 2), (60, 2), (12, 2)])
def test_rounded_time_column_is_regular(rate, digits):
    assert arrange((np.arange(500) / rate).round(digits)) == (list(range(500)), [500])


def test_gaps_in_a_rounded_time_column():
    places = np.r_[0:200, 201:300, 420:500]
    assert arrange((places / 256).round(3)) == (places.tolist(), [500])


def test_late_times_are_tolerated():
    times = np.arange(200) + np.random.default_rng(0).uniform(0, 0.2, 200)
    assert arrange(times) == (list(range(200)), [200])
    assert arrange(times % 50) == (list(range(200)), [50] * 4)


def test_holidays_are_gaps_and_weekends_are_not():
    days = pd.to_datetime(
        ["2024-12-19", "2024-12-20", "2024-12-23", "2024-12-24", "2024-12-26", "2024-12-27"]
    )
    assert arrange(days) == ([0, 1, 2, 3, 5, 6], [7])


def test_a_working_week_may_begin_on_sunday():
    days = pd.bdate_range("2024-03-05", periods=30, freq="C", weekmask="Sun Mon Tue Wed Thu")
    assert arrange(days) == (list(range(30)), [30])


@pytest.mark.parametrize("step", ["h", "30min"])
def test_daylight_saving_in_local_time(step):
    times = pd.date_range("2023-03-01", "2023-11-01", freq=step, tz="Europe/Berlin").tz_localize(None)
    assert arrange(times) == (list(range(len(times))), [len(times)])


def test_long_pause_begins_a_trial():
    assert arrange([0, 1, 2, 10**9, 10**9 + 1]) == ([0, 1, 2, 3, 4], [3, 2])


def test_restarts_within_trials():
    assert arrange([0, 0, 1, 1, 2, 2, 0, 1, 2], [0, 1, 0, 1, 0, 1, 0, 0, 0]) == (
        [0, 6, 1, 7, 2, 8, 3, 4, 5],
        [3] * 3,
    )
    assert arrange([8, 7, 6, 5, 4, 3, 2, 1, 0, 2, 1, 0])[1] == [9, 3]


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ([0, 10, 20, 30, 45, 55], "irregular.*30 at row 3 to 45 at row 4"),
        ([0, 10, 20, 25, 30, 40, 50], "irregular.*row 3"),
        (np.random.default_rng(0).integers(1, 10, 200).cumsum(), "irregular"),
        (np.random.default_rng(0).uniform(0.5, 1.5, 200).cumsum(), "irregular"),
        (2 ** np.arange(8), "irregular"),
        ([0, 1, 2, 2, 3], "repeats a time.*row 3"),
        ([0, 1, 2, 3, 4, 5, 4, 5, 6], "repeats a time"),
        ([0, 1, np.nan, 3], "no time at row 2"),
    ],
)
def test_refusals(times, message):
    with pytest.raises(ValueError, match=message):
        arrange(times)
