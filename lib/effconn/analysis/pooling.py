"""Conditions and subjects, laid end to end so that one design serves them all."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from effconn._util.wording import listed
from effconn.data.columns import trial_and_age
from effconn.data.recording import Data, Recording
from effconn.data.when import chosen_samples
from effconn.inference.angles import turn_of

FEWEST_TRIALS = 5  # a convention: with fewer, a t test has little power, so blocks stand in for trials


class Pool:
    """Some named items end to end. The units are those items, or the trials of a lone one.

    If that has only a few trials, so many `blocks` of its usable samples take their place.
    """

    def __init__(self, items: dict[str, Data], when: Any, keep: Sequence[str] = (), blocks: int = 0) -> None:
        parts, slots, start = list[Recording](), [], 0
        for name, item in items.items():
            try:
                parts.append(part := Recording.of(item, keep=keep))
            except ValueError as error:
                raise ValueError(f"In {name}: {error}") from error
            if odd := sorted({*part.names} ^ {*parts[0].names}):
                raise ValueError(
                    f"{next(iter(items))} and {name} need the same nodes, but only one has {listed(odd)}."
                )
            # A mask follows the rows of each item as the user gave them.
            samples = len(part.values)
            slots.append(start + (np.arange(samples) if part is item or part.slots is None else part.slots))
            start += samples
        whole = Recording.of(parts)
        whole.slots = np.concatenate(slots)
        self.when: Any  # whether each sample may be a target
        self.recording, self.when = chosen_samples(
            items, whole, np.ones(start, bool) if when is None else when
        )
        self.kind, lengths = "trial", whole.lengths
        if len(parts) > 1:
            self.kind, lengths = "recording", tuple(len(part.values) for part in parts)
        #: The number of the unit that each sample is in.
        self.unit, self.units = trial_and_age(lengths)[0], len(lengths)
        if blocks and self.kind == "trial" and self.units < FEWEST_TRIALS:
            used = np.cumsum(self.when & ~np.isnan(self.recording.values).all(axis=1))
            self.unit = (used - 1).clip(0) * blocks // max(used[-1], 1)
            self.kind, self.units = "block", int(self.unit[-1]) + 1

    def hold(self, values: Any) -> None:
        """Give the continuous nodes these values. An angle keeps its own, or its seam would move."""
        whole = self.recording
        is_measured = [
            kind == "continuous" and not turn_of(series, whole.lengths)
            for kind, series in zip(whole.kinds, whole.values.T)
        ]
        self.recording = whole.with_values(
            np.where(is_measured, values, whole.values), whole.names, whole.symbols
        )


def pooled(subjects: Data, keep: Sequence[str], when: Any = None) -> Pool:
    """The subjects end to end, each at a mean of 0, with its steps from sample to sample at the typical size.

    A slow node's variance would be mostly chance, so that serves only a node that has no steps.
    """
    items = items_of(subjects, "subjects")
    pool = Pool(items, when, keep)
    if pool.units < 2 or [*items] == ["subjects[0]"]:
        raise ValueError(
            "A group needs at least 2 subjects. Give a list of their data, or use infer for one."
        )
    values = pd.DataFrame(pool.recording.values)
    steps = values.groupby(trial_and_age(pool.recording.lengths)[0]).diff()
    units = values.groupby(pool.unit)
    spreads = steps.groupby(pool.unit).std().fillna(units.std())
    # A node that is constant in one subject, such as a dead sensor, is a gap there.
    logs = np.log(spreads[spreads > 0])
    pool.hold((values - units.transform("mean")) * np.exp(logs.mean() - logs).to_numpy()[pool.unit])
    return pool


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
