"""The cache of parsed data sets, keyed by the entry's reading keys and the parser's source."""

import functools
import hashlib
import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mbench.core.dataset import Dataset
from mbench.datasets import store
from mbench.datasets.catalog.download import get_cache_directory
from mbench.datasets.catalog.schema import PARSING_KEYS, DatasetSpec
from mbench.registry.discovery import Registry

ALL_MODULES = ("**/*.py",)
# The modules of mbench that determine a curated data set, which bypasses inference and the audit.
CURATED_MODULES = (
    *("io/*.py", "core/dataset.py", "datasets/store.py"),
    *("datasets/catalog/layout.py", "datasets/catalog/loader.py"),
)


def load_cached(spec: DatasetSpec, registry: Registry, parse: Callable[[], Dataset]) -> Dataset:
    """Read the data set from the cache, or else call `parse` and store its result."""
    options = {key: value for key, value in spec.options.items() if key in PARSING_KEYS}
    key = _hash_json([options, spec.curated, [remote.sha256 for remote in spec.remotes]])
    path = get_cache_directory() / "parsed" / f"{key}-{_hash_parser_source(spec, registry)}"
    with suppress(OSError, ValueError):
        return store.read_dataset(path)
    dataset = parse()
    with suppress(OSError):  # the cache is optional
        store.write_dataset(dataset, path)
        for stale_path in set(path.parent.glob(f"{key}-*")) - {path}:
            stale_path.unlink()
    return dataset


def _hash_parser_source(spec: DatasetSpec, registry: Registry) -> str:
    """Hash the source of mbench and the readers: an install from git keeps its version number."""
    names = [file.name for file in spec.files.values()] + [spec.options.get("member", "")]
    modules = [
        entry.value if isinstance(entry.value, str) else getattr(entry.value, "__module__", "")
        for suffix, entries in registry.entries["readers"].items()
        if any(suffix.lower() in name.lower() for name in names)
        for entry in entries
    ]
    digests = {_hash_package(re.split("[.:]", name)[0], ALL_MODULES) for name in modules}
    digests.add(_hash_package("mbench", CURATED_MODULES if spec.curated else ALL_MODULES))
    return _hash_json(sorted(digests))


@functools.cache
def _hash_package(name: str, patterns: tuple[str, ...]) -> str:
    package = sys.modules.get(name)
    roots = map(Path, getattr(package, "__path__", ()))
    files = [file for root in roots for pattern in patterns for file in root.glob(pattern)]
    if not files and (file := getattr(package, "__file__", None)):
        files = [Path(file)]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files))).hexdigest()


def _hash_json(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]
