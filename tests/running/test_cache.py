import errno
import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pandas as pd
import pytest

import effconn as ec
from effconn.running.cache import Cache
from effconn.running.fingerprint import fingerprint

SERIES = ec.simulate.sparse_network(300, nodes=4, coupling=0.4).series


@pytest.fixture
def saved(monkeypatch):
    """The targets that were computed and not loaded."""
    targets, save = [], Cache.save
    monkeypatch.setattr(Cache, "save", lambda self, t, result: (save(self, t, result), targets.append(t)))
    return targets


def test_an_interrupted_run_resumes(tmp_path, monkeypatch, saved):
    save = Cache.save

    def interrupted(self, target, result):
        if target == 2:
            raise KeyboardInterrupt
        save(self, target, result)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Cache, "save", interrupted)
        ec.infer(SERIES, cache=tmp_path, n_jobs=1)
    resumed = ec.infer(SERIES, cache=tmp_path, n_jobs=1)
    assert saved == [0, 1, 2, 3] and len(resumed.links)
    pd.testing.assert_frame_equal(resumed.links, ec.infer(SERIES).links)


def test_another_process_resumes(tmp_path, saved):
    np.save(tmp_path / "x.npy", SERIES)
    code = "import numpy, effconn; effconn.infer(numpy.load('x.npy'), cache='kept')"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    ec.infer(np.load(tmp_path / "x.npy"), cache=tmp_path / "kept")
    assert saved == []


@pytest.mark.parametrize(
    "change",
    [
        {"data": SERIES + 1e-9 * np.eye(300, 4)},
        {"data": [SERIES[:150], SERIES[150:]]},
        {"max_lag": 2},
        {"rng": 1},
        {"forbid": [("0", "1")]},
        {"estimator": ec.Discrete(bins=3, binning="width")},
    ],
)
def test_a_change_starts_afresh(tmp_path, saved, change):
    options = {"data": SERIES, "max_lag": 1, "estimator": ec.Discrete(bins=3), "cache": tmp_path}
    if "data" in change:
        options["estimator"] = "gaussian"
    for given in options, options, options | change:
        ec.infer(**given)
    assert len(saved) == 8


def test_a_new_version_starts_afresh(tmp_path, monkeypatch):
    before = Cache(tmp_path, 1).folder
    monkeypatch.setattr(ec, "__version__", "99")
    assert Cache(tmp_path, 1).folder != before


SOURCE = """
import dataclasses, numpy as np
SCALE = 1
def helper(x, offset=2):
    return [np.log(x) * SCALE + offset + 3 for _ in "a"]
@dataclasses.dataclass
class Mine:
    width: int = 4
    def bind(self, columns):
        return Inner()
class Inner:
    @property
    def bits(self):
        return helper(5)
"""


@pytest.mark.parametrize("edit", ["12", "23", "34", "45", "56"])
def test_an_edited_estimator_starts_afresh(tmp_path, edit):
    def folder(source):
        exec(source, names := {"__name__": "__main__"})
        return Cache(tmp_path, names["Mine"]()).folder

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys.modules["__main__"], "__file__", "notebook", raising=False)
        assert folder(SOURCE) == folder(SOURCE) != folder(SOURCE.replace(*edit))


def test_an_edited_compiled_function_starts_afresh():
    assert fingerprint(numba.njit(lambda: 1)) == fingerprint(numba.njit(lambda: 1))
    assert fingerprint(numba.njit(lambda: 1)) != fingerprint(numba.njit(lambda: 2))


def test_an_edited_function_in_an_array_starts_afresh():
    assert fingerprint(np.array([lambda: 1])) != fingerprint(np.array([lambda: 2]))


def test_a_fingerprint_sees_values_and_not_which_copies_are_one_object():
    word, array = "a word", np.arange(6.0)
    assert fingerprint([word, word, array, array]) == fingerprint([word, "A word".lower(), array, +array])
    unlike = [array, array.reshape(2, 3), array.view(int), np.ma.masked_less(array, 1), {1}, [1], "1", b"1"]
    unlike += [ec.Discrete(bins=2).bind, ec.Discrete(bins=3).bind]
    assert len(set(map(fingerprint, unlike))) == len(unlike)


def test_no_method_depends_on_the_order_of_a_set(tmp_path):
    code = """
import effconn as ec
series = ec.simulate.five_node_network(300).series
ec.infer(series, covariates=["4"], forbid=[("0", "1"), ("2", "3")], cache="kept")
ec.greedy(series, alpha=0.01, history=1, cache="kept")
ec.stability(series, runs=2, cache="kept")
"""
    folders = []
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
        folders.append(set(tmp_path.glob("kept/*")))
    assert folders[0] == folders[1]


def test_an_estimator_that_cannot_be_pickled_is_refused(tmp_path):
    with pytest.raises(ValueError, match="can be pickled"):
        Cache(tmp_path, (n for n in "a generator"))


def test_damaged_files_are_recomputed(tmp_path, saved):
    first = ec.infer(SERIES, cache=tmp_path)
    files = sorted(tmp_path.glob("*/*"))
    files[0].write_bytes(files[0].read_bytes()[:-20])
    files[1].write_bytes(b"")
    files[2].write_bytes(files[3].read_bytes())
    pd.testing.assert_frame_equal(ec.infer(SERIES, cache=tmp_path).scores, first.scores)
    assert sorted(saved[4:]) == [0, 1, 2]


def test_a_cache_that_is_no_folder(tmp_path):
    (tmp_path / "file").touch()
    for cache in tmp_path / "file", True, "":
        with pytest.raises(ValueError, match="cache"):
            ec.infer(SERIES, cache=cache)


def test_a_failed_write_names_the_folder_and_each_remedy_works(tmp_path, monkeypatch, saved):
    write, full = Path.write_bytes, [tmp_path / "full"]

    def write_until_full(path, content):
        if any(folder in path.parents for folder in full) and len(saved) >= 2:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    monkeypatch.setattr(Path, "write_bytes", write_until_full)
    with pytest.raises(OSError, match="No space left") as caught:
        ec.infer(SERIES, cache=tmp_path / "full", n_jobs=1)
    assert f"cache in {tmp_path / 'full'}" in str(caught.value) and caught.value.errno == errno.ENOSPC
    elsewhere = ec.infer(SERIES, cache=tmp_path / "other", n_jobs=1)
    full.clear(), saved.clear()
    assert ec.infer(SERIES, cache=tmp_path / "full", n_jobs=1).links.equals(elsewhere.links)
    assert saved == [2, 3]
