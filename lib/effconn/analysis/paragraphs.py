"""What any result's method did, in words."""

from string import Formatter
from typing import Any

from effconn._util.wording import listed, number_of
from effconn.data.units import SAMPLE
from effconn.inference.safeguards import READINGS, WORDS
from effconn.network.display import band_text, step_in

Facts = dict[str, Any]
ESTIMATORS = {
    "gaussian": "by linear regression, where it is equivalent to conditional Granger causality (Barnett, "
    "Barrett and Seth, 2009)",
    "discrete": "by counting states (the plug-in estimator)",
    "ksg": "by the nearest-neighbour estimator of Kraskov, Stögbauer and Grassberger (2004)",
    "poisson": "in a Poisson model of the events' conditional intensity (Truccolo et al., 2005), whose terms "
    "were whether a node had an event within a span of 1, 2, 4 or more lags",
}
REMOVED = {
    "trial baselines": "each trial's mean",
    "evoked response": "the mean time course of the trials",
    "trend": "a polynomial trend",
    "cycles": "sinusoidal cycles (period: {cycle})",
    "level shifts": "steps in level",
    "hidden drivers": "the past of the residuals' principal components",
}
AUTOREGRESSION = (
    "Using effconn {version}, we fitted a vector autoregression of {nodes:node} by least squares, with the "
    "network's preprocessing and weights. It held each node's own past, and each link's selected lags, "
    "with any between those that were reported."
)
BANDED = "The pointwise 95% band is by a block jackknife (Künsch, 1989), and takes the links as given."
#: Every sentence, in order, under the method, setting, safeguard or finding that calls for it.
SENTENCES = {
    "infer": "We inferred directed links among {nodes:node} from {samples:sample} in {trials:trial}, using "
    "effconn {version} (random seed {rng}).",
    "group": "We inferred directed links among {nodes:node} that hold across {subjects} subjects, from "
    "{samples:sample} in all, using effconn {version} (random seed {rng}).",
    "compare": "We compared directed links among {nodes:node} between two conditions, of {compared}, using "
    "effconn {version} (random seed {rng}).",
    "over_time": "We followed directed links among {nodes:node} through {windows:window} of {width:time}, "
    "which started {stride:time} apart, from {samples:sample} in {trials:trial}, using effconn {version} "
    "(random seed {rng}).",
    "spectral": f"{AUTOREGRESSION} For each link, we took Geweke's (1984) conditional measure of causality "
    f"in bits, with the reduced model derived from the full one (Barnett and Seth, 2015). {BANDED}",
    "response": f"{AUTOREGRESSION} We took the impulse response (Lütkepohl, 1990) of {{target}} for "
    f"{{steps:time}} after a unit shock to {{source}} alone. {BANDED}",
    "interval": "The sampling interval was {interval}.",
    "when": "Only {when[samples]:,} chosen samples were predicted; their sources could lie outside them.",
    "left_out": "We left out {left_out}.",
    "thinned": "The recording had been low-pass filtered, so we kept one sample in {thinning}.",
    "logs": "We took logarithms of {logs}, by the criterion of Box and Cox (1964).",
    "ranks": "Because of outliers, we took normal scores of the ranks of {ranks}.",
    "angles": "We read {angles} as angles, and predicted their steps.",
    "far-off values": "One far-off value of {far-off values} was not predicted.",
    "removed": "The following were regressed out for each target where that improved a penalised "
    "likelihood: {removed}.",
    "weighted": "Samples were weighted inversely to the size of the shocks that the nodes shared.",
    "estimator": "Conditional transfer entropy (Schreiber, 2000) was measured {by}{options}. Given its own "
    "past, each target's sources were selected among the other nodes, at delays of up to {max_lag:time}, by "
    "a greedy search with pruning (Lizier and Rubinov, 2012).",
    "products": "Squares and products of the lagged values were candidates too.",
    "second": "For some targets it was also measured {second}.",
    "limited": "Sources were limited to {sources}, and targets to {targets}.",
    "forbid": "We ruled out {forbid}.",
    "covariates": "We conditioned on {covariates} at lags 0 to {max_lag}.",
    "rivals": "Links were also tested against these other explanations: {rivals}.",
    "unguarded": "No other explanation of a link was tried.",
    "measure": "The search ran on all the data and on each part alone; every part got the same regressors. "
    "The links of the pooled data got most of the error rate (Genovese, Roeder and Wasserman, 2006).",
    "robust": "Each term was tested given the target's other terms, allowing for heteroskedasticity (White, "
    "1980) and autocorrelation (Bartlett, 1935).",
    "reversed": "We used a score test. Where residuals were correlated across nodes, a link also had to be "
    "stronger than in the time-reversed recording (Haufe et al., 2013; Winkler et al., 2016), and not "
    "negligible beside the strongest link at either of its ends.",
    "sensors": "Links were tested again within a sparse state-space model of the nodes and their sensors, "
    "fitted by Whittle's (1953) likelihood.",
    "band": "A link's size was the mean of Geweke's (1984) spectral measure from {band}.",
    "across": "The subjects were put on one scale, and taken as a random sample (Holmes and Friston, 1998). "
    "Each link was estimated in every subject with a jackknife (Dhaene and Jochmans, 2015), and its p was "
    "the larger of the pooled test's and of a t test across subjects.",
    "compared": "Each link was estimated in every {unit[0]} with a jackknife (Dhaene and Jochmans, 2015), "
    "and the conditions were compared by {test}.",
    "matched": "Samples were dropped at random so that the inputs varied alike in both conditions.",
    "fdr": "Each pair's p had Šidák's (1967) correction for the terms tried{by_lag}, and the false discovery "
    "rate was held at {fdr:g} by the procedure of Benjamini and Hochberg (1995).",
    "tested": "Of {tested:pair} tested, {passed} passed.",
    "doubts": "We set aside {doubts:pair} that predicted, but had another explanation.",
    "same_time": "Links within one sample were tested apart at the same rate, {how}: {same_time} passed.",
    "rows": "Each reported link was tested on at least {rows:,} usable samples.",
    "failed": "The data did not bear out these assumptions of the error rate: {failed}.",
    "changed": "Every window counted as a test. Effects in windows that did not overlap, with errors by a "
    "block jackknife (Künsch, 1989), were compared by Cochran's (1954) Q, at the same rate.",
}


