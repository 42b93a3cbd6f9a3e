"""What a method finds for one target, and the figures that every method gives with it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from effconn.data.columns import Columns
from effconn.estimators import Model
from effconn.estimators.protocol import Effects
from effconn.search import Step


class Link(NamedTuple):
    """A source at a lag in samples, and the evidence for it."""

    source: int
    lag: int
    bits: float
    samples: int
    sign: float
    p: float = np.nan
    q: float = np.nan


class Doubt(NamedTuple):
    """A link that would have been reported, the names of the rivals that it lost to, and why in words."""

    link: Link
    rival: str
    reason: str


class Decomposition(NamedTuple):
    """Equation 9 of Lizier and Rubinov (2012), in bits: entropy = storage + transfer + left."""

    entropy: float
    storage: float
    transfer: float
    left: float


@dataclass
class Finding:
    """What a method found for one target. `scores` has an entry for each node, NaN if untested."""

    target: int
    scores: np.ndarray
    links: list[Link] = field(default_factory=list)
    decomposition: tuple[float, float, float, float] | None = None
    trace: list[Step] = field(default_factory=list)  # with each group as (node, lag) pairs
    doubts: list[Doubt] = field(default_factory=list)
    effects: Effects | None = None  # of each node


def bits_of(model: Model, target: int, group: list[int], conditions: list[int]) -> float:
    return model.given(target, conditions).bits(np.array([group]))[0][0] if group else 0.0


def decomposition(model: Model, target: int, stored: list[int], sources: list[int]) -> Decomposition:
    """With the storage in the `stored` columns, and the transfer from `sources`."""
    # All three estimates use the same rows: those on which none of these columns has a gap.
    transfer, informed = bits_of(model, target, sources, stored), model.given(target, stored + sources)
    storage = max(bits_of(model, target, stored + sources, []) - transfer, 0.0)
    left = informed.entropy() if hasattr(informed, "entropy") else np.nan
    return Decomposition(storage + transfer + left, storage, transfer, left)


def effects_on(
    model: Model, columns: Columns, target: int, past: list[int], selected: list[int], lags: int
) -> Effects:
    """Each node's, given the others' `selected` columns: of its own, or else of its first `lags`."""
    effects = Effects.unknown(columns.nodes)
    round_: Any = model.given(target, past + selected)
    if not hasattr(round_, "effect"):
        return effects
    others = np.setdiff1d(range(columns.nodes), [*map(columns.node, past + selected)])
    effects.put(others, *round_.effect(columns.lags(others, 1, lags).reshape(-1, lags)))
    for node in {*map(columns.node, selected)}:
        own = [column for column in selected if columns.node(column) == node]
        round_ = model.given(target, past + [column for column in selected if column not in own])
        effects.put([node], *round_.effect(np.array([own])))
    return effects


def measured(round_: Any, column: int) -> tuple[float, int, float]:
    """A column's bits, samples and sign in this Round."""
    (bits,), (samples,) = round_.bits(group := np.array([[column]]))
    return bits, samples, round_.sign(group)[0] if hasattr(round_, "sign") else np.nan
