"""From each row's time and trial to its place in a recording: in order, with gaps, at regular steps."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from effconn.data.units import TimeStep, step_of

HOUR, DAY = 3600, 86400
# The rest are conventions.
JITTER = 0.25  # of a step: how far a rounded or late time may stray
STRAYS = 0.05  # the share of moves that may stray further, as when a logger resumes between two steps
NEARLY_HALF = 0.45  # of a step: a move within this of the usual one is a single step
ALIKE = 0.1  # the share by which steps may differ and still be even
LONG_GAP, LONGEST_GAP = 10, 1000  # steps: a long gap may end at any time, and a longer pause begins a trial
EXACT, SINGLES = 0.05, 0.7  # if times stray by EXACT steps on average, this share must be single, not half
FEWEST_TIMES, BEND = 8, 0.7  # rounding bends a line of so many times by under BEND steps, and a skip by 1
#: How far quarters, months, hours and minutes count in digits, and the round number that they then jump to.
CARRIES = {(0.4, 1), (0.04, 1), (0.12, 1), (4, 100), (12, 100), (24, 100), (60, 100)}
LONG_WEEKEND = 4  # days from one working day to the next


class Placement(NamedTuple):
    slots: np.ndarray
    """Each row's position among the trials laid end to end. Positions that no row takes are gaps."""
    lengths: tuple[int, ...]
    notes: Sequence[str] = ()
    step: TimeStep | None = None


def group_numbers(labels: Sequence[Any]) -> np.ndarray:
    """0, 1, ... for each combination of values in these columns, in order of first appearance."""
    groups = np.zeros(len(labels[0]), int)
    for column in labels:
        groups = pd.factorize(groups * len(groups) + pd.factorize(column, use_na_sentinel=False)[0])[0]
    return groups


def arrange(
    times: pd.Series | None, trials: np.ndarray, place: Callable[[int], str], remedy: str
) -> Placement:
    """Lay out rows, given their times (numbers, dates or durations) and their trials (0, 1, ...).

    A refusal names a row by the `place` of its label in `times`, and ends with `remedy`.
    """
    rows = np.argsort(trials, kind="stable")
    if times is None:
        return Placement(np.argsort(rows), tuple(np.bincount(trials).tolist()))
    if (unknown := times.isna() | times.isin([np.inf, -np.inf])).any():
        raise ValueError(f"The time column {times.name!r} has no time at {place(unknown.idxmax())}. {remedy}")
    ticks, unit = _ticks(times)
    notes, rounded = [], bool((ticks % 1).any())
    if unit == "second" and times.dtype.kind == "M" and _undo_daylight_saving(ticks, times, rows):
        notes.append(
            "The times change for daylight saving; the samples are taken as evenly spaced across it."
        )

    # Sorting is right if it gives regular times. Otherwise they may restart.
    order = np.lexsort((ticks, trials))
    steps, step, odd = _count_steps(ticks[order], trials[order], rounded)
    if odd is not None and (restarted := _split_at_restarts(ticks[rows], trials[rows])) is not None:
        notes.append(
            f"The time column restarts {restarted.max() - trials.max():,} time(s); each begins a trial."
        )
        trials = restarted[np.argsort(rows)]
        order = np.lexsort((ticks, trials))
        steps, step, odd = _count_steps(ticks[order], trials[order], rounded)
    span = TimeStep.of(step, unit).span()
    if odd is not None:
        fault = f"is irregular (its usual step is {span})" if step else "repeats a time"
        move = " to ".join(
            f"{time} at {place(row)}" for row, time in times.iloc[order[odd : odd + 2]].items()
        )
        raise ValueError(f"The time column {times.name!r} {fault}: it goes from {move}. {remedy}")

    if not unit and _is_carried(steps, step):
        raise ValueError(
            f"The time column {times.name!r} skips as the digits of a date or a time of day do. "
            "Write it like 2024-01-31 14:30, or give clock=False to take the rows as evenly spaced."
        )

    within, pauses = np.diff(trials[order]) == 0, steps > LONGEST_GAP
    steps[pauses] = 1
    positions = np.r_[0, steps.cumsum()]
    lengths = np.diff(np.r_[0, positions[1:][pauses | ~within], positions[-1] + 1])
    notes.insert(0, f"The time column is {times.name!r}, in steps of {span}.")
    if (np.diff(order)[within] < 0).any():
        notes.append("The rows were not in order of time, and were sorted.")
    if skipped := positions[-1] + 1 - len(order):
        notes.append(f"The time column skips {skipped:,} step(s), left as gaps.")
    if pauses.any():
        notes.append(f"{pauses.sum():,} pause(s) of over {LONGEST_GAP:,} steps each begin a trial.")
    return Placement(
        positions[np.argsort(order)], tuple(lengths.tolist()), notes, step_of(step, unit, times.name)
    )


def is_straight(ticks: np.ndarray) -> bool:
    """Whether these could be evenly spaced numbers, rounded."""
    line, step = np.linspace(ticks[0], ticks[-1], len(ticks), retstep=True)
    return len(ticks) >= FEWEST_TIMES and np.ptp(ticks - line) < BEND * abs(step)


