"""Step 4: the one robust test of a term, and the same against its mirror image in time."""

from collections.abc import Collection, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from effconn.estimators.tails import deflate, log_chi_square_tail
from effconn.inference import constants
from effconn.inference.design import Design
from effconn.inference.fits import Claim
from effconn.inference.regressions import is_biased, regressions
from effconn.inference.safeguards import BASELINES, MEMORY, VOLATILITY, WALKS
from effconn.linear.cholesky import COLLINEAR
from effconn.linear.scores import clipped_scores, overlaps
from effconn.linear.slopes import Regression, long_run_variance

SPARE = 5  # the fewest degrees of freedom that a regression may leave; with fewer, t has no fourth moment
SLOWEST = 8  # frequencies, in which a random walk has over nine tenths of its power
INFLATIONS = VOLATILITY, MEMORY, WALKS


#: A claim with what its test measured; its ln p, which is 0 if too few samples are left; and the safeguard
#: that took most from its χ².
Evidence = tuple[Claim, float, str]


def tested(design: Design, targets: Any, claims: Sequence[Claim], rows: np.ndarray) -> list[Evidence]:
    """A score test of each claim on clipped errors, with its χ² divided by its `inflations`.

    The null is that the claim's term has a slope of 0, given its other terms, in its target's regression.
    With x and y what the conditions leave of the term and of the target, χ² = -(free - ½) ln (1 - r²), for
    the correlation r of x and clipped y. Clipping stops one coincidence from making a link, and so does a
    floor under the p of a term that is a few spikes. The factors are those of the clipped residual. An
    estimator other than a regression has its own χ², and gets the same factors.
    """
    data, terms = design.data, design.terms
    if not claims or len(rows) < SPARE:
        return [(claim, 0.0, VOLATILITY) for claim in claims]
    fitted = regressions(design, targets, [(*claim.given, claim.term) for claim in claims], rows)
    x, left, slopes, free = fitted.last, fitted.residuals, fitted.slopes[:, -1], fitted.free
    # A bell curve's standard deviation is 1.25 times its mean size, and no size is n times the mean.
    clip = constants.CLIP * 1.25 if VOLATILITY in data.safeguards else float(len(rows))
    # This clips `left` in place, so the inflations below see the clipped residuals.
    gain, r_square, spikes, drift = clipped_scores(x, left, slopes, clip, COLLINEAR * len(rows))
    factors = inflations(x, left, data.safeguards, data.needs.states)
    variance = factors.prod(axis=0)
    chi_square = np.where(free >= SPARE, -(free - 0.5) * np.log1p(-r_square), 0)
    # A term that is k spikes meets them all by chance once in n^k.
    log_p = np.maximum(log_chi_square_tail(chi_square / variance), -np.log(len(rows)) * spikes)
    rivals = [BASELINES] * 3 if is_biased(design, rows) else INFLATIONS

    if data.needs.linear:
        claimed = [claim.term for claim in claims]
        has_units = np.isfinite(data.unit[targets] + data.unit[terms.reading[claimed]])
        signs = np.where(has_units & (terms.factor[claimed] < 0), np.sign(slopes), np.nan)
        sizes: Any = zip((np.log2(1 + gain) / 2).tolist(), repeat(len(rows)), signs.tolist())
    else:
        sizes = [claim.size for claim in claims]
        log_p = np.array([deflate(claim.log_p, own) for claim, own in zip(claims, variance)])
    figures = zip(sizes, (drift / factors[1] ** 0.5).tolist(), variance.tolist())
    measured = [Claim(*claim[:4], *own) for claim, own in zip(claims, figures)]
    return list(zip(measured, log_p.tolist(), [rivals[largest] for largest in factors.argmax(axis=0)]))


def inflations(
    x: np.ndarray, errors: np.ndarray, safeguards: Collection[str], states: Any = False
) -> np.ndarray:
    """Three factors by which Σ x e varies more than for independent samples, for each row of the two.

    White's (1980) is n Σ x²e² / (Σ x² Σ e²), for a size that they share. Bartlett's (1935) is
    1 + 2 Σ ρx(k) ρe(k), for a memory that they share: by Parseval's theorem, the overlap of their spectra.
    Near a unit root z has no bell curve (Sims, Stock and Watson, 1990), so the third grows with x's share of
    power at the slowest frequencies. Each loses what chance alone would add, and none is under 1.
    The errors are those that are left with x fitted, so that a few large pulses can still make a link.

    Counting `states` also sees a change in how often the target errs, so the errors' sizes answer too.
    """
    white, bartlett, slowest = overlaps(x, errors, SLOWEST)
    if states:
        sizes = abs(errors) - abs(errors).mean(axis=1, keepdims=True)
        white, bartlett = np.maximum([white, bartlett], overlaps(x, sizes, SLOWEST)[:2])
    chance = 2 / x.shape[1]
    walk = np.interp(slowest - SLOWEST * chance, [0, 0.75], [1, constants.WALK_VARIANCE])
    factors = [white - 2 * chance**0.5, bartlett - chance**0.5, walk]
    return np.maximum(np.array(factors) * [[name in safeguards] for name in INFLATIONS], 1)


def arrow_of_time(design: Design, target: int, claim: Claim, rows: np.ndarray, is_blurred: bool) -> float:
    """The ln p that a claim's slope exceeds the same slope in the reversed recording.

    Mixing, a common reference and zero-phase filters leave unlinked sources with the same covariances
    either way round (Haufe et al., 2013; Winkler et al., 2016). The variance of the two slopes' difference
    is Newey and West's (1987), from each sample's influence on it. `rows` are the target's samples.

    If one end's timing `is_blurred`, a true link leaves an echo of any sign, scale and lag that runs
    backwards. So then the partial correlation must exceed the largest of any lag in the reversed recording.
    """
    terms, mirror = design.terms, design.reversed
    # The drivers' terms were made forwards, and have no mirror image.
    given = [term for term in claim.given if terms.node[term] >= 0]
    echoes = [claim.term]
    asked = given + echoes
    if is_blurred:
        echoes += set(design.own_lags(terms.reading[claim.term], design.data.max_lag)) - set(given)
    back_rows = np.flatnonzero(mirror.has(target, asked))
    ahead, of_ahead = _largest_slope(regressions(design, target, [asked], rows), is_blurred)
    backwards = regressions(mirror, target, [[*given, echo] for echo in echoes], back_rows)
    back, of_back = _largest_slope(backwards, is_blurred)
    sign = np.sign(back if is_blurred else ahead)
    influence = np.zeros(len(design.weights))
    influence[rows] = np.sign(ahead) * of_ahead
    influence[-1 - back_rows] -= sign * of_back
    excess = np.fmax(abs(ahead) - sign * back, 0)
    variance = long_run_variance(influence, run=4 + int(len(rows) ** 0.5))
    return log_chi_square_tail(excess**2 / np.fmax(variance, 1e-300))


def _largest_slope(fitted: Regression, standardised: bool) -> tuple[float, np.ndarray]:
    """Of any regression's last term, or else its r / √(1 - r²); and each row's influence on it."""
    weights, left, slopes = fitted.last, fitted.residuals, fitted.slopes[:, -1]
    units = np.sqrt(np.vecdot(weights, weights) * np.vecdot(left, left) + 1e-300) ** standardised
    best = np.nan_to_num(abs(slopes / units)).argmax()
    return slopes[best] / units[best], weights[best] * left[best] / units[best]
