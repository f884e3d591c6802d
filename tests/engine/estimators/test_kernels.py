"""The kernel cache, exercised in new processes."""

import os
import subprocess
import sys

import cloudpickle
import pytest

import mbench
from mbench.estimators import inner_compiler

CALLER = """
import mbench
from callee import inner

@mbench.kernel
def outer(x):
    return inner(x, 1) + inner(x, 2)
"""
CALLEE = """
import mbench

@mbench.kernel(inner=True)
def inner(x, y):
    return x * y * {}
"""
SCRIPT = """
import logging, sys
logging.basicConfig(stream=sys.stdout, format="%(message)s")
logging.getLogger("mbench").setLevel(logging.INFO)
from caller import outer
print(outer(2))
"""
# The index file fits within this limit, and the machine code does not.
LIMIT_FILE_SIZE = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"


def run_kernel(directory, setup=""):
    """Return the result, and whether the kernel was compiled."""
    command = [sys.executable, "-Bc", setup + SCRIPT]
    env = os.environ | {"NUMBA_CACHE_DIR": str(directory / "cache")}
    output = subprocess.check_output(command, cwd=directory, env=env, text=True)
    return int(output.split()[-1]), output.startswith("Compiling kernels")


@pytest.fixture
def directory(tmp_path):
    """A directory with a kernel that is already cached."""
    (tmp_path / "caller.py").write_text(CALLER)
    (tmp_path / "callee.py").write_text(CALLEE.format(1))
    assert run_kernel(tmp_path) == (6, True)
    return tmp_path


def test_editing_a_callee_recompiles_and_deletes_stale_files(directory):
    assert run_kernel(directory) == (6, False)
    (directory / "callee.py").write_text(CALLEE.format(10))
    assert run_kernel(directory) == (60, True)
    assert sorted(path.suffix for path in directory.rglob("*.nb?")) == [".nbc", ".nbi"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a file size limit")
def test_failed_cache_write_leaves_no_stale_code(directory):
    (directory / "callee.py").write_text(CALLEE.format(10))
    assert run_kernel(directory, LIMIT_FILE_SIZE) == (60, True)
    assert run_kernel(directory) == (60, True)


def test_empty_or_truncated_cache_file_is_replaced(directory):
    for pattern, fraction in ("*.nbi", 0), ("*.nbc", 0.5):
        [path] = directory.rglob(pattern)
        os.truncate(path, int(path.stat().st_size * fraction))
        assert run_kernel(directory) == (6, True)
    assert run_kernel(directory) == (6, False)


def test_unreadable_and_undeletable_cache_file_is_bypassed(directory):
    [path] = directory.rglob("*.nbi")
    path.unlink()
    path.mkdir()
    assert run_kernel(directory) == (6, True)


def test_untested_numba_release_uses_no_internals(monkeypatch):
    monkeypatch.setattr(inner_compiler, "TESTED_RELEASES", ())
    monkeypatch.delattr(inner_compiler, "_create_compiler_class")
    assert mbench.kernel(inner=True)(lambda x: x + 1)(1) == 2


@mbench.kernel
def add_one(x):
    return x + 1


@mbench.kernel
def add_two(x):
    return add_one(add_one(x=x))


def test_cached_kernel_is_callable_from_another_kernel():
    assert (add_one(1), add_two(1)) == (2, 3)
    assert cloudpickle.loads(cloudpickle.dumps(add_two))(1.5) == 3.5
