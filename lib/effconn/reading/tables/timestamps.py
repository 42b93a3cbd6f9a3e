"""From each row's time and trial to its place in a recording: in order, with gaps, at regular steps."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from effconn.data.plain import Place
from effconn.data.units import UNKNOWN, TimeStep, unit_in
from effconn.reading.tables.counts import BIN_THEM

HOUR, DAY = 3600, 86400
# The rest are conventions.
JITTER = 0.25  # of a step: how far a rounded or late time may stray
STRAYS = 0.05  # the share of moves that may stray further, as when a logger resumes between two steps
NEARLY_HALF = 0.45  # of a step: a move within this of the usual one is a single step
LONG_GAP, LONGEST_GAP = 10, 1000  # steps: a long gap may end at any time, and a longer pause begins a trial
EXACT, SINGLES = 0.05, 0.7  # if times stray by EXACT steps on average, this share must be single, not half
FEWEST_TIMES, BEND = 8, 0.7  # rounding bends a line of so many times by under BEND steps, and a skip by 1
#: How far quarters, months, hours and minutes count in digits, and the round number that they then jump to.
CARRIES = {0.4: 1, 0.04: 1, 0.12: 1, 4: 100, 12: 100, 24: 100, 60: 100}
LONG_WEEKEND = 4  # days from one working day to the next
REMEDY = (
    "Resample to regular steps, or give trial= for a column that tells series apart, clock=False to take "
    f"the rows as evenly spaced, or nodes= if this column is a node. If each row is an event, {BIN_THEM}"
)


class Placement(NamedTuple):
    #: Each row's position among the trials laid end to end. Positions that no row takes are gaps.
    slots: pd.Series
    #: The same, for the rows that begin a trial.
    starts: pd.Series
    notes: Sequence[str] = ()
    step: TimeStep | None = None


def arrange(times: pd.Series | None, trials: pd.Series, place: Place) -> Placement:
    """Lay out rows, given their times (numbers, dates or durations) and their trials (numbered in order).

    A refusal names a row by the `place` of its label.
    """
    if times is None:
        slots = trials.rank(method="first").astype(int) - 1
        return Placement(slots, slots[~trials.duplicated()].sort_values())
    times, column = times[trials.index], f"The time column {times.name!r}"
    if (unknown := times.isna() | times.isin([np.inf, -np.inf])).any():
        raise ValueError(f"{column} has no time at {place(unknown.idxmax())}. {REMEDY}")
    numbers, unit = _ticks(times)
    ticks = pd.Series(numbers, times.index, float)
    is_shifted = times.dtype.kind == "M" and _undo_daylight_saving(ticks, times, trials)

    # Sorting is right if it gives regular times. Otherwise they may restart.
    for is_cut in False, True:
        runs = _cut_at_restarts(ticks, trials) if is_cut else trials
        order = times.index[np.lexsort((ticks, runs))]
        steps, step, odd = _count_steps(ticks[order], runs)
        span = TimeStep.of(step, unit).span()
        if odd.empty:
            break
    else:
        fault = f"is irregular (its usual step is {span})" if odd.min() else "repeats a time"
        pair = times[order].loc[: odd.idxmin()].tail(2)
        move = " to ".join(f"{time} at {place(row)}" for row, time in pair.items())
        raise ValueError(f"{column} {fault}: it goes from {move}. {REMEDY}")
    if not unit and _is_carried(steps, step):
        raise ValueError(
            f"{column} skips as the digits of a date or a time of day do. "
            "Write it like 2024-01-31 14:30, or give clock=False to take the rows as evenly spaced."
        )

    goes_on = steps <= LONGEST_GAP
    slots = steps.where(goes_on, 1).cumsum().astype(int) - 1
    restarts = runs.nunique() - trials.nunique()
    pauses = np.sum(steps > LONGEST_GAP)
    skipped = slots.max() + 1 - len(slots)
    notes = {
        f"The time column is {times.name!r}, in steps of {span}.": True,
        "The times change for daylight saving; the samples are taken as evenly spaced across it.": is_shifted,
        f"The time column restarts {restarts:,} time(s); each begins a trial.": restarts,
        "The rows were not in order of time, and were sorted.": ticks.groupby(runs).diff().min() < 0,
        f"The time column skips {skipped:,} step(s), left as gaps.": skipped,
        f"{pauses:,} pause(s) of over {LONGEST_GAP:,} steps each begin a trial.": pauses,
    }
    # Plain numbers have the unit that the column's name gives, or may only count rows.
    size = TimeStep.of(step, unit or unit_in(times.name) or UNKNOWN)
    found = None if size == (1, UNKNOWN) else size
    return Placement(slots[times.index], slots[~goes_on], list(filter(notes.get, notes)), found)


def is_straight(ticks: np.ndarray) -> bool:
    """Whether these could be evenly spaced numbers, rounded."""
    line, step = np.linspace(ticks[0], ticks[-1], len(ticks), retstep=True)
    return len(ticks) >= FEWEST_TIMES and np.ptp(ticks - line) < BEND * abs(step)


def _ticks(times: pd.Series) -> tuple[Any, str]:
    """The times as numbers, in the unit that makes a calendar's steps equal."""
    elapsed = times - times.min()
    if times.dtype.kind not in "mM":
        return elapsed, ""
    seconds = elapsed.dt.total_seconds()
    days = np.rint(seconds / DAY).to_numpy(int)
    if times.dtype.kind == "m" or not days.any() or abs(seconds - days * DAY).max() > HOUR:
        return seconds, "second"
    dates = np.datetime64(times.min().date()) + days
    distinct = np.unique(days)
    at = pd.DatetimeIndex(dates)
    usual = np.median(np.diff(distinct))
    # A monthly date keeps its distance from one end of the month, give or take a long weekend.
    if usual >= 28 and min(np.ptp(at.day), np.ptp(at.days_in_month - at.day)) <= LONG_WEEKEND:
        return 12 * at.year + at.month, "month"
    is_seen = np.isin(range(7), at.day_of_week)
    skips_weekends = days.max() > 4 and not any(is_seen[5:])
    # Another working week must be seen for over two weeks.
    if usual == 1 and (skips_weekends or (4 < sum(is_seen) < 7 and len(distinct) > 14)):
        return np.busday_count(dates.min(), dates, "1111100" if skips_weekends else is_seen), "business day"
    # Summer time makes one day an hour short.
    return (days * DAY if len(distinct) == seconds.nunique() else seconds), "second"


