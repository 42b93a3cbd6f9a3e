"""Two conditions as one recording, and the units into which each is split."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from effconn.analysis.pooling import Pool, items_of, named_in
from effconn.data.columns import trial_and_age
from effconn.data.recording import Data, Recording
from effconn.estimators import Gaussian
from effconn.inference.accounts import accounts_of
from effconn.inference.prepare import Prepared
from effconn.inference.safeguards import BASELINES, EVOKED, safeguards_named
from effconn.linear.blocks import less_means, means_by
from effconn.papers.study import Study

FEWEST_TRIALS = 5  # a convention: with fewer, a t test has little power, so blocks stand in for trials
BLOCKS = 20  # a convention: t on 19 degrees of freedom is near normal, and more blocks would be shorter


class Condition(NamedTuple):
    pool: Pool  # its items are the units
    kind: str  # what those are
    units: int
    is_evoked: bool  # whether its trials shared a time course, which has been taken out


def conditions_of(a: Data, b: Data, paired: bool, options: dict[str, Any]) -> tuple[Pool, list[Condition]]:
    """Both end to end, as items 0 and 1; and each alone."""
    when = options.get("when")
    whens = when if isinstance(when, tuple) and len(when) == 2 else (when, when)
    options = options | {"when": [mask for mask in whens if isinstance(mask, str)]}
    first, second = map(_condition, (a, b), whens, "ab", [options] * 2)
    if paired and "block" in (first.kind, second.kind):
        raise ValueError(f"A single recording needs {FEWEST_TRIALS} trials to pair. Leave out paired=True.")
    if paired and first.units != second.units:
        raise ValueError(
            f"To be paired, a and b need as many items, but have {first.units} and {second.units}."
        )
    if paired and second.kind == "trial":
        second = second._replace(pool=_in_order_of(first.pool, second.pool))
    pools = first.pool, second.pool
    masks = np.concatenate([np.ones(len(p.item), bool) if p.when is None else p.when for p in pools])
    return Pool.of([p.recording for p in pools], None, "ab")._replace(when=None if when is None else masks), [
        first,
        second,
    ]


def _condition(data: Data, when: Any, name: str, options: dict[str, Any]) -> Condition:
    if not (items := items_of(data)):
        raise ValueError(f"{name} is an empty list. Give a recording, or a list of trials or subjects.")
    labels = [f"{name}[{k}]" for k in range(len(items))] if len(items) > 1 else [name]
    pool = Pool.of(items, when, labels, named_in(options))
    nodes = [node for node in pool.recording.names if node not in options["when"]]  # Neither mask is a node.
    pool = pool._replace(recording=pool.recording.select(nodes))
    values, (trial, age) = pool.recording.values, trial_and_age(pool.recording.lengths)
    # One account of both conditions would give them the same evoked response.
    if is_evoked := EVOKED in safeguards_named(options.get("safeguards", True)) and _is_evoked(
        pool.recording
    ):
        pool = pool.holding(less_means(values.T, age).T + means_by(values.T, 0 * age).T)
    kind, unit = ("recording", pool.item) if len(items) > 1 else ("trial", trial)
    if kind == "trial" and trial[-1] + 1 < FEWEST_TRIALS:
        used = ~np.isnan(values).all(axis=1) & (True if pool.when is None else pool.when)
        kind, unit = "block", np.maximum(used.cumsum() - 1, 0) * BLOCKS // max(used.sum(), 1)
    return Condition(pool._replace(item=unit), kind, int(unit[-1]) + 1, is_evoked)


def _is_evoked(recording: Recording) -> bool:
    with suppress(ValueError):  # What is wrong with the data is said when both conditions are studied.
        data = Prepared(Study(recording), Gaussian(), 1, [BASELINES, EVOKED], 0)
        return EVOKED in accounts_of(data)[-1].names
    return False


def _in_order_of(first: Pool, second: Pool) -> Pool:
    """If both label their trials alike: the second, with its trials in the first's order."""
    ours, theirs = first.recording.labels, second.recording.labels
    if not ours or len(set(ours)) < len(ours) or sorted(map(str, ours)) != sorted(map(str, theirs)):
        return second
    place = {str(label): number for number, label in enumerate(theirs)}
    order, trials = [place[str(label)] for label in ours], second.recording.apart()
    item = np.argsort(order)[second.item]
    rows = np.argsort(item, kind="stable")
    when = None if second.when is None else second.when[rows]
    return Pool(Recording.of([trials[number] for number in order]), item[rows], when)
