"""Information from the distances between samples, with no model of their distribution."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from effconn._util import checks
from effconn.data.columns import Columns, trial_and_age
from effconn.estimators.protocol import Needs

LOAD_ERROR: Exception | None = None
try:  # These extend numba's compiler. If a new numba breaks them, the other estimators must still load.
    from effconn.estimators import _neighbours
    from effconn.estimators._neighbours import EDGE, FAR, GAP, LANES
except Exception as error:
    LOAD_ERROR = error

MOST_NEIGHBOURS = 100  # a budget of compile time, since the scan is unrolled over them
TIE_ROOM = 2**18  # grid steps over which a node's equal values are spread: under 2% of its deviation
LEAST_RANGE = 8  # a convention: the fewest standard deviations that the grid spans on each side
BLOCKS = 4  # of sources in one scan; tuned for time, as each sifts the neighbours that the widest one needs
MOST_VALUES = 4_000_000  # of sources in one scan: a budget of memory
STRIDE = 1024  # a budget of time: points in one compiled call, which Ctrl-C cannot interrupt
# Rotations keep a source's memory, and a dependence in spread is information that neighbours should see.
NEEDS = Needs(immune=frozenset({"memory in residuals", "random walks", "shared volatility"}))
LONG = 2000  # a budget of time: rows past which, with no conditions, a source's neighbours are counted apart


@dataclass(frozen=True)
class KSG:
    """I(Y; X | Z) = ⟨ψ(k) + ψ(n_z + 1) - ψ(n_xz + 1) - ψ(n_yz + 1)⟩ / ln 2 in bits.

    Algorithm 1 of Kraskov, Stögbauer and Grassberger, with Frenzel and Pompe's conditions. Around each
    sample, the box that reaches its k-th nearest neighbour in (X, Y, Z) holds n other samples in each smaller
    space. Nodes are standardised, and equal values are put in a fixed random order. Estimates can be slightly
    negative.

    Args:
        neighbours: k. More gives less noise, and misses finer structure.
        theiler: Samples of one trial that are at most this many steps apart are not neighbours.
        queries: Average over at most this many samples, spread evenly. All the samples are still
            neighbours, so the estimate is noisier but has the same mean, and time grows only with the length.

    Example:
        >>> y, noise = np.random.default_rng(0).normal(size=(2, 3000))
        >>> data = {"y": y, "x": np.roll(y, 1) + noise}  # The true value is half a bit.
        >>> round(ec.transfer_entropy(data, "y", "x", estimator=ec.KSG()), 1)
        0.5

    References:
        Kraskov, Stögbauer and Grassberger (2004), doi:10.1103/PhysRevE.69.066138
        Frenzel and Pompe (2007), doi:10.1103/PhysRevLett.99.204101
        Theiler (1986), doi:10.1103/PhysRevA.34.2427
    """

    neighbours: int = 4
    theiler: int = 0
    queries: int | None = None
    needs = NEEDS

    def __post_init__(self) -> None:
        checks.whole("neighbours", self.neighbours)
        checks.whole("theiler", self.theiler, 0)
        checks.whole("queries", 1 if self.queries is None else self.queries)
        if self.neighbours > MOST_NEIGHBOURS:
            raise ValueError(f"neighbours must be at most {MOST_NEIGHBOURS}, not {self.neighbours}.")

    def bind(self, columns: Columns) -> "NeighbourModel":
        return NeighbourModel(columns, self.theiler, neighbours=self.neighbours, queries=self.queries)


class NeighbourModel:
    """The standardised nodes on a grid of integers. Boxes hold `neighbours`, or have a half-`width`."""

    needs = NEEDS

    def __init__(
        self,
        columns: Columns,
        theiler: int,
        *,
        neighbours: int = 1,
        width: float = 0,
        queries: int | None = None,
    ) -> None:
        if LOAD_ERROR:
            raise ImportError(
                "The ksg and kernel estimators do not work with this numba. Use an earlier numba, or another "
                "estimator."
            ) from LOAD_ERROR
        self.queries = queries
        self.columns = columns
        self.theiler = min(int(theiler), int(columns.lengths.max()))
        self.nearest = (0,) * neighbours  # A tuple's length is known when the scan is compiled.
        if min(2 * self.theiler + 1, columns.lengths.max()) + neighbours > len(columns.rows):
            raise ValueError(
                f"{len(columns.rows)} samples are too few for {neighbours} neighbours outside a Theiler "
                f"window of {theiler}. Give more samples, or lower neighbours or theiler."
            )
        values = np.ma.masked_invalid(columns.series)
        values = values - values.mean(axis=1, keepdims=True)
        deviation = values.std(axis=1, ddof=1).filled(0)
        values = values / np.where(deviation > 0, deviation, 1)[:, None]
        steps = (EDGE - TIE_ROOM - values.shape[1]) / max(abs(values).filled(0).max(), LEAST_RANGE)
        grid = np.rint(values * steps).filled(GAP).astype(np.int32)
        if not width:
            for node, series in enumerate(grid):
                _break_ties(series, np.random.default_rng(node))
        self.grid, self.step = grid.ravel(), deviation / steps
        self.fixed = min(int(width * steps) + 1, FAR - 1) if width else 0
        counts = np.arange(len(columns.rows)) + 1  # a sample and n others
        self.table = (np.log(counts) if width else special.digamma(counts)) / np.log(2)
        trial = trial_and_age(columns.lengths)[0][columns.samples()]
        self.times = (columns.rows + self.theiler * trial).astype(np.int32)

    def given(self, target: int, conditions: Sequence[int]) -> "NeighbourRound":
        return NeighbourRound(self, target, conditions)


class NeighbourRound:
    """The target and conditions on their complete rows, sorted once into the leaves of a k-d tree."""

    def __init__(self, model: NeighbourModel, target: int, conditions: Sequence[int]) -> None:
        self.model, self.target, columns = model, target, model.columns
        axes = [*conditions] or [target]  # of the tree
        points = model.grid[columns.offsets([target, *axes])[:, None] + columns.rows]
        self.kept = (points != GAP).all(axis=0)
        self.places, self.times = columns.rows[self.kept], model.times[self.kept]
        # With no conditions every sample is a neighbour in Z. On a long record, search in X and in Y apart.
        self.is_apart = not len(conditions) and len(self.places) > LONG
        if not (len(conditions) or self.is_apart):
            points[1] = 0
        self.tree = _neighbours.tree_of(np.vstack([self.times, points[:, self.kept]]), model.theiler)
        self.known: dict[tuple[int, ...], tuple[float, int]] = {}  # The search asks about some groups twice.

    def bits(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        keys = [*map(tuple, groups.tolist())]
        if new := [key for key in keys if key not in self.known]:
            self.known.update(zip(new, zip(*self.rotated(np.array(new), np.zeros(len(new))))))
        bits, samples = np.reshape([self.known[key] for key in keys], (-1, 2)).T
        return bits, samples.astype(int)

    def null(self, group: np.ndarray, surrogate: str, count: int, rng: np.random.Generator) -> np.ndarray:
        if surrogate == "within":
            raise ValueError('surrogate="within" needs states to permute within: use the discrete estimator.')
        shuffler = rng if surrogate == "shuffle" else None
        return self.rotated(np.tile(group, (count, 1)), rng.random(count), shuffler)[0]

    def rotated(
        self, groups: np.ndarray, turns: np.ndarray, shuffler: np.random.Generator | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `bits`, with each group rotated in time by its share of a whole turn, or shuffled."""
        bits, samples = np.zeros((2, len(groups)))
        batch = LANES * np.clip(MOST_VALUES // (LANES * len(self.places) * groups.shape[1] or 1), 1, BLOCKS)
        for start in range(0, len(groups), batch):
            part = slice(start, start + batch)
            radii, local = self._scan(groups[part], turns[part], shuffler)
            bits[part] = (local * (radii > 0)).sum(axis=1, dtype=float)
            samples[part] = np.count_nonzero(radii, axis=1)
        return bits / np.maximum(samples, 1), samples

    def local(self, group: np.ndarray) -> np.ndarray:
        (radii,), (bits,) = self._scan(group[None], np.zeros(1))
        local = np.full(len(self.kept), np.nan)
        local[self.kept] = np.where(radii, bits, np.nan)[self.tree.order.argsort()]
        return local

    def entropy(self) -> float:
        """Differential entropy, which depends on the target's unit and can be negative.

        p(x | z) is the share of a sample's neighbours in Z that are near in X too, over the box's width.
        """
        # The target as its own source changes no distance in (X, Z), and makes n_yz equal to n_xz.
        radii, local = self._scan(np.array([[self.target]]), np.zeros(1))
        used, step = radii > 0, self.model.step[self.model.columns.node(self.target)]
        with np.errstate(divide="ignore"):
            return float(np.mean(local[used] + np.log2(2 * step * radii[used]))) if used.any() else np.nan

    def _scan(
        self, groups: np.ndarray, turns: np.ndarray, shuffler: np.random.Generator | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The radius and the bits of each (group, point). A point that is not used has a radius of 0."""
        model, tree, length = self.model, self.tree, len(self.places)
        sources = model.grid.take(model.columns.offsets(groups)[..., None] + self.places)
        are_whole = sources.max(axis=1) < GAP
        sources[:, 0][~are_whole] = GAP  # The scan looks for gaps in the first member.
        for g in np.flatnonzero(turns).tolist():  # Each moves along the rows on which it has no gap.
            (rows,) = are_whole[g].nonzero()
            shift = round(turns[g] * len(rows))
            moved = shuffler.permutation(rows) if shuffler else np.concatenate([rows[shift:], rows[:shift]])
            for member in sources[g]:
                member[rows] = member[moved]
        # Repeats fill the last block's spare lanes.
        shape = -(-len(groups) // LANES), LANES, *sources.shape[1:]
        blocks = np.resize(sources.take(tree.order, axis=2), shape).swapaxes(1, 3).copy()
        radii = np.zeros((len(blocks) * LANES, length), np.int32)
        in_z, in_xz = terms = np.zeros((2, *radii.shape), np.float32)
        # One query from each stretch of the tree's order is a stratified sample.
        edges = np.linspace(0, length, min(model.queries or length, length) + 1, dtype=int)
        asked = np.random.default_rng(0).integers(edges[:-1], edges[1:])
        for at in range(0, len(asked), STRIDE):
            _neighbours.scan(
                tree, blocks, model.nearest, model.fixed, model.table, radii, terms, asked[at : at + STRIDE]
            )
        if self.is_apart:
            ranks = tree.order.argsort()
            for g, is_whole in enumerate(are_whole):
                own = g, ranks[is_whole]
                in_z[own] = self._in_source(sources[g][:, is_whole], self.times[is_whole], radii[own])
        return radii[: len(groups)], (in_z - in_xz)[: len(groups)]

    def _in_source(self, y: np.ndarray, times: np.ndarray, radii: np.ndarray) -> np.ndarray:
        """table[n] - table[n_y] for a source's points, where n lie outside the Theiler window."""
        theiler, table = self.model.theiler, self.model.table
        if len(y) == 1 and not theiler:
            near = _along_a_line(y[0], radii).clip(1) - 1
        else:
            tree = _neighbours.tree_of(np.vstack([times, y[0], y]), theiler)
            near = _neighbours.count_within(tree, radii[tree.order])[tree.order.argsort()]
        return table[len(times) - _along_a_line(times, theiler + 1)] - table[near]


def _along_a_line(values: np.ndarray, radii: np.ndarray | int) -> np.ndarray:
    """How many of the values are within the radius of each, itself included."""
    ascending = np.sort(values)
    return ascending.searchsorted(values + radii) - ascending.searchsorted(values - radii, "right")


def _break_ties(series: np.ndarray, rng: np.random.Generator) -> None:
    """Make all values differ, in place. Unequal values keep their order, so no information is lost."""
    present = rng.permutation(np.flatnonzero(series != GAP))
    ascending = present[np.argsort(series[present], kind="stable")]
    if (np.diff(series[ascending]) == 0).any():
        series[ascending] += np.sort(rng.integers(TIE_ROOM, size=len(present))) + np.arange(len(present))
