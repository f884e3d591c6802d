import io
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier

import mbench
from mbench import cli
from mbench.api import leaderboard as api
from mbench.storage.published import find_published_files, read_published, write_published
from publish_leaderboard import collect_scores

PLUGIN = """
import numpy as np
from sklearn.naive_bayes import GaussianNB
import mbench

class TwoClass(GaussianNB):
    def fit(self, X, y):
        if len(np.unique(y)) > 2:
            raise ValueError("two classes only")
        return super().fit(X, y)

def create_loader(seed):
    def load_set():
        rng, y = np.random.default_rng(seed), np.arange(30) % (2 + (seed == 0))
        return mbench.load((rng.normal(size=(30, 6)) + 1.5 * y[:, None], y))
    return load_set

@mbench.hookimpl
def mbench_datasets():
    sets = {f"s{seed}": create_loader(seed) for seed in range(9)}
    return sets | {"nine": list(sets), "three": ["s0", "s1", "s2"]}

@mbench.hookimpl
def mbench_classifiers():
    return {"two-class": TwoClass}
"""
OPTIONS = {"preprocess": "none", "protocol": "cv:folds=3,repeats=1", "jobs": 1}


@pytest.fixture(scope="module")
def plugin(tmp_path_factory):
    (file := tmp_path_factory.mktemp("plugin") / "nine_sets.py").write_text(PLUGIN)
    return file


@pytest.fixture(scope="module")
def results(plugin):
    return mbench.compare("nine", methods=["majority", "knn"], plugin=plugin, **OPTIONS)


@pytest.fixture
def published(results, plugin, tmp_path, monkeypatch):
    write_published(collect_scores([results]), file := tmp_path / "nine.jsonl")
    monkeypatch.setattr(api, "find_published_files", lambda: {"nine": file})
    monkeypatch.setattr(api, "Registry", lambda: mbench.Registry([plugin]))
    return file


def test_published_scores_equal_those_of_the_run(published, results):
    assert mbench.leaderboard("nine").render("csv") == results.render("csv")


def test_sub_suite_is_ranked_again(published, results):
    scores = results.scores.query("method == 'knn' and dataset in ['s0', 's1', 's2']")
    best = mbench.leaderboard("three", metric="auc").ranking.iloc[0]
    assert (best["method"], best["auc"]) == ("knn", pytest.approx(scores["auc"].mean()))


def test_only_the_new_method_runs_and_is_tested(published, plugin):
    board = mbench.leaderboard("nine", methods={"prior": DummyClassifier()}, plugin=plugin)
    assert {fit.key.method for fit in board.results.fits} == {"prior"}
    means = 100 * board.scores.groupby("method")["balanced_accuracy"].mean()
    gap = f"{means['knn'] - means['prior']:.1f} points"
    (sentence,) = board.sentences
    assert (
        f"significantly better than none and significantly worse than 1 (knn, by {gap})" in sentence
    )
    assert " ".join(board.render().split()).endswith(sentence)
    assert json.loads(board.render("json"))["sentences"] == [sentence]


def test_two_class_method_is_tested_on_the_shared_sets(published, plugin):
    board = mbench.leaderboard("nine", method="two-class", plugin=plugin, jobs=1)
    assert board.failed
    assert "the 8 of its 9 data sets" in board.sentences[0]
    assert "significantly better than 1 (majority" in board.sentences[0]


def test_command_saves_resumes_and_updates(published, plugin, tmp_path, capsys):
    (readme := tmp_path / "README.md").write_text("<!-- mbench:start -->\n<!-- mbench:end -->\n")
    command = ["leaderboard", "three", "--plugin", str(plugin), "-o", str(tmp_path / "out")]
    assert cli.run([*command, "--no-figures", "-m", "first=dlda"]) == 0
    times = [fit.seconds for fit in mbench.open_results(tmp_path / "out").fits]
    capsys.readouterr()
    assert cli.run([*command, "-m", "ridge", "--update", str(readme), "--format", "csv"]) == 0
    scores = pd.read_csv(io.StringIO(output := capsys.readouterr().out))
    assert set(scores["method"]) == {"majority", "knn", "first", "ridge"}
    assert (tmp_path / "out/scores.csv").read_text() == output
    fits = mbench.open_results(tmp_path / "out").fits
    assert [fit.seconds for fit in fits if fit.key.method == "first"] == times
    for file in (readme, tmp_path / "out/leaderboard.md"):
        assert "ridge ranked" in file.read_text()


@pytest.mark.parametrize("field", ["digest", "splits"])
def test_other_data_or_splits_are_refused_before_any_fit(published, plugin, field, monkeypatch):
    monkeypatch.setattr("mbench.api.studies.execute_plan", pytest.fail)
    scores = read_published(published)
    scores.datasets["s1"] = replace(scores.datasets["s1"], **{field: "other"})
    write_published(scores, published)
    with pytest.raises(mbench.InputError) as error:
        mbench.leaderboard("three", methods="majority", plugin=plugin)
    assert error.value.value == "s1"


@pytest.mark.parametrize(
    ("suite", "options", "parameter"),
    [
        ("nin", {}, "suite"),
        ("demo", {}, "suite"),
        ("nine", {"methods": "knn=svm"}, "methods"),
        ("nine", {"preprocess": "rank"}, "methods"),
        ("nine", {"metric": "acu"}, "metric"),
    ],
)
def test_invalid_options(published, suite, options, parameter):
    with pytest.raises(mbench.InputError) as error:
        mbench.leaderboard(suite, **options)
    assert error.value.parameter == parameter


def test_truncated_file_is_an_input_error(published):
    published.write_bytes(published.read_bytes()[:-20])
    with pytest.raises(mbench.InputError) as error:
        mbench.leaderboard("nine")
    assert str(error.value.source) == str(published)


def test_shipped_scores_cover_every_built_in_pipeline():
    from publish_leaderboard import PREPROCESS, SUITE, expand_suites, list_builtin_methods

    assert find_published_files()[SUITE].stat().st_size < 5e6
    scores = mbench.leaderboard().scores
    expected = pd.MultiIndex.from_product(
        [list(expand_suites([SUITE])), PREPROCESS, list_builtin_methods()]
    )
    assert set(scores.set_index(["dataset", "preprocess", "method"]).index) == set(expected)
    assert scores["failure"].isna().all()


@pytest.mark.parametrize(
    ("methods", "preprocess"),
    [
        (["svm", "c45", "knn"], "none"),
        (["naive-bayes", "bagging"], "gain-ratio+mdl"),
        (["ridge", "ensemble"], "rank"),
    ],
)
def test_shipped_scores_are_reproduced(methods, preprocess):
    expected = mbench.leaderboard("medulloblastoma").scores
    actual = mbench.leaderboard("medulloblastoma", methods=methods, preprocess=preprocess).scores
    columns = ["accuracy", "balanced_accuracy", "auc"]
    np.testing.assert_allclose(actual[columns], expected[columns], atol=1e-9)


def test_printing_imports_no_heavy_library():
    script = (
        "import sys; from mbench import cli; assert cli.run(['leaderboard']) == 0\n"
        "assert not {'sklearn', 'numba', 'scipy.stats', 'pandas', 'matplotlib'} & set(sys.modules)"
    )
    process = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert process.returncode == 0, process.stderr
    assert "over 57 data sets" in " ".join(process.stdout.split())
