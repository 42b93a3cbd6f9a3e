"""Conditions and subjects, laid end to end so that one design serves them all."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from effconn._util.wording import listed
from effconn.data.columns import trial_and_age
from effconn.data.recording import Data, Recording
from effconn.data.when import chosen_samples
from effconn.inference.angles import turn_of

FEWEST_TRIALS = 5  # a convention: with fewer, a t test has little power, so blocks stand in for trials


class Pool(NamedTuple):
    recording: Recording
    unit: np.ndarray  # for each sample, the number of the subject, trial or block that it is in
    when: Any  # whether each sample may be a target
    kind: str  # what the units are

    @classmethod
    def of(cls, items: dict[str, Data], when: Any, keep: Sequence[str] = ()) -> "Pool":
        """The units are these named items, or the trials of a lone one."""
        parts, slots, start = list[Recording](), [], 0
        for name, item in items.items():
            try:
                parts.append(part := Recording.of(item, keep=keep))
            except ValueError as error:
                raise ValueError(f"In {name}: {error}") from error
            if odd := sorted(set(part.names) ^ set(parts[0].names)):
                raise ValueError(
                    f"{next(iter(items))} and {name} need the same nodes, but only one has {listed(odd)}."
                )
            # A mask follows the rows of each item as the user gave them.
            slots.append(
                start + (np.arange(len(part.values)) if part is item or part.slots is None else part.slots)
            )
            start += len(part.values)
        whole = Recording.of(parts)
        whole.slots = np.concatenate(slots)
        whole, mask = chosen_samples(items, whole, np.ones(start, bool) if when is None else when)
        if len(parts) == 1:
            return cls(whole, trial_and_age(whole.lengths)[0], mask, "trial")
        return cls(whole, trial_and_age([len(part.values) for part in parts])[0], mask, "recording")

    @property
    def units(self) -> int:
        return int(self.unit.max()) + 1

    def at_least_blocks(self, blocks: int) -> "Pool":
        """If its units are only a few trials: with so many runs of its usable samples in their place."""
        if self.kind != "trial" or self.units >= FEWEST_TRIALS:
            return self
        used = np.cumsum(self.when & ~np.isnan(self.recording.values).all(axis=1))
        return self._replace(unit=(used - 1).clip(0) * blocks // max(used[-1], 1), kind="block")

    def rescaled(self) -> "Pool":
        """Each unit at a mean of 0, with its steps from sample to sample at the units' typical size.

        A slow node's variance would be mostly chance, so that serves only a node that has no steps.
        """
        values = pd.DataFrame(self.recording.values)
        steps = values.groupby(trial_and_age(self.recording.lengths)[0]).diff()
        units = values.groupby(self.unit)
        spreads = steps.groupby(self.unit).std().fillna(units.std())
        # A node that is constant in one unit, such as a dead sensor, is a gap there.
        logs = np.log(spreads[spreads > 0])
        return self.holding(
            (values - units.transform("mean")) * np.exp(logs.mean() - logs).to_numpy()[self.unit]
        )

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
    items = items_of(subjects, "subjects")
    pool = Pool.of(items, when, keep)
    if pool.units < 2 or [*items] == ["subjects[0]"]:
        raise ValueError(
            "A group needs at least 2 subjects. Give a list of their data, or use infer for one."
        )
    return pool.rescaled()


def items_of(data: Data, name: str) -> dict[str, Data]:
    """The trials or subjects in a list, a dict or an array's first axis, or else the one recording; named."""
    items = list(data.values()) if isinstance(data, dict) else data
    if isinstance(items, list | tuple) or (isinstance(items, np.ndarray) and items.ndim > 2):
        if not len(items):
            raise ValueError(f"{name} is empty. Give a recording, or a list of trials or subjects.")
        if not _is_flat(items[0]):
            return {f"{name}[{number}]": item for number, item in enumerate(items)}
    return {name: data}


def _is_flat(values: Any) -> bool:
    """Whether this is a number, a row or a column, and so only a part of a table."""
    if isinstance(values, list | tuple):
        return any(map(np.isscalar, values[:1]))
    return np.isscalar(values) or getattr(values, "ndim", 2) < 2
