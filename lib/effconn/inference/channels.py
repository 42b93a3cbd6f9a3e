"""The readings of each node that an estimator is given. Together they lose nothing of the recording."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from effconn.data.columns import Columns
from effconn.data.recording import Recording
from effconn.estimators import Needs
from effconn.inference import angles
from effconn.inference.lags import typical_length
from effconn.inference.levels import SHORTEST, UNEVEN, levelled
from effconn.linear.autoregression import CLEAR, autoregressions

TRIAL_MEANS = "trial baselines"  # the rival that levelled trials are net of
WILD = 6 * 1.4826  # median absolute deviations: six standard deviations, which a bell curve never reaches
FEWEST_EVENTS = 5  # k events give a robust z of at most √k, so fewer cannot reach 2
# A wild value is a code if it occurs so often, or lies so many times as far out as any other; conventions.
CODE_REPEATS, CODE_DISTANCE = 3, 5


class Channel(NamedTuple):
    """One reading of a node: its "value", "log" or "ranks", or whether it is in a "state".

    In a regression an angle is read as its "step", "cos" and "sin", each followed by "°" if it is in degrees.
    The `state` of any other form is a far-off value that the reading leaves out, or NaN.
    """

    node: int
    form: str = "value"
    state: float = np.nan

    @property
    def is_angle(self) -> bool:
        return self.form.startswith("step") or self.is_wave

    @property
    def is_wave(self) -> bool:
        """An angle's cosine or sine, which predicts but is not predicted."""
        return self.form.startswith(("cos", "sin"))

    @property
    def turn(self) -> float:
        return angles.TURNS["°" * self.form.endswith("°")]

    def of(self, series: np.ndarray, lengths: Sequence[int] = ()) -> np.ndarray:
        """This reading of the node's values, in trials of these `lengths`."""
        if self.form == "state":
            return np.where(np.isnan(series), np.nan, series == self.state)
        if not np.isnan(self.state):
            series = np.where(series == self.state, np.nan, series)
        if self.is_wave:
            return getattr(np, self.form[:3])(series * (2 * np.pi / self.turn))
        if self.is_angle:
            return angles.steps(series, lengths or [len(series)], self.turn)
        if self.form == "ranks":
            return _normal_scores(series)
        return np.log(series) if self.form == "log" else series

    def unit(self, series: np.ndarray) -> float:
        """What 1 of this reading is worth in the node's own units, at its typical level."""
        return (
            float(np.exp(np.nanmean(series))) if self.form == "log" else 1 if self.form == "value" else np.nan
        )


class Readings(NamedTuple):
    """A channel for each node in order, and then the further ones that some nodes need."""

    channels: list[Channel]
    series: np.ndarray  # (channel, sample)
    units: np.ndarray  # as `Channel.unit`
    is_levelled: bool  # whether each trial is read about its own levels, and on its own scale


def readings_of(
    recording: Recording, needs: Needs, safeguards: Collection[str], *, one_each: bool = False
) -> Readings:
    """With `one_each`, a node has a single channel."""
    own = [_channels(node, recording, needs, safeguards, one_each) for node in range(len(recording.names))]
    channels, lengths = (
        [first for first, *_ in own] + [c for _, *rest in own for c in rest],
        recording.lengths,
    )
    series = np.array([channel.of(recording.values[:, channel.node], lengths) for channel in channels])
    units, is_levelled = [channel.unit(row) for channel, row in zip(channels, series)], False
    may_level = needs.linear and {"subjects", TRIAL_MEANS} <= {*safeguards}
    has_long_trials = len(lengths) > 1 and typical_length(lengths) >= SHORTEST
    if may_level and has_long_trials and not any(channel.is_angle for channel in channels):
        level, is_levelled = levelled(series, lengths)
        series = level if is_levelled else series

    readings = Readings(channels, series, np.array(units), is_levelled)
    return _with_ranks(readings, recording, needs, one_each) if "ranks" in safeguards else readings


def _with_ranks(readings: Readings, recording: Recording, needs: Needs, one_each: bool) -> Readings:
    """For nodes with wild values. Ranks change no information, but bend a line, so a regression gets both."""
    channels, rows, units = list(readings.channels), list(readings.series), readings.units.tolist()
    for node, (main, kind) in enumerate(zip(readings.channels, recording.kinds)):
        if needs.states or kind != "continuous" or main.is_angle or not _is_wild(rows[node]):
            continue
        ranks = _normal_scores(rows[node])
        if needs.linear and _carries_on(rows[node], ranks, recording.lengths):
            continue
        unit = units[node] * _middle(_distances(rows[node])[1]) / special.ndtri(0.75) or np.nan
        place = slice(len(rows), None) if needs.linear and not one_each else slice(node, node + 1)
        channels[place], rows[place], units[place] = [main._replace(form="ranks")], [ranks], [unit]
    if all(channel.form != "ranks" for channel in channels):
        return readings
    return readings._replace(channels=channels, series=np.array(rows), units=np.array(units))


