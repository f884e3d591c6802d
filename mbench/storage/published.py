"""Published leaderboards: each pipeline's scores on each data set, without predictions.

A plugin package publishes one as `leaderboard/SUITE.scores.jsonl`. The file has a
header, then a line for each data set and one for each pipeline on it.
"""

import json
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from mbench.core.errors import InputError
from mbench.core.files import write_atomically
from mbench.core.records import Key
from mbench.evaluation.metrics import ONE_CLASS_METRICS
from mbench.stats.score_analysis import DatasetSummary
from mbench.stats.scores import Score, Scores

FORMAT, DIRECTORY, SUFFIX = 1, "leaderboard", ".scores.jsonl"
DATASET_FIELDS = ("description", "digest", "splits", "family", "positive", "is_holdout")
SCORE_FIELDS = ("averaged", "only_class", "failure", "majority_rate", "seconds")


@dataclass(frozen=True)
class PublishedScores:
    """The scores of a study, with the `protocol` and the `seed` that reproduce its splits."""

    protocol: str
    seed: int
    versions: Mapping[str, str]
    datasets: Mapping[str, DatasetSummary]
    scores: Mapping[Key, Scores]


def find_published_files() -> dict[str, Path]:
    """Map each suite that an installed plugin publishes scores for to its file."""
    specs = (find_spec(point.module.partition(".")[0]) for point in entry_points(group="mbench"))
    return {
        file.name.removesuffix(SUFFIX): file
        for spec in filter(None, specs)
        for location in spec.submodule_search_locations or ()
        for file in sorted(Path(location, DIRECTORY).glob(f"*{SUFFIX}"))
    }


def read_published(path: Path, names: Collection[str] | None = None) -> PublishedScores:
    """Read the scores on the data sets in `names`, or on all."""
    datasets, scores = {}, {}
    try:
        header, *lines = map(json.loads, path.read_bytes().splitlines())
        if header["format"] != FORMAT:
            message = f"the format is {header['format']}; expected {FORMAT}."
            raise InputError(message, source=path, hint="Upgrade mbench.")
        for line in (line for line in lines if names is None or line["dataset"] in names):
            if "method" in line:
                key = Key(line["dataset"], line["preprocess"], False, line["method"])
                scores[key] = _decode_scores(line)
            else:
                datasets[line["dataset"]] = DatasetSummary(**{n: line[n] for n in DATASET_FIELDS})
        fields = header["protocol"], header["seed"], header["versions"]
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        hint = "Reinstall its package."
        raise InputError(f"invalid leaderboard: {error!r}.", source=path, hint=hint) from error
    return PublishedScores(*fields, datasets, scores)


def write_published(published: PublishedScores, path: Path) -> None:
    with write_atomically(path) as file:
        for line in _iter_lines(published):
            file.write(json.dumps(line, separators=(",", ":"), allow_nan=False).encode() + b"\n")


def _iter_lines(published: PublishedScores) -> Iterator[dict[str, Any]]:
    yield {"format": FORMAT} | {n: getattr(published, n) for n in ("protocol", "seed", "versions")}
    for name, summary in published.datasets.items():
        yield {"dataset": name} | {field: getattr(summary, field) for field in DATASET_FIELDS}
    for key, scores in published.scores.items():
        line: dict[str, Any] = {n: getattr(key, n) for n in ("dataset", "preprocess", "method")}
        if scores.failure:
            yield line | {"failure": scores.failure}
            continue
        line["metrics"] = {
            name: score.undefined_reason or [score.value, score.low, score.high]
            for name, score in scores.metrics.items()
        }
        line["per_class"] = {
            name: [
                values[m.name].undefined_reason or values[m.name].value for m in ONE_CLASS_METRICS
            ]
            for name, values in scores.per_class.items()
        }
        yield line | {name: getattr(scores, name) for name in SCORE_FIELDS}


def _decode_scores(line: Mapping[str, Any]) -> Scores:
    def decode_score(value: str | float | list[float]) -> Score:
        if isinstance(value, str):
            return Score(undefined_reason=value)
        return Score(*value) if isinstance(value, list) else Score(value)  # type: ignore[arg-type]

    if line["failure"]:
        return Scores.failed(line["failure"])
    per_class = {
        name: {m.name: decode_score(v) for m, v in zip(ONE_CLASS_METRICS, values, strict=True)}
        for name, values in line["per_class"].items()
    }
    metrics = {name: decode_score(value) for name, value in line["metrics"].items()}
    return Scores(metrics, per_class, **{name: line[name] for name in SCORE_FIELDS})
