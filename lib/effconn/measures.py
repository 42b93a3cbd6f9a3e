"""Entropy, storage and transfer entropy of named nodes, in bits.

A source or a condition is a node's name, or a (name, lag) pair. Each measure uses the samples on which
all that it is asked about is present, and looks at no other node. It warns if there are too many states to
count, if Gaussian bits are set by rounding, or if a source is a combination of the conditions.
Equations are numbered as in Lizier and Rubinov (2012).
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from effconn import cautions, estimators
from effconn._util import checks
from effconn.data.columns import Columns
from effconn.data.names import Name, as_names
from effconn.data.recording import Data, Recording
from effconn.estimators import Discrete, Estimator
from effconn.estimators.discrete import DiscreteModel
from effconn.estimators.gaussian import GaussianModel
from effconn.linear.exact import determined, redundant
from effconn.significance import TIE, Question, Surrogate, Surrogates, make_test

LONGEST_HISTORY = 10_000  # a budget of memory: the covariance of so many lags takes 0.8 GB
LaggedName = tuple[str, int]
LaggedNames = Name | tuple[Name, int] | Iterable[Name | tuple[Name, int]]


class TestResult(NamedTuple):
    """An estimate in bits, its p-value, and the surrogates' bits (none for the analytic test)."""

    bits: float
    p: float
    null: np.ndarray


def entropy(data: Data, nodes: Name | Sequence[Name], *, estimator: str | Estimator = "auto") -> float:
    """H(X) = ⟨-log₂ p(x)⟩ in bits (equation 1), of one node or jointly of several.

    For continuous estimators this is differential entropy, which depends on the unit and can be negative.

    Example:
        >>> round(ec.entropy({"die": [1, 2, 3, 4] * 50}, "die"), 2)
        2.0

    References:
        Shannon (1948), doi:10.1002/j.1538-7305.1948.tb01338.x
    """
    if not (names := list(dict.fromkeys(as_names(nodes)))):
        raise ValueError("nodes must name at least one node.")
    aligned = Aligned(data, names[0], [(name, 0) for name in names[1:]], estimator)
    order = [aligned.target, *aligned.ids]
    aligned.check_states(order, [])
    return sum(aligned.offer("entropy", column, order[:i])() for i, column in enumerate(order))


def storage(data: Data, target: Name, *, history: int = 1, estimator: str | Estimator = "auto") -> float:
    """Active information storage A = I(x(t); x(t-1), ..., x(t-k)) in bits (equation 6), with k = `history`.

    Example:
        >>> round(ec.storage({"x": [0, 0, 1, 1] * 50}, "x", history=2), 2)
        1.0

    References:
        Lizier, Prokopenko and Zomaya (2012), doi:10.1016/j.ins.2012.04.016
    """
    aligned = Aligned(data, target, own_past(target, history), estimator)
    aligned.check(aligned.ids, [])
    return aligned.bits(aligned.ids, [])


def transfer_entropy(
    data: Data,
    source: LaggedNames,
    target: Name,
    *,
    given: LaggedNames = (),
    history: int = 1,
    lag: int = 1,
    estimator: str | Estimator = "auto",
) -> float:
    """T = I(y(t - lag); x(t) | x(t-1), ..., x(t-k), z(t-1)) in bits (equation 2), with k = `history`.

    With nothing `given` this is the apparent transfer entropy, and otherwise the conditional one.
    With a list of sources it is their collective transfer entropy (equation 9).

    Example:
        >>> y, z = np.random.default_rng(0).integers(2, size=(2, 1000))
        >>> data = {"y": y, "z": z, "x": np.roll(y ^ z, 1)}
        >>> round(ec.transfer_entropy(data, "y", "x"), 1)
        0.0
        >>> round(ec.transfer_entropy(data, "y", "x", given="z"), 1)
        1.0

    References:
        Schreiber (2000), doi:10.1103/PhysRevLett.85.461
        Lizier, Prokopenko and Zomaya (2008), doi:10.1103/PhysRevE.77.026110
    """
    aligned, group, conditions = _transfer(data, source, target, given, history, lag, estimator)
    return aligned.bits(group, conditions)


def complete_transfer_entropy(
    data: Data,
    source: Name,
    target: Name,
    *,
    history: int = 1,
    lag: int = 1,
    estimator: str | Estimator = "auto",
) -> float:
    """The transfer entropy in bits (equation 2), where z is every other node of `data`, each at lag 1.

    It is NaN, with a warning, if the source is a linear combination of them, unless states are counted.

    Example:
        >>> y, z = np.random.default_rng(0).integers(2, size=(2, 1000))
        >>> data = {"y": y, "z": z, "x": np.roll(y ^ z, 1)}
        >>> round(ec.complete_transfer_entropy(data, "y", "x"), 1)
        1.0

    References:
        Lizier, Prokopenko and Zomaya (2008), doi:10.1103/PhysRevE.77.026110
    """
    recording = Recording.of(data)
    others = [name for name in recording.names if name not in (str(source), str(target))]
    aligned, group, conditions = _transfer(recording, source, target, others, history, lag, estimator)
    return np.nan if aligned.is_fixed(group, conditions) else aligned.bits(group, conditions)


