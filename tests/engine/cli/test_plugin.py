import tomllib

import pytest

from mbench.cli import run

LEAKY_PLUGIN = """
import mbench
from sklearn.preprocessing import FunctionTransformer

@mbench.hookimpl
def mbench_preprocessors():
    return {"leaky": lambda: FunctionTransformer(lambda X: X - X.mean(axis=0))}
"""


@pytest.fixture(autouse=True)
def _temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_failed_check_exits_with_1(tmp_path, capsys):
    (tmp_path / "leaky_plugin.py").write_text(LEAKY_PLUGIN)
    assert run(["plugin", "check", "dlda", "leaky", "--plugin", "leaky_plugin.py"]) == 1
    out = capsys.readouterr().out
    assert "dlda: passed" in out
    assert "leaky: FAILED" in out
    assert "FAIL  no leakage between test rows" in out


def test_new_derives_names_from_method(tmp_path):
    assert run(["plugin", "new", "my-knn"]) == 0
    project = tomllib.loads((tmp_path / "mbench-my-knn/pyproject.toml").read_text())["project"]
    assert project["entry-points"] == {"mbench": {"my-knn": "mbench_my_knn"}}
    assert not [name for name in project["dependencies"] if "bench" in name]
    source = (tmp_path / "mbench-my-knn/mbench_my_knn/method.py").read_text()
    assert "class MyKnnClassifier(" in source


@pytest.mark.parametrize(
    "name",
    ["../up", "a b", "Upper", "9lives", "a--b", "a.b", "a\n", "", "x" * 41, "svm", "trees", "all"],
)
def test_new_rejects_invalid_or_used_name(name, tmp_path, capsys):
    assert run(["plugin", "new", name]) == 2
    assert name.strip() in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("target", [".", "README.md", "README.md/inside"])
def test_new_does_not_overwrite(target, tmp_path):
    (tmp_path / "README.md").write_text("original")
    assert run(["plugin", "new", "valid", "-o", target]) == 2
    assert [file.read_text() for file in tmp_path.iterdir()] == ["original"]
