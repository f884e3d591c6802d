"""Retrieval of a catalog's remote files."""

import logging
import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import platformdirs

from mbench.core.errors import InputError, UnavailableError
from mbench.datasets.catalog.schema import RemoteFile, expand_home


def get_cache_directory() -> Path:
    return _get_environment_path("MBENCH_CACHE") or platformdirs.user_cache_path("mbench")


def _get_environment_path(variable: str) -> Path | None:
    return expand_home(value).absolute() if (value := os.environ.get(variable)) else None


def retrieve_files(remotes: Iterable[RemoteFile]) -> dict[RemoteFile, Path]:
    """Return a verified copy of each file: from `MBENCH_DATA`, the cache, or else its URL."""
    mirror, downloads = _get_environment_path("MBENCH_DATA"), get_cache_directory() / "downloads"
    if mirror and not mirror.is_dir():
        logging.getLogger("mbench").warning("MBENCH_DATA is not a directory: %s", mirror)
    paths, to_cache = {}, []
    for remote in dict.fromkeys(remotes):
        if not mirror or not (path := mirror / remote.name).is_file():
            path = downloads / remote.name
            to_cache.append(remote)
        elif not _has_checksum(path, remote.sha256):
            message = f"This file does not have the catalog's SHA-256, {remote.sha256}."
            hint = f"Replace it with {remote.url}, or remove it."
            raise InputError(message, source=path, hint=hint)
        paths[remote] = path
    for remote in to_cache:
        try:
            _cache_file(remote, downloads)
        except (OSError, ValueError) as error:
            raise UnavailableError(
                f"Download failed: {error}.",
                source=remote.name,
                hint=f"Try again, or save these files in {downloads} or in MBENCH_DATA:"
                + "".join(_describe_missing_file(file, paths[file]) for file in to_cache),
            ) from error
    return paths


def _describe_missing_file(remote: RemoteFile, path: Path) -> str:
    line = f"\n  {remote.name} from {remote.url}"
    if not path.is_file():
        return line
    return "" if _has_checksum(path, remote.sha256) else f"{line} (the cached file is corrupt)"


def _has_checksum(path: Path, sha256: str) -> bool:
    import pooch

    try:
        return bool(pooch.file_hash(str(path)) == sha256)
    except OSError as error:
        raise InputError(f"Cannot read this file: {error.strerror}.", source=path) from error


def _cache_file(remote: RemoteFile, directory: Path) -> None:
    import pooch

    from mbench.datasets.catalog.transfer import download_file

    def download(_url: str, output_file: str, _pooch: object) -> None:
        # pooch creates the file with mode 0600. Recreate it, so that users can share a cache.
        Path(output_file).unlink()
        Path(output_file).touch()
        download_file(remote, Path(output_file))

    with ExitStack() as stack:
        # The progress bar replaces pooch's log message.
        pooch.get_logger().addFilter(log_filter := lambda record: record.levelno > logging.INFO)
        stack.callback(pooch.get_logger().removeFilter, log_filter)
        pooch.retrieve(remote.url, remote.sha256, remote.name, directory, downloader=download)
