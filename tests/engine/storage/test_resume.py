"""An interruption loses no finished fit, and only compatible runs are combined."""

import signal
import sys

import pytest
from pandas.testing import assert_frame_equal

import mbench
from mbench.cli import run

METHODS = ["debug", "dlda"]
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and resource limits")


@pytest.fixture
def output(tmp_path):
    return tmp_path / "output"


def assert_same_predictions(results, other):
    assert_frame_equal(results.predictions, other.predictions, check_exact=True)


@posix
@pytest.mark.parametrize(("stop", "status"), [("SIGINT", 130), ("SIGKILL", -9)])
def test_resuming_after_a_signal(compare, start_command, log, output, monkeypatch, stop, status):
    monkeypatch.setenv("DEBUG_BLOCK", "4")
    log.block_file.touch()
    process = start_command(
        *(f"-m{method}" for method in METHODS),
        *("-j1", "-o", output),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    log.wait_for_fits(4)
    with pytest.raises(mbench.InputError, match="in use by another run"):
        compare(methods=METHODS, output=output, resume=True)
    process.send_signal(getattr(signal, stop))
    _, err = process.communicate()
    assert process.returncode == status
    assert "Traceback" not in err
    assert stop == "SIGKILL" or "--resume" in err
    log.wait_until_workers_exit()
    assert "not finished" in mbench.open_results(output).leaderboard()

    log.block_file.unlink()
    resumed = compare(methods=METHODS, output=output, resume=True)
    assert len(log.fits) == 4 + 3
    assert_same_predictions(resumed, compare(methods=METHODS))


@posix
def test_resuming_after_a_full_disk(compare, start_command, output):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    process = start_command("-mknn", "-mdlda", "-o", output, preexec_fn=limit_file_size)
    _, err = process.communicate()
    assert process.returncode == 1
    assert "--resume" in err
    assert "Traceback" not in err
    assert 0 < len(mbench.open_results(output).fits) < 12
    methods = ["knn", "dlda"]
    assert_same_predictions(
        compare(methods=methods, output=output, resume=True), compare(methods=methods)
    )


def test_a_new_method_joins_on_the_same_splits(compare, output):
    first = compare(methods="knn", output=output)
    joined = compare(methods="random-forest:n_estimators=5", output=output, resume=True)
    kept = [fit.seconds for fit in joined.fits if fit.key.method == "knn"]
    assert kept == [fit.seconds for fit in first.fits]
    assert_same_predictions(joined, compare(methods=["knn", "random-forest:n_estimators=5"]))
    assert_same_predictions(joined, mbench.open_results(output))


def test_resume_alone_takes_the_saved_study(compare, output):
    first = compare("srbct", plugin=None, methods="knn", output=output, seed=5)
    assert_same_predictions(mbench.compare(output=output, resume=True, figures=()), first)


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"protocol": "cv:folds=4"},
        {"data": ["tiny", "tiny2"]},
        {"preprocess": "rank"},
        {"threshold": "balanced"},
        {"methods": {"knn": "dlda"}},
    ],
)
def test_a_changed_study_is_refused_and_nothing_is_lost(compare, output, change):
    compare(methods="knn", output=output)
    before = {file: file.read_bytes() for file in output.iterdir()}
    with pytest.raises(mbench.InputError) as raised:
        compare(**{"methods": "knn", "output": output, "resume": True} | change)
    assert [raised.value.parameter] == list(change)
    assert {file: file.read_bytes() for file in output.iterdir()} == before


def test_a_tuned_method_resumes_only_under_its_metric(compare, output, tmp_path):
    compare(methods="svm:C=1/2", output=output)
    mbench.save_results(mbench.open_results(output, metric="auc"), tmp_path / "auc", figures=())
    with pytest.raises(mbench.InputError, match="the metric that tunes svm:C=1/2 differs"):
        compare(output=tmp_path / "auc", resume=True)


def test_changed_data_is_refused(compare, output, monkeypatch):
    compare(methods="knn", output=output)
    monkeypatch.setenv("DEBUG_DATA", "1")
    with pytest.raises(mbench.InputError, match="the data of tiny differs"):
        compare(methods="knn", output=output, resume=True)


