"""What a simulator returns."""

from typing import NamedTuple

import numpy as np


class System(NamedTuple):
    """`truth[source, target]` is True where there is a link, and `series[time, node]` is the recording."""

    truth: np.ndarray
    series: np.ndarray
