import pytest

import mbench
from mbench.config.study import Study, read_options

STUDY = """
data = "leukemia-38"
methods = { near = "knn", linear = "dlda" }
preprocess = ["none"]
protocol = "cv:folds=3,repeats=1"
metric = "Balanced accuracy"
seed = 4
"""


def test_options_override_the_file(tmp_path):
    file = tmp_path / "study.toml"
    file.write_bytes(STUDY.replace("\n", "\r\n").encode("utf-8-sig"))
    results = mbench.compare(study=file, seed=0)
    assert results.scores["method"].tolist() == ["near", "linear"]
    assert (results.study.seed, results.datasets["leukemia-38"].folds) == (0, 3)


def test_paths_are_relative_to_the_file(tmp_path):
    (tmp_path / "x.csv").touch()
    (tmp_path / "study.toml").write_text('data = ["x.csv", "colon"]')
    study = Study.from_options(read_options(tmp_path / "study.toml"))
    assert study.data == (str(tmp_path / "x.csv"), "colon")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "is empty"),
        (b"sede = 1", "Did you mean 'seed'"),
        (b"seed = -1", "seed must be an integer"),
        (b'show-leak = "yes"', "true or false"),
        (b"methods = []", "at least one"),
        (b"methods = [3]", "methods must be a spec"),
        ("data = \u201ccolon\u201d".encode(), "straight quotes"),
        ("seed = 1".encode("utf-16"), "Save it as UTF-8"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, text, message):
    (tmp_path / "study.toml").write_bytes(text)
    with pytest.raises(mbench.InputError, match=message) as raised:
        mbench.compare(study=tmp_path / "study.toml")
    assert raised.value.source == str(tmp_path / "study.toml")
