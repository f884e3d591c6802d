"""A faulty method fails alone. These use real worker processes."""

import io
import threading

import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

import generated
import mbench
from mbench.execution import worker
from mbench.report import get_analysis

REASONS = {
    "raise": "RuntimeError: asked to [bold]fail",
    "exit": "SystemExit: 3",
    "short": "predict gave the shape (7,) for 8 rows",
    "label": "which is no class",
    "'none'": "predict gave the shape ()",
    "nan": "NaN or infinity",
}


def get_failures(results):
    return {
        key.method: predictions.failure for key, predictions in results.pipeline_predictions.items()
    }


def test_errors_and_invalid_output_are_recorded_with_their_reasons(compare):
    methods = {fault: f"debug:fault={fault}" for fault in REASONS}
    results = compare(methods={**methods, "fine": "debug", "dlda": "dlda"})
    failures, scores = get_failures(results), results.scores.set_index("method")
    for fault, reason in REASONS.items():
        assert reason in failures[fault]
        assert pd.isna(scores.loc[fault, "accuracy"])
    assert results.failed
    assert scores.loc[["fine", "dlda"], "accuracy"].notna().all()
    assert set(results.predictions["method"]) == {"fine", "dlda"}
    assert sum(bool(fit.error) for fit in results.fits) == 2 * len(REASONS)  # one fold a repeat


def test_a_dead_process_fails_only_its_method(start_command, tmp_path):
    faults = {"die": "exit status 7", "segfault": "signal 11", "kill": "signal 9"}
    methods = [f"-mdebug:fault={fault}" for fault in (*faults, "print")]
    process = start_command(*methods, "-mdlda", "--format", "csv", "-o", tmp_path / "run")
    output, err = process.communicate()
    scores = pd.read_csv(io.StringIO(output)).set_index("method")
    assert process.returncode == 1
    for fault, reason in faults.items():
        assert reason in scores.loc[f"debug:fault={fault}", "failure"]
    assert scores["accuracy"].notna().tolist() == [False, False, False, True, True]
    assert "console output" not in output + err
    assert "console output" in (tmp_path / "run/mbench-workers.log").read_text()
    assert "Traceback" not in err


def test_a_hung_method_times_out_once(compare, log):
    results = compare(methods={"hung": "debug:fault=hang", "knn": "knn"}, timeout=1.5)
    assert get_failures(results) == {"hung": "timed out after 1.5 s", "knn": None}
    assert len(log.fits) <= 3
    log.wait_until_workers_exit()


def test_a_faulty_step_fails_only_the_methods_after_it(compare):
    steps = ["none", *(f"debug-step:fault={fault}" for fault in ("raise", "short", "die"))]
    results = compare(methods=["dlda", "knn"], preprocess=steps)
    for key, predictions in results.pipeline_predictions.items():
        if key.preprocess == "none":
            assert predictions.failure is None
        else:
            assert predictions.failure.startswith("preprocessing: ")


def test_a_method_that_failed_on_one_set_is_not_ranked_on_the_others(compare):
    other = mbench.load("leukemia-38")
    results = compare(["tiny", other], methods={"flaky": "debug:fault=raise", "dlda": "dlda"})
    assert results.pipeline_predictions["tiny", "none", False, "flaky"].failure
    assert [each.pipeline.method for each in get_analysis(results).ranking.entries] == ["dlda"]


def test_a_warning_becomes_a_note(compare):
    results = compare(methods="debug:fault=warn")
    assert {note for fit in results.fits for note in fit.notes} == {"UserWarning: did not converge"}
    assert "did not converge" in results.leaderboard()


def test_workers_use_one_thread_each_and_end_with_the_run(compare, log):
    compare(methods="debug", jobs=2)
    assert len({fit["pid"] for fit in log.fits}) == 2
    assert {threads for fit in log.fits for threads in fit["threads"]} == {1}
    log.wait_until_workers_exit()


def test_an_estimator_that_cannot_be_pickled_fails_alone(compare):
    class Holding(DummyClassifier):
        lock = threading.Lock()

    failures = get_failures(compare(methods=[Holding(), "dlda"]))
    assert "cannot be sent to a worker" in failures["Holding"]
    assert failures["dlda"] is None


@pytest.mark.parametrize(
    ("steps", "methods"),
    [
        ("mdl+drop-uncut", ["c45", "svm"]),
        ("none", ["c45", "svm"]),
        ("mdl", ["sklearn.naive_bayes.GaussianNB"]),
    ],
)
def test_a_set_without_a_usable_gene_gets_the_majority(steps, methods):
    data = generated.make_dataset(n=30, p=3)
    data.X[:] = 1
    data.y[:12] = 1
    results = mbench.compare(data, methods=methods, preprocess=steps, protocol="cv:folds=3")
    assert all(fit.error is None for fit in results.fits)
    assert set(results.predictions["predicted"]) == {"c1"}
    assert steps == "none" or "No gene was left" in results.leaderboard()


def test_a_methods_own_child_ends_with_a_killed_run(start_command, log):
    process = start_command("-mdebug:fault=spawn", "-j1")
    log.wait_for_child()
    process.kill()
    log.wait_until_workers_exit()
    assert process.wait() == -9


def test_a_plugin_file_may_use_neighbours_caches_and_locks(compare, tmp_path):
    (tmp_path / "beside_it.py").write_text("STEP = 2")
    (tmp_path / "ordinary.py").write_text("""
import functools, threading
from sklearn.preprocessing import FunctionTransformer
import beside_it, mbench
LOCK = threading.Lock()

@functools.cache
def step(): return beside_it.STEP

def halve(X):
    with LOCK:
        return X[:, ::step()]

@mbench.hookimpl
def mbench_preprocessors():
    return {"halve": lambda: FunctionTransformer(lambda X: halve(X)[:, :step()])}
""")
    steps = "halve+sklearn.cross_decomposition.PLSRegression"
    plugin = tmp_path / "ordinary.py"
    results = compare(generated.make_dataset(), methods="dlda", preprocess=steps, plugin=plugin)
    assert get_failures(results) == {"dlda": None}


def test_a_method_reads_relative_paths_and_leaves_no_stray_file(compare, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "input.txt").write_text("weights")
    assert not compare(methods="debug:fault=write").failed
    assert not (tmp_path / "stray.txt").exists()
    assert (tmp_path / "input.txt").read_text() == "weights"


def test_a_closed_standard_output_gives_no_traceback(start_command):
    process = start_command("-mdlda")
    process.stdout.close()
    errors = process.stderr.read()
    assert process.wait() == 1
    assert "Error" not in errors


def test_describing_an_exit_needs_no_sigkill(monkeypatch):
    monkeypatch.delattr("signal.SIGKILL")
    assert "signal 15" in worker._describe_exit(-15)
