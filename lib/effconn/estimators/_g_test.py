"""Compiled loops for the G test: the information in the counts of `tables`, and its null distribution.

In each stratum, G / 2 = Σ n ln n - Σ row ln row - Σ column ln column + total ln total, in nats.
"""

import math

import numpy as np

from effconn._util.compiled import compiled

BITS, SAMPLES, LOG_P = range(3)  # the rows of the scores
# A 2×2 table that expects at least this many in each cell follows χ², and is not enumerated.
WELL_FILLED = 20  # a convention, four times the textbook's, since the p-values that matter are small
# Bits are multiples of this, about 1e-12: far above the rounding of a table's sum, whose order depends on the
# processor. So candidates that tell the same have equal bits, and the first of them wins.
GRID = 2.0**-40
NEGLIGIBLE = 1e-9  # nats that are only rounding
SPARSE_MARGIN = 10  # a convention: with no sure degree of freedom, the floor for ln p is -G / 2 less this
# Conventions for finding a saddlepoint. Even by halving alone, so many steps use all the digits.
MOST_TILT, MOST_STEPS, CONVERGED = 100.0, 60, 1e-4
UNLIKELY = -30  # ln of an outcome's chance beside the likeliest, under which it changes no digit that matters
FAR_Z = 30  # short of 38, where the normal's tail underflows; there φ(z) / z is right to 1 / z²
#: Values and the ln of their chances. Those of variable v are from `bounds[v]` to `bounds[v + 1]`.
Outcomes = list[tuple[float, float]]


@compiled
def score(
    tables: np.ndarray, strata: np.ndarray, with_p: bool, n_log_n: np.ndarray, log_factorial: np.ndarray
) -> np.ndarray:
    """Rows of bits, samples and ln p for the tables.

    Unless `with_p`, the last is a rough floor: the tail of a χ² that has only the sure degrees of freedom.
    """
    scores = np.zeros((3, len(tables)))
    for g, table in enumerate(tables):
        total, samples, degrees = _statistic(table, strata, n_log_n)
        scores[BITS, g] = np.rint(total / max(samples, 1) / math.log(2) / GRID) * GRID
        scores[SAMPLES, g] = samples
        if total <= NEGLIGIBLE:
            continue
        if with_p:
            scores[LOG_P, g] = _log_tail(total, table, strata, n_log_n, log_factorial)
        elif degrees:
            scores[LOG_P, g] = _log_gamma_tail(total, degrees / 2, degrees / 2)
        else:
            scores[LOG_P, g] = -total - SPARSE_MARGIN
    return scores


@compiled
def _statistic(table: np.ndarray, strata: np.ndarray, n_log_n: np.ndarray) -> tuple[float, int, int]:
    """G / 2, which is samples × nats; the samples; and the degrees of freedom that are sure to be there.

    Those are of the states that expect a row or more in every cell.
    """
    total, samples, degrees = 0.0, 0, 0
    for s in range(len(strata) - 1):
        cells, in_stratum, least_cell, states = range(strata[s], strata[s + 1]), 0, len(n_log_n), 0
        for cell in cells:
            in_cell = 0
            for state in range(table.shape[1]):
                in_cell += table[cell, state]
            in_stratum, least_cell = in_stratum + in_cell, min(least_cell, in_cell)
            total -= n_log_n[in_cell]
        total += n_log_n[in_stratum]
        for state in range(table.shape[1]):
            in_state = 0
            for cell in cells:
                in_state += table[cell, state]
                total += n_log_n[table[cell, state]]
            total -= n_log_n[in_state]
            states += in_state * least_cell >= max(in_stratum, 1)
        samples, degrees = samples + in_stratum, degrees + max(states - 1, 0) * (len(cells) - 1)
    return max(total, 0.0), samples, degrees


