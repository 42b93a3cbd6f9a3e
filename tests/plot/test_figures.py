import pickle
from io import BytesIO
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib import font_manager
from matplotlib.patches import Circle, Polygon
from matplotlib.path import Path
from scipy.spatial.distance import cdist

import effconn as ec
from effconn.plot.fonts import font_for
from effconn.plot.names import shortened, text_width

pytestmark = pytest.mark.filterwarnings("error")
NAMES = ["$\\nonsense{$", "b", "c"]
FLOORS = [f"sensor_array_building_A_floor_{floor:02}_temperature_celsius" for floor in range(1, 13)]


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


def remarks(ax):
    return ax.get_legend().get_title().get_text()


def table(*rows):
    return pd.DataFrame(rows, columns=["source", "target", "lag", "bits", "sign"])


def tangle(nodes, links, lags=5):
    """A table of random links with up to this many lags each, and the names."""
    rng, names = np.random.default_rng(0), [f"EEG {node}" for node in range(nodes)]
    pairs = rng.permutation([(a, b) for a in names for b in names if a != b])[:links].tolist()
    rows = [(*pair, 1 + lag, rng.random(), 1) for pair in pairs for lag in range(1 + rng.integers(lags))]
    return table(*rows), names


def small_axes():
    return plt.subplots(2, 2, figsize=(6, 5.5), layout="constrained")[1][0, 0]


def tied(oriented):
    tie = {"source": "a", "target": "b", "oriented": oriented, "bits": 0.1, "samples": 9}
    return ec.Network(links=[], same_time=[tie], scores=pd.DataFrame(0.0, [*"abc"], [*"abc"]), settings={})


@pytest.mark.parametrize("oriented", [False, True])
def test_a_same_time_link_is_dotted_or_a_ring_and_has_a_direction_only_if_one_is_known(oriented):
    graph, matrix = (tied(oriented).plot(kind=kind) for kind in ("graph", "matrix"))
    assert [line.is_dashed() for line in graph.lines] == [True]
    assert sum(isinstance(patch, Polygon) for patch in graph.patches) == oriented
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
    tips = [patch.get_xy()[0] for patch in ax.patches if isinstance(patch, Polygon)]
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
    ("nodes", "links", "is_matrix"), [(20, 12, False), (100, 5, False), (100, 150, True)]
)
def test_drawing_is_chosen_by_what_is_linked(nodes, links, is_matrix):
    assert bool(ring([str(node) for node in range(nodes)], links).plot().images) == is_matrix


