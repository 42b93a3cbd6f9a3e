"""What `infer` did, in words."""

from effconn._util.wording import counted, listed
from effconn.network import Network

ESTIMATORS = {"gaussian": "linear-Gaussian", "discrete": "discrete plug-in", "ksg": "nearest-neighbour (KSG)"}
CLOCK, DISCOUNTED = (
    "we allowed for it as a function of time",
    "the evidence for incoming links was discounted",
)
#: For each name in `settings["safeguards"]`: what was seen, and what was done about it.
SAFEGUARDS = {
    "far-off value as gap": ("a lone value far from all others", "that value was treated as missing"),
    "normal scores": ("heavy tails or outliers", "values were replaced by the normal scores of their ranks"),
    "trend": ("a trend", CLOCK),
    "cycles": ("a regular cycle", CLOCK),
    "level shifts": ("sudden shifts of level", CLOCK),
    "trial baselines": ("a different level in each trial", CLOCK),
    "evoked response": ("a time course that all trials share", CLOCK),
    "nothing but clock": ("values that time alone explains", "no links were reported"),
    "noise floor": ("an almost perfectly smooth signal", "a little noise was added"),
    "memory in residuals": ("prediction errors that are correlated in time", DISCOUNTED),
    "shared volatility": ("bursts of variance shared with a source", DISCOUNTED),
    "repeats across trials": ("a pattern that repeats across trials", DISCOUNTED),
    "persistent source": (
        "a slowly wandering source",
        "incoming links had to pass a test that holds for random walks",
    ),
    "short trials": ("many short trials", "incoming links were retested without the bias of centring them"),
}


def methods_paragraph(network: Network) -> str:
    """A draft of a paper's account of how `infer` found this network, as plain text, from its `settings`."""
    settings = network.settings
    if settings.get("method") != "infer":
        raise ValueError(f"This describes networks from infer, not from {settings.get('method')}.")
    sources, targets, lag = settings["sources"], settings["targets"], settings["max_lag"]
    nodes, pairs = len({*sources, *targets}), int(network.scores.count().sum())
    lags = "lag 1" if lag == 1 else f"lags 1 to {lag}"
    depth = max(max(own, default=0) for own in settings["own_past"].values())
    estimator = ESTIMATORS.get(settings["estimator"], settings["estimator"])
    given = settings["estimator_options"] if settings["estimator_options"].get("bins", True) else {}
    options = ", ".join(f"{name} = {value}" for name, value in given.items() if value is not None)
    sentences = [
        f"We inferred a directed network among {counted(nodes, 'node')} from {settings['samples']:,} time "
        f"steps in {counted(settings['trials'], 'trial')}, using effconn {settings['version']} "
        f"(random seed {settings['rng']}).",
        f"Conditional transfer entropy was measured with the {estimator} estimator"
        f"{f' ({options})' if options else ''}.",
        f"Each target's sources were selected among the other nodes at {lags} by a greedy search with "
        "pruning (Lizier and Rubinov, 2012).",
        f"Each target was conditioned on as much of its own past as it needed, at most "
        f"{counted(depth, 'step')}."
        if depth
        else "No target's own past was found to be informative.",
    ]
    if left_out := [name for name in network.names if name not in {*sources, *targets}]:
        sentences.append(f"We left out {listed(left_out)}.")
    if set(sources) != set(targets):
        sentences.append(f"Sources were limited to {listed(sources)}, and targets to {listed(targets)}.")
    if settings["forbid"]:
        sentences.append(f"We ruled out {listed([' → '.join(pair) for pair in settings['forbid']])}.")
    if settings["covariates"]:
        sentences.append(f"We allowed for {listed(settings['covariates'])} at lags 0 to {lag}.")
    causes: dict[str, list[str]] = {}
    for name, acted in settings["safeguards"].items():
        seen, done = safeguard(name)
        causes.setdefault(done, []).append(f"{seen} ({counted(len(acted), 'node')})")
    sentences += [f"Where we saw {' or '.join(seen)}, {done}." for done, seen in causes.items()]
    sentences += [
        "Each ordered pair of nodes was tested given the target's past and its other selected sources, with "
        + "a Šidák correction for the lags tried and " * (lag > 1)
        + f"the false discovery rate held at {100 * settings['fdr']:g}% by the Benjamini-Hochberg procedure.",
        f"Of {counted(pairs, 'pair')} tested, {int(network.adjacency.sum().sum()) or 'none'} passed.",
    ]
    return " ".join(sentences)


def safeguard(name: str) -> tuple[str, str]:
    """What was seen and what was done, even for a network that another version saved."""
    return SAFEGUARDS.get(name, (name, "a safeguard was applied"))
