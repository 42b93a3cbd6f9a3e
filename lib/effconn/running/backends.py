"""Where the jobs run: on threads, on a Dask cluster, or on any other backend of joblib."""

import pickle
import threading
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

from joblib import Parallel, delayed

from effconn._util import checks

Job = Callable[[int], Any]
Finish = Callable[[int, Any], None]  # takes a target and its result
Runner = Callable[[Job, list[int], Finish], None]

# Seconds of work before more threads join in by default. A convention: shorter work is mostly Python, in
# which threads only wait for each other.
THREAD_DELAY = 0.25


def choose_runner(n_jobs: int | None) -> Runner:
    """Threads, unless `joblib.parallel_config` names another backend."""
    if n_jobs == 1:
        return _in_order
    try:
        return _runner_for_active_backend(n_jobs)
    except Exception:  # joblib has no public way to ask, but it can always run the jobs itself.
        return partial(_on_joblib, n_jobs=n_jobs, return_as="list")


def _runner_for_active_backend(n_jobs: int | None) -> Runner:
    from joblib.parallel import get_active_backend

    backend: Any = get_active_backend(prefer="threads")[0]
    n_jobs = n_jobs or get_active_backend()[1]
    if n_jobs == 1:
        return _in_order
    if getattr(backend, "supports_sharedmem", False):
        cores = backend.effective_n_jobs(n_jobs or -1)
        return partial(_on_threads, cores=cores, delay=0 if n_jobs else THREAD_DELAY)
    if hasattr(backend, "client"):
        return partial(_on_cluster, client=backend.client)
    return_as = "generator" if backend.supports_return_generator else "list"
    return partial(_on_joblib, n_jobs=n_jobs or -1, return_as=return_as)


def _in_order(job: Job, targets: list[int], finish: Finish) -> None:
    for target in targets:
        finish(target, job(target))


def _on_joblib(job: Job, targets: list[int], finish: Finish, n_jobs: int | None, return_as: str) -> None:
    results = Parallel(n_jobs, prefer="threads", return_as=return_as)(map(delayed(job), targets))
    for target, result in zip(targets, results, strict=True):
        finish(target, result)


def _on_threads(job: Job, targets: list[int], finish: Finish, cores: int, delay: float) -> None:
    """This thread starts at once. Others join it if it is still at work after `delay` seconds.

    Ctrl-C reaches only this thread, which leaves at once. The others stop at their search's next step, and
    keep any target that they finish first. A ready-made pool won't do: joblib's adds over 10 ms to every
    pass, which small calls would feel, and Python waits at exit for that of `concurrent.futures`.
    """
    queue, done = iter(targets), threading.Event()
    helpers: list[threading.Thread] = []
    errors: list[BaseException] = []

    def work(wait: float) -> None:
        if len(helpers) + 1 < min(cores, len(targets)):
            helpers.append(threading.Thread(target=help_after, args=[wait], daemon=True))
            helpers[-1].start()
        while not errors and (target := next(queue, None)) is not None:
            finish(target, job(target))

    def help_after(wait: float) -> None:
        checks.SHARED_ERRORS.set(errors)
        try:
            if not done.wait(wait):
                work(0)
        except BaseException as error:
            errors.append(error)

    try:
        work(delay)
        done.set()
        for helper in helpers:
            helper.join()
    except BaseException as error:
        errors.append(error)
        done.set()
        raise
    if errors:
        raise errors[0]


def _on_cluster(job: Job, targets: list[int], finish: Finish, client: Any) -> None:
    """The scheduler keeps the job and can rebuild it. Data that is merely scattered dies with its worker."""
    import cloudpickle
    from distributed import as_completed

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(pickle.loads, cloudpickle.dumps(job), pure=False)
    futures = dict(zip(client.map(_run, targets, job=shared, pure=False), targets))
    try:
        for future in as_completed(futures, loop=client.loop):
            finish(futures[future], future.result())
    finally:
        client.cancel([shared, *futures])


def _run(target: int, job: Job) -> Any:
    return job(target)
