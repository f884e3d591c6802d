"""Tables of leakage, permutation tests, tuning, gene signatures and hard samples."""

import math
from collections import Counter, defaultdict
from itertools import groupby, islice
from statistics import fmean

from mbench import document as doc
from mbench.core.records import Key
from mbench.core.text import format_count, join_names
from mbench.evaluation.metrics import ACCURACY, LOSS_METRICS, Metric, get_metric
from mbench.report import formatting as fmt
from mbench.report.formatting import build_pipeline_table, format_difference, format_score
from mbench.stats.analysis import Analysis
from mbench.stats.comparison import ALPHA
from mbench.stats.ranking import Pipeline
from mbench.stats.signatures import Signature

MAX_GENES, MAX_HARD_SAMPLES_PER_DATASET = 10, 10
LEAK_COLUMNS = ["Honest", "Leaky", "Inflation"]
LEAK_NOTE = "Leaky: the preprocessing saw all samples, test rows included. Never ranked."


def build_leak_table(analysis: Analysis) -> doc.Table:
    metric, leaks = get_metric(analysis.metric), analysis.leaks
    rows = [(x.key, _format_leak(metric, x.honest, x.leaky, x.inflation)) for x in leaks]
    datasets = {leak.key.dataset for leak in leaks}
    scope = f" on {min(datasets)}" if len(datasets) == 1 else ""
    caption = f"{fmt.format_metric_with_unit(metric)}{scope}, honest and leaky:"
    return build_pipeline_table(LEAK_COLUMNS, rows, caption, LEAK_NOTE)


def build_mean_leak_table(analysis: Analysis) -> doc.Table:
    """Build the leak table of means over data sets. An undefined score propagates to its mean."""
    by_key, metric = {leak.key: leak for leak in analysis.leaks}, get_metric(analysis.metric)
    rows = []
    for pipeline in fmt.sort_pipelines(analysis):
        keys = analysis.pipeline_keys[pipeline].values()
        if leaks := [by_key[key] for key in keys if key in by_key]:
            triples = [(leak.honest, leak.leaky, leak.inflation) for leak in leaks]
            means = [fmean(column) for column in zip(*triples, strict=True)]
            maximum = math.nan if math.isnan(means[-1]) else max(leak.inflation for leak in leaks)
            cells = [*_format_leak(metric, *means), format_difference(metric, maximum)]
            rows.append((pipeline, cells))
    caption = (
        f"{fmt.format_metric_with_unit(metric)}, honest and leaky, as means over the data sets:"
    )
    return build_pipeline_table([*LEAK_COLUMNS, "On the worst set"], rows, caption, LEAK_NOTE)


def _format_leak(metric: Metric, honest: float, leaky: float, inflation: float) -> list[doc.Text]:
    # The leaky score is hidden if the non-leaky score is undefined.
    leaky_cell = doc.GAP if math.isnan(inflation) else doc.warning(format_score(metric, leaky))
    return [format_score(metric, honest), leaky_cell, format_difference(metric, inflation)]


def build_permutation_table(analysis: Analysis, best_only: bool = False) -> doc.Table:
    metric, tests = get_metric(analysis.metric), analysis.permutations
    permutation_count, rows = analysis.results.study.permutations, []
    for dataset in analysis.results.datasets:
        for key in fmt.sort_keys(analysis, dataset)[: 1 if best_only else None]:
            if test := tests.get(key):
                scores = format_score(metric, test.observed), format_score(metric, test.chance)
                rows.append((key, [*scores, doc.p_value(test.p), doc.p_value(test.adjusted)]))
    caption = (
        f"{fmt.format_metric_with_unit(metric)} of {'the best pipeline in ' * best_only}the first "
        f"repeat, against {format_count(permutation_count, 'label shuffle')}:"
    )
    min_p = 1 / (permutation_count + 1)
    note = f"Adjusted p allows for trying every pipeline. No p can be below {min_p:.2g}"
    note += ", so none can pass 5%: that takes 19 shuffles." if min_p > ALPHA else "."
    if any(tests[key].failed for key, _ in rows):
        note += " A shuffle that failed counts against the pipeline."
    if any(not (key.leaky or s.failure or key in tests) for key, s in analysis.scores.items()):
        note += " Pipelines whose shuffles were not all run are left out."
    return build_pipeline_table(["True labels", "Shuffled", "p", "Adjusted p"], rows, caption, note)


def build_calibration_table(analysis: Analysis) -> doc.Table:
    rows = [
        (
            entry.pipeline,
            [
                *(format_score(m, entry.means[m.name]) for m in LOSS_METRICS),
                doc.decimal(curve.error, 3),
            ],
        )
        for entry in analysis.ranking.entries
        if (curve := analysis.reliability.get(entry.pipeline))
    ]
    caption = "The quality of the probabilities (lower is better):"
    note = "ECE is the expected calibration error."
    return build_pipeline_table([*(m.title for m in LOSS_METRICS), "ECE"], rows, caption, note)


