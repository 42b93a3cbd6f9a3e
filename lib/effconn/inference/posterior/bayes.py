"""How much more probable a set of sources makes a discrete target: Bayes factors in closed form."""

import numpy as np
from scipy import special

from effconn._util import checks
from effconn._util.compiled import compiled
from effconn.estimators.discrete import DiscreteRound


class BayesFactors:
    """Bayes factors of sets of `candidates` against no source, all on the rows of one Round.

    Each state of a set has its own distribution of the target, with a Dirichlet prior centred on the
    frequencies p(x) that the Round's conditions alone give. Its weight a is the number of the target's
    `symbols`, so that it is uniform when they are equally common. With n(s, x) the counts,

        factor = Π_s Γ(a) / Γ(a + n(s)) Π_x Γ(a p(x) + n(s, x)) / [Γ(a p(x)) p(x)^n(s, x)]

    It is the Bayesian Dirichlet score (Heckerman, Geiger and Chickering, 1995), over the likelihood of p(x).
    A source's gap is one more state. `inflation` samples count as one.
    """

    def __init__(
        self, round_: DiscreteRound, candidates: np.ndarray, symbols: int, inflation: float = 1
    ) -> None:
        offsets, alphabets = round_.model.locate(candidates)
        size = 16.0 * len(candidates) * len(round_.places) + 4.0 * alphabets.max() * len(round_.cells)
        checks.fits_in_memory("One target's sources", size, "Use fewer nodes, lags or states.")
        codes = round_.model.codes[offsets[:, None] + round_.places]
        self.codes = np.where(codes < 0, alphabets[:, None], codes).astype(np.uint32)
        self.alphabets = alphabets + (codes < 0).any(axis=1)
        self.cells, self.strata = round_.cells, round_.strata

        in_cells, in_strata = np.diff(self.cells), np.diff(self.cells[self.strata])
        shares = in_cells / np.maximum(np.repeat(in_strata, np.diff(self.strata)), 1)
        # Cell c has an entry for each count that it can hold, from cells[c] + c on.
        counts = np.concatenate([np.arange(count + 1) for count in in_cells])
        self.gains = _log_rising(symbols * np.repeat(shares, in_cells + 1), counts / inflation)
        self.losses = _log_rising(np.array(symbols), np.arange(in_strata.max() + 1) / inflation)

    def __call__(self, sets: np.ndarray) -> np.ndarray:
        """ln factor of each row of `sets`, which index the candidates; -∞ for more states than samples."""
        return _log_factors(
            self.codes, self.alphabets, sets, self.cells, self.strata, self.gains, self.losses
        )


def _log_rising(weights: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """ln Γ(weight + count) / [Γ(weight) weight^count]."""
    weights = np.maximum(weights, 1e-300)  # 0 only if there are no rows
    return special.gammaln(weights + counts) - special.gammaln(weights) - counts * np.log(weights)


@compiled
def _log_factors(
    codes: np.ndarray,
    alphabets: np.ndarray,
    sets: np.ndarray,
    cells: np.ndarray,
    strata: np.ndarray,
    gains: np.ndarray,
    losses: np.ndarray,
) -> np.ndarray:
    """Neighbouring sets mostly differ in their last member alone, so the others' joint state is kept."""
    rows, width, last = codes.shape[1], len(cells) - 1, sets.shape[1] - 1
    logs = np.full(len(sets), -np.inf)
    slots, table = np.zeros(rows, np.uint32), np.zeros(0, np.uint32)
    shared = 1
    for g in range(len(sets)):
        same = g > 0
        for m in range(last):
            same = same and sets[g, m] == sets[g - 1, m]
        if not same:
            for cell in range(width):
                slots[cells[cell] : cells[cell + 1]] = cell
            shared = 1
            for m in range(last):
                code, step = codes[sets[g, m]], np.uint32(shared * width)
                for r in range(rows):
                    slots[r] += step * code[r]
                shared *= alphabets[sets[g, m]]
        states = shared * alphabets[sets[g, last]]
        if states * (len(strata) - 1) > rows and last:
            continue
        if states * width > len(table):
            table = np.zeros(states * width, np.uint32)
        code, step = codes[sets[g, last]], np.uint32(shared * width)
        for r in range(rows):
            table[slots[r] + step * code[r]] += 1
        total = 0.0
        for start in range(0, states * width, width):
            for s in range(len(strata) - 1):
                in_row = 0
                for cell in range(strata[s], strata[s + 1]):
                    count, table[np.uint64(start + cell)] = table[np.uint64(start + cell)], 0
                    total += gains[np.uint64(cells[cell] + cell + count)]
                    in_row += count
                total -= losses[np.uint64(in_row)]
        logs[g] = total
    return logs
