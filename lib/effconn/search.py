"""The greedy search for the sources of one target: Lizier and Rubinov (2012), section IV A, steps 1 to 6."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, combinations
from math import comb
from typing import Any, NamedTuple

import numpy as np

from effconn._util import checks
from effconn.estimators import Model
from effconn.significance import TIE, Question, Test, passes

MOST_GROUPS = 5_000_000  # a budget of time and memory, for one round
FEW = 4  # sources, which are as quickly tested one by one


class Step(NamedTuple):
    """One decision. `move` is "add", "reject", "stop", "drop", "keep", "swap in" or "swap out"."""

    move: str
    group: tuple[Any, ...]
    bits: float
    log_p: float
    level: float


class Contribution(NamedTuple):
    """What one source adds to the others."""

    bits: float
    log_p: float
    samples: int


def check_groups(candidates: int, largest: int) -> None:
    """Refuse if there are too many groups of any size up to the `largest`."""
    for size in range(2, min(largest, candidates) + 1):
        if (count := comb(candidates, size)) > MOST_GROUPS:
            raise ValueError(
                f"{candidates:,} candidates make {count:,} groups of {size}, past the limit of "
                f"{MOST_GROUPS:,}. Lower max_group to {size - 1}, or use fewer nodes or lags."
            )


def all_groups(candidates: np.ndarray, size: int) -> np.ndarray:
    """Every way to choose `size` of the candidates, as a (count, size) array."""
    check_groups(len(candidates), size)
    if size == 2:
        return candidates[np.column_stack(np.triu_indices(len(candidates), 1))]
    return np.fromiter(chain.from_iterable(combinations(candidates, size)), np.int64).reshape(-1, size)


def without(candidates: np.ndarray, sources: Iterable[int]) -> np.ndarray:
    for source in sources:
        candidates = candidates[candidates != source]
    return candidates


class Search:
    """One target's search. Sources are columns of the model; `background` is always conditioned on.

    `level(m)` is the significance level for the best of m candidates, and `groups(candidates, size)`
    lists the groups that step 5 tries. After `run`, read `selected` and `trace`.
    """

    def __init__(
        self,
        model: Model,
        target: int,
        background: Iterable[int],
        candidates: Sequence[int] | np.ndarray,
        test: Test,
        level: Callable[[int], float],
        groups: Callable[[np.ndarray, int], np.ndarray] = all_groups,
    ) -> None:
        self.model = model
        self.target = target
        self.background = [int(c) for c in background]
        self.candidates = np.asarray(candidates, np.int64)
        self.test, self.level, self.groups = test, level, groups
        self.single_level = level(max(len(self.candidates), 1))
        self.selected: list[int] = []  # step 1
        self.trace: list[Step] = []
        self._questions: dict[frozenset[int], Question] = {}
        self._shares: dict[tuple[int, frozenset[int]], Contribution] = {}

    def run(self, max_group: int = 1, prune: bool = False, kernighan_lin: bool = False) -> "Search":
        self.grow(self.candidates, max_group)
        if prune or kernighan_lin:
            self.prune()
        while kernighan_lin and self.kernighan_lin_pass():
            self.prune()  # Drops nothing, but records each source's share of the new set.
        return self

    def grow(self, candidates: np.ndarray, max_group: int = 1) -> None:
        """Steps 4 and 5: add single sources while any passes; failing that try pairs, then triplets, ..."""
        free, size = without(candidates, self.selected), 1
        while size <= max_group:
            added = self.add_best(free[:, None] if size == 1 else self.groups(free, size))
            free, size = without(free, added), 1 if added else size + 1

    def add_best(self, groups: np.ndarray) -> list[int]:
        """Steps 2 and 3: score every group, and add and return the most informative that is significant."""
        if not len(groups):
            return []
        level = self.single_level if groups.shape[1] == 1 else self.level(len(groups))
        bits, log_p, samples = self.ask(self.selected, groups, level)
        best = top = bits.argmax()
        if not passes(log_p[top], level):
            (significant,) = passes(log_p, level).nonzero()
            if not len(significant):
                self._record("stop", groups[top].tolist(), bits[top], log_p[top], level)
                return []
            best = significant[bits[significant].argmax()]
            if bits[top] > bits[best]:
                self._record("reject", groups[top].tolist(), bits[top], log_p[top], level)
        self._record("add", added := groups[best].tolist(), bits[best], log_p[best], level)
        if len(added) == 1:  # Pruning will ask for it again.
            share = Contribution(bits.item(best), log_p.item(best), samples.item(best))
            self._shares[added[0], frozenset(self.selected)] = share
        self.selected += added
        return added

    def prune(self) -> None:
        """Step 6: while some source is not significant given the others, drop only the weakest such one."""
        while (weakest := next(self._failing(), None)) is not None:
            self._record("drop", [weakest], *self.share(weakest, self.selected)[:2], self.single_level)
            self.selected.remove(weakest)
        for source in self.selected:
            self._record("keep", [source], *self.share(source, self.selected)[:2], self.single_level)

    def kernighan_lin_pass(self) -> bool:
        """Walk by best moves, downhill too, moving each source once; go to the best set met on the way.

        The objective is the paper's goal: the most collective transfer entropy among the sets in which
        every source is significant given the others. Returns whether the pass improved on it.
        The moves are those of Kernighan and Lin (1970).
        """
        current, moved = self.selected, set[int]()
        best, most = current, self._collective([current])[0]
        while move := self._best_move(current, moved):
            moved |= set(current) ^ set(move[0])
            current, bits = move
            if bits > most + TIE:
                best, most = current, bits
        for move_name, chosen, other in [("swap out", self.selected, best), ("swap in", best, self.selected)]:
            for source in (source for source in chosen if source not in other):
                self._record(move_name, [source], *self.share(source, chosen)[:2], self.single_level)
        improved, self.selected = best is not self.selected, best
        return improved

    def given(self, sources: Iterable[int]) -> Question:
        """The question whose conditions are the background and these sources."""
        if (key := frozenset(sources)) not in self._questions:
            conditions = self.background + sorted(key)
            self._questions[key] = Question(
                self.target, conditions, self.model.given(self.target, conditions)
            )
        return self._questions[key]

    def ask(self, sources: Iterable[int], groups: np.ndarray, level: float) -> tuple[np.ndarray, ...]:
        """Bits, ln p and samples of each group, given the background and these sources."""
        checks.still_wanted()
        question = self.given(sources)
        bits, samples = question.round.bits(groups)
        return bits, self.test(question, groups, bits, samples, level), samples

    def share(self, source: int, sources: Iterable[int]) -> Contribution:
        """That of one source, given the rest of `sources`."""
        rest = frozenset(sources) - {source}
        if (source, rest) not in self._shares:
            bits, log_p, samples = self.ask(rest, np.array([[source]]), self.single_level)
            self._shares[source, rest] = Contribution(bits.item(), log_p.item(), samples.item())
        return self._shares[source, rest]

    def _failing(self) -> Iterator[int]:
        """The selected sources that are not significant given the others, the weakest first."""
        sources = self.selected[::-1]  # Of equals, the latest goes.
        # A regression can rank them all at once, and then only the first may need its test.
        if len(sources) > FEW and hasattr(self.model, "strengths"):
            strengths = self.model.strengths(self.target, self.background + sources)
        else:
            strengths = {source: self.share(source, sources).bits for source in sources}
        for source in sorted(sources, key=strengths.get):
            if not passes(self.share(source, sources).log_p, self.single_level):
                yield source

    def _best_move(self, current: list[int], moved: set[int]) -> tuple[list[int], float] | None:
        """The most informative set, one add, drop or swap away, in which all sources are significant."""
        outside = [c for c in self.candidates.tolist() if c not in moved and c not in current]
        drops = [[s for s in current if s != dropped] for dropped in current if dropped not in moved]
        adds = [[*current, c] for c in outside]
        swaps = [[*rest, c] for rest in drops for c in outside]
        options = adds + swaps + drops
        bits = np.concatenate([self._collective(sets) for sets in (adds, swaps, drops)])
        for i in np.argsort(-bits, kind="stable"):
            if all(passes(self.share(s, options[i]).log_p, self.single_level) for s in reversed(options[i])):
                return options[i], bits[i]
        return None

    def _collective(self, sets: list[list[int]]) -> np.ndarray:
        """The collective transfer entropy of each of these sets, which are all of one size."""
        return self.given([]).round.bits(np.sort(sets))[0] if sets and sets[0] else np.zeros(len(sets))

    def _record(self, move: str, group: Iterable[int], bits: float, log_p: float, level: float) -> None:
        self.trace.append(Step(move, tuple(group), float(bits), float(log_p), level))