def local_transfer_entropy(
    data: Data,
    source: LaggedNames,
    target: Name,
    *,
    given: LaggedNames = (),
    history: int = 1,
    lag: int = 1,
    estimator: str | Estimator = "auto",
) -> np.ndarray:
    """log₂ [p(x(t) | past, z, y) / p(x(t) | past, z)] in bits for each sample, trials end to end.

    It is NaN where a sample lacks a past, negative where the source misleads, and on average the
    transfer entropy.

    Example:
        >>> y = np.random.default_rng(0).integers(2, size=1000)
        >>> data = {"y": y, "x": np.roll(y, 1)}
        >>> ec.local_transfer_entropy(data, "y", "x")[:3].round()
        array([nan, 1., 1.])

    References:
        Lizier, Prokopenko and Zomaya (2008), doi:10.1103/PhysRevE.77.026110
    """
    aligned, group, conditions = _transfer(data, source, target, given, history, lag, estimator)
    columns = aligned.columns
    local = np.full(len(columns.places), np.nan)
    local[columns.samples()] = aligned.offer("local", aligned.target, conditions)(group)
    return local


def transfer_test(
    data: Data,
    source: LaggedNames,
    target: Name,
    *,
    given: LaggedNames = (),
    history: int = 1,
    lag: int = 1,
    estimator: str | Estimator = "auto",
    surrogate: Surrogate = "shuffle",
    count: int = 999,
    rng: checks.Seed = 0,
) -> TestResult:
    """A transfer entropy against `count` surrogates: p = (1 + those at or above it) / (1 + count).

    `surrogate` is "shuffle", "rotate" (keeps the source's memory), "within" (permutes the source within
    each state of the conditions; discrete only) or "analytic" (for Gaussian data, the F test). Or it is your
    own function `surrogate(series, rng)`, which returns a surrogate of one source's series, of equal length.
    It is called for each trial, and each run between gaps.

    Example:
        >>> y = np.random.default_rng(0).integers(2, size=1000)
        >>> data = {"y": y, "x": np.roll(y, 1)}
        >>> ec.transfer_test(data, "y", "x", count=99).p
        0.01

    References:
        Lizier and Rubinov (2012), MPI MiS preprint 25/2012, section III
        Phipson and Smyth (2010), doi:10.2202/1544-6115.1585
    """
    checks.whole("count", count)
    aligned, group, conditions = _transfer(data, source, target, given, history, lag, estimator)
    question = Question(aligned.target, conditions, aligned.model.given(aligned.target, conditions))
    bits, samples = question.round.bits(groups := group[None])
    generator = np.random.default_rng(checks.seed_of(rng))
    test = make_test(surrogate, aligned.estimator, aligned.columns, generator)
    if isinstance(test, Surrogates):
        (null,) = test.nulls(question, groups, count)
        p = (1 + np.sum(null >= bits - TIE)) / (1 + count)
    else:
        null, p = np.empty(0), np.exp(next(test(question, groups, bits, samples, 1.0))[1])
    return TestResult(bits.item(), float(p), null)


def decompose(
    data: Data, target: Name, sources: LaggedNames, *, history: int = 1, estimator: str | Estimator = "auto"
) -> pd.Series:
    """Equation 15: H(X) = storage + Σ T(source g → X | earlier sources) + what is left, in bits.

    Returns the terms, in the order of `sources`. They sum to the target's entropy in any order, exactly
    for the discrete and Gaussian estimators and approximately for the others.

    Example:
        >>> y, z = np.random.default_rng(0).integers(2, size=(2, 1000))
        >>> data = {"y": y, "z": z, "x": np.roll(y ^ z, 1)}
        >>> ec.decompose(data, "x", ["y", "z"]).round(1).to_dict()
        {'storage': 0.0, 'from y': 0.0, 'from z': 1.0, 'left': 0.0}

    References:
        Lizier and Rubinov (2012), MPI MiS preprint 25/2012
    """
    past, terms = own_past(target, history), as_terms(sources, 1)
    aligned = Aligned(data, target, past + terms, estimator)
    ids = aligned.ids
    aligned.check(ids, [])
    transfers = [aligned.bits([ids[g]], ids[:g]) for g in range(history, len(ids))]
    labels = [f"from {name}" if lag == 1 else f"from {name} at lag {lag}" for name, lag in terms]
    bits = [aligned.bits(ids[:history], []), *transfers, aligned.offer("entropy", aligned.target, ids)()]
    return pd.Series(bits, index=["storage", *labels, "left"], name="bits")


