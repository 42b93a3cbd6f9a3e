import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import effconn as ec

pytestmark = pytest.mark.filterwarnings("error")


def test_a_faint_shared_link_passes_and_a_private_one_is_doubtful(trial, pairs):
    subjects = [trial(0.15, 200) for _ in range(20)]
    subjects[0]["d"] += 3 * subjects[0].a.shift(1, fill_value=0)
    network = ec.group(subjects, fdr=0.01)
    assert pairs(network) == {"ab", "cd"} and "ad" in pairs(ec.infer(subjects))
    assert network.doubtful[["source", "target"]].values.tolist() == [["a", "d"]]
    assert network.scores.loc["a", "d"] < network.scores.loc["a", "b"]
    assert "20 subjects" in ec.methods_paragraph(network)


def test_no_subjects_scale_or_level_matters(trial, rng):
    subjects = [trial(0.3) for _ in range(8)]
    moved = [x * rng.lognormal(0, 3, 4) + rng.normal(0, 50, 4) for x in subjects]
    p = ec.group(subjects).links.p
    assert len(p)
    np.testing.assert_allclose(ec.group(moved).links.p, p, rtol=1e-4)


def test_effects_are_means_with_the_subjects_scatter_in_their_errors(trial):
    weights = np.linspace(0.2, 0.8, 12)
    network = ec.group([trial(w, 1500) * [1, 10, 1, 1] for w in weights])
    effect, error = network.effects.set_index(["source", "target"]).loc[("a", "b")]
    assert effect == pytest.approx(10 * weights.mean(), rel=0.1)
    assert error == pytest.approx(10 * weights.std(ddof=1) / 12**0.5, rel=0.35)


def test_a_link_whose_sign_varies_does_not_hold(trial, pairs):
    network = ec.group([trial(w, 400) for w in [0.5] * 9 + [-0.4] * 4], fdr=0.01)
    (doubt,) = network.doubtful.query("source == 'a' and target == 'b'").itertuples()
    assert (
        pairs(network) == {"cd"} and doubt.rival == "subjects" and "not clear across subjects" in doubt.reason
    )


def test_one_subjects_same_time_link_does_not_hold(trial):
    subjects = [trial(0, 300) for _ in range(10)]
    subjects[0]["c"] += 3 * subjects[0].a
    assert len(ec.infer(subjects).same_time) and ec.group(subjects).same_time.empty


def test_many_short_persistent_subjects_get_no_link_from_bias(rng, pairs):
    x = lfilter([1], [1, -0.85], rng.standard_normal((300, 110, 2)), axis=1)
    x[:, 1:, 1] += lfilter([1], [1, -0.85], 0.3 * x[:, :-1, 0], axis=1)
    network = ec.group(x[:, 50:], max_lag=1, fdr=0.01)
    effect, error = network.effects.iloc[0, 2:]
    assert pairs(network) == {"01"} and effect == pytest.approx(0.3, abs=0.03) and error < 0.01


def test_every_form_of_a_group_agrees(trial):
    subjects = [trial(0.3) for _ in range(6)]
    links = ec.group(subjects).links
    for same in (dict(enumerate(subjects)), pd.concat(subjects, keys=range(6)), ec.Recording(subjects)):
        pd.testing.assert_frame_equal(ec.group(same).links, links)


def test_subjects_may_have_trials_dead_sensors_or_states(trial, pairs):
    subjects = [[trial(0.5, 60) for _ in range(4)] for _ in range(8)]
    subjects[0] = [x.assign(a=2.0) for x in subjects[0]]
    assert pairs(ec.group(subjects, fdr=0.01)) == {"ab", "cd"}
    assert "ab" in pairs(ec.group([trial(1, 300) > 0 for _ in range(8)], fdr=0.01))


def test_bad_groups_are_refused(trial):
    for subjects, cause in [
        ([trial(0.3)], "at least 2 subjects"),
        (trial(0.3), "at least 2 subjects"),
        ([], "is empty"),
        ([trial(0.3), trial(0.3)[[*"abc"]]], r"subjects\[0\] and subjects\[1\] need the same nodes"),
    ]:
        with pytest.raises(ValueError, match=cause):
            ec.group(subjects)
