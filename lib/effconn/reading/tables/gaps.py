"""Numbers that stand for a gap."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from effconn._util.wording import listed
from effconn.data.names import Names

NINES = [10.0**digits - 10.0**-decimals for digits in range(1, 10) for decimals in range(4)]
#: The ends of a 16-bit number, and what netCDF, CMIP, GrADS and well logs use.
FILLS = [-32768, -32767, 32767, 9.96921e36, -9.96921e36, 1e20, -9.99e8, 9.999e20, -999.25]
#: Each code, by its first digits in double and in single precision. A 9 is too often a count.
CODES = {
    f"{stored(code):.13g}": code
    for code in [*np.negative(NINES), *NINES[4:], *FILLS]
    for stored in (float, np.float32)
}
#: Conventions: an isolated value lies APART times further out than any two of its NEIGHBOURS lie apart.
NEIGHBOURS, APART = 10, 5


def mask_codes(values: np.ndarray, names: Sequence[str]) -> Names:
    """Make gaps of any code that is its column's extreme and lies apart from the rest. Return the notes."""
    found = defaultdict(list)
    for name, series in zip(names, values.T):
        for extreme in (np.fmin, np.fmax):
            # Counting from 0, as 99 may be the least of pressures, or -9 the most of depths.
            while (key := f"{(code := extreme.reduce(series, initial=0)):.13g}") in CODES and _lies_apart(
                code, series
            ):
                series[series == code] = np.nan
                found[CODES[key]].append(name)
    return [f"{code:.10g} is taken for a gap in {listed(own)}." for code, own in found.items()]


def _lies_apart(code: float, series: np.ndarray) -> bool:
    """Whether no other value gets halfway to a large code, or the code recurs and is isolated."""
    others = np.unique(series[abs(series - code) > 0])
    is_far = abs(code) >= 99 and all(others / code < 0.5)
    if len(others) < 2:  # A switch may well be 0 or 99.
        return is_far and code < 0
    distances = np.sort(abs(others - code))[: NEIGHBOURS + 1]
    is_isolated = is_far or distances[0] > APART * max(np.diff(distances))
    return (is_far and not 0 < code < 999) or (is_isolated and np.sum(series == code) > 1)
