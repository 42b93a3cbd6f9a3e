"""What does a shock to one node do to another?"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from effconn._util import checks
from effconn._util.wording import number_of
from effconn.analysis.autoregression import VAR
from effconn.analysis.network_var import NetworkVAR
from effconn.analysis.result import Curves
from effconn.data.names import Name, find
from effconn.data.recording import Data
from effconn.linear.slopes import standard_error
from effconn.network import Network
from effconn.network.display import step_in
from effconn.papers.nodes import Names

MOST_STEPS = 2000  # a budget of time, which grows as their square
BAND = special.ndtri(0.975)  # standard errors either side, for 95%


class Response(Curves):
    """What `response` returns: a row for each step, with the `response` and its band from `low` to `high`."""

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the response in its band, and return the axes."""
        from effconn.plot import studies

        settings = self.settings
        return studies.response(
            pd.DataFrame(self), settings["source"], settings["target"], step_in(settings), ax
        )


def response(
    data: Data, network: Network, source: Name, target: Name, *, steps: int, covariates: Data | Names = None
) -> Response:
    """How far the target moves, in its own units, 0 to `steps` samples after a shock of 1 to the source.

    This is the impulse response Φ(h) = Σ Φ(h - lag) A[lag], with Φ(0) = I, through all the network's paths.
    The 95% band is by the delta method (Lütkepohl, 1990), and takes the network's links as given.
    `data` is what the network was inferred from, and `covariates` are as for `spectral`.

    Example:
        >>> series = np.random.default_rng(0).normal(size=(2000, 2))
        >>> series[2:, 1] += 0.5 * series[:-2, 0]
        >>> ec.response(series, ec.infer(series), 0, 1, steps=2).response.round(1).tolist()
        [0.0, 0.0, 0.5]

    References:
        Lütkepohl (1990), Review of Economics and Statistics, 72, 116-125
        Newey and West (1987), doi:10.2307/1913610
    """
    checks.whole("steps", steps, 0)
    if steps > MOST_STEPS:
        raise ValueError(f"steps is {steps:,}, past the limit of {MOST_STEPS:,}. Use fewer.")
    source, target = str(source), str(target)
    model = NetworkVAR(data, network, covariates, [source, target])
    for name in (source, target):
        find(name, network.names)
    lags = pd.RangeIndex(0, steps + 1, model.thinning, name="step")
    values, errors, notes = np.zeros(len(lags)), np.zeros(len(lags)), model.notes
    if model.fits:
        ends = model.names.index(source), model.names.index(target)
        before, after = model.fits[0].design.data.unit[[model.fits[end].target for end in ends]]
        values, errors = after / before * np.array(_with_errors(VAR(model.fits), *ends, len(lags) - 1))
        if abs(values[-1]) > abs(values[:-1]).max(initial=0) and len(lags) > 2:
            notes = [*notes, "The response is still growing. Ask for more steps, to see whether it settles."]
    elif source == target:
        raise ValueError("The network has no links, so there is no model of it to shock.")
    if not values.any():
        notes = [
            f"No path leads from {source} to {target} within {number_of(steps, 'step')}, so the response is "
            "0 by construction. For how large a direct effect could be, see network.effects."
        ]
    table = pd.DataFrame(
        {"response": values, "low": values - BAND * errors, "high": values + BAND * errors}, lags
    )
    if model.step:
        table[f"time ({model.step.units})"] = table.index * model.step.size
    return Response.of(table, notes, model.described("response") | {"source": source, "target": target})


def _with_errors(var: VAR, source: int, target: int, steps: int) -> tuple[np.ndarray, np.ndarray]:
    unit = np.eye(len(var.equations))
    #: [step, node]: how each node follows the source, and how the target follows each node.
    onward, backward = _impulse(var.A, unit[source], steps), _impulse(var.A.mT, unit[target], steps)
    if not np.isfinite(onward @ backward.T).all():
        raise ValueError("The fitted system is unstable, and its response overflows. Use fewer steps.")
    padded = np.vstack([onward, np.zeros((len(var.A), len(unit)))])  # A step below 0 wraps round to a 0.
    on_a_path, errors = np.flatnonzero(onward.any(axis=0) & backward.any(axis=0)), []
    is_used = var.residuals.any(axis=0)
    free = is_used.sum() * min(fit.free / len(rows) for *_, rows, fit in var.equations)
    for step in range(steps + 1):
        # A change in A[lag, i, j] moves Φ(h) by Σ onward(m - lag, i) × backward(h - m, j) over m.
        weights, m = np.zeros((len(on_a_path), var.residuals.shape[1])), np.arange(step + 1)
        for row, node in zip(weights, on_a_path):
            sources, lags, rows, fit = var.equations[node]
            row[rows] = backward[step - m, node] @ padded[m[:, None] - lags, sources] @ fit.weights
        errors += [*standard_error(weights[None, :, is_used], var.residuals[on_a_path][:, is_used], free)]
    return onward[:, target], np.array(errors)


def _impulse(A: np.ndarray, shock: np.ndarray, steps: int) -> np.ndarray:
    values = np.zeros((steps + 1, len(shock)))
    values[0] = shock
    for step in range(1, steps + 1):
        lags = np.arange(1, min(step + 1, len(A)))
        values[step] = np.einsum("ls,lst->t", values[step - lags], A[lags])
    return values
