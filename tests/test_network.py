import io
import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import effconn as ec
from effconn.network.tables import SCHEMAS

NAMES = ["rain", "río", "<b>$5 & $6</b>"]
FORMAT_1 = Path(__file__).parent / "data" / "network_format_1.json"


def example(**changes):
    link = {"source": "rain", "target": "río", "samples": 98}
    parts = {
        "links": [
            link | {"lag": 1, "bits": 0.1 + 0.2, "p": 5e-324, "q": 0.01, "sign": -1},
            link | {"lag": 3, "bits": 0.05},
            {"source": NAMES[2], "target": "rain", "lag": 2, "bits": np.inf, "samples": 97},
        ],
        "scores": pd.DataFrame(
            [[np.nan, 9.5, 0], [1 / 3, np.nan, -np.inf], [np.inf, 1, np.nan]], NAMES, NAMES
        ),
        "decomposition": pd.DataFrame(
            {"entropy": 1, "storage": 0.5, "transfer": 0.75, "left": -0.25}, ["río"]
        ),
        "trace": [
            {"target": "río", "step": 1, "move": "add", "source": "rain", "lag": 1, "bits": 0.3, "p": 0.0}
        ],
        "notes": ["<script>x</script> is constant."],
        "settings": {
            "method": "infer",
            "lags": (1, np.int64(2)),
            "cap": np.inf,
            "gap": np.nan,
            "version": "0.1.0",
        },
    }
    return ec.Network(**parts | changes)


def assert_same(one, two):
    for table in (*SCHEMAS, "adjacency", "scores"):
        pd.testing.assert_frame_equal(getattr(one, table), getattr(two, table), check_exact=True)
    assert (one.names, one.notes, one.settings) == (two.names, two.notes, two.settings)


def test_links_are_normalised():
    links = example().links
    assert list(links) == ["source", "target", "lag", "bits", "p", "q", "samples", "sign"]
    np.testing.assert_array_equal(links.sign, [-1, np.nan, np.nan])
    assert_same(example(links=links.iloc[:, ::-1]), example())
    for nothing in ([], pd.DataFrame(), links[:0]):
        assert example(links=nothing).links.dtypes.equals(links.dtypes)


def test_adjacency_is_source_by_target():
    assert example().adjacency.to_numpy().tolist() == [
        [False, True, False],
        [False] * 3,
        [True, False, False],
    ]


def test_nothing_given_or_handed_out_changes_it():
    links, scores, chosen = example().links, example().scores, example().settings
    network = example(links=links, scores=scores, settings=chosen)
    for table in (links, network.links, network.trace, network.decomposition, scores, network.scores):
        table.iloc[0, -2] = 7
    network.links.source.array[0] = "río"
    chosen["lags"].append(3)
    network.settings["lags"].append(3)
    with pytest.raises(AttributeError):
        network.links = links
    assert_same(network, example())


@pytest.mark.parametrize("changes", [{}, {"links": [], "trace": None, "decomposition": None}])
def test_round_trip(tmp_path, changes):
    network = example(**changes)
    network.save(tmp_path / "n.json")
    json.loads((tmp_path / "n.json").read_bytes(), parse_constant=pytest.fail)
    assert_same(ec.load(tmp_path / "n.json"), network)
    assert pickle.loads(pickle.dumps(network)).to_json() == network.to_json()


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.text(), min_size=2, max_size=2, unique=True), st.floats())
def test_any_names_and_numbers_survive(tmp_path_factory, names, number):
    link = {"source": names[0], "target": names[1], "lag": 1, "bits": number, "samples": 1}
    scores = pd.DataFrame(number, names, names)
    network = ec.Network(links=[link], scores=scores, notes=names, settings={names[0]: [number]})
    path = tmp_path_factory.getbasetemp() / "any.json"
    network.save(path)
    assert_same(ec.load(path), network)


def test_a_file_of_format_1_still_opens():
    assert_same(ec.load(FORMAT_1), example())


