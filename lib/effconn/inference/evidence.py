"""Step 4: the one robust test of a term, and the same against its mirror image in time."""

from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy import fft

from effconn.estimators.tails import deflate, log_chi_square_tail
from effconn.inference import constants
from effconn.inference.design import Design
from effconn.inference.instruments import Instruments, is_biased
from effconn.inference.safeguards import BASELINES, MEMORY, VOLATILITY, WALKS
from effconn.inference.selection import Claim
from effconn.linear.cholesky import COLLINEAR
from effconn.linear.slopes import Regression, squared_runs
from effconn.papers.findings import Link

SPARE = 5  # the fewest degrees of freedom that a regression may leave; with fewer, t has no fourth moment
INFLATIONS = VOLATILITY, MEMORY, WALKS


class Evidence(NamedTuple):
    """A claim after its test."""

    log_p: float  # 0 if too few samples are left
    link: Link
    rivals: list[str]  # what took most from its χ²
    drift: float  # the furthest that its running score strays, in standard errors of the whole


def regressions(
    design: Design, target: int, terms: Sequence[int], rows: np.ndarray
) -> Callable[[Sequence[int]], Regression]:
    """From any of these terms to the target's regression on them: weighted, with a constant, and unbiased.

    Its last terms are those that were asked for, in their order.
    """
    terms = list(dict.fromkeys(terms))
    place = {term: number for number, term in enumerate(terms)}
    if is_biased(design, rows):
        instruments = Instruments(design, [*terms, target], rows)
        return lambda some: instruments.regression([place[term] for term in some])
    return _least_squares(design, target, terms, rows)


def _least_squares(
    design: Design, target: int, terms: Sequence[int], rows: np.ndarray
) -> Callable[[Sequence[int]], Regression]:
    place = {term: number for number, term in enumerate(terms, 1)}
    table = design.values([0, *terms, target], rows)
    table[0] = 1
    table *= design.weights[rows]
    gram, free = table @ table.T, len(rows) * (1 - design.account.spent / len(design.weights))
    return lambda some: Regression.among(table, gram, [0, *(place[term] for term in some)], free)


def tested(design: Design, target: int, claims: Sequence[Claim], rows: np.ndarray) -> list[Evidence]:
    """A score test of each claim on clipped errors, with its χ² divided by its `inflations`.

    With x and y what the conditions leave of the term and of the target, χ² = -free × ln (1 - r²), for the
    correlation r of x and clipped y. Clipping stops one coincidence from making a link. An estimator other
    than a regression has its own χ², and gets the same factors.
    """
    data, terms = design.data, design.terms
    if not claims or len(rows) < SPARE:
        return [Evidence(0.0, claim.link, [VOLATILITY], 0) for claim in claims]
    regress = regressions(
        design, target, [term for claim in claims for term in (*claim.given, claim.term)], rows
    )
    weights, targets, left, free = map(
        np.array, zip(*(regress([*c.given, c.term]).slopes(-1) for c in claims))
    )
    source = np.nan_to_num(weights[:, 0] / np.linalg.norm(weights, axis=2))
    effect = np.vecdot(source, targets)
    errors = left + effect[:, None] * source
    squares = np.vecdot(errors, errors) + COLLINEAR * len(rows)
    bits = -np.log2(1 - effect**2 / squares) / 2

    if VOLATILITY in data.safeguards:
        bound = constants.CLIP_ERRORS * abs(errors).mean(axis=1, keepdims=True)
        errors, left = errors.clip(-bound, bound), left.clip(-bound, bound)
    r_square = np.vecdot(source, errors) ** 2 / (np.vecdot(errors, errors) + COLLINEAR * len(rows))
    factors = inflations(source, left, data.safeguards)
    variance = factors.prod(axis=0)
    log_p = log_chi_square_tail(-np.where(free < SPARE, 0, free - 0.5) * np.log1p(-r_square) / variance)
    scores = source * left
    drift = abs(scores.cumsum(axis=1)).max(axis=1) / np.sqrt(np.vecdot(scores, scores) * factors[1] + 1e-300)

    found = []
    for i, (term, _, _, own_log_p, link) in enumerate(claims):
        if data.needs.linear:
            has_slope = terms.factor[term] < 0 and all(
                data.readings[r].form != "state" and not data.readings[r].turn
                for r in (target, terms.reading[term])
            )
            link = Link(term, bits[i], np.nan, len(rows), np.sign(effect[i]) if has_slope else np.nan)
        else:
            log_p[i] = deflate(own_log_p, variance[i])
        rival = BASELINES if is_biased(design, rows) else INFLATIONS[factors[:, i].argmax()]
        found.append(Evidence(log_p[i], link, [rival], drift[i]))
    return found


