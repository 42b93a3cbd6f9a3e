"""How long a sample lasts, so that lags and frequencies can be shown in the recording's own units."""

import re
from math import inf
from numbers import Real
from typing import NamedTuple

SECONDS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1, "ms": 1e-3, "µs": 1e-6}
UNKNOWN = "time unit"
DRIFT = 0.01  # a convention: steps that differ by less than this share are one step, measured twice
#: How the name of a column of numbers may end, if it gives their unit.
SPELLINGS = {
    "µs": "us|µs|microseconds?",
    "ms": "ms|msecs?|milliseconds?",
    "second": "s|secs?|seconds?",
    "minute": "mins?|minutes?",
    "hour": "h|hrs?|hours?",
    "day": "days?|doy",
    "week": "weeks?",
    "month": "months?",
    "quarter": "quarters?",
    "year": "yrs?|years?",
}


class TimeStep(NamedTuple):
    """The time from one sample to the next: `size` of the `unit`, such as 4 ms."""

    size: float
    unit: str

    @classmethod
    def of(cls, size: float, unit: str) -> "TimeStep":
        """In the largest unit that it fills."""
        if unit == "month" and size % 12 == 0:
            size = size / 12
            unit = "year"
        elif unit in SECONDS:
            size *= SECONDS[unit]
            unit = next((name for name, length in SECONDS.items() if size > (1 - DRIFT) * length), "µs")
            size /= SECONDS[unit]
        return cls(float(f"{size:.12g}"), unit)

    @classmethod
    def at(cls, rate: float) -> "TimeStep":
        """At this many samples a second."""
        if rate is True or not isinstance(rate, Real) or not 0 < float(rate) < inf:
            raise ValueError(f"rate must be a positive number of samples a second, not {rate!r}.")
        return cls.of(1 / rate, "second")

    def span(self, samples: float = 1) -> str:
        """So many samples in words, such as "12 ms" or "3 months"."""
        number = self.number(samples)
        return f"{number} {self.unit if number == '1' else self.units}".strip()

    def number(self, samples: float) -> str:
        """The same without its unit."""
        size = self.size * samples
        return f"{size:.4g}" if size < 1000 else f"{size:,.0f}"

    @property
    def units(self) -> str:
        return self.unit + "s" * (self.unit[-1:] not in ("s", ""))

    @property
    def rate(self) -> tuple[float, str]:
        """The frequency of the samples, and its unit."""
        if SECONDS.get(self.unit, 60) < 60:
            return 1 / (self.size * SECONDS[self.unit]), "Hz"
        return 1 / self.size, f"cycles per {self.unit}"


SAMPLE = TimeStep(1, "sample")


def unit_in(name: str) -> str:
    """The unit that a name such as "time (ms)" ends with, if any."""
    words = re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()
    for unit, ways in SPELLINGS.items():
        if re.search(rf"(^|[\W\d_])({ways})[\W\d_]*$", words):
            return unit
    return ""
