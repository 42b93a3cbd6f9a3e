"""A network's regressions, made again from the data that it came from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from effconn._util.wording import listed
from effconn.analysis import design
from effconn.analysis.autoregression import refuse_angles, refuse_unless_lines
from effconn.analysis.pooling import pooled, roles_in
from effconn.data.recording import Data, Recording
from effconn.data.when import saved_mask
from effconn.inference.safeguards import SAFEGUARDS
from effconn.inference.selection import Fit
from effconn.inference.settings import RunOptions
from effconn.network import Network
from effconn.network.display import step_in
from effconn.papers.nodes import Names, with_covariates
from effconn.papers.study import Study


def recording_of(data: Data, network: Network) -> Recording:
    keep = [*network.names, *network.settings.get("covariates", ())]
    is_group = network.settings.get("method") == "group"
    return pooled(data, keep).recording if is_group else Recording.of(data, keep=keep)


def refitted(
    recording: Recording, network: Network, needed: Sequence[str], covariates: Data | Names
) -> list[Fit]:
    """The search of `infer` with the network's settings. On the same data, the same accounts decide."""
    settings = network.settings
    if absent := [name for name in needed if name not in recording.names]:
        raise ValueError(
            f"The network has {listed(absent)}, which data lacks. Give the data that it came from."
        )
    recording, covariates = with_covariates(recording, covariates)
    names = [name for name in network.names if name in recording.names and name not in covariates]
    when, roles = saved_mask(settings, len(recording.values)), roles_in(settings, names)
    study = Study(recording.select(names + covariates), covariates=covariates, when=when, **roles)
    if {*needed} - {*study.recording.names}:
        raise ValueError(" ".join(["Every linked node must vary in data.", *study.notes]))
    # Format 1 names only the safeguards that acted, and older releases had others.
    tried = settings.get("safeguards_tried", settings.get("safeguards", ()))
    estimator = "auto" if settings.get("products") else "gaussian"
    options = RunOptions(estimator, safeguards=[name for name in tried if name in SAFEGUARDS])
    reach = max([settings.get("max_lag", 1), settings.get("order", 1), *network.links.lag])
    if "max_lag" in settings.get("automatic", ()):
        fits = design.fitted(study, options)
        if fits[0].design.data.reach >= reach:
            return fits
    return design.fitted(study, options._replace(max_lag=reach))


class NetworkVAR:
    """Each linked node on its own past, and on each source from its first reported lag to its last."""

    def __init__(
        self, data: Data, network: Network, covariates: Data | Names, also: Sequence[str] = ()
    ) -> None:
        if not isinstance(network, Network):
            raise ValueError(f"network must be a Network, as infer returns, not a {type(network).__name__}.")
        self.settings = settings = network.settings
        self.links = links = network.links.query("source != target")
        self.names = [name for name in network.names if name in {*links.source, *links.target, *also}]
        recording = recording_of(data, network)
        self.step, self.notes = recording.step or step_in(settings), _notes(network)
        self.fits, self.thinning = list[Fit](), 1
        if not len(links):
            return
        refuse_angles(settings, self.names)
        if covariates is None:
            covariates = settings.get("covariates", [])
            if absent := [name for name in covariates if name not in recording.names]:
                raise ValueError(
                    f"The network allowed for {listed(absent)}, which data lacks. Pass covariates=."
                )
        fits = refitted(recording, network, self.names, covariates)
        self.fits = refuse_unless_lines([self._equation(fits, name) for name in self.names])
        self.thinning = fits[0].design.data.step

    def described(self, method: str) -> dict[str, Any]:
        """The settings of a result that is derived from this."""
        return {"method": method, "nodes": len(self.names), "thinning": self.thinning} | (
            {"step": self.step} if self.step else {}
        )

    def _equation(self, fits: list[Fit], name: str) -> Fit:
        fit = fits[fits[0].design.data.study.recording.index(name)]
        table = fit.design.terms
        terms = [term for term in fit.chosen if table.reading[term] == fit.target and table.factor[term] < 0]
        for source, lags in self.links[self.links.target == name].groupby("source").lag:
            # Granger's test reports one lag for a link, but is about them all.
            first, last = (
                (1, self.settings["order"]) if "order" in self.settings else (lags.min(), lags.max())
            )
            terms += design.lags_of(fit.design, source, np.arange(first, last + 1))
        fit = replace(fit, chosen=terms)
        if len(fit.rows) <= (count := len(fit.background + terms) + 1):
            raise ValueError(f"Too few samples to fit the {count} coefficients of {name}. Give more.")
        return fit


def _notes(network: Network) -> list[str]:
    notes, bent = [], network.links[network.links.sign.isna()]
    if len(bent):
        pairs = listed(list(dict.fromkeys(bent.source + " → " + bent.target)), 3)
        notes.append(f"This is the straight-line part alone, and some links may have more ({pairs}).")
    is_noisy = (network.noise.share > 2 * network.noise.error).any()
    if len(network.same_time) or len(network.drivers) or is_noisy:
        notes.append(
            "This describes the recorded signals, and leaves out same-time links, noise and hidden drivers."
        )
    return notes
