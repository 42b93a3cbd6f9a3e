"""Links within one sample: pairs of nodes whose residuals are correlated, whichever others are held fixed."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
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
from effconn.linear.scaling import unit_rows
from effconn.papers.study import Study
from effconn.sensors import Ties
from effconn.significance import any_of, q_values

MOST_CONDITIONS = 4  # a budget of time
PLAUSIBLE = 6.6  # the χ² of p = 0.01: a weaker pair is neither tested further nor conditioned on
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
    floor: np.ndarray  # the least r² that is not tiny beside the largest at either end
    oriented: np.ndarray  # whether the link is known to run this way
    is_tied: np.ndarray  # whether the target's residual moves with another's, and nothing explains why
    move_together: bool  # whether a test over all the pairs finds that some residuals are correlated

    @classmethod
    def of(cls, study: Study, residuals: Sequence[np.ndarray]) -> "SameTime":
        """From what is left of each node but the covariates, with 0 for a sample that was not used.

        Only pairs of targets are tested. The other nodes serve as conditions, and count in `move_together`.
        """
        errors = np.pad(residuals, [(0, len(study.covariates)), (0, 0)])
        nodes = len(errors)
        seen = (abs(errors) > 1e-9) * 1.0  # An exact fit leaves only rounding, like a gap.
        samples = seen @ seen.T
        errors = unit_rows(errors * seen) * samples.diagonal()[:, None] ** 0.5
        measured = ~np.eye(nodes, dtype=bool) & (samples > 2 * SPARE)
        plain = (errors @ errors.T / samples.clip(1)).clip(-NEAR_ONE, NEAR_ONE)
        free, floor = np.where(measured, samples - 3, np.nan), floor_of(plain**2 * measured)

        # A weaker pair cannot pass at any usual rate, so its variance is left as it is.
        shortlist = np.triu(_q_values(plain, free) < 0.5)
        for a in np.flatnonzero(shortlist.any(axis=1)):
            (b,) = shortlist[a].nonzero()
            x = errors[a] * seen[b]
            left = (errors[b] - plain[a, b, None] * errors[a] * seen[b]) * seen[a]
            free[a, b] = free[b, a] = free[a, b] / inflations(x, left, [VOLATILITY, MEMORY]).prod(axis=0)
        squares = np.nan_to_num(_chi_square(plain, free))
        pairs = max(measured.sum() / 2, 1)
        overall_p = min(special.chdtrc(pairs, squares.sum() / 2), special.chdtrc(1, squares.max()) * pairs)
        move_together = overall_p < constants.CHECK_LEVEL
        # Once some nodes are known to be tied, it takes little to suspect another.
        is_near = special.chdtrc(1, squares.max(axis=0)) < constants.TIE_LEVEL / nodes
        is_tied = is_near & measured & move_together

        is_target = np.isin(range(nodes), study.targets)
        weakest = weakest_partials(plain, squares > PLAUSIBLE, MOST_CONDITIONS)
        free[~((study.allowed | study.allowed.T) & np.outer(is_target, is_target))] = np.nan
        return cls(weakest, samples, free, floor, np.zeros_like(measured), is_tied, move_together)

    def net_of(self, nodes: np.ndarray, model: Ties) -> "SameTime":
        """The evidence that is left, given a model of these nodes, and the directions that it gives.

        A pair with a tie keeps what it has in the model's correlation of the nodes' own shocks. Any other
        keeps the χ² that the model leaves unexplained. The model fits, so it needs no floor.
        """
        among, other = np.ix_(nodes, nodes), deepcopy(self)
        free = np.nan_to_num(self.free[among], nan=self.samples.max())  # for untested nodes, too
        left = np.where(model.tied, abs(model.correlation), np.tanh(np.sqrt(model.unexplained / free)))
        other.correlation[among] = left = self.correlation[among].clip(-left, left)
        other.oriented[among], other.floor[among] = model.oriented, 0
        other.is_tied[among] &= (_chi_square(left, free) > PLAUSIBLE) & ~(model.oriented | model.oriented.T)
        return other

    def joining(self, tests: Iterable[Test]) -> "SameTime":
        """With these lagged links too, which have no direction, where they are the pair's surer evidence."""
        correlation, free = self.correlation.copy(), self.free.copy()
        for test in tests:
            both, size = (test.pair, test.pair[::-1]), np.sqrt(1 - 4**-test.link.bits)
            if size > abs(correlation[test.pair]):
                correlation[both] = np.copysign(size, test.link.sign)
                free[both] = chi_square(test.before) / fisher_z(size) ** 2
        return replace(self, correlation=correlation, free=free)

    @cached_property
    def q(self) -> np.ndarray:
        """Benjamini and Hochberg's, among these pairs alone. One that is under the floor has a p of 1."""
        return _q_values(self.correlation * (self.correlation**2 > self.floor), self.free)

    def scores(self, fdr: float, lagged_links: int) -> np.ndarray:
        """-log₁₀ p, corrected by their share of all links, so chance adds nothing where they are rare."""
        if not (found := np.sum(self.q <= fdr) / 2):
            return np.zeros_like(self.q)
        log_p = log_chi_square_tail(_chi_square(self.correlation, self.free))
        log_share = np.log(found / (found + lagged_links) / 2)
        return -any_of(np.nan_to_num(log_p), log_share) / np.log(10) * ~self.oriented.T

    def rows(self, names: Sequence[str], fdr: float) -> dict[str, Any]:
        """Those of `Network.same_time`: the pairs that pass, surest first."""
        is_listed = (self.q <= fdr) & (self.oriented | ~np.tri(len(names), dtype=bool)) & ~self.oriented.T
        squares = _chi_square(self.correlation, self.free)
        pairs = tuple(np.argwhere(is_listed)[np.argsort(-squares[is_listed], kind="stable")].T)
        return {
            **dict(zip(["source", "target"], np.take(names, pairs))),
            "oriented": self.oriented[pairs],
            "bits": -np.log2(1 - self.correlation[pairs] ** 2) / 2,
            "p": special.chdtrc(1, squares[pairs]),
            "q": self.q[pairs],
            "samples": self.samples[pairs],
            "sign": np.sign(self.correlation[pairs]),
        }


def floor_of(sizes: np.ndarray) -> np.ndarray:
    """For each pair, a share of the largest of these [source, target] sizes at either of its ends."""
    largest = np.maximum(sizes, sizes.T).max(axis=0)
    return constants.FLOOR * np.maximum.outer(largest, largest)


def fisher_z(correlation: np.ndarray) -> np.ndarray:
    return np.arctanh(correlation.clip(-NEAR_ONE, NEAR_ONE))


def _chi_square(correlation: np.ndarray, free: np.ndarray) -> np.ndarray:
    return fisher_z(correlation) ** 2 * free


def _q_values(correlation: np.ndarray, free: np.ndarray) -> np.ndarray:
    above, q = np.triu(~np.isnan(free)), np.full(free.shape, np.nan)
    q[above] = q_values(special.erfc(np.sqrt(_chi_square(correlation[above], free[above]) / 2)))
    return np.fmin(q, q.T)