@compiled
def draw(
    table: np.ndarray,
    strata: np.ndarray,
    within: bool,
    draws: int,
    seed: int,
    n_log_n: np.ndarray,
    log_factorial: np.ndarray,
) -> np.ndarray:
    """Bits of tables whose source is permuted, over all rows or `within` strata, without touching a row.

    Permuting deals a block's deck of the source's states out to its cells, so each count is hypergeometric.
    """
    blocks = strata if within else np.array([0, len(table)])
    nats, in_cells, counter = np.empty(draws), table.sum(axis=1), np.uint64(seed)
    dealt, deck = np.empty_like(table), np.zeros_like(table[0])
    for d in range(draws):
        for b in range(len(blocks) - 1):
            cells, in_deck = range(blocks[b], blocks[b + 1]), 0
            for cell in cells:  # The last deal left the deck empty.
                in_deck += in_cells[cell]
                for state in range(len(deck)):
                    deck[state] += table[cell, state]
            for cell in cells:
                wanted, others = in_cells[cell], in_deck
                in_deck -= wanted
                for state in range(len(deck)):
                    others -= deck[state]
                    counter += np.uint64(0x9E3779B97F4A7C15)
                    got = _hypergeometric(deck[state], others, wanted, counter, log_factorial)
                    dealt[cell, state] = got
                    deck[state] -= got
                    wanted -= got
        nats[d] = _statistic(dealt, strata, n_log_n)[0]
    return nats / max(table.sum(), 1) / math.log(2)


