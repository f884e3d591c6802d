"""Compile functions with Numba, and cache the machine code on disk."""

import contextlib
import functools
import hashlib
import inspect
import logging
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, overload

import numba
from numba.core import event

from mbench.estimators.inner_compiler import compile_inner

NUMBA_OPTIONS = {"nogil": True, "error_model": "numpy"}
DIGEST_PREFIX = ".source_"


@overload
def kernel[F: Callable[..., Any]](function: F, /) -> F: ...
@overload
def kernel[F: Callable[..., Any]](
    *, inner: bool = False, allocates: bool = True, **options: Any
) -> Callable[[F], F]: ...
def kernel(
    function: Any = None, /, *, inner: bool = False, allocates: bool = True, **options: Any
) -> Any:
    """Compile a function on first use, to run without the GIL, and cache the result on disk.

    Division by zero gives infinity or NaN, as in NumPy. An edit to any source file in the
    function's directory recompiles it, so keep its callees and constants there.

    Parameters
    ----------
    function : callable, optional
        The function to compile. Omit it to pass options, as in `@kernel(inner=True)`.
    inner : bool, default=False
        Whether only other kernels call it. It then compiles faster, and is cached with them.
    allocates : bool, default=True
        Whether it creates or returns an array. `False` disables reference counting.
    **options
        Passed to `numba.njit`, such as `fastmath` or `inline`.

    Returns
    -------
    callable
        The compiled function, or a decorator if `function` is omitted.
    """
    if function is None:
        return functools.partial(kernel, inner=inner, allocates=allocates, **options)
    if numba.config.DISABLE_JIT:
        return function
    # `numba.extending.register_jitable` documents `_nrt`.
    options = NUMBA_OPTIONS | {"_nrt": allocates} | options
    return compile_inner(function, options) if inner else _CachedKernel(function, options)


class _CachedKernel:
    """Wraps a cached dispatcher, so that an unusable cache costs only a recompilation."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        # Numba names cache files after the function, and itself checks only the function's file.
        suffix = DIGEST_PREFIX + _hash_sources(Path(inspect.getfile(function)).parent)
        function.__qualname__ += suffix
        self.cache_name = function.__name__ + suffix
        self.dispatcher = self.uncached = numba.njit(**options)(function)
        with contextlib.suppress(RuntimeError):  # no writable cache directory
            self.dispatcher = numba.njit(cache=True, **options)(function)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Reading can fail, and then writing. Both precede execution, so a retry is safe.
        for _ in range(3):
            try:
                return self.dispatcher(*args, **kwargs)
            except OSError, EOFError, pickle.UnpicklingError:
                _delete_cache_files(self.dispatcher, lambda name: self.cache_name in name)
        self.dispatcher = self.uncached
        return self.dispatcher(*args, **kwargs)


# Let other kernels call a cached kernel.
numba.extending.typeof_impl.register(_CachedKernel, lambda self, _: numba.typeof(self.uncached))


@functools.cache
def _hash_sources(directory: Path) -> str:
    paths = [Path(__file__), Path(inspect.getfile(compile_inner)), *sorted(directory.glob("*.py"))]
    sources = b"".join(path.read_bytes() for path in paths if path.is_file())
    return hashlib.sha256(numba.__version__.encode() + sources).hexdigest()[:16]


def _delete_cache_files(dispatcher: Any, matches: Callable[[str], bool]) -> None:
    if directory := dispatcher.stats.cache_path:
        for path in Path(directory).glob(f"*{DIGEST_PREFIX}*.nb[ic]"):
            if matches(path.name):
                with contextlib.suppress(OSError):
                    path.unlink()


class _CacheMissListener(event.Listener):
    """Logs the first compilation of a kernel, and deletes the cache files of older sources."""

    has_logged = False

    def on_start(self, compilation: Any) -> None:
        dispatcher = compilation.data["dispatcher"]
        _, is_kernel, digest = dispatcher.py_func.__qualname__.rpartition(DIGEST_PREFIX)
        if is_kernel:
            _delete_cache_files(dispatcher, lambda name: digest not in name)
            if not self.has_logged:
                self.has_logged = True
                logging.getLogger("mbench").info(
                    "Compiling kernels for this machine. Only the first run waits for this."
                )

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CacheMissListener())
