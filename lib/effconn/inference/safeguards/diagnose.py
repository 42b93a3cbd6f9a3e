"""Notes on what no default can cure. Each names its remedy, and none fires on well-behaved data."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import special

from effconn._util.wording import listed
from effconn.data.columns import Columns
from effconn.estimators.discrete import state_residuals
from effconn.linear.residuals import residuals

ROWS = 3000  # enough to see any effect that is worth a note
FALSE_ALARMS = 0.001
STRONG = 0.2
SHORTEST_TRIAL = 10


def leftover(columns: Columns, target: int, conditions: list[int], counted: bool) -> np.ndarray:
    """What the conditions leave of a target on the first rows, scaled to length 1, with 0 for gaps."""
    first = columns.only(slice(ROWS))
    if counted:
        values, kept = first.complete([target, *conditions])
        left = state_residuals(values[:1], values[1:]) if kept.any() else values[:1]
    else:
        left, kept = residuals(first, [target], conditions)
    errors = np.zeros(len(kept))
    errors[kept] = left[0]
    if left.size > len(conditions) + 1 and left.var() > 1e-10 * first.take([target])[0, kept].var():
        return errors / np.linalg.norm(errors)
    return 0 * errors


def same_time(errors: np.ndarray, names: Sequence[str]) -> list[str]:
    """Targets whose `leftover`s, one a row, move together."""
    correlation = np.triu(errors @ errors.T, 1)
    samples = np.maximum((errors != 0).sum(axis=1), 1)
    chance = _beyond_chance(len(errors) ** 2 / 2) / np.sqrt(np.minimum.outer(samples, samples))
    strong = abs(correlation) > np.maximum(STRONG, chance)
    if not strong.any():
        return []
    a, b = np.unravel_index((abs(correlation) * strong).argmax(), strong.shape)
    others = f", as do {strong.sum() - 1:,} other pair(s)" if strong.sum() > 1 else ""
    return [
        f"{names[a]} and {names[b]} move together within a sample (residual correlation "
        f"{correlation[a, b]:.2f}){others}. A hidden driver, mixed sensors or slow sampling does this, and "
        "each can make false links. Pass known drivers as covariates, unmix the sensors, or sample faster."
    ]


def nonlinear(
    errors: np.ndarray, targets: Sequence[int], columns: Columns, names: Sequence[str]
) -> list[str]:
    """Targets whose `leftover` follows the size of some lagged node, which a linear model cannot use."""
    start = columns.series[:, : columns.rows[:ROWS][-1] + 1]
    seen = np.maximum((~np.isnan(start)).sum(axis=1, keepdims=True), 1)

    def standard(series: np.ndarray) -> np.ndarray:
        centred = np.nan_to_num(series - np.nansum(series, axis=1, keepdims=True) / seen)
        return centred / np.sqrt((centred**2).sum(axis=1, keepdims=True) / seen + 1e-300)

    level = standard(start)
    size = standard(np.minimum(abs(level), 3) + 0 * start)
    # A skewed node's size follows its level, which is the linear model's business.
    size -= level * (size * level).sum(axis=1, keepdims=True) / seen
    sizes, nodes = columns.holding(size), np.arange(len(names))
    lags = range(1, columns.max_lag + 1)
    z = np.max([abs(sizes.take(columns.at(nodes, lag), slice(ROWS)) @ errors.T) for lag in lags], axis=0)
    z[targets, np.arange(len(targets))] = 0  # How a node follows its own past is not a link.
    bent = z > max(_beyond_chance(z.size * len(lags)), 0.1 * errors.shape[1] ** 0.5)
    if not bent.any():
        return []
    pairs = [f"{names[s]} → {names[targets[t]]}" for s, t in sorted(np.argwhere(bent), key=lambda i: -z[*i])]
    return [
        f"The linear model leaves a nonlinear effect ({listed(pairs, 3)}), so links may be missed or "
        'indirect. Try estimator="ksg".'
    ]


def lag_limit(links: Sequence[tuple[int, int]], columns: Columns, names: Sequence[str]) -> list[str]:
    """Links, each a source's column and a target, at the deepest lag that was tried."""
    deepest = [
        (columns.node(source), target) for source, target in links if columns.lag(source) == columns.max_lag
    ]
    if not deepest:
        return []
    pairs = listed([f"{names[source]} → {names[target]}" for source, target in deepest], 3)
    return [
        f"At the lag limit of {columns.max_lag}: {pairs}. The true delay may be longer, so raise max_lag."
    ]


def little_data(samples: int, tests: int, fdr: float) -> list[str]:
    """Whether even a strong lone link would probably be missed."""
    needed = np.tanh(-special.ndtri(fdr / tests / 2) / np.sqrt(max(samples - 5, 1)))
    if needed < 0.5:
        return []
    return [
        f"Too little data: with {samples} usable samples for {tests:,} candidates, a lone link needs a "
        f"partial correlation of about {needed:.2f} to be reported, so a missing link means little. "
        "Record more, or name the sources and targets that matter."
    ]


def blind_spots(acted: Mapping[str, Sequence[int]], names: Sequence[str], trial_length: int) -> list[str]:
    """The safeguards that take something out of the analysis."""
    messages = {
        "far-off value as gap": "A value far from all others, like a code for missing, became a gap in {}.",
        "nothing but clock": (
            "Time alone explains {}, so its links cannot be told from coincidences of timing and none is "
            "reported. If it is a stimulus, vary it from trial to trial."
        ),
        "mostly repeats": (
            "Most of {} is a cycle or a course that trials repeat. What that part does cannot be told from "
            "coincidences of timing, so only the rest was tested. If it is a stimulus, vary its timing."
        ),
    }
    if trial_length < SHORTEST_TRIAL:
        messages["trial baselines"] = (
            "Each trial has its own level in {}. In trials this short, little else can be told apart from "
            "that, so a missing link means little. Record longer trials."
        )
    return [
        message.format(listed([names[node] for node in acted[name]]))
        for name, message in messages.items()
        if acted.get(name)
    ]


def _beyond_chance(tests: float) -> float:
    return -special.ndtri(FALSE_ALARMS / max(tests, 1) / 2)
