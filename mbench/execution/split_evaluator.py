"""Evaluates the methods of one task. Every executor calls this."""

import time
from typing import Any

from mbench.core.errors import format_exception
from mbench.core.records import NO_VARIANT, Fit
from mbench.execution.tasks import SharedData, Task
from mbench.pipeline.candidates import PipelineSpec
from mbench.pipeline.fitted import FittedPipeline
from mbench.pipeline.step_cache import StepCache, TrainTestData
from mbench.pipeline.third_party import InvalidEstimatorOutputError
from mbench.pipeline.warning_capture import MAX_NOTE_LENGTH, capture_warnings


class SplitEvaluator:
    """Fits pipelines on one split, and records their predictions, errors and times."""

    def __init__(self, data: SharedData, task: Task) -> None:
        self.task, self._shared_seconds = task, 0.0
        # Third-party code may work in threads or processes of its own.
        self._get_time = time.perf_counter if task.needs_process else time.thread_time
        columns = data.columns[task.preprocess.column_role]
        covariates = data.columns["covariate"].matrix if task.settings.covariate_method else None
        self._cache = StepCache(
            columns, task.samples, task.split, task.settings.seed, task.leaky, covariates
        )

    def fit_shared_steps(self) -> str | None:
        """Fit the preprocessing if it has nothing to tune. Return the error, if it fails."""
        start = self._get_time()
        try:
            if not self.task.preprocess.is_tuned:
                self._cache.get_data(tuple(self.task.preprocess.candidates), self.task.split)
        except (Exception, SystemExit) as error:
            return _format_failure(error)
        self._shared_seconds = self._get_time() - start
        return None

    def evaluate_method(self, method: PipelineSpec) -> Fit:
        start = self._get_time() - self._shared_seconds
        try:
            with capture_warnings() as warnings:
                outcome = self._fit_and_predict(method)
        except (Exception, SystemExit) as error:
            outcome = {"error": _format_failure(error)}
        notes = tuple(dict.fromkeys((*outcome.pop("notes", ()), *warnings)))
        seconds = round(self._get_time() - start, 6)
        return self.task.create_fit(method, notes=notes, seconds=seconds, **outcome)

    def fit_pipeline(self, method: PipelineSpec) -> tuple[FittedPipeline, TrainTestData]:
        settings = self.task.settings
        pipeline = FittedPipeline(
            method,
            self.task.preprocess,
            metric=settings.metric,
            positive=settings.positive,
            threshold=settings.threshold,
            calibrate=settings.calibrate,
            covariate_method=settings.covariate_method,
            seed=settings.seed,
        )
        return pipeline, pipeline.fit_split(self._cache)

    def _fit_and_predict(self, method: PipelineSpec) -> dict[str, Any]:
        """Return fields of the `Fit`."""
        task, covariates = self.task, self._cache.covariates
        pipeline, data = self.fit_pipeline(method)
        covariates = covariates and covariates.take_rows(task.split.test)
        prediction = pipeline.classify_transformed(data.test, covariates)
        is_auxiliary = (
            task.permutation or task.variant != NO_VARIANT or task.preprocess.column_role != "gene"
        )
        return {
            "predicted": prediction.predicted,
            "scores": prediction.scores,
            "notes": (*data.notes, *prediction.notes),
            "genes": None if is_auxiliary else pipeline.selected_genes_,
            "chosen": pipeline.chosen_,
        }


def _format_failure(error: BaseException) -> str:
    text = str(error) if isinstance(error, InvalidEstimatorOutputError) else format_exception(error)
    return text[:MAX_NOTE_LENGTH]