@pytest.mark.parametrize(
    ("prefix", "nodes", "links"), [("", 20, 30), ("a rather long name of region ", 7, 14)]
)
def test_labels_are_apart_and_inside_the_figure(prefix, nodes, links):
    ax = ring([f"{prefix}{node}" for node in range(nodes)], links).plot(kind="graph")
    ax.figure.canvas.draw()
    boxes = [artist.get_window_extent() for artist in (*ax.texts, ax.get_legend())]
    assert not [pair for pair in combinations(boxes, 2) if pair[0].overlaps(pair[1])]
    assert all(ax.figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize("nodes", [8, 24, 45])
def test_a_long_name_is_nearest_to_its_own_node(nodes):
    names = [f"left superior frontal {node}" for node in range(nodes)]
    ax = network(names, *[(k - 1, k, 1, 1, 1) for k in range(nodes)]).plot(kind="graph")
    places, centres = [text.get_position() for text in ax.texts], [node.center for node in ax.patches[:nodes]]
    assert cdist(places, centres).argmin(axis=1).tolist() == [*range(nodes)]
    assert min(text.get_fontsize() for text in ax.texts) >= 7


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


@pytest.mark.parametrize("kind", ["auto", "graph", "matrix"])
def test_a_large_network_with_no_links_says_so(kind):
    ax = network([str(node) for node in range(50)]).plot(kind=kind)
    ax.figure.canvas.draw()
    assert remarks(ax) == "No links among 50 nodes."


@pytest.mark.parametrize("bbox", [None, "tight"])
def test_nodes_stay_round_when_a_notebook_crops_the_figure(bbox):
    figure, ax = plt.subplots(figsize=(7, 3), layout="constrained")
    network(["a", "b"], (0, 1, 1, 0.5, 1)).plot(ax=ax)
    sizes = []
    figure.canvas.mpl_connect("draw_event", lambda _: sizes.append(ax.patches[0].get_window_extent().size))
    figure.savefig(BytesIO(), bbox_inches=bbox)
    assert sizes[-1][0] == pytest.approx(sizes[-1][1], rel=0.02)


def test_a_figure_can_be_pickled():
    ax = pickle.loads(pickle.dumps(ec.plot.wiring([[0, 1], [0, 0]])))
    assert [text.get_text() for text in ax.texts] == ["0", "1"]


def test_wiring_has_a_line_for_each_link():
    assert len(ec.plot.wiring(np.tri(3, dtype=bool)).lines) == 6


def test_series_lifts_the_pen_between_trials():
    trial = pd.DataFrame(zip([0, 1, 2], [5, 5, 5], [np.nan] * 3), columns=NAMES)
    ax = ec.plot.series(ec.Recording([trial, trial], nodes=list(trial)))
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


@pytest.mark.parametrize(
    ("signs", "effect", "kind"),
    [
        ((1, -1), None, "raises and lowers"),
        ((1, -1), np.nan, "raises and lowers"),
        ((1, -1), -0.15, "raises and lowers"),
        ((1, -1), -0.25, "lowers the target"),
        ((1, 1), -0.15, "raises the target"),
        ((1, 1), -0.25, "lowers the target"),
        ((np.nan, np.nan), 0.25, "raises the target"),
        ((1, np.nan), 0.15, "link"),
    ],
)
def test_colour_follows_a_clear_net_effect_or_else_lags_that_agree(signs, effect, kind):
    links = table(("a", "b", 1, 0.5, signs[0]), ("a", "b", 2, 0.1, signs[1]))
    effects = pd.DataFrame({"source": [*"ab"], "target": [*"ba"], "effect": [effect, 9], "error": 0.1})
    ax = ec.plot.network(links, [*"ab"], effects=None if effect is None else effects)
    assert legend(ax)[:-2] == [kind] * (kind != "link")


def test_untested_nodes_differ_from_unlinked_ones():
    links = table(("a", "b", 2, 0.5, 1))
    graph, matrix = (ec.plot.network(links, [*"abcd"], left_out=["d"], kind=k) for k in ("graph", "matrix"))
    solid = [patch.get_linestyle() == "solid" for patch in graph.patches if isinstance(patch, Circle)]
    assert solid == [True, True, True, False]
    assert [patch.get_path().get_extents(patch.get_patch_transform()).bounds for patch in matrix.patches] == [
        (0, 2.5, 1, 1),
        (2.5, 0, 1, 1),
    ]
    assert "not tested" in legend(graph) and "not tested" in legend(matrix)
    many = remarks(ec.plot.network(links, [*"ab", *map(str, range(48))], left_out=["7"]))
    assert "Unlinked and not shown: 47 " in many and "Not tested and not shown: 1 " in many


@pytest.mark.parametrize("kind", ["graph", "matrix"])
def test_lags_have_a_unit_and_runs_are_ranges(kind):
    def draw(*lags):
        return ec.plot.network(table(*[("a", "b", k, k, 1) for k in lags]), [*"ab"], step="4 ms", kind=kind)

    assert remarks(draw(2)) == "All at lag 2, in steps of 4 ms."
    run, scattered = draw(1, 2, 3, 4, 5, 8), draw(*range(1, 40, 2))
    assert run.texts[-1].get_text() == "1–5,8" and remarks(run) == "Numbers are lags, in steps of 4 ms."
    assert scattered.texts[-1].get_text() == "39+" and "+ means" in remarks(scattered)


@pytest.mark.parametrize(("nodes", "links"), [(8, 35), (16, 60), (24, 70)])
@pytest.mark.parametrize("lags", [1, 5])
def test_a_tangle_is_a_matrix(nodes, links, lags):
    assert ec.plot.network(*tangle(nodes, links, lags)).images


def test_crossings_and_room_choose_the_drawing_and_not_the_count():
    names = [str(node) for node in range(16)]
    near, far = (table(*[(names[k - hop], names[k], 1, 1, 1) for k in range(16)]) for hop in (1, 7))
    assert not ec.plot.network(near, names).images and ec.plot.network(far, names).images
    assert not ec.plot.network(*tangle(8, 12)).images
    assert ec.plot.network(*tangle(8, 12), ax=small_axes()).images


@pytest.mark.parametrize(("nodes", "links", "small"), [(12, 120, False), (24, 160, False), (8, 30, True)])
def test_a_forced_graph_drops_the_lags_that_have_no_room_and_says_so(nodes, links, small):
    ax = ec.plot.network(*tangle(nodes, links), kind="graph", ax=small_axes() if small else None)
    assert f"No room for lags on {nodes + links - len(ax.texts)} link" in remarks(ax)
    for scale in (1, 0.8):
        ax.figure.set_size_inches(scale * ax.figure.get_size_inches())
        ax.figure.canvas.draw()
        boxes = [text.get_window_extent() for text in ax.texts]
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_a_matrix_keeps_its_lags_apart_when_it_loses_room():
    ax = ec.plot.network(*tangle(8, 50), ax=small_axes())
    ax.figure.set_size_inches(4.5, 4)
    ax.figure.canvas.draw()
    assert not any(a.overlaps(b) for a, b in combinations([t.get_window_extent() for t in ax.texts], 2))


@pytest.mark.parametrize(("nodes", "links"), [(4, 12), (8, 22), (20, 30)])
def test_no_head_touches_another_end_and_no_link_enters_a_node(nodes, links):
    ax = ec.plot.network(*tangle(nodes, links, lags=1), kind="graph")
    ax.figure.canvas.draw()
    heads = [ax.transData.transform(p.get_xy()) for p in ax.patches[nodes:]]
    assert not any(Path(a).intersects_path(Path(b)) for a, b in combinations(heads, 2))
    tails = ax.transData.transform([line.get_xydata()[0] for line in ax.lines])
    tips = np.array([head[0] for head in heads])
    assert np.linalg.norm(tails[:, None] - tips, axis=2).min() > 4
    curves = np.concatenate([line.get_xydata() for line in ax.lines])
    assert all(
        np.linalg.norm(curves - node.center, axis=1).min() > node.radius for node in ax.patches[:nodes]
    )


@pytest.mark.parametrize("most", [20, 28, 50])
def test_shortening_keeps_what_differs(most):
    parts = [("Left", "anterior"), ("Left", "posterior"), ("Right", "anterior"), ("Right", "middle")]
    gyri = [f"{side} hemisphere superior frontal gyrus {part} part, mean BOLD signal" for side, part in parts]
    stations = [f"北京市朝阳区第{number}监测站的每小时平均气温摄氏度数值记录" for number in "一二"]
    runs = ["x" * 40 + letter + "x" * 40 for letter in "ab"]
    telling = [*parts, *[[f"{floor:02}"] for floor in range(1, 13)], "一", "二", "a", "b", ["age"]]
    for label, words in zip(shortened([*gyri, *FLOORS, *stations, *runs, "age"], most), telling, strict=True):
        assert all(word in label for word in words) and text_width(label) <= most
    assert text_width("气温 a") == 6


@pytest.mark.parametrize("kind", ["graph", "matrix"])
def test_a_name_is_told_apart_from_those_not_shown(kind):
    names = [*FLOORS, *map(str, range(40))]
    ax = ec.plot.network(table((FLOORS[2], "0", 1, 1, 1)), names, kind=kind)
    assert "03" in (ax.texts if kind == "graph" else ax.get_yticklabels())[0].get_text()


def test_names_use_a_font_that_was_installed_after_matplotlib_listed_them(tmp_path, monkeypatch):
    name = "\U0010fff0"  # for private use, so no real font has it
    font = FontBuilder(1000)
    font.setupGlyphOrder([".notdef", "rare"])
    font.setupCharacterMap({ord(name): "rare"})
    font.setupGlyf({glyph: TTGlyphPen(None).glyph() for glyph in (".notdef", "rare")})
    font.setupHorizontalMetrics({".notdef": (1000, 0), "rare": (1000, 0)})
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Rare", "styleName": "Regular"})
    font.setupOS2()
    font.setupPost()
    font.save(tmp_path / "rare.ttf")
    (tmp_path / "broken.ttf").write_text("no font")
    usual = [*plt.rcParams["font.family"]]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    assert font_for([name]) == usual
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [str(path) for path in tmp_path.iterdir()])
    assert font_for([name]) == [*usual, "Rare"] and font_for(["é\n"]) == usual
    links, data = table((name, "b", 1, 1, 1)), pd.DataFrame({name: [0.0, 1, 2], "storage": 1.0})
    figures = [ec.plot.network(links, [name, "b"], kind=kind, step=name) for kind in ("graph", "matrix")]
    for ax in (*figures, ec.plot.series(data), ec.plot.decomposition(data.set_axis([name, "b", "c"]))):
        ax.figure.canvas.draw()  # A missing character warns.
    assert plt.rcParams["font.family"] == usual
