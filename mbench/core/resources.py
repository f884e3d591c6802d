"""The cores and the memory that this process may use, under cgroup and SLURM limits too."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

import psutil

CGROUP_ROOT, CGROUP_MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
CGROUP_LIMITS = (("", "memory.max"), ("memory", "memory.limit_in_bytes"))
"""The directory and the file of the limit, in versions 2 and 1."""


def count_cores() -> int:
    from joblib import cpu_count

    return min(int(cpu_count()), _get_slurm_value("CPUS_PER_TASK") or 1 << 20)


def get_available_memory() -> int:
    """Return the bytes that this process can still allocate."""
    cores = _get_slurm_value("CPUS_ON_NODE") or 1
    megabytes = _get_slurm_value("MEM_PER_NODE") or _get_slurm_value("MEM_PER_CPU") * cores
    limits = filter(None, [megabytes << 20, *_iter_cgroup_limits()])
    used = psutil.Process().memory_info().rss
    return max(0, int(min([psutil.virtual_memory().available, *(n - used for n in limits)])))


def _get_slurm_value(name: str) -> int:
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdecimal() else 0


def _iter_cgroup_limits() -> Iterator[int]:
    """Yield the limit of each of this process's cgroups, and of their ancestors."""
    lines = CGROUP_MEMBERSHIP.read_text().splitlines() if CGROUP_MEMBERSHIP.exists() else []
    for group in {Path(line.split(":", 2)[2].lstrip("/")) for line in lines}:
        for directory in (group, *group.parents):
            for controller, name in CGROUP_LIMITS:
                with contextlib.suppress(OSError, ValueError):  # No limit is "max".
                    yield int((CGROUP_ROOT / controller / directory / name).read_text())
