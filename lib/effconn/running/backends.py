"""Jobs in other processes: on a Dask cluster, or on any other backend of joblib."""

import operator
import pickle
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from joblib import Parallel, delayed, wrap_non_picklable_objects


def results_from(
    backend: Any, job: Callable[[int], Any], targets: list[int], n_jobs: int
) -> Iterator[tuple[int, Any]]:
    """Each target and its result, as soon as the backend can give it."""
    if hasattr(backend, "client"):
        return _from_cluster(backend.client, job, targets)
    return_as = "generator" if getattr(backend, "supports_return_generator", False) else "list"
    job = wrap_non_picklable_objects(job)  # It may be a closure.
    return zip(targets, Parallel(n_jobs, prefer="threads", return_as=return_as)(map(delayed(job), targets)))


def _from_cluster(client: Any, job: Callable[[int], Any], targets: list[int]) -> Iterator[tuple[int, Any]]:
    """The scheduler keeps the job and can rebuild it. Data that joblib scatters dies with its worker."""
    import cloudpickle
    from distributed import as_completed

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(pickle.loads, cloudpickle.dumps(job), pure=False)
    futures = dict(zip(client.map(operator.call, [shared] * len(targets), targets, pure=False), targets))
    try:
        for future in as_completed(futures, loop=client.loop):
            yield futures[future], future.result()
    finally:
        client.cancel([shared, *futures])
