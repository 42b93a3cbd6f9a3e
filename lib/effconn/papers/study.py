"""What every method starts from and ends with: the nodes and pairs to test, and the Network."""

import math
from collections.abc import Iterable, Sequence
from itertools import chain, compress
from typing import Any

import numpy as np
import pandas as pd

from effconn._util import checks
from effconn._util.wording import listed
from effconn.data.columns import Columns
from effconn.data.names import Name, as_names, mentioned, others
from effconn.data.recording import Data, Recording
from effconn.network import Network
from effconn.network.tables import DECOMPOSITION, DOUBTFUL, TRACE, Table
from effconn.papers.findings import Finding, Link
from effconn.papers.nodes import Names, uninformative, with_covariates

FEWEST_ROWS = 8  # a convention: fewer samples can show nothing
MOST_LISTED = 20  # names in a note


class Study:
    """The nodes that carry something, and which may be a source of which.

    `recording` holds those nodes and then the covariates, and node numbers refer to it. The others are
    named in `notes` and get NaN scores.
    """

    def __init__(
        self,
        data: Data,
        *,
        sources: Names = None,
        targets: Names = None,
        forbid: Iterable[tuple[Name, Name]] = (),
        covariates: Data | Names = None,
        when: Any = None,
    ) -> None:
        whole = Recording.of(data, keep=mentioned(sources, targets, covariates, when))
        #: Whether each sample may be a target; None if all may.
        self.when: np.ndarray | None = None
        if when is not None:
            from effconn.data.when import chosen_samples

            whole, self.when = chosen_samples(data, whole, when)
        whole, covariate_names = with_covariates(whole, covariates, by_row=not isinstance(data, Recording))
        self.names = others(whole.names, covariate_names)
        is_source, is_target = (
            _named(whole, names) & ~_named(whole, covariate_names) for names in (sources, targets)
        )
        _refuse_short(whole, 1)
        reasons = uninformative(whole, roles=is_source + 2 * is_target)
        self.notes = list(whole.guesses)
        self.notes += [
            f"Left out {listed(names, MOST_LISTED)}: {reason}." for reason, names in reasons.items()
        ]
        unused = {*chain(*reasons.values())}
        self.covariates = others(covariate_names, unused)
        kept = others(compress(whole.names, is_source | is_target), unused) + self.covariates
        self.recording = whole if tuple(kept) == whole.names else whole.select(kept)
        allowed = np.outer(is_source, is_target)
        self.forbid = list(map(as_names, forbid))
        for pair in self.forbid:
            if len(pair) != 2:
                raise ValueError(f"forbid must be a list of (source, target) pairs, but holds {pair}.")
            allowed[tuple(map(whole.index, pair))] = False
        places = list(map(whole.index, kept))
        #: [source, target], self-links included.
        self.allowed = allowed[np.ix_(places, places)]
        self.targets = np.flatnonzero(is_target[places]).tolist()
        if self.allowed.sum() == self.allowed.trace():
            raise checks.TooLittleData(
                " ".join(["No pair of nodes is left to test: a network needs two.", *self.notes])
            )

    def sources(self, target: int) -> np.ndarray:
        """The other nodes that may be sources of this target."""
        nodes = np.flatnonzero(self.allowed[:, target])
        return nodes[nodes != target]

    def check_lag(self, max_lag: int, reach: int = 0) -> None:
        checks.whole("max_lag", max_lag)
        _refuse_short(self.recording, max(max_lag, reach))
        if self.when is not None:
            self.check_part(self.when, max_lag, "when")
        if (rows := len(self._with_a_past(max_lag))) < FEWEST_ROWS:
            raise checks.TooLittleData(
                f"The gaps leave {rows} samples with a past of {max_lag}, and at least {FEWEST_ROWS} are "
                "needed. Give more samples or shorter lags."
            )

    def check_part(self, part: np.ndarray, max_lag: int, name: str) -> None:
        """Refuse a part of the samples that has too few to serve as targets."""
        part = part if self.when is None else part & self.when
        if (rows := part[self._with_a_past(max_lag)].sum()) < FEWEST_ROWS:
            raise checks.TooLittleData(
                f"{name} has too few rows: {part.sum():,} are chosen, of which {rows} have a past of "
                f"{max_lag}, and at least {FEWEST_ROWS} must. Give more rows or shorter lags."
            )

    def _with_a_past(self, max_lag: int) -> np.ndarray:
        any_node = np.fmax.reduce(self.recording.values, axis=1)
        return Columns(any_node[None], self.recording.lengths, max_lag).samples()

    def columns(self, max_lag: int, reach: int = 0) -> Columns:
        self.check_lag(max_lag, reach)
        return Columns(self.recording.values.T, self.recording.lengths, max_lag, reach)

    def network(
        self,
        findings: Sequence[Finding],
        settings: dict[str, Any],
        notes: Iterable[str] = (),
        **tables: Table,
    ) -> Network:
        """Put names to the findings. Any further `tables` have their names already."""
        names = self.recording.names
        places = np.flatnonzero([name in names for name in self.names])
        scores, *effects = matrices = np.full((3, len(self.names), len(self.names)), np.nan)
        links, doubtful, trace, parts = [], [], [], []
        for finding in findings:
            target = names[finding.target]
            for matrix, own in zip(matrices, [finding.scores, *(finding.effects or ())]):
                matrix[places, places[finding.target]] = own[: len(places)]
            for source, *figures in sorted(finding.links, key=lambda link: -link.bits):
                links.append((target, names[source], *figures))
            for link, *why in sorted(finding.doubts, key=lambda doubt: doubt.link.p):
                doubtful.append((names[link.source], target, link.lag, link.bits, link.p, *why))
            for number, (move, group, bits, log_p, level) in enumerate(finding.trace, 1):
                trace += [
                    (target, number, move, names[n], lag, bits, math.exp(log_p), level) for n, lag in group
                ]
            if finding.decomposition:
                parts.append((target, *finding.decomposition))
        return Network(
            links=dict(zip(["target", *Link._fields], zip(*links))),
            doubtful=dict(zip(DOUBTFUL, zip(*doubtful))),
            scores=pd.DataFrame(scores, index := pd.Index(self.names, object), index),
            effects=effects,
            decomposition=dict(zip(DECOMPOSITION, zip(*parts))),
            trace=dict(zip(TRACE, zip(*trace))),
            notes=[*self.notes, *notes],
            settings={**settings, **self.size()},
            **tables,
        )

    def size(self) -> dict[str, Any]:
        """The entries of `settings` that describe the samples."""
        recording = self.recording
        is_seen = ~np.isnan(recording.values).all(axis=1)
        size: dict[str, Any] = {"samples": is_seen.sum(), "trials": len(recording.lengths)}
        size |= {name: value for name in ("step", "scalp") if (value := getattr(recording, name))}
        if self.when is not None:
            from effconn.data.when import as_runs

            size["when"] = {
                "samples": is_seen[self.when].sum(),
                "of": len(is_seen),
                "runs": as_runs(self.when),
            }
        return size


def _named(recording: Recording, names: Names) -> np.ndarray:
    """Whether each node is among these, as all are by default."""
    is_named = np.full(len(recording.names), names is None)
    is_named[[] if names is None else [*map(recording.index, as_names(names))]] = True
    return is_named


def _refuse_short(recording: Recording, depth: int) -> None:
    if (rows := np.maximum(np.array(recording.lengths) - depth, 0).sum()) < FEWEST_ROWS:
        samples, nodes = recording.values.shape
        hint = " Rows must be times and columns nodes: is it transposed?" if nodes > 5 * samples else ""
        raise ValueError(
            f"The recording is too short: {rows} of its {samples} samples have a past of {depth}, and at "
            f"least {FEWEST_ROWS} must. Give more samples or shorter lags.{hint}"
        )
