"""What the results of studies share: notes, settings, a table to save, and how they show themselves."""

from os import PathLike
from typing import Any, ClassVar

import pandas as pd

from effconn import __version__
from effconn._util.wording import listed
from effconn.analysis.options import Band
from effconn.inference.assumptions import arrows, nonlinear_pairs
from effconn.inference.decide import chosen
from effconn.inference.fits import Fit
from effconn.inference.settings import RunOptions
from effconn.network.display import Page, Shown
from effconn.network.tables import plain
from effconn.writing import write_csv


class Saved(Shown):
    def save(self: Any, path: str | PathLike[str]) -> None:
        """Write `table` as a CSV file that is safe to open in a spreadsheet."""
        write_csv(self.table, path)


class LinkTests(Saved):
    """A table of tests, of which those with q at most the false discovery rate are the `links`."""

    _COLUMNS: tuple  # those of its tests that users see
    _IF_NONE: str  # the note for when no test passes
    _NEEDED: str  # the remedy for a test that could not be made

    def __init__(
        self,
        tests: pd.DataFrame,
        notes: list[str],
        fits: list[Fit],
        run: RunOptions,
        band: Band,
        **settings: Any,
    ) -> None:
        """From the design that all the units shared, and any further `settings`."""
        data = fits[0].design.data
        measure = "coefficients" if data.needs.linear and band is None else "bits"
        settings.update(band=band, measure=measure, version=__version__)
        #: Every choice that was made, the automatic ones included, and the library's version.
        self.settings = plain(chosen(run, fits) | data.study.size() | settings)
        self._tests = tests
        #: Every test that was made, passed or not.
        self.table = tests.filter(self._COLUMNS)
        #: The rows of `table` that pass.
        self.links = self.table[tests.q <= run.fdr].reset_index(drop=True)
        if self.links.empty:
            notes.append(self._IF_NONE if len(tests) else "No link shows anywhere, so there is none to test.")
        if untested := pairs_in(tests[tests.p.isna()]):
            notes.append(f"Where p is NaN, {untested} could not be tested. {self._NEEDED}")
        if data.needs.linear and (curved := nonlinear_pairs(fits)):
            notes.append(
                f"The regression leaves a nonlinear effect ({arrows(curved, data.study.recording.names)}), "
                'whose slope can change with its input alone. Try estimator="ksg".'
            )
        #: What to know about this data before believing the result.
        self.notes = (*data.study.notes, *notes)


class Curves(Saved, pd.DataFrame):
    """A DataFrame that also has `notes` and `settings`. Anything made from it is a plain one."""

    _metadata: ClassVar = ["notes", "settings"]

    @property
    def table(self) -> pd.DataFrame:
        """The same values, with no index and one level of columns."""
        return pd.DataFrame(self).reset_index()

    def page(self) -> Page:
        return Page("", pd.DataFrame(self), "", self.notes)


def pairs_in(table: pd.DataFrame) -> str:
    """The pairs of its rows, for a message."""
    return listed(list(dict.fromkeys(table.source + " → " + table.target)), 3)
