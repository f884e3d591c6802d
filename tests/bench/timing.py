"""Times whole processes, and prints Markdown tables."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

MBENCH = str(Path(sys.executable).with_name("mbench"))


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str


def time_command(command, stdin="", env=None):
    with tempfile.TemporaryFile("w+") as input_file, tempfile.TemporaryFile("w+") as out:
        input_file.write(stdin)
        input_file.seek(0)
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=input_file,
            stdout=out,
            stderr=subprocess.PIPE,
            env=os.environ | (env or {}),
        )
        errors = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if status:
            sys.exit(f"{command} failed:\n{errors}")
        out.seek(0)
        return Cost(
            seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), out.read()
        )


def time_median(command, runs=5, **options):
    """Seconds, after a run that compiles kernels and fills the disk cache."""
    time_command(command, **options)
    return statistics.median(time_command(command, **options).seconds for _ in range(runs))


def print_header(*columns):
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells):
    shown = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(shown), "|", flush=True)


def select_cases(cases):
    """The cases named on the command line, or all."""
    if unknown := set(sys.argv[1:]) - set(cases):
        sys.exit(f"Unknown: {', '.join(unknown)}. Choose from: {', '.join(cases)}.")
    return {name: cases[name] for name in sys.argv[1:] or cases}
