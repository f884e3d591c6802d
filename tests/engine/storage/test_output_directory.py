import errno
import json
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import generated
import mbench
from mbench.storage.journal import FORMAT
from mbench.storage.output_directory import lock_output_directory

SAVED = Path(__file__).with_name("saved")


def test_the_output_directory_holds_the_promised_files_and_its_study_runs_again(
    compare, plugin, tmp_path
):
    output = tmp_path / "output"
    first = compare(methods={"mine": "knn"}, preprocess="f-test:k=2", seed=3, output=output)
    names = {"leaderboard.md", "scores.csv", "predictions.csv", "study.toml", "run.json"}
    assert {file.name for file in output.iterdir()} == names | {
        "fits.jsonl",
        "genes.csv",
        "report.html",
    }
    manifest = json.loads((output / "run.json").read_text())
    assert manifest["format"] == FORMAT
    assert len(manifest["datasets"]["tiny"]["sha256"]) == 64
    assert_frame_equal(
        mbench.compare(study=output / "study.toml", plugin=plugin).predictions, first.predictions
    )
    assert mbench.open_results(output).leaderboard() == first.leaderboard()


def test_a_directory_that_holds_anything_needs_force_which_keeps_other_files(compare, tmp_path):
    output = tmp_path / "output"
    (output / "figures").mkdir(parents=True)
    mine = [output / "notes.md", output / "figures" / "mine.svg"]
    for file in mine:
        file.write_text("mine")
    with pytest.raises(mbench.InputError, match="is not empty"):
        compare(methods="knn", output=output)
    page = {"extra.md": lambda results: "text"}
    compare(methods="knn", preprocess="f-test:k=2", output=output, force=True, pages=page)
    assert (output / "extra.md").read_text() == "text"
    compare(methods="dlda", output=output, force=True)
    assert [file.read_text() for file in mine] == ["mine", "mine"]
    assert not (output / "genes.csv").exists()
    assert not (output / "extra.md").exists()
    assert "knn" not in (output / "leaderboard.md").read_text()


def test_bad_input_leaves_an_old_run_whole_and_makes_no_directory(compare, tmp_path):
    output = tmp_path / "output"
    first = compare(methods="knn", output=output)
    for directory in (output, tmp_path / "new" / "deep"):
        with pytest.raises(mbench.InputError, match="Did you mean 'dlda'"):
            compare(methods="ddla", output=directory, force=True)
    assert mbench.open_results(output).leaderboard() == first.leaderboard()
    assert not (tmp_path / "new").exists()


def test_an_input_file_is_never_overwritten(tmp_path):
    data = generated.make_dataset()
    file = tmp_path / "scores.csv"
    pd.DataFrame(data.X, columns=data.genes).assign(label=data.y).to_csv(file, index=False)
    with pytest.raises(mbench.InputError, match="would overwrite"):
        mbench.compare(file, label="label", methods="knn", output=tmp_path, force=True)


def test_damage_and_a_later_format_are_named(compare, tmp_path):
    compare(methods="knn", output=tmp_path / "output")
    journal = tmp_path / "output" / "fits.jsonl"
    lines = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join([*lines[:2], "oops\n", *lines[2:]]))
    with pytest.raises(mbench.InputError, match="line 3 is damaged"):
        mbench.open_results(journal.parent)
    journal.write_text("".join(lines).replace(f'"format":{FORMAT}', '"format":99'))
    with pytest.raises(mbench.InputError, match="format is 99"):
        mbench.open_results(journal.parent)


@pytest.mark.parametrize("directory", sorted(SAVED.iterdir()), ids=lambda directory: directory.name)
def test_a_run_saved_in_each_format_opens_whole(directory):
    results = mbench.open_results(directory)
    saved = pd.read_csv(directory / "predictions.csv")
    assert_frame_equal(results.predictions[saved.columns], saved, check_dtype=False)
    assert any(fit.error for fit in results.fits)
    assert any(fit.chosen for fit in results.fits)
    assert any(fit.permutation for fit in results.fits)
    assert any(fit.genes is not None for fit in results.fits)
    assert "leaky" in results.leaderboard()


@pytest.mark.parametrize("name", ["genes.csv", "study.toml", "run.json", "figures/scores.svg"])
def test_force_keeps_a_users_file_with_one_of_our_names(compare, tmp_path, name):
    mine = tmp_path / "project" / name
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    with pytest.raises(mbench.InputError, match="is not mbench's"):
        compare(methods=["knn", "dlda"], output=tmp_path / "project", force=True, figures=["svg"])
    assert mine.read_text() == "mine"


def test_the_working_directorys_catalog_is_recorded(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = generated.make_dataset()
    pd.DataFrame(data.X, columns=data.genes).assign(label=data.y).to_csv("x.csv", index=False)
    Path("datasets.toml").write_text('[datasets.ours]\nfile = "x.csv"')
    first = mbench.compare("ours", methods="knn", output="output", figures=())
    monkeypatch.chdir("output")
    assert_frame_equal(mbench.compare(study="study.toml").predictions, first.predictions)


def test_a_directory_with_only_a_file_managers_files_is_empty(compare, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/.DS_Store").touch()
    assert not compare(methods="knn", output=tmp_path / "run").failed


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_flock_still_locks(tmp_path, monkeypatch, code):
    def fail(*_):
        raise OSError(code, "not supported")

    monkeypatch.setattr(pytest.importorskip("fcntl"), "flock", fail)
    for _ in range(2):
        with (
            lock_output_directory(tmp_path, allow_files=False),
            pytest.raises(mbench.InputError, match="in use"),
            lock_output_directory(tmp_path, allow_files=False),
        ):
            pass


@pytest.mark.parametrize(
    "change",
    [
        {"key": ["tiny", "none", False, "other"]},
        {"repeat": 9},
        {"fold": -1},
        {"rows": [99] * 8},
        {"rows": None},
        {"predicted": [0]},
        {"predicted": [7] * 8},
        {"predicted": None},
        {"scores": [[0.5]] * 8},
        {"notes": 3},
        {"chosen": []},
        {"seconds": "long"},
    ],
    ids=str,
)
def test_an_inconsistent_journal_names_its_line(compare, tmp_path, change):
    compare(methods="knn", output=tmp_path / "run")
    journal = tmp_path / "run/fits.jsonl"
    header, first, *rest = journal.read_text().splitlines(keepends=True)
    journal.write_text("".join([header, json.dumps(json.loads(first) | change), "\n", *rest]))
    with pytest.raises(mbench.InputError) as raised:
        mbench.open_results(journal.parent)
    assert raised.value.value == 2
