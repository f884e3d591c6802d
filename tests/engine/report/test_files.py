import csv
import io
import json
import os
import pickle
import random
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import mbench
from mbench import report
from mbench.core.errors import InputError
from mbench.report.spreadsheet import encode_csv

KEY = ["dataset", "preprocess", "leaky", "method"]
STEPS = ("none", "gain-ratio+mdl")


def parse_csv(content):
    return list(csv.reader(io.StringIO(content.decode(), newline="")))


@pytest.fixture(scope="module")
def results(create_results):
    return create_results(("a", "b"), preprocess=STEPS, show_leak=True, failing=[("b", "c45")])


@pytest.fixture(scope="module")
def files(results):
    return dict(report.iter_report_files(results, figures=()))


def test_scores_match_scikit_learn_on_the_predictions(files):
    scores = pd.read_csv(io.BytesIO(files["scores.csv"]))
    predictions = pd.read_csv(io.BytesIO(files["predictions.csv"]))
    assert list(scores)[:6] == [*KEY, "accuracy", "balanced_accuracy"]
    value_columns = [
        "repeat",
        "fold",
        "row",
        "sample",
        "truth",
        "predicted",
        "score_normal",
        "score_tumour",
    ]
    assert list(predictions) == KEY + value_columns
    assert (predictions["sample"] == "s" + predictions["row"].astype(str)).all()
    scores = scores.set_index(KEY)
    for key, rows in predictions.groupby(KEY):
        assert sorted(rows["row"]) == sorted([*range(40)] * 2)
        balanced = [
            metrics.balanced_accuracy_score(part.truth, part.predicted)
            for _, part in rows.groupby("repeat")
        ]
        aucs = [
            metrics.roc_auc_score(part.truth == "tumour", part.score_tumour)
            for _, part in rows.groupby(["repeat", "fold"])
        ]
        assert scores.balanced_accuracy[key] == pytest.approx(np.mean(balanced))
        assert scores.auc[key] == pytest.approx(np.mean(aucs))
    failed = scores.drop(predictions.groupby(KEY).size().index)
    assert failed["failure"].tolist() == ["ValueError: c45 broke"] * 3
    assert failed["accuracy"].isna().all()


def test_frames_equal_the_csv_files(results, files):
    for name, frame in [("scores.csv", results.scores), ("predictions.csv", results.predictions)]:
        actual = pd.read_csv(io.BytesIO(files[name]))
        columns = frame.columns.drop(["only_class", "failure"], errors="ignore")
        pd.testing.assert_frame_equal(actual[columns], frame[columns], check_dtype=False)
    assert results.render("csv").encode() == files["scores.csv"]


def test_class_scores_are_aligned_across_data_sets(create_results, merge_results):
    merged = merge_results(
        create_results(["a"], classes=("x", "y")), create_results(["b"], classes=("z", "y", "w"))
    )
    scores = merged.predictions.filter(like="score_")
    assert ("score_" + merged.predictions["predicted"] == scores.idxmax(axis=1)).all()


def test_gene_counts_exclude_leaky_fits(results, files):
    genes = pd.read_csv(io.BytesIO(files["genes.csv"])).query("dataset == 'a'")
    selected = [fit.genes for fit in results.fits if fit.key == ("a", STEPS[1], False, "svm")]
    columns, counts = np.unique(np.concatenate(selected), return_counts=True)
    expected = {f"gene{column}": count for column, count in zip(columns, counts, strict=True)}
    assert dict(zip(genes["gene"], genes["count"], strict=True)) == expected
    assert genes["frequency"].is_monotonic_decreasing


def test_json_is_strict_and_undefined_scores_are_null(results):
    record = json.loads(results.render("json"), parse_constant=pytest.fail)
    assert [each["method"] for each in record["ranking"]] == ["svm", "svm"]
    failed = next(each for each in record["scores"] if each["failure"])
    assert (failed["accuracy"], failed["gaps"]["accuracy"]) == (None, "ValueError: c45 broke")


def test_files_are_written_when_all_pipelines_fail(create_results):
    files = dict(
        report.iter_report_files(create_results(failing=[("colon", "c45"), ("colon", "svm")]))
    )
    assert len(parse_csv(files["predictions.csv"])) == 1
    assert b"Nothing is ranked" in files["leaderboard.md"]


def test_markdown_links_match_the_figure_files(files, markup_files):
    links = re.findall(rb"\]\((figures/.*)\)", markup_files["leaderboard.md"])
    assert sorted(map(bytes.decode, links)) == sorted(n for n in markup_files if "/" in n)
    assert b"figures/" not in files["leaderboard.md"]


def test_output_is_independent_of_fit_order(results, files):
    fits = random.Random(0).sample(list(results.fits), len(results.fits))
    assert dict(report.iter_report_files(replace(results, fits=fits), figures=())) == files


def test_csv_files_contain_no_formulas(markup_files):
    for name in ("scores.csv", "predictions.csv", "genes.csv"):
        texts = {text for row in parse_csv(markup_files[name]) for text in row}
        assert not [text for text in texts if re.match(r"[=@]|[-+]\D", text)]
    assert "'=1+1" in texts


@given(st.lists(st.text("a1 ,;\"'=+-@\t\r\né", min_size=1), min_size=1))
def test_csv_round_trips_names_except_for_formula_escapes(names):
    _, *rows = parse_csv(encode_csv([pd.DataFrame({"name": names, "number": 0.1})]))
    for name, (text, number) in zip(names, rows, strict=True):
        assert number == "0.1"
        assert text == name or (text == f"'{name}" and not name[0].isalnum())
        assert not re.match(r"\s*([=@]|[-+].*[-+a])", text)


def test_saved_run_round_trips_names(markup_results, markup_files, tmp_path):
    mbench.save_results(markup_results, tmp_path, figures=())
    opened = mbench.open_results(tmp_path)
    assert opened.predictions.equals(markup_results.predictions)
    assert "=1+1" in set(opened.predictions["truth"])
    assert opened.render("json") == markup_results.render("json")
    assert dict(report.iter_report_files(opened, ()))["genes.csv"] == markup_files["genes.csv"]


def test_csv_on_a_terminal_escapes_control_characters(markup_results, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    report.show_report(markup_results, "csv")
    assert r"\x1b[31m" in (output := capsys.readouterr().out)
    assert output.replace("\n", "").isprintable()


def test_subprocess_prints_identical_bytes_without_heavy_imports(markup_results):
    """The subprocess has a different hash seed and an ASCII standard output."""
    script = (
        "import pickle, sys; from mbench import report; results = pickle.load(sys.stdin.buffer)\n"
        "for format in ('table', 'markdown', 'json'): report.show_report(results, format)\n"
        "assert not {'matplotlib', 'pandas', 'jinja2'} & set(sys.modules)"
    )
    process = subprocess.run(
        [sys.executable, "-c", script],
        input=pickle.dumps(replace(markup_results)),
        env=os.environ | {"PYTHONHASHSEED": "1", "PYTHONIOENCODING": "ascii"},
        capture_output=True,
    )
    assert process.returncode == 0, process.stderr
    expected = map(markup_results.render, ("table", "markdown", "json"))
    assert process.stdout.decode() == "".join(expected)


def test_unknown_format_raises_input_error(results):
    with pytest.raises(InputError) as raised:
        results.render("markdwon")
    assert (raised.value.parameter, raised.value.value) == ("format", "markdwon")
    with pytest.raises(InputError) as raised:
        next(report.iter_report_files(results, figures=["jpg"]))
    assert (raised.value.parameter, raised.value.value) == ("figures", "jpg")
