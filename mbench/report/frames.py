"""Scores, predictions and genes as DataFrames, with the columns of their CSV files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from mbench.core.records import Key
from mbench.evaluation.metrics import ALL_METRICS, LOSS_METRICS, ONE_CLASS_METRICS
from mbench.evaluation.run_record import DatasetInfo, PipelinePredictions, RunRecord
from mbench.report.cache import get_analysis
from mbench.stats.permutation import Permutation
from mbench.stats.score_analysis import ScoreAnalysis


def build_scores_frame(results: RunRecord) -> pd.DataFrame:
    """Build a row per data set and pipeline. Undefined and failed scores are NaN."""
    analysis = get_analysis(results)
    frame = tabulate_scores(analysis, analysis.permutations if results.study.permutations else None)
    return _name_datasets(results, frame)


def tabulate_scores(
    analysis: ScoreAnalysis, permutations: Mapping[Key, Permutation] | None = None
) -> pd.DataFrame:
    rows, names = [], [metric.name for metric in ALL_METRICS if metric not in LOSS_METRICS]
    for key, scores in analysis.scores.items():
        row: dict[str, Any] = key._asdict() | {name: scores[name].value for name in names}
        row["majority_rate"] = scores.majority_rate
        for name in names:
            row |= {f"{name}_low": scores[name].low, f"{name}_high": scores[name].high}
        row |= {"only_class": scores.only_class, "failure": scores.failure}
        if permutations is not None:
            test = permutations.get(key)
            row["permutation_p"] = test.p if test else np.nan
            row["permutation_p_adjusted"] = test.adjusted if test else np.nan
        if analysis.datasets[key.dataset].positive is None or len(scores.per_class) > 2:
            for name, values in scores.per_class.items():
                row |= {f"{m.name}_of_{name}": values[m.name].value for m in ONE_CLASS_METRICS}
        rows.append(row)
    losses = {
        metric.name + suffix: [getattr(s[metric.name], field) for s in analysis.scores.values()]
        for metric in LOSS_METRICS
        for suffix, field in {"": "value", "_low": "low", "_high": "high"}.items()
    }
    return pd.concat([pd.DataFrame(rows), pd.DataFrame(losses)], axis=1)


def _name_datasets(results: RunRecord, frame: pd.DataFrame) -> pd.DataFrame:
    """Under `cross-study`, split the name of each pair into `dataset` and `trained_on`."""
    if results.study.protocol.partition(":")[0].strip() != "cross-study" or "dataset" not in frame:
        return frame
    names, infos = frame["dataset"].astype(str), results.datasets.values()
    return frame.assign(
        dataset=names.map({info.name: info.display_name for info in infos}),
        trained_on=names.map({info.name: " + ".join(info.trained_on) for info in infos}),
    )


def build_predictions_frame(results: RunRecord) -> pd.DataFrame:
    """Build a row per tested sample, repeat and finished pipeline, on the true labels."""
    return pd.concat(iter_prediction_frames(results, categorical=False), ignore_index=True)


def iter_prediction_frames(results: RunRecord, categorical: bool = True) -> Iterator[pd.DataFrame]:
    """Yield the predictions of each data set, all with the same columns."""
    pipelines: dict[str, list[PipelinePredictions]] = {name: [] for name in results.datasets}
    for key, each in results.pipeline_predictions.items():
        if not each.failure:
            pipelines[key.dataset].append(each)
    infos = results.datasets.values()
    classes = list(dict.fromkeys(name for info in infos for name in info.classes))
    for info in [info for info in infos if pipelines[info.name]] or list(infos)[:1]:
        frame = _build_dataset_frame(info, pipelines[info.name], classes, categorical)
        yield _name_datasets(results, frame)


def _build_dataset_frame(
    info: DatasetInfo,
    pipelines: Sequence[PipelinePredictions],
    classes: Sequence[str],
    categorical: bool,
) -> pd.DataFrame:
    def take_names(values: Iterable[str], codes: Any) -> Any:
        names = pd.Series(list(values), dtype=str)
        return (names.astype("category") if categorical else names).array.take(codes)

    shape = (len(pipelines), info.repeats, len(info.y))
    fold = np.array([each.fold for each in pipelines], dtype=int).reshape(shape)
    predicted = np.array([each.predicted for each in pipelines], dtype=int).reshape(shape)
    tested = predicted >= 0
    pipeline, repeat, row = np.nonzero(tested)
    keys = [each.key for each in pipelines]
    columns = {
        "dataset": take_names((key.dataset for key in keys), pipeline),
        "preprocess": take_names((key.preprocess for key in keys), pipeline),
        "leaky": np.array([key.leaky for key in keys], dtype=bool)[pipeline],
        "method": take_names((key.method for key in keys), pipeline),
        "repeat": repeat,
        "fold": fold[tested],
        "row": row,
        "sample": take_names(info.samples, row),
        "truth": take_names(info.classes, info.y[row]),
        "predicted": take_names(info.classes, predicted[tested]),
    }
    scores = np.full((len(classes), len(row)), np.nan)
    class_indices = [classes.index(name) for name in info.classes]
    ends = np.cumsum(tested.sum(axis=(1, 2)))
    for each, rows, end in zip(pipelines, tested, ends, strict=True):
        if each.scores is not None:
            scores[class_indices, end - rows.sum() : end] = each.scores[rows].T
    columns |= {f"score_{name}": values for name, values in zip(classes, scores, strict=True)}
    return pd.DataFrame(columns, copy=False)


def iter_gene_frames(results: RunRecord) -> Iterator[pd.DataFrame]:
    """Yield a frame per signature, with a row per gene that was selected at least once."""
    for signature in get_analysis(results).signatures:
        yield pd.DataFrame(
            {
                "dataset": signature.dataset,
                "preprocess": signature.preprocess,
                "methods": " ".join(signature.methods),
                "gene": pd.Series(signature.genes, dtype=str),
                "column": signature.columns,
                "count": signature.counts,
                "fits": signature.fits,
                "frequency": signature.frequencies,
                "stability": signature.stability,
            }
        )
