"""Loading of a catalog's data sets. Those whose files all have checksums are cached."""

import re
import shutil
import tempfile
import zipfile
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mbench.config.reading import Reading
from mbench.core.dataset import Dataset
from mbench.core.errors import InputError, set_error_source, suggest_name
from mbench.datasets import store
from mbench.datasets.catalog.cache import load_cached
from mbench.datasets.catalog.download import retrieve_files
from mbench.datasets.catalog.metadata import Metadata
from mbench.datasets.catalog.schema import READING_KEYS, STRING_LIST, DatasetSpec
from mbench.datasets.design import check_classes, take_samples
from mbench.registry.discovery import Registry


def load_catalog_dataset(
    spec: DatasetSpec, registry: Registry, group: str | None = None
) -> Dataset:
    """Load a data set. Unless it is curated, `group` overrides the catalog's key."""
    if group and not spec.curated:
        spec = replace(spec, options={**spec.options, "group": group, "replicates": ()})
    if "stored" in spec.options:
        dataset = _load_stored(spec)
    elif len(spec.remotes) == len(spec.files):
        dataset = load_cached(spec, registry, lambda: _parse_files(spec, registry))
    else:
        dataset = _parse_files(spec, registry)
    with set_error_source(spec.location):
        if replicates := spec.options.get("replicates"):
            dataset = replace(dataset, groups=_assign_groups(dataset.samples, replicates))
        for column, values in spec.options.get("where", {}).items():
            dataset = _filter_samples(dataset, column, values)
        _check_metadata(dataset, spec.metadata)
    return replace(
        dataset,
        normalization=spec.options.get("normalize", dataset.normalization),
        name=spec.name,
        family=spec.options.get("family"),
        citation=spec.options.get("citation"),
        notes=[*spec.options.get("notes", ()), *(() if spec.curated else dataset.notes)],
        from_file=not spec.curated,
    )


def resolve_files(spec: DatasetSpec) -> dict[str, Path]:
    """Return the local path for each key of `spec.files`, downloading files as necessary."""
    for key, file in spec.files.items():
        if isinstance(file, Path) and not file.is_file():
            message = f"'{key}' names {file}, which does not exist."
            hint = "Relative paths start at the catalog's directory."
            raise InputError(message, source=spec.location, parameter=key, value=file, hint=hint)
    paths = retrieve_files(spec.remotes)
    return {key: f if isinstance(f, Path) else paths[f] for key, f in spec.files.items()}


def _load_stored(spec: DatasetSpec) -> Dataset:
    if not spec.curated:
        message = "'stored' is reserved for data that a plugin ships."
        raise InputError(message, source=spec.location, parameter="stored", hint="Use 'file'.")
    path = resolve_files(spec)["stored"]
    try:
        dataset = store.read_dataset(path)
    except (OSError, ValueError, EOFError, zlib.error) as error:
        hint = "Reinstall its package."
        raise InputError("The file is corrupt.", source=path, hint=hint) from error
    return replace(dataset, positive=spec.options.get("positive"))


def _assign_groups(samples: Sequence[str], replicates: Sequence[Sequence[str]]) -> list[str]:
    """Name each sample's group after its first member."""
    known, groups = set(samples), {name: names[0] for names in replicates for name in names}
    for name, count in Counter(name for names in replicates for name in names).items():
        if count > 1 or name not in known:
            problem = "occurs more than once" if count > 1 else "is not a sample"
            message = f"In 'replicates', {name!r} {problem}."
            raise InputError(message, parameter="replicates", value=name)
    return [groups.get(name, name) for name in samples]


def _filter_samples(dataset: Dataset, column: str, values: Sequence[str]) -> Dataset:
    if (cells := dataset.annotations.get(column)) is None:
        message = f"In 'where', there is no annotation column {column!r}."
        hint = suggest_name(column, dataset.annotations)
        raise InputError(message, parameter="where", value=column, hint=hint)
    if absent := [value for value in values or [""] if value not in cells]:
        message = f"In 'where', no sample's {column!r} is {absent[0]!r}."
        hint = suggest_name(absent[0], sorted(filter(None, set(cells))))
        raise InputError(message, parameter="where", value=absent[0], hint=hint)
    dataset = take_samples(dataset, np.flatnonzero([cell in values for cell in cells]))
    check_classes(dataset, "Check 'where'.")
    return dataset