def _channels(
    node: int, recording: Recording, needs: Needs, safeguards: Collection[str], one_each: bool
) -> list[Channel]:
    series, kind = recording.values[:, node], recording.kinds[node]
    may_wrap = kind != "categorical" and "angles" in safeguards and needs.linear and not one_each
    if may_wrap and (mark := angles.unit_of(series, recording.lengths)) is not None:
        return [Channel(node, form + mark) for form in ("step", "cos", "sin")]
    if kind == "continuous":
        return _measured(node, series, recording, needs, safeguards)[: 1 if one_each else None]
    if len(words := recording.symbols.get(recording.names[node], ())) > 2 and not needs.states:
        return [Channel(node, "state", state) for state in range(len(words)) if (series == state).any()]
    return [Channel(node)]


def couple(
    values: np.ndarray,
    terms: Sequence[tuple[int, ...]],
    rows: np.ndarray | slice,
    channels: Sequence[Channel],
    readings: Columns,
) -> None:
    """In the terms' `values`, turn each product of two angles' waves into a wave of their difference.

    Oscillators pull by the difference of their phases, and in step that is a small part of the product.
    """

    def phasor(column: int) -> np.ndarray:
        """The number on the unit circle whose real part is this wave. A sine follows its cosine."""
        is_cosine = channels[readings.node(column)].form.startswith("cos")
        wave, other = readings.take([column, column + (1 if is_cosine else -1)], rows)
        return wave + other * (1j if is_cosine else -1j)

    for i, term in enumerate(terms):
        factors = [channels[readings.node(column)] for column in term]
        if len({factor.node for factor in factors if factor.is_wave}) == 2:
            values[i] = (phasor(term[0]) * phasor(term[1]).conj()).real


def _measured(
    node: int, series: np.ndarray, recording: Recording, needs: Needs, safeguards: Collection[str]
) -> list[Channel]:
    main, further = Channel(node), []
    if "far-off values" in safeguards and not np.isnan(code := _far_off_value(series)):
        # It may be a code for "missing", or a trigger. As a state of its own it can still have effects.
        main = Channel(node, "value", code)
        if needs.linear and (series == code).sum() >= FEWEST_EVENTS:
            further = [Channel(node, "state", code)]
    if "logs" in safeguards and not needs.states and _calls_for_logs(main.of(series), recording.lengths):
        main = main._replace(form="log")
    return [main, *further]


def _normal_scores(series: np.ndarray) -> np.ndarray:
    """Van der Waerden's: the quantiles of a bell curve, in the order of the values."""
    ranks = pd.Series(series).rank()
    return special.ndtri(ranks / (ranks.count() + 1)).to_numpy()


def _distances(series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values that are present, and each one's distance from their median."""
    values = series[~np.isnan(series)]
    return values, abs(values - _middle(values))


def _is_wild(series: np.ndarray) -> bool:
    """Whether the furthest value is over `WILD` times as far from the median as most are."""
    far = _distances(series)[1]
    return bool(np.count_nonzero(far < far.item(far.argmax()) / WILD) > len(far) // 2)


def _far_off_value(series: np.ndarray) -> float:
    """The one value, such as -999, that is wild when no other is, and recurs or lies far past the rest."""
    if not _is_wild(series):
        return np.nan
    values, far = _distances(series)
    limit = WILD * _middle(far)
    is_extreme = values == values[far.argmax()]
    others = far[~is_extreme].max()
    stands_alone = others <= limit and (
        far.max() > CODE_DISTANCE * others or is_extreme.sum() >= CODE_REPEATS
    )
    return float(values[far.argmax()]) if stands_alone else np.nan


def _calls_for_logs(series: np.ndarray, lengths: tuple[int, ...]) -> bool:
    """Box and Cox (1964): is the node likelier as an autoregression of its logs than of its values?

    The gain for each sample is ln (error variance of the values / that of the logs) - 2 mean ln value.
    """
    if not np.fmin.reduce(series) > 0:
        return False
    logs = np.log(series) - np.log(np.nanmax(series))
    memory = autoregressions(np.array([np.exp(logs), logs]), lengths, 2)
    (plain, logged), samples = memory.variance[:, 2] + 1e-300, memory.samples[0, 2]
    gain = np.log(plain / logged) - 2 * np.nanmean(logs)
    return bool(gain * samples > max(UNEVEN * samples, CLEAR))


def _carries_on(series: np.ndarray, ranks: np.ndarray, lengths: tuple[int, ...]) -> bool:
    """Whether the node's past predicts its values better than its ranks: then wild values are dynamics."""
    memory = autoregressions(np.array([series / np.nanmax(abs(series)), ranks]), lengths, 1)
    plain, ranked = np.log1p(-(memory.partial[:, 1] ** 2))
    return bool(memory.samples[0, 1] * (ranked - plain) > CLEAR)


def _middle(values: np.ndarray) -> float:
    """The upper median, which takes one partition where `np.median` takes three."""
    return np.partition(values, len(values) // 2)[len(values) // 2]
