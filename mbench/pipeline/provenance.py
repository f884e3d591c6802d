"""Versions and fingerprints of the code that produced a result."""

import functools
import hashlib
import importlib.metadata
import inspect
import platform
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any

from mbench.registry.plugin_files import SOURCE_ATTRIBUTE

DISTRIBUTION = "microarray-bench"
LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba")
EXCLUDED_MODULES = sys.stdlib_module_names - {"__main__"} | {"mbench"}
LIBRARY_DIRECTORIES = {"site-packages", "dist-packages"}
LOCATION_ATTRIBUTES = ("__module__", "__firstlineno__")


@functools.cache
def _read_version(distribution: str) -> str:
    return importlib.metadata.version(distribution)


def get_versions() -> dict[str, str]:
    return {
        "mbench": _read_version(DISTRIBUTION),
        "Python": platform.python_version(),
        **{name: _read_version(name) for name in LIBRARIES},
    }


def compute_fingerprint(objects: Iterable[Any], version: str = "") -> str:
    """Return `version` and a digest of the code of some classes and functions.

    The source counts as well as the version, since authors edit a method without releasing it.
    So does the author's other code that it uses, but not the libraries that it calls.
    """
    digest, seen = hashlib.sha256(), set[int]()
    for item in objects:
        for chunk in _iter_code(item, seen, is_called=False):
            digest.update(chunk)
    return f"{version} {digest.hexdigest()[:12]}".strip()


def digest_modules(objects: Iterable[Any]) -> dict[str, str]:
    """Return a digest of each module that a worker has to import for these objects.

    A script's and a plugin file's own code is sent to workers, but not the modules that it uses.
    """
    pending, seen, digests = list(objects), set[str](), {}
    while pending:
        top = _get_top_module(pending.pop())
        if top not in seen and top not in EXCLUDED_MODULES and top in sys.modules:
            seen.add(top)
            module = sys.modules[top]
            is_importable = top != "__main__" and getattr(module, "__file__", None)
            if is_importable and not hasattr(module, SOURCE_ATTRIBUTE):
                digests[top] = digest_module(top)
            if is_importable and not hasattr(module, "__path__"):
                pending += vars(module).values()
    return digests


def digest_module(name: str) -> str:
    """Return a digest of a top-level module's or package's own source, or of its version."""
    module = importlib.import_module(name)
    is_installed = bool(LIBRARY_DIRECTORIES & set(Path(module.__file__ or "").parts))
    return hashlib.sha256(b"".join(_iter_own_source(module, is_installed))).hexdigest()


def _get_top_module(item: Any) -> str:
    name = item.__name__ if inspect.ismodule(item) else getattr(item, "__module__", None)
    return (name if isinstance(name, str) else "builtins").partition(".")[0]


def _iter_code(item: Any, seen: set[int], is_called: bool = True) -> Iterator[bytes]:
    if _is_constant(item):
        yield repr(item).encode()
        return
    top = _get_top_module(item)
    module = sys.modules.get(top)
    file = getattr(module, "__file__", None)
    in_script = top == "__main__" or not file
    unit = item if in_script else module
    if top in EXCLUDED_MODULES or id(unit) in seen:
        return
    installed = bool(LIBRARY_DIRECTORIES & set(Path(file or "").parts))
    if in_script or not (installed and is_called):
        seen.add(id(unit))
        yield from (
            _iter_bytecode(item, seen) if in_script else _iter_source(module, installed, seen)
        )


def _is_constant(item: Any) -> bool:
    if isinstance(item, tuple):
        return all(map(_is_constant, item))
    return isinstance(item, int | float | str)


def _iter_source(module: Any, installed: bool, seen: set[int]) -> Iterator[bytes]:
    yield from _iter_own_source(module, installed)
    is_library = hasattr(module, "__path__") or (installed and hasattr(module, "__version__"))
    for used in () if is_library else list(vars(module).values()):
        if inspect.ismodule(used) or callable(used):
            yield from _iter_code(used, seen)


def _iter_own_source(module: Any, installed: bool) -> Iterator[bytes]:
    if installed and hasattr(module, "__version__"):
        yield str(module.__version__).encode()
        return
    file = Path(module.__file__)
    for path in sorted(file.parent.rglob("*.py")) if hasattr(module, "__path__") else [file]:
        if path.is_file():
            yield path.read_bytes().replace(b"\r\n", b"\n")


def _iter_bytecode(item: Any, seen: set[int]) -> Iterator[bytes]:
    """Yield the bytecode of an object in a script or a notebook, whose source file is volatile."""
    used: list[Any] = []
    if inspect.isclass(item):
        members = [member for name, member in vars(item).items() if name not in LOCATION_ATTRIBUTES]
        used = [member.fget if isinstance(member, property) else member for member in members]
    elif inspect.isfunction(item):
        for code in _iter_nested_code(item.__code__):
            yield code.co_code + repr(code.co_names).encode()
            used += [*code.co_consts, *map(item.__globals__.get, code.co_names)]
        used += [*(item.__defaults__ or ()), *inspect.getclosurevars(item).nonlocals.values()]
    elif hasattr(item, "__wrapped__"):  # a static, a class or a cached function
        used = [item.__wrapped__]
    for each in used:
        yield from _iter_code(each, seen)


def _iter_nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _iter_nested_code(constant)
