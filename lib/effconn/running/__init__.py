"""Running one job for each target: on threads or on a cluster, resuming, and showing progress."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from numbers import Integral
from os import PathLike
from threading import Thread, Timer
from typing import Any, TypeVar

import joblib
import numpy as np

from effconn._util import checks
from effconn.running.progress import progress_bar

Result = TypeVar("Result")
# Seconds of work before more threads join in by default. A convention: shorter work is mostly Python, in
# which threads only wait for each other.
THREAD_DELAY = 0.25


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
        results = store.load()
    pending = [target for target in targets if target not in results]
    backend, n_jobs = _configured(n_jobs)
    with progress_bar(label, total=len(targets), initial=len(targets) - len(pending)) as bar:

        def keep(target: int, result: Result) -> None:
            results[target] = result
            if store:
                store.save(target, result)
            bar.update()

        if n_jobs == 1 or getattr(backend, "supports_sharedmem", False):
            cores = 1 if n_jobs == 1 else backend.effective_n_jobs(n_jobs or -1)
            _on_threads(
                lambda target: keep(target, job(target)), pending, cores, 0 if n_jobs else THREAD_DELAY
            )
        elif pending:
            from effconn.running.backends import results_from

            for target, result in results_from(backend, job, pending, n_jobs or -1):
                keep(target, result)
    return [results[target] for target in targets]


def _configured(n_jobs: int | None) -> tuple[Any, int | None]:
    """The backend that `joblib.parallel_config` has set, and its `n_jobs` unless one is given."""
    try:
        active = joblib.parallel.get_active_backend
        return active(prefer="threads")[0], n_jobs or active()[1]
    except Exception:  # joblib has no public way to ask, but it can always run the jobs itself.
        return None, n_jobs


def _on_threads(run: Callable[[int], None], targets: list[int], cores: int, delay: float) -> None:
    """This thread starts at once. Others join it if it is still at work after `delay` seconds.

    Ctrl-C reaches only this thread, which leaves at once. The others stop at their search's next step, and
    keep any target that they finish first. A ready-made pool won't do: joblib's adds over 10 ms to every
    pass, which small calls would feel, and Python waits at exit for that of `concurrent.futures`.
    """
    queue = iter(targets)
    errors: list[BaseException] = []

    def work() -> None:
        while not errors and (target := next(queue, None)) is not None:
            run(target)

    def help_out() -> None:
        checks.SHARED_ERRORS.set(errors)
        try:
            work()
        except BaseException as error:
            errors.append(error)

    helpers = [Thread(target=help_out, daemon=True) for _ in targets[1:cores]]
    starter = Timer(delay, lambda: [*map(Thread.start, helpers)])
    try:
        if helpers:
            starter.start()
        work()
        starter.cancel()
        for thread in filter(Thread.is_alive, [starter, *helpers]):
            thread.join()
    except BaseException as error:
        errors.append(error)
        starter.cancel()
        raise
    if errors:
        raise errors[0]
