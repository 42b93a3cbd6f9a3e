"""Conditions and subjects, laid end to end so that one design serves them all."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from effconn._util.wording import listed
from effconn.data.columns import trial_and_age
from effconn.data.names import mentioned
from effconn.data.recording import Data, Recording
from effconn.data.when import chosen_samples
from effconn.inference.angles import turn_of
from effconn.inference.settings import RunOptions
from effconn.linear.autoregression import autoregressions
from effconn.linear.blocks import less_means
from effconn.papers.study import Study

FEWEST_SHOCKS = 8  # to measure their size; with no more, the node's variance is used. A convention.
ROLES = ("sources", "targets", "forbid", "covariates", "when")
OPTIONS = (*ROLES, "estimator", "max_lag", "safeguards", "rng", "n_jobs", "cache")


class Pool(NamedTuple):
    recording: Recording
    item: np.ndarray  # for each sample, the number of the item that it came from
    when: np.ndarray | None

    @classmethod
    def of(cls, items: Sequence[Data], when: Any, labels: Sequence[str], keep: Sequence[str] = ()) -> "Pool":
        recordings = [_recording(item, label, keep) for item, label in zip(items, labels)]
        for other, label in zip(recordings, labels):
            if odd := sorted(set(other.names) ^ set(recordings[0].names)):
                raise ValueError(
                    f"{labels[0]} and {label} must have the same nodes, but only one has {listed(odd)}."
                )
        sizes = [len(recording.values) for recording in recordings]
        whole, item = Recording.of(recordings), np.repeat(np.arange(len(sizes)), sizes)
        # A mask follows the rows of each item as the user gave them.
        slots = [r.slots if r is not given else None for r, given in zip(recordings, items)]
        starts = np.cumsum(sizes) - sizes
        whole.slots = np.concatenate(
            [start + (np.arange(n) if own is None else own) for start, n, own in zip(starts, sizes, slots)]
        )
        whole, mask = chosen_samples(items, whole, when)
        return cls(whole, item, mask)

    def rescaled(self) -> "Pool":
        """Each item at a mean of 0, with its shocks at the items' typical size.

        The shocks are what a node's own past leaves. A slow node's variance would be mostly chance.
        """
        series, trial, spreads = self.recording.values.T, trial_and_age(self.recording.lengths)[0], []
        for rows in np.split(np.arange(len(trial)), np.bincount(self.item).cumsum()[:-1]):
            memory = autoregressions(series[:, rows], np.unique_counts(trial[rows]).counts.tolist(), 2)
            variance = np.where(memory.samples[:, 2] > FEWEST_SHOCKS, *memory.variance.T[[2, 0]])
            # A node that is constant in one item, such as a dead sensor, is a gap there.
            spreads.append(np.where(variance > 0, np.sqrt(variance), np.nan))
        typical = np.exp(pd.DataFrame(np.log(spreads)).mean().to_numpy())
        return self.holding(less_means(series, self.item).T / np.array(spreads)[self.item] * typical)

    def holding(self, values: np.ndarray) -> "Pool":
        """With these values for the continuous nodes. An angle keeps its own, or its seam would move."""
        whole = self.recording
        is_measured = [
            kind == "continuous" and not turn_of(series, whole.lengths)
            for kind, series in zip(whole.kinds, whole.values.T)
        ]
        values = np.where(is_measured, values, whole.values)
        return self._replace(recording=whole.with_values(values, whole.names, whole.symbols))


def pooled(subjects: Data, keep: Sequence[str], when: Any = None) -> Pool:
    """The subjects end to end, on one scale."""
    items = items_of(subjects)
    if len(items) == 1 and items[0] is subjects:
        whole = Pool.of(items, when, ["subjects"], keep)
        items, when = whole.recording.apart(), whole.when
    if len(items) < 2:
        raise ValueError(
            f"A group needs at least 2 subjects, not {len(items)}. Give a list with each one's data, or use "
            "infer for one."
        )
    return Pool.of(items, when, [f"subject {k}" for k in range(len(items))], keep).rescaled()


def items_of(data: Data) -> list[Data]:
    """The trials or subjects in a list, a dict or an array's first axis; or else the one recording."""
    if isinstance(data, dict) and not any(map(_is_flat, data.values())):
        data = list(data.values())  # and not the columns of one table
    if isinstance(data, list | tuple):
        first = data[0] if len(data) else np.empty((0, 0))
        return [data] if _is_flat(first) else list(data)
    return list(data) if isinstance(data, np.ndarray) and data.ndim > 2 else [data]


def named_in(options: dict[str, Any]) -> list[str]:
    """The columns that the options of `infer` name, which are nodes whatever they look like."""
    return mentioned(*map(options.get, ROLES))


def asked(data: Data, options: dict[str, Any], fdr: float, band: Any) -> tuple[Study, RunOptions]:
    """The `options` of `infer`, checked. A band is of a linear model, so it has no products."""
    if unknown := [name for name in options if name not in OPTIONS]:
        raise TypeError(f"There is no option {unknown[0]!r}. The options are {', '.join(OPTIONS)}.")
    rest = options.copy()
    roles = {name: rest.pop(name) for name in ROLES if name in options}
    if band is not None and rest.get("estimator", "auto") == "auto":
        rest["estimator"] = "gaussian"
    return Study(data, **roles), RunOptions(fdr=fdr, **rest).checked()


def roles_in(settings: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """The sources, targets and forbidden pairs of these settings, among these nodes."""
    roles = {end: [name for name in settings.get(end, names) if name in names] for end in ROLES[:2]}
    return roles | {"forbid": [pair for pair in settings.get("forbid", ()) if {*pair} <= {*names}]}


def _is_flat(values: Any) -> bool:
    """Whether this is a number, a row or a column, and so only a part of a table."""
    if isinstance(values, list | tuple):
        return len(values) > 0 and np.isscalar(values[0])
    return np.isscalar(values) or getattr(values, "ndim", 2) < 2


def _recording(item: Data, label: str, keep: Sequence[str]) -> Recording:
    try:
        return Recording.of(item, keep=keep)
    except ValueError as error:
        raise ValueError(f"In {label}: {error}") from error
