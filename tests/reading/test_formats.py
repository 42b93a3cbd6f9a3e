"""Workbooks and array files."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import effconn as ec


def test_workbook(tmp_path, check, table):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        dated = table.set_axis(pd.date_range("2024-01-31", periods=24, freq="ME"))
        dated[::-1].to_excel(book, sheet_name="monthly", startrow=3, startcol=1)
        book.sheets["monthly"]["A1"] = "Quarterly report"
        ec.Recording([table[:10], table[10:]]).to_frame().to_excel(book, sheet_name="trials")
    with pytest.raises(ValueError, match=r"'monthly', 'trials'.*sheet="):
        ec.read(path)
    check(ec.read(path, sheet="monthly"), table)
    check(ec.read(path, sheet="trials"), table, [10, 14])


def test_sheet_of_prose_is_passed_over(tmp_path, check, table):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        pd.Series(["Saved in 2024", "by the lab"]).to_excel(
            book, sheet_name="about", index=False, header=False
        )
        table.to_excel(book, sheet_name="data", index=False)
    check(ec.read(tmp_path / "book.xlsx"), table)


def test_workbook_refusal_names_the_row(tmp_path, table):
    table.astype(object).mask(table == table.y[4], "oops").to_excel(tmp_path / "book.xlsx", index=False)
    with pytest.raises(ValueError, match="'y' has 'oops' at row 6"):
        ec.read(tmp_path / "book.xlsx")


def test_npy(tmp_path, check, table):
    path, unnamed = tmp_path / "array.npy", table.set_axis(range(3), axis=1)
    np.save(path, table.to_numpy())
    check(ec.read(path), unnamed)
    np.save(path, table.to_numpy().T)
    with pytest.raises(ValueError, match=r"\(3, 24\).*axes="):
        ec.read(path)
    check(ec.read(path, axes="node,time"), unnamed)
    np.save(path, table.to_numpy().reshape(4, 6, 3).transpose(2, 0, 1))
    check(ec.read(path, axes=["node", "trial", "time"]), unnamed, [6] * 4)


@pytest.mark.parametrize("suffix", ["npz", "mat"])
def test_named_arrays(tmp_path, check, table, suffix):
    path = tmp_path / f"arrays.{suffix}"

    def save(**arrays):
        savemat(path, arrays) if suffix == "mat" else np.savez(path, **arrays)
        return path

    values, names = table.to_numpy(), np.array(["x", "y", "z"])
    check(ec.read(save(t=np.arange(24), rate=250, **table.to_dict("list"))), table)
    check(ec.read(save(data=values[::-1].T, time=-np.arange(24), labels=names)), table)
    with pytest.raises(ValueError, match=r"raw \(24, 3\), clean \(24, 3\).*variable="):
        ec.read(save(raw=2 * values, clean=values, labels=names))
    check(ec.read(path, variable="clean"), table)


def test_record_array(tmp_path, check, table):
    np.save(
        tmp_path / "a.npy", table.assign(date=pd.date_range("2024", periods=24))[::-1].to_records(index=False)
    )
    check(ec.read(tmp_path / "a.npy"), table)


def test_matlab_struct(tmp_path, check, table):
    savemat(tmp_path / "eeg.mat", {"eeg": {"data": table.to_numpy(), "label": np.array(list(table), object)}})
    check(ec.read(tmp_path / "eeg.mat"), table)


class Toucher:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_nothing_is_unpickled(tmp_path):
    objects = np.array([Toucher(tmp_path / "touched")] * 2)
    np.save(tmp_path / "a.npy", objects)
    np.savez(tmp_path / "b.npz", objects)
    (tmp_path / "c.npz").write_bytes(pickle.dumps(objects))
    for name in ["a.npy", "b.npz", "c.npz"]:
        with pytest.raises(ValueError, match="never unpickled"):
            ec.read(tmp_path / name)
    assert not (tmp_path / "touched").exists()


@pytest.mark.parametrize("suffix", ["xlsx", "npy", "npz", "mat"])
@pytest.mark.parametrize("share", [0, 0.1, 0.6])
def test_file_cut_short_is_refused(tmp_path, table, suffix, share):
    path = tmp_path / f"cut.{suffix}"
    save = {"xlsx": lambda path, table: table.to_excel(path), "npy": np.save, "npz": np.savez}
    save.get(suffix, lambda path, table: savemat(path, {"a": table.to_numpy()}))(path, table)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=path.name):
        ec.read(path)
