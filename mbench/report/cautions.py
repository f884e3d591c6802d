"""Cautions about a run's scores: failures, audit findings and undefined metrics."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mbench import document as doc
from mbench.core.records import BASELINES, Key
from mbench.core.text import join_names
from mbench.evaluation.metrics import ALL_METRICS, MCC, PPV, Metric, get_metric
from mbench.report import formatting as fmt
from mbench.report.formatting import format_metric, format_pipeline
from mbench.stats.analysis import Analysis
from mbench.stats.score_analysis import ScoreAnalysis

NUMBER_PATTERN = re.compile(r"\d[\d.,]*(e[-+]?\d+)?")


class Caution(NamedTuple):
    kind: str
    text: str


def build_bullets(cautions: Sequence[Caution]) -> list[doc.Block]:
    items: list[doc.Text] = [
        [doc.warning(f"{kind}:"), f" {fmt.add_period(text)}"] for kind, text in cautions
    ]
    return [doc.Bullets(items)] if items else []


def list_cautions(analysis: Analysis, metrics: Sequence[Metric], max_names: int) -> list[Caution]:
    """List all cautions by severity. Only `metrics` are checked for undefined scores."""
    formatter = _KeyFormatter(analysis, max_names)
    kinds = {
        "One class": _describe_constant_predictions(analysis, formatter),
        "Undefined": _describe_undefined_scores(analysis, metrics, formatter),
        "Failed on shuffled labels": _describe_permutation_failures(analysis, formatter),
        "Hard samples": _describe_hard_samples(analysis, max_names),
        "Note": _describe_fit_notes(analysis, formatter),
    }
    cautions = [Caution(kind, text) for kind, texts in kinds.items() for text in texts]
    return [*list_ranking_cautions(analysis, max_names), *cautions]


def list_ranking_cautions(analysis: ScoreAnalysis, max_names: int) -> list[Caution]:
    """List the cautions that affect the interpretation of the ranking."""
    formatter, scores = _KeyFormatter(analysis, max_names), analysis.scores.items()
    failures = {key: s.failure for key, s in scores if s.failure and not s.is_unfinished}
    unfinished = [key for key, each in scores if each.is_unfinished]
    run = analysis if isinstance(analysis, Analysis) else None
    kinds = {
        "Failed": formatter.format_errors(failures),
        "Unavailable": (f"{name}: {reason}" for name, reason in analysis.unavailable.items()),
        "Not finished": [f"{formatter.format_keys(unfinished)}; --resume continues the run"]
        if unfinished
        else [],
        "Audit": _describe_findings(run) if run else (),
        "Raw counts": _describe_count_preprocessing(analysis, max_names),
        "Not ranked": _describe_unranked(analysis, max_names),
        "Tuned against untuned": _describe_unequal_tuning(run, max_names) if run else (),
    }
    return [Caution(kind, text) for kind, texts in kinds.items() for text in texts]


def truncate_cautions(
    cautions: Sequence[Caution], max_count: int, max_length: int | None = 300
) -> list[Caution]:
    """Keep the first caution of each kind, and others up to `max_count`."""
    required = {caution.kind: caution for caution in reversed(cautions)}.values()
    optional = [caution for caution in cautions if caution not in required]
    selected = {*required, *optional[: max(0, max_count - len(required))]}
    items = [
        Caution(kind, text[:max_length] + " ..." * (text != text[:max_length]))
        for kind, text in cautions
        if (kind, text) in selected
    ]
    if omitted_count := len(cautions) - len(items):
        items.append(Caution("More", f"{omitted_count:,} in the full list of the report"))
    return items


def _describe_findings(analysis: Analysis) -> Iterator[str]:
    for name, info in analysis.results.datasets.items():
        for text in info.findings:
            is_named = len(analysis.datasets) == 1 or text.startswith(f"{name}:")
            yield text if is_named else f"{name}: {text}"


def _group_values[K, V](pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups


class _KeyFormatter:
    """Formats a set of keys compactly, such as "svm on every set"."""

    def __init__(self, analysis: ScoreAnalysis, max_names: int) -> None:
        self.max_names, self.explicit = max_names, fmt.has_steps(analysis)
        self.dataset_count = len(analysis.datasets)
        self.keys = _group_values((key.dataset, key) for key in analysis.scores)

    def format_errors(self, errors: dict[Key, str]) -> Iterator[str]:
        groups = _group_values((error, key) for key, error in errors.items())
        return (f"{self.format_keys(keys)}: {error}" for error, keys in groups.items())

    def format_keys(self, keys: Iterable[Key]) -> str:
        by_dataset = _group_values((key.dataset, key) for key in keys).items()
        groups = _group_values((self._format_pipelines(d, set(each)), d) for d, each in by_dataset)
        parts = [text + self._format_datasets(datasets) for text, datasets in groups.items()]
        return "; ".join(parts[: self.max_names]) + "; and more" * (len(parts) > self.max_names)

    def _format_pipelines(self, dataset: str, selected: set[Key]) -> str:
        """Name a method alone if all its keys are selected. A key implies its leaky variant."""
        keys = self.keys[dataset]
        if implied := {key._replace(leaky=True) for key in selected if not key.leaky}:
            keys = [key for key in keys if not key.leaky or key in selected - implied]
        others = [key for key in keys if key not in selected]
        if not others and len(keys) > 2:
            return "every pipeline"
        methods, steps = {key.method for key in others}, {key.preprocess for key in others}
        method_counts = Counter(key.preprocess for key in keys)

        def format_key(key: Key) -> str:
            if key.leaky:
                return format_pipeline(key)
            if key.preprocess not in steps and method_counts[key.preprocess] > 2:
                return f"every method {fmt.format_preprocessing(key.preprocess)}"
            return format_pipeline(key, self.explicit) if key.method in methods else key.method

        return join_names((format_key(key) for key in keys if key in selected), self.max_names)

    def _format_datasets(self, names: Sequence[str]) -> str:
        if len(names) < self.dataset_count:
            return f" on {join_names(names, self.max_names)}"
        return " on every set" if self.dataset_count > 1 else ""


def _describe_count_preprocessing(analysis: ScoreAnalysis, max_names: int) -> Iterator[str]:
    """Describe where the preprocessing that ran differs from its name in the ranking."""
    aliases = [
        (key.dataset, f"{pipeline.preprocess} stands for {key.preprocess}")
        for pipeline, keys in analysis.pipeline_keys.items()
        for key in keys.values()
        if key.preprocess != pipeline.preprocess
    ]
    if aliases:
        datasets, texts = zip(*aliases, strict=True)
        yield f"on {join_names(datasets, max_names)}, {join_names(texts)}"


def _describe_unranked(analysis: ScoreAnalysis, max_names: int) -> Iterator[str]:
    ranking, missing = analysis.ranking, defaultdict(list)
    if ranking.skipped and ranking.datasets:
        metric = format_metric(get_metric(ranking.metric))
        yield f"{join_names(ranking.skipped, max_names)}, where no pipeline has its {metric}"
    for pipeline, reasons in ranking.unranked.items():
        if names := [name for name in reasons if name not in analysis.pipeline_keys[pipeline]]:
            label = format_pipeline(pipeline, fmt.has_steps(analysis))
            missing[join_names(names, max_names)].append(label)
    for datasets, pipelines in missing.items():
        yield f"{join_names(pipelines, max_names)}, which did not run on {datasets}"


def _describe_unequal_tuning(analysis: Analysis, max_names: int) -> Iterator[str]:
    methods = [each.method for each in analysis.pipeline_keys if each.method not in BASELINES]
    steps = [each.preprocess for each in analysis.pipeline_keys if each.preprocess != fmt.NO_STEPS]
    for specs in (methods, steps):
        tuned = [spec for spec in specs if spec in analysis.results.tuned]
        if tuned and (untuned := [spec for spec in specs if spec not in tuned]):
            yield (
                f"{join_names(tuned, max_names)} had parameters chosen on the training rows, and "
                f"{join_names(untuned, max_names)} did not, so a lead may be due to the tuning"
            )


def _describe_constant_predictions(analysis: Analysis, formatter: _KeyFormatter) -> Iterator[str]:
    if classes := {key: s.only_class for key, s in analysis.scores.items() if s.only_class}:
        names = set(classes.values())
        label = f"'{names.pop()}'" if len(names) == 1 else "the same class"
        yield f"{formatter.format_keys(classes)}: every sample is predicted as {label}"


def _describe_permutation_failures(analysis: Analysis, formatter: _KeyFormatter) -> Iterator[str]:
    scores = analysis.scores
    fits = (fit for fit in analysis.results.fits if fit.permutation and not scores[fit.key].failure)
    return formatter.format_errors({fit.key: fit.error for fit in fits if fit.error})


def _describe_hard_samples(analysis: Analysis, max_names: int) -> Iterator[str]:
    # Only with a single data set, which is probably the user's own.
    if len(analysis.results.datasets) == 1 and (samples := analysis.hard_samples):
        names = join_names((each.sample for each in samples), max_names + 1)
        noun, labels = ("samples", "their labels") if samples[1:] else ("sample", "its label")
        yield f"nearly every pipeline misclassifies {noun} {names}, so check {labels}"


def _describe_undefined_scores(
    analysis: Analysis, metrics: Sequence[Metric], formatter: _KeyFormatter
) -> Iterator[str]:
    primary, groups = get_metric(analysis.metric), defaultdict(list)
    metrics = [
        m for m in ALL_METRICS if m in metrics and (m is primary or not m.needs_probabilities)
    ]
    for key, scores in analysis.scores.items():
        if scores.failure or key.leaky:
            continue
        by_class = analysis.results.datasets[key.dataset].positive is None and not scores.averaged
        undefined = []
        for metric in metrics:
            parts = [scores[metric.name]]
            if metric is not primary and scores.only_class and metric in (MCC, PPV):
                continue  # The "One class" caution explains these.
            if metric is not primary and by_class and metric.uses_positive_class:
                parts = [each[metric.name] for each in scores.per_class.values()]
            reasons = (part.undefined_reason for part in parts)
            undefined += [(reason, format_metric(metric)) for reason in reasons if reason]
        for reason, names in _group_values(undefined).items():
            groups[join_names(names, len(metrics), "or"), reason].append(key)
    for (titles, reason), keys in groups.items():
        yield f"no {titles} for {formatter.format_keys(keys)}: {reason}"


def _describe_fit_notes(analysis: Analysis, formatter: _KeyFormatter) -> Iterator[str]:
    """Describe the notes of fits, and merge those that differ only in their numbers."""
    fits = {key: each.fits for key, each in analysis.results.pipeline_predictions.items()}
    counts = Counter((key, note) for key in fits for fit in fits[key] for note in set(fit.notes))
    by_note = sorted(counts, key=lambda pair: pair[1])
    for pairs in _group_values((NUMBER_PATTERN.sub("0", p[1]), p) for p in by_note).values():
        keys, notes = {key for key, _ in pairs}, [note for _, note in pairs]
        count, total = sum(counts[pair] for pair in pairs), sum(len(fits[key]) for key in keys)
        suffix = "" if count >= total else f", in {count:,} of {total:,} fits"
        suffix += " (the numbers vary)" if notes[0] != notes[-1] else ""
        yield f"{formatter.format_keys(key for key in fits if key in keys)}{suffix}: {notes[0]}"
