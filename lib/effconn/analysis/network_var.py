"""A network's regressions, made again from the data that it came from."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from effconn import __version__
from effconn._util.wording import listed
from effconn.analysis.autoregression import refuse_unless_straight
from effconn.analysis.design import fitted
from effconn.analysis.options import Options, asked, roles_in
from effconn.analysis.pooling import pooled
from effconn.analysis.result import pairs_in
from effconn.analysis.terms import lags_of
from effconn.data.names import find, others
from effconn.data.recording import Data, Recording
from effconn.data.when import saved_mask
from effconn.inference.fits import Fit
from effconn.inference.run import prepared
from effconn.inference.safeguards import SAFEGUARDS
from effconn.network import Network
from effconn.network.display import step_in
from effconn.network.tables import plain
from effconn.papers.nodes import Names


def refitted(data: Data, network: Network, needed: list[str], covariates: Data | Names) -> list[Fit]:
    """The search of `infer` with the network's settings. On the same data, the same accounts decide.

    Without other `covariates`, it has those of the network's that are in the data.
    """
    # The published methods record none of these.
    unrestricted = {"sources": network.names, "targets": network.names, "covariates": [], "forbid": []}
    settings: Options = unrestricted | network.settings
    acted: Options = settings.get("safeguards", {})
    if angles := [name for name in acted.get("angles", ()) if name in needed]:
        raise ValueError(f"No line describes the angles {listed(angles)}. Use their sines or steps as nodes.")
    keep = [*network.names, *settings["covariates"]]
    recording = pooled(data, keep).recording if "subjects" in settings else Recording.of(data, keep=keep)
    _refuse_unless_among(needed, recording.names)
    roles = roles_in(settings, recording.names)
    if covariates is not None:
        roles["covariates"] = covariates
    study, options = asked(
        recording,
        roles,
        when=saved_mask(settings, len(recording.values)),
        estimator="auto" if settings.get("products") else "gaussian",
        # Format 1 names only the safeguards that acted, and older releases had others.
        safeguards={*settings.get("safeguards_tried", acted)} & {*SAFEGUARDS},
    )
    _refuse_unless_among(needed, study.recording.names)
    reach = max([settings.get("max_lag", 1), settings.get("order", 1), *network.links.lag])
    if "max_lag" not in settings.get("automatic", ()) or prepared(study, options).reach < reach:
        options = options._replace(max_lag=reach)
    return fitted(study, options)


def _refuse_unless_among(needed: list[str], names: Sequence[str]) -> None:
    if absent := others(needed, names):
        raise ValueError(
            f"The network has {listed(absent)}, which data lacks or holds constant. Give the data that it "
            "came from, and any covariates= that were separate."
        )


class NetworkVAR:
    """Each linked node on its own past, and on its sources' selected lags and any between reported ones."""

    def __init__(
        self, data: Data, network: Network, covariates: Data | Names, also: Sequence[str] = ()
    ) -> None:
        if not isinstance(network, Network):
            raise ValueError(f"network must be a Network, as infer returns, not a {type(network).__name__}.")
        settings, links = network.settings, network.links.query("source != target")
        self.names = names = sorted(
            {*links.source, *links.target, *also}, key=partial(find, names=network.names)
        )
        self.pairs = sorted({*zip(links.source, links.target)})
        fits = refitted(
            data, network, names + settings.get("covariates", []) * (covariates is None), covariates
        )
        self.data = data = fits[0].design.data
        recording = data.study.recording
        self.step = recording.step or step_in(settings)
        self.fits = [
            _equation(fits[recording.index(name)], name, links[links.target == name], settings.get("order"))
            for name in names
        ]
        refuse_unless_straight(data, self.fits)
        (self.rows,) = data.is_row.nonzero()
        self.notes = []
        if bent := pairs_in(network.links[network.links.sign.isna()]):
            self.notes.append(f"This is the straight-line part alone, and some links may have more ({bent}).")
        if len(network.same_time) or len(network.noise):
            self.notes.append(
                "This describes the recorded signals, and leaves out same-time links, noise and hidden "
                "drivers."
            )

    def described(self, curves: Any, **settings: Any) -> Any:
        """These curves, with the notes and the `settings` of this model."""
        settings.update(nodes=len(self.names), thinning=self.data.step, version=__version__, step=self.step)
        curves.notes, curves.settings = tuple(self.notes), plain(settings)
        return curves


def _equation(fit: Fit, name: str, links: pd.DataFrame, order: int | None) -> Fit:
    table = fit.design.terms
    ends = [*map(fit.design.data.study.recording.index, [name, *links.source])]
    # A selected lag is part of its pair's effect, even if it does not pass alone.
    terms = {term for term in fit.chosen if table.node[term] in ends and table.factor[term] < 0}
    for source, lags in links.groupby("source").lag:
        # Granger's test reports one lag for a link, but is about all to its `order`.
        terms.update(
            lags_of(fit.design, source, range(1, order + 1) if order else range(min(lags), max(lags) + 1))
        )
    fit = replace(fit, chosen=sorted(terms))
    if len(fit.rows) <= len(fit.background + fit.chosen) + 1:
        raise ValueError(f"There are too few samples to fit the coefficients of {name}. Give more.")
    return fit
