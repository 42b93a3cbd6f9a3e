import sys
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import effconn as ec
import scoreboard

CHAIN = np.eye(4, k=1, dtype=bool)


def chain(length=600, lag=1, nodes=4):
    x = np.random.default_rng(1).normal(size=(length, nodes))
    for node in range(1, 4):
        x[lag:, node] += 0.8 * x[:-lag, node - 1]
    return x


def save(path, series, truth):
    path.parent.mkdir(exist_ok=True)
    np.savez(path, series=series, lengths=[len(series) // 2] * 2, truth=truth)


def test_counts_on_a_folder(tmp_path):
    claimed = CHAIN.copy()  # Of four claimed links two exist, and one that exists is not claimed.
    claimed[2, 3], claimed[3, 0], claimed[3, 1] = False, True, True
    save(tmp_path / "right" / "a.npz", chain(), CHAIN)
    save(tmp_path / "right" / "b.npz", chain(), CHAIN)
    save(tmp_path / "wrong" / "a.npz", chain(), claimed)
    save(tmp_path / "none" / "a.npz", chain(), CHAIN & False)
    save(tmp_path / "none" / "too short.npz", chain(2), CHAIN & False)
    ((_, board, refusals),) = scoreboard.scoreboard(str(tmp_path), {"jobs": 1})
    assert board["", "recordings"].to_dict() == {"all": 5, "none": 2, "right": 2, "wrong": 1}
    for method in ("infer", "VAR"):
        figures = board.xs(method, axis=1, level=1)
        assert figures.loc["right"].tolist()[:3] == [1, 0, 1]
        assert figures.loc["wrong"].tolist()[:3] == pytest.approx([1 / 2, 1 / 3, 4 / 7])
        assert figures.loc["all", ["found", "any link"]].tolist() == [0.75, 0.5]
    assert len(refusals) == 2 and all("too short.npz" in line for line in refusals)


def test_a_draw_counts_once_overall_and_for_each_of_its_nuisances():
    linked, unlinked = scoreboard.drawn(1, seed=0)
    assert linked.truth.any() and not unlinked.truth.any()
    rows = [{"group": ("a", "b"), "found": 1.0}, {"group": ("a",), "found": 0.0}]
    board = scoreboard.table([row | {"method": m} for row in rows for m in ("infer", "VAR")], by_family=False)
    assert board["found", "infer"].to_dict() == {"all": 0.5, "a": 0.5, "b": 1}


def test_a_same_time_link_counts_only_if_it_is_oriented():
    tie = {"source": "0", "target": "1", "oriented": False, "samples": 9}
    ties = [tie, tie | {"source": "2", "oriented": True}]
    network = ec.Network(links=[], same_time=ties, scores=pd.DataFrame(np.eye(3)), settings={})
    assert np.argwhere(scoreboard.directed(network, 3)).tolist() == [[2, 1]]


def test_the_var_finds_its_order_and_steps_over_gaps():
    x = chain(lag=4)
    x[np.random.default_rng(0).random(x.shape) < 0.05] = np.nan
    assert scoreboard.best_order([x]) in (4, 5)  # An interpolated value holds some of its neighbours.
    assert scoreboard.var([x])[CHAIN].all()


def test_the_var_answers_on_dependent_nodes_and_on_more_nodes_than_samples():
    x = chain()
    assert_array_equal(scoreboard.var([np.column_stack([x, -x.sum(axis=1)])]), np.pad(CHAIN, (0, 1)))
    assert scoreboard.var([chain(60, nodes=70)])[:4, :4][CHAIN].any()


def test_without_leaves_the_other_safeguards():
    first, *rest = ec.infer(chain()).settings["safeguards_tried"]
    assert scoreboard.options_without([first]) == scoreboard.options_without(first) == {"safeguards": rest}
    with pytest.raises(ValueError, match="not 'luck'"):
        scoreboard.options_without(["luck"])


def test_a_worker_sets_the_constants_and_only_known_ones_pass(monkeypatch):
    monkeypatch.setitem(sys.modules, "tuned", tuned := SimpleNamespace(SHARE=1))
    monkeypatch.setattr(scoreboard, "CONSTANTS", "tuned")
    monkeypatch.setattr(scoreboard, "threadpool_limits", lambda _: None)
    scoreboard.check_constants({"SHARE": 2})
    scoreboard.start_worker("tuned", {"SHARE": 2})
    assert tuned.SHARE == 2
    with pytest.raises(ValueError, match="'SHARE', not 'SHAER'"):
        scoreboard.check_constants({"SHAER": 2})


def test_refusals_name_the_cause(tmp_path):
    def refused(data, parameters, cause):
        with pytest.raises(ValueError, match=cause):
            next(scoreboard.scoreboard(str(data), parameters))

    refused("", {"drws": 3}, "not 'drws'")
    refused("", {"draws": 0}, "draws must")
    refused("", {"constants": 3}, "mapping")
    refused(tmp_path, {}, "no .npz file")
    save(tmp_path / "a.npz", chain(nodes=5), CHAIN)
    refused(tmp_path, {}, "a.npz must hold.*shapes")
