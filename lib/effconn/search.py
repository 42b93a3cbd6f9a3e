"""The greedy search for the sources of one target: Lizier and Rubinov (2012), section IV A, steps 1 to 6."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, combinations
from math import comb
from typing import Any, NamedTuple

import numpy as np

from effconn._util import checks
from effconn.estimators.protocol import TIE, Model, Question, Test, by_bits, passes

MOST_GROUPS = 5_000_000  # a budget of time and memory, for one round
FEW = 4  # sources, which are as quickly tested one by one


class Step(NamedTuple):
    """One decision. `move` is "add", "reject", "stop", "drop", "keep", "swap in" or "swap out"."""

    move: str
    group: tuple[Any, ...]
    bits: float
    log_p: float
    level: float

    @property
    def passes(self) -> bool:
        return passes(self.log_p, self.level)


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
        self._shares: dict[tuple[tuple[int, ...], frozenset[int]], Step] = {}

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

    def add_best(self, groups: np.ndarray) -> tuple[int, ...]:
        """Steps 2 and 3: score every group, and add and return the most informative that is significant."""
        if not len(groups):
            return ()
        level = self.single_level if groups.shape[1] == 1 else self.level(len(groups))
        tried = self.ask(self.selected, groups, level)
        top = next(tried)
        best = top if top.passes else next((step for step in tried if step.passes), None)
        if not best:
            self._record("stop", top)
            return ()
        if top.bits > best.bits:
            self._record("reject", top)
        self._record("add", best)
        self._shares[best.group, frozenset(self.selected)] = best  # Pruning will ask for it again.
        self.selected += best.group
        return best.group

    def prune(self) -> None:
        """Step 6: while some source is not significant given the others, drop only the weakest such one."""
        while weakest := next((step for step in self._weakest_first() if not step.passes), None):
            self._record("drop", weakest)
            self.selected.remove(*weakest.group)
        for source in self.selected:
            self._record("keep", self.share(source, self.selected))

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
                self._record(move_name, self.share(source, chosen))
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

    def ask(self, sources: Iterable[int], groups: np.ndarray, level: float) -> Iterator[Step]:
        """The groups that the test tries, from the most bits down, given the background and these sources."""
        checks.still_wanted()
        question = self.given(sources)
        bits, samples = question.round.bits(groups)
        for i, log_p in self.test(question, groups, bits, samples, level):
            yield Step("", tuple(groups[i].tolist()), float(bits[i]), float(log_p), level)

    def share(self, source: int, sources: Iterable[int]) -> Step:
        """What one source adds to the rest of `sources`."""
        group, rest = key = (source,), frozenset(sources) - {source}
        if key not in self._shares:
            self._shares[key] = next(self.ask(rest, np.array([group]), self.single_level))
        return self._shares[key]

    def _weakest_first(self) -> Iterator[Step]:
        """Each selected source's share."""
        sources = self.selected[::-1]  # Of equals, the latest goes.
        # A regression can rank them all at once, and then only the first may need its test.
        if len(sources) > FEW and hasattr(self.model, "strengths"):
            strengths = self.model.strengths(self.target, self.background + sources)
        else:
            strengths = {source: self.share(source, sources).bits for source in sources}
        return (self.share(source, sources) for source in sorted(sources, key=strengths.get))

    def _best_move(self, current: list[int], moved: set[int]) -> tuple[list[int], float] | None:
        """The most informative set, one add, drop or swap away, in which all sources are significant."""
        outside = [c for c in self.candidates.tolist() if c not in moved and c not in current]
        drops = [[s for s in current if s != dropped] for dropped in current if dropped not in moved]
        adds = [[*current, c] for c in outside]
        swaps = [[*rest, c] for rest in drops for c in outside]
        options = adds + swaps + drops
        bits = np.concatenate([self._collective(sets) for sets in (adds, swaps, drops)])
        for i in by_bits(bits):
            if all(self.share(s, options[i]).passes for s in reversed(options[i])):
                return options[i], bits[i]
        return None

    def _collective(self, sets: list[list[int]]) -> np.ndarray:
        """The collective transfer entropy of each of these sets, which are all of one size."""
        return self.given([]).round.bits(np.sort(sets))[0] if sets and sets[0] else np.zeros(len(sets))

    def _record(self, move: str, step: Step) -> None:
        self.trace.append(Step(move, *step[1:]))
