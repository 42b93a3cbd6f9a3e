import gc
import io
import os
import signal
import subprocess
import sys
import threading
import time
import weakref
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace

import joblib
import nbformat
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from jupyter_client.manager import run_kernel
from nbclient import NotebookClient

import effconn as ec
from effconn import running
from effconn.running import cache, for_each_target, progress

SERIES = ec.simulate.sparse_network(400, nodes=5, max_lag=2, rng=1).series


def assert_same(a, b):
    assert len(a.links)
    pd.testing.assert_frame_equal(a.links, b.links, check_exact=True)
    pd.testing.assert_frame_equal(a.scores, b.scores, check_exact=True)


@pytest.mark.parametrize("estimator", ["gaussian", "ksg"])
def test_threads_change_nothing(estimator):
    assert_same(*(ec.infer(SERIES, estimator=estimator, max_lag=2, n_jobs=n) for n in (1, 3)))


def test_small_work_stays_on_the_calling_thread(monkeypatch):
    monkeypatch.setattr(running, "THREAD_DELAY", 60)
    assert set(for_each_target(lambda _: threading.get_ident(), range(50))) == {threading.get_ident()}


def test_long_work_uses_every_core(monkeypatch):
    monkeypatch.setattr(joblib._parallel_backends, "cpu_count", lambda: 3)
    together = threading.Barrier(3, timeout=30)
    assert sorted(for_each_target(lambda _: together.wait(), range(3))) == [0, 1, 2]


def test_joblib_can_limit_the_cores(monkeypatch):
    monkeypatch.setattr(running, "THREAD_DELAY", 0)
    with joblib.parallel_config(n_jobs=1):
        assert len(set(for_each_target(lambda _: time.sleep(0.01) or threading.get_ident(), range(5)))) == 1


@pytest.mark.parametrize("backend", ["loky", "multiprocessing"])
def test_processes_keep_the_order(backend):
    with joblib.parallel_config(backend=backend, n_jobs=2):
        results = for_each_target(lambda target: (target, os.getpid()), [3, 1, 2])
    assert [target for target, pid in results if pid != os.getpid()] == [3, 1, 2]


def test_joblib_still_picks_the_backend_if_it_cannot_be_asked(monkeypatch):
    monkeypatch.delattr(joblib.parallel, "get_active_backend")
    assert for_each_target(lambda _: os.getpid(), range(3), n_jobs=2) == [os.getpid()] * 3
    with joblib.parallel_config(backend="loky", n_jobs=2):
        assert os.getpid() not in for_each_target(lambda _: os.getpid(), range(3))


def test_ctrl_c_waits_for_no_thread_and_a_target_that_one_still_finishes_is_kept(monkeypatch):
    saved = {}
    monkeypatch.setattr(cache, "Cache", lambda *_: SimpleNamespace(load=dict, save=saved.__setitem__))
    together, release, started = threading.Barrier(2, timeout=30), threading.Event(), []

    def job(_):
        started.append(threading.current_thread())
        together.wait()
        if threading.current_thread() is caller:
            raise KeyboardInterrupt
        release.wait(30)

    caller = threading.current_thread()
    with pytest.raises(KeyboardInterrupt):
        for_each_target(job, range(9), n_jobs=2, cache="folder")
    (helper,) = set(started) - {caller}
    assert helper.is_alive()
    release.set()
    helper.join(30)
    assert len(started) == 2 and len(saved) == 1 and not helper.is_alive()


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_a_finished_job_is_freed_at_once(n_jobs):
    job = partial(np.add, 1)
    held = weakref.ref(job)
    gc.disable()
    try:
        for_each_target(job, range(3), n_jobs=n_jobs)
        del job
        assert held() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("n_jobs", [0, 1.5, True, "2"])
def test_bad_n_jobs(n_jobs):
    with pytest.raises(ValueError, match="n_jobs"):
        for_each_target(abs, [0], n_jobs=n_jobs)


def test_an_error_on_another_thread_is_raised():
    together = threading.Barrier(2, timeout=30)

    def job(_):
        together.wait()
        if threading.current_thread() is not caller:
            raise ZeroDivisionError

    caller = threading.current_thread()
    with pytest.raises(ZeroDivisionError):
        for_each_target(job, range(2), n_jobs=2)


