"""Downloads and the cache, against a server on the loopback interface."""

import errno
import gzip
import hashlib
import re
import subprocess
import sys
import threading
import time
from collections import defaultdict
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pooch
import pytest

import mbench
from mbench import InputError
from mbench.cli import run
from mbench.core.errors import UnavailableError
from mbench.datasets.catalog import cache as parsed_cache
from mbench.datasets.catalog import transfer
from mbench.datasets.catalog.schema import RemoteFile

HEADER = (
    "@relation r\n@attribute g1 numeric\n@attribute g2 numeric\n@attribute class {b,a}\n@data\n"
)
FILES = {
    "train.arff": f"{HEADER}1,2,a\n3,?,b\n5,6,a\n7,8,b\n".encode(),
    "test.arff": f"{HEADER}9,10,a\n11,12,b\n".encode(),
}
FIRST_GENE = [1, 3, 5, 7, 9, 11]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path.lstrip("/")
        self.server.requests.append(name)
        self.server.respond(self, FILES[name.rpartition("/")[2]])

    def send(self, body, status=200, length=None, headers=()):
        self.send_response(status)
        if length:
            self.send_header("Content-Length", str(length))
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serve the data set `remote` of the default catalog. Replace `respond` to inject a fault."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.respond, server.stopped = [], Handler.send, threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        text = '[datasets.remote]\nfile = "train.arff"\ntest = "test.arff"\npositive = "a"\n'
        for name, body in FILES.items():
            text += f'[files."{name}"]\nurl = "{server.url}/{name}"\nbytes = {len(body)}\n'
            text += f'sha256 = "{hashlib.sha256(body).hexdigest()}"\n'
        (tmp_path / "datasets.toml").write_text(text)
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("MBENCH_DATA", raising=False)
        threading.Thread(target=server.serve_forever, args=[0.005]).start()
        yield server
        server.stopped.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MBENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds of each wait, which advance a simulated clock."""
    waits = []
    monkeypatch.setattr(transfer, "sleep", waits.append)
    monkeypatch.setattr(transfer, "monotonic", lambda: sum(waits))
    monkeypatch.setattr(transfer, "HOSTS", defaultdict(transfer.HostState))
    return waits


def queue_responses(server, *responses):
    """Answer the next requests with `responses`, and the later ones correctly."""
    remaining = iter(responses)
    server.respond = lambda handler, body: next(remaining, Handler.send)(handler, body)


def create_rate_limit(retry_after, status=429):
    return lambda handler, body: handler.send(b"", status, headers=[("Retry-After", retry_after)])


def load_first_gene():
    return mbench.load("remote").X[:, 0].tolist()


def list_files(directory):
    return sorted(path for path in directory.rglob("*") if path.is_file())


def write_files(directory):
    directory.mkdir(parents=True, exist_ok=True)
    for name, body in FILES.items():
        (directory / name).write_bytes(body)


def forbid_parsing(monkeypatch):
    monkeypatch.setattr("mbench.datasets.loader.load_file", None)


def test_a_set_is_downloaded_and_parsed_once(server, capsys, monkeypatch):
    first = mbench.load("remote")
    output = capsys.readouterr()
    assert (output.out, "Downloading train.arff" in output.err) == ("", True)
    forbid_parsing(monkeypatch)
    second = mbench.load("remote")
    assert server.requests == list(FILES)
    assert second.compute_digest() == first.compute_digest()
    assert (second.X[:, 0].tolist(), second.positive) == (FIRST_GENE, "a")
    assert list(second.notes) == list(first.notes)


def test_fetch_prints_file_paths(server, cache, capsys):
    assert run(["fetch", "remote"]) == 0
    paths = [f"  {cache / 'downloads' / name}" for name in FILES]
    assert capsys.readouterr().out.splitlines() == ["remote: 6 samples x 2 genes", *paths]


GZIP = [("Content-Encoding", "gzip")]
PERMANENT_FAULTS = ("404", "SHA-256 is", "more than the expected")
FAULTS = {
    "404": lambda h, body: h.send(b"", 404),
    "500": lambda h, body: h.send(b"", 500),
    "IncompleteRead": lambda h, body: h.send(body[:20], length=len(body)),
    "SHA-256 is": lambda h, body: h.send(body.replace(b"1,2", b"1,3")),
    "received 20 of": lambda h, body: h.send(body[:20]),
    "truncated": lambda h, body: h.send(gzip.compress(body)[:-9], headers=GZIP),
    "more than the expected": lambda h, body: h.send(body * 2),
    "closed connection": lambda h, body: None,
    "timed out": lambda h, body: h.server.stopped.wait(),
}


@pytest.mark.parametrize("reason", FAULTS)
def test_failed_download_leaves_no_file_and_lists_the_urls(
    server, cache, capsys, monkeypatch, reason
):
    if reason == "timed out":
        monkeypatch.setattr(transfer, "STALL_TIMEOUT_SECONDS", 0.1)
    server.respond = FAULTS[reason]
    assert run(["fetch", "remote"]) == 2
    message = capsys.readouterr().err
    assert reason in message
    assert str(cache / "downloads") in message
    assert all(f"{name} from {server.url}/{name}" in message for name in FILES)
    assert list_files(cache) == []
    write_files(cache / "downloads")
    assert load_first_gene() == FIRST_GENE
    attempt_count = 1 if reason in PERMANENT_FAULTS else transfer.MAX_ATTEMPTS
    assert server.requests == ["train.arff"] * attempt_count


def test_transient_faults_are_retried_with_backoff(server, waits):
    queue_responses(server, FAULTS["500"], FAULTS["IncompleteRead"], FAULTS["received 20 of"])
    assert load_first_gene() == FIRST_GENE
    assert waits == [1, 2, 4]


@pytest.mark.parametrize(
    ("retry_after", "status", "expected"),
    [("7", 429, 7), ("7", 403, 7), ("0", 503, 1), ("soon", 429, 1), (None, 429, 100)],
)
def test_retry_after_sets_the_wait(server, waits, retry_after, status, expected):
    retry_after = retry_after or formatdate(time.time() + expected, usegmt=True)
    queue_responses(server, create_rate_limit(retry_after, status))
    assert load_first_gene() == FIRST_GENE
    assert waits == [pytest.approx(expected, rel=0.3)]


def test_long_retry_after_fails_at_once_and_blocks_the_host(server, waits):
    queue_responses(server, create_rate_limit("3600"))
    for _ in range(2):
        with pytest.raises(UnavailableError, match="3,600 seconds"):
            load_first_gene()
    assert (server.requests, waits) == (["train.arff"], [])
    waits.append(3600)
    assert load_first_gene() == FIRST_GENE


def test_unreachable_host_gets_one_attempt_until_it_answers(server, waits):
    server.respond = FAULTS["closed connection"]
    for _ in range(3):
        with pytest.raises(UnavailableError):
            load_first_gene()
    assert (len(server.requests), waits) == (transfer.MAX_ATTEMPTS + 2, [1, 2, 4])
    queue_responses(server, Handler.send, FAULTS["closed connection"])
    assert load_first_gene() == FIRST_GENE


@pytest.mark.parametrize("is_gzip_file", [False, True])
@pytest.mark.parametrize("has_size", [False, True])
def test_content_encoding_gives_the_original_bytes(server, tmp_path, is_gzip_file, has_size):
    content = gzip.compress(HEADER.encode()) if is_gzip_file else HEADER.encode()
    size = len(content) if has_size else None
    remote = RemoteFile("x", f"{server.url}/test.arff", hashlib.sha256(content).hexdigest(), size)
    # The server compresses the file, or only declares the file's own compression.
    for body in [gzip.compress(content), *[content] * is_gzip_file]:
        server.respond = lambda handler, _, body=body: handler.send(body, headers=GZIP)
        transfer.download_file(remote, tmp_path / "x")
        assert (tmp_path / "x").read_bytes() == content


def test_size_limit_applies_after_decoding(server):
    server.respond = lambda handler, body: handler.send(gzip.compress(body * 1000), headers=GZIP)
    with pytest.raises(UnavailableError, match="more than the expected"):
        load_first_gene()


def test_second_url_has_the_same_commit_and_path():
    def list_urls(url, size):
        return transfer.list_urls(RemoteFile("x", url, "", size))

    url = f"https://raw.githubusercontent.com/user/repo/{'a' * 40}/data/x%2By.rda"
    copy = f"https://cdn.jsdelivr.net/gh/user/repo@{'a' * 40}/data/x%2By.rda"
    assert list_urls(url, 20_000_000) == list_urls(url, None) == [url, copy]
    assert list_urls(url, 20_000_001) == [url]
    assert len(list_urls(url.replace("a" * 40, "main"), 1)) == 1


@pytest.mark.parametrize("fault", [FAULTS["404"], FAULTS["SHA-256 is"], create_rate_limit("60")])
def test_second_url_is_tried_before_any_wait(server, monkeypatch, waits, fault):
    # The user name makes the same server count as another host.
    monkeypatch.setattr(transfer, "GITHUB_URL", re.compile(r"http://127\.0\.0\.1:(\d+)/(.+)"))
    monkeypatch.setattr(transfer, "JSDELIVR_URL", "http://copy@127.0.0.1:{}/copy/{}")
    queue_responses(server, fault)
    assert load_first_gene() == FIRST_GENE
    is_blocked = fault not in FAULTS.values()
    assert server.requests == ["train.arff", "copy/train.arff", "copy/" * is_blocked + "test.arff"]
    assert waits == []


def test_fetch_continues_after_a_failure(server, capsys):
    server.respond = FAULTS["404"]
    assert run(["fetch", "remote", "leukemia-38"]) == 2
    output = capsys.readouterr()
    assert output.out.startswith("leukemia-38: 38 samples")
    assert "Could not fetch 1 data set: remote." in output.err


def test_resume_retries_an_unavailable_set(server, tmp_path):
    command = ["compare", "remote", "leukemia-38", "-m", "majority", "-p", "none", "-o", "out"]
    command += ["--protocol", "holdout"]
    server.respond = FAULTS["404"]
    run(command)
    assert set(mbench.open_results("out").scores["dataset"]) == {"leukemia-38"}
    server.respond = Handler.send
    assert run([*command, "--resume"]) == 0
    assert set(mbench.open_results("out").scores["dataset"]) == {"remote", "leukemia-38"}


def test_interrupted_download_leaves_no_file(server, cache, monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr("rich.progress.Progress.advance", interrupt)
    with pytest.raises(KeyboardInterrupt):
        load_first_gene()
    assert list_files(cache) == []


def test_downloads_have_default_permissions(server, cache, tmp_path):
    load_first_gene()
    expected = (tmp_path / "datasets.toml").stat().st_mode
    assert {path.stat().st_mode for path in list_files(cache)} == {expected}


def test_pooch_logs_nothing_and_its_logger_is_restored(server, caplog, monkeypatch):
    monkeypatch.setattr(pooch.get_logger(), "handlers", [caplog.handler])
    load_first_gene()
    pooch.get_logger().info("Another library's message")
    assert caplog.messages == ["Another library's message"]


def test_corrupt_download_is_reported_or_replaced(server, cache):
    write_files(cache / "downloads")
    (cache / "downloads/test.arff").write_text("<html>")
    server.respond = FAULTS["404"]
    with pytest.raises(InputError, match=r"test\.arff \(the cached file is corrupt") as caught:
        load_first_gene()
    assert caught.value.source == "test.arff"
    assert "train.arff" not in caught.value.hint
    server.respond = Handler.send
    assert load_first_gene() == FIRST_GENE
    assert set(server.requests) == {"test.arff"}


def test_mbench_data_is_read_only(server, tmp_path, monkeypatch):
    write_files(mirror := tmp_path / "mirror")
    (mirror / "test.arff").unlink()
    mirror.chmod(0o555)
    mtime = mirror.stat().st_mtime_ns
    monkeypatch.setenv("MBENCH_DATA", "mirror")
    assert load_first_gene() == FIRST_GENE
    assert server.requests == ["test.arff"]
    assert mirror.stat().st_mtime_ns == mtime


def test_wrong_checksum_in_mbench_data_is_an_error(server, tmp_path, monkeypatch):
    (tmp_path / "train.arff").write_text("my own work")
    monkeypatch.setenv("MBENCH_DATA", str(tmp_path))
    with pytest.raises(InputError, match="SHA-256") as caught:
        load_first_gene()
    assert caught.value.source == str(tmp_path / "train.arff")
    assert (tmp_path / "train.arff").read_text() == "my own work"


def test_a_mistyped_mbench_data_is_reported(server, monkeypatch, caplog):
    monkeypatch.setenv("MBENCH_DATA", "~no-such-user/data")
    assert load_first_gene() == FIRST_GENE
    assert "is not a directory" in caplog.text


def test_mbench_data_works_without_a_writable_cache(server, cache, tmp_path, monkeypatch):
    cache.write_text("not a directory")
    with pytest.raises(InputError, match="MBENCH_DATA"):
        load_first_gene()
    write_files(tmp_path / "mirror")
    monkeypatch.setenv("MBENCH_DATA", "mirror")
    assert load_first_gene() == FIRST_GENE


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda content: b"",
        lambda content: content[:3],
        lambda content: content[:-8],
        lambda content: content[:-1] + b"\x01",
        lambda content: content.replace(b"g1", b"g9"),
        lambda content: bytes(len(content)),
    ],
)
def test_corrupt_cache_is_rebuilt(server, cache, monkeypatch, corrupt):
    digest = mbench.load("remote").compute_digest()
    [parsed] = list_files(cache / "parsed")
    parsed.write_bytes(corrupt(parsed.read_bytes()))
    assert mbench.load("remote").compute_digest() == digest
    forbid_parsing(monkeypatch)
    assert mbench.load("remote").compute_digest() == digest
    assert server.requests == list(FILES)


def test_out_of_memory_is_not_reported_as_corruption(server, monkeypatch):
    def fail_mapping(*args, **kwargs):
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    def fail_decompression(content):
        raise MemoryError

    load_first_gene()
    monkeypatch.setattr(
        "mbench.datasets.store.mmap", SimpleNamespace(mmap=fail_mapping, ACCESS_COPY=0)
    )
    monkeypatch.setattr("gzip.decompress", fail_decompression)
    for name in ("remote", "srbct"):
        with pytest.raises(MemoryError):
            mbench.load(name)


def test_editing_metadata_keeps_the_cache(server, tmp_path, monkeypatch):
    load_first_gene()
    catalog = tmp_path / "datasets.toml"
    catalog.write_text(catalog.read_text().replace("positive", 'normalize = "log2"\npositive'))
    forbid_parsing(monkeypatch)
    assert mbench.load("remote").normalization == "log2"


def test_mutating_a_dataset_does_not_change_the_cache(server):
    load_first_gene()
    mbench.load("remote").X[:] = 0
    assert load_first_gene() == FIRST_GENE


def test_changed_options_or_source_invalidate_the_cache(server, cache, tmp_path, monkeypatch):
    load_first_gene()
    [before] = list_files(cache / "parsed")
    monkeypatch.setattr(parsed_cache, "_hash_package", lambda *args: "a newer reader")
    load_first_gene()
    [after] = list_files(cache / "parsed")
    assert after != before
    catalog = tmp_path / "datasets.toml"
    catalog.write_text(catalog.read_text().replace('positive = "a"', 'positive = "b"'))
    assert mbench.load("remote").positive == "b"


def test_cache_key_covers_nested_modules(tmp_path, monkeypatch):
    (module := tmp_path / "inference" / "layout.py").parent.mkdir()
    monkeypatch.setitem(sys.modules, "package", SimpleNamespace(__path__=[tmp_path]))
    digests = set()
    for source in ("x = 1", "x = 2"):
        module.write_text(source)
        digests.add(parsed_cache._hash_package.__wrapped__("package", parsed_cache.ALL_MODULES))
    assert len(digests) == 2


def test_concurrent_processes_share_the_cache(server, cache):
    barrier = threading.Barrier(2, timeout=60)

    def respond(handler, body):
        handler.send(body[:20], length=len(body))
        barrier.wait()
        handler.wfile.write(body[20:])

    server.respond = respond
    command = [sys.executable, "-c", "import mbench; print(mbench.load('remote').compute_digest())"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    digests = [process.communicate()[0].strip() for process in processes]
    assert digests == [mbench.load("remote").compute_digest()] * 2
    assert len(server.requests) == 4
    assert len(list_files(cache)) == len(FILES) + 1
