import numpy as np
import pandas as pd
import pytest

import effconn as ec

pytestmark = pytest.mark.filterwarnings("error")


def row(comparison, pair="ab"):
    return comparison.table.set_index(["source", "target"]).loc[tuple(pair)]


def test_the_changed_link_is_found_with_both_effects_in_the_datas_units(trial, pairs):
    a, b = ([trial(w) * [1, 10, 1, 1] for _ in range(25)] for w in (0.2, 0.4))
    result = ec.compare(a, b, fdr=0.01)
    found = row(result)
    assert pairs(result) == {"ab"} and found.term == "lag 1"
    assert abs(found.effect_a - 2) < 3 * found.error_a < 0.8 and abs(found.effect_b - 4) < 3 * found.error_b
    assert found.difference == pytest.approx(found.effect_b - found.effect_a)
    assert found.error == pytest.approx(np.hypot(found.error_a, found.error_b))


def test_swapping_the_conditions_or_the_columns_changes_only_the_sign(trial):
    a, b = ([trial(w) for _ in range(12)] for w in (0.2, 0.5))
    forth, back = row(ec.compare(a, b)), row(ec.compare([x[[*"dcba"]] for x in b], a))
    assert (back.difference, back.error) == pytest.approx((-forth.difference, forth.error))


def test_a_link_that_changes_its_sign_at_a_far_lag_is_found(trial, pairs):
    a, b = ([trial(w, lag=4) for _ in range(15)] for w in (0.25, -0.25))
    assert row(result := ec.compare(a, b, fdr=0.01)).term == "lag 4" and pairs(result) == {"ab"}


def test_a_change_of_delay_is_found_though_the_net_effect_stays(trial):
    found = row(ec.compare(*([trial(0.4, lag=lag) for _ in range(15)] for lag in (1, 3))))
    assert found.q < 1e-4 and found.term in ("lag 1", "lag 3")
    assert found.effect_a == pytest.approx(found.effect_b, abs=0.12)


def evoked(x, size):
    return x + size * np.exp(-(((np.arange(len(x))[:, None] - 40 - 3 * np.arange(4)) / 6) ** 2))


SAME = {
    "louder": lambda t, g: ([t(0.3) for _ in range(15)], [t(0.3, loudness=3) for _ in range(15)]),
    "unequal": lambda t, g: ([t(0.3) for _ in range(5)], [t(0.3) for _ in range(30)]),
    "subjects": lambda t, g: [[t(g.normal(0.3, 0.3), 400) for _ in range(8)] for _ in "ab"],
    "evoked": lambda t, g: [[evoked(t(0.3), size) for _ in range(12)] for size in (-3, 5)],
    "short records": lambda t, g: (t(0.3, 100), t(0.3, 150)),
    "short trials with levels": lambda t, g: [
        np.array(t(0.5, n * count)).reshape(count, n, 4) + 5 * g.normal(size=(count, 1, 4))
        for n, count in [(10, 300), (50, 60)]
    ],
}


@pytest.mark.parametrize("name", SAME)
def test_what_is_no_change_in_a_link_is_not_reported(trial, rng, name):
    results = [ec.compare(*SAME[name](trial, rng), max_lag=2) for _ in range(8)]
    assert all(result.table.p.count() >= 1 for result in results)
    assert sum(len(result.links) > 0 for result in results) <= 2


def test_two_records_in_the_same_season_are_compared(trial):
    season = 3 * np.sin(np.arange(600)[:, None] / 2 + np.arange(4)) ** 3
    assert row(ec.compare(trial(0, 600) + season, trial(0.6, 600) + season)).q < 1e-3


def test_pairing_removes_the_subjects_own_weights_and_follows_their_labels(trial, rng):
    weights = rng.normal(0.3, 0.3, 12)
    a, b = ([trial(w + change, 600) for w in weights] for change in (0, 0.12))
    paired = row(ec.compare(a, b, paired=True))
    assert paired.q < 0.01 and row(ec.compare(a, b)).q > 0.1
    first, second = (pd.concat(dict(order(list(enumerate(x))))) for x, order in [(a, list), (b, reversed)])
    assert row(ec.compare(first, second, paired=True)).p == pytest.approx(paired.p)
    masks = tuple(
        x.index.get_level_values(1) < 50 * (1 + x.index.get_level_values(0)) for x in (first, second)
    )
    in_order = ec.compare(a, b, paired=True, when=masks[0])
    pd.testing.assert_frame_equal(ec.compare(first, second, paired=True, when=masks).table, in_order.table)


