"""Runs a task in the calling thread if that is safe, and in a worker process if not."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from mbench.core.records import Fit, Key, Variant
from mbench.execution.split_evaluator import SplitEvaluator
from mbench.execution.tasks import SharedData, Task
from mbench.execution.worker import CallError, Worker, WorkerTerminatedError
from mbench.pipeline.candidates import PipelineSpec
from mbench.pipeline.warning_capture import route_warnings

type Terminations = dict[Key, tuple[tuple[Variant, int, int, int], str]]


class Executor:
    """Runs one task at a time, with at most one worker process.

    `terminations` is shared between executors. It holds the first split on which a pipeline hung
    or crashed. That pipeline can have no score, so its later splits are skipped.
    """

    def __init__(self, terminations: Terminations, log_file: Path | None = None) -> None:
        self._terminations, self._log_file = terminations, log_file
        self._worker: Worker | None = None
        self._loaded_data: SharedData | None = None
        self._closed = False

    def run_task(self, data: SharedData, task: Task) -> Iterator[Fit]:
        if task.needs_process:
            yield from self._run_in_process(data, task)
            return
        evaluator = SplitEvaluator(data, task)
        error = evaluator.fit_shared_steps()
        for method in task.methods:
            if error:
                yield task.create_empty_fit(method, error, in_steps=True)
            else:
                yield evaluator.evaluate_method(method)

    def close(self) -> None:
        self._closed = True
        if worker := self._worker:
            worker.close()

    def _run_in_process(self, data: SharedData, task: Task) -> Iterator[Fit]:
        is_prepared, step_error = False, None
        for method in task.methods:
            key = task.get_key(method)
            if (earlier := self._terminations.get(key)) and earlier[0] < task.position:
                yield task.create_empty_fit(method, f"not run; on an earlier split: {earlier[1]}")
                continue
            try:
                if not is_prepared and not step_error:
                    step_error = self._prepare_worker(data, task)
                    is_prepared = not step_error
                if step_error:
                    raise step_error
                fit = self._call_worker(_evaluate_method, method, timeout=task.settings.timeout)
            except CallError as error:
                fit = task.create_empty_fit(method, str(error), in_steps=bool(step_error))
                if isinstance(error, WorkerTerminatedError):
                    self._worker, self._loaded_data, is_prepared = None, None, False
                    termination = (task.position, str(fit.error))
                    self._terminations[key] = min(termination, earlier or termination)
            yield fit

    def _prepare_worker(self, data: SharedData, task: Task) -> CallError | None:
        """Fit the preprocessing in the worker. Return the error, if it fails."""
        try:
            if self._loaded_data is not data:
                self._call_worker(_store_data, data)
                self._loaded_data = data
            empty = replace(task, methods=())
            message = self._call_worker(_start_task, empty, timeout=task.settings.timeout)
        except CallError as error:
            return error
        return CallError(message) if message else None

    def _call_worker(
        self, function: Callable[..., Any], *args: Any, timeout: float | None = None
    ) -> Any:
        if self._closed:
            raise RuntimeError("the run has ended")
        self._worker = self._worker or Worker(self._log_file)
        return self._worker.call(function, *args, timeout=timeout)


# The following functions run in the worker.


def _store_data(state: dict[str, Any], data: SharedData) -> None:
    state.update(data=data, evaluator=None)


def _start_task(state: dict[str, Any], task: Task) -> str | None:
    state["evaluator"] = evaluator = SplitEvaluator(state["data"], task)
    with route_warnings():
        return evaluator.fit_shared_steps()


def _evaluate_method(state: dict[str, Any], method: PipelineSpec) -> Fit:
    evaluator: SplitEvaluator = state["evaluator"]
    with route_warnings():
        return evaluator.evaluate_method(method)
