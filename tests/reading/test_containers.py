"""MNE's and xarray's objects, and their files, bring their own names, rate and axes."""

import dask.array
import edfio
import mne
import neo
import numpy as np
import pandas as pd
import pytest
import quantities as pq
import xarray as xr
from numpy.testing import assert_array_equal
from scipy import sparse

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


def continuous(samples=600):
    values = np.random.default_rng(1).normal(size=(2, samples))
    return mne.io.RawArray(values, mne.create_info(["a", "b"], 100, "eeg"), verbose="error")


@pytest.mark.parametrize("change", ["none", "baseline", "decimate", "shuffle", "saved"])
def test_a_sample_that_epochs_share_counts_once(tmp_path, change):
    epochs = mne.make_fixed_length_epochs(continuous(), 2, overlap=1.5, preload=True, verbose="error")
    with mne.use_log_level("error"):
        if change == "baseline":
            epochs.apply_baseline((0, 0.2))
        elif change == "decimate":
            epochs.decimate(2)
        elif change == "shuffle":
            epochs = epochs[[3, 0, 8, 1, 7, 2, 6, 4, 5]]
        elif change == "saved":
            epochs.save(tmp_path / "a-epo.fif", fmt="double")
            epochs = tmp_path / "a-epo.fif"
    recording = ec.read(epochs)
    kept = recording.to_frame().a.dropna()
    assert len(recording.lengths) == 9 and len(kept) == (300 if change == "decimate" else 600)
    assert "overlap" in repr(recording)
    if change in ("none", "saved"):
        assert_array_equal(kept, continuous().get_data()[0])


def test_epochs_that_only_touch_lose_nothing():
    epochs = mne.make_fixed_length_epochs(continuous(), 2, preload=True, verbose="error")
    assert_array_equal(ec.Recording(epochs).values, continuous().get_data().T)


def test_epochs_that_are_not_loaded_yet_drop_their_bad_ones():
    data = continuous().set_annotations(mne.Annotations([2.5], [0.1], ["BAD_blink"]))
    assert ec.Recording(mne.make_fixed_length_epochs(data, 2, verbose="error")).lengths == (200, 200)


def test_joined_raws_are_trials():
    assert ec.Recording(mne.concatenate_raws([continuous(), continuous(250)])).lengths == (600, 250)


@pytest.mark.parametrize("kind", ["chpi", "syst", "ias", "exci", "ref_meg", "stim"])
def test_housekeeping_is_a_node_only_by_name(kind):
    data = mne.EvokedArray(
        VALUES[0], mne.create_info(["a", "b", "c"], 250, ["mag", kind, "eog"]), verbose="error"
    )
    assert ec.Recording(data).names == ("a", "c")
    assert ec.Recording(data, nodes=["b"]).names == ("b",)


def test_a_montage_gives_places_on_the_head():
    info = mne.create_info(["Fz", "C3", "C4"], 250, "eeg").set_montage("easycap-M1")
    data = mne.EpochsArray(VALUES, info, verbose="error")
    for recording in (ec.Recording(data), ec.Recording([data, data]), ec.Recording(data).select(["Fz"])):
        front, left, right = recording.scalp.values()
        assert front[1] > 0.3 and left[0] < -0.3 and right[0] > 0.3
    assert not ec.Recording(continuous()).scalp


def test_a_spectrum_is_no_recording():
    with pytest.raises(ValueError, match="not a Spectrum"):
        ec.Recording(continuous().compute_psd(verbose="error"))


def test_brainvision_resumes_at_each_new_segment(tmp_path):
    TRIALS[:, :2].astype("<f4").tofile(tmp_path / "rest.eeg")
    (tmp_path / "rest.vmrk").write_text(
        "Brain Vision Data Exchange Marker File, Version 1.0\n[Marker Infos]\n"
        "Mk1=New Segment,,1,1,0\nMk2=Stimulus,S  1,31,1,0\nMk3=New Segment,,71,1,0\n"
    )
    (tmp_path / "rest.vhdr").write_text(
        "Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\nDataFile=rest.eeg\n"
        "MarkerFile=rest.vmrk\nDataFormat=BINARY\nDataOrientation=MULTIPLEXED\nNumberOfChannels=2\n"
        "SamplingInterval=4000\n[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n"
        "[Channel Infos]\nCh1=Fz,,1,uV\nCh2=Cz,,1,uV\n"
    )
    assert ec.read(tmp_path / "rest.vhdr").lengths == (70, 130)


@pytest.mark.parametrize(("last_onset", "lengths"), [(b"+3", (200,)), (b"+7", (150, 50))])
def test_discontinuous_edf_resumes_only_where_it_pauses(tmp_path, last_onset, lengths):
    path = tmp_path / "a.edf"
    edfio.Edf([edfio.EdfSignal(TRIALS[:, 0], 50, label="a")], annotations=[]).write(path)
    path.write_bytes(path.read_bytes().replace(b"EDF+C", b"EDF+D").replace(b"+3\x14", last_onset + b"\x14"))
    assert ec.read(path).lengths == ec.Recording(mne.io.read_raw(path, verbose="error")).lengths == lengths