def build_tuning_table(analysis: Analysis, pooled: bool = False) -> doc.Table:
    """Build the table of selected parameter values, per data set or `pooled` over data sets."""
    counts = defaultdict[tuple[Key | Pipeline, str], Counter[str]](Counter)
    for key, parameters in analysis.tuning.items():
        pipeline = Pipeline(key.preprocess, key.method) if pooled else key
        for name, values in parameters.items():
            for value, count in values:
                text = f"{value:g}" if isinstance(value, float) else str(value)
                counts[pipeline, name][text] += count
    rows = [(key, [name, _format_choices(name, each)]) for (key, name), each in counts.items()]
    caption = "The values chosen on the training rows:"
    return build_pipeline_table(["Parameter", "Chosen"], rows, caption)


def _format_choices(parameter: str, counts: Counter[str]) -> str:
    if parameter == "threshold" and len(counts) > 1 and "per class" not in counts:
        return f"from {min(map(float, counts)):.3g} to {max(map(float, counts)):.3g}"
    return ", ".join(f"{value} in {format_count(n, 'fit')}" for value, n in counts.most_common())


def format_selector(analysis: Analysis, signature: Signature) -> str:
    """Name what selected the genes: the preprocessing, or some of the methods after it."""
    methods = join_names(signature.methods, 2)
    if signature.preprocess == fmt.NO_STEPS:
        return methods
    pipelines = analysis.rankings[signature.dataset].entries
    others = {e.pipeline.method for e in pipelines if e.pipeline.preprocess == signature.preprocess}
    is_shared = others <= set(signature.methods) or len(signature.methods) > 2
    return signature.preprocess if is_shared else f"{methods} after {signature.preprocess}"


def build_signature_section(analysis: Analysis) -> list[doc.Block]:
    metrics, rows = dict.fromkeys([get_metric(analysis.metric), ACCURACY]), []
    genes: list[doc.Text] = []
    for each in analysis.signatures:
        name, keys = format_selector(analysis, each), fmt.sort_keys(analysis, each.dataset)
        best = next(k for k in keys if k.preprocess == each.preprocess and k.method in each.methods)
        scores = [format_score(m, analysis.scores[best][m.name].value) for m in metrics]
        size, stability = doc.decimal(each.size, 0), doc.decimal(each.stability)
        rows.append([each.dataset, name, size, stability, *scores, best.method])
        genes.append([doc.strong(f"{each.dataset}, {name}:"), f" {_format_top_genes(each)}"])
    titles = [metric.title for metric in metrics]
    columns = ["Data set", "Selected by", "Genes kept", "Stability", *titles, "Best method"]
    note = (
        "Genes kept is the mean over the training sets. Stability is Nogueira's index: 1 if each "
        "keeps the same genes, 0 if they agree by chance alone, and undefined with one training "
        "set or if all genes or none are kept."
    )
    caption = doc.Paragraph("The genes kept most often (genes.csv has them all):")
    return [doc.Table(columns, rows, note=note, keys=2), caption, doc.Bullets(genes)]


def _format_top_genes(signature: Signature) -> str:
    """List the most frequent genes, and count those omitted from a tie."""
    parts, remaining = [], MAX_GENES
    pairs = zip(signature.counts.tolist(), signature.genes, strict=True)
    for count, group in groupby(pairs, key=lambda pair: pair[0]):
        if remaining <= 0:
            break
        names = [name for _, name in group]
        suffix = f" and {len(names) - remaining:,} more" if len(names) > remaining else ""
        parts.append(f"{', '.join(names[:remaining])}{suffix} ({count} of {signature.fits})")
        remaining -= len(names)
    return "; ".join(parts) or "none"


def build_hard_sample_table(analysis: Analysis) -> doc.Table:
    rows = [
        [each.dataset, each.sample, each.truth, each.predicted, doc.percent(each.wrong, 0)]
        for _, samples in groupby(analysis.hard_samples, key=lambda sample: sample.dataset)
        for each in islice(samples, MAX_HARD_SAMPLES_PER_DATASET)
    ]
    omitted_count = len(analysis.hard_samples) - len(rows)
    return doc.Table(
        ["Data set", "Sample", "Label", "Mostly predicted", "Wrong (%)"],
        rows,
        "Nearly every pipeline misclassifies these, so check their labels. Dropping them for "
        "that reason alone would inflate every score.",
        f"--format json lists {omitted_count:,} more." if omitted_count else "",
        keys=2,
    )
