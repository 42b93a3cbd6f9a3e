"""Running one job for each target: on threads or on a cluster, resuming, and showing progress."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from os import PathLike
from typing import TypeVar

import numpy as np

from effconn.running.backends import choose_runner
from effconn.running.progress import progress

Result = TypeVar("Result")


def target_rng(seed: int, target: int) -> np.random.Generator:
    """Each target has its own random numbers, so that the order of the jobs changes nothing."""
    return np.random.default_rng([seed, target])


@contextmanager
def interruptible() -> Iterator[None]:
    """Ctrl-C during a compiled call can come out as the cause of a SystemError. Raise it as itself."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise


@interruptible()
def for_each_target(
    job: Callable[[int], Result],
    targets: Sequence[int],
    *,
    n_jobs: int | None = None,
    cache: str | PathLike[str] | None = None,
    label: str = "Targets",
) -> list[Result]:
    """`job(target)` for each target, in order. `job` is a picklable object that holds all its inputs.

    The work runs on threads, unless `joblib.parallel_config` names another backend.
    """
    if n_jobs is not None and (isinstance(n_jobs, bool) or not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be a number of cores, or -1 for all of them, not {n_jobs!r}.")
    store, results = None, {}
    if cache is not None:
        from effconn.running.cache import Cache

        store = Cache(cache, job)
        results = store.load(list(targets))
    pending, lock = [target for target in targets if target not in results], threading.Lock()
    with progress(label, total=len(targets), initial=len(results)) as bar:

        def finish(target: int, result: Result) -> None:
            results[target] = result
            if store:
                store.save(target, result)
            with lock:
                bar.update()

        if pending:
            choose_runner(n_jobs)(job, pending, finish)
    return [results[target] for target in targets]
