"""The units into which each of two conditions is split."""

from collections.abc import Collection
from contextlib import suppress

import numpy as np

from effconn.analysis.options import Options, named_in
from effconn.analysis.pooling import FEWEST_TRIALS, Pool, items_of
from effconn.data.columns import trial_and_age
from effconn.data.names import as_names, others
from effconn.data.recording import Data
from effconn.estimators import Gaussian
from effconn.inference.accounts import accounts_of
from effconn.inference.prepare import Prepared
from effconn.inference.safeguards import BASELINES, EVOKED
from effconn.linear.blocks import less_means
from effconn.papers.study import Study

BLOCKS = 20  # a convention: t on 19 degrees of freedom is near normal, and more blocks would be shorter


class Condition(Pool):
    """Any time course that its trials share is taken out: one account of both would give them the same."""

    def __init__(self, name: str, data: Data, options: Options, safeguards: Collection[str]) -> None:
        when = options.get("when")
        whens = when if isinstance(when, tuple) and len(when) == 2 else (when, when)
        super().__init__(items_of(data, name), whens[name == "b"], named_in(options), BLOCKS)
        marks = [own for own in whens if isinstance(own, str)]
        self.recording = recording = self.recording.select(others(self.recording.names, marks))
        self.is_evoked = False
        if len(recording.lengths) > 1:
            with suppress(ValueError):  # What is wrong with the data is said when both are studied.
                data = Prepared(Study(recording), Gaussian(), 1, {BASELINES, EVOKED} & {*safeguards}, 0)
                self.is_evoked = EVOKED in accounts_of(data)[-1].names
        if self.is_evoked:
            left = less_means(recording.values.T, trial_and_age(recording.lengths)[1]).T
            self.hold(left + np.nanmean(recording.values, axis=0))

    def pair_with(self, first: Pool) -> None:
        """If both label their trials alike, each takes the number of its namesake."""
        if "block" in (first.kind, self.kind):
            raise ValueError(
                f"A single recording needs {FEWEST_TRIALS} trials to pair. Leave out paired=True."
            )
        if first.units != self.units:
            raise ValueError(
                f"To be paired, a and b need as many items, but have {first.units} and {self.units}."
            )
        theirs, ours = as_names(first.recording.labels), as_names(self.recording.labels)
        if {*ours} == {*theirs} and len({*ours}) == self.units:
            self.unit = np.take(list(map(theirs.index, ours)), self.unit)
