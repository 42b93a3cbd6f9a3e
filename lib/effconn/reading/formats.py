"""Files that their own libraries open, as objects that `Recording` takes."""

import sys
import warnings
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from subprocess import list2cmdline
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from effconn.data.options import Options
from effconn.reading import edf, limits
from effconn.reading.tables.vocabulary import SURE_TIME, is_named

EEG = (".fif", ".fif.gz", ".edf", ".bdf", ".gdf", ".vhdr", ".set", ".cnt")
NETCDF = (".nc", ".nc4", ".nc3", ".cdf", ".netcdf")


def optional(what: str, *packages: str) -> ModuleType:
    """The first of these packages, all of which reading `what` needs."""
    if absent := [package for package in packages if find_spec(package) is None]:
        python = list2cmdline([sys.executable])
        names = " ".join(absent)
        raise limits.Refusal(f"Reading {what} needs {names}. Run: {python} -m pip install {names}")
    return import_module(packages[0])


def opened(path: Path, variable: str | None, options: Options) -> Any:
    """None for a file of another format."""
    suffix = path.suffix.lower()
    if path.name.lower().endswith(EEG) and options.bin_events is None:  # NEST saves spikes as text in .gdf.
        return _eeg(path, suffix, options.reserved)
    if suffix in NETCDF:
        return _netcdf(path, variable)
    if suffix == ".parquet":
        optional("parquet", "pyarrow")
        with limits.opening("parquet"):
            about = import_module("pyarrow.parquet").read_metadata(path)
            limits.check(about.num_rows * about.num_columns, "values")
            return pd.read_parquet(path)
    if suffix == ".dta":
        with limits.opening("Stata data"):  # Labels would turn ordered ratings into words.
            return pd.read_stata(path, convert_categoricals=False)
    return None


def _netcdf(path: Path, variable: str | None) -> Any:
    xarray = optional("netCDF", "xarray", "h5netcdf", "h5py")
    with limits.opening("netCDF"), xarray.open_dataset(path, decode_times=False) as data:
        if variable not in (None, *data):
            raise limits.Refusal(f"The variables are {list(data)}. Name one with variable=.")
        data = data.drop_vars(
            [name for name in data if variable not in (None, name) and not is_named(name, SURE_TIME)]
        )
        limits.check(sum(map(np.size, data.values())), "values")
        # "Months since" are no dates, nor are a model's days without cftime. As numbers they serve as well.
        with suppress(ValueError, ImportError), warnings.catch_warnings(action="ignore"):
            data = xarray.decode_cf(data)
        return data.load()


def _eeg(path: Path, suffix: str, wanted: set[str]) -> Any:
    mne = optional("EEG and MEG files", "mne")
    with limits.opening("EEG or MEG"), mne.use_log_level("error"), warnings.catch_warnings(action="ignore"):
        kind = mne.what(path) if suffix in (".fif", ".gz") else "raw"
        if kind == "evoked":
            return mne.read_evokeds(path)
        try:
            data = mne.read_epochs(path, preload=False) if kind == "epochs" else mne.io.read_raw(path)
        except TypeError:  # as MNE says that EEGLAB's file holds epochs
            data = mne.read_epochs_eeglab(path)
        if suffix in edf.SAMPLE_BYTES:
            if chosen := list(wanted.intersection(data.ch_names)):
                data = mne.io.read_raw(path, include=chosen)
            edf.check_one_rate(path, chosen, data.info["sfreq"])
        limits.check(len(getattr(data, "events", [0])) * len(data.times) * len(data.ch_names), "values")
        return data.load_data()
