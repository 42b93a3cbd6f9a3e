"""Time columns and labels are not nodes, and nodes are not time columns or labels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from effconn.reading.tables.dates import SEASONS

STEPS = np.arange(24)
DAYS = pd.date_range("2023-12-20", periods=24)
MONTHS = pd.date_range("1998-11-01", periods=24, freq="MS")
HOURS = pd.date_range("2024-02-28 14:00", periods=24, freq="h")
TIMES = {
    "seconds": {"Time (s)": STEPS / 10},
    "rounded": {"time": (STEPS / 60).round(2)},
    "t": {"t": STEPS},
    "in another language": {"aika": STEPS * 0.25},
    "rounded, in another language": {"aika": (STEPS / 256).round(3)},
    "nanoseconds": {"timestamp_ns": 1_700_000_000_000_000_000 + 100 * STEPS},
    "and a counter": {"sample": STEPS, "time_ms": 4 * STEPS},
    "decimal years": {"year": (1990 + STEPS / 12).round(2)},
    "digits": {"date": DAYS.strftime("%Y%m%d")},
    "stamp digits": {"TIMESTAMP_START": HOURS.strftime("%Y%m%d%H%M").astype("int64")},
    "digits and hour": {"YYYYMMDD": HOURS.strftime("%Y%m%d").astype(int), "HH": HOURS.hour},
    "running seasons": {"SEAS": [SEASONS[month - 1].upper() for month in MONTHS.month], "YR": MONTHS.year},
    "month digits": {"date": MONTHS.strftime("%Y%m")},
    "day first": {"when": DAYS.strftime("%d/%m/%Y")},
    "month first": {"when": DAYS.strftime("%m/%d/%y")},
    "first of each month": {"date": MONTHS.strftime("%d.%m.%y")},
    "first of each month, month first": {"date": MONTHS.strftime("%m/%d/%Y")},
    "month names": {"date": DAYS.strftime("%b %d, %Y")},
    "spreadsheet days": {"date": DAYS.strftime("%d-%b-%y")},
    "spreadsheet months": {"month": MONTHS.strftime("%b-%y")},
    "quarters": {"period": pd.period_range("1960Q3", periods=24, freq="Q")},
    "twelve hours": {"stamp": HOURS.strftime("%m/%d/%Y %I:%M %p")},
    "past midnight": {"time": HOURS.strftime("%H:%M:%S")},
    "date and time": {"Date": HOURS.strftime("%d.%m.%Y"), "Time": HOURS.strftime("%H:%M")},
    "date and hour": {"date": HOURS.date, "hour": HOURS.hour},
    "year and month": {"year": MONTHS.year, "month": MONTHS.month},
    "year and month name": {"Year": MONTHS.year, "Month": MONTHS.month_name()},
    "year and quarter name": {"year": 1960 + STEPS // 4, "quarter": [f"Q{step % 4 + 1}" for step in STEPS]},
    "year to hour": {"year": HOURS.year, "month": HOURS.month, "day": HOURS.day, "hour": HOURS.hour},
    "before nanoseconds begin": {"year": 1659 + STEPS // 12, "month": STEPS % 12 + 1},
    "weeks": {"year": 2020 + (STEPS + 40) // 53, "week": (STEPS + 40) % 53 + 1},
    "day of year": {"year": DAYS.year, "doy": DAYS.day_of_year},
    "half hours": {"Year": [2024] * 24, "DOY": 59 + (STEPS + 40) // 48, "Hour": (STEPS + 40) % 48 / 2},
    "day of year, as day": {"year": DAYS.year, "day": DAYS.day_of_year},
    "date and its parts": {"date": DAYS, "year": DAYS.year, "month": DAYS.month},
    "business days": {"date": pd.bdate_range("2024-03-01", periods=24)},
    "offsets": {"date": pd.bdate_range("2024-03-15", periods=24, tz="Europe/London")},
    "repeated hour": {
        "date": pd.date_range("2024-11-02 22:00", periods=24, freq="15min", tz="US/Eastern").tz_localize(None)
    },
}


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("kind", TIMES)
def test_time_column_is_taken_out_and_time_runs_forward(read, check, table, kind, step):
    check(read(pd.DataFrame(TIMES[kind]).join(table)[::step]), table)


@pytest.mark.parametrize("kind", [kind for kind in TIMES if kind != "rounded"])
def test_skipped_step_is_a_gap(read, check, table, kind):
    recording = read(pd.DataFrame(TIMES[kind]).join(table).drop(index=20))
    table.iloc[20] = np.nan
    check(recording, table)


def test_saved_index(read, check, table):
    check(read(table.sample(frac=1, random_state=0).to_csv()), table)
    check(read(table.assign(date=DAYS)[::-1].reset_index(drop=True).to_csv()), table)
    check(read(table.reset_index(names="Unnamed: 0").to_csv()), table)


def test_macroeconomic_series(read, check):
    macro = sm.datasets.macrodata.load_pandas().data
    check(read(macro.to_csv()), macro.drop(columns=["year", "quarter"]))


def test_columns_without_names(read, check, table):
    rows = table.assign(trial=STEPS // 8, time=STEPS % 8 / 2)[["trial", "time", "x", "y", "z"]]
    check(read(rows.to_csv(index=False, header=False)), table.set_axis([2, 3, 4], axis=1), [8] * 3)


@pytest.mark.parametrize(
    "name", ["T", "reaction_time", "steps", "index", "min", "run", "block", "period", "hours", "gdp", "n"]
)
@pytest.mark.parametrize("kind", ["noise", "bits", "counts", "wave"])
def test_node_with_a_suggestive_name_stays(read, check, table, name, kind):
    rng = np.random.default_rng(1)
    values = {
        "noise": rng.normal(size=24),
        "bits": rng.integers(2, size=24),
        "counts": rng.poisson(9, 24),
        "wave": np.sin(STEPS / 3),
    }
    table.insert(0, name, values[kind])
    check(read(table), table)
    check(read(table.assign(time=STEPS % 8)), table, [8] * 3)


@pytest.mark.parametrize("kind", ["smooth", "count"])
def test_growing_node_stays(read, check, table, kind):
    rng = np.random.default_rng(1)
    table.insert(0, "a", (rng.uniform(1.9, 2.1, 24) if kind == "smooth" else rng.random(24) < 0.6).cumsum())
    check(read(table), table)


def test_growing_node_in_three_sizes_of_step_stays(read, check, table):
    table.insert(0, "a", np.resize([1.9, 2, 2.1, 2, 2.1, 1.9, 2.1], 24).cumsum().round(1))
    check(read(table), table)


def test_node_that_switches_as_a_trial_begins_stays(read, check, table):
    table["z"] = STEPS >= 8
    check(read(table.assign(time=STEPS % 8)), table, [8] * 3)


def test_nodes_option_keeps_a_column_from_being_the_time_column(read, check, table):
    table = table.rename(columns={"x": "time"})
    with pytest.raises(ValueError, match=r"'time'.*nodes="):
        read(table)
    check(read(table, nodes=["time", "y", "z"]), table)


def test_day_or_month_first_is_a_question(read, table):
    rows = table[:7].assign(date=[f"0{day}/03/2024" for day in (1, 2, 3, 4, 5, 6)] + ["01/04/2024"])
    with pytest.raises(ValueError, match=r"'01/03/2024' at line 2.*dayfirst="):
        read(rows)
    assert read(rows, dayfirst=True).lengths == (32,)


def test_irregular_time_column(read, check, table):
    rows = table.assign(time=np.random.default_rng(0).exponential(size=24).cumsum())
    with pytest.raises(ValueError, match=r"'time' is irregular.*line \d+.*clock=False"):
        read(rows)
    with pytest.raises(ValueError, match=r"'0' only rises.*clock=False.*name it with clock="):
        read(rows[["time", "x"]].to_csv(index=False, header=False))
    check(read(rows, clock=False), table)


@pytest.mark.parametrize(
    ("times", "message"),
    [
        ([*map(str, DAYS.date[:5]), "soon", *map(str, DAYS.date[6:])], "'soon' at line 7"),
        ([*STEPS[:5], "soon", *STEPS[6:]], "'soon' at line 7"),
        ([*STEPS[:5], None, *STEPS[6:]], "no time at line 7"),
        ([*STEPS[:5], 4, *STEPS[6:]], "repeats a time.*line 7"),
    ],
)
def test_bad_time_is_named(read, table, times, message):
    with pytest.raises(ValueError, match=message):
        read(table.assign(time=times))


@pytest.mark.parametrize(
    "labels",
    [
        {"subject": STEPS // 6},
        {"Run": STEPS // 6 + 1},
        {"who": np.repeat(["ann", "bo", "cy", "di"], 6)},
        {"subject": STEPS // 12, "run": STEPS // 6 % 2},
        {"trial": STEPS // 6 % 2},
        {"trial": np.where(STEPS % 6, np.nan, STEPS // 6)},
        {"subject": STEPS // 6, "trial": STEPS % 6},
        {"time": STEPS % 6},
        {"time": STEPS % 6, "mouse": np.repeat([17, 4, 9, 30], 6)},
        {"time": STEPS, "run": STEPS // 6},
        {"day": STEPS // 6, "time": STEPS % 6},
        {"t": STEPS % 6, "sample": STEPS},
    ],
)
def test_trials(read, check, table, labels):
    check(read(pd.DataFrame(labels).join(table)), table, [6] * 4)


@pytest.mark.parametrize("name", ["subject", "country"])
@pytest.mark.parametrize("labels", [[5, 7, 8, 9], list("abcd")])
def test_subjects_may_take_turns(read, check, table, name, labels):
    rows = table.assign(year=2000 + STEPS % 6, **{name: np.repeat(labels, 6)})
    check(read(rows.sort_values(["year", name])), table, [6] * 4)


def test_options_name_the_roles(read, check, table):
    rows = table.assign(a=STEPS % 6, b=STEPS // 6)[::-1].sort_values("b", kind="stable")
    check(read(rows, clock="a", trial="b"), table, [6] * 4)
    check(read(table.assign(trial=STEPS // 6), trial=False), table)


@pytest.mark.parametrize("options", [{"clock": "a", "trial": "a"}, {"clock": ["a", "a"]}])
def test_a_column_has_one_role(read, table, options):
    with pytest.raises(ValueError, match="named twice"):
        read(table.assign(a=STEPS), **options)


def test_one_value_a_row(read, check, table):
    long = table.assign(date=DAYS).melt("date", var_name="ticker")
    check(read(long), table)
    check(read(long.sort_values(["date", "ticker"]).assign(unit="USD")), table)
    assert read(long, names_from=False).lengths == (24,) * 3
    long = table.assign(subject=STEPS // 8, time=STEPS % 8).melt(["subject", "time"])
    check(read(long), table, [8] * 3)
    with pytest.raises(ValueError, match="second value"):
        read(long.drop(columns="subject"), names_from="variable")


@pytest.mark.parametrize("name", ["q", "trimestre", "period"])
def test_parts_of_a_year_are_not_taken_for_subjects(read, check, table, name):
    rows = table.assign(year=2000 + STEPS // 4, **{name: STEPS % 4 + 1})
    with pytest.raises(ValueError, match=rf"clock=\['year', '{name}'\].*trial='{name}'"):
        read(rows)
    check(read(rows[::-1], clock=["year", name]), table)
    assert read(rows, trial=name).lengths == (6,) * 4


@pytest.mark.parametrize("name", ["day", "hour", "time", "t"])
def test_node_named_like_a_time_stays_beside_dates(read, check, table, name):
    table[name] = np.random.default_rng(0).integers(1, 20, 24)
    check(read(table.assign(date=DAYS)), table)


def test_month_first_with_times_of_day(read, check, table):
    times = pd.date_range("2024-01-01 23:00", periods=24, freq="10min")
    check(read(table.assign(date=times.strftime("%m/%d/%Y %H:%M"))), table)


@pytest.mark.parametrize("option", ["trial", "nodes"])
def test_slip_in_a_word_is_refused(read, table, option):
    words = np.repeat(["anna", "bert"], 12) if option == "trial" else np.tile(["anna", "bert"], 12)
    rows = table.assign(who=[*words[:-1], "Bert"])
    with pytest.raises(ValueError, match=f"'Bert' at line 25, and the same word.*{option}="):
        read(rows)
    assert len(read(rows, **{option: ["who"]}).values) == 24


@pytest.mark.parametrize("label", ["subject", "who"])
def test_numbered_nodes_beside_a_label(read, check, table, label):
    table.columns = [1, 2, 3]
    check(read(pd.DataFrame({label: np.repeat(["#1", "#2"], 12)}).join(table)), table, [12, 12])


@pytest.mark.parametrize("saved_index", [False, True])
@pytest.mark.parametrize("step", [1, 0.25])
def test_oddly_named_time_column_that_restarts_is_a_question(read, check, table, saved_index, step):
    timed = table.assign(tp=step * np.r_[0:10, 0:14])
    text = timed.to_csv(index=saved_index)
    with pytest.raises(ValueError, match=r"'tp' counts in even steps and starts over.*clock='tp'"):
        read(text)
    check(read(text, clock="tp"), table, [10, 14])
    check(read(text, clock=False), timed)


def test_sawtooth_beside_a_true_time_column_is_a_node(read, check, table):
    ramp = table.assign(ramp=np.arange(24) % 8)
    check(read(ramp.assign(time=np.arange(24))), ramp)


@pytest.mark.parametrize(
    "names", [["YEAR", "MO", "DY", "HR", "MN"], ["#YY", "MM", "DD", "hh", "mm"], ["Y", "M", "D", "H", "Mi"]]
)
@pytest.mark.parametrize("step", ["h", "10min"])
def test_time_column_in_short_names(read, check, table, names, step):
    times = pd.date_range("2024-02-28 22:10", periods=24, freq=step)
    parts = pd.DataFrame(dict(zip(names, [times.year, times.month, times.day, times.hour, times.minute])))
    check(read(parts.join(table).to_csv(index=False)), table)
    unnamed = read(parts.join(table)[::-1].to_csv(index=False, header=False))
    check(unnamed, table.set_axis([5, 6, 7], axis=1))


def test_rain_after_a_whole_date_is_no_minute(read, check, table):
    table.insert(0, "HR", 60 + STEPS**2 % 23)
    table.insert(1, "mm", STEPS**2 % 11)
    check(read(pd.DataFrame({"YY": DAYS.year, "MM": DAYS.month, "DD": DAYS.day}).join(table)), table)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/Chicago", "Australia/Sydney", "UTC"])
@pytest.mark.parametrize("start", ["2024-03-09", "2024-03-30", "2024-04-05", "2024-10-26"])
def test_zone_abbreviations_keep_the_time_column_regular(read, check, table, zone, start):
    times = pd.date_range(start, periods=24, freq="3h", tz=zone)
    check(read(table.assign(when=times.strftime("%Y-%m-%d %H:%M %Z"))[::-1]), table)


def test_uneven_visits_are_a_time_column(read, table):
    recording = read(pd.DataFrame({"id": STEPS // 4 + 101, "month": [0, 3, 6, 12] * 6}).join(table))
    assert (recording.names, recording.lengths, recording.step) == (("x", "y", "z"), (5,) * 6, (3, "month"))
    np.testing.assert_array_equal(recording.trials[0][3:], [[np.nan] * 3, table.iloc[3]])


@pytest.mark.parametrize("dated", [False, True])
def test_durations_are_a_node(read, check, table, dated):
    minutes = np.random.default_rng(0).integers(300, 540, 24)
    for spelled in ([f"{m // 60}:{m % 60:02}" for m in minutes], pd.to_timedelta(minutes, "min")):
        rows = table.assign(sleep=spelled)
        check(read(rows.assign(date=DAYS) if dated else rows), table.assign(sleep=60 * minutes))


def test_no_time_column_leaves_out_all_that_counts_time(read, check, table):
    stamps = 1_800_000_000_000 + STEPS // 4 * 21
    rows = table.assign(n=STEPS % 8, at=pd.to_datetime(stamps, unit="ms"), arrived=stamps)
    check(read(rows, clock=False), table)


@pytest.mark.parametrize(
    "flag",
    [
        {"x_cd": ["A"] * 18 + ["P"] * 6},
        {"x_cd": ["A", "A", "A:e"] * 8},
        {"y_QC": STEPS**2 % 3},
        {"flag_z": STEPS % 5 == 0},
        {"Quality": ["good", "poor", "good"] * 8},
    ],
)
def test_quality_flags_are_neither_trials_nor_nodes(read, check, table, flag):
    recording = read(table.assign(date=DAYS, **flag))
    check(recording, table)
    assert "quality flag" in repr(recording)


@pytest.mark.parametrize("name", ["holiday_flag", "sleep quality", "Cd"])
def test_node_that_is_only_named_like_a_flag_stays(read, check, table, name):
    table[name] = STEPS**2 % 3
    check(read(table), table)


@pytest.mark.parametrize(
    ("values", "code", "is_gap"),
    [
        (STEPS % 7 + 1, 99, True),
        (STEPS % 7 + 1, -9, True),
        (STEPS**2 % 47 + 20, 9999, True),
        (STEPS * 7 % 24 + 50, 99, True),
        (STEPS**2 % 17 / 3, 99.99, True),
        (STEPS**2 % 17, 9.96921e36, True),
        (STEPS * 7 % 24 + 75, 99, False),
        (STEPS * 7 % 24 - 8, -9, False),
        (STEPS * 7 % 24 + 1000, 999, False),
        (STEPS * 0, 99, False),
        (STEPS**2 % 17, -9.99e8, True),
    ],
)
def test_code_that_lies_apart_is_a_gap(read, check, table, values, code, is_gap):
    coded = table.assign(level=np.where(STEPS % 9 == 4, code, values))
    check(read(coded), coded.replace(code, np.nan) if is_gap else coded)
    check(read(coded, missing=False), coded)


@pytest.mark.parametrize(
    ("names", "first"),
    [
        (list(MONTHS[2:14].month_name()), "1961-01"),
        (["Jan", "Feb", "Mär", "Apr", "Mai", "Jun", "Jul", "Aug", "Sep", "Okt", "Nov", "Dez"], "1961-01"),
        (["DJF", "JFM", "FMA", "MAM", "AMJ", "MJJ", "JJA", "JAS", "ASO", "SON", "OND", "NDJ"], "1961-01"),
        (list(MONTHS[11:23].strftime("%b")), "1961-10"),
    ],
)
def test_year_by_month_is_one_series(read, names, first):
    series = np.random.default_rng(0).normal(size=(5, 12)).round(3)
    rows = pd.DataFrame(series, pd.Index(range(1961, 1966), name="Year"), names).assign(ANN=series.mean(1))
    recording = read(rows[::-1].reset_index())
    np.testing.assert_array_equal(recording.values, series.reshape(60, 1))
    assert recording.times[0] == pd.Timestamp(first) and recording.step == (1, "month")
    both = read(pd.concat({"rain": rows, "heat": -rows}, names=["parameter"]).reset_index())
    assert both.names == ("rain", "heat")
    np.testing.assert_array_equal(both.values, series.reshape(60, 1) * [1, -1])


def test_day_by_hour_is_a_question(read):
    load = np.random.default_rng(0).normal(size=(24, 24)).round(3)
    rows = pd.DataFrame(load, DAYS.rename("date")).add_prefix("h").reset_index()
    with pytest.raises(ValueError, match="axes='day,hour'"):
        read(rows)
    recording = read(rows, axes="day,hour")
    np.testing.assert_array_equal(recording.values, load.reshape(-1, 1))
    assert recording.step == (1, "hour")


@pytest.mark.parametrize("name", ["", "ym"])
@pytest.mark.parametrize(("spelling", "times"), [("%Y%m", MONTHS), ("%Y%m%d", DAYS), ("%Y%m%d%H", HOURS)])
@pytest.mark.parametrize("rows", [8, 24])
def test_dates_in_digits_need_no_name(read, check, table, name, spelling, times, rows):
    text = table.set_axis(times.strftime(spelling).rename(name))[:rows][::-1].to_csv()
    check(read(text), table[:rows])


def test_frames_and_their_parts_are_one_record(read, check, table):
    check(read(pd.DataFrame({"Frame": 1 + STEPS // 4, "Sub Frame": STEPS % 4}).join(table)), table)


@pytest.mark.parametrize("periods", [1995 + STEPS, MONTHS.strftime("%Y-%m")])
@pytest.mark.parametrize("idle", [{"OBS_FLAG": None}, {"LAST UPDATE": "13/05/24 23:00:00"}, {"note": None}])
def test_a_column_that_says_nothing_changes_nothing(read, check, table, periods, idle):
    long = table.assign(TIME_PERIOD=periods).melt("TIME_PERIOD", var_name="geo", value_name="OBS_VALUE")
    recording = read(pd.DataFrame(idle, long.index).join(long))
    check(recording, table)
    assert recording.step == read(long).step


def test_units_of_a_panel_are_trials_however_many(read, check, table):
    panel = table.assign(country=np.repeat(list("abcd"), 6), year=2000 + STEPS % 6)
    check(read(panel.melt(["country", "year"], var_name="indicator")), table, [6] * 4)


@pytest.mark.parametrize("labels", [[1, 2, 3, 4], [107, 230, 231, 980], list("abcd")])
@pytest.mark.parametrize(
    "names", [("id", "wave"), ("subject", "sample"), ("PersonID", "beep"), ("firm", "k")]
)
def test_a_panel_may_be_sorted_by_wave(read, check, table, names, labels):
    individual, wave = names
    panel = pd.DataFrame({wave: 1 + STEPS % 6, individual: np.repeat(labels, 6)}).join(table)
    table.loc[8] = np.nan  # The second misses a wave.
    check(read(panel.drop(8).sort_values([wave, individual])), table, [6] * 4)


@pytest.mark.parametrize(
    "names", [("subject", "t"), ("run", "sample"), ("id", "visit"), ("mouse", "session")]
)
def test_a_panel_may_be_in_no_order(read, table, names):
    panel = pd.DataFrame(dict(zip(names, np.divmod(STEPS, 6)))).join(table).sort_values("x")
    recording = read(panel)
    assert recording.names == ("x", "y", "z") and recording.lengths == (6,) * 4
    trials = table.to_numpy().reshape(4, 6, 3)[panel[names[0]].unique()]
    np.testing.assert_allclose(recording.values, np.vstack(trials))


@pytest.mark.parametrize("wave", ["wave", "year"])
def test_three_waves_with_one_value_a_row(read, check, table, wave):
    panel = table.assign(id=STEPS // 3, **{wave: 2001 + STEPS % 3}).sort_values([wave, "id"])
    check(read(panel), table, [3] * 8)
    check(read(panel.melt([wave, "id"]).sort_values([wave, "id"])), table, [3] * 8)


def test_items_in_each_subjects_own_order_are_no_waves(read, check, table):
    table["item"] = np.random.default_rng(0).permuted(np.tile(range(6), (4, 1)), axis=1).ravel()
    check(read(table.assign(subject=STEPS // 6)), table, [6] * 4)


@pytest.mark.parametrize("names", [("visit", "trial"), ("run", "id"), ("condition", "id")])
def test_a_count_within_blocks_is_no_individual(read, check, table, names):
    check(read(pd.DataFrame(dict(zip(names, np.divmod(STEPS, 6)))).join(table)), table, [6] * 4)


def test_decimal_year_beside_its_parts_is_no_node(read, check):
    months = pd.date_range("1958-03", periods=60, freq="MS")
    gas = pd.DataFrame({"gas": np.random.default_rng(0).normal(size=60).round(2)})
    times = {
        "year": months.year,
        "month": months.month,
        "decimal": (months.year + months.month / 12).round(3),
    }
    check(read(pd.DataFrame(times).join(gas)), gas)


@pytest.mark.parametrize("corner", ["gene", "ORF", ""])
@pytest.mark.parametrize("unit", ["", "h", " min"])
def test_times_above_a_row_for_each_node(read, check, table, corner, unit):
    def text(times):
        return table[:8].set_axis([f"{time}{unit}" for time in times]).T.rename_axis(corner).to_csv()

    check(read(text(range(0, 16, 2)), axes="node,time"), table[:8])
    with pytest.raises(ValueError, match=r"irregular|uneven"):
        read(text([0, 1, 2, 4, 8, 12, 24, 48]), axes="node,time")


def test_a_loggers_events_are_no_samples(read, check, table):
    events = pd.DataFrame({"time": HOURS[[0, 9, 23]] + pd.Timedelta("7min"), "Button": "Logged"})
    rows = pd.concat([table.assign(time=HOURS), events]).sort_values("time", ignore_index=True)
    recording = read(rows)
    check(recording, table)
    assert "Left out 3 row(s) with no values" in repr(recording)
    check(read(rows.rename(index=lambda row: row + 1).to_csv(index_label="#")), table)


def test_daylight_beside_hours_is_a_node(read, check, table):
    table["day"] = ((HOURS.hour > 6) & (HOURS.hour < 19)).astype(int)
    check(read(table.assign(time=HOURS)), table)


@pytest.mark.parametrize(
    ("spelling", "step"),
    [("%Y.%m", "M"), ("%y%m", "M"), ("%Y:%m", "M"), ("%Y.%q", "Q"), ("%H%M", "5min"), ("%H%M%S", "s")],
)
def test_digits_that_carry_invent_no_gaps(read, check, spelling, step):
    times = pd.period_range("2011-01-01 10:00", periods=150, freq=step).strftime(spelling)
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(size=150).round(3)})
    text = table.set_axis(times.rename("time")).to_csv()
    with pytest.raises(ValueError, match="Write it like 2024-01-31"):
        read(text)
    check(read(text, clock=False), table)


def test_gaps_that_recur_are_still_gaps(read):
    times = np.flatnonzero(np.arange(300) % 100 < 70)
    assert read(pd.DataFrame({"time": times, "x": np.sin(times)})).lengths == (270,)


def test_a_measurement_after_unnamed_hours_is_no_minute(read, check, table):
    times = pd.DataFrame([HOURS.year, HOURS.month, HOURS.day, HOURS.hour]).T[:12]
    rows = pd.concat([times] * 2, ignore_index=True).join(table.abs())
    check(read(rows.to_csv(index=False, header=False)), table.abs().set_axis([4, 5, 6], axis=1), [12, 12])


def test_a_growing_series_beside_unnamed_years_is_a_node(read, check):
    gas = pd.DataFrame({1: 315 + np.random.default_rng(0).uniform(0.5, 2.5, 24).cumsum().round(2)})
    check(read(gas.set_axis(1959 + STEPS).to_csv(header=False)), gas)


def test_a_time_that_is_mostly_zero_stays_beside_dates(read, check, table):
    table["time"] = np.where(STEPS % 7 == 3, 30 + STEPS, 0)
    check(read(table.assign(date=DAYS)), table)


def test_unnamed_years_and_names_of_months(read, check, table):
    rows = pd.DataFrame({"year": MONTHS.year, "month": MONTHS.strftime("%b")}).join(table)
    check(read(rows[::-1].to_csv(index=False, header=False)), table.set_axis([2, 3, 4], axis=1))


@pytest.mark.parametrize("name", ["subject", "run"])
def test_an_empty_label_is_no_node(read, check, table, name):
    recording = read(table.assign(**{name: None}))
    check(recording, table)
    assert f"Left out {name!r}" in repr(recording)


def test_short_codes_may_differ_by_case_alone(read, table):
    assert read(table.assign(gene=["AA", "Aa", "aa"] * 8)).symbols == {"gene": ("AA", "Aa", "aa")}


def test_oddly_named_time_column_that_skips_is_a_question(read, table):
    rows = table.assign(tp=STEPS).drop(index=20)
    with pytest.raises(ValueError, match=r"'tp' counts in even steps.*skips.*clock='tp'"):
        read(rows)
    assert read(rows, clock="tp").lengths == (24,)
