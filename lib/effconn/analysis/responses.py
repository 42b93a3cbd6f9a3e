"""What does a shock to one node do to another?"""

from typing import Any

import numpy as np
import pandas as pd

from effconn._util import checks
from effconn.analysis.autoregression import autoregression
from effconn.analysis.jackknife import banded
from effconn.analysis.network_var import NetworkVAR
from effconn.analysis.result import Curves
from effconn.data.names import Name
from effconn.data.recording import Data
from effconn.network import Network
from effconn.papers.nodes import Names


class Response(Curves):
    """What `response` returns: a row for each step, with the `response` and its band from `low` to `high`."""

    def plot(self, *, ax: Any = None) -> Any:
        """Draw the response in its band, and return the axes."""
        from effconn.plot import studies

        return studies.response(self, self.settings, ax)


def response(
    data: Data, network: Network, source: Name, target: Name, *, steps: int, covariates: Data | Names = None
) -> Response:
    """How far the target moves, in its own units, 0 to `steps` samples after a shock of 1 to the source.

    This is the impulse response Φ(h) = Σ Φ(h - lag) A[lag], with Φ(0) = I, through all the network's paths.
    The pointwise 95% band is by a jackknife over 10 blocks of the rows (Künsch, 1989). It takes the links as
    given, so it is 0 where there is no path. A thinned recording has rows only for the samples that it keeps.
    `data` is what the network was inferred from, and `covariates` are as for `spectral`.

    Example:
        >>> series = np.random.default_rng(0).normal(size=(2000, 2))
        >>> series[2:, 1] += 0.5 * series[:-2, 0]
        >>> ec.response(series, ec.infer(series), 0, 1, steps=2).response.round(1).tolist()
        [0.0, 0.0, 0.5]

    References:
        Lütkepohl (1990), Review of Economics and Statistics, 72, 116-125
        Künsch (1989), doi:10.1214/aos/1176347265
    """
    checks.whole("steps", steps, 0)
    source, target = ends = str(source), str(target)
    model = NetworkVAR(data, network, covariates, ends)
    first, last = map(model.names.index, ends)
    lags = pd.RangeIndex(0, steps + 1, model.data.step, name="step")
    unit = model.data.unit[[fit.target for fit in model.fits]]

    def impulse(rows: np.ndarray) -> np.ndarray:
        """The target's values after the shock, by the autoregression on these rows."""
        A, _ = autoregression(model.fits, rows)
        values = np.zeros((len(lags) + len(A), len(unit)))
        values[0, first] = unit[last] / unit[first]
        for step in range(len(lags)):
            values[step : step + len(A)] += values[step] @ A
        return values[: len(lags), last]

    with np.errstate(over="ignore", invalid="ignore"):
        band = banded(impulse, model.rows)
    if not np.isfinite(band).all():
        raise ValueError("The fitted system is unstable, and its response overflows. Use fewer steps.")
    if not band.any():
        model.notes = [
            f"No path leads from {source} to {target} by step {steps}, so the response is 0 by "
            "construction. For how large a direct effect could be, see network.effects."
        ]
    table = Response(band.T, lags, ["response", "low", "high"])
    if model.step:
        table[f"time ({model.step.units})"] = lags * model.step.size
    return model.described(table, method="response", source=source, target=target, steps=steps)
