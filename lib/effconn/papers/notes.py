"""The notes on a network's bits, which every method shares."""

from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from effconn import cautions
from effconn._util.wording import listed
from effconn.estimators import Model
from effconn.estimators.discrete import DiscreteModel
from effconn.estimators.gaussian import GaussianModel
from effconn.papers.findings import Finding
from effconn.papers.study import Study


def on_bits(
    study: Study, model: Model, findings: Sequence[Finding], history: int, given: str = "links"
) -> list[str]:
    """A note if counting is biased, or if a link's Gaussian bits are set by rounding.

    A source was tested given `history` of its target's lags, and "none", the "links" or "all" of the others.
    """
    if isinstance(model, DiscreteModel):
        return cautions.too_many_states(model, _tables(study, model, findings, history, given))
    if not isinstance(model, GaussianModel):
        return []
    columns, names, exact = model.columns, study.recording.names, []
    for finding in findings:
        target, links = finding.target, finding.links
        if strong := [link for link in links if link.bits > cautions.NEARLY_ALL]:
            sources = sorted({link.source for link in links} - {target})
            predictors = np.r_[columns.lags([target], 1, history), columns.lags(sources, 1, columns.max_lag)]
            if cautions.is_noise_free(max(link.bits for link in strong), columns, target, predictors):
                exact += [f"{names[link.source]} → {names[target]}" for link in strong]
    return [cautions.noise_free(list(dict.fromkeys(exact)))] if exact else []


def _tables(
    study: Study, model: DiscreteModel, findings: Sequence[Finding], history: int, given: str
) -> Iterator[list]:
    """Each target's, with its weakest link or else with its richest source."""
    columns = model.columns
    for finding in findings:
        if len(sources := study.sources(target := finding.target)):
            links = [columns.at(*link[:2]) for link in sorted(finding.links, key=lambda link: link.bits)]
            tested = links[0] if links else columns.at(sources[model.alphabets[sources].argmax()], 1)
            every = columns.lags(sources, 1, columns.max_lag).tolist() if given == "all" else []
            others = links if given == "links" else every
            yield [[target], [tested], [*{*columns.lags([target], 1, history), *others} - {tested}]]


def repeated_lags(study: Study, is_repeated: np.ndarray) -> list[str]:
    """For the sources that have a lag which adds nothing to the conditions."""
    if not (own := list(compress(study.recording.names, is_repeated))):
        return []
    return [
        f"Some lags of {listed(own)} are linear combinations of other lags, as with a delayed copy, a "
        "change beside its level or heavy filtering. Only the rest were tested, and a pair with none left "
        "has a NaN score. Leave out nodes that were computed from others, and pass signals unfiltered."
    ]
