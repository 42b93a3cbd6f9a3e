"""What any result's method did, in words."""

from typing import Any

from effconn._util.wording import listed, number_of
from effconn.data.units import SAMPLE
from effconn.inference.safeguards import READINGS, WORDS
from effconn.network.display import step_in

Facts = dict[str, Any]
ESTIMATORS = {
    "gaussian": "linear-Gaussian",
    "discrete": "discrete plug-in",
    "ksg": "nearest-neighbour (KSG)",
    "poisson": "Poisson conditional-intensity",
}
TAKEN = {
    "logs": "logarithms",
    "ranks": "normal scores of the ranks",
    "angles": "the circular steps",
    "far-off values": "all but one far-off value",
}
REMOVED = {
    "trial baselines": "each trial's mean",
    "evoked response": "the mean time course of the trials",
    "trend": "a polynomial trend",
    "cycles": "sinusoidal cycles",
    "level shifts": "steps in level",
    "hidden drivers": "the past of the residuals' common factors",
}
ROBUST = {
    "shared volatility": "outliers and heteroskedasticity (White, 1980)",
    "memory in residuals": "autocorrelation (Bartlett, 1935)",
}
#: Every sentence, in order, under the fact or the method that calls for it.
SENTENCES = {
    "searched": "We inferred directed links among {nodes} from {samples:,} time steps{of_step} in "
    "{in_trials}, using effconn {version} (random seed {rng}).",
    "autoregression": "Using effconn {version}, we fitted a vector autoregression of {nodes} nodes by "
    "least squares, with the network's preprocessing and weights. It held each node's own past, and each "
    "link from its first reported lag to its last.",
    "when": "Only {when[samples]:,} chosen steps were targets; their sources could lie outside them.",
    "left_out": "We left out {left_out}.",
    "kept": "The recording had been low-pass filtered, so we kept {kept}.",
    "taken": "We took {taken}.",
    "removed": "Where it raised a target's penalised likelihood, we regressed out {removed}.",
    "weighted": "Samples were weighted inversely to the size of the shocks that the nodes shared.",
    "estimator": "Conditional transfer entropy (Schreiber, 2000) was measured with the {by} "
    "estimator{options}. Given its own past, each target's sources were selected among the other nodes at "
    "{lags} by a greedy search with pruning (Lizier and Rubinov, 2012).",
    "products": "Squares and products of the lagged values were candidates too.",
    "second": "For {second}.",
    "poisson": "A term was whether a node had an event within a span of 1, 2, 4 or more lags, and was tested "
    "by the binomial tail of the target's events within it.",
    "limited": "Sources were limited to {sources}, and targets to {targets}.",
    "forbid": "We ruled out {forbid}.",
    "covariates": "We allowed for {covariates} at lags 0 to {max_lag}.",
    "rivals": "{rivals}",
    "untried": "No other explanation of a link was tried.",
    "robust": "Each term was tested given the target's other terms, allowing for {robust}.",
    "reversed": "For a regression this was a score test, and where residuals were correlated across nodes, a "
    "link also had to be stronger than in the time-reversed recording (Haufe et al., 2013; Winkler et al., "
    "2016).",
    "floor": "There, a link with little evidence beside the strongest at either of its ends was set aside.",
    "sensors": "Links were tested again within a sparse state-space model of {sensors} nodes and their "
    "sensors, fitted by Whittle's likelihood.",
    "unmodelled": "Sensor noise and leaks could not be allowed for.",
    "group": "The {subjects} subjects were put on one scale, and taken as a random sample (Holmes and "
    "Friston, 1998). Each link's {measured} estimated in every subject, with a split-panel jackknife (Dhaene "
    "and Jochmans, 2015), and its p was the larger of the pooled test's and of a t test across subjects.",
    "compare": "The search ran on two conditions together and on each alone, and both got the same "
    "regressors. They had {compared}. Each link's {measured} estimated in each of those, with a split-panel "
    "jackknife (Dhaene and Jochmans, 2015); any that were too short shared a fit. The conditions were "
    "compared by {test}.",
    "matched": "Samples were dropped at random so that the inputs varied alike in both conditions.",
    "over_time": "We used {windows} windows of {width}, which started {stride} apart within each trial. The "
    "search also ran within windows, and every window got the same regressors.",
    "corrected": "Each pair's p had a Šidák (1967) correction for the terms tried{by_lag}.",
    "fdr": "The false discovery rate was held at {percent:g}% over all pairs by the procedure of Benjamini "
    "and Hochberg (1995).",
    "measure": "It was weighted towards the links of the pooled data (Genovese, Roeder and Wasserman, 2006).",
    "tested": "Of {tested} tested, {passed} passed{doubtful}.",
    "same_time": "Links within one sample were tested apart, at the same rate, {how}: {same_time} passed, "
    "{oriented} with a direction.",
    "differed": "Of {differed} differed.",
    "in_a_window": "Every window counted as a test, and {in_a_window} passed in at least one.",
    "changed": "Each link's {measured} estimated in every window, with a block jackknife (Künsch, 1989). "
    "Those that did not overlap were compared by Cochran's (1954) Q, at the same rate: {changed} "
    "changed.",
    "spectral": "For {spectra}, we took Geweke's (1984) conditional measure of causality in bits, from 0 to "
    "{highest:.4g} {frequency}. The reduced model was derived from the full one (Barnett and Seth, 2015). "
    "The pointwise 95% band is by a block jackknife (Künsch, 1989), and takes the links as given.",
    "response": "We followed node {target} for {followed} after a unit shock to node {source} alone. The "
    "pointwise 95% band is by the delta method (Lütkepohl, 1990), with Newey and West's (1987) standard "
    "errors, and takes the links as given.",
}


