"""The report as strict JSON."""

import dataclasses
import json
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from mbench.core.records import Key
from mbench.evaluation.metrics import ALL_METRICS
from mbench.evaluation.run_record import DatasetInfo
from mbench.report import questions
from mbench.report.cautions import list_cautions
from mbench.report.summary import summarize_run
from mbench.stats.analysis import Analysis
from mbench.stats.score_analysis import ScoreAnalysis
from mbench.stats.scores import Scores

MAX_GENES = 100


def serialize_ranking(analysis: ScoreAnalysis) -> list[dict[str, Any]]:
    """Serialize each ranked pipeline. `difference` is its score minus the leader's."""
    rows, leader = [], analysis.leader
    for entry in analysis.ranking.entries:
        contrast = leader.get_contrast(entry.pipeline) if leader else None
        difference, margin = (-contrast.difference, contrast.margin) if contrast else (0.0, 0.0)
        is_top = not contrast or contrast.outcome <= 0
        rows.append(
            {"place": entry.rank, **entry.pipeline._asdict(), **entry.means}
            | {"mean_rank": entry.mean_rank, "auc_rank": entry.auc_rank, "seconds": entry.seconds}
            | {"difference": difference}
            | {"difference_low": difference - margin, "difference_high": difference + margin}
            | {"adjusted_p": contrast.adjusted if contrast else math.nan}
            | {"top_group": is_top if leader and leader.is_tested else None}
        )
    return rows


def serialize_scores(analysis: ScoreAnalysis) -> dict[str, Any]:
    ranking = analysis.ranking
    return {
        "summary": summarize_run(analysis),
        "metric": analysis.metric,
        "ranking": serialize_ranking(analysis),
        "ranked_on": ranking.datasets,
        "unranked": [{**p._asdict(), "reasons": texts} for p, texts in ranking.unranked.items()],
        "partial": analysis.partial_standings,
        "unavailable": analysis.unavailable,
        "scores": [_serialize_scores(key, scores) for key, scores in analysis.scores.items()],
        "tests_across": analysis.multi_dataset_comparisons,
    }


def encode_json(record: Mapping[str, Any]) -> str:
    return json.dumps(_to_json_value(record), indent=1, allow_nan=False) + "\n"


def render_json(analysis: Analysis) -> str:
    results = analysis.results
    record: dict[str, Any] = serialize_scores(analysis) | {
        "winner": analysis.winner,
        "winners": analysis.winners,
        "cautions": list_cautions(analysis, ALL_METRICS, max_names=max(len(results.keys), 2)),
        "calibration": [
            {**pipeline._asdict(), "expected_calibration_error": curve.error, **vars(curve)}
            for pipeline, curve in analysis.reliability.items()
        ],
        "tests_within": analysis.within,
        "leaks": [
            {name: getattr(leak.key, name) for name in ("dataset", "preprocess", "method")}
            | {"honest": leak.honest, "leaky": leak.leaky, "inflation": leak.inflation}
            for leak in analysis.leaks
        ],
        "permutations": [key._asdict() | vars(test) for key, test in analysis.permutations.items()],
        "tuning": [
            {**key._asdict(), "parameter": name, "value": value, "fits": count}
            for key, parameters in analysis.tuning.items()
            for name, values in parameters.items()
            for value, count in values
        ],
        "signatures": [
            vars(each) | {k: getattr(each, k)[:MAX_GENES] for k in ("genes", "columns", "counts")}
            for each in analysis.signatures
        ],
        "hard_samples": analysis.hard_samples,
        "datasets": [_serialize_dataset(info) for info in results.datasets.values()],
        "seed": results.study.seed,
        "versions": results.versions,
        "citations": results.citations,
    }
    record["summary"] += questions.iter_summary_sentences(analysis)
    if answers := questions.build_json(analysis):
        record["questions"] = answers
    return encode_json(record)


def _serialize_scores(key: Key, scores: Scores) -> dict[str, Any]:
    metrics = scores.metrics.items()
    return {
        **key._asdict(),
        **{name: score.value for name, score in metrics},
        "majority_rate": scores.majority_rate,
        "intervals": {
            name: [score.low, score.high] for name, score in metrics if not score.undefined_reason
        },
        "gaps": {name: score.undefined_reason for name, score in metrics if score.undefined_reason},
        "per_class": {
            name: {metric: score.value for metric, score in values.items()}
            for name, values in scores.per_class.items()
        },
        "confusion": scores.confusion,
        "only_class": scores.only_class,
        "failure": scores.failure,
    }


def _serialize_dataset(info: DatasetInfo) -> dict[str, Any]:
    names = ["classes", "positive", "protocol", "family", "citation", "digest", "notes", "findings"]
    names += ["normalization", "covariates", "trained_on", "tested_on", "is_ranked"]
    sizes = {"name": info.name, "samples": len(info.y), "genes": len(info.genes)}
    return sizes | {name: getattr(info, name) for name in names}


def _to_json_value(value: Any) -> Any:
    """Convert a value to JSON types. NaN and infinity become null."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return _to_json_value(value.tolist())
    if dataclasses.is_dataclass(value):
        return {f.name: _to_json_value(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if hasattr(value, "_asdict"):
        return _to_json_value(value._asdict())
    if isinstance(value, Mapping):
        return {str(name): _to_json_value(item) for name, item in value.items()}
    return list(map(_to_json_value, value)) if isinstance(value, list | tuple) else str(value)