@compiled
def _hypergeometric(good: int, bad: int, drawn: int, counter: np.uint64, log_factorial: np.ndarray) -> int:
    """By inversion outwards from the mode. The uniform number is SplitMix64's hash (Steele et al., 2014)."""
    least, most = max(0, drawn - bad), min(good, drawn)
    if least == most:
        return least
    bits = (counter ^ (counter >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    low = high = int((drawn + 1) * (good + 1) / (good + bad + 2))
    p_low = p_high = math.exp(_log_chance(low, good, bad, drawn, log_factorial))
    left = (bits >> np.uint64(11)) * 2.0**-53 - p_low
    while left > 0 and (low > least or high < most):
        if high < most:
            p_high *= (good - high) * (drawn - high) / ((high + 1) * (bad - drawn + high + 1))
            high, left = high + 1, left - p_high
            if left <= 0:
                return high
        if low > least:
            p_low *= low * (bad - drawn + low) / ((good - low + 1) * (drawn - low + 1))
            low, left = low - 1, left - p_low
    return low


@compiled
def _log_chance(k: int, good: int, bad: int, drawn: int, f: np.ndarray) -> float:
    """ln of the hypergeometric probability of k good ones, if f holds ln n!. With n ln n, it is -G / 2."""
    margins = f[good] + f[bad] + f[drawn] + f[good + bad - drawn] - f[good + bad]
    return margins - f[k] - f[good - k] - f[drawn - k] - f[bad - drawn + k]


@compiled
def _log_tail(
    total: float, table: np.ndarray, strata: np.ndarray, n_log_n: np.ndarray, log_factorial: np.ndarray
) -> float:
    """ln P(total nats or more) under permutation within strata.

    The statistic splits exactly into those of nested 2×2 tables, each hypergeometric given its margins.
    Their outcomes are listed, and the tail of their sum is a saddlepoint approximation. Well-filled ones
    are pooled into one gamma variable, with the correction of Williams (1976) to its mean.
    """
    outcomes, bounds, above = [(0.0, 0.0)], [0, 1], np.empty_like(table[0])
    shape = mean = log_observed = 0.0  # The first two are the gamma variable's.
    for s in range(len(strata) - 1):
        above[:] = 0
        for cell in range(strata[s], strata[s + 1]):
            corner = beside = 0
            for state in range(len(above)):
                good, bad = corner + above[state], beside + table[cell, state]
                drawn, n = corner + beside, good + bad
                least_expected = min(good, bad) * min(drawn, n - drawn) / max(n, 1)
                if least_expected >= WELL_FILLED:
                    williams = (n / good + n / bad - 1) * (n / drawn + n / (n - drawn) - 1) / (6 * n)
                    shape, mean = shape + 0.5, mean + (1 + williams) / 2
                elif least_expected > 0:
                    for k in range(max(0, drawn - bad), min(good, drawn) + 1):
                        nats = -_log_chance(k, good, bad, drawn, n_log_n)
                        outcomes.append((nats, _log_chance(k, good, bad, drawn, log_factorial)))
                    bounds.append(len(outcomes))
                    log_observed += _log_chance(corner, good, bad, drawn, log_factorial)
                corner, beside = good, bad
                above[state] += table[cell, state]
    log_p = _saddlepoint(total, outcomes, bounds, shape, mean / shape if shape else 0.0)
    return log_p if shape else max(log_p, log_observed)


@compiled
def _saddlepoint(total: float, outcomes: Outcomes, bounds: list[int], shape: float, scale: float) -> float:
    """ln P(sum ≥ total) for independent listed variables plus a gamma variable.

    With K the cumulant generating function and K′(t) = total, let w = √(2 (t · total - K(t))) and
    u = t √K″(t). Then r* = w + ln(u / w) / w is about normal (Barndorff-Nielsen, 1986).
    """
    _, mean, variance = _cumulants(0.0, outcomes, bounds, shape, scale)
    if variance < 1e-12:
        return 0.0
    if total < mean + math.sqrt(variance):  # In the bulk a gamma with two matching moments is enough.
        return _log_gamma_tail(total, mean, variance)
    low, high = 0.0, 1 / scale if shape else MOST_TILT
    tilt = min((1 - mean / total) * mean / variance, 0.99 * high)
    for _ in range(MOST_STEPS):
        log_moment, mean, variance = _cumulants(tilt, outcomes, bounds, shape, scale)
        if abs(mean - total) < CONVERGED * total:
            break
        low, high = (tilt, high) if mean < total else (low, tilt)
        newton = tilt + (total - mean) / variance
        tilt = newton if low < newton < high else (low + high) / 2
    chernoff = min(log_moment - tilt * total, -NEGLIGIBLE)
    w, u = math.sqrt(-2 * chernoff), tilt * math.sqrt(max(variance, 1e-300))
    return min(_log_normal_tail(w + math.log(u / w) / w), chernoff)


@compiled
def _cumulants(
    tilt: float, outcomes: Outcomes, bounds: list[int], shape: float, scale: float
) -> tuple[float, ...]:
    """The cumulant generating function of the sum at `tilt`, and its first two derivatives."""
    tilted = scale / (1 - tilt * scale)
    log_moment, mean, variance = -shape * math.log1p(-tilt * scale), shape * tilted, shape * tilted**2
    for part in range(len(bounds) - 1):
        top, mass, first, second = -np.inf, 0.0, 0.0, 0.0
        for i in range(bounds[part], bounds[part + 1]):
            top = max(top, outcomes[i][1] + tilt * outcomes[i][0])
        for i in range(bounds[part], bounds[part + 1]):
            value, log_chance = outcomes[i]
            log_weight = log_chance + tilt * value - top
            if log_weight > UNLIKELY:
                weight = math.exp(log_weight)
                mass, first, second = mass + weight, first + weight * value, second + weight * value**2
        log_moment, mean = log_moment + top + math.log(mass), mean + first / mass
        variance += second / mass - (first / mass) ** 2
    return log_moment, mean, variance


@compiled
def _log_gamma_tail(value: float, mean: float, variance: float) -> float:
    """The cube root of a gamma variable is nearly normal (Wilson and Hilferty, 1931)."""
    ninth = variance / mean**2 / 9
    return _log_normal_tail((np.cbrt(value / mean) - 1 + ninth) / math.sqrt(ninth))


@compiled
def _log_normal_tail(z: float) -> float:
    if z < FAR_Z:
        return math.log(math.erfc(z / math.sqrt(2)) / 2)
    return -z * z / 2 - math.log(z * math.sqrt(2 * math.pi))
