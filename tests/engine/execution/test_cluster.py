"""The same tasks on a real Dask cluster, on loopback."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from pandas.testing import assert_frame_equal

import mbench
from mbench.execution import cluster

distributed = pytest.importorskip("distributed")
SETTINGS = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}


def test_predictions_equal_the_local_ones_with_a_worker_killed(compare, log, monkeypatch):
    study = {
        "data": ["tiny", "tiny2"],
        "methods": ["debug", "dlda", "debug:fault=raise"],
        "preprocess": ["none", "standardize"],
    }
    monkeypatch.setenv("DEBUG_BLOCK", "5")
    log.block_file.touch()
    sent, send = [], cluster._send_data
    monkeypatch.setattr(cluster, "_send_data", lambda c, m: sent.append(m.name) or send(c, m))
    with (
        distributed.LocalCluster(n_workers=2, **SETTINGS) as local,
        ThreadPoolExecutor() as pool,
    ):
        running = pool.submit(compare, **study, scheduler=local.scheduler_address)
        try:
            log.wait_for_fits(5)
            psutil.Process(log.fits[-1]["pid"]).parent().kill()
        finally:
            log.block_file.unlink()
        remote = running.result()
        log.wait_until_workers_exit()
    here = compare(**study)
    assert sent == ["tiny", "tiny2"]
    assert_frame_equal(remote.predictions, here.predictions, check_exact=True)
    assert [fit.error for fit in remote.fits] == [fit.error for fit in here.fits]


def test_a_killed_client_leaves_nothing_running(start_command, log):
    with distributed.LocalCluster(n_workers=1, **SETTINGS) as local:
        client = start_command("-mdebug:fault=spawn", "--scheduler", local.scheduler_address)
        log.wait_for_child()
        client.kill()
        log.wait_until_workers_exit()
        assert len(local.scheduler.workers) == 1


def test_an_address_without_a_scheduler_is_a_clear_error(compare, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_TIMEOUT", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(mbench.InputError, match="No Dask scheduler at"):
            compare(methods="knn", scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")


def test_a_worker_with_other_code_is_refused(compare, tmp_path, monkeypatch):
    source = "from sklearn.naive_bayes import GaussianNB\nclass Mine(GaussianNB):\n    version = {}"
    for version in (1, 2):
        (tmp_path / str(version)).mkdir()
        (tmp_path / str(version) / "versioned_method.py").write_text(source.format(version))
    monkeypatch.syspath_prepend(tmp_path / "1")
    with distributed.LocalCluster(n_workers=1, **SETTINGS) as local:
        monkeypatch.syspath_prepend(tmp_path / "2")
        methods = {"mine": "versioned_method.Mine", "dlda": "dlda"}
        results = compare(methods=methods, scheduler=local.scheduler_address)
    assert {(fit.key.method, "versioned_method" in (fit.error or "")) for fit in results.fits} == {
        ("mine", True),
        ("dlda", False),
    }


def test_a_killed_scheduler_gives_no_traceback(start_command, log, tmp_path):
    file, dask = tmp_path / "scheduler.json", [sys.executable, "-m", "dask"]
    options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    options += ["--scheduler-file", file]
    scheduler = subprocess.Popen([*dask, "scheduler", "--port", "0", *options])
    worker = subprocess.Popen([*dask, "worker", "--nthreads", "1", "--no-nanny", *options])
    try:
        with distributed.Client(scheduler_file=file, timeout=120) as probe:
            client = start_command("-mdebug:fault=spawn", "--scheduler", probe.scheduler.address)
        log.wait_for_child()
        scheduler.kill()
        _, errors = client.communicate()
    finally:
        for process in (scheduler, worker):
            process.kill()
            process.wait()
    assert client.returncode == 1
    assert "Traceback" not in errors
    assert "scheduler" in errors
