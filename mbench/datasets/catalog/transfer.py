"""Transfer of one file over HTTP, with retries and a second address."""

import gzip
import hashlib
import logging
import re
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import monotonic, sleep
from typing import IO, Any
from urllib.parse import urlsplit

import requests
import urllib3
from rich import progress
from rich.console import Console

from mbench.core.errors import format_exception
from mbench.datasets.catalog.schema import RemoteFile

STALL_TIMEOUT_SECONDS, CHUNK_BYTES = 30.0, 1 << 16
MAX_ATTEMPTS, BACKOFF_SECONDS, MAX_WAIT_SECONDS = 4, 1.0, 300.0
RETRIED_STATUSES = frozenset({408, 425, 429, 500, 502, 503, 504})
GITHUB_URL = re.compile(r"https://raw\.githubusercontent\.com/([^/]+/[^/]+)/([0-9a-f]{40})/(.+)")
JSDELIVR_URL, JSDELIVR_MAX_BYTES = "https://cdn.jsdelivr.net/gh/{}@{}/{}", 20_000_000


class TransferError(ValueError):
    """A failed transfer. `retry_after` is in seconds, or None if a retry cannot succeed."""

    def __init__(self, reason: str, retry_after: float | None = 0.0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


@dataclass
class HostState:
    """What earlier transfers showed, so that a suite does not repeat the waits for every file."""

    blocked_until: float = 0.0
    is_down: bool = False


HOSTS: defaultdict[str, HostState] = defaultdict(HostState)


def list_urls(remote: RemoteFile) -> list[str]:
    """Return the file's URL and, for a file of a GitHub commit, that of jsDelivr's copy."""
    match = GITHUB_URL.fullmatch(remote.url)
    if not match or (remote.size or 0) > JSDELIVR_MAX_BYTES:
        return [remote.url]
    return [remote.url, JSDELIVR_URL.format(*match.groups())]


def download_file(remote: RemoteFile, path: Path) -> None:
    """Write the verified file to `path`, or raise `TransferError` with each host's reason."""
    hosts = {url: HOSTS[urlsplit(url).netloc] for url in list_urls(remote)}
    due_times = {url: host.blocked_until for url, host in hosts.items()}
    attempts, reasons = dict.fromkeys(hosts, 0), dict[str, str]()
    while due_times:
        now = monotonic()
        delays = {url: max(0.0, due_time - now) for url, due_time in due_times.items()}
        url = min(delays, key=delays.__getitem__)
        del due_times[url]
        host, host_name = hosts[url], urlsplit(url).hostname or url
        if delays[url] > MAX_WAIT_SECONDS:
            reasons[host_name] = f"it accepts no request for {delays[url]:,.0f} seconds"
            continue
        if delays[url] > 0:
            message = "Trying %s again for %s in %.0f s."
            logging.getLogger("mbench").warning(message, host_name, remote.name, delays[url])
            sleep(delays[url])
        attempts[url] += 1
        try:
            _transfer_file(url, remote, path)
        except TransferError as error:
            reasons[host_name] = str(error)
            if error.retry_after is not None:
                host.blocked_until = monotonic() + error.retry_after
                if attempts[url] < MAX_ATTEMPTS and (error.retry_after or not host.is_down):
                    backoff = BACKOFF_SECONDS * 2 ** (attempts[url] - 1)
                    due_times[url] = monotonic() + max(error.retry_after, backoff)
                else:
                    host.is_down = _is_connection_error(error)
        else:
            host.is_down = False
            return
    raise TransferError("; ".join(f"{host}: {reason}" for host, reason in reasons.items()))


def _is_connection_error(error: TransferError) -> bool:
    return isinstance(error.__cause__, requests.ConnectionError | requests.Timeout)


def _transfer_file(url: str, remote: RemoteFile, path: Path) -> None:
    with tempfile.TemporaryFile(dir=path.parent) as body:
        try:
            is_encoded = _receive_body(url, remote, body)
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            raise TransferError(_format_root_cause(error)) from error
        # A server may declare the compression of a .gz or .rda file itself as Content-Encoding.
        body.seek(0)
        is_encoded = is_encoded and _hash_file(body) != remote.sha256
        body.seek(0)
        source = gzip.GzipFile(fileobj=body, mode="rb") if is_encoded else body
        with path.open("w+b") as file:
            try:
                _write_chunks(iter(partial(source.read, CHUNK_BYTES), b""), file, remote.size)
            except (EOFError, gzip.BadGzipFile, zlib.error) as error:
                raise TransferError("the compressed response is truncated or corrupt") from error
            if remote.size is not None and file.tell() < remote.size:
                raise TransferError(f"received {file.tell():,} of {remote.size:,} bytes")
            file.seek(0)
            if (sha256 := _hash_file(file)) != remote.sha256:
                # If the size is unknown, the transfer may have been cut.
                reason = f"the file's SHA-256 is {sha256}; expected {remote.sha256}"
                raise TransferError(reason, None if remote.size else 0.0)


def _receive_body(url: str, remote: RemoteFile, body: IO[bytes]) -> bool:
    """Write the response's undecoded body, and return whether it has a Content-Encoding."""
    label = progress.TextColumn("Downloading {task.description}", markup=False)
    columns = (progress.BarColumn(), progress.DownloadColumn(), progress.TimeRemainingColumn())
    bar = progress.Progress(label, *columns, console=Console(stderr=True), redirect_stdout=False)
    headers = {"Accept-Encoding": "gzip"}
    with requests.get(url, headers=headers, stream=True, timeout=STALL_TIMEOUT_SECONDS) as response:
        _check_status(response)
        is_encoded = "gzip" in response.headers.get("Content-Encoding", "").lower()
        # gzip enlarges incompressible data slightly.
        limit = remote.size and remote.size + is_encoded * (remote.size // 100 + 1024)
        task = bar.add_task(remote.name, total=response.raw.length_remaining or remote.size)
        with bar:
            for chunk in response.raw.stream(CHUNK_BYTES, decode_content=False):
                _write_chunks([chunk], body, limit)
                bar.advance(task, len(chunk))
            bar.update(task, total=body.tell())
    return is_encoded


def _check_status(response: requests.Response) -> None:
    if response.ok:
        return
    reason = f"HTTP {response.status_code} {response.reason}".strip()
    try:
        delay = urllib3.Retry().parse_retry_after(response.headers["Retry-After"])
    except KeyError, ValueError, urllib3.exceptions.InvalidHeader:
        raise TransferError(
            reason, 0.0 if response.status_code in RETRIED_STATUSES else None
        ) from None
    raise TransferError(reason, delay)  # GitHub also signals a rate limit with status 403.


def _write_chunks(chunks: Iterable[bytes], file: IO[bytes], max_bytes: int | None) -> None:
    for chunk in chunks:
        file.write(chunk)
        if max_bytes is not None and file.tell() > max_bytes:
            raise TransferError(f"received more than the expected {max_bytes:,} bytes", None)


def _hash_file(file: Any) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()


def _format_root_cause(error: BaseException) -> str:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return format_exception(error).rstrip(".")
