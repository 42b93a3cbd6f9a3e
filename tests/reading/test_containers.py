"""MNE's and xarray's objects, and their files, bring their own names, rate and axes."""

import edfio
import mne
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_array_equal

import effconn as ec

VALUES = np.random.default_rng(0).normal(size=(4, 3, 50))  # trial, channel, time
TRIALS = VALUES.transpose(0, 2, 1).reshape(-1, 3)
DAYS = pd.date_range("2024", periods=50)


def raw(first=0):
    info = mne.create_info(["Fz", "time", "Pz", "O1", "STI"], 250, ["eeg"] * 4 + ["stim"])
    info["bads"] = ["O1"]
    return mne.io.RawArray(np.c_[TRIALS, np.ones((200, 2))].T, info, first_samp=first, verbose="error")


@pytest.mark.parametrize("first", [0, 1000])
def test_raw_loses_its_bad_channels_and_spans(tmp_path, first):
    data = raw(first).set_annotations(mne.Annotations([0.2, 0.4], [0.04, 0], ["BAD_blink", "boundary"]))
    expected = TRIALS.copy()
    expected[50:60] = np.nan
    data.save(tmp_path / "a_raw.fif", fmt="double", verbose="error")
    for recording in (ec.Recording(data), ec.read(tmp_path / "a_raw.fif")):
        assert (recording.names, recording.lengths) == (("Fz", "time", "Pz"), (100, 100))
        assert recording.step == (4, "ms") and "'O1': marked as bad" in repr(recording)
        assert_array_equal(recording.values, expected)
    assert ec.Recording(data, nodes=["STI", "Pz"]).names == ("STI", "Pz")


def test_epochs_are_trials(tmp_path):
    epochs = mne.EpochsArray(VALUES, mne.create_info(["a", "b", "c"], 250, "eeg"), tmin=-0.1, verbose="error")
    epochs.save(tmp_path / "a-epo.fif", fmt="double", verbose="error")
    for recording in (ec.Recording(epochs), ec.read(tmp_path / "a-epo.fif")):
        assert (recording.names, recording.lengths) == (("a", "b", "c"), (50,) * 4)
        assert recording.times[50] == pytest.approx(-0.1)
        assert_array_equal(recording.values, TRIALS)
    assert ec.Recording([epochs, epochs[:1]]).lengths == (50,) * 5
    assert ec.group([epochs[:2], epochs[2:]]).settings["subjects"] == 2


@pytest.mark.parametrize("order", [("epoch", "channel", "time"), ("time", "epoch", "channel")])
def test_dimensions_go_by_name(order):
    coordinates = {"channel": ["a", "b", "c"], "time": DAYS}
    array = xr.DataArray(VALUES, coordinates, ("epoch", "channel", "time")).transpose(*order)
    for data in (array, array.to_dataset("channel"), array.isel(time=slice(None, None, -1))):
        recording = ec.Recording(data)
        assert (recording.names, recording.lengths, recording.step) == (
            ("a", "b", "c"),
            (50,) * 4,
            (1, "day"),
        )
        assert_array_equal(recording.values, TRIALS)


def test_unknown_dimensions_are_a_question():
    with pytest.raises(ValueError, match=r"dim_0, dim_1, dim_2.*axes="):
        ec.Recording(xr.DataArray(VALUES))
    assert_array_equal(ec.Recording(xr.DataArray(VALUES), axes="trial,node,time").values, TRIALS)


def test_netcdf_grid(tmp_path):
    grid = xr.DataArray(VALUES, {"lat": range(4), "lon": [0, 5, 10], "time": DAYS})
    xr.Dataset(
        {"sst": grid, "height": grid.isel(time=0, drop=True), "soi": grid[0, 0].drop_vars(["lat", "lon"])}
    ).to_netcdf(tmp_path / "a.nc", engine="h5netcdf")  # SciPy's writer would reorder the variables.
    recording = ec.read(tmp_path / "a.nc")
    assert recording.names[-2:] == ("sst 3 10", "soi")
    assert_array_equal(recording.values[:, :12], VALUES.reshape(12, 50).T)
    assert ec.read(tmp_path / "a.nc", variable="soi").names == ("soi",)


def test_evoked():
    evoked = mne.EvokedArray(VALUES[0], mne.create_info(["a", "b", "c"], 250, "eeg"), verbose="error")
    assert_array_equal(ec.Recording(evoked).values, VALUES[0].T)


def test_edf_channels_are_never_resampled(tmp_path):
    fast, slow = (edfio.EdfSignal(TRIALS[::step, 0], 100 / step, label=f"by{step}") for step in (1, 10))
    edfio.Edf([fast, slow]).write(tmp_path / "a.edf")
    with pytest.raises(ValueError, match=r"10 Hz for by10; 100 Hz for by1.*nodes="):
        ec.read(tmp_path / "a.edf")
    recording = ec.read(tmp_path / "a.edf", nodes=["by10"])
    assert recording.step == (100, "ms") and recording.values[:, 0] == pytest.approx(
        TRIALS[::10, 0], abs=1e-3
    )


def test_edf_annotations_are_no_channel_of_another_rate(tmp_path):
    signals = [edfio.EdfSignal(TRIALS[:, node], 100, label=name) for node, name in enumerate("ab")]
    edfio.Edf(signals, annotations=[edfio.EdfAnnotation(0.5, None, "cue")]).write(tmp_path / "a.edf")
    assert ec.read(tmp_path / "a.edf").names == ("a", "b")