class Aligned:
    """A target's present and some lagged terms, on the rows where all of them are present."""

    def __init__(
        self,
        data: Data,
        target: Name,
        terms: list[LaggedName],
        estimator: str | Estimator,
        when: np.ndarray | None = None,
    ) -> None:
        self.recording = Recording.of(data, only=list(dict.fromkeys([str(target), *dict(terms)])))
        self.estimator = estimators.choose(estimator, self.recording)
        deepest = max((lag for _, lag in terms), default=0)
        if deepest >= max(self.recording.lengths):
            raise ValueError(f"A lag of {deepest} is too long for {max(self.recording.lengths)} samples.")
        # Estimators prepare every lag to `max_lag`, which is wasteful for a lone long one.
        columns = Columns(self.recording.values.T, self.recording.lengths, min(deepest, len(terms)), deepest)
        self.target, self.ids = 0, [columns.at(self.recording.index(name), lag) for name, lag in terms]
        columns = columns if when is None else columns.only(when[columns.samples()])
        self.columns = columns.only(columns.complete([self.target, *self.ids])[1])
        # With fewer, a line through the terms fits any continuous target perfectly or nearly.
        fewest = 2 if isinstance(self.estimator, Discrete) else len(terms) + 3
        if len(self.columns.rows) < fewest:
            raise ValueError(
                f"{len(self.columns.rows)} samples have a whole past and no gap, and at least {fewest} must. "
                "Give more samples, fewer nodes or a shorter history."
            )
        self.model = self.estimator.bind(self.columns)

    def bits(self, group: Sequence[int] | np.ndarray, conditions: list[int]) -> float:
        if not len(group):
            return 0.0
        return float(self.model.given(self.target, conditions).bits(np.array([group]))[0][0])

    def check(self, group: Sequence[int], conditions: list[int]) -> None:
        """Warn if the bits of this group would mislead."""
        if not group:
            return
        self.check_states([self.target], group, conditions)
        columns = self.columns
        names = self.recording.names
        terms = [*group, *conditions]
        if self.is_fixed(group, conditions):
            labels = [
                names[columns.node(c)] + f" at lag {columns.lag(c)}" * (columns.lag(c) != 1) for c in terms
            ]
            checks.warn(cautions.dependent(labels, *redundant(columns.take(terms))))
        elif isinstance(self.model, GaussianModel) and cautions.is_noise_free(
            self.bits(group, conditions), columns, self.target, terms
        ):
            links = dict.fromkeys(f"{names[columns.node(c)]} → {names[self.target]}" for c in group)
            checks.warn(cautions.noise_free(list(links)))

    def check_states(self, *groups: Sequence[int]) -> None:
        if isinstance(self.model, DiscreteModel):
            for message in cautions.too_many_states(self.model, [groups]):
                checks.warn(message)

    def is_fixed(self, group: Sequence[int] | np.ndarray, conditions: list[int]) -> bool:
        """Whether each member is a linear combination of the conditions, and they include a third node."""
        nodes = {self.columns.node(c) for c in conditions} - {self.columns.node(c) for c in group}
        if not nodes - {self.target} or isinstance(self.model, DiscreteModel):
            return False
        return all(determined(self.columns.take([member, *conditions]))[0] for member in group)

    def offer(self, method: str, column: int, conditions: list[int]) -> Any:
        """One of a Round's optional methods."""
        if not hasattr(round_ := self.model.given(column, conditions), method):
            raise ValueError(f"The estimator {self.estimator!r} does not offer {method}(). Use another.")
        return getattr(round_, method)


def own_past(target: Name, history: int) -> list[LaggedName]:
    checks.whole("history", history, 0)
    if history > LONGEST_HISTORY:
        raise ValueError(f"history is {history:,}, past the limit of {LONGEST_HISTORY:,}. Use a shorter one.")
    return [(str(target), lag) for lag in range(1, history + 1)]


def as_terms(terms: Any, lag: int) -> list[LaggedName]:
    """Names, which get this `lag`, and (name, lag) pairs, as a list of pairs."""

    def is_pair(term: Any) -> bool:
        return isinstance(term, tuple) and len(term) == 2 and not isinstance(term[1], str)

    # A tuple of two integers is two unnamed nodes; a lone pair must name its node with a string.
    is_one = not isinstance(terms, Iterable) or isinstance(terms, str)
    is_one = is_one or (is_pair(terms) and isinstance(terms[0], str))
    pairs = [term if is_pair(term) else (term, lag) for term in ([terms] if is_one else terms)]
    for _, term_lag in pairs:
        checks.whole("lag", term_lag, 0)
    return [(str(name), int(term_lag)) for name, term_lag in pairs]


def _transfer(
    data: Data,
    source: LaggedNames,
    target: Name,
    given: LaggedNames,
    history: int,
    lag: int,
    estimator: str | Estimator,
) -> tuple[Aligned, np.ndarray, list[int]]:
    sources = as_terms(source, lag)
    conditions = own_past(target, history) + as_terms(given, 1)
    if not sources:
        raise ValueError("source must name at least one node.")
    aligned = Aligned(data, target, sources + conditions, estimator)
    group, known = aligned.ids[: len(sources)], aligned.ids[len(sources) :]
    aligned.check(group, known)
    return aligned, np.array(group), known