def _undo_daylight_saving(ticks: pd.Series, times: pd.Series, trials: pd.Series) -> bool:
    """If local time repeats an hour on a Sunday night in spring or autumn, make `ticks` run through."""
    moves = ticks.groupby(trials).diff().dropna()
    at = times.dt
    step = moves.median()
    in_season = (at.day_of_week == 6) & (at.hour <= 3) & at.month.isin([3, 4, 9, 10, 11])
    jumps = (moves - step) * (in_season & (abs(moves - step) == HOUR))
    if repeats := abs(step) <= HOUR and (jumps * step).min() < 0:
        ticks -= jumps.fillna(0).groupby(trials).cumsum()
    return repeats


def _cut_at_restarts(ticks: pd.Series, trials: pd.Series) -> pd.Series:
    """Trials cut wherever the times go back, if they always go back at least halfway."""
    moves = np.sign(ticks.groupby(trials).diff())
    way = -1 if moves.sum() < 0 else 1
    runs = ticks.groupby([trials, (moves == -way).groupby(trials).cumsum()])
    falls_short = runs.min().groupby(level=0).shift(-way) > (runs.min() + runs.max()) / 2
    return trials if falls_short.any() else runs.ngroup()


def _count_steps(ticks: pd.Series, trials: pd.Series) -> tuple[pd.Series, float, pd.Series]:
    """The whole steps that lead to each sorted row, NaN where a trial begins; their size; and odd moves.

    The size is the mean of the usual moves. Times are irregular when fewer than half their moves are one step
    (70%, if they stray), when any is about half a step or less, or when over 5% fall between whole steps.
    Times that are written more coarsely than two thirds of a step give gaps or a refusal.
    """
    by_trial = ticks.groupby(trials)
    moves = by_trial.diff().dropna()
    if (
        (ticks % 1).any()
        and moves.all()
        and all(is_straight(ticks.values[rows]) for rows in by_trial.indices.values())
    ):
        moves = moves.groupby(trials).transform("mean")  # Only rounding made them unequal.
    usual = moves.quantile(interpolation="lower")
    step = moves[abs(moves / usual - 1) < NEARLY_HALF].mean() if len(moves) else 1
    ratios = moves / step
    steps = ratios.round()
    errors = abs(ratios - steps) * (steps < LONG_GAP)
    is_odd = ~(ratios >= 1 - NEARLY_HALF)
    strays = errors > JITTER
    if strays.mean() > STRAYS or (steps == 1).mean() < (0.5 if errors.mean() < EXACT else SINGLES):
        is_odd |= strays if strays.any() else steps != 1
    return steps.reindex(ticks.index), step, moves[is_odd]


def _is_carried(steps: pd.Series, step: float) -> bool:
    """Whether numbers keep jumping to a round one, as 1059 does to 1100, or 2023.12 to 2024.01."""
    skips = np.flatnonzero(steps > 1)
    if len(skips) < 2:
        return False
    run = np.median(np.diff(skips))
    return CARRIES.get(round(step * run, 3)) == round(step * (run + steps.iloc[skips].median() - 1), 3)
