"""How each node is read: as it is, in logs or ranks, word by word, or as an angle."""

import math
from collections.abc import Collection, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from effconn.data.recording import Recording
from effconn.estimators import Needs
from effconn.inference import angles, constants
from effconn.linear.autoregression import CLEAR, autoregressions
from effconn.linear.scaling import middle

NORMAL_IQR = 1.349  # between the quartiles of a bell curve, in standard deviations


class Reading(NamedTuple):
    """A node's "value", "log" or "ranks"; whether it is in a "state"; an angle's "step", "cos" or "sin"."""

    node: int
    form: str = "value"
    state: float = np.nan  # for the other forms, a far-off value that is left out
    turn: float = 0  # a whole turn of an angle, in its units
    partner: int = -1  # another angle, if this is a wave of their difference
    is_target: bool = True  # whether it is predicted, and not only a source

    def of(self, series: np.ndarray, lengths: Sequence[int] = ()) -> np.ndarray:
        """This reading of the node's values, in trials of these `lengths`."""
        if self.form == "state":
            return np.where(np.isnan(series), np.nan, series == self.state)
        if self.form == "step":
            return angles.steps(series, lengths, self.turn)
        if self.turn:
            return getattr(np, self.form)(series * (2 * np.pi / self.turn))
        if self.form == "ranks":
            return _normal_scores(series)
        if not math.isnan(self.state):
            series = np.where(series == self.state, np.nan, series)
        return np.log(series) if self.form == "log" else series

    def unit(self, series: np.ndarray) -> float:
        """What 1 of this reading is worth in the node's units, at its typical level; NaN if no slope."""
        if self.form == "log":
            return np.exp(np.nanmean(self.of(series)))
        if self.form == "ranks":
            return np.ptp(np.nanquantile(series, [0.25, 0.75])) / NORMAL_IQR or np.nan
        return 1 if self.form == "value" else np.nan


def readings_of(
    recording: Recording, needs: Needs, safeguards: Collection[str], one_each: bool
) -> tuple[list[Reading], np.ndarray]:
    """A reading of each node in order, and then any further ones; and their (reading, sample) series."""
    values = recording.values.T
    own = [_readings(node, recording, needs, safeguards, one_each) for node in range(len(values))]
    readings = [first for first, *_ in own] + [other for _, *rest in own for other in rest]
    series = [reading.of(values[reading.node], recording.lengths) for reading in readings]
    # Oscillators pull by the difference of their phases (Kuramoto, 1975).
    for a, b in combinations([reading for reading in readings if reading.form == "cos"], 2):
        for wave in ("cos", "sin"):
            readings.append(a._replace(form=wave, partner=b.node))
            series.append(readings[-1].of(values[a.node] - values[b.node] * a.turn / b.turn))
    return readings, np.array(series)


def _readings(
    node: int, recording: Recording, needs: Needs, safeguards: Collection[str], one_each: bool
) -> list[Reading]:
    series = recording.values[:, node]
    kind = recording.kinds[node]
    lengths = recording.lengths
    plain, may_have_more = Reading(node), needs.linear and not one_each
    if needs.states:
        return [plain]
    if kind == "categorical":
        has_words = len(recording.symbols.get(recording.names[node], ())) > 2
        return (
            [Reading(node, "state", state) for state in np.unique(series[series >= 0])]
            if has_words
            else [plain]
        )
    if needs.linear and "angles" in safeguards and (turn := angles.turn_of(series, lengths)):
        waves = [Reading(node, form, turn=turn, is_target=False) for form in ("cos", "sin") if may_have_more]
        return [Reading(node, "step", turn=turn), *waves]
    if kind != "continuous":
        return [plain]

    main, wild = plain, _wildest(series)
    if "far-off values" in safeguards and len(set(wild)) == 1:  # such as -999
        main = main._replace(state=wild[0])
    if "logs" in safeguards and _calls_for_logs(main.of(series), lengths):
        main = main._replace(form="log")
    if main is not plain:
        wild = _wildest(main.of(series))
    if "ranks" in safeguards and len(wild) and not _carries_on(main.of(series), lengths):
        main = Reading(node, "ranks")
    # What was tamed may be a trigger, and not a glitch. So it stays a source.
    is_tamed = main.form == "ranks" or not math.isnan(main.state)
    return [main, plain._replace(is_target=False)] if is_tamed and may_have_more else [main]


def _normal_scores(series: np.ndarray) -> np.ndarray:
    """Van der Waerden's: the quantiles of a bell curve, in the order of the values."""
    ranks = pd.Series(series).rank()
    return special.ndtri(ranks / (ranks.count() + 1)).to_numpy()


def _wildest(series: np.ndarray) -> np.ndarray:
    """The values that lie many times as far from the median as most do, and over half as far as any."""
    values = series[~np.isnan(series)]
    far = abs(values - middle(values))
    return values[far > max(far.max() / 2, constants.WILD * middle(far))]


def _calls_for_logs(series: np.ndarray, lengths: Sequence[int]) -> bool:
    """Box and Cox (1964): is the node likelier as an autoregression of its logs than of its values?

    The gain for each sample is ln (error variance of the values / that of the logs) - 2 mean ln value.
    """
    if not np.fmin.reduce(series) > 0:
        return False
    logs = np.log(series) - np.log(np.nanmax(series))
    memory = autoregressions(np.array([np.exp(logs), logs]), lengths, 2)
    plain, logged = memory.variance[:, 2] + 1e-300
    samples = memory.samples[0, 2]
    gain = np.log(plain / logged) - 2 * np.nanmean(logs)
    return gain * samples > max(constants.UNEVEN * samples, CLEAR)


def _carries_on(series: np.ndarray, lengths: Sequence[int]) -> bool:
    """Whether the node's past predicts its values better than its ranks: then wild values are dynamics."""
    memory = autoregressions(np.array([series / np.nanmax(abs(series)), _normal_scores(series)]), lengths, 1)
    plain, ranked = np.log1p(-(memory.partial[:, 1] ** 2))
    return memory.samples[0, 1] * (ranked - plain) > CLEAR
