"""Links within one sample: pairs of nodes whose residuals are correlated, whichever others are held fixed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import special

from effconn.estimators.tails import chi_square, log_chi_square_tail
from effconn.inference import constants
from effconn.inference.evidence import SPARE, inflations
from effconn.inference.safeguards import MEMORY, VOLATILITY
from effconn.inference.table import Test
from effconn.linear.partial import weakest_partials
from effconn.papers.study import Study
from effconn.sensors import Findings
from effconn.significance import any_of, q_values

MOST_CONDITIONS = 4  # a budget of time
PLAUSIBLE = 6.6  # the χ² of p = 0.01: a weaker pair is neither tested further nor conditioned on
SKEW_Z = 1.645  # the z of skew that rules out a direction: 5%, one-sided
NEAR_ONE = 1 - 1e-9  # the largest correlation, so that Fisher's transform is finite


@dataclass(frozen=True)
class SameTime:
    """Each pair's evidence, in [source, target] matrices over the study's nodes.

    The test is χ² = arctanh(r)² (n - 3) / inflation, for the weakest partial correlation r, as in the PC
    algorithm (Spirtes and Glymour, 1991). The inflation is the product of White's and Bartlett's factors.
    """

    correlation: np.ndarray  # the weakest partial one
    samples: np.ndarray
    free: np.ndarray  # 1 / the variance of its Fisher transform; NaN for an untested pair
    skew: np.ndarray  # the z by which third moments favour this direction over the other
    oriented: np.ndarray  # whether the link is known to run this way
    ruled_out: np.ndarray  # whether it is known not to
    is_tied: np.ndarray  # whether the target's residual moves with another's, and nothing explains why
    overall_p: float  # of the hypothesis that no two residuals are correlated

    @classmethod
    def of(cls, study: Study, residuals: Sequence[np.ndarray]) -> "SameTime":
        """From what is left of each node but the covariates, with 0 for a sample that was not used.

        Only pairs of targets are tested. The other nodes serve as conditions, and count in `overall_p`.
        """
        nodes = len(study.allowed)
        errors = np.pad(residuals, [(0, len(study.covariates)), (0, 0)])
        seen = (abs(errors) > 1e-9).astype(np.float32)  # An exact fit leaves only rounding, like a gap.
        errors *= seen / np.sqrt(np.vecdot(errors, errors) / seen.sum(axis=1).clip(1) + 1e-300)[:, None]
        samples = (seen @ seen.T).astype(float)
        plain = (errors @ errors.T / samples.clip(1)).clip(-NEAR_ONE, NEAR_ONE)
        measured = ~np.eye(nodes, dtype=bool) & (samples > 2 * SPARE)
        free, skew = np.where(measured, samples - 3, np.nan), np.zeros((nodes, nodes))

        # A weaker pair cannot pass at any usual rate, so its variance is left as it is.
        shortlist = np.triu(_q_values(plain, free) < 0.5)
        for a in np.flatnonzero(shortlist.any(axis=1)):
            (b,) = shortlist[a].nonzero()
            r, x, y = plain[a, b, None], errors[a] * seen[b], errors[b] * seen[a]
            free[a, b] = free[b, a] = free[a, b] / inflations(x, y - r * x, [VOLATILITY, MEMORY]).prod(axis=0)
            skew[a, b] = _skew(x, y, r) * constants.XSKEW
        squares = np.nan_to_num(_chi_square(plain, free))
        each, pairs = special.chdtrc(1, squares), max(measured.sum() / 2, 1)
        overall_p = min(special.chdtrc(pairs, squares.sum() / 2), each.min() * pairs)
        # Once some nodes are known to be tied, it takes little to suspect another.
        is_near = (each < constants.TIE_LEVEL / nodes) & (plain**2 > constants.TIE_SIZE)
        is_tied = is_near.any(axis=0) & measured & (overall_p < constants.CHECK_LEVEL)

        is_target, weakest = np.isin(np.arange(nodes), study.targets), _weakest(plain, free)
        # What is left of a tie whose nodes are mostly joined by others is the error of that correction.
        weakest *= weakest**2 > constants.XF * plain**2
        free[~((study.allowed | study.allowed.T) & np.outer(is_target, is_target))] = np.nan
        unknown = np.zeros((nodes, nodes), bool)
        return cls(weakest, samples, free, skew - skew.T, unknown, unknown, is_tied, overall_p)

    def net_of(self, nodes: np.ndarray, model: Findings, lagged: Iterable[tuple[int, int]]) -> "SameTime":
        """The evidence that is left, given a model of these nodes, and the directions that it gives.

        A pair keeps what it has in the model's correlation of the nodes' own shocks, or else the χ² that the
        model leaves unexplained. Skew never gives a direction, since a skewed hidden cause would mimic one.
        But it can tell against one, in favour of the other way, if that way is also a `lagged` link.
        """
        among, weakest = np.ix_(nodes, nodes), self.correlation.copy()
        # An untested node, such as a covariate, can still be a condition.
        free = np.nan_to_num(self.free[among], nan=self.samples.max())
        left = np.maximum(abs(_weakest(model.correlation, free)), np.tanh(np.sqrt(model.unexplained / free)))
        weakest[among] = np.sign(weakest[among]) * np.fmin(abs(weakest[among]), left)

        (oriented, predicts), against = np.zeros((2, *weakest.shape), bool), self.skew < -SKEW_Z
        oriented[among] = model.oriented
        for pair in lagged:
            predicts[pair] = True
        known, is_tied = oriented & ~against, self.is_tied.copy()
        is_tied[among] &= (_chi_square(weakest, self.free) > PLAUSIBLE)[among] & ~(known | known.T)[among]
        ruled_out = known.T | against & predicts.T & ~oriented
        return replace(self, correlation=weakest, oriented=known, ruled_out=ruled_out, is_tied=is_tied)

    def joining(self, tests: Iterable[Test]) -> "SameTime":
        """With these lagged links too, which have no direction, wherever they are the pair's surer evidence."""
        correlation, free = self.correlation.copy(), self.free.copy()
        strongest = np.nan_to_num(_chi_square(correlation, free)).max(axis=0)
        for test in tests:
            both, squares = (test.pair, test.pair[::-1]), chi_square(test.before)
            if squares > max(_chi_square(correlation[test.pair], free[test.pair]), constants.XJ * strongest[list(test.pair)].max()):
                correlation[both] = np.copysign(np.sqrt(1 - 4**-test.link.bits), test.link.sign)
                free[both] = squares / fisher_z(correlation[both]) ** 2
        return replace(self, correlation=correlation, free=free)

    @cached_property
    def q(self) -> np.ndarray:
        """Benjamini and Hochberg's, among these pairs alone."""
        return _q_values(self.correlation, self.free)

    def scores(self, fdr: float, lagged_links: int) -> np.ndarray:
        """-log₁₀ p, corrected by a weight, so that chance adds nothing where such links are rare.

        The weight is their share of all the links that were found. Skew splits it between the directions.
        """
        if not (found := np.sum(self.q <= fdr) / 2):
            return np.zeros_like(self.free)
        log_weight = np.log(found / (found + lagged_links)) + special.log_ndtr(self.skew)
        log_p = log_chi_square_tail(_chi_square(self.correlation, self.free))
        return -any_of(np.nan_to_num(log_p), log_weight) / np.log(10) * ~self.ruled_out

    def rows(self, names: Sequence[str], fdr: float) -> list[dict[str, Any]]:
        """Those of `Network.same_time`: the pairs that pass, surest first."""
        is_first, squares = (
            self.oriented | ~np.tri(len(self.q), dtype=bool),
            _chi_square(self.correlation, self.free),
        )
        pairs = zip(*np.nonzero((self.q <= fdr) & is_first & ~self.oriented.T))
        return [
            {
                "source": names[pair[0]],
                "target": names[pair[1]],
                "oriented": self.oriented[pair],
                "bits": -np.log2(1 - self.correlation[pair] ** 2) / 2,
                "p": special.chdtrc(1, squares[pair]),
                "q": self.q[pair],
                "samples": self.samples[pair],
                "sign": np.sign(self.correlation[pair]),
            }
            for pair in sorted(pairs, key=lambda pair: -squares[pair])
        ]


