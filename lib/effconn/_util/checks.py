"""Refusals of options that cannot be meant, each naming the option."""

import inspect
import warnings
from collections.abc import Collection, Sequence
from contextvars import ContextVar
from numbers import Integral, Real

import numpy as np

Seed = int | np.random.Generator | None
MEMORY_LIMIT = 8e9  # bytes in any one table that the library builds: a budget, half of a 16 GB laptop
#: What has gone wrong, Ctrl-C included, on the threads with which this one shares a run's targets.
SHARED_ERRORS: ContextVar[Sequence[BaseException]] = ContextVar("shared errors", default=())


class TooLittleData(ValueError):
    """The recording leaves nothing to test. A random part of a sound recording may do so too."""


def whole(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number, {least} or more, not {value!r}.")


def probability(name: str, value: object) -> None:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise ValueError(f"{name} must be a probability between 0 and 1, such as 0.05, not {value!r}.")


def one_of(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def fits_in_memory(what: str, size: float, remedy: str) -> None:
    if size > MEMORY_LIMIT:
        raise ValueError(
            f"{what} would take {size / 1e9:.1f} GB, past the limit of {MEMORY_LIMIT / 1e9:.0f} GB. {remedy}"
        )


def still_wanted() -> None:
    """Leave a long loop if another thread has ended the run. Ctrl-C itself reaches only the main one."""
    if SHARED_ERRORS.get():
        raise KeyboardInterrupt


def warn(message: str) -> None:
    """A warning that points at the user's own line."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_back and frame.f_globals.get("__name__", "").startswith("effconn."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def seed_of(rng: Seed) -> int:
    """One integer that fixes every random draw of a run, and that `settings` can record."""
    if rng is None or isinstance(rng, np.random.Generator):
        return int(np.random.default_rng(rng).integers(2**53))  # Any JSON parser reads these exactly.
    whole("rng", rng, 0)
    return int(rng)


def between(name: str, value: object, most: float) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) <= most:
        raise ValueError(f"{name} must be a number from 0 to {most:g}, not {value!r}.")
