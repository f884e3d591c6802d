"""The data section, and the methods paragraph with its references."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from mbench import document as doc
from mbench.core.records import BASELINES, BATCH_BASELINE, COVARIATE_BASELINE
from mbench.core.text import format_count, join_names
from mbench.evaluation.metrics import get_metric
from mbench.evaluation.run_record import DatasetInfo, RunRecord
from mbench.report.comparisons import format_test_name, select_tested
from mbench.report.formatting import NO_STEPS, add_period, format_metric, get_any_scores
from mbench.stats.analysis import Analysis
from mbench.stats.score_analysis import ScoreAnalysis

NO_LIMIT = 10**6
MAX_CLASSES = 8
FAMILIES = {
    "method": "the pairs of methods that share a preprocessing",
    "preprocess": "the pairs of preprocessings that share a method",
}
CITATIONS = {
    "t": "Nadeau C, Bengio Y (2003). Inference for the generalization error. "
    "Machine Learning 52:239-281.",
    "across": "Demšar J (2006). Statistical comparisons of classifiers over multiple data sets. "
    "Journal of Machine Learning Research 7:1-30.",
    "winner": "Tsamardinos I, Greasidou E, Borboudakis G (2018). Bootstrapping the out-of-sample "
    "predictions for efficient and accurate cross-validation. Machine Learning 107:1895-1922.",
    "stability": "Nogueira S, Sechidis K, Brown G (2018). On the stability of feature selection "
    "algorithms. Journal of Machine Learning Research 18(174):1-54.",
}


def _format_sample_count(analysis: Analysis, info: DatasetInfo) -> str:
    confusion = get_any_scores(analysis, info.name).confusion
    if not info.protocol.is_holdout or confusion is None:
        return f"{len(info.y):,}"
    return f"{len(info.y):,} ({confusion.sum():,.0f} tested)"


def build_data_section(analysis: Analysis) -> list[doc.Block]:
    rows, notes = [], list[doc.Text]()
    for name, info in analysis.results.datasets.items():
        sizes = _format_sample_count(analysis, info), f"{len(info.genes):,}"
        rows.append([name, *sizes, _format_classes(info), info.normalization or NO_STEPS])
        rows[-1].append(str(info.protocol))
        if info.notes:
            notes.append([doc.strong(f"{name}:"), " " + " ".join(map(add_period, info.notes))])
    table = doc.Table(
        ["Data set", "Samples", "Genes", "Classes", "Normalisation", "Protocol"], rows
    )
    return [table, doc.Bullets(notes)] if notes else [table]


def _format_classes(info: DatasetInfo) -> str:
    sizes = np.bincount(info.y, minlength=len(info.classes))
    names = (
        f"{name} ({size}{', positive' * (name == info.positive)})"
        for name, size in zip(info.classes, sizes, strict=True)
    )
    return join_names(names, MAX_CLASSES)


class _References:
    """Numbers sources in order of first citation."""

    def __init__(self) -> None:
        self.sources: dict[str, int] = {}

    def cite(self, *sources: str | None) -> str:
        numbers = [self.sources.setdefault(s, len(self.sources) + 1) for s in sources if s]
        return f" [{', '.join(map(str, dict.fromkeys(numbers)))}]" if numbers else ""


def build_methods_section(analysis: Analysis) -> list[doc.Block]:
    references = _References()
    design = _describe_design(analysis.results, references)
    text = " ".join([*design, *_describe_statistics(analysis, references)])
    versions = ", ".join(f"{name} {version}" for name, version in analysis.results.versions.items())
    sources = [f"[{number}] {source}" for source, number in references.sources.items()]
    paragraph = doc.Paragraph(text + (f" Software: {versions}." if versions else ""))
    return [paragraph, doc.Bullets(sources)] if sources else [paragraph]


def _describe_design(results: RunRecord, references: _References) -> Iterator[str]:
    study, infos = results.study, results.datasets.values()

    def format_specs(labels: Iterable[str], specs: Mapping[str, Any]) -> str:
        names = []
        for name in dict.fromkeys(labels):
            spec = value if isinstance(value := specs.get(name), str) else name
            parts = [name, spec, *(step.split(":")[0] for step in spec.split("+"))]
            citations = "; ".join(results.citations.get(part, "") for part in parts).split("; ")
            marker = references.cite(*(f"{text.rstrip('.')}." for text in citations if text))
            names.append(name + (f" ({spec})" if spec != name else "") + marker)
        return join_names(names, NO_LIMIT)

    keys = [key for key in results.keys if key.method not in BASELINES]
    methods = format_specs((key.method for key in keys), study.methods)
    datasets = join_names((info.name + references.cite(info.citation) for info in infos), NO_LIMIT)
    yield (
        f"We evaluated {methods} on {datasets} with mbench, "
        "at its default parameters except as given."
    )
    if steps := [key.preprocess for key in keys if key.preprocess != NO_STEPS]:
        prefix = " without preprocessing and" if len(steps) < len(keys) else ""
        yield (
            f"Methods ran{prefix} after {format_specs(steps, study.preprocess)}, "
            "fitted on the training samples of each split only."
        )
    normalized: dict[str, list[str]] = {}
    for info in infos:
        if info.normalization:
            normalized.setdefault(info.normalization, []).append(info.name)
    if normalized:
        parts = (f"{join_names(names, NO_LIMIT)} by {spec}" for spec, names in normalized.items())
        yield f"Unless a pipeline did so itself, we first normalised {'; '.join(parts)}."
    protocols: dict[str, list[str]] = {}
    for info in infos:
        description = "stratified " * info.protocol.is_stratified + info.description
        protocols.setdefault(f"{description} ({info.protocol})", []).append(info.name)
    descriptions = (
        description + (f" for {join_names(names, NO_LIMIT)}" if len(protocols) > 1 else "")
        for description, names in protocols.items()
    )
    yield (
        f"Performance was estimated by {', and by '.join(descriptions)}, with seed {study.seed} "
        "and the same splits for every pipeline."
    )
    if grouped := [info.name for info in infos if info.groups is not None]:
        yield f"In {join_names(grouped, NO_LIMIT)}, the samples of one group were never split."
    if any(key.method == BATCH_BASELINE for key in results.keys):
        yield f"A baseline, {BATCH_BASELINE}, predicted the class from the batch alone."
    if covariates := join_names((name for info in infos for name in info.covariates), NO_LIMIT):
        yield (
            f"Each method's out-of-fold scores were combined with {covariates} by logistic "
            f"regression; a baseline, {COVARIATE_BASELINE}, used these covariates alone."
        )
    if sizes := join_names(map(str, study.panel_sizes), NO_LIMIT):
        yield (
            f"The number of genes was chosen among {sizes}"
            " by the one-standard-error rule, within each training set."
        )
    if study.calibrate or get_metric(study.metric).needs_probabilities:
        yield "Probabilities were calibrated on out-of-fold scores within each training set."
    if results.tuned:
        metrics = join_names(format_metric(get_metric(name)) for name in results.tuned.values())
        yield (
            f"The parameters of {join_names(results.tuned, NO_LIMIT)} were chosen for {metrics} by "
            "an inner cross-validation on the training samples, with the preprocessing refitted "
            "inside it."
        )
    if study.threshold:
        yield "Decision thresholds were fitted on the training samples."
    if any(key.leaky for key in results.keys):
        yield "Scores marked leaky had their preprocessing fitted on all samples, for contrast."


def _describe_statistics(analysis: Analysis, references: _References) -> Iterator[str]:
    results = analysis.results
    has_folds = not all(info.protocol.is_holdout for info in results.datasets.values())
    yield f"Pipelines were ranked by {format_metric(get_metric(analysis.metric))}."
    if has_folds:
        yield (
            "Predictions were pooled over the folds of a repeat and scores averaged over repeats; "
            "AUC was averaged over folds."
        )
    adjustment = ", counting a cross-validated sample as half" * has_folds
    yield f"Confidence intervals (95%) are based on Wilson's score interval{adjustment}."
    if analysis.winner:
        marker = references.cite(CITATIONS["winner"])
        yield f"The best score was corrected for selection by the bootstrap{marker}."
    if analysis.reliability:
        yield "Intervals of the Brier score and the log loss use a gamma approximation."
    yield from _describe_leader_tests(analysis)
    yield from _describe_tests(analysis, references)
    if analysis.permutations:
        shuffles = format_count(results.study.permutations, "label shuffle")
        yield f"Permutation p-values are based on {shuffles}, each with every step refitted."
    if analysis.signatures:
        marker = references.cite(CITATIONS["stability"])
        yield f"The stability of gene selection is Nogueira's index{marker}."


def describe_published_methods(
    analysis: ScoreAnalysis, suite: str, versions: Mapping[str, str]
) -> str:
    protocols = join_names(each.description for each in analysis.datasets.values())
    software = ", ".join(f"{name} {version}" for name, version in versions.items())
    sentences = [
        f"Every pipeline ran on the same splits of the suite {suite}, under {protocols}, with all "
        "steps fitted on the training samples only.",
        f"Pipelines were ranked by {format_metric(get_metric(analysis.metric))}.",
        *_describe_leader_tests(analysis),
        "A new method is timed on its own machine, so its time is only roughly comparable.",
        f"The published scores were computed with {software}.",
    ]
    return " ".join(sentences)


def _describe_leader_tests(analysis: ScoreAnalysis) -> Iterator[str]:
    if analysis.unit_count < len(analysis.ranking.datasets):
        yield "Related data sets were averaged, and count once in every mean and test."
    if (leader := analysis.leader) and leader.comparison and leader.is_tested:
        scope = " over all pairs of the remaining pipelines, since the same scores chose the leader"
        yield (
            "The leader was compared with each other pipeline by the two-sided "
            f"{format_test_name(leader.comparison)} at 5%, with Holm's "
            f"step-down adjustment{scope * (leader.comparison.test != 'corrected_t')}."
        )
    if analysis.unit_count > 1 and len(analysis.ranking.entries) > 1:
        yield "Differences between means have unadjusted 95% t intervals over the data sets."


def _describe_tests(analysis: Analysis, references: _References) -> Iterator[str]:
    within = [each for tests in analysis.within.values() for each in tests if each.pairs]
    across = select_tested(analysis.multi_dataset_comparisons)
    if within:
        corrected = ", with the variance and degrees of freedom of one repeat"
        names = (
            f"the {format_test_name(each)}"
            + (references.cite(CITATIONS["t"]) + corrected if each.test == "corrected_t" else "")
            for each in within
        )
        yield f"Within a data set, pairs were compared by {', or by '.join(dict.fromkeys(names))}."
    if across:
        text = "pairs were compared by the exact sign and Wilcoxon signed-rank tests"
        if any(each.friedman for each in across):
            text += ", and mean ranks by Friedman's and Nemenyi's tests"
        yield f"Across data sets, {text}{references.cite(CITATIONS['across'])}."
    if within or across:
        study, varied = analysis.results.study, {each.varies for each in (*within, *across)}
        families = " and ".join(text for kind, text in FAMILIES.items() if kind in varied)
        sides = "two-sided" if study.alternative == "two-sided" else "one-sided"
        yield f"P-values are {sides}, and adjusted by Holm's method over {families}."
        for scope, tests in {"Within": within, "Across": across}.items():
            if pairs := [pair for each in tests for pair in each.pairs]:
                count = sum(pair.better is not None for pair in pairs)
                total = format_count(len(pairs), "such pair")
                yield f"{scope} data sets, {count:,} of {total} differed at 5%."
        if study.reference:
            yield f"Methods were tested only against {study.reference}."
