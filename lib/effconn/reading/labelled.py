"""xarray's objects, by the names and coordinates of their dimensions and by the CF conventions."""

from itertools import product
from typing import Any

import pandas as pd

from effconn._util.wording import listed
from effconn.data.contents import Contents
from effconn.data.options import Options
from effconn.reading.tables import decide
from effconn.reading.tables.draft import draft_of
from effconn.reading.tables.vocabulary import SURE_TIME, SURE_TRIAL, is_named, mentions

TIMES = f"{SURE_TIME}|t|timepoints|valid time"
REPEATS = f"{SURE_TRIAL}|trials|subjects|(epoch|run|member|reali[sz]ation|ens|ensemble|repeat)s?( id| member)?|number"
GRID = "lat|latitude|lon|longitude|x|y|z|level|depth"


def contents_of(data: Any, options: Options) -> Contents:
    """A node is a variable of a Dataset, at each place along the dimensions other than time and trial."""
    arrays = _series_in(data) if hasattr(data, "data_vars") else [data]
    dims = list(dict.fromkeys(dim for array in arrays for dim in array.dims))
    known = [data[name] for name in getattr(data, "variables", data.coords)]
    clocks = sorted((own for own in known if own.ndim and _is_time(own)), key=_rank_as_clock)
    # A dimension of any name is time if only it carries times.
    timed = [dim for dim in dims if _is_time(data[dim]) or is_named(dim, "samples?")]
    timed = timed or [own.dims[-1] for own in clocks[:1]]
    guessed = [
        "time" if dim in timed else "trial" if _is_called(data[dim], REPEATS) else "node" for dim in dims
    ]
    roles = options.order or guessed
    time, trials, nodes = (
        [d for d, r in zip(dims, roles) if r == role] for role in ("time", "trial", "node")
    )
    unclear = [dim for dim in nodes if data.sizes[dim] > 1 and not is_named(dim, GRID)]
    if (
        len(time) != 1
        or not len(time + trials + nodes) == len(roles) == len(dims)
        or (unclear[1:] and not options.order)
    ):
        example = ",".join((["trial"] * (len(dims) > 2) + ["time"] + ["node"] * len(dims))[: len(dims)])
        raise ValueError(
            f"The dimensions are {listed(list(map(str, dims)))}. Say of each, in that order, whether it is "
            f"time, trial or node, as in axes={example!r}."
        )
    rows = trials + time
    series = [array for array in arrays if {*rows} <= {*array.dims}]
    frame = pd.concat([_columns(array, rows, len(arrays) > 1) for array in series], axis=1)

    # Coordinates that are no index may still hold the times, or label trials.
    clock = next((own for own in clocks if {*time} <= {*own.dims} <= {*rows}), data[time[0]])
    labels = [
        own
        for own in known
        if own.dims == tuple(time) and _is_called(own, REPEATS) and own.name in data.coords
    ]
    levels = {str(own.name): own for own in [*(data[dim] for dim in trials), *labels]}
    unit = clock.attrs.get("units", "").partition(" ")[0]
    levels[f"time ({unit})" if unit else str(clock.name) if is_named(clock.name, SURE_TIME) else "time"] = (
        clock
    )
    sizes = {dim: data.sizes[dim] for dim in rows}
    frame.index = pd.MultiIndex.from_arrays(
        [own.variable.set_dims(sizes).values.ravel() for own in levels.values()], names=list(levels)
    )
    static = [repr(array.name) for array in arrays if not {*rows} <= {*array.dims}]
    notes = [f"Left out {listed(static)}: no series in each trial."] * bool(static)
    return decide(draft_of([frame], options._replace(axes="time,node", keep=list(frame)), *notes))


def _series_in(dataset: Any) -> list[Any]:
    """Times, bounds, projections and quality flags are stored as variables too."""
    about = [
        own.attrs.get(key, "")
        for own in dataset.variables.values()
        for key in ("bounds", "ancillary_variables")
    ]
    others = " ".join(about).split()
    arrays = [
        own
        for name, own in dataset.data_vars.items()
        if name not in others and not mentions(name, "bnds|bounds")
    ]
    return [own for own in arrays if own.ndim and own.dtype.kind != "M" and not is_named(own.name, SURE_TIME)]


def _columns(array: Any, rows: list[Any], is_one_of_several: bool) -> pd.DataFrame:
    across = [dim for dim in array.dims if dim not in rows]
    prefix = [[array.name]] * (is_one_of_several or not across)
    names = [
        " ".join(map(str, parts)) for parts in product(*prefix, *(_places(array, dim) for dim in across))
    ]
    return pd.DataFrame(array.transpose(*rows, *across).values.reshape(-1, len(names)), columns=names)


def _places(array: Any, dim: Any) -> Any:
    """A dimension's index, or else its coordinate of names, or else numbers."""
    named = [own for own in array.coords.values() if own.dims == (dim,) and own.dtype.kind in "OSU"]
    places = next(
        (own for own in named if dim not in array.coords and own.to_index().is_unique), array[dim]
    ).values
    return places.astype(str) if places.dtype.kind == "S" else places


def _is_called(array: Any, pattern: str) -> bool:
    return any(is_named(name, pattern) for name in (array.name, array.attrs.get("standard_name")))


def _is_time(array: Any) -> bool:
    return array.dtype.kind in "mM" or array.attrs.get("axis") == "T" or _is_called(array, TIMES)


def _rank_as_clock(array: Any) -> tuple[bool, bool]:
    """Dates come before numbers, and an index before another coordinate."""
    return array.dtype.kind not in "mMO", array.name not in array.dims