def fisher_z(correlation: np.ndarray) -> np.ndarray:
    return np.arctanh(correlation.clip(-NEAR_ONE, NEAR_ONE))


def _chi_square(correlation: np.ndarray, free: np.ndarray) -> np.ndarray:
    return fisher_z(correlation) ** 2 * free


def _q_values(correlation: np.ndarray, free: np.ndarray) -> np.ndarray:
    above, q = np.triu(~np.isnan(free)), np.full(free.shape, np.nan)
    q[above] = q_values(special.erfc(np.sqrt(_chi_square(correlation[above], free[above]) / 2)))
    return np.fmin(q, q.T)


def _weakest(correlation: np.ndarray, free: np.ndarray) -> np.ndarray:
    return weakest_partials(correlation, _chi_square(correlation, free) > PLAUSIBLE, MOST_CONDITIONS)


def _skew(x: np.ndarray, y: np.ndarray, r: np.ndarray) -> np.ndarray:
    """If x → y, then E x²y = r E x³ and E xy² = r² E x³, so the first is the larger in size. This is its z.

    It is a form of the third-cumulant rule of Hyvärinen and Smith (2013).
    """
    # The linear terms add up to 0. They allow for the means having been fitted.
    forward, backward = x * (x * y - 2 * r) - y, y * (x * y - 2 * r) - x
    contrast = (
        forward * np.sign(forward.sum(axis=1))[:, None] - backward * np.sign(backward.sum(axis=1))[:, None]
    )
    return contrast.sum(axis=1) / (np.linalg.norm(contrast, axis=1) + 1e-30)
