"""The saved form of a run: JSON lines, with a header and then one line for each fit.

Lines are only appended, so an interrupted run loses at most the line that it was writing. The
field names here are the file format: changing one needs a new format and a migration.
"""

import base64
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mbench.config.study import Study, validate_options
from mbench.core.arrays import Ints
from mbench.core.errors import InputError, format_exception, format_option
from mbench.core.records import Fit, Key, PipelineCode, StepCode, Variant
from mbench.evaluation.metrics import get_metric
from mbench.evaluation.protocols import parse_protocol
from mbench.evaluation.run_record import DatasetInfo, RunRecord
from mbench.storage.migrations import migrate_fit, migrate_header

FORMAT = 2
FILE_NAME = "fits.jsonl"
DATASET_FIELDS = (
    *("name", "classes", "samples", "genes", "repeats", "folds", "preprocess", "positive"),
    *("groups", "family", "citation", "digest", "splits", "notes", "findings"),
    *("batches", "normalization", "covariates", "trained_on", "tested_on", "is_ranked"),
    "batch_column",
)
FIT_FIELDS = (
    *("repeat", "fold", "permutation", "error", "failed_in_steps", "notes", "chosen", "seconds"),
)
FIT_ARRAYS = {"rows": np.intp, "truth": np.intp, "predicted": np.intp, "scores": np.float64}
HEADER_FIELDS = ("versions", "tuned", "citations", "unavailable")

type Json = dict[str, Any]


def encode_run(record: RunRecord) -> Iterator[bytes]:
    header = {
        "format": FORMAT,
        "study": record.study.to_options(),
        **_get_fields(record, HEADER_FIELDS),
        "pipelines": [{"key": key, "code": record.code.get(key)} for key in record.keys],
        "datasets": [
            _get_fields(info, DATASET_FIELDS)
            | {"y": info.y, "variants": info.variants, "protocol": str(info.protocol)}
            for info in record.datasets.values()
        ],
    }
    yield _encode_line(header)
    yield from map(encode_fit, record.fits)


def encode_fit(fit: Fit) -> bytes:
    genes = None if fit.genes is None else _pack_indices(fit.genes)
    return _encode_line(
        _get_fields(fit, ("key", "variant", *FIT_FIELDS, *FIT_ARRAYS)) | {"genes": genes}
    )


def read_journal(directory: Path) -> RunRecord:
    path, line_number = directory / FILE_NAME, 1
    if not path.is_file():
        hint = f"Save one with {format_option('output')}."
        raise InputError(f"no saved run: {FILE_NAME} is missing.", source=directory, hint=hint)
    with path.open("rb") as file:
        try:
            header = json.loads(file.readline())
            check_format(version := header["format"], path)
            fits: list[Fit] = []
            record = _decode_header(migrate_header(header, version), fits)
            keys, ids = set(record.keys), set[object]()
            for line in file:
                line_number += 1
                if line.endswith(b"\n"):
                    fits.append(_decode_fit(migrate_fit(json.loads(line), version)))
                    _check_fit(fits[-1], record, keys, ids)
            return record
        except InputError:
            raise
        except (
            ValueError,
            LookupError,
            TypeError,
            AttributeError,
            OverflowError,
            zlib.error,
        ) as error:
            hint = "Delete that line and resume." if line_number > 1 else "Run the study again."
            message = f"line {line_number} is damaged ({format_exception(error)})."
            raise InputError(message, source=path, value=line_number, hint=hint) from None


def check_format(version: object, path: Path) -> None:
    if version not in range(1, FORMAT + 1):
        message = f"the format is {version}, and this mbench reads up to format {FORMAT}."
        raise InputError(message, source=path, value=version, hint="Upgrade mbench.")


def _get_fields(item: object, names: tuple[str, ...]) -> Json:
    return {name: getattr(item, name) for name in names}


def _encode_line(item: Json) -> bytes:
    text = json.dumps(item, separators=(",", ":"), default=lambda array: array.tolist())
    return f"{text}\n".encode()


