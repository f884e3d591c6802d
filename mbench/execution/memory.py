"""Limits how many tasks run at once, so that their copies of the data fit in memory."""

import contextlib
import threading
from collections.abc import Iterator

from mbench.core.resources import get_available_memory
from mbench.execution.tasks import SharedData, Task

BUDGET_COPIES, BUDGET_BYTES = 2, 150_000_000
"""What threads may use beside the matrix and the libraries: the rest of the documented bound."""
WORKER_BYTES = 300_000_000


class MemoryBudget:
    """Admits a task when its estimated memory is free, and always when no other task runs."""

    def __init__(self) -> None:
        self._condition, self._reserved = threading.Condition(), 0.0
        self._available = get_available_memory()

    @contextlib.contextmanager
    def reserve_memory(self, data: SharedData, task: Task) -> Iterator[None]:
        matrix = data.columns[task.preprocess.column_role].matrix
        size = matrix.values.nbytes
        cost, limit = _count_copies(task, matrix.shape[1]) * size, self._available
        if task.needs_process:
            cost += WORKER_BYTES + 2 * size
        else:
            limit = min(limit, BUDGET_COPIES * size + BUDGET_BYTES)
        with self._condition:
            self._condition.wait_for(lambda: self._reserved < 1 or self._reserved + cost <= limit)
            self._reserved += cost
        try:
            yield
        finally:
            with self._condition:
                self._reserved -= cost
                self._condition.notify_all()

    def count_workers(self, data: SharedData) -> int:
        """Return how many worker processes fit in memory, since an idle one stays resident."""
        return max(
            1, self._available // (WORKER_BYTES + 4 * data.columns["gene"].matrix.values.nbytes)
        )


def _count_copies(task: Task, gene_count: int) -> float:
    """Estimate a task's peak memory in copies of the matrix, from each `input_copies`."""
    width, retained, peak = 1.0, 0.0, 0.0
    for step in task.preprocess.steps:
        candidate = step.candidates[0]
        if retained or not candidate.is_stateless:
            peak = max(peak, retained + width * getattr(candidate.prototype, "input_copies", 1))
            sizes = [getattr(each.prototype, "k", gene_count) for each in step.candidates]
            if all(isinstance(size, int) for size in sizes):
                width = min(width, max(sizes) / max(gene_count, 1))
            retained = width
    methods = [method.candidates[0].prototype for method in task.methods]
    return max(peak, retained + width * max(getattr(m, "input_copies", 1) for m in methods))
