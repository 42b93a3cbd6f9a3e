"""What any result's method did, in words."""

from typing import Any

from effconn._util.wording import listed, number_of
from effconn.data.units import SAMPLE
from effconn.inference.safeguards import READINGS, WORDS
from effconn.network import Network
from effconn.network.display import step_in
from effconn.sensors import Status

Settings = dict[str, Any]
ESTIMATORS = {
    "gaussian": "linear-Gaussian",
    "discrete": "discrete plug-in",
    "ksg": "nearest-neighbour (KSG)",
    "poisson": "Poisson conditional-intensity",
}
#: The usual name of what a safeguard does: to the nodes before the search, and then to the model.
TRANSFORMS = {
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
WEIGHTED = {"shared volatility", "shared events", "subjects"}
ROBUST = {
    "shared volatility": "outliers and heteroskedasticity (White, 1980)",
    "memory in residuals": "autocorrelation (Bartlett, 1935)",
}
UNMODELLED = Status.DID_NOT_FIT, Status.TOO_LITTLE_DATA, Status.TOO_MANY_NODES
JACKKNIFE = "a split-panel jackknife (Dhaene and Jochmans, 2015)"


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
    return " ".join(filter(None, WRITERS[method](result, result.settings)))


def safeguard(name: str, nodes: int) -> str:
    """What a safeguard did for this many nodes, as a sentence, even if another version saved it."""
    if name in READINGS:
        return READINGS[name].format(number_of(nodes, "node"))
    if name in WORDS:
        return f"For {number_of(nodes, 'node')}, we allowed for {WORDS[name]}."
    return f"The safeguard {name!r} acted on {number_of(nodes, 'node')}."


def _network(network: Network, settings: Settings) -> list[str]:
    has_events, same_time = settings["estimator"] == "poisson", network.same_time
    # Formats 1 and 2 have no assumptions. Their rivals, and those of events, were terms beside each link.
    has_accounts = len(network.assumptions) > 0 and not has_events
    left_out = [name for name in network.names if name not in settings["sources"] + settings["targets"]]
    drivers = number_of(network.drivers.driver.nunique(), "hidden driver").replace("0 h", "no h")
    sensors = {
        Status.FITTED: f"Links were tested again within a sparse state-space model of {len(network.noise):,} "
        f"nodes, their sensors and {drivers}, fitted by Whittle's likelihood."
    } | dict.fromkeys(UNMODELLED, "Sensor noise and leaks could not be allowed for.")
    how = "against the bins on either side" if has_events else "by the residuals' partial correlations"
    return [
        *_search(settings, "inferred a directed network", "from"),
        f"We left out {listed(left_out)}." * bool(left_out),
        "A term was whether a node had an event within a span of 1, 2, 4 or more lags, and was tested by the "
        "binomial tail of the target's events within it." * has_events,
        *(
            [*_accounts(settings), *_test(settings)]
            if has_accounts
            else [safeguard(name, len(nodes)) for name, nodes in settings["safeguards"].items()]
        ),
        sensors.get(settings.get("sensor_model", ""), ""),
        f"The {settings.get('subjects')} subjects were put on one scale, and taken as a random sample (Holmes "
        f"and Friston, 1998): each link's {_measure(settings)} estimated in every subject, with {JACKKNIFE}, "
        "and its p was the larger of the pooled test's and of a t test across subjects."
        * ("subjects" in settings),
        _rate(settings, "all ordered pairs of nodes"),
        f"Of {number_of(network.scores.count().sum(), 'pair')} tested, {network.adjacency.sum().sum() or 'none'} "
        f"passed{f', and {len(network.doubtful):,} that predicted had another explanation' * (not network.doubtful.empty)}.",
        f"Links within one sample were tested apart, at the same rate, {how}: {len(same_time):,} passed, "
        f"{same_time.oriented.sum() or 'none'} with a direction." * (not same_time.empty),
    ]


def _comparison(result: Any, settings: Settings) -> list[str]:
    a, b = map(number_of, settings["units"], settings["unit"])
    test = "a paired t test" if settings["paired"] else "Welch's (1947) t test, bounded by a permutation test"
    return [
        *_search(settings, "compared two conditions' directed links", "from"),
        "The search ran on both conditions together and on each alone, and both got the same regressors.",
        *_accounts(settings),
        f"The first condition had {a} and the second {b}; any that were too short shared a fit.",
        f"Each link's {_measure(settings)} estimated in each of those, with {JACKKNIFE}.",
        "Samples were dropped at random so that the inputs varied alike in both conditions."
        * (settings["measure"] == "bits" and not settings["band"]),
        f"The conditions were compared by {test}.",
        _rate(settings, "all pairs"),
        f"Of {number_of(result.table.p.count(), 'link')} compared, {len(result.links) or 'none'} differed.",
    ]


def _time_course(result: Any, settings: Settings) -> list[str]:
    links, changes = result.links, result.changes
    return [
        *_search(settings, "followed the directed links", "through"),
        f"We used {number_of(settings['windows'], 'window')} of {_samples(settings['width'], settings)}, which "
        f"started {_samples(settings['stride'], settings)} apart{' within the trial' * (settings['trials'] > 1)}.",
        "The search ran on the whole recording and within windows, and every window got the same regressors.",
        *_accounts(settings),
        *_test(settings),
        _rate(settings, "all pairs and windows"),
        f"In at least one window, {number_of(len(set(zip(links.source, links.target))), 'pair')} passed.",
        f"Each link's {_measure(settings)} estimated in every window, with a jackknife, and those that did not "
        "overlap were compared by Cochran's (1954) Q, at the same rate: "
        f"{(changes.q <= settings['fdr']).sum() or 'none'} changed." * bool(changes.q.count()),
    ]


def _spectra(result: Any, settings: Settings) -> list[str]:
    if result.empty:
        return ["The network had no links, so no spectrum was taken."]
    unit = result.index.name.partition("(")[2][:-1]
    return [
        *_autoregression(settings),
        f"For {number_of(result.shape[1], 'link')}, we took Geweke's (1984) conditional measure of causality "
        f"in bits, from 0 to {result.last_valid_index():.4g} {unit}. The reduced model was derived from the "
        "full one (Barnett and Seth, 2015). The pointwise 95% band is by a jackknife over 10 blocks (Künsch, "
        "1989), and takes the links as given.",
    ]


def _response(result: Any, settings: Settings) -> list[str]:
    return [
        *_autoregression(settings),
        f"We followed node {settings['target']} for {_samples(result.index[-1], settings)} after a unit shock "
        f"to node {settings['source']} alone. The pointwise 95% band is by the delta method (Lütkepohl, 1990), "
        "with Newey and West's (1987) standard errors, and takes the links as given.",
    ]


def _search(settings: Settings, did: str, preposition: str) -> list[str]:
    """The data, the estimator, and what it was offered."""
    sources, targets, step, lag = (
        settings["sources"],
        settings["targets"],
        step_in(settings),
        settings["max_lag"],
    )
    given = settings["estimator_options"] if settings["estimator_options"].get("bins", True) else {}
    options = ", ".join(f"{name} = {value}" for name, value in given.items() if value is not None)
    return [
        f"We {did} among {number_of(len({*sources, *targets}), 'node')} {preposition} {settings['samples']:,} "
        f"time steps{f' of {step.span()}' if step else ''} in {number_of(settings['trials'], 'trial')}, using "
        f"effconn {settings['version']} (random seed {settings['rng']}).",
        f"Only {settings['when']['samples']:,} chosen steps were targets; their sources could lie outside them."
        if "when" in settings
        else "",
        f"Conditional transfer entropy (Schreiber, 2000) was measured with the "
        f"{ESTIMATORS.get(settings['estimator'], settings['estimator'])} estimator{f' ({options})' * bool(options)}.",
        "Given its own past, each target's sources were selected among the other nodes at "
        f"{f'lags 1 to {lag}' if lag > 1 else 'lag 1'}{f' (up to {step.span(lag)})' if step else ''} by a greedy "
        "search with pruning (Lizier and Rubinov, 2012).",
        "Squares and products of the lagged values were candidates too." * settings.get("products", False),
        *(
            f"For {number_of(len(asked), 'target')}, we also searched with the {ESTIMATORS[name]} estimator."
            for name, asked in settings.get("second_opinion", {}).items()
        ),
        f"Sources were limited to {listed(sources)}, and targets to {listed(targets)}."
        * (sources != targets),
        f"We ruled out {listed([' → '.join(pair) for pair in settings['forbid']])}."
        * bool(settings["forbid"]),
        f"We allowed for {listed(settings['covariates'])} at lags 0 to {lag}." * bool(settings["covariates"]),
        "No other explanation of a link was tried." * (not settings.get("safeguards_tried", True)),
    ]


def _accounts(settings: Settings) -> list[str]:
    """What was done to the recording."""
    acted, words = settings["safeguards"], REMOVED.copy()
    if periods := settings.get("periods"):
        words["cycles"] += (
            f" with periods of {listed([(step_in(settings) or SAMPLE).span(p) for p in periods])}"
        )
    taken = [f"{TRANSFORMS[name]} of {listed(acted[name])}" for name in TRANSFORMS if name in acted]
    removed = [f"{words[name]} ({number_of(len(acted[name]), 'target')})" for name in words if name in acted]
    return [
        _thinned(settings) * ("filtering" in acted),
        f"We took {'; '.join(taken)}." * bool(taken),
        f"Where it raised a target's penalised likelihood, we regressed out {'; '.join(removed)}."
        * bool(removed),
        "Samples were weighted inversely to the size of the shocks that the nodes shared."
        * bool(WEIGHTED & set(acted)),
    ]


def _test(settings: Settings) -> list[str]:
    tried = settings["safeguards_tried"]
    robust = [words for name, words in ROBUST.items() if name in tried]
    is_linear = settings["estimator"] == "gaussian"
    return [
        f"Each term was tested given the target's other terms{', by a score test' * is_linear}"
        f"{', allowing for ' * bool(robust)}{', and for '.join(robust)}.",
        "Where residuals were correlated across nodes, a link had to be stronger than in the time-reversed "
        "recording (Haufe et al., 2013; Winkler et al., 2016)." * (is_linear and "reversed time" in tried),
        "There, a link with little evidence beside the strongest at either of its ends was set aside."
        * (is_linear and {"reversed time", "stronger links"} <= set(tried)),
    ]


def _autoregression(settings: Settings) -> list[str]:
    return [
        f"Using effconn {settings['version']}, we fitted a vector autoregression of "
        f"{number_of(settings['nodes'], 'node')} by least squares, with the network's preprocessing and "
        "weights. It held each node's own past, and each link from its first reported lag to its last.",
        _thinned(settings) * (settings["thinning"] > 1),
    ]


def _thinned(settings: Settings) -> str:
    kept = (
        f"one sample in {settings['thinning']}"
        if "thinning" in settings
        else "only samples spaced to suit its band"
    )
    return f"The recording had been low-pass filtered, so we kept {kept}."


def _measure(settings: Settings) -> str:
    if band := settings.get("band"):
        unit = (step_in(settings) or SAMPLE).rate[1]
        return f"mean of Geweke's (1984) conditional measure from {band[0]:g} to {band[1]:g} {unit} was"
    return "coefficients were" if settings["estimator"] == "gaussian" else "transfer entropy was"


def _rate(settings: Settings, tests: str) -> str:
    by_lag = " (weighted by 1 / lag²)" * (len(set(settings.get("lag_weights", []))) > 1)
    is_study = "measure" in settings
    return (
        f"Each pair's p had a Šidák (1967) correction for the terms tried{by_lag}. "
        * (settings["max_lag"] > 1 or settings.get("products", False))
        + f"The false discovery rate was held at {100 * settings['fdr']:g}% over {tests} by the procedure of "
        f"Benjamini and Hochberg (1995){', weighted towards the links of the pooled data' * is_study}."
    )


def _samples(count: int, settings: Settings) -> str:
    step = step_in(settings)
    return number_of(count, "sample") + (f" ({step.span(count)})" if step else "")


WRITERS = {
    "infer": _network,
    "group": _network,
    "compare": _comparison,
    "over_time": _time_course,
    "spectral": _spectra,
    "response": _response,
}
