"""The output directory of a run: its lock, its manifest, and safe replacement of its files."""

import contextlib
import errno
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import tomli_w

from mbench.config.study import OPTIONS, Study
from mbench.core.errors import InputError, format_option
from mbench.core.files import TEMPORARY_SUFFIX, write_atomically
from mbench.core.records import Fit
from mbench.evaluation.run_record import RunRecord
from mbench.storage import journal

LOCK, MANIFEST, STUDY, FIGURES = ".mbench.lock", "run.json", "study.toml", "figures"
REPORTS = (
    "leaderboard.md",
    "scores.csv",
    "predictions.csv",
    "genes.csv",
    "questions.csv",
    "report.html",
)
EXTRA_FILE = re.compile(rf"{FIGURES}/[^/\\]+\.\w+|[\w-]+\.md")
"""The other names that a manifest may list, and that the next run therefore removes."""
IGNORED_FILE = re.compile(rf"{LOCK}|.*{TEMPORARY_SUFFIX}|\.DS_Store|\._.*|Thumbs\.db|desktop\.ini")
"""What mbench and file managers leave in a directory that is otherwise empty."""
WORKER_LOG = "mbench-workers.log"
ANOTHER_DIRECTORY = "Choose another directory."


def read_run(path: Path) -> RunRecord:
    if "format" in (manifest := _read_manifest(path)):
        journal.check_format(manifest["format"], path / MANIFEST)
    return journal.read_journal(path)


@contextlib.contextmanager
def lock_output_directory(path: Path, *, allow_files: bool) -> Iterator[OutputDirectory]:
    """Lock the directory for one run. Without `allow_files`, it must be new or empty."""
    from filelock import Timeout

    created = [parent for parent in (path, *path.parents) if not parent.exists()]
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock = _acquire_lock(path / LOCK)
    except Timeout:
        raise _create_error(path, "in use by another run.", "Wait, or choose another.") from None
    except OSError as error:
        raise _create_error(path, f"cannot be the output directory: {error.strerror}.") from error
    directory = OutputDirectory(path)
    try:
        if not allow_files and not directory.is_empty:
            resume = f"{format_option('resume', True)} to continue its run, " * directory.has_run
            force = f"{format_option('force', True)} to overwrite mbench's files in it"
            hint = f"Pass {resume}{force}, or choose another."
            raise InputError(
                "the directory is not empty.", source=path, parameter="force", hint=hint
            )
        yield directory
    finally:
        with contextlib.suppress(OSError):
            (path / LOCK).unlink()
        lock.release()
        with contextlib.suppress(OSError):
            for unused in created:
                unused.rmdir()


def _acquire_lock(path: Path) -> Any:
    """Lock with `flock`, or where the file system lacks it, by the file's existence."""
    from filelock import FileLock, SoftFileLock

    lock = FileLock(path, blocking=False)
    try:
        lock.acquire()
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.EINVAL):
            raise
        with contextlib.suppress(FileNotFoundError):
            if not path.stat().st_size:  # Left by the attempt above. A held lock names its owner.
                path.unlink()
        return SoftFileLock(path, blocking=False).acquire().lock
    return lock


class OutputDirectory:
    """A locked directory. The journal is the run; every other file is derived from it."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def is_empty(self) -> bool:
        return all(IGNORED_FILE.fullmatch(file.name) for file in self.path.iterdir())

    @property
    def has_run(self) -> bool:
        return (self.path / journal.FILE_NAME).exists()

    def protect_inputs(self, study: Study, study_file: str | Path | None) -> None:
        """Refuse to overwrite a file that the run reads."""
        options, inputs = study.to_options(), [] if self.has_run else [study_file]
        for key in (key for key, option in OPTIONS.items() if option.is_path):
            value = options.get(key.replace("_", "-"))
            inputs += value if isinstance(value, list) else [value]
        names = (*REPORTS, STUDY, MANIFEST, journal.FILE_NAME)
        outputs = {(self.path / name).resolve() for name in names}
        for file in inputs:
            if file and Path(file).resolve() in outputs:
                raise _create_error(
                    file, "the output would overwrite this input.", ANOTHER_DIRECTORY
                )

    def start_run(self, record: RunRecord) -> None:
        """Save `record` as the directory's run, and remove the report of any earlier one."""
        listed = self._list_report_files()
        self._check_unused([*REPORTS, *(() if self._was_used else (STUDY, MANIFEST))], listed)
        self._write_file(journal.FILE_NAME, journal.encode_run(record))
        for file in [
            *(self.path / name for name in listed),
            *self.path.glob(f"*{TEMPORARY_SUFFIX}"),
        ]:
            file.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            (self.path / FIGURES).rmdir()
        self._write_file(STUDY, [tomli_w.dumps(record.study.to_options()).encode()])
        self._write_manifest(record, [])

    @contextlib.contextmanager
    def open_journal(self) -> Iterator[Callable[[Fit], None]]:
        """Yield a function that appends a fit to the journal."""
        with (self.path / journal.FILE_NAME).open("ab") as file:

            def save_fit(fit: Fit) -> None:
                file.write(journal.encode_fit(fit))
                file.flush()

            yield save_fit
            os.fsync(file.fileno())

    def write_report(self, record: RunRecord, files: Mapping[str, bytes]) -> None:
        self._check_unused(files, self._list_report_files())
        self._write_manifest(record, list(files))
        for name, content in files.items():
            self._write_file(name, [content])

    @property
    def _was_used(self) -> bool:
        return self.has_run or {"format", "files"} <= set(_read_manifest(self.path))

    def _list_report_files(self) -> list[str]:
        """List the report's files. Each enters the manifest before it is written."""
        listed = _read_manifest(self.path).get("files", list(REPORTS)) if self._was_used else []
        names = map(str, listed if isinstance(listed, list) else ())
        return [name for name in names if name in REPORTS or EXTRA_FILE.fullmatch(name)]

    def _check_unused(self, names: Iterable[str], listed: list[str]) -> None:
        for name in names:
            if name not in listed and (self.path / name).exists():
                message = "this file is not mbench's, and the output would overwrite it."
                raise _create_error(
                    self.path / name, message, "Move it, or choose another directory."
                )

    def _write_manifest(self, record: RunRecord, files: list[str]) -> None:
        datasets = {
            name: {"sha256": info.digest, "protocol": str(info.protocol), "splits": info.splits}
            for name, info in record.datasets.items()
        }
        code = {
            name: " and ".join(" + ".join(map(str, steps)) for steps in versions)
            for name, versions in record.component_code.items()
        }
        manifest = {"format": journal.FORMAT, "versions": record.versions, "datasets": datasets}
        manifest |= {"code": code, "files": files}
        self._write_file(MANIFEST, [json.dumps(manifest, indent=2).encode(), b"\n"])

    def _write_file(self, name: str, chunks: Iterable[bytes]) -> None:
        with write_atomically(self.path / name) as file:
            file.writelines(chunks)


def _create_error(path: object, message: str, hint: str | None = None) -> InputError:
    return InputError(message, source=path, parameter="output", hint=hint)


def _read_manifest(path: Path) -> dict[str, Any]:
    with contextlib.suppress(OSError, ValueError):
        if isinstance(manifest := json.loads((path / MANIFEST).read_bytes()), dict):
            return manifest
    return {}