def methods_paragraph(result: Any) -> str:
    """A draft of a paper's account of how this result was found, as plain text, from its `settings`.

    It takes what `infer`, `group`, `compare`, `over_time`, `spectral` and `response` return.

    Example:
        >>> network = ec.infer(np.random.default_rng(0).normal(size=(200, 2)))
        >>> "false discovery rate" in ec.methods_paragraph(network)
        True
    """
    method = getattr(result, "settings", {}).get("method", f"a {type(result).__name__}")
    if method not in WRITERS:
        raise ValueError(f"This describes the results of {', '.join(WRITERS)}, not of {method}.")
    if method == "spectral" and result.empty:
        return "The network had no links, so no spectrum was taken."
    settings = result.settings
    facts = settings | {method: True, "frequency": (step_in(settings) or SAMPLE).rate[1]}
    if (thinning := settings.get("thinning", 1)) > 1:
        facts["kept"] = f"one sample in {thinning}"
    if "estimator" in settings:
        facts = facts | _search(facts) | _safeguards(facts)
    facts |= WRITERS[method](result, facts)
    return " ".join(sentence.format_map(facts) for fact, sentence in SENTENCES.items() if facts.get(fact))


def safeguard(name: str, nodes: int) -> str:
    """What a safeguard did for this many nodes, as a sentence, even if another version saved it."""
    if name in READINGS:
        return READINGS[name].format(number_of(nodes, "node"))
    if name in WORDS:
        return f"For {number_of(nodes, 'node')}, we allowed for {WORDS[name]}."
    return f"The safeguard {name!r} acted on {number_of(nodes, 'node')}."


def _search(facts: Facts) -> Facts:
    """The data, the estimator, and what it was offered."""
    sources, targets, step, lag = facts["sources"], facts["targets"], step_in(facts), facts["max_lag"]
    given = facts["estimator_options"] if facts["estimator_options"].get("bins", True) else {}
    options = ", ".join(f"{name} = {value}" for name, value in given.items() if value is not None)
    measured = "coefficients were" if facts["estimator"] == "gaussian" else "transfer entropy was"
    if band := facts.get("band"):
        measured = f"mean of Geweke's (1984) measure from {band[0]:g} to {band[1]:g} {facts['frequency']} was"
    return {
        "searched": True,
        facts["estimator"]: True,
        "nodes": number_of(len({*sources, *targets}), "node"),
        "of_step": f" of {step.span()}" if step else "",
        "in_trials": number_of(facts["trials"], "trial"),
        "by": ESTIMATORS.get(facts["estimator"], facts["estimator"]),
        "options": options and f" ({options})",
        "lags": (f"lags 1 to {lag}" if lag > 1 else "lag 1") + (f" ({step.span(lag)})" if step else ""),
        "second": "".join(
            f"{number_of(len(asked), 'target')}, we also searched with the {ESTIMATORS[name]} estimator"
            for name, asked in facts.get("second_opinion", {}).items()
        ),
        "limited": set(sources) != set(targets),
        **{role: listed(facts[role]) for role in ("sources", "targets", "covariates")},
        "forbid": listed(list(map(" → ".join, facts["forbid"]))),
        "measured": measured,
        "corrected": lag > 1 or facts.get("products"),
        "by_lag": " (weighted by 1 / lag²)" * (len(set(facts.get("lag_weights", []))) > 1),
        "percent": 100 * facts["fdr"],
    }


