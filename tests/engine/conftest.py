import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import mbench


@pytest.fixture
def plugin(tmp_path):
    return shutil.copy(Path(__file__).with_name("debugging.py"), tmp_path / "debugging.py")


@pytest.fixture
def compare(plugin):
    """`mbench.compare`, on a small study with the debugging plugin."""

    def run_study(data="tiny", **options):
        small = {"preprocess": "none", "protocol": "cv:folds=3,repeats=2", "figures": ()}
        return mbench.compare(data, **{"plugin": str(plugin), "jobs": 1} | small | options)

    return run_study


class FitLog:
    """The fits of the debug method, in any process."""

    def __init__(self, path):
        self.path, self.block_file = path, Path(f"{path}.block")

    @property
    def fits(self):
        lines = self.path.read_text().splitlines() if self.path.exists() else []
        return [json.loads(line) for line in lines]

    def wait_for_fits(self, count):
        wait_until(lambda: len(self.fits) >= count)

    def wait_for_child(self):
        wait_until(lambda: any("child" in fit for fit in self.fits))

    def wait_until_workers_exit(self):
        def has_exited(pid):
            try:
                return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return True

        wait_until(lambda: all(has_exited(fit["pid"]) for fit in self.fits))


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("DEBUG_LOG", str(tmp_path / "log"))
    return FitLog(tmp_path / "log")


@pytest.fixture
def start_command(plugin):
    """Start the real command on the same small study."""
    started = []

    def run_study(*args, **popen):
        small = ["tiny", "-p", "none", "--protocol", "cv:folds=3,repeats=2", "--no-figures"]
        command = [sys.executable, "-m", "mbench", "compare", *small, "--plugin", plugin, *args]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        started.append(subprocess.Popen(command, text=True, **pipes, **popen))
        return started[-1]

    yield run_study
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()
        process.stderr.close()