def test_two_windows_of_the_same_trials_by_masks_or_by_columns(trial, pairs):
    late = np.arange(120) >= 60
    trials = [trial(0.5 * late) for _ in range(12)]
    masked = ec.compare(trials, trials, when=(~late, late), paired=True, fdr=0.01)
    marked = [x.assign(early=~late, late=late) for x in trials]
    assert pairs(masked) == {"ab"} and row(masked).difference == pytest.approx(0.5, abs=0.2)
    assert ec.compare(marked, marked, when=("early", "late"), paired=True).table.equals(masked.table)


def bits(rng, flips, rate=0.5, length=200):
    x = rng.random((length, 2)) < [rate, flips]
    x[1:, 1] ^= x[:-1, 0]
    return pd.DataFrame(x, columns=["a", "b"])


def test_counted_states_differ_by_their_rule_and_not_by_their_rate_or_length(rng):
    def q(**other):
        return row(ec.compare([bits(rng, 0.1) for _ in range(15)], [bits(rng, **other) for _ in range(15)])).q

    assert q(flips=0.2) < 1e-3
    assert q(flips=0.1, rate=0.15) > 0.05 and q(flips=0.1, length=1500) > 0.05


@pytest.mark.parametrize("estimator", ["auto", "ksg"])
def test_a_curve_differs_by_its_gain_and_not_by_its_loudness(rng, estimator):
    def condition(gain, loudness):
        x = rng.standard_normal((6, 150 if estimator == "ksg" else 400, 2)) * [loudness, 1]
        x[:, 1:, 1] += gain * abs(x[:, :-1, 0])
        return x

    def q(*other):
        return row(ec.compare(condition(2, 1), condition(*other), estimator=estimator, max_lag=1), "01").q

    assert q(0.7, 1) < 0.01 and q(2, 1.7) > 0.05


def test_words_have_no_net_effect_and_the_term_names_the_word(trial):
    def worded(x):
        return x.assign(a=pd.cut(x.a, [-np.inf, -0.5, 0.5, np.inf], labels=["lo", "mid", "hi"]).astype(str))

    found = row(ec.compare(*([worded(trial(w)) for _ in range(15)] for w in (0.2, 0.7))))
    assert found.q < 0.01 and np.isnan(found.effect_a) and found.term.startswith("[a(t-1) = ")


def test_a_source_that_is_dead_in_one_condition_is_untested_and_noted(trial):
    result = ec.compare([trial(0.5) for _ in range(8)], [trial(0).assign(a=1.0) for _ in range(8)])
    (note,) = (note for note in result.notes if "could not be tested" in note)
    assert np.isnan(row(result).p) and "a → b" in note and "c → d" not in note


def test_the_result_has_a_figure_a_paragraph_and_a_table(trial, tmp_path):
    a, b = (ec.Recording([trial(w) for _ in range(9)], names=["=$a$", *"bcd"], rate=250) for w in (0.1, 0.6))
    result = ec.compare(a, b, fdr=0.001, n_jobs=2)
    assert result.table.equals(ec.compare(a, b, fdr=0.001, n_jobs=1).table)
    assert "lag 1 (4 ms)" in repr(result) and "lag 1 (4 ms)" in result._repr_html_()
    ax = result.plot(labels=("_rest", "task"))
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_rest", "task"]
    assert ax.get_yticklabels()[0].get_text() == "=$a$ → b"
    np.testing.assert_allclose(ax.containers[1].lines[0].get_xydata()[:, 0], result.table.effect_b)
    text = ec.methods_paragraph(result)
    assert "9 trials" in text and "Welch" in text
    result.save(tmp_path / "table.csv")
    assert pd.read_csv(tmp_path / "table.csv").source[0] == "'=$a$"


