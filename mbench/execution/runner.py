"""Executes the fits that a plan still lacks."""

import contextlib
import logging
import os
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import platformdirs

from mbench.core.records import Fit
from mbench.evaluation.run_record import RunRecord
from mbench.execution.cluster import run_on_cluster
from mbench.execution.local import run_locally
from mbench.execution.plan import Plan
from mbench.execution.progress import TimeEstimator, show_progress_bar

log = logging.getLogger("mbench")


def execute_plan(
    plan: Plan,
    record: RunRecord,
    save_fit: Callable[[Fit], None] | None,
    jobs: int | None,
    client: Any,
    log_file: Path | None = None,
) -> RunRecord:
    """Run the fits that `record` lacks, and return it with them.

    `log_file` receives what worker processes print. By default, it is in the user's log directory.
    """
    fits, counts = list(record.fits), plan.count_fits()
    done, total = {fit.id for fit in fits if fit.key in counts}, sum(counts.values())
    _log_findings(record)
    if done:
        log.info("Resuming: %d of %d fits are done.", len(done), total)
    log_file = log_file or platformdirs.user_log_path("mbench") / f"workers-{os.getpid()}.log"
    tasks = plan.iter_tasks(done)
    stream = run_locally(tasks, jobs, log_file) if client is None else run_on_cluster(tasks, client)
    with contextlib.ExitStack() as stack:
        stack.callback(_report_log_file, log_file)
        listeners: list[Callable[[Fit], None]] = [fits.append, *filter(None, [save_fit])]
        listeners.append(stack.enter_context(show_progress_bar(len(done), total)))
        remaining = Counter(counts) - Counter(fit.key for fit in fits)
        listeners.append(TimeEstimator(record, remaining).add_fit)
        for fit in stack.enter_context(contextlib.closing(stream)):
            for listener in listeners:
                listener(fit)
    order = {key: index for index, key in enumerate(record.keys)}
    return replace(record, fits=sorted(fits, key=lambda fit: (order[fit.key], *fit.id[1:])))


def _report_log_file(path: Path) -> None:
    with contextlib.suppress(OSError):
        if path.stat().st_size:
            log.info("What the methods printed is in %s.", path)
        else:
            path.unlink()


def _log_findings(record: RunRecord) -> None:
    """Log each note once. The transfers of `cross-study` repeat those of the tested study."""
    logged: set[tuple[str, str]] = set()
    for info in record.datasets.values():
        notes = [] if info.display_name != info.name else info.notes
        for level, texts in ((logging.INFO, notes), (logging.WARNING, info.findings)):
            for text in (text for text in texts if (info.display_name, text) not in logged):
                logged.add((info.display_name, text))
                log.log(level, "%s: %s", info.name, text)
    for name, reason in record.unavailable.items():
        log.warning("%s is skipped, and is tried again on resuming. %s", name, reason)
