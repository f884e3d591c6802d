"""The report of a published leaderboard, with any new pipelines ranked in it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from mbench import document as doc
from mbench.core.text import format_count
from mbench.evaluation.run_record import RunRecord
from mbench.report import cautions, files, json_report, pages, provenance, standings
from mbench.report import formatting as fmt
from mbench.report.summary import summarize_run
from mbench.stats.ranking import Pipeline
from mbench.stats.score_analysis import ScoreAnalysis
from mbench.stats.standing import Standing

if TYPE_CHECKING:
    import pandas as pd


class Leaderboard:
    """The published scores on a suite, and those of any new methods.

    Attributes
    ----------
    suite : str
        The name of the suite.
    results : Results or None
        The run of the new methods.
    """

    def __init__(
        self,
        suite: str,
        analysis: ScoreAnalysis,
        versions: Mapping[str, str],
        results: RunRecord | None = None,
        new_pipelines: Sequence[Pipeline] = (),
    ) -> None:
        self.suite, self.results = suite, results
        self._analysis, self._versions, self._new_pipelines = analysis, versions, new_pipelines

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row per data set and pipeline, with the columns of `scores.csv`."""
        from mbench.report.frames import tabulate_scores

        return tabulate_scores(self._analysis)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """A row per ranked pipeline, best first, with its difference from the leader."""
        import pandas as pd

        return pd.DataFrame(json_report.serialize_ranking(self._analysis))

    @cached_property
    def sentences(self) -> list[str]:
        """For each new method, a sentence for a paper about its best pipeline."""
        best: dict[str, Pipeline] = {}
        for pipeline in fmt.sort_pipelines(self._analysis):
            if pipeline in self._standings:
                best.setdefault(pipeline.method, pipeline)
        return [self._describe_pipeline(pipeline) for pipeline in best.values()]

    @property
    def failed(self) -> bool:
        """Whether any fit of a new method failed or is missing."""
        return self.results is not None and self.results.failed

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
        files.check_format("format", format)
        if format == "table":
            return doc.render(self.build_terminal_report())
        if format == "json":
            record = json_report.serialize_scores(self._analysis) | {"suite": self.suite}
            record |= {"sentences": self.sentences, "new": list(self._standings.values())}
            return json_report.encode_json(record | {"versions": self._versions})
        if format == "csv":
            from mbench.report.spreadsheet import encode_csv

            return encode_csv([self.scores]).decode()
        figures, _ = files.draw_figures(self._analysis, ["svg"] * (format == "html"))
        return doc.render(self._build_full_report(figures), format)

    def build_terminal_report(self) -> list[doc.Block]:
        """Build the blocks of the `table` format."""
        analysis = self._analysis
        warnings = cautions.truncate_cautions(self._list_cautions(3), pages.MAX_CAUTIONS)
        hint = doc.Paragraph(doc.muted("To rank your own method: mbench leaderboard -m METHOD"))
        return [
            doc.Paragraph(" ".join(summarize_run(analysis))),
            *pages.build_terminal_ranking(analysis, len(analysis.pipeline_keys)),
            *cautions.build_bullets(warnings),
            *(map(doc.Paragraph, self.sentences) if self.results else [hint]),
        ]

    def build_readme_report(self) -> list[doc.Block]:
        """Build the blocks that `update_leaderboard` inserts."""
        return [*pages.build_readme_report(self._analysis), *map(doc.Paragraph, self.sentences)]

    def iter_files(self, figures: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        """Yield the relative path and the content of each file of the report."""
        yield from files.iter_page_files(self._analysis, self._build_full_report, figures)
        yield "scores.csv", self.render("csv").encode()

    def _repr_markdown_(self) -> str:
        return self.render("markdown")

    def __repr__(self) -> str:
        return self.render()

    @cached_property
    def _standings(self) -> dict[Pipeline, Standing]:
        analysis = self._analysis
        scored = {entry.pipeline for entry in analysis.ranking.entries}
        scored |= {standing.pipeline for standing in analysis.partial_standings}
        return {p: analysis.compute_standing(p) for p in self._new_pipelines if p in scored}

    def _list_cautions(self, max_names: int) -> list[cautions.Caution]:
        return cautions.list_ranking_cautions(self._analysis, max_names)

    def _describe_pipeline(self, pipeline: Pipeline) -> str:
        analysis, standing = self._analysis, self._standings[pipeline]
        scope = format_count(len(analysis.datasets), "data set")
        if len(standing.datasets) < len(analysis.datasets):
            scope = f"the {len(standing.datasets)} of its {scope} on which the method ran"
        name = fmt.format_pipeline(pipeline)
        if (count := sum(each.method == pipeline.method for each in self._new_pipelines)) > 1:
            name += f" (the best of {count} preprocessings tried)"
        tests = ", in Holm-adjusted Wilcoxon signed-rank tests at the 5% level" * standing.is_tested
        return (
            f"On the mbench suite {self.suite} ({scope}), {name} "
            f"{standings.describe_standing(analysis, standing)}{tests}."
        )

    def _build_full_report(self, figures: pages.Figures) -> list[doc.Block]:
        analysis = self._analysis
        blocks = pages.build_overview(analysis, figures, self._list_cautions(12))
        blocks += pages.build_section("Scores", *pages.build_score_overview(analysis, figures))
        blocks += pages.build_multi_dataset_tests(analysis)
        text = provenance.describe_published_methods(analysis, self.suite, self._versions)
        tests = (
            doc.Details(fmt.format_pipeline(p), [standings.build_contrast_table(analysis, each)])
            for p, each in self._standings.items()
        )
        blocks += pages.build_section("Methods", doc.Paragraph(text))
        return blocks + pages.build_section(
            "New methods", *tests, *map(doc.Paragraph, self.sentences)
        )