def inflations(x: np.ndarray, errors: np.ndarray, safeguards: Collection[str]) -> np.ndarray:
    """Three factors by which Σ x e varies more than for independent samples, for each row of the two.

    White's (1980) is n Σ x²e² / (Σ x² Σ e²), for a size that they share. Bartlett's (1935) is
    1 + 2 Σ ρx(k) ρe(k), for a memory that they share: by Parseval's theorem, the overlap of their spectra.
    Near a unit root z has no bell curve (Sims, Stock and Watson, 1990), so the third grows with x's share of
    power at the slowest frequencies. None is under 1. The errors are those that are left with x fitted, so
    that a few large pulses can still make a link.
    """
    x, errors = (rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-150) for rows in (x, errors))
    white = np.vecdot(x**2, errors**2) * np.count_nonzero(errors, axis=1)
    size = fft.next_fast_len(x.shape[1], real=True)
    power, noise = (abs(fft.rfft(rows, size)) ** 2 + 1e-30 for rows in (x, errors))
    power /= power.sum(axis=1, keepdims=True)
    bartlett = np.vecdot(power, noise) / noise.mean(axis=1)
    slow = np.minimum(1.3 * power[:, :8].sum(axis=1), 1)
    if constants.XWALK:
        slow = (1.3 * power[:, :8].sum(axis=1) - 24 / size).clip(0, 1)
    white, bartlett = white - constants.XSE * (8 / size) ** 0.5, bartlett - constants.XSE * (2 / size) ** 0.5
    factors = np.array([white, bartlett, 1 + (constants.WALK_VARIANCE - 1) * slow])
    return np.where([[name in safeguards] for name in INFLATIONS], factors.clip(1), 1)


def arrows_of_time(design: Design, target: int, claims: Sequence[Claim], rows: np.ndarray) -> list[float]:
    """For each claim, the ln p that its slope exceeds the same slope in the reversed recording.

    Mixing, a common reference and zero-phase filters leave unlinked sources with the same covariances
    either way round (Haufe et al., 2013; Winkler et al., 2016). The variance of the two slopes' difference
    is Newey and West's (1987), from each sample's influence on it. `rows` are the target's samples.
    """
    samples, mirror = len(design.weights), design.reversed
    terms = list(dict.fromkeys(term for claim in claims for term in (*claim.given, claim.term)))
    is_used = np.zeros(samples, bool)
    is_used[mirror.rows(target, terms)] = True
    is_used &= (design.is_row | (design.data.age == 0))[::-1]
    sides = [(design, rows), (mirror, is_used.nonzero()[0])]
    fitters = [_least_squares(side, target, terms, own) for side, own in sides]
    width, found = max(int(len(rows) ** 0.5), 4), []
    for claim in claims:
        # The drivers' terms were made forwards, and have no mirror image.
        given = [[term for term in claim.given if design.terms.node[term] >= 0]] * 2
        slopes, influence = np.zeros(2), np.zeros((2, samples))
        for side, (regress, (_, own)) in enumerate(zip(fitters, sides)):
            (weights,), values, residual, _ = regress([*given[side], claim.term]).slopes(-1)
            slopes[side], influence[side, own] = weights @ values, weights * residual
        excess = max(abs(slopes[0]) - np.sign(slopes[0]) * slopes[1], 0)
        variance = squared_runs(influence[0] - influence[1, ::-1], width) / width + 1e-300
        found.append(float(log_chi_square_tail(np.nan_to_num(excess**2 / variance))))
    return found
