"""The names by which `safeguards=` and `doubtful.rival` know each step, and the words for them."""

from collections.abc import Iterable

from effconn._util import checks
from effconn.data.names import as_names

#: Other explanations of a link, each with a noun phrase.
WORDS = {
    (TREND := "trend"): "a trend",
    (BASELINES := "trial baselines"): "each trial's own level",
    (EVOKED := "evoked response"): "a time course that the trials share",
    (CYCLES := "cycles"): "a regular cycle",
    (SHIFTS := "level shifts"): "sudden shifts of level",
    (EVENTS := "shared events"): "events that hit several nodes at once",
    "subjects": "a few loud trials",
    (DEEP_PAST := "own past"): "the target's own deeper past",
    (VOLATILITY := "shared volatility"): "a few large swings that coincide",
    (MEMORY := "memory in residuals"): "a chance agreement of slow changes",
    (WALKS := "random walks"): "a chance agreement of random walks",
    (REVERSAL := "reversed time"): "a connection that is as strong with time reversed",
    (UNRECORDED := "unrecorded past"): "the target's own values between its samples",
    (FILTERS := "unequal filters"): "unequal filters, which let a follower seem to lead",
    (STRONGER := "stronger links"): "the model's error on a far stronger link beside it",
    "sensor noise": "noise in the sensors",
    "sensor leaks": "leaks between the sensors",
    (DRIVERS := "hidden drivers"): "what the nodes' shocks share, such as a hidden driver",
    "same-time links": "links within one sample",
}
#: Ways of reading a node, each with a sentence.
READINGS = {
    "far-off values": "In {}, one value lay far from all the others, so we did not predict it.",
    "angles": "We read {} as angles, and predicted their steps round the circle.",
    "logs": "We took logarithms of {}, whose spread followed the level.",
    "ranks": "We took normal scores of the ranks of {}, because of outliers.",
    "filtering": "We thinned {} to suit the band that a low-pass filter had left.",
}
SAFEGUARDS = (*WORDS, *READINGS)

Safeguards = bool | str | Iterable[str]


def safeguards_named(safeguards: Safeguards) -> tuple[str, ...]:
    """The names that a `safeguards` option stands for, in their usual order."""
    if isinstance(safeguards, bool):
        return SAFEGUARDS * safeguards
    if not isinstance(safeguards, Iterable):
        raise ValueError(f"safeguards must be True, False or a list of names, not {safeguards!r}.")
    names = as_names(safeguards)
    for name in names:
        checks.one_of("safeguards", name, SAFEGUARDS)
    return tuple(name for name in SAFEGUARDS if name in names)


def reason(names: Iterable[str]) -> str:
    """Why a pair is doubtful."""
    *others, last = (WORDS[name] for name in names)
    return f"It can be explained by {', '.join(others)}{' and ' * bool(others)}{last}."
