from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.patches import FancyArrowPatch

import effconn as ec

pytestmark = pytest.mark.filterwarnings("error")
NAMES = ["$\\nonsense{$", "b", "c"]


@pytest.fixture(autouse=True)
def no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def network(names, *links):
    """Each link is (source, target, lag, bits, sign), with nodes by number."""
    rows = [
        {
            "source": names[source],
            "target": names[target],
            "lag": lag,
            "bits": bits,
            "sign": sign,
            "samples": 9,
        }
        for source, target, lag, bits, sign in links
    ]
    return ec.Network(links=rows, scores=pd.DataFrame(0.0, names, names), settings={})


def ring(names, count):
    size = len(names)
    return network(
        names, *[(k % size, (3 * k + 1 + k // size) % size, 1 + k % 4, 1 / (k + 1), 1) for k in range(count)]
    )


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def tied(oriented):
    tie = {"source": "a", "target": "b", "oriented": oriented, "bits": 0.1, "samples": 9}
    return ec.Network(links=[], same_time=[tie], scores=pd.DataFrame(0.0, [*"abc"], [*"abc"]), settings={})


@pytest.mark.parametrize("oriented", [False, True])
def test_a_same_time_link_is_dotted_or_a_ring_and_has_a_direction_only_if_one_is_known(oriented):
    graph, matrix = (tied(oriented).plot(kind=kind) for kind in ("graph", "matrix"))
    assert [line.is_dashed() for line in graph.lines] == [True]
    assert sum(isinstance(patch, FancyArrowPatch) for patch in graph.patches) == oriented
    assert {tuple(line.get_xydata()[0]) for line in matrix.lines} == (
        {(1, 0)} if oriented else {(1, 0), (0, 1)}
    )
    assert "within one sample" in legend(graph) and "within one sample" in legend(matrix)


def test_a_same_time_link_the_wrong_way_is_false_and_one_of_no_direction_is_a_hit():
    truth = [[0, 0, 0], [1, 0, 0], [0, 0, 0]]
    assert legend(tied(True).plot(truth=truth))[:2] == ["false link (1)", "miss (1)"]
    assert legend(tied(False).plot(truth=truth))[:2] == ["hit (1)", "within one sample"]


def test_arrow_points_at_the_target_and_width_follows_bits():
    ax = network(["a", "b", "c"], (0, 1, 1, 0.1, 1), (1, 2, 2, 0.5, -1), (1, 2, 4, 0.1, 1)).plot()
    spots = {text.get_text(): np.array(text.get_position()) for text in ax.texts}
    tips = [patch.get_path().vertices[1] for patch in ax.patches if isinstance(patch, FancyArrowPatch)]
    assert [min("abc", key=lambda name: np.linalg.norm(spots[name] - tip)) for tip in tips] == ["b", "c"]
    weak, strong = ax.lines
    assert weak.get_linewidth() < strong.get_linewidth() and weak.get_color() != strong.get_color()
    assert {"1", "2,4"} < set(spots)


def test_matrix_is_source_by_target():
    ax = network(NAMES, (0, 2, 1, 0.5, 1)).plot(kind="matrix")
    assert np.argwhere(ax.images[0].get_array().min(axis=2) < 0.9).tolist() == [[0, 2]]
    assert (ax.get_ylabel(), ax.get_xlabel()) == ("source", "target")


def test_large_matrix_keeps_only_what_is_linked():
    ax = network([f"n{node}" for node in range(99)], (7, 50, 1, 1, 1), (9, 3, 1, 1, 1)).plot(kind="matrix")
    cells = np.argwhere(ax.images[0].get_array().min(axis=2) < 0.9)
    named = [(ax.get_yticklabels()[i].get_text(), ax.get_xticklabels()[j].get_text()) for i, j in cells]
    assert named == [("n7", "n50"), ("n9", "n3")]


@pytest.mark.parametrize("kind", ["graph", "matrix"])
def test_truth_is_matched_by_name(kind):
    truth = pd.DataFrame([[0, 1, 1], [0, 0, 1], [0, 0, 0]], NAMES, NAMES)
    found = network(NAMES, (0, 1, 1, 0.5, 1), (2, 1, 1, 0.5, 1))
    for given in (truth, truth.iloc[::-1], truth.to_numpy()):
        assert legend(found.plot(truth=given, kind=kind))[:3] == ["hit (1)", "false link (1)", "miss (2)"]
    for wrong in (np.eye(2), truth.rename(index={"b": "z"})):
        with pytest.raises(ValueError, match="truth"):
            found.plot(truth=wrong)


@pytest.mark.parametrize(
    ("nodes", "links", "is_matrix"), [(20, 40, False), (100, 5, False), (100, 150, True)]
)
def test_drawing_is_chosen_by_what_is_linked(nodes, links, is_matrix):
    assert bool(ring([str(node) for node in range(nodes)], links).plot().images) == is_matrix


@pytest.mark.parametrize(
    ("prefix", "nodes", "links"), [("", 20, 30), ("a rather long name of region ", 7, 14)]
)
def test_labels_are_apart_and_inside_the_figure(prefix, nodes, links):
    ax = ring([f"{prefix}{node}" for node in range(nodes)], links).plot()
    ax.figure.canvas.draw()
    boxes = [artist.get_window_extent() for artist in (*ax.texts, ax.get_legend())]
    assert not [pair for pair in combinations(boxes, 2) if pair[0].overlaps(pair[1])]
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize("kind", ["graph", "matrix"])
@pytest.mark.parametrize("links", [[], [(0, 0, 1, np.inf, np.nan), (0, 1, 2, np.nan, 1), (1, 0, 1, -0.1, 1)]])
def test_odd_values_and_dollars_are_drawn_on_the_given_axes(kind, links):
    figure, ax = plt.subplots()
    assert network(NAMES, *links).plot(kind=kind, ax=ax) is ax
    figure.canvas.draw()
    assert NAMES[0] in [text.get_text() for text in (*ax.texts, *ax.get_yticklabels())]


def test_untested_self_links_are_not_misses():
    links = network(NAMES, (0, 1, 1, 0.5, 1)).links
    for diagonal, misses in ((0, ["miss (3)"]), (np.nan, [])):
        found = ec.Network(
            links=links, scores=pd.DataFrame(np.diag([diagonal] * 3), NAMES, NAMES), settings={}
        )
        assert [key for key in legend(found.plot(truth=np.eye(3))) if "miss" in key] == misses


def test_wiring_has_a_line_for_each_link():
    assert len(ec.plot.wiring(np.tri(3, dtype=bool)).lines) == 6


def test_series_lifts_the_pen_between_trials():
    trial = pd.DataFrame(zip([0, 1, 2], [5, 5, 5], [np.nan] * 3), columns=NAMES)
    ax = ec.plot.series([trial, trial])
    ax.figure.canvas.draw()
    np.testing.assert_allclose(ax.lines[0].get_ydata(), [0.4, 0, -0.4, np.nan, 0.4, 0, -0.4])
    assert ec.plot.series(np.eye(50, 41)).images[0].get_array().shape == (41, 50)


def test_negative_parts_run_left_from_zero():
    ax = ec.plot.decomposition(
        pd.DataFrame({"entropy": -1, "storage": 0.5, "transfer": 1.5, "left": -3}, NAMES[:1])
    )
    ax.figure.canvas.draw()
    assert [(bar.get_x(), bar.get_width()) for bar in ax.patches] == [(0, 0.5), (0.5, 1.5), (0, -3)]


def test_band_is_one_standard_error():
    _, ax = plt.subplots()
    line = ec.plot.band(ax, [0, 1], [[1, 5], [3, np.nan]])
    assert line.get_ydata().tolist() == [2, 5]
    assert set(ax.collections[0].get_paths()[0].vertices[:, 1].round(9)) == {1, 3, 5}
