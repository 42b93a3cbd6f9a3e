"""At what frequencies does a link carry its information?"""

from typing import Any, ClassVar

import numpy as np
import pandas as pd

from effconn.analysis.autoregression import spectral_bits
from effconn.analysis.jackknife import banded
from effconn.analysis.network_var import NetworkVAR
from effconn.analysis.result import Curves
from effconn.data.recording import Data
from effconn.data.units import SAMPLE, TimeStep
from effconn.network import Network
from effconn.papers.nodes import Names

CYCLES = np.linspace(0, 0.5, 257)  # a sample: a convention, as from a transform of 512 samples


class Spectra(Curves):
    """What `spectral` returns: bits, with a row for each frequency and a column for each (source, target)."""

    _metadata: ClassVar = ["notes", "settings", "low", "high"]
    low: pd.DataFrame
    """The lower edge of a pointwise 95% band, with the same rows and columns."""
    high: pd.DataFrame
    """Its upper edge."""

    @property
    def table(self) -> pd.DataFrame:
        """A row for each source, target and frequency, with its `bits`, from `low` to `high`."""
        columns = {"bits": self.unstack(), "low": self.low.unstack(), "high": self.high.unstack()}
        return pd.DataFrame(columns).reset_index()

    def plot(self, *, log: bool = False, ax: Any = None) -> Any:
        """Draw each link's bits against frequency, on a `log` axis if asked, and return the axes."""
        from effconn.plot import studies

        return studies.spectra(self, self.low, self.high, log, ax)


def spectral(
    data: Data, network: Network, *, rate: float | None = None, covariates: Data | Names = None
) -> Spectra:
    """Each link's bits at each frequency. Their mean over frequency is its linear transfer entropy.

    This is Geweke's (1984) conditional measure. Predict the target from every node but the source, and take
    the error. At frequency f, the bits are ½ log₂ of that error's spectrum, over the part of it that the
    target's own shocks make. The reduced prediction is derived from the full one (Barnett and Seth, 2015).
    `low` and `high` are a 95% band, by a jackknife over 10 blocks of the rows (Künsch, 1989), which takes
    the links as given. All three are NaN where a filter has left no signal.

    Args:
        data: What the network was inferred from.
        network: Its links say which coefficients to fit.
        rate: Samples a second, for frequencies in Hz. By default the recording's own units, if it has a time
            column or a rate, and otherwise cycles per sample.
        covariates: As for `infer`, if they were not columns of `data`.

    Example:
        >>> series = np.random.default_rng(0).normal(size=(2000, 2))
        >>> series[1:, 1] += series[:-1, 0]  # This doubles the variance, which is half a bit.
        >>> float(ec.spectral(series, ec.infer(series))["0", "1"].mean().round(1))
        0.5

    References:
        Geweke (1984), doi:10.1080/01621459.1984.10477110
        Barnett and Seth (2015), doi:10.1103/PhysRevE.91.040101
        Künsch (1989), doi:10.1214/aos/1176347265
    """
    model = NetworkVAR(data, network, covariates)
    if rate is not None:
        model.step = TimeStep.at(rate)
    sampling, unit = (model.step or SAMPLE).rate
    if model.pairs:
        bits = _with_band(model)
    else:
        bits, model.notes = (
            np.zeros((3, len(CYCLES), 0)),
            ["The network has no links, so there is no spectrum."],
        )
    if np.isnan(bits).any():
        model.notes.append(
            "The bits are NaN at frequencies that a filter has emptied, or for a source with an exact copy."
        )
    index = pd.Index(CYCLES * sampling, name=f"frequency ({unit})")
    columns = pd.MultiIndex.from_tuples(model.pairs, names=["source", "target"])
    spectra = Spectra(bits[0], index, columns)
    spectra.low, spectra.high = (pd.DataFrame(edge, index, columns) for edge in bits[1:])
    return model.described(spectra, method="spectral")


def _with_band(model: NetworkVAR) -> np.ndarray:
    """The bits and the two edges of their band, each (frequency, pair)."""
    pairs = np.vectorize(model.names.index)(model.pairs)
    # The square root of bits scatters about normally, even near 0.
    roots = banded(lambda rows: np.sqrt(spectral_bits(model.fits, pairs, CYCLES, rows)).ravel(), model.rows)
    steps = model.data.steps[[fit.node for fit in model.fits]].clip(model.data.step)[pairs].max(axis=1)
    return np.where(np.outer(CYCLES, steps) <= 0.5, roots.clip(0).reshape(3, -1, len(pairs)) ** 2, np.nan)
