"""A process for code that may hang or crash. It runs one call at a time, to attribute failures.

This module is all that a new worker imports before it can monitor its parent.
"""

import contextlib
import ctypes
import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from mbench.core.errors import format_exception
from mbench.registry.plugin_files import serialize_for_worker

THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA", "NUMEXPR")
ONE_THREAD = {f"{pool}_NUM_THREADS": "1" for pool in THREAD_POOLS} | {
    "VECLIB_MAXIMUM_THREADS": "1",
    "LOKY_MAX_CPU_COUNT": "1",
}
POLL_SECONDS = 0.1
PR_SET_PDEATHSIG = 1


class CallError(Exception):
    """A call returned no result."""


class WorkerTerminatedError(CallError):
    """The worker process ended, and its state is lost."""


class Worker:
    """Calls `function(state, *args)` in another process, where the dict `state` persists.

    It prints to `log_file`, or else to standard error, and works in a temporary directory.
    """

    def __init__(self, log_file: Path | None = None) -> None:
        from loky.backend import get_context

        context = get_context("loky")
        self._pipe, child_pipe = context.Pipe()
        self._directory = tempfile.mkdtemp(prefix="mbench-worker-")
        arguments = (child_pipe, os.getpid(), self._directory, log_file and log_file.absolute())
        self._process = context.Process(target=_serve_requests, args=arguments, env=ONE_THREAD)
        self._process.start()
        self._closing = threading.Lock()
        self._closed = False
        child_pipe.close()

    def call(self, function: Callable[..., Any], *args: Any, timeout: float | None = None) -> Any:
        """Call `function`. The timeout excludes start-up, imports and compilation."""
        try:
            request = serialize_for_worker((function, args))
        except Exception as error:
            raise CallError(f"cannot be sent to a worker: {format_exception(error)}") from error
        try:
            self._pipe.send_bytes(request)
            return self._receive_result(timeout)
        except EOFError, OSError:
            self._process.join(1)
            self.close()
            raise WorkerTerminatedError(
                f"its process died ({_describe_exit(self._process.exitcode)})"
            ) from None

    def _receive_result(self, timeout: float | None) -> Any:
        elapsed, running = 0.0, False
        while True:
            start = time.monotonic()
            ready = self._pipe.poll(POLL_SECONDS)
            elapsed += (time.monotonic() - start) * running
            if ready:
                kind, value = self._pipe.recv()
                if kind == "error":
                    raise CallError(value)
                if kind == "result":
                    return value
                running = value
            elif not self._process.is_alive():  # A child of its own may hold the pipe open.
                raise EOFError
            if running and timeout is not None and elapsed > timeout:
                self.close()
                raise WorkerTerminatedError(f"timed out after {timeout:g} s")

    def close(self) -> None:
        """Kill the process and its descendants. Thread-safe."""
        with self._closing:
            if not self._closed:
                self._closed = True
                _kill_group(self._process.pid)
                if self._process.is_alive():
                    with contextlib.suppress(psutil.Error):
                        psutil.Process(self._process.pid).kill()
                self._process.join(5)
                shutil.rmtree(self._directory, ignore_errors=True)


def _describe_exit(code: int | None) -> str:
    if code is None or code >= 0:
        return f"exit status {code}"
    hint = "; out of memory?" if -code == getattr(signal, "SIGKILL", None) else ""
    return f"signal {-code}, {signal.strsignal(-code)}{hint}"


def _kill_group(leader: int) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def _serve_requests(pipe: Connection, parent: int, directory: str, log_file: Path | None) -> None:
    _exit_with_parent(parent, directory)
    change_directory(directory)
    if log_file:
        with contextlib.suppress(OSError):
            log_file.parent.mkdir(parents=True, exist_ok=True)
            os.dup2(os.open(log_file, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666), 2)
    os.dup2(2, 1)  # Standard output is for results, not for what a method prints.
    sys.stdout = sys.stderr
    _report_compilation(pipe)
    state: dict[str, Any] = {}
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            request = pipe.recv_bytes()
            try:
                function, args = pickle.loads(request)
                del request
                pipe.send(("clock", True))
                pipe.send(("result", function(state, *args)))
            except BaseException as error:
                pipe.send(("error", format_exception(error)))


def change_directory(directory: str) -> None:
    """Move to `directory`, where links keep the relative paths that a method reads valid."""
    sys.path[:] = [str(Path(entry).absolute()) for entry in sys.path]
    with contextlib.suppress(OSError):
        for path in Path.cwd().iterdir():
            Path(directory, path.name).symlink_to(path)
    os.chdir(directory)


def _exit_with_parent(parent: int, directory: str) -> None:
    """Leave Ctrl-C to the parent, and exit when it does, even after SIGKILL."""
    if sys.platform != "win32":
        os.setsid()
        _start_group_watchdog(directory)
    if sys.platform == "linux":  # Works even while a hung method holds the interpreter's lock.
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)

    def watch_parent() -> None:
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(5 * POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=watch_parent, daemon=True).start()


def _start_group_watchdog(directory: str) -> None:
    """Fork a process that kills this process group when the worker exits, for any reason."""
    if sys.platform != "win32":
        read_end, _write_end = os.pipe()
        if not os.fork():
            os.dup2(read_end, 0)
            os.closerange(1, os.sysconf("SC_OPEN_MAX"))
            os.read(0, 1)
            shutil.rmtree(directory, ignore_errors=True)
            _kill_group(0)
            os._exit(1)


def _report_compilation(pipe: Connection) -> None:
    """Pause the timeout while Numba compiles, or a short one would never let it finish."""
    from numba.core import event

    class CompilationListener(event.Listener):
        depth = 0

        def on_start(self, _: Any) -> None:
            self.depth += 1
            if self.depth == 1:
                pipe.send(("clock", False))

        def on_end(self, _: Any) -> None:
            self.depth -= 1
            if self.depth == 0:
                pipe.send(("clock", True))

    event.register("numba:compiler_lock", CompilationListener())