@pytest.mark.parametrize("dimension", ["sample", "obs", "row"])
@pytest.mark.parametrize("role", ["coordinate", "variable"])
@pytest.mark.parametrize("times", [DAYS, np.arange(50) / 4])
def test_times_that_are_not_the_index_order_the_samples(dimension, role, times):
    data = xr.Dataset(
        {"a": (dimension, VALUES[0, 0]), "b": (dimension, VALUES[0, 1]), "time": (dimension, times)}
    )
    data = data.set_coords("time") if role == "coordinate" else data
    recording = ec.Recording(data.drop_isel({dimension: 7}).isel({dimension: slice(None, None, -1)}))
    assert_array_equal(recording.values, np.where(np.arange(50)[:, None] == 7, np.nan, VALUES[0, :2].T))


@pytest.mark.parametrize("dimension", ["member", "member_id", "number", "realization", "ens"])
def test_members_of_an_ensemble_are_trials(dimension):
    data = xr.DataArray(VALUES, {"node": list("abc"), "time": DAYS}, (dimension, "node", "time"))
    recording = ec.Recording(data.to_dataset("node"))
    assert (recording.names, recording.lengths) == (("a", "b", "c"), (50,) * 4)
    assert_array_equal(recording.values, TRIALS)


def test_trials_that_were_stacked_with_time_come_apart():
    data = xr.DataArray(VALUES, {"trial": range(4), "time": DAYS}, ("trial", "node", "time"))
    recording = ec.Recording(data.stack(row=["time", "trial"]))
    assert recording.lengths == (50,) * 4
    assert_array_equal(recording.values, TRIALS)


def test_what_describes_a_series_is_no_node():
    data = xr.Dataset(
        {
            "flow": (("station", "time"), VALUES[0], {"ancillary_variables": "error"}),
            "error": (("station", "time"), VALUES[1]),
            "spans": (("time", "end"), np.c_[0:50, 1:51]),
            "crs": 0,
        },
        {"time": ("time", np.arange(50), {"units": "hours since 2000-01-01", "bounds": "spans"})},
    ).assign_coords(river=("station", ["Inn", "Isar", "Lech"]))
    recording = ec.Recording(data)
    assert (recording.names, recording.step) == (("Inn", "Isar", "Lech"), (1, "hour"))


@pytest.mark.parametrize("calendar", ["noleap", "360_day", "all_leap"])
@pytest.mark.parametrize(
    ("frequency", "step"), [("6h", (6, "hour")), ("D", (1, "day")), ("MS", (1, "month"))]
)
def test_a_climate_models_calendar_is_regular(tmp_path, calendar, frequency, step):
    times = xr.date_range("2000-02-20", periods=50, freq=frequency, calendar=calendar, use_cftime=True)
    data = xr.Dataset({"tas": ("time", VALUES[0, 0])}, {"time": times})
    data.to_netcdf(tmp_path / "a.nc4", engine="h5netcdf")
    for recording in (ec.Recording(data.isel(time=slice(None, None, -1))), ec.read(tmp_path / "a.nc4")):
        assert recording.step == step
        assert_array_equal(recording.values[:, 0], VALUES[0, 0])


def test_neos_signal_brings_its_names_and_rate():
    signal = neo.AnalogSignal(
        TRIALS, "mV", sampling_rate=2 * pq.kHz, array_annotations={"channel_names": list("abc")}
    )
    recording = ec.Recording([signal[:50], signal[50:]])
    assert (recording.names, recording.lengths, recording.step) == (("a", "b", "c"), (50, 150), (500, "µs"))
    assert_array_equal(recording.values, TRIALS)


def test_times_of_events_keep_the_unit_that_they_carry():
    mixed = ec.bin_events({"a": [1, 5] * pq.ms, "b": [0.0025, 0.003] * pq.s}, step="2ms")
    assert mixed.values.T.tolist() == [[1, 0, 1], [0, 2, 0]] and mixed.step == (2, "ms")
    trains = [
        neo.SpikeTrain([3, 7] * pq.ms, t_stop=12 * pq.ms, name="a"),
        neo.SpikeTrain([0.0045] * pq.s, t_stop=0.012 * pq.s, name="b"),
    ]
    recording = ec.bin_events(trains, step=0.002 * pq.s)
    assert recording.names == ("a", "b")
    assert recording.values.T.tolist() == [[0, 1, 0, 1, 0, 0], [0, 0, 1, 0, 0, 0]]
    for data in (trains, trains[0], [trains[0], trains[0]]):
        with pytest.raises(ValueError, match="bin_events"):
            ec.Recording(data)


def test_an_unknown_object_is_not_flattened():
    class Series:
        def __array__(self, dtype=None, copy=None):
            return TRIALS

    for data in (Series(), [Series(), Series()]):
        with pytest.raises(ValueError, match="type Series is not read"):
            ec.Recording(data)
    with pytest.raises(ValueError, match="not a Variable"):
        ec.Recording(xr.Variable(["time", "node"], TRIALS))
    with pytest.raises(ValueError, match="type DataArray is not read"):
        ec.Recording({"a": xr.DataArray(VALUES[0, 0], {"time": DAYS[::-1]})})
    for bare in (TRIALS * pq.mV, dask.array.from_array(TRIALS), sparse.csr_array(TRIALS)):
        assert_array_equal(ec.Recording(bare).values, TRIALS)
