"""What `infer` did, in words. Studies that share its plan share its sentences."""

from collections.abc import Sequence
from typing import Any

from effconn._util.wording import listed, number_of
from effconn.inference.safeguards import READINGS, WORDS
from effconn.network import Network
from effconn.network.display import step_in
from effconn.sensors import Status

ESTIMATORS = {
    "gaussian": "linear-Gaussian",
    "discrete": "discrete plug-in",
    "ksg": "nearest-neighbour (KSG)",
    "poisson": "Poisson conditional-intensity",
}
ON_EVENTS = (
    "A term was whether a node had an event within a span of 1, 2, 4 or more lags, and was tested by the "
    "binomial tail of the target's events within it."
)
ACROSS = (
    "Subjects were taken as a random sample: each link was also estimated in every subject, and its p was "
    "the larger of the pooled test's and of a t test across subjects."
)


def opening(settings: dict[str, Any], did: str, data: str) -> str:
    """We `did` something among the nodes, with `data` in which {size} stands for the samples and trials."""
    nodes, step = len({*settings["sources"], *settings["targets"]}), step_in(settings)
    size = f"{settings['samples']:,} time steps in {number_of(settings['trials'], 'trial')}"
    text = (
        f"We {did} among {number_of(nodes, 'node')} {data.format(size=size)}, using effconn "
        f"{settings['version']} (random seed {settings['rng']})."
    )
    if step:
        text += f" A time step was {step.span()}."
    if when := settings.get("when"):
        text += f" Only {when['samples']:,} chosen steps were targets; their sources could lie outside them."
    return text


def of_search(settings: dict[str, Any]) -> list[str]:
    """The estimator, and what it was offered."""
    lag, step = settings["max_lag"], step_in(settings)
    lags = ("lag 1" if lag == 1 else f"lags 1 to {lag}") + (
        f" ({'up to ' * (lag > 1)}{step.span(lag)})" if step else ""
    )
    estimator = ESTIMATORS.get(settings["estimator"], settings["estimator"])
    given = settings["estimator_options"] if settings["estimator_options"].get("bins", True) else {}
    options = ", ".join(f"{name} = {value}" for name, value in given.items() if value is not None)
    sentences = [
        f"Conditional transfer entropy was measured with the {estimator} estimator"
        f"{f' ({options})' if options else ''}.",
        f"Each target's sources were selected among the other nodes at {lags} by a greedy search with "
        "pruning (Lizier and Rubinov, 2012).",
        "Each target was conditioned on as much of its own past as it needed.",
    ]
    if "own_past" in settings:
        depth = max(max(own, default=0) for own in settings["own_past"].values())
        most = f"{sentences[-1][:-1]}, at most {number_of(depth, 'step')}."
        sentences[-1] = most if depth else "No target's own past was found to be informative."
    if settings.get("products"):
        sentences.append("Squares and products of the lagged values were candidates too.")
    for name, asked in settings.get("second_opinion", {}).items():
        sentences.append(
            f"For {number_of(len(asked), 'target')}, we also searched with the {ESTIMATORS[name]} estimator."
        )
    return sentences


def choices(settings: dict[str, Any], names: Sequence[str] = ()) -> list[str]:
    """The roles that the nodes were given, and the safeguards that acted."""
    sources, targets, sentences = settings["sources"], settings["targets"], []
    if left_out := [name for name in names if name not in {*sources, *targets}]:
        sentences.append(f"We left out {listed(left_out)}.")
    if set(sources) != set(targets):
        sentences.append(f"Sources were limited to {listed(sources)}, and targets to {listed(targets)}.")
    if settings["forbid"]:
        sentences.append(f"We ruled out {listed([' → '.join(pair) for pair in settings['forbid']])}.")
    if settings["covariates"]:
        sentences.append(
            f"We allowed for {listed(settings['covariates'])} at lags 0 to {settings['max_lag']}."
        )
    return sentences + [safeguard(name, len(acted)) for name, acted in settings["safeguards"].items()]


def network(network: Network) -> list[str]:
    """The whole account of a network from `infer` or `group`."""
    settings, pairs = network.settings, int(network.scores.count().sum())
    lag, subjects = settings["max_lag"], settings.get("subjects")
    sentences = [opening(settings, "inferred a directed network", "from {size}")]
    if subjects:
        sentences.append(f"They came from {subjects:,} subjects, whose measurements were put on one scale.")
    has_events = settings["estimator"] == "poisson"
    sentences += [*of_search(settings), *[ON_EVENTS] * has_events, *choices(settings, network.names)]
    if settings.get("sensor_model") == Status.FITTED:
        drivers = number_of(len(set(network.drivers.driver)), "hidden driver").replace("0 ", "no ")
        sentences.append(
            f"Links were tested again within a sparse state-space model of {len(network.noise):,} nodes, "
            f"their sensors and {drivers}, fitted by Whittle's likelihood."
        )
    elif settings.get("sensor_model") in (Status.DID_NOT_FIT, Status.TOO_LITTLE_DATA, Status.TOO_MANY_NODES):
        sentences.append("Sensor noise, leaks and hidden drivers could not be allowed for.")
    if not settings.get("safeguards_tried", True):
        sentences.append("No other explanation of a link was tried.")
    weighted = len(set(settings.get("lag_weights", []))) > 1
    correction = "a Šidák correction for the terms tried" + " (weighted by 1 / lag²)" * weighted + " and "
    doubtful = len(network.doubtful)
    sentences += [
        "Each ordered pair of nodes was tested given the target's past and its other selected sources, with "
        + correction * (lag > 1 or bool(settings.get("products")))
        + f"the false discovery rate held at {100 * settings['fdr']:g}% by the Benjamini-Hochberg procedure.",
        *[ACROSS] * bool(subjects),
        f"Of {number_of(pairs, 'pair')} tested, {int(network.adjacency.sum().sum()) or 'none'} passed"
        + f", and {doubtful:,} that predicted had another explanation" * bool(doubtful)
        + ".",
    ]
    if len(same_time := network.same_time):
        how = "against the bins on either side" if has_events else "by the residuals' partial correlations"
        sentences.append(
            f"Links within one sample were tested apart, at the same rate, {how}: "
            f"{len(same_time):,} passed, {same_time.oriented.sum() or 'none'} with a direction."
        )
    return sentences


def safeguard(name: str, nodes: int) -> str:
    """What a safeguard did for this many nodes, as a sentence, even if another version saved it."""
    if name in READINGS:
        return READINGS[name].format(number_of(nodes, "node"))
    if name in WORDS:
        return f"For {number_of(nodes, 'node')}, we allowed for {WORDS[name]}."
    return f"The safeguard {name!r} acted on {number_of(nodes, 'node')}."
