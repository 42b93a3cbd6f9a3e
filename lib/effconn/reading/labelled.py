"""xarray's objects, by the names and coordinates of their dimensions and by the CF conventions."""

from itertools import product
from typing import Any

import pandas as pd

from effconn._util.wording import listed
from effconn.data.contents import Contents
from effconn.data.names import Names, as_names, others
from effconn.data.options import Options
from effconn.reading.tables import decide
from effconn.reading.tables.draft import draft_of
from effconn.reading.tables.vocabulary import SURE_TIME, SURE_TRIAL, is_named

TIMES = f"{SURE_TIME}|t|timepoints|valid time"
REPEATS = (
    f"{SURE_TRIAL}|trials|subjects|number"
    "|(epoch|run|member|reali[sz]ation|ens|ensemble|repeat)s?( id| member)?"
)
DESCRIBING = ("bounds", "ancillary_variables")  # attributes that name variables which describe another
BOUNDS = r".*\b(bnds|bounds)\b.*"
GRID = "lat|latitude|lon|longitude|x|y|z|level|depth"


def contents_of(data: Any, options: Options) -> Contents:
    """A node is a variable of a Dataset, at each place along the dimensions other than time and trial."""
    if not hasattr(data, "coords"):
        raise ValueError(f"Of xarray's objects, give a DataArray or a Dataset, not a {type(data).__name__}.")
    known = [data[name] for name in getattr(data, "variables", data.coords)]
    arrays = [data]
    if hasattr(data, "data_vars"):  # Times, bounds, projections and quality flags are variables too.
        about = " ".join(own.attrs.get(key, "") for own in known for key in DESCRIBING).split()
        arrays = [
            own
            for own in map(data.get, others(data, about))
            if own.ndim and own.dtype.kind != "M" and not is_named(own.name, SURE_TIME, BOUNDS)
        ]
    # Dates come before numbers, and an index before another coordinate.
    clocks = sorted(
        filter(_is_time, known), key=lambda own: (own.dtype.kind not in "mMO", own.name not in own.dims)
    )
    dims = {dim: data[dim] for array in arrays for dim in array.dims}
    *trials, time = rows = _rows(dims, clocks, options.order)
    series = []
    notes = []
    for array in arrays:
        if set(rows) <= set(array.dims):
            series.append(_columns(array, rows, len(arrays) > 1))
        else:
            notes.append(f"Left out {array.name!r}: no series in each trial.")

    # Coordinates that are no index may still hold the times, or label trials.
    clock = next((own for own in clocks if {time} <= {*own.dims} <= {*rows}), dims[time])
    labels = [own for own in data.coords.values() if own.dims == (time,) and _is_called(own, REPEATS)]
    unit = clock.attrs.get("units", "").partition(" ")[0]
    name = f"time ({unit})" if unit else clock.name if is_named(clock.name, SURE_TIME) else "time"
    levels = [dims[dim] for dim in trials] + labels + [clock.rename(name)]
    sizes = {dim: dims[dim].size for dim in rows}
    index = [pd.Index(own.variable.set_dims(sizes).values.ravel(), name=own.name) for own in levels]
    frame = pd.concat(series, axis=1).set_index(index)
    return decide(draft_of([frame], options._replace(axes="time,node", keep=list(frame)), *notes))


def _rows(dims: dict[Any, Any], clocks: list[Any], order: Names) -> list[Any]:
    """The dimensions of trials, and then that of time. One of any name is time if only it carries times."""
    timed = [dim for dim in dims if _is_time(dims[dim]) or is_named(dim, "samples?")] or [
        own.dims[-1] for own in clocks[:1]
    ]
    roles = order or [
        "time" if d in timed else "trial" if _is_called(dims[d], REPEATS) else "node" for d in dims
    ]
    rows = [dim for wanted in ("trial", "time") for dim, role in zip(dims, roles) if role == wanted]
    unclear = [dim for dim in others(dims, rows) if dims[dim].size > 1 and not is_named(dim, GRID)]
    is_sound = roles.count("time") == 1 and len(rows) + roles.count("node") == len(roles) == len(dims)
    if not is_sound or (len(unclear) > 1 and not order):
        raise ValueError(
            f"The dimensions are {listed(as_names(dims))}. Say of each, in that order, whether it is time, "
            "trial or node, as axes='trial,time,node' does for three."
        )
    return rows


def _columns(array: Any, rows: list[Any], is_one_of_several: bool) -> pd.DataFrame:
    across = others(array.dims, rows)
    prefix = [[str(array.name)]] * (is_one_of_several or not across)
    names = [" ".join(parts) for parts in product(*prefix, *(_places(array, dim) for dim in across))]
    return pd.DataFrame(array.transpose(*rows, *across).values.reshape(-1, len(names)), columns=names)


def _places(array: Any, dim: Any) -> Any:
    """A dimension's index, or else its coordinate of names, or else numbers."""
    for own in array.coords.values():
        if (
            dim not in array.coords
            and own.dims == (dim,)
            and own.dtype.kind in "OSU"
            and own.to_index().is_unique
        ):
            return own.values.astype(str)
    return array[dim].values.astype(str)


def _is_called(array: Any, pattern: str) -> bool:
    return is_named(array.name, pattern) or is_named(array.attrs.get("standard_name"), pattern)


def _is_time(array: Any) -> bool:
    is_marked = array.dtype.kind in "mM" or array.attrs.get("axis") == "T" or _is_called(array, TIMES)
    return is_marked and array.ndim > 0
