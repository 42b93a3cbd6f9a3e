"""Nodes at their own places, and the time axis."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.dates import num2date
from matplotlib.patches import Circle

import effconn as ec

pytestmark = pytest.mark.filterwarnings("error")
CITIES = {"Lisbon": (-9.1, 38.7), "Paris": (2.3, 48.9), "Berlin": (13.4, 52.5), "Rome": (12.5, 41.9)}


@pytest.fixture(autouse=True)
def no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def network(names, pairs, **settings):
    links = [
        {"source": a, "target": b, "lag": k + 1, "bits": 0.1, "samples": 9} for k, (a, b) in enumerate(pairs)
    ]
    return ec.Network(links=links, scores=pd.DataFrame(0.0, [*names], [*names]), settings=settings)


def centres(ax):
    ax.figure.canvas.draw()
    return [patch.center for patch in ax.patches if isinstance(patch, Circle)]


@pytest.mark.parametrize("form", [dict, lambda d: pd.DataFrame(d).T[::-1], lambda d: [*d.values()]])
def test_nodes_are_at_their_coordinates_and_no_labels_overlap(form):
    ax = network(CITIES, itertools.permutations([*CITIES][:3], 2)).plot(positions=form(CITIES))
    np.testing.assert_allclose(centres(ax), [*CITIES.values()])
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) == 10 and not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))


def test_a_map_keeps_its_axes_and_its_extent():
    ax = plt.subplots()[1]
    ax.plot([-30, 40], [30, 70])
    centres(network(CITIES, [("Paris", "Rome")]).plot(positions=CITIES, ax=ax))
    assert ax.axison and ax.get_xlim()[0] <= -30 and ax.get_ylim()[1] >= 70


def test_the_legend_is_clear_of_the_label_of_a_map():
    ax = plt.subplots(layout="constrained")[1]
    ax.plot([-30, 40], [30, 70])
    label = ax.set_xlabel("longitude")
    centres(network(CITIES, [("Paris", "Rome")]).plot(positions=CITIES, ax=ax))
    assert ax.get_legend().get_window_extent().y1 < label.get_window_extent().y0


def test_a_link_bends_round_a_node_in_its_way():
    ax = network("abc", [("a", "c")]).plot(positions={"a": (0, 0), "b": (1, 0), "c": (2, 0)})
    assert np.hypot(*(ax.lines[0].get_xydata() - (1, 0)).T).min() > ax.patches[1].radius


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"positions": {"Paris": (0, 0)}}, "lacks Lisbon, Berlin, Rome"),
        ({"positions": CITIES | {"Rome": (1, 2, 3)}}, "Rome must be two numbers"),
        ({"positions": CITIES | {"Rome": (1, np.nan)}}, "Rome must be two numbers"),
        ({"positions": CITIES | {"Rome": ("north", 2)}}, "Rome must be two numbers"),
        ({"positions": CITIES | {"Rome": CITIES["Paris"]}}, "Paris and Rome have the same position"),
        ({"positions": np.zeros((3, 2))}, "each of 4 nodes"),
        ({"positions": CITIES, "kind": "matrix"}, "for a graph"),
    ],
)
def test_bad_positions_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        network(CITIES, []).plot(**options)


def test_a_scalp_is_used_unless_it_is_declined_or_incomplete():
    scalp = {"Fz": (0, 0.5), "C3": (-0.5, 0), "C4": (0.5, 0)}
    placed = network(scalp, [("C3", "C4")], scalp=scalp)
    np.testing.assert_allclose(centres(placed.plot()), [*scalp.values()])
    for ax in (placed.plot(positions=False), network([*scalp, "ECG"], [], scalp=scalp).plot()):
        np.testing.assert_allclose(np.hypot(*np.transpose(centres(ax))), 1)


@pytest.mark.parametrize("nodes", [3, 50])
@pytest.mark.parametrize(
    "index",
    [
        pd.period_range("1990-01", periods=120, freq="M"),
        pd.date_range("1990", periods=120, freq="MS", tz="CET"),
    ],
)
def test_series_have_their_dates(index, nodes):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(120, nodes)), index)
    ax = ec.plot.series(frame.drop(index[5]))
    ax.figure.canvas.draw()
    assert [day.year for day in num2date(ax.get_xlim())] == [1989, 1999]
    assert "1994" in [label.get_text() for label in ax.get_xticklabels()]


def test_trials_are_drawn_in_the_units_of_their_rate():
    ax = ec.plot.series(ec.Recording(np.random.default_rng(0).normal(size=(2, 50, 2)), rate=100))
    assert ax.get_xlabel().startswith("time (ms)") and ax.get_xlim() == (-5, 995)


def test_mnes_montage_reaches_the_figure_of_a_saved_network(tmp_path):
    mne = pytest.importorskip("mne")
    info = mne.create_info(["Fz", "C3", "C4", "Oz"], 100, "eeg").set_montage("easycap-M1")
    raws = [
        mne.io.RawArray(x, info, verbose="error") for x in np.random.default_rng(0).normal(size=(2, 4, 200))
    ]
    for network in (ec.infer(raws[0]), ec.group(raws)):
        network.save(tmp_path / "network.json")
        front, left, right, back = centres(ec.load(tmp_path / "network.json").plot())
        assert left[0] < -0.3 and right[0] > 0.3 and front[1] > 0.3 and back[1] < -0.6
