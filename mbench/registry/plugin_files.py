"""Imports `--plugin` files, also in workers that cannot read them."""

import importlib.util
import inspect
import io
import operator
import sys
import threading
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

SOURCE_ATTRIBUTE = "__mbench_source__"
"""The attribute that holds the source code of a plugin file's module."""
_import_lock = threading.RLock()


def import_file(file: Path) -> ModuleType:
    """Execute `file` as a new module, named after the file unless another module has that name."""
    spec = importlib.util.find_spec(file.stem) if file.stem.isidentifier() else None
    is_available = file.stem.isidentifier() and (spec is None or spec.origin == str(file))
    name = file.stem if is_available else f"mbench_file_{file.stem.replace('.', '_')}"
    return _execute_module(name, str(file), file.read_bytes())


def serialize_for_worker(item: object) -> bytes:
    """Pickle `item`, with the source code of each plugin file that it refers to."""
    with io.BytesIO() as buffer:
        _Pickler(buffer).dump(item)
        return buffer.getvalue()


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, item: Any) -> Any:
        if inspect.ismodule(item) and hasattr(item, SOURCE_ATTRIBUTE):
            return _restore_module, (item.__name__, item.__file__, getattr(item, SOURCE_ATTRIBUTE))
        if callable(item) and isinstance(name := getattr(item, "__qualname__", None), str):
            module = sys.modules.get(getattr(item, "__module__", None) or "")
            if hasattr(module, SOURCE_ATTRIBUTE) and vars(module).get(name) is item:
                return operator.attrgetter(name), (module,)
        return super().reducer_override(item)


def _restore_module(name: str, file: str, source: bytes) -> ModuleType:
    with _import_lock:
        is_loaded = getattr(sys.modules.get(name), SOURCE_ATTRIBUTE, None) == source
        return sys.modules[name] if is_loaded else _execute_module(name, file, source)


def _execute_module(name: str, file: str, source: bytes) -> ModuleType:
    module = ModuleType(name)
    module.__file__, module.__spec__ = file, importlib.util.spec_from_file_location(name, file)
    sys.modules[name] = module
    if (directory := str(Path(file).parent)) not in sys.path:
        sys.path.append(directory)  # Last, so that sibling modules shadow no library.
    # Compiled from source each time: cached bytecode misses an edit made within the same second.
    exec(compile(source, file, "exec"), module.__dict__)
    setattr(module, SOURCE_ATTRIBUTE, source)
    return module
