"""The vector autoregression on a network's links: x(t) = Σ x(t - lag) A[lag] + e(t)."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from effconn._util.wording import listed
from effconn.analysis import design
from effconn.analysis.subjects import pooled
from effconn.data.recording import Data, Recording
from effconn.data.when import saved_mask
from effconn.estimators import Gaussian
from effconn.inference.angles import refuse_angles
from effconn.inference.effects import slopes
from effconn.inference.plan import Plan
from effconn.inference.rivals import SAFEGUARDS
from effconn.linear.slopes import Slopes
from effconn.network import Network
from effconn.network.display import step_in
from effconn.papers.nodes import Names, with_covariates
from effconn.papers.study import Study
from effconn.running.targets import for_each_target

UNSUITED = ("ranks", "filtering")  # A response needs one reading of each node, at every sample.
JITTER = 1e-12  # on the shocks' variances, so that an exact copy leaves their covariance invertible


class Equation(NamedTuple):
    """One node's regression. `sources` and `lags` say what each row of its weights is."""

    sources: np.ndarray
    lags: np.ndarray
    rows: np.ndarray
    fit: Slopes
    coefficients: np.ndarray


class NetworkVAR:
    """Each linked node on its own past, and on each source from its first reported lag to its last.

    The nodes are standardised, and the safeguards that acted for the network act here too.
    """

    def __init__(
        self, data: Data, network: Network, covariates: Data | Names, also: Sequence[str] = ()
    ) -> None:
        if not isinstance(network, Network):
            raise ValueError(f"network must be a Network, as infer returns, not a {type(network).__name__}.")
        self.settings = settings = network.settings
        self.links = links = network.links.query("source != target")
        ends = {*links.source, *links.target, *also}
        self.names = [name for name in network.names if name in ends]
        keep = [*network.names, *settings.get("covariates", ())]
        is_group = settings.get("method") == "group"
        recording = pooled(data, keep).recording if is_group else Recording.of(data, keep=keep)
        self.step = recording.step or step_in(settings)
        self.notes = _notes(network)
        if not len(links):
            return
        refuse_angles(settings, self.names)
        study = _study(recording, self.names, settings, covariates)
        used = [
            name for name in settings.get("safeguards", ()) if name in SAFEGUARDS and name not in UNSUITED
        ]
        # Covariates must reach as far back as they did for the network.
        reach = max(
            settings.get("order", int(links.lag.max())), settings.get("max_lag", 0) * bool(study.covariates)
        )
        self.plan = Plan(study, Gaussian(), reach, used, 0)
        if sparse := [name for name, past in zip(self.names, self.plan.pasts) if past.step > 1]:
            raise ValueError(
                f"{listed(sparse)} must be recorded at every step. Resample to the slowest node."
            )
        self.equations = for_each_target(self._equation, range(len(self.names)))
        nodes, order = len(self.names), max(equation.lags.max() for equation in self.equations)
        #: [lag, source, target], from lag 0, which is empty.
        self.A = np.zeros((order + 1, nodes, nodes))
        #: [node, sample], with 0 where there is none.
        self.residuals = np.zeros((nodes, len(recording.values)))
        for target, (sources, lags, rows, fit, coefficients) in enumerate(self.equations):
            self.A[lags, sources, target], self.residuals[target, rows] = coefficients, fit.residual

    @property
    def shocks(self) -> np.ndarray:
        """The covariance of e(t)."""
        scaled = self.residuals / np.sqrt([[len(equation.rows)] for equation in self.equations])
        return scaled @ scaled.T + JITTER * np.eye(len(scaled))

    def described(self, method: str) -> dict[str, Any]:
        """The settings of a result that is derived from this."""
        step = {"step": self.step} if self.step else {}
        return {"method": method, "of": self.settings.get("method"), "nodes": len(self.names), **step}

    def _equation(self, target: int) -> Equation:
        plan, name, terms = self.plan, self.names[target], []
        for source, lags in self.links[self.links.target == name].groupby("source").lag:
            # Granger's test reports one lag for a link, but is about them all.
            span = (1, self.settings["order"]) if "order" in self.settings else (lags.min(), lags.max())
            terms += plan.columns.lags([self.names.index(source)], *span).tolist()
        own = self.settings.get("own_past", {}).get(name, [])
        terms += [
            plan.columns.at(target, lag)
            for lag in own
            if plan.pasts[target].order < lag <= plan.columns.reach
        ]
        contest = design.regression_of(plan, target, list(zip(terms)))
        columns = np.array([*contest.background, *contest.terms]).ravel()
        fit = slopes(contest)
        if fit.free < 1:
            raise ValueError(f"Too few samples to fit the {len(columns)} coefficients of {name}. Give more.")
        is_node = plan.columns.node(columns) < len(self.names)
        fit, columns = fit._replace(weights=np.nan_to_num(fit.weights[is_node])), columns[is_node]
        lagged = plan.columns.node(columns), plan.columns.lag(columns)
        return Equation(*lagged, contest.rows, fit, fit.weights @ fit.target)


def _study(
    recording: Recording, names: list[str], settings: dict[str, Any], covariates: Data | Names
) -> Study:
    if covariates is None:
        covariates = settings.get("covariates", [])
        if absent := [name for name in covariates if name not in recording.names]:
            raise ValueError(f"The network allowed for {listed(absent)}, which data lacks. Pass covariates=.")
    if absent := [name for name in names if name not in recording.names]:
        raise ValueError(
            f"The network has {listed(absent)}, which data lacks. Give the data that it came from."
        )
    if words := [name for name in names if len(recording.symbols.get(name, ())) > 2]:
        raise ValueError(f"{listed(words)} must be numbers, not words. Infer the network without them.")
    recording, covariates = with_covariates(recording, covariates)
    when = saved_mask(settings, len(recording.values))
    study = Study(recording.select([*names, *covariates]), covariates=covariates, when=when)
    if list(study.recording.names[: len(names)]) != names:
        raise ValueError(" ".join(["Every linked node must vary in data.", *study.notes]))
    return study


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