def _safeguards(facts: Facts) -> Facts:
    """What was done to the recording, and what the test allowed for."""
    acted, tried, words = facts["safeguards"], facts.get("safeguards_tried", [None]), REMOVED.copy()
    if periods := [(step_in(facts) or SAMPLE).span(period) for period in facts.get("periods", ())]:
        words["cycles"] += f" with periods of {listed(periods)}"
    is_reversed = facts["estimator"] == "gaussian" and "reversed time" in tried
    return {
        "kept": "filtering" in acted and facts.get("kept", "only samples that were spaced to suit its band"),
        "taken": "; ".join(f"{TAKEN[name]} of {listed(acted[name])}" for name in TAKEN if name in acted),
        "removed": "; ".join(
            f"{words[n]} ({number_of(len(acted[n]), 'target')})" for n in words if n in acted
        ),
        "weighted": {"shared volatility", "shared events", "subjects"} & set(acted),
        "robust": ", and for ".join(ROBUST[name] for name in ROBUST if name in tried),
        "reversed": is_reversed,
        "floor": is_reversed and "stronger links" in tried,
        "untried": not tried,
    }


def _network(network: Any, facts: Facts) -> Facts:
    same_time, doubtful, has_events = network.same_time, len(network.doubtful), "poisson" in facts
    roles = network.settings["sources"] + network.settings["targets"]
    own = {
        "left_out": listed([name for name in network.names if name not in roles]),
        "sensors": len(network.noise),
        "unmodelled": facts.get("sensor_model") in ("did not fit", "too little data", "too many nodes"),
        "tested": number_of(network.scores.count().sum(), "pair"),
        "passed": network.adjacency.sum().sum() or "none",
        "doubtful": f", and {doubtful:,} that predicted had another explanation" * bool(doubtful),
        "same_time": len(same_time),
        "oriented": same_time.oriented.sum() or "none",
        "how": "against the bins on either side" if has_events else "by the residuals' partial correlations",
    }
    # Formats 1 and 2 have no assumptions. Their safeguards, and those of events, were terms beside each link.
    if has_events or network.assumptions.empty:
        own |= dict.fromkeys(_safeguards(facts).keys() - {"untried"})
        own["rivals"] = " ".join(safeguard(name, len(nodes)) for name, nodes in facts["safeguards"].items())
    return own


def _comparison(result: Any, facts: Facts) -> Facts:
    return {
        "compared": " and ".join(map(number_of, facts["units"], facts["unit"])),
        "test": "a paired t test" if facts["paired"] else "Welch's (1947) t test, bounded by permutations",
        "matched": "gaussian" not in facts,
        "differed": f"{number_of(result.table.p.count(), 'link')} compared, {len(result.links) or 'none'}",
        **dict.fromkeys(["robust", "reversed", "floor"]),
    }


def _time_course(result: Any, facts: Facts) -> Facts:
    q = result.changes.q
    return {
        **{key: _samples(facts[key], facts) for key in ("width", "stride")},
        "in_a_window": number_of(result.links.groupby(["source", "target"]).ngroups, "pair"),
        "changed": q.count() and ((q <= facts["fdr"]).sum() or "none"),
    }


def _spectra(result: Any, facts: Facts) -> Facts:
    spectra = number_of(result.shape[1], "link")
    return {"autoregression": True, "spectra": spectra, "highest": result.last_valid_index()}


def _response(result: Any, facts: Facts) -> Facts:
    return {"autoregression": True, "followed": _samples(result.index[-1], facts)}


def _samples(count: int, facts: Facts) -> str:
    step = step_in(facts)
    return number_of(count, "sample") + (f" ({step.span(count)})" if step else "")


WRITERS = {
    "infer": _network,
    "group": _network,
    "compare": _comparison,
    "over_time": _time_course,
    "spectral": _spectra,
    "response": _response,
}
