"""The options of `infer`, as a study takes them and as a network has kept them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from effconn.data.names import mentioned
from effconn.data.recording import Data
from effconn.inference.settings import RunOptions
from effconn.papers.study import Study

Options = dict[str, Any]
Band = tuple[float, float] | None
ROLES = ("sources", "targets", "covariates", "forbid", "when")


def named_in(options: Options) -> list[str]:
    """The columns that the options name, which are nodes whatever they look like."""
    return mentioned(*map(options.get, ROLES))


def asked(data: Data, options: Options, band: Band = None, **more: Any) -> tuple[Study, RunOptions]:
    """The `options` and any `more`, checked. A band is of a linear model, so it has no products."""
    rest = options | more
    if band is not None and rest.get("estimator", "auto") == "auto":
        rest["estimator"] = "gaussian"
    study = Study(data, **{name: rest.pop(name) for name in ROLES if name in rest})
    if np.all(study.when):
        study.when = None
    return study, RunOptions(**rest).checked()


def roles_in(settings: Options, names: Sequence[str]) -> Options:
    """The sources, targets, covariates and forbidden pairs of these settings, among these nodes."""
    roles = {role: [name for name in settings[role] if name in names] for role in ROLES[:3]}
    return roles | {"forbid": [pair for pair in settings["forbid"] if {*pair} <= {*names}]}
