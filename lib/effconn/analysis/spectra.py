"""At what frequencies does a link carry its information?"""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import special

from effconn.analysis.autoregression import VAR
from effconn.analysis.estimates import BLOCKS, jackknifed
from effconn.analysis.network_var import NetworkVAR
from effconn.analysis.result import Curves
from effconn.data.recording import Data
from effconn.data.units import SAMPLE, TimeStep
from effconn.linear.bands import filter_steps
from effconn.network import Network
from effconn.papers.nodes import Names

POINTS = 257  # frequencies, from 0 to half the rate: a convention, as from a transform of 512 samples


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
        rows = [
            (*pair, *point)
            for pair in self
            for point in zip(self.index, self[pair], self.low[pair], self.high[pair])
        ]
        return pd.DataFrame(rows, columns=["source", "target", self.index.name, "bits", "low", "high"])

    def plot(self, *, log: bool = False, ax: Any = None) -> Any:
        """Draw each link's bits against frequency, on a `log` axis if asked, and return the axes."""
        from effconn.plot import studies

        return studies.spectra(pd.DataFrame(self), self.low, self.high, log, ax)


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
    step = None if rate is None else TimeStep.at(rate)
    model = NetworkVAR(data, network, covariates)
    model.step = step or model.step
    sampling, unit = (model.step or SAMPLE).rate
    cycles = np.linspace(0, 0.5, POINTS)
    names = sorted(set(zip(model.links.source, model.links.target)))
    bits = _with_band(model, names, cycles) if names else np.zeros((3, POINTS, 0))
    index = pd.Index(cycles * sampling, name=f"frequency ({unit})")
    columns = pd.MultiIndex.from_tuples(names, names=["source", "target"])
    table, low, high = (pd.DataFrame(own, index, columns) for own in bits)
    notes = model.notes if names else ["The network has no links, so there is no spectrum."]
    notes += ["The bits are NaN at frequencies that a filter has emptied."] * bool(np.isnan(bits).any())
    spectra = Spectra.of(table, notes, model.described("spectral"))
    spectra.low, spectra.high = low, high
    return spectra


def _with_band(model: NetworkVAR, names: list[tuple[str, str]], cycles: np.ndarray) -> np.ndarray:
    """The bits and the two edges of their band, each (frequency, pair)."""
    pairs, data = np.array([list(map(model.names.index, pair)) for pair in names]), model.fits[0].design.data

    def roots(rows: np.ndarray) -> np.ndarray:
        """The square root of bits scatters about normally, even near 0."""
        return np.sqrt(VAR(model.fits, rows).bits(pairs, cycles)).ravel()

    root = roots(rows := np.flatnonzero(data.is_row))
    if np.isnan(root).any():
        raise ValueError(
            f"The other nodes fix {names[np.isnan(root).argmax()][0]} exactly, as a delayed copy of it "
            "would, so its bits have no spectrum. Infer the network without the copy."
        )
    bits = (
        root + special.stdtrit(BLOCKS - 1, [[0.5], [0.025], [0.975]]) * jackknifed(roots, rows).error
    ).clip(0) ** 2
    recording = data.study.recording.select(model.names)
    steps = filter_steps(recording.values.T, recording.lengths)[0].clip(data.step)[pairs].max(axis=1)
    return np.where(np.outer(cycles, steps) <= 0.5, bits.reshape(3, POINTS, -1), np.nan)
