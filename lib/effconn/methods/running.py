"""Running one job for each target."""

from collections.abc import Callable, Sequence
from os import PathLike
from typing import TypeVar

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

Result = TypeVar("Result")


def target_rng(seed: int, target: int) -> np.random.Generator:
    """Each target has its own random numbers, so that the order of the jobs changes nothing."""
    return np.random.default_rng([seed, target])


def for_each_target(
    job: Callable[[int], Result],
    targets: Sequence[int],
    *,
    n_jobs: int | None = None,
    cache: str | PathLike[str] | None = None,
) -> list[Result]:
    """`job(target)` for each target, in order. `job` is a picklable object that holds all its inputs."""
    if n_jobs is not None and (not isinstance(n_jobs, int) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a number of cores, or -1 for all of them, not {n_jobs!r}.")
    results = Parallel(n_jobs, prefer="threads", return_as="generator")(delayed(job)(t) for t in targets)
    return list(tqdm(results, "Targets", len(targets), delay=2, leave=False, disable=None))
