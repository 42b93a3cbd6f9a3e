"""Nodes that follow one season, or pick up one hum, predict each other."""

import math
from collections.abc import Iterator

import numpy as np
from scipy import fft, ndimage, special

from effconn.inference.contest import Offer
from effconn.inference.fit import Fit
from effconn.inference.lags import typical_length
from effconn.inference.rivals.rival import Rival
from effconn.linear.blocks import Blocks
from effconn.linear.cholesky import factor_of, whitening

PADDING = 4  # points of the spectrum for each independent frequency
GRID_LOSS = 0.05  # of a line's power, at most, midway between two such points: (π / 8)² / 3
NEIGHBOURS = 30  # the frequencies on each side that a line must stand above; they fix the level to a sixth
LINE_LEVEL = 0.15  # for Fisher's (1929) test of a peak: lenient, since the line is tested again as a rival
MOST_LINES = 12  # a budget of time
SHORT = 300  # samples; without the rule for such records, a season made links in a third of those of 50
FURTHEST = 3  # reaches that a parabola is trusted beyond its middle point
REACHES = 0.1, 0.02, 0.004  # of the spacing of frequencies, for three ever finer parabolas through the peak
SAMPLES_A_LINE = 24  # in a trial; with fewer, a sinusoid with a free phase fits anything


def offers(fit: Fit) -> Iterator[Offer]:
    """Sinusoids at the sharpest lines of the residual's spectrum, with their own phase in each trial.

    They are offered together, since an own past must imitate a whole season while any harmonic is left.
    """
    contest = fit.contest
    if CYCLES.name in contest.admitted:  # The hole that a line leaves makes its neighbours look like lines.
        return
    length = typical_length(contest.plan.numbers.lengths)
    bounds = contest.bounds if contest.trials > 1 else np.array([0, fit.samples])
    layout = contest.age, bounds, length
    table, waves = np.vstack([fit.conditions, fit.residual]), np.empty((0, fit.samples))
    for _ in range(min(MOST_LINES, fit.samples // contest.trials // SAMPLES_A_LINE)):
        seen_in = [_residual(table)]
        if fit.samples < SHORT and not len(waves):  # There, two own lags can all but cancel one line.
            seen_in.append(contest.table[-1] - contest.table[-1].mean())
        lines = filter(None, (sharpest_line(series, *layout) for series in seen_in))
        if not (options := [_waves(tuned(line, table, *layout), contest.age) for line in lines]):
            break
        rests = [Blocks(option, bounds).subtract(table.copy()) for option in options]
        best = int(np.argmin([_squares_left(rest.dot(rest.T)) for rest in rests]))
        table, waves = rests[best], np.vstack([waves, options[best]])
    sizes = np.arange(2, len(waves) + 1, 2)  # Each line has two terms, and was the best of `length`.
    if len(waves):
        blocks = "trial" if contest.trials > 1 else None
        yield Offer(waves, blocks, sizes * np.log(length), sizes.tolist(), curve=True)


def sharpest_line(series: np.ndarray, age: np.ndarray, bounds: np.ndarray, length: int) -> float:
    """In cycles a sample, the peak that stands highest above the level around it; 0 if chance would do."""
    size, early = fft.next_fast_len(PADDING * length, real=True), age < length
    trial = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    laid = np.zeros((len(bounds) - 1, length), np.float32)
    laid[trial[early], age[early]] = series[early]
    spectra = fft.rfft(laid, size)
    log_power = np.log((spectra.real**2 + spectra.imag**2).sum(axis=0) + np.float32(1e-30))
    # A mean of logs hardly notices the other lines nearby. It falls short of the log mean by a known amount.
    level = ndimage.uniform_filter1d(log_power, 2 * NEIGHBOURS * PADDING) - special.digamma(len(laid))
    peak = PADDING + int((log_power - level)[PADDING:].argmax())
    if log_power[peak] - level[peak] < np.log(special.gammainccinv(len(laid), LINE_LEVEL / length)):
        return 0.0
    return peak / size


def tuned(frequency: float, table: np.ndarray, age: np.ndarray, bounds: np.ndarray, length: int) -> float:
    """The nearby frequency whose waves, with the other rows of `table`, leave least of its last row.

    A loud line must be hit exactly, or what is left of it is a line too.
    """
    gram = table.dot(table.T)

    def squares_left(frequency: float) -> float:
        return _squares_left(gram - Blocks(_waves(frequency, age), bounds).products(table))

    middle, degrees = squares_left(frequency), 2 * (len(bounds) - 1)
    gain = len(age) * (1 - middle / (_squares_left(gram) + 1e-300)) - degrees
    if GRID_LOSS * gain < math.sqrt(degrees):  # Less is at stake than the gain varies by chance.
        return frequency
    for step, reach in enumerate(np.array(REACHES) / length):
        before, after = squares_left(frequency - reach), squares_left(frequency + reach)
        middle = squares_left(frequency) if step else middle
        if (curvature := before + after - 2 * middle) <= 0:
            frequency += reach * np.sign(before - after)
            continue
        frequency += reach * min(max((before - after) / (2 * curvature), -FURTHEST), FURTHEST)
        if max(abs(before - after), curvature) < middle / len(age):  # Less than chance is at stake.
            break
    return frequency


def _squares_left(gram: np.ndarray) -> float:
    return factor_of(gram, 1).item(-1) ** 2


def _residual(table: np.ndarray) -> np.ndarray:
    weights = whitening(table @ table.T, 1)[-1]
    return weights / weights[-1] @ table if weights[-1] else 0 * table[-1]


def _waves(frequency: float, age: np.ndarray) -> np.ndarray:
    """A cosine and a sine. Adding angles takes √n of each, where there would be n."""
    steps = np.arange(width := math.isqrt(age.item(age.argmax())) + 1) * (2j * np.pi * frequency)
    turns = np.multiply.outer(np.exp(steps * width), np.exp(steps)).take(age)
    return np.array([turns.real, turns.imag])


CYCLES = Rival("cycles", "a regular cycle", offers, shows_in={"line"})
