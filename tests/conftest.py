import os
import socket
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session", autouse=True)
def _isolate_cache(tmp_path_factory):
    """Keep out of the user's cache, and let tests change directory without losing the data."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MBENCH_CACHE", str(tmp_path_factory.mktemp("cache")))
        if directory := os.environ.get("MBENCH_DATA"):
            patch.setenv("MBENCH_DATA", str(Path(directory).resolve()))
        patch.setattr(socket, "getaddrinfo", resolve_loopback_only)
        yield


def resolve_loopback_only(host, *args, resolve=socket.getaddrinfo, **kwargs):
    assert host in (None, "localhost", "127.0.0.1", "::1"), f"a test tried to reach {host}"
    return resolve(host, *args, **kwargs)


@pytest.fixture(scope="session")
def shared():
    """The directory of other people's files, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("needs ../shared")
    return SHARED


@pytest.fixture(scope="session")
def mirror(_isolate_cache):
    """The catalog's source files, so that no test downloads them."""
    directory = os.environ.get("MBENCH_DATA")
    if not directory or not (Path(directory) / "MetaQC-brain.rda").is_file():
        pytest.skip("needs MBENCH_DATA")
    return Path(directory)
