"""Estimators of conditional mutual information, and the choice between them."""

from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from effconn._util import checks
from effconn.data.recording import Recording
from effconn.estimators.discrete import Discrete, distinct_values
from effconn.estimators.gaussian import Gaussian
from effconn.estimators.kernel import Kernel
from effconn.estimators.ksg import KSG
from effconn.estimators.protocol import Estimator, Model, Round

__all__ = ["KSG", "Discrete", "Estimator", "Gaussian", "Kernel", "Model", "Round", "choose", "describe"]

BY_NAME: dict[str, Any] = {"discrete": Discrete, "gaussian": Gaussian, "ksg": KSG, "kernel": Kernel}
FEW_VALUES = 8


def choose(estimator: str | Estimator, recording: Recording) -> Estimator:
    """The estimator that a name stands for, checked against the data.

    "auto" is discrete when every node is words or takes at most 8 values, and otherwise Gaussian.
    """
    if isinstance(estimator, str):
        checks.one_of("estimator", estimator, ["auto", *BY_NAME])
        if estimator == "auto":
            nodes = zip(recording.names, recording.values.T)
            few = all(name in recording.symbols or distinct_values(x) <= FEW_VALUES for name, x in nodes)
            estimator = "discrete" if few else "gaussian"
        chosen: Estimator = BY_NAME[estimator]()
    elif isinstance(estimator, type) or not hasattr(estimator, "bind"):
        raise ValueError(f"estimator must be a name or an object such as Gaussian(), not {estimator!r}.")
    else:
        chosen = estimator
    _check_values(chosen, recording)
    return chosen


def describe(estimator: Estimator) -> dict[str, Any]:
    """The entries of a network's `settings` that record its estimator."""
    names: list[str] = [field.name for field in fields(estimator)] if is_dataclass(estimator) else []
    options = {name: _plain(getattr(estimator, name)) for name in names}
    return {"estimator": type(estimator).__name__.lower(), "estimator_options": options}


def _plain(option: Any) -> Any:
    option = option.item() if isinstance(option, np.generic) else option
    return option if isinstance(option, int | float | str | None) else repr(option)


def _check_values(estimator: Estimator, recording: Recording) -> None:
    if isinstance(estimator, Discrete) and not estimator.bins:
        for name, series in zip(recording.names, recording.values.T):
            if (count := distinct_values(series)) > max(16, len(series) / 5):
                raise ValueError(
                    f"Node {name!r} has {count:,} distinct values in {len(series):,} samples, too many to "
                    'count as states. Bin them with estimator=Discrete(bins=4), or use estimator="gaussian".'
                )
        return
    # Distances and bins both need an order, and two words are in order either way round.
    most_words = estimator.bins if isinstance(estimator, Discrete) else None
    for name, words in recording.symbols.items():
        if len(words) > (most_words or 2):
            raise ValueError(
                f"Node {name!r} is {len(words)} words, which have no order. Leave it out, give it "
                f"numbers, or bin the other nodes with estimator=Discrete(bins={len(words)})."
            )
