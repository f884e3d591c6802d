"""The number of threads that BLAS and OpenMP use."""

import functools
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import ThreadpoolController


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Use one thread. This fixes the order of summation, and avoids spin-waits on a busy core."""
    with _find_thread_pools(len(sys.modules)).limit(limits=1):
        yield


@functools.lru_cache(maxsize=1)
def _find_thread_pools(module_count: int) -> ThreadpoolController:
    """Search the loaded libraries, which takes as long as a small study. Imports load new ones."""
    return ThreadpoolController()
