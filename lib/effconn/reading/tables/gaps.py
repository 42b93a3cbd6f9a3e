"""Numbers that stand for a gap."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from effconn._util.wording import listed
from effconn.data.names import Names

#: Nines, though a lone 9 is too often a count; the ends of a 16-bit number; and the fills of netCDF, CMIP,
#: GrADS and well logs.
CODE = re.compile(
    r"(-9+|99+)(\.9{1,3})?|-?32767|-32768|-?9\.96921e\+36|1e\+20|-999000000|9\.999e\+20|-999\.25"
)
DIGITS = (7, 13)  # those that single and double precision keep
#: Conventions: an isolated value lies APART times further out than any two of its NEIGHBOURS lie apart.
NEIGHBOURS, APART = 10, 5


def mask_codes(values: np.ndarray, names: Sequence[str]) -> Names:
    """Make gaps of any code that is its column's extreme and lies apart from the rest. Return the notes."""
    found = defaultdict(list)
    for name, series in zip(names, values.T):
        for extreme in (np.fmin, np.fmax):
            # Counting from 0, as 99 may be the least of pressures, or -9 the most of depths.
            while (text := _as_code(code := extreme.reduce(series, initial=0))) and _lies_apart(code, series):
                series[series == code] = np.nan
                found[text].append(name)
    return [f"{text} is taken for a gap in {listed(own)}." for text, own in found.items()]


def _as_code(value: float) -> str:
    return next(filter(CODE.fullmatch, (f"{value:.{digits}g}" for digits in DIGITS)), "")


def _lies_apart(code: float, series: np.ndarray) -> bool:
    """Whether no other value gets halfway to a large code, or the code recurs and is isolated."""
    others = np.unique(series[abs(series - code) > 0])
    is_far = abs(code) >= 99 and all(others / code < 0.5)
    if len(others) < 2:  # A switch may well be 0 or 99.
        return is_far and code < 0
    distances = np.sort(abs(others - code))[: NEIGHBOURS + 1]
    is_isolated = is_far or distances[0] > APART * max(np.diff(distances))
    return (is_far and not 0 < code < 999) or (is_isolated and np.sum(series == code) > 1)