ENDLESS = """
import signal, threading, time, numpy as np, effconn as ec
signal.signal(signal.SIGINT, signal.default_int_handler)
together, threads = threading.Barrier(2, action=lambda: print("working", flush=True)), set()
def slow_copy(series, rng):
    if threading.current_thread() not in threads:
        threads.add(threading.current_thread())
        together.wait()
    time.sleep(0.001)
    return rng.permutation(series)
x = np.random.default_rng(0).normal(size=(100, 2))
for t in range(1, 100):
    x[t] += 0.9 * x[t - 1, ::-1]
try:
    ec.greedy(x, alpha=1e-5, history=1, surrogate=slow_copy, n_jobs=2)  # a million copies for each link
except KeyboardInterrupt:
    (helper,) = threads - {threading.current_thread()}
    helper.join()
    print("all stopped")
"""


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_stops_every_thread_in_mid_target():
    with subprocess.Popen([sys.executable, "-c", ENDLESS], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "working\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == "all stopped\n"
        finally:
            process.kill()


@pytest.mark.skipif(os.name != "posix", reason="needs a timer")
def test_ctrl_c_in_compiled_code_is_a_keyboard_interrupt():
    code = """
import signal, numba, numpy as np
from effconn.running import for_each_target
@numba.njit
def slow(count):
    total = 0.0
    for n in range(count):
        total += np.sin(n)
    return np.full(1, total), np.zeros(1)
slow(1)
signal.signal(signal.SIGVTALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
try:
    for_each_target(slow, [10**7] * 100, n_jobs=1)
except BaseException as error:
    print(type(error).__name__)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "KeyboardInterrupt\n"


def test_another_system_error_stays_one():
    def job(_):
        raise SystemError from ZeroDivisionError()

    with pytest.raises(SystemError):
        for_each_target(job, [0])


@pytest.mark.parametrize("terminal", [True, False])
def test_the_bar_shows_only_in_a_terminal(monkeypatch, terminal):
    screen = io.StringIO()
    screen.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "BAR_DELAY", 0)
    for_each_target(abs, range(3))
    assert ("Targets" in screen.getvalue()) == terminal


def test_the_bar_shows_before_the_first_target_is_done(monkeypatch):
    screen, drawn = io.StringIO(), threading.Event()
    screen.isatty, screen.write = lambda: True, lambda text: "0/1" in text and drawn.set()
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(progress, "BAR_DELAY", 0.01)
    assert for_each_target(lambda _: drawn.wait(30), [0]) == [True]


def test_the_bar_shows_in_a_live_notebook_but_is_never_stored():
    code = "from effconn.running import for_each_target, progress\nprogress.BAR_DELAY = 0\n"
    code += "_ = for_each_target(abs, [1])"
    messages, notebook = [], nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    with run_kernel() as kernel:
        kernel.execute_interactive(
            code, allow_stdin=True, stdin_hook=print, output_hook=messages.append, timeout=90
        )
    streams = [message["content"] for message in messages if message["msg_type"] == "stream"]
    assert "Targets" in "".join(stream["text"] for stream in streams)
    assert {stream["name"] for stream in streams} == {"stdout"}  # JupyterLab paints stderr pink.
    assert NotebookClient(notebook, timeout=90).execute().cells[0].outputs == []


@pytest.mark.parametrize("kernel", [object(), SimpleNamespace(get_parent=dict)])
def test_an_unfamiliar_kernel_costs_only_the_bar(monkeypatch, capsys, kernel):
    shell = SimpleNamespace(kernel=kernel)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setattr(progress, "BAR_DELAY", 0)
    assert for_each_target(abs, [-1]) == [1] and capsys.readouterr().err == ""


@pytest.fixture(scope="module")
def cluster():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    with LocalCluster(**options) as local, Client(local) as client:
        yield client


def test_a_cluster_changes_nothing(cluster, tmp_path):
    with joblib.parallel_config(backend="dask"):
        far = ec.infer(SERIES, estimator="ksg", max_lag=2, cache=tmp_path)
    assert_same(far, ec.infer(SERIES, estimator="ksg", max_lag=2, n_jobs=1))
    assert len(list(tmp_path.glob("*/*.pickle"))) == 5


def test_a_client_that_is_not_the_default_one(cluster, monkeypatch):
    monkeypatch.setattr("distributed.client._get_global_client", lambda: None)
    with (
        Client(cluster.scheduler.address, set_as_default=False) as client,
        joblib.parallel_config(backend="dask", client=client),
    ):
        assert os.getpid() not in for_each_target(lambda _: os.getpid(), range(4))


def test_the_job_is_not_sent_for_each_target(cluster):
    @dataclass
    class Job:
        sent: int = 0

        def __reduce__(self):
            self.sent += 1
            return Job, ()

        def __call__(self, target):
            return os.getpid()

    with joblib.parallel_config(backend="dask"):
        for_each_target(one := Job(), [0])
        workers = for_each_target(many := Job(), range(20))
    assert many.sent == one.sent and os.getpid() not in workers


def test_a_worker_may_die(cluster, tmp_path):
    class Fatal:
        """Gaussian, except that the first worker to reach target 3 dies there."""

        def bind(self, columns):
            self.model = ec.Gaussian().bind(columns)
            return self

        def given(self, target, conditions):
            if target == 3 and os.getpid() != caller and not died.exists():
                died.touch()
                os._exit(1)
            return self.model.given(target, conditions)

    caller, died = os.getpid(), tmp_path / "died"
    options = {"alpha": 0.01, "history": 1, "max_lag": 2, "surrogate": "analytic"}
    with joblib.parallel_config(backend="dask"):
        far = ec.greedy(SERIES, estimator=Fatal(), **options)
    assert died.exists()
    assert_same(far, ec.greedy(SERIES, estimator="gaussian", **options))
    assert np.isfinite(far.decomposition.transfer).all()
