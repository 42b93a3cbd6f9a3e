import numpy as np
import pandas as pd
import pytest

import effconn as ec

pytestmark = pytest.mark.filterwarnings("error")


def starts(course, pair="ab"):
    return set(course.links.query("source + target == @pair").start)


def changing(course):
    passed = course.changes[course.changes.q <= 0.01]
    return set(passed.source + passed.target)


def test_a_link_is_placed_within_the_trial_and_only_it_changes(trial, pairs):
    on = (np.arange(120) >= 40) & (np.arange(120) < 80)
    course = ec.over_time([trial(0.5 * on) for _ in range(40)], width=20, step=20, fdr=0.001)
    assert starts(course) == {40, 60} and starts(course, "cd") == {0, 20, 40, 60, 80, 100}
    assert pairs(course) == {"ab", "cd"} and changing(course) == {"ab"}
    own = course.table.query("source == 'a' and target == 'b'")
    assert (abs(own.effect - 0.5 * on[own.start]) < 3.5 * own.error).all() and own.error.max() < 0.05
    assert own.samples.iloc[1] == 800  # The sources reach back outside the window.


def test_a_link_that_cancels_over_the_record_is_found_in_its_windows(trial):
    course = ec.over_time(trial(np.repeat([0.5, -0.5], 600), 1200, lag=3), width=300, step=300, fdr=0.01)
    assert np.sign(course.links.query("source == 'a' and lag == 3").effect).tolist() == [1, 1, -1, -1]


def test_the_error_rate_is_over_all_windows(rng):
    found = [len(ec.over_time(rng.normal(size=(1000, 3)), width=50, step=50).links) for _ in range(10)]
    assert np.count_nonzero(found) <= 1


def test_an_evoked_response_makes_no_link_in_its_window(trial, pairs):
    wave = 5 * np.exp(-(((np.arange(120)[:, None] - 50 - 3 * np.arange(4)) / 6) ** 2))
    trials = [trial(0) + wave for _ in range(20)]
    assert pairs(ec.over_time(trials, width=20, step=20, fdr=0.01)) == {"cd"}
    assert len(pairs(ec.over_time(trials, width=20, step=20, fdr=0.01, safeguards=False))) > 2


def test_counted_states_have_bits_and_no_effects(trial):
    course = ec.over_time(trial(np.repeat([0, 2], 500), 1000) > 0, width=250, step=250, fdr=0.001)
    assert starts(course) == {500, 750} and course.table.effect.isna().all()
    assert course.plot().get_ylabel() == "bits"


@pytest.mark.parametrize(
    ("clock", "unit"),
    [(np.arange(-60, 60) / 250, "time (s)"), (pd.to_timedelta(np.arange(-60, 60) * 4, "ms"), "time")],
)
def test_times_keep_the_origin_of_the_trials_clock(trial, clock, unit):
    trials = [trial(0.8 * (np.arange(120) >= 60)).set_axis(clock) for _ in range(8)]
    course = ec.over_time(
        pd.concat(trials, keys=range(8), names=["trial", unit]), width=30, step=30, fdr=1e-4
    )
    assert course.links.query("source == 'a'").time.tolist() == pytest.approx([0, 120])
    ax = course.plot()
    assert ax.lines[0].get_xdata() == pytest.approx([-182, -62, 58, 178]) and "(ms)" in ax.get_xlabel()
    assert "30 samples (120 ms)" in ec.methods_paragraph(course) and "time (ms)" in repr(course)


@pytest.mark.parametrize(
    "months",
    [pd.date_range("1950", periods=360, freq="MS"), pd.period_range("1950-01", periods=360, freq="M")],
)
def test_one_record_has_dates(trial, months):
    course = ec.over_time(trial(0.6, 360).set_axis(months), width=120, step=120)
    assert course.table.time.dt.year.unique().tolist() == [1950, 1960, 1970]
    course.plot().figure.canvas.draw()


def test_many_links_are_rows_and_none_is_a_note(rng):
    series = ec.simulate.sparse_network(1500, nodes=9, inputs=1.5).series
    course = ec.over_time(series, width=500, step=500)
    assert len(course.plot().get_yticklabels()) == len(course.links.groupby(["source", "target"])) > 6
    empty = ec.over_time(rng.normal(size=(200, 2)), width=100, step=100, fdr=1e-6)
    assert "No link shows" in repr(empty) and "No link" in empty.plot().get_legend().get_title().get_text()


@pytest.mark.parametrize(
    ("width", "step", "cause"),
    [
        (5000, 1, "no trial has more than 3,000"),
        (5, 5, "hold 5 samples"),
        (50, 1, "2,951 windows"),
        (50, 0, "step must"),
    ],
)
def test_bad_windows_are_refused(trial, width, step, cause):
    with pytest.raises(ValueError, match=cause):
        ec.over_time(trial(0.3, 3000), width=width, step=step)


def test_outliers_are_no_change(trial, rng):
    records = (x + 8 * (rng.random(x.shape) < 0.01) for x in (trial(0.4, 1200) for _ in range(10)))
    assert sum(bool(changing(ec.over_time(x, width=200, step=200))) for x in records) <= 1


def test_mixed_sources_need_an_arrow_of_time(trial, pairs):
    sources = trial(0, 6000)[["a", "c"]].assign(c=lambda x: x.c.diff().fillna(0))
    mixed = sources @ np.array([[1, 0.6], [0.6, 1]])
    assert pairs(ec.over_time(mixed, width=2000, step=2000, safeguards=False))
    assert not pairs(ec.over_time(mixed, width=2000, step=2000, fdr=0.01))