def _check_metadata(dataset: Dataset, metadata: Metadata) -> None:
    sizes = np.bincount(dataset.y, minlength=len(dataset.classes)).tolist()
    for key, expected, actual in (
        ("shape", metadata.shape, dataset.X.shape),
        ("class_sizes", metadata.classes and metadata.classes.values(), sizes),
    ):
        if expected and list(expected) != list(actual):
            message = f"'{key}' is {list(expected)}, but the data has {list(actual)}."
            raise InputError(message, parameter=key, value=list(expected))


def _create_reading(options: Mapping[str, Any]) -> Reading:
    """Collect the reading keys, with the classes named as in the file."""
    originals = {new: old for old, new in options.get("class_names", {}).items()}
    values: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value
        for key, value in options.items()
        if key in READING_KEYS
    }
    values["classes"] = tuple(originals.get(name, name) for name in values.get("classes", ()))
    values["positive"] = originals.get(options.get("positive"), options.get("positive"))
    return Reading(**values)


def _rename_classes(dataset: Dataset, names: Mapping[str, str]) -> Dataset:
    classes = [names.get(name, name) for name in dataset.classes]
    if len(set(classes)) < len(classes) or names.keys().isdisjoint(dataset.classes):
        message = f"'class_names' must give distinct names to the classes {list(dataset.classes)}."
        raise InputError(message, parameter="class_names", value=names)
    positive = dataset.positive and names.get(dataset.positive, dataset.positive)
    return replace(dataset, classes=classes, positive=positive)


def _parse_files(spec: DatasetSpec, registry: Registry) -> Dataset:
    from mbench.datasets.catalog.layout import read_curated_file
    from mbench.datasets.loader import load_file

    read = read_curated_file if spec.curated else load_file
    files = resolve_files(spec)
    with tempfile.TemporaryDirectory(prefix="mbench-") as directory:
        if "member" in spec.options:
            files["file"] = _extract_member(files["file"], spec.options["member"], Path(directory))
        if "header" in files:
            for key in files.keys() & {"file", "test"}:
                files[key] = _copy_with_header(files[key], files["header"], Path(directory) / key)
        options = {**spec.options, **{key: str(path) for key, path in files.items()}}
        try:
            dataset = read(files["file"], _create_reading(options), registry, spec.name)
            if names := options.get("class_names"):
                dataset = _rename_classes(dataset, names)
        except InputError as error:
            error.source = f"{spec.location}: {error.source}" if error.source else spec.location
            if error.parameter in READING_KEYS:
                example = '["..."]' if READING_KEYS[error.parameter] == STRING_LIST else '"..."'
                hint = f"In a catalog, write: {error.parameter} = {example}"
                error.hint = f"{error.hint}\n{hint}" if error.hint else hint
            raise
    if "missing" in spec.options:
        is_missing = np.equal(dataset.X, spec.options["missing"])
        is_missing[:, list(dataset.categories)] = False
        dataset = replace(dataset, X=np.where(is_missing, np.nan, dataset.X))
    if "gene_names" in files:
        genes = _read_gene_names(files["gene_names"], spec, len(dataset.genes))
        dataset = replace(dataset, genes=genes)
    return dataset


def _extract_member(path: Path, member: str, directory: Path) -> Path:
    from mbench.io.limits import check_size

    try:
        with zipfile.ZipFile(path) as archive:
            if member not in (members := archive.namelist()):
                raise InputError("No such member.", hint=suggest_name(member, members))
            check_size(0, 0, extra_bytes=archive.getinfo(member).file_size)
            return Path(archive.extract(member, directory))
    except (InputError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError) as error:
        message = f"Cannot extract '{member}': {error}"
        raise InputError(message, source=path, parameter="member", value=member) from error


def _copy_with_header(path: Path, header: Path, directory: Path) -> Path:
    """Copy a data file and its header into `directory` under one stem, as readers expect."""
    directory.mkdir()
    copy = Path(shutil.copyfile(path, directory / path.name))
    shutil.copyfile(header, copy.with_suffix(header.suffix))
    return copy


def _read_gene_names(path: Path, spec: DatasetSpec, gene_count: int) -> list[str]:
    pattern = spec.options.get("gene_pattern", r"(\S.*?)\s*$")
    try:
        names = re.findall(pattern, path.read_text(encoding="utf-8-sig"), re.MULTILINE)
    except UnicodeDecodeError as error:
        raise InputError("The file is not UTF-8 text. Save it as UTF-8.", source=path) from error
    if len(names) != gene_count:
        message = f"Found {len(names):,} gene names, but {spec.name} has {gene_count:,} genes."
        hint = "Write one name per line, or set 'gene_pattern'."
        raise InputError(message, source=path, parameter="gene_names", value=len(names), hint=hint)
    return names
