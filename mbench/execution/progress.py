"""Shows the progress of a run, and its estimated remaining time."""

import contextlib
import logging
import statistics
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping

from mbench.core.records import NO_VARIANT, Fit, Key
from mbench.document import visible
from mbench.evaluation.run_record import RunRecord

FIRST_ESTIMATE_SECONDS, MIN_REPORTED_SECONDS = 5, 30
MIN_FITS = 3
"""Of one pipeline, before an estimate: the median then excludes a fit that compiled kernels."""
MANY_GENES = 2000

log = logging.getLogger("mbench")


class TimeEstimator:
    """Logs the remaining time of a long run, early, and again whenever that proves too short."""

    def __init__(self, record: RunRecord, remaining: Mapping[Key, int]) -> None:
        self._record, self._remaining = record, Counter(remaining)
        self._seconds: dict[Key, list[float]] = defaultdict(list)
        self._total_seconds = 0.0
        self._start = time.monotonic()
        self._due = self._start + FIRST_ESTIMATE_SECONDS

    def add_fit(self, fit: Fit) -> None:
        self._remaining[fit.key] -= 1
        self._total_seconds += fit.seconds
        if fit.variant == NO_VARIANT:
            self._seconds[fit.key].append(fit.seconds)
        if (now := time.monotonic()) < self._due or len(self._seconds.get(fit.key, ())) < MIN_FITS:
            return
        costs = self._estimate_costs()
        # Elapsed time per second of fits accounts for parallel jobs and for shared steps.
        rate = (now - self._start) / max(self._total_seconds, 1e-9)
        seconds = rate * sum(costs.values())
        self._due = now + max(seconds, FIRST_ESTIMATE_SECONDS)
        if seconds >= MIN_REPORTED_SECONDS:
            hint = self._suggest_shortcut(costs)
            log.info("About %s remain.%s", _format_duration(seconds), hint)

    def _estimate_costs(self) -> dict[Key, float]:
        """Scale the times seen by each data set's size, from the same pipeline if it has run."""
        sizes = {n: len(info.y) * len(info.genes) for n, info in self._record.datasets.items()}
        rates = {
            key: statistics.median(times) / sizes[key.dataset]
            for key, times in self._seconds.items()
            if len(times) >= MIN_FITS
        }
        by_pipeline, typical = (
            {key[1:]: rate for key, rate in rates.items()},
            statistics.median(rates.values()),
        )
        # Of the fits of a panel study, only the one that chooses the size is nested.
        panel_count = len(self._record.study.panel_sizes)
        weight = 1 / (1 + 2 * panel_count) + 1 / (1 + 5 * panel_count) if panel_count else 1
        return {
            key: weight
            * count
            * sizes[key.dataset]
            * rates.get(key, by_pipeline.get(key[1:], typical))
            for key, count in self._remaining.items()
        }

    def _suggest_shortcut(self, costs: Mapping[Key, float]) -> str:
        """Name no option: commands such as `leaderboard` run a study whose design is fixed."""
        key, study = max(costs, key=costs.__getitem__), self._record.study
        info = self._record.datasets[key.dataset]
        if study.permutations > info.repeats:
            return " Fewer permutations would shorten it."
        if len(info.genes) > MANY_GENES and key.preprocess == "none":
            step = "a selector such as f-test:k=1000"
            return f" The slowest part is {key.method} on all genes; {step} would shorten it."
        if info.repeats > 1:
            return " Fewer repeats of the cross-validation would shorten it."
        return f" The slowest part is {key.method} after {key.preprocess}."


def _format_duration(seconds: float) -> str:
    if seconds < 120:
        return f"{round(seconds, -1):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.0f} hours"


@contextlib.contextmanager
def show_progress_bar(done: int, total: int) -> Iterator[Callable[[Fit], None]]:
    """Yield a function that advances a progress bar, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield lambda fit: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    console = Console(stderr=True)
    with progress.Progress(*columns, console=console, transient=True, refresh_per_second=4) as bar:
        task = bar.add_task("", total=total, completed=done)
        yield lambda fit: bar.update(task, advance=1, description=visible(fit.key.dataset))