def _is_carried(steps: np.ndarray, step: float) -> bool:
    """Whether numbers keep jumping to a round one, as 1059 does to 1100, or 2023.12 to 2024.01."""
    skips = np.flatnonzero(steps > 1)
    if len(skips) < 2:
        return False
    run, skipped = np.median(np.diff(skips)), np.median(steps[skips]) - 1
    return (round(run * step, 3), round((run + skipped) * step, 3)) in CARRIES


def _ticks(times: pd.Series) -> tuple[np.ndarray, str]:
    """The times as numbers, in the unit that makes a calendar's steps equal."""
    if times.dtype.kind not in "mM":
        return np.array(times - times.min(), float), ""
    seconds = np.array((times - times.min()).dt.total_seconds(), float)
    days = np.round(seconds / DAY).astype(int)
    if times.dtype.kind == "m" or not days.any() or abs(seconds - days * DAY).max() > HOUR:
        return seconds, "second"
    dates = np.datetime64(times.min().date()) + days
    months = dates.astype("datetime64[M]")
    usual = np.median(np.diff(np.unique(days)))
    # A monthly date keeps its distance from one end of the month, give or take a long weekend.
    if usual >= 28 and min(np.ptp(dates - months), np.ptp(months + 1 - dates)).astype(int) <= LONG_WEEKEND:
        return months.astype(float), "month"
    weekdays = np.isin(range(7), (dates.astype(int) + 3) % 7)  # Monday first: day 0 was a Thursday.
    skips_weekends = days.max() > 4 and not weekdays[5:].any()
    has_other_week = weekdays.sum() in (5, 6) and len(np.unique(days)) > 14  # seen for over two weeks
    if usual == 1 and (skips_weekends or has_other_week):
        week = "1111100" if skips_weekends else weekdays.tolist()
        return np.busday_count(dates.min(), dates, weekmask=week).astype(float), "business day"
    # Summer time makes one day an hour short.
    return (days * float(DAY) if len(np.unique(days)) == len(np.unique(seconds)) else seconds), "second"


def _undo_daylight_saving(ticks: np.ndarray, times: pd.Series, rows: np.ndarray) -> bool:
    """If local time repeats an hour on a Sunday night in spring or autumn, make `ticks` run through."""
    moves = np.diff(ticks[rows])
    step = np.median(moves) if len(moves) else 0
    at = times.iloc[rows[1:]].dt
    in_season = ((at.day_of_week == 6) & (at.hour <= 3) & at.month.isin([3, 4, 9, 10, 11])).to_numpy()
    jumps = np.where(in_season & (abs(moves - step) == HOUR), moves - step, 0)
    if abs(step) > HOUR or not (jumps * step < 0).any() or np.mean(moves == step) < 0.5:
        return False
    ticks[rows[1:]] -= jumps.cumsum()
    return True


def _split_at_restarts(ticks: np.ndarray, trials: np.ndarray) -> np.ndarray | None:
    """Trials cut wherever the times go back to their beginning; None if they never go back halfway."""
    moves, within = np.diff(ticks), np.diff(trials) == 0
    if np.sign(moves[within]).sum() < 0:
        backwards = _split_at_restarts(ticks[::-1], trials[::-1])
        return None if backwards is None else backwards.max() - backwards[::-1]
    restarts = within & (moves < 0)
    is_first = np.r_[True, restarts | ~within]
    firsts = np.flatnonzero(is_first)
    middles = (ticks[firsts[:-1]] + ticks[firsts[1:] - 1]) / 2
    falls_short = restarts[firsts[1:] - 1] & (ticks[firsts[1:]] > middles)
    return is_first.cumsum() - 1 if restarts.any() and not falls_short.any() else None


def _count_steps(
    ticks: np.ndarray, trials: np.ndarray, rounded: bool
) -> tuple[np.ndarray, float, int | None]:
    """Each move between sorted rows as a whole number of steps; a step's size; and any row that is irregular.

    The size is the mean of the usual moves. Times are irregular when fewer than half their moves are one step
    (70%, if they stray), when any is about half a step or less, or when over 5% fall between whole steps.
    Times that are written more coarsely than two thirds of a step give gaps or a refusal.
    """
    steps = np.ones(len(ticks) - 1, int)
    within = np.flatnonzero(np.diff(trials) == 0)
    moves = np.diff(ticks)[within]
    if not len(moves):
        return steps, 1, None
    if moves.min() == 0:
        return steps, 0, within[moves.argmin()]
    pieces = np.split(ticks, np.flatnonzero(np.diff(trials)) + 1)
    if rounded and all(map(is_straight, pieces)):
        sizes = [np.ptp(piece) / (len(piece) - 1) for piece in pieces]
        if np.ptp(sizes) < ALIKE * min(sizes):
            return steps, moves.mean(), None
    usual = np.quantile(moves, 0.5, method="lower")
    step = moves[abs(moves / usual - 1) < NEARLY_HALF].mean()
    ratios = np.minimum(moves / step, 2 * LONGEST_GAP)
    if ratios.min() < 1 - NEARLY_HALF:
        return steps, step, within[ratios.argmin()]
    counts = np.round(ratios)
    errors = abs(ratios - counts) * (counts < LONG_GAP)
    strays = errors > JITTER
    if strays.mean() > STRAYS or (counts == 1).mean() < (0.5 if errors.mean() < EXACT else SINGLES):
        return steps, step, within[(strays if strays.any() else counts != 1).argmax()]
    steps[within] = counts
    return steps, step, None