class _Writer(Formatter):
    """Writes a list with commas, {count:noun} with its noun, and {samples:time} in the clock's units too."""

    def __init__(self, settings: Facts) -> None:
        self.step = step_in(settings)

    def format_field(self, value: Any, spec: str) -> str:
        if spec == "time":
            return number_of(value, "sample") + (f" ({self.step.span(value)})" if self.step else "")
        if isinstance(value, list):
            return listed(value)
        return number_of(value, spec) if spec[1:].isalpha() else format(value, spec)


def methods_paragraph(result: Any) -> str:
    """A draft of a paper's account of how this result was found, as plain text, from its `settings`.

    It takes what `infer`, `group`, `compare`, `over_time`, `spectral` and `response` return.

    Example:
        >>> network = ec.infer(np.random.default_rng(0).normal(size=(200, 2)))
        >>> "false discovery rate" in ec.methods_paragraph(network)
        True
    """
    facts = getattr(result, "settings", {})
    if (method := facts.get("method", f"a {type(result).__name__}")) not in SENTENCES:
        raise ValueError(
            "This describes the results of infer, group, compare, over_time, spectral and response, not of "
            f"{method}."
        )
    writer = _Writer(facts)
    facts = facts | {
        method: True,
        "band": band_text(facts.get("band"), writer.step),
        "interval": writer.step and writer.step.span(),
        "thinned": facts.get("thinning", 1) > 1,
    }
    if "safeguards" in facts:  # It made a search of its own.
        facts = facts["safeguards"] | facts | _search(facts, writer)
    if method in ("infer", "group"):
        facts |= _network(result, facts)
    elif method == "over_time":
        facts["changed"] = result.changes.q.count()
    elif method == "compare":
        facts.update(
            compared=" and ".join(map(number_of, facts["units"], facts["unit"])),
            test="a paired t test" if facts["paired"] else "Welch's (1947) t test, bounded by permutations",
            matched=facts["estimator"] != "gaussian",
            robust=False,
            reversed=False,
        )
    return " ".join(writer.vformat(SENTENCES[fact], (), facts) for fact in SENTENCES if facts.get(fact))


def _search(facts: Facts, writer: _Writer) -> Facts:
    """What was done to the recording, how it was searched, and what the test allowed for."""
    acted = facts["safeguards"]
    tried = facts.get("safeguards_tried", [None])
    estimator = facts["estimator"]
    options = [f"{name} = {value}" for name, value in facts["estimator_options"].items() if value]
    own = {
        "nodes": len({*facts["sources"], *facts["targets"]}),
        "by": ESTIMATORS.get(estimator, f"by the {estimator} estimator"),
        "options": f", with {listed(options)}" * bool(facts["estimator_options"].get("bins", options)),
        "second": [ESTIMATORS[name] for name in facts.get("second_opinion", ())],
        "limited": facts["sources"] != facts["targets"],
        "forbid": list(map(" → ".join, facts["forbid"])),
        "unguarded": not tried,
        "by_lag": " (weighted by 1 / lag²)" * (len({*facts.get("lag_weights", ())}) > 1),
    }
    if "periods" not in facts:  # For events, and in formats 1 and 2, safeguards were terms beside each link.
        return own | {"rivals": "; ".join(WORDS.get(name, name) for name in acted if name not in READINGS)}
    cycle = listed(list(map((writer.step or SAMPLE).span, facts["periods"])))
    return own | {
        "removed": [REMOVED[name].format(cycle=cycle) for name in REMOVED if name in acted],
        "weighted": acted.keys() & {"shared volatility", "shared events", "subjects"},
        "robust": {"shared volatility", "memory in residuals"} <= {*tried},
        "reversed": estimator == "gaussian" and {"reversed time", "stronger links"} <= {*tried},
    }


def _network(network: Any, facts: Facts) -> Facts:
    return {
        "left_out": sorted({*network.names} - {*facts["sources"], *facts["targets"]}),
        "sensors": len(network.noise),
        "across": "group" in facts,
        "tested": network.scores.count().sum(),
        "passed": len(network.pairs) or "none",
        "rows": min([*network.links.samples, *network.same_time.samples], default=0),
        "doubts": len(network.doubtful),
        "same_time": len(network.same_time),
        "how": "against the neighbouring bins"
        if facts["estimator"] == "poisson"
        else "by the residuals' partial correlations",
        "failed": list(network.assumptions.query("not holds").assumption.str.lower()),
    }
