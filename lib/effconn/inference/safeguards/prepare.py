"""From a recording to the series that the search should see."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from effconn.data.recording import Recording
from effconn.inference.safeguards.background import (
    SHORT_RECORD,
    Memory,
    autoregressions,
    own_orders,
    own_reach,
    persistence,
)
from effconn.inference.safeguards.clock import Clock

WILD = 6  # robust standard deviations
NOISE_FLOOR = 0.03
CLOCK_BINS = 4
MOSTLY_GONE = 0.2
WANDERING = 12  # a random walk seems to forget its past at most this often, for each number fitted to it


class Prepared(NamedTuple):
    """`series` is (node, time): the recording's nodes, then a node for each entry of `clock_nodes`."""

    series: np.ndarray
    own_orders: np.ndarray  # how many of its own lags a linear model of each node needs
    clock_nodes: dict[int, int]  # for a counted node that follows the clock: the node of its binned rate
    free_share: float  # the share of the degrees of freedom that removing the clock has left
    centred_trials: bool  # whether each trial lost its own mean
    wandering: frozenset[int]  # the nodes that are over-smooth, or whose memory is long for the record
    acted: dict[str, list[int]]
    repeating: list[int]  # the nodes that are mostly, but not wholly, a cycle or an evoked response


def prepare(
    recording: Recording, rng: np.random.Generator, *, counted: np.ndarray | None = None, covariates: int = 0
) -> Prepared:
    """Tame wild values, remove functions of the clock, and put a noise floor under over-smooth nodes.

    Nodes that are `counted` as states cannot be subtracted from. They stay as they are, and those that
    follow the clock get a condition instead. The last nodes may be `covariates`, which must stay exact.
    """
    raw, lengths = recording.values.T, recording.lengths
    counted = np.zeros(len(raw), bool) if counted is None else counted
    is_node = np.arange(len(raw)) < len(raw) - covariates
    series, acted = tame(raw, ~counted, is_node)
    series -= _mean(series)
    scale = np.sqrt(_mean(series**2))
    series /= scale
    clock = Clock(series, lengths)
    rest = clock.series
    # What is left of a node that is nothing but clock is rounding error.
    spent = clock.memory.variance[:, 0] < 1e-9
    rest[spent] *= 0
    memory = clock.memory
    orders = np.where(spent, 1, np.minimum(own_orders(memory), own_reach(lengths)))

    floor, is_too_smooth = _noise_floor(memory, orders)
    if (smooth := is_too_smooth & ~counted & ~spent & is_node).any():
        rest[smooth] += np.sqrt(floor[smooth, None]) * rng.standard_normal(rest[smooth].shape)
        orders[smooth] = own_orders(autoregressions(rest[smooth], lengths, own_reach(lengths)))

    # A state that changes a few times is all level shifts, and conditioning on those would hide the changes.
    timed = sorted({n for nodes in clock.found.values() for n in nodes if counted[n] and not spent[n]})
    rates = [_binned(series[node] - rest[node]) for node in timed]
    rest *= scale
    rest[counted] = raw[counted]
    acted |= clock.found | {
        "noise floor": np.flatnonzero(smooth).tolist(),
        "nothing but clock": np.flatnonzero(spent & ~counted).tolist(),
    }
    slow = persistence(memory)
    times_forgotten = memory.samples[:, 0] * (1 - slow)
    wandering = (slow > 0.8) & (times_forgotten < WANDERING * (3 + len(clock.basis)))
    return Prepared(
        series=np.vstack([rest, *rates]) if rates else rest,
        own_orders=orders,
        clock_nodes={node: len(raw) + i for i, node in enumerate(timed)},
        free_share=1.0 if counted.all() else 1 - clock.fitted / raw.shape[1],
        centred_trials=len(lengths) > 1 and bool(clock.found.keys() & {"trial baselines", "trend"}),
        wandering=frozenset(np.flatnonzero(smooth | wandering).tolist()),
        acted={name: nodes for name, nodes in acted.items() if nodes},
        repeating=np.flatnonzero((clock.unrepeated < MOSTLY_GONE) & ~spent & is_node).tolist(),
    )


def tame(
    raw: np.ndarray, measured: np.ndarray, is_node: np.ndarray
) -> tuple[np.ndarray, dict[str, list[int]]]:
    """A copy in which one far-off value such as -999 is a gap, and other wild nodes are normal scores."""
    series = np.array(raw, order="C")
    # In a short record the large excursions are most of the signal, so it takes more to be wild.
    deviations = WILD * (1 if series.shape[1] >= SHORT_RECORD else 3) * 1.4826
    coded, wild = [], []
    for node in np.flatnonzero(measured).tolist():
        values, seen = series[node], ~np.isnan(series[node])
        far = abs(values - _middle(values[seen]))
        limit = deviations * _middle(far[seen])
        if not (far > limit).any() or len(np.unique(values[seen])) <= 2:
            continue
        extreme = values == values[np.nanargmax(far)]
        others = np.nanmax(far[~extreme])
        if others <= limit and (np.nanmax(far) > 5 * others or extreme.sum() > 2):
            values[extreme] = np.nan
            coded.append(node)
        else:
            wild.append(node)
    # A wild covariate explains wild nodes, but only on their own scale.
    wild = wild if is_node[wild].all() else []
    for node in wild:
        ranks = pd.Series(series[node]).rank()
        series[node] = special.ndtri(ranks / (ranks.count() + 1))
    return series, {"far-off value as gap": coded, "normal scores": wild}


def _noise_floor(memory: Memory, orders: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variance of the noise that each node would get, and whether its own past leaves less than that.

    A filtered signal is predictable to many digits, and those digits let any node stand in for another.
    """
    left = memory.variance[np.arange(len(orders)), orders]
    floor = NOISE_FLOOR**2 * np.minimum(memory.variance[:, 0], 100 * memory.variance[:, 1])
    return floor, left < np.minimum(floor, memory.variance[:, 2] / 4)


def _middle(values: np.ndarray) -> float:
    """The upper median, which takes one partition where `np.median` takes three."""
    return np.partition(values, len(values) // 2)[len(values) // 2]


def _mean(series: np.ndarray) -> np.ndarray:
    mean = series.mean(axis=1, keepdims=True)
    return np.nanmean(series, axis=1, keepdims=True) if np.isnan(mean).any() else mean


def _binned(rate: np.ndarray) -> np.ndarray:
    """Levels that each span an equal share of the rate's range, rare extremes aside."""
    low, high = np.nanquantile(rate, [0.01, 0.99])
    return np.clip(np.floor((rate - low) / max(high - low, 1e-12) * CLOCK_BINS), 0, CLOCK_BINS - 1)
