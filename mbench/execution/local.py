"""Runs tasks on this machine's cores."""

import queue
import threading
from collections.abc import Generator, Iterator
from contextlib import nullcontext
from pathlib import Path

from mbench.core.blas import limit_blas_threads
from mbench.core.records import Fit
from mbench.core.resources import count_cores
from mbench.execution.executor import Executor, Terminations
from mbench.execution.memory import MemoryBudget
from mbench.execution.tasks import SharedData, Task
from mbench.pipeline.warning_capture import route_warnings


def run_locally(
    tasks: Iterator[tuple[SharedData, Task]], jobs: int | None, log_file: Path
) -> Generator[Fit]:
    """Yield each fit as it finishes. Closing the generator terminates the workers.

    Without `jobs`, there is one for each core, as far as memory allows.
    """
    budget = None if jobs else MemoryBudget()
    finished: queue.SimpleQueue[Fit | BaseException | None] = queue.SimpleQueue()
    lock, stopped = threading.Lock(), threading.Event()
    terminations: Terminations = {}
    executors = [Executor(terminations, log_file) for _ in range(jobs or count_cores())]

    def take_task() -> tuple[SharedData, Task] | None:
        with lock:
            return None if stopped.is_set() else next(tasks, None)

    def run_tasks(executor: Executor) -> None:
        try:
            for data, task in iter(take_task, None):
                with budget.reserve_memory(data, task) if budget else nullcontext():
                    for fit in executor.run_task(data, task):
                        finished.put(fit)
                        if stopped.is_set():
                            return
                if (
                    budget
                    and task.needs_process
                    and executors.index(executor) >= budget.count_workers(data)
                ):
                    return
        except BaseException as error:
            finished.put(error)
        finally:
            executor.close()
            finished.put(None)

    # One BLAS thread per fit fixes the order of summation, so results do not depend on `jobs`.
    with limit_blas_threads(), route_warnings():
        try:
            for executor in executors:  # Daemon threads, so that Ctrl-C does not wait for a fit.
                threading.Thread(target=run_tasks, args=(executor,), daemon=True).start()
            for _ in executors:
                for item in iter(finished.get, None):
                    if isinstance(item, BaseException):
                        raise item
                    yield item
        finally:
            stopped.set()
            for executor in executors:
                executor.close()
