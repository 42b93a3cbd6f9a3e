"""Plain arrays of numbers: which way time runs in them, and their trials end to end."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from effconn.data.columns import trial_and_age
from effconn.data.contents import Contents, check_same_nodes
from effconn.data.names import distinct, others
from effconn.data.options import Options

Place = Callable[[int], str]  # a row's number in words, such as "line 7"
ORDER = ("trial", "time", "node")
FEW_NODES = 10  # a convention: so few are not a time axis in disguise
WIDEST = 100  # a convention: nodes for each sample, past which no link could be found
CLEARLY = 0.3  # more correlation: three standard errors, 3 / √(10 · 10), at FEW_NODES nodes and as many rows


def is_plain(data: Any) -> bool:
    """Whether this is an array of numbers and nothing more, or a list of such tables."""
    if isinstance(data, list | tuple):
        return bool(data) and all(is_plain(item) and np.ndim(item) == 2 for item in data)
    return type(data) is np.ndarray and data.dtype.kind in "biuf"


def contents_of(data: Any, options: Options) -> Contents:
    """Every column is a node."""
    trials = trials_of(data, options.order)
    if not options.order:
        check_time_runs_down(max(trials, key=len), len(trials) * (getattr(data, "ndim", 0) == 3))
    check_same_nodes([range(trial.shape[1]) for trial in trials])
    values = np.concatenate(trials) if trials[1:] else trials[0]
    lengths = tuple(map(len, trials))
    contents = Contents(values, distinct(range(values.shape[1])), lengths).select(options.nodes)
    contents.values = own_copy(contents.values, contents.names, partial(row_in, lengths))
    return contents


def trials_of(data: Any, order: Sequence[str]) -> list[Any]:
    """Each trial as a (time, node) table, from a table or array with its axes in `order`, or a list."""
    if isinstance(data, list | tuple):
        inner = others(order, ["trial"])
        return [trial for item in data for trial in trials_of(item, order if item.ndim == 3 else inner)]
    data = data[:, None] if data.ndim == 1 else data
    if data.ndim not in (2, 3) or not data.size:
        raise ValueError(f"Data of shape {data.shape} has no samples by (time, node) or (trial, time, node).")
    usual = ORDER[-data.ndim :]
    if sorted(order := order or usual) != sorted(usual):
        raise ValueError(
            "axes must order 'time', 'node' and, for a 3-D array, 'trial'. "
            f"It is {order}, and the shape is {data.shape}."
        )
    if data.ndim == 2:
        return [data.T if order[0] == "node" else data]
    return list(data.transpose(*map(order.index, ORDER)))


def check_time_runs_down(trial: np.ndarray, count: int = 0, is_wary: bool = False) -> None:
    """Refuse a (time, node) table of over ten nodes, and fewer samples, that is more likely (node, time).

    Time is the axis along which neighbours are alike. But files and lists of vectors, of which we are wary,
    often have a node to a row, and many fields put time last in a 3-D array (of `count` trials). There, a
    last axis that is the longest must show that it isn't time.
    """
    rows, columns = trial.shape
    if (rows < 2 and not is_wary) or columns <= max(rows, FEW_NODES):
        return
    values = np.where(np.isfinite(trial), trial, 0.0)
    values -= values.mean(axis=0)
    values -= values.mean(axis=1, keepdims=True)
    excess = _autocorrelation(values.T) - abs(_autocorrelation(values))
    if (
        excess > CLEARLY
        or columns > WIDEST * rows
        or (excess > -CLEARLY and (is_wary or columns > count > 0))
    ):
        start = "trial," if count else ""
        raise ValueError(
            f"The data has {columns:,} nodes of {rows:,} samples each. Is it transposed? If time runs along "
            f"the last axis, give axes='{start}node,time'; if not, axes='{start}time,node'."
        )


def row_in(lengths: Sequence[int], row: int) -> str:
    """A row of trials laid end to end, in words."""
    trial, age = trial_and_age(lengths)
    return f"row {age[row]}" + f" of trial {trial[row]}" * (len(lengths) > 1)


def own_copy(values: np.ndarray, names: Sequence[str], place: Place) -> np.ndarray:
    """Finite floats, a node after another. R's NA is a signalling NaN, which any arithmetic makes quiet."""
    with np.errstate(invalid="ignore"):
        values = np.multiply(values, 1, dtype=float, order="F", casting="unsafe")
    if np.isinf(values).any():
        row, column = np.argwhere(np.isinf(values))[0]
        raise ValueError(
            f"Column {names[column]!r} is infinite at {place(row)}. "
            f"Correct it, or give missing=['{values[row, column]}'] if it is a gap."
        )
    return values


def _autocorrelation(centred: np.ndarray) -> float:
    """Of each row with the next: 1 - Σ(x(t) - x(t-1))² / 2Σx(t)², from the ratio of von Neumann (1941).

    Centring doesn't bias it, as it does the mean of x(t) x(t-1).
    """
    squares = np.sum(centred**2)
    return 1 - np.sum(np.diff(centred, axis=0) ** 2) / (2 * squares) if squares else 0.0