def test_changed_code_is_refused_unless_it_fixes_a_failure(compare, plugin, output, tmp_path):
    compare(methods=["debug", "debug:fault=raise"], output=output)
    compare(methods="debug:fault=raise", output=tmp_path / "failed")
    plugin.write_text(plugin.read_text().replace('case "raise"', 'case "fixed"'))
    with pytest.raises(mbench.InputError, match=r"method debug has another .* code version"):
        compare(output=output, resume=True)
    assert not compare(output=tmp_path / "failed", resume=True).failed


def test_runs_merge_as_if_run_together(compare, tmp_path):
    a, b, c = (tmp_path / name for name in "abc")
    compare(methods="knn", output=a)
    compare(methods="dlda", output=b)
    compare(methods="ridge", output=c, seed=1)
    assert_same_predictions(mbench.open_results(a, b), compare(methods=["knn", "dlda"]))
    with pytest.raises(mbench.InputError, match=r"cannot merge .* seed differs"):
        mbench.open_results(a, c)


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_update_rewrites_only_between_the_markers(compare, output, tmp_path, newline):
    compare(methods=["knn", "dlda"], output=output)
    head = b"caf\xe9" + newline + b"<!-- mbench:start -->"
    tail = b"<!-- mbench:end -->" + newline + b"after"
    readme = tmp_path / "README.md"
    readme.write_bytes(head + b"stale" + tail)
    assert run(["report", str(output), "--update", str(readme)]) == 0
    text = readme.read_bytes()
    assert text.startswith(head)
    assert text.endswith(tail)
    assert b"dlda" in text
    assert b"stale" not in text
    assert text.count(b"\n") == text.count(newline)

    readme.write_bytes(head)
    assert run(["report", str(output), "--update", str(readme)]) == 2
    assert readme.read_bytes() == head


def test_tuning_for_another_positive_class_is_refused(compare, output):
    compare(methods="svm:C=1/2", metric="sensitivity", positive="a", output=output)
    with pytest.raises(mbench.InputError, match="positive class"):
        compare(positive="b", output=output, resume=True)


def test_a_merge_keeps_one_runs_permutation_tests(compare, tmp_path):
    tested = compare(methods="knn", permutations=3, output=tmp_path / "a").scores
    compare(methods="dlda", output=tmp_path / "b")
    merged = mbench.open_results(tmp_path / "a", tmp_path / "b")
    p = merged.scores["permutation_p_adjusted"]
    assert p[0] == tested["permutation_p_adjusted"][0]
    assert p.isna()[1]
    assert "shuffles were not all run" in merged.leaderboard()


def test_a_mistyped_directory_runs_nothing(output):
    with pytest.raises(mbench.InputError, match="no run to resume"):
        mbench.compare(output=output, resume=True)


def test_a_saved_run_executes_no_plugin_file(compare, plugin, output, tmp_path):
    compare("srbct", methods=["debug", "dlda"], output=output)
    marker = tmp_path / "executed"
    plugin.write_text(f"{plugin.read_text()}\nPath({str(marker)!r}).touch()")
    with pytest.raises(mbench.InputError) as raised:
        mbench.compare(output=output, resume=True)
    assert raised.value.parameter == "plugin"
    joined = mbench.compare(output=output, resume=True, methods="knn", figures=())
    assert joined.scores["method"].tolist() == ["debug", "dlda", "knn"]
    assert not marker.exists()


def test_a_saved_study_file_executes_no_plugin_file(compare, plugin, output):
    compare("srbct", methods="dlda", output=output)
    plugin.write_text("raise SystemExit('executed')")
    assert not mbench.compare(study=output / "study.toml").failed


def test_an_unavailable_data_set_is_recorded_and_retried(compare, output, monkeypatch):
    study = {"data": ["tiny-download", "tiny"], "methods": "knn"}
    with monkeypatch.context() as patch:
        patch.setenv("DEBUG_OFFLINE", "1")
        first = compare(**study, output=output)
    assert first.failed
    assert list(mbench.open_results(output).unavailable) == ["tiny-download"]
    assert first.scores.dropna(subset="accuracy")["dataset"].tolist() == ["tiny"]
    resumed = compare(**study, output=output, resume=True)
    assert not resumed.failed
    assert_same_predictions(resumed, compare(**study))


@pytest.mark.parametrize("missing_count", [1, 6])
def test_a_run_that_lacks_only_auxiliary_fits_is_incomplete(compare, output, missing_count):
    assert not compare(methods="knn", learning_curve=True, output=output).failed
    journal = output / "fits.jsonl"
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:-missing_count]))
    assert mbench.open_results(output).failed