def test_bad_input_is_refused_with_its_cause(trial):
    some = [trial(0.3) for _ in range(3)]
    for a, b, options, cause in [
        (some, [x.rename(columns={"d": "e"}) for x in some], {}, "a and b need the same nodes.* d, e"),
        (some, [some[0], some[1][[*"abc"]]], {}, r"b\[0\] and b\[1\] need the same nodes"),
        (some, some[:2], {"paired": True}, "have 3 and 2"),
        (some[0], some[1], {"paired": True}, "Leave out paired"),
        (some, [], {}, "b is empty"),
        (some, some[0][:5], {}, "b has too few rows"),
        (ec.Recording(some, rate=100), ec.Recording(some, rate=200), {}, "10 ms and 5 ms"),
    ]:
        with pytest.raises(ValueError, match=cause):
            ec.compare(a, b, **options)
    with pytest.raises(TypeError, match="unexpected keyword argument 'lags'"):
        ec.compare(some, some, lags=3)


def test_the_figure_shows_the_term_that_was_tested(trial):
    result = ec.compare(*([trial(0.4, lag=lag) for _ in range(15)] for lag in (1, 3)))
    a, b = (bars.lines[0].get_xydata()[0, 0] for bars in result.plot().containers)
    assert b - a == pytest.approx(row(result).difference) and abs(b - a) > 0.3
    scaled = ec.compare(*([trial(w) * [1, 1000, 1, 1] for _ in range(9)] for w in (0.2, 0.5)))
    assert max(map(abs, scaled.plot(standardised=True).get_xlim())) < 1


def test_short_seasons_of_one_record_share_a_fit(trial):
    winter = np.arange(540) % 12 < 5
    record = trial(np.where(winter, 0.8, 0.1), 540)
    found = row(ec.compare(record, record, when=(winter, ~winter)))
    assert found.q < 0.005 and abs(found.difference + 0.7) < 3 * found.error < 0.35


def test_an_evoked_response_in_one_condition_leaves_its_effects_alone(trial):
    result = ec.compare([trial(0.3) for _ in range(20)], [evoked(trial(0.3), 20) for _ in range(20)])
    assert abs(row(result).effect_b - 0.3) < 3 * row(result).error_b < 0.1
    assert "time course of the trials" in ec.methods_paragraph(result)


def test_a_curve_that_the_regression_leaves_is_noted(rng):
    x = rng.standard_normal((2, 1500, 2))
    x[:, 1:, 1] += 2 * abs(x[:, :-1, 0]) + x[:, :-1, 0]
    options = {"estimator": "gaussian", "max_lag": 1}
    for result in (ec.compare(*x, **options), ec.over_time(x[0], width=750, step=750, **options)):
        assert any("nonlinear effect (0 → 1)" in note for note in result.notes)


def test_a_few_trials_can_be_compared_with_very_many(trial):
    many = np.array(trial(0.2, 60 * 500)).reshape(500, 60, 4)
    found = row(ec.compare([np.array(trial(0.6)) for _ in range(8)], many), "01")
    assert found.q < 0.01 and abs(found.difference + 0.4) < 3 * found.error


def test_unlike_units_are_drawn_on_one_scale_unless_asked_not_to(trial):
    a, b = ([trial(w) * [1, 1000, 1, 1] for _ in range(9)] for w in (0.2, 0.5))
    comparison, course = ec.compare(a, b), ec.over_time(a + b, width=60, step=60)
    assert max(comparison.plot().get_xlim()) < 1 < max(comparison.plot(standardised=False).get_xlim())
    assert max(course.plot().get_ylim()) < 1 < max(course.plot(standardised=False).get_ylim())


def test_the_effect_of_a_skewed_source_is_that_of_infer():
    rng = np.random.default_rng(0)
    rain = np.maximum(rng.lognormal(size=(2, 12, 1500)) - 0.7, 0)
    a, b = np.stack([rain, 0.5 * np.roll(rain, 1, axis=-1) + rng.normal(0, 4, rain.shape)], axis=-1)
    assert "0" in ec.infer(a).settings["safeguards"]["ranks"]
    found = row(ec.compare(list(a), list(b)), "01")
    assert [found.effect_a, found.effect_b, ec.infer(a).pairs.effect[0]] == pytest.approx([0.5] * 3, abs=0.1)
    assert ec.response(a, ec.infer(a), 0, 1, steps=1).response[1] == pytest.approx(0.5, abs=0.1)