def _decode_header(header: Json, fits: list[Fit]) -> RunRecord:
    datasets = {
        item["name"]: DatasetInfo(
            y=np.array(item["y"], np.intp),
            variants=[Variant(*variant) for variant in item["variants"]],
            protocol=parse_protocol(item["protocol"]),
            **{name: item[name] for name in DATASET_FIELDS},
        )
        for item in header["datasets"]
    }
    code = {
        Key(*item["key"]): PipelineCode(*(tuple(StepCode(*s) for s in c) for c in item["code"]))
        for item in header["pipelines"]
        if item["code"]
    }
    study = Study.from_options(validate_options(header["study"]))
    keys = [Key(*item["key"]) for item in header["pipelines"]]
    for info in datasets.values():
        lengths = {
            len(x) for x in (info.y, info.samples, info.groups, info.batches) if x is not None
        }
        is_valid = len(lengths) == 1 and _is_within(info.y, len(info.classes))
        _check_consistency(
            is_valid and info.positive in (None, *info.classes), f"the samples of {info.name}"
        )
        _check_consistency(
            all(type(n) is int and n > 0 for n in (info.repeats, info.folds)), "the splits"
        )
    _check_consistency(
        bool(keys) and {key.dataset for key in keys} == set(datasets), "the pipelines"
    )
    get_metric(study.metric)
    rest = {name: header[name] for name in HEADER_FIELDS}
    return RunRecord(study, datasets, keys, fits, code=code, **rest)


def _decode_fit(item: Json) -> Fit:
    values = {name: item[name] for name in FIT_FIELDS}
    values |= {n: np.array(item[n], t) for n, t in FIT_ARRAYS.items() if item[n] is not None}
    genes = None if item["genes"] is None else _unpack_indices(item["genes"])
    return Fit(Key(*item["key"]), genes=genes, variant=Variant(*item["variant"]), **values)


def _check_fit(fit: Fit, record: RunRecord, keys: set[Key], ids: set[object]) -> None:
    """Raise `ValueError` unless a fit agrees with the header. `ids` collects those seen."""
    _check_consistency(fit.key in keys, "its pipeline")
    info, shape = record.datasets[fit.key.dataset], fit.rows.shape
    position = (fit.repeat, fit.fold, fit.permutation)
    limits = (1 if fit.permutation else info.repeats, info.folds, record.study.permutations + 1)
    is_planned = all(type(i) is int and 0 <= i < n for i, n in zip(position, limits, strict=True))
    _check_consistency(is_planned and fit.id not in ids, "its repeat, fold or permutation")
    ids.add(fit.id)
    _check_consistency(len(shape) == 1 and _is_within(fit.rows, len(info.y)), "its rows")
    _check_consistency((fit.predicted is None) == bool(fit.error), "its error")
    for codes in (fit.truth, fit.truth if fit.predicted is None else fit.predicted):
        _check_consistency(
            codes.shape == shape and _is_within(codes, len(info.classes)), "its classes"
        )
    _check_consistency(
        bool(fit.permutation) or np.array_equal(fit.truth, info.y[fit.rows]), "its labels"
    )
    _check_consistency(
        fit.scores is None or fit.scores.shape == (*shape, len(info.classes)), "its scores"
    )
    _check_consistency(fit.genes is None or _is_within(fit.genes, len(info.genes)), "its genes")
    texts = [*fit.notes, *fit.chosen.keys(), fit.error or ""]
    _check_consistency(all(type(text) is str for text in texts) and fit.seconds >= 0, "its notes")


def _is_within(indices: Ints, count: int) -> bool:
    return not indices.size or bool(indices.min() >= 0 and indices.max() < count)


def _check_consistency(condition: bool, subject: str) -> None:
    if not condition:
        raise ValueError(f"the run is inconsistent in {subject}")


def _pack_indices(indices: Ints) -> str:
    """Encode as a deflated bit mask, since a filter can keep thousands of genes in every fit."""
    bits = np.packbits(np.bincount(indices) > 0)
    return base64.b64encode(zlib.compress(bits.tobytes(), 1)).decode()


def _unpack_indices(text: str) -> Ints:
    bits = np.frombuffer(zlib.decompress(base64.b64decode(text)), np.uint8)
    return np.flatnonzero(np.unpackbits(bits))
