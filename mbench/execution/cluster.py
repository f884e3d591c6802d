"""Runs tasks on dask.distributed."""

import contextlib
import functools
import itertools
import logging
import multiprocessing
import pickle
import threading
import time
import uuid
import warnings
from collections.abc import Generator, Iterator
from concurrent.futures import CancelledError
from dataclasses import replace
from typing import Any

from mbench.core.blas import limit_blas_threads
from mbench.core.errors import InputError, format_exception, format_option
from mbench.core.records import Fit
from mbench.core.text import join_names
from mbench.execution.executor import Executor, Terminations
from mbench.execution.tasks import SharedData, Task
from mbench.pipeline.provenance import digest_module
from mbench.pipeline.warning_capture import route_warnings
from mbench.registry.plugin_files import serialize_for_worker

MAX_PENDING_TASKS = 2000
"""Tasks submitted at a time. A permutation test can have millions."""
CONNECT_TIMEOUT = 10
IDLE_POLL_SECONDS = 2

log = logging.getLogger("mbench")


@contextlib.contextmanager
def connect_client(scheduler: Any) -> Iterator[Any]:
    """Yield a client for an address. A client that is passed in stays open."""
    if scheduler is None or hasattr(scheduler, "submit"):
        yield scheduler
        return
    try:
        from distributed import Client
    except ImportError as error:
        hint = 'In a clone of mbench, run: pip install ".[dask]"'
        message = f"{format_option('scheduler')} needs Dask."
        raise InputError(message, parameter="scheduler", hint=hint) from error
    try:
        client = Client(str(scheduler), timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        message = f"No Dask scheduler at {scheduler}: {format_exception(error)}"
        raise InputError(message, parameter="scheduler", value=scheduler) from error
    # Dask logs a traceback for each attempt to reach a scheduler that has ended.
    client_log = logging.getLogger("distributed.client")
    was_disabled, client_log.disabled = client_log.disabled, True
    try:
        yield client
    finally:
        with contextlib.suppress(OSError):
            client.close(timeout=CONNECT_TIMEOUT)
        client_log.disabled = was_disabled


def run_on_cluster(tasks: Iterator[tuple[SharedData, Task]], client: Any) -> Generator[Fit]:
    """Yield each fit as its task finishes. Dask reschedules the tasks of a lost worker."""
    from distributed import as_completed

    run_id = f"mbench-{uuid.uuid4().hex}"
    with client.as_current():
        finished = as_completed()
    pending: dict[Any, Task] = {}
    sent: dict[str, Any] = {}

    def submit_tasks(count: int) -> None:
        for data, task in itertools.islice(tasks, count):
            if data.name not in sent:
                sent.clear()
                sent[data.name] = _send_data(client, data)
            key = f"{run_id}-{uuid.uuid4().hex}"
            future = client.submit(
                _run_task, run_id, sent[data.name], _SerializedTask(task), key=key
            )
            pending[future] = task
            finished.add(future)

    try:
        if not client.nthreads():
            log.info("Waiting for a Dask worker to join.")
        submit_tasks(MAX_PENDING_TASKS)
        for future in finished:
            task = pending.pop(future)
            if future.cancelled():
                raise ConnectionError
            try:
                yield from future.result()
            except Exception as error:
                for method in task.methods:
                    yield task.create_empty_fit(method, format_exception(error))
            submit_tasks(1)
    except Exception as error:
        if isinstance(error, ConnectionError | CancelledError) or client.status != "running":
            raise ConnectionError("The connection to the Dask scheduler was lost.") from None
        raise
    finally:
        for future in pending:
            future.release()


def _send_data(client: Any, data: SharedData) -> Any:
    """Send data as a task's result, which the scheduler can recompute, unlike scattered data."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(pickle.loads, pickle.dumps(data, protocol=5), pure=False)


class _SerializedTask:
    """A task that Dask does not unpickle, so that a missing method fails only that task."""

    def __init__(self, task: Task) -> None:
        self.content, self.engine_digest = (
            serialize_for_worker(task),
            _compute_cached_digest("mbench"),
        )


class _WorkerContext:
    """The state of one run on a Dask worker: an executor for each thread, and thread limits."""

    def __init__(self) -> None:
        # Dask's workers are daemon processes, which may not start the process of an executor.
        multiprocessing.current_process().daemon = False
        self.executors: dict[int, Executor] = {}
        self.terminations: Terminations = {}
        self.stack = contextlib.ExitStack()
        self.stack.enter_context(limit_blas_threads())
        self.stack.enter_context(route_warnings())

    def get_executor(self) -> Executor:
        if (thread := threading.get_ident()) not in self.executors:
            self.executors[thread] = Executor(self.terminations)
            self.stack.callback(self.executors[thread].close)
        return self.executors[thread]


_contexts: dict[str, _WorkerContext] = {}
_lock = threading.Lock()


def _run_task(run_id: str, data: SharedData, serialized: _SerializedTask) -> list[Fit]:
    from distributed import get_client, get_worker

    task = pickle.loads(serialized.content)
    with _lock:
        if run_id not in _contexts:
            arguments = (run_id, get_client(), get_worker().address)
            _contexts[run_id] = _WorkerContext()
            threading.Thread(target=_close_when_idle, args=arguments, daemon=True).start()
        executor = _contexts[run_id].get_executor()
    fits = []
    for method in task.methods:
        modules = {
            k: v for s in (*task.preprocess.steps, *method.steps) for k, v in s.modules.items()
        }
        modules["mbench"] = serialized.engine_digest
        if stale := [
            name for name, digest in modules.items() if _compute_cached_digest(name) != digest
        ]:
            error = (
                f"refused: the Dask worker's code of {join_names(stale)} differs from the "
                "client's. Install the same code there, and restart the worker"
            )
            fits.append(task.create_empty_fit(method, error))
    refused = {fit.key for fit in fits}
    methods = tuple(method for method in task.methods if task.get_key(method) not in refused)
    return [*fits, *executor.run_task(data, replace(task, methods=methods))] if methods else fits


@functools.cache
def _compute_cached_digest(name: str) -> str:
    """Digest a module as it was first imported, since a later edit does not reload it."""
    return digest_module(name)


def _close_when_idle(run_id: str, client: Any, address: str) -> None:
    """Close the context once its run has no task on this worker, even if its client was killed."""
    while True:
        time.sleep(IDLE_POLL_SECONDS)
        with _lock:
            keys: tuple[object, ...] = ()
            with contextlib.suppress(Exception):  # Without a scheduler, no task is needed.
                keys = client.processing([address])[address]
            if not any(str(key).startswith(run_id) for key in keys):
                _contexts.pop(run_id).stack.close()
                return
