"""The results of a study, as users see them."""

from dataclasses import fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from mbench import report
from mbench.evaluation.run_record import RunRecord

if TYPE_CHECKING:
    import pandas as pd

    from mbench.models.estimator import Model


class Results(RunRecord):
    """The predictions of a study, with its scores and its report.

    Attributes
    ----------
    study : Study
        The options that were run.
    fits : list
        A record of each fit: its error, notes, genes, tuned values and seconds.
    failed : bool
        Whether any fit failed or is missing.
    """

    _has_run_plugins = False

    @classmethod
    def from_record(cls, record: RunRecord, has_run_plugins: bool = False) -> Self:
        """Wrap the plain record of a run. `has_run_plugins` lets `refit` run its plugin files."""
        results = cls(**{field.name: getattr(record, field.name) for field in fields(record)})
        vars(results)["_has_run_plugins"] = has_run_plugins
        return results

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row per data set and pipeline, a column per metric. An undefined metric is NaN."""
        from mbench.report.frames import build_scores_frame

        return build_scores_frame(self)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row per tested sample, repeat and pipeline."""
        from mbench.report.frames import build_predictions_frame

        return build_predictions_frame(self)

    def render(self, format: str = "table") -> str:
        """Render the report.

        Parameters
        ----------
        format : {"table", "markdown", "html", "csv", "json", "latex"}
            The output format.

        Returns
        -------
        str
            The report.

        Raises
        ------
        InputError
            If `format` is unknown.
        """
        return report.render_report(self, format)

    def refit(
        self,
        method: str | None = None,
        preprocess: str | None = None,
        *,
        data: Any = None,
        **options: Any,
    ) -> "Model":
        """Fit the leading pipeline, or the best one that matches, on all samples.

        Parameters
        ----------
        method, preprocess : str, optional
            Names as in the report.
        data : optional
            The name of one of several data sets, or the data itself if it has moved.
        **options
            `plugin`, since a saved run's plugin files run only if they are named again; `labels`
            and `catalog`, if those files have moved.

        Returns
        -------
        Model
            Its expected performance is this run's, corrected for choosing the best.

        Raises
        ------
        InputError
            If the pipeline is not in the run or failed there, or the data has changed.
        """
        from mbench.models.estimator import Model
        from mbench.models.refitting import refit_pipeline

        if self._has_run_plugins:
            options.setdefault("plugin", self.study.plugin)
        card, predictor = refit_pipeline(self, method, preprocess, data, options)
        steps = self.study.preprocess.get(card.preprocess, card.preprocess)
        spec = self.study.methods.get(card.method, card.method)
        return Model.from_parts(card, predictor, method=spec, preprocess=steps)

    def leaderboard(self) -> str:
        """Render the report as Markdown."""
        return self.render("markdown")

    def _repr_markdown_(self) -> str:
        return self.leaderboard()

    def __repr__(self) -> str:
        return self.render()