@pytest.mark.parametrize("number", [1, 2])
def test_what_an_earlier_infer_saved_opens_whole(number):
    """Commits c25cd3d and 4172146 wrote the files. The second was given a leak and a driver as well."""
    path = FORMAT_1.with_name(f"inferred_format_{number}.json")
    before, network = json.loads(path.read_bytes()), ec.load(path)
    after = json.loads(network.to_json())
    assert (before.pop("format"), after["format"]) == (number, 3)
    assert {key: after[key] for key in before} == before and len(network.links)
    assert network.assumptions.empty and repr(network).splitlines()[1].split()[0] == "source"


HOLDS = {"assumption": "Enough samples", "holds": True, "evidence": "There are 98."}
FAILS = {"assumption": "Steady <i>links</i>", "holds": False, "evidence": f"{NAMES[2]} changes. Split it."}


@pytest.mark.parametrize("rows", [[], [HOLDS], [HOLDS, FAILS]])
def test_assumptions_are_saved(tmp_path, rows):
    network = example(assumptions=rows)
    network.save(tmp_path / "n.json")
    assert ec.load(tmp_path / "n.json").assumptions.equals(network.assumptions)
    assert network.assumptions.to_dict("records") == rows and network.assumptions.holds.dtype == bool
    assert_same(example(assumptions=network.assumptions.to_dict("list")), network)


def test_the_verdict_comes_under_the_headline():
    def lines(*rows):
        return repr(example(assumptions=rows, settings={"fdr": 0.07})).splitlines()[1:]

    assert "rate of 7% can be believed" in lines(HOLDS)[0] and lines(HOLDS)[1:] == lines()
    verdict, failure, *rest = lines(HOLDS, FAILS)
    assert "rate of 7% cannot be relied on" in verdict and rest == lines()
    assert FAILS["assumption"] in failure and failure.endswith(FAILS["evidence"])
    page = example(assumptions=[FAILS, FAILS])._repr_html_()
    assert page.index("2 assumptions fail") < page.index("Steady &lt;i&gt;") < page.index("<table")
    assert NAMES[2] not in page


def test_doubtful_pairs_are_saved_and_shown_as_text(tmp_path):
    doubt = {"source": NAMES[2], "target": "río", "lag": 1, "p": 1e-9, "rival": "trend", "reason": "A trend."}
    network = example(doubtful=[doubt] * 7)
    network.save(tmp_path / "n.json")
    assert json.loads(network.to_json())["format"] == 3
    assert_same(ec.load(tmp_path / "n.json"), network)
    assert f"Doubtful: {NAMES[2]} -> río. A trend." in repr(network) and "2 more in .doubtful" in repr(
        network
    )
    assert NAMES[2] not in network._repr_html_()
    assert not network.adjacency.loc[NAMES[2], "río"]


def test_same_time_links_and_the_sensors_are_saved_and_shown_as_text(tmp_path):
    tie = {"source": NAMES[2], "target": "río", "oriented": False, "samples": 9, "q": 0.01}
    network = example(
        same_time=[tie, tie | {"source": "rain", "oriented": True}],
        noise={"node": NAMES, "share": [0.2, np.nan, 0], "error": [0.01, np.nan, 0.1]},
        leaks=[{"node": "rain", "sensor": "río", "weight": 0.3}],
        drivers=[{"driver": 1, "node": "rain", "share": 0.5}],
    )
    network.save(tmp_path / "n.json")
    assert_same(ec.load(tmp_path / "n.json"), network)
    assert network.same_time.oriented.tolist() == [False, True] and network.noise.share["rain"] == 0.2
    assert f"{NAMES[2]} -- río, rain -> río" in repr(network) and NAMES[2] not in network._repr_html_()
    assert network.adjacency.equals(example().adjacency)
    with pytest.raises(ValueError, match="same_time names nodes"):
        example(same_time=[tie | {"target": "nobody"}])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a,b\n1,2\n", "not a network"),
        (b"\x89PNG\xff", "not a network"),
        (b"[1]", "not a network"),
        (b'{"format": 1}', "not a network"),
        (FORMAT_1.read_bytes()[:200], "damaged"),
        (FORMAT_1.read_bytes().replace(b'"lag": [1, 3, 2]', b'"lag": [1]'), "damaged"),
        (b'{"format": 4}', "format 4.*Upgrade"),
    ],
    ids=range(7),
)
def test_other_files_are_refused(tmp_path, content, cause):
    (tmp_path / "n.json").write_bytes(content)
    with pytest.raises(ValueError, match=cause):
        ec.load(tmp_path / "n.json")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"links": [{"source": "snow", "target": "rain", "lag": 1, "samples": 1}]}, "snow"),
        ({"links": [{"source": "rain", "target": "rain", "samples": 1}]}, "lag"),
        ({"scores": pd.DataFrame(0.0, NAMES, NAMES[::-1])}, "order"),
        ({"settings": {"estimator": object()}}, "settings"),
    ],
)
def test_inconsistent_parts_are_refused(changes, cause):
    with pytest.raises(ValueError, match=cause):
        example(**changes)


def test_version_is_recorded():
    assert example(settings={}).settings == {"version": ec.__version__}


def test_reprs():
    assert repr(example()).startswith("Network of 3 nodes and 2 links (infer)")
    assert "is constant" in repr(example(links=[]))
    page = example()._repr_html_()
    assert "&lt;b&gt;$5" in page and "&lt;script&gt;" in page and "<script>" not in page


def test_networkx_keeps_the_strongest_lag_and_lists_all():
    edge = example().to_networkx()["rain"]["río"]
    assert (edge["lag"], edge["lags"], edge["sign"]) == (1, [1, 3], -1)
    assert list(example(links=[]).to_networkx()) == NAMES


def test_a_pair_has_one_row_with_its_lags_delay_and_effect():
    x = np.random.default_rng(0).normal(size=(4000, 3))
    x[:, 1] += np.convolve(x[:, 0], [0, 0.3, 0.3, 0.3])[:4000]
    x[5:, 2] -= 0.2 * x[:-5, 0]
    network = ec.infer(ec.Recording(x * [1, 10, 1], rate=250), fdr=0.001)
    pairs = network.pairs
    assert list(pairs) == ["source", "target", "lags", "delay", "effect", "error", "bits", "q"]
    assert pairs.lags.tolist() == [(1, 2, 3), (5,)] and pairs.delay.tolist() == ["4–12 ms", "20 ms"]
    assert (abs(pairs.effect - [9, -0.2]) < 3 * pairs.error).all()
    assert pairs.bits[0] == network.links.bits.max() and pairs.q[0] == network.links.q.min()
    assert repr(network).splitlines()[-2].split()[:5] == ["0", "1", "1-3", "4-12", "ms"]


def test_pairs_without_links_or_a_clock():
    empty, some = example(links=[]).pairs, example().pairs
    assert empty.empty and empty.dtypes.equals(some.dtypes) and "delay" not in some
    assert some.lags.tolist() == [(1, 3), (2,)]


def test_an_empty_network_says_how_far_back_it_looked():
    days = pd.date_range("2024-01-01", periods=30)
    network = ec.infer(pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), days), fdr=1e-4)
    assert "Only lag 1 (1 day) was searched. For slower effects, raise max_lag." in repr(network)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii", "cp932"])
def test_printing_survives_any_encoding(monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", stream := io.TextIOWrapper(io.BytesIO(), encoding))
    print(example(notes=["The nearest was 雨 → río ± 2."]), flush=True)
    assert b" -> r" in stream.buffer.getvalue()


def test_no_table_holds_a_negative_zero():
    doubt = {"source": "rain", "target": "río", "lag": 1, "bits": -0.0, "rival": "", "reason": ""}
    assert not np.signbit(example(doubtful=[doubt]).doubtful.bits).any()
