import csv
import io
import json

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mbench import cli
from mbench.api.score_files import compare_file
from mbench.core.errors import InputError
from mbench.io.score_table import Cell, parse_table
from run_builder import RunBuilder

# Hu et al. 2006, Table 2.
HU = """\
Data set,C4.5,Forest,AdaBoost,Bagging,LibSVM
Breast,84.5,88.7,90.7,85.6,72.2
Lung,98.3,99.5,98.3,97.8,100.0
Lymphoma,74.5,93.6,89.4,89.4,55.3
Leukemia,88.9,98.6,95.8,95.8,100.0
Colon,88.7,83.9,90.3,90.3,90.3
Ovarian,96.8,99.2,98.8,98.0,100.0
Prostate,95.2,100.0,95.2,95.2,100.0
"""
HEADER, *BODY = ROWS = [line.split(",") for line in HU.splitlines()]
MEANS = "89.6,94.8,94.1,93.2,88.3\n"


def join_rows(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


def format_table(format_score, separator=","):
    return join_rows(
        [HEADER, *([name, *map(format_score, scores)] for name, *scores in BODY)], separator
    )


LONG = "dataset,method,accuracy\n" + join_rows(
    [row[0], method, row[column]] for column, method in enumerate(HEADER[1:], 1) for row in BODY
)


@pytest.fixture
def run_stats(tmp_path, capsys):
    def run_command(content, *args, name="table.csv", status=0):
        if content is not None:
            (tmp_path / name).write_bytes(content.encode())
        assert cli.run(["stats", str(tmp_path / name), *args]) == status
        stdout, stderr = capsys.readouterr()
        return stderr if status else stdout

    return run_command


@pytest.fixture
def get_comparisons(run_stats):
    return lambda *args, **options: json.loads(run_stats(*args, "--format", "json", **options))


@pytest.mark.parametrize(
    ("reference", "expected"),
    [
        ("Forest", {"C4.5": (0.0625, 0.0625), "AdaBoost": (0.226563, 0.289063)}),
        ("Forest", {"Bagging": (0.0625, 0.148438)}),
        ("AdaBoost", {"C4.5": (0.03125, 0.03125), "Bagging": (0.125, 0.125)}),
        ("Bagging", {"C4.5": (0.109375, 0.03125)}),
        ("LibSVM", {"C4.5": (0.226563, 0.46875)}),
    ],
)
def test_p_values_match_hu_table_2(run_stats, reference, expected):
    stdout = run_stats(HU, "--reference", reference, "--alternative", "greater", "--format", "csv")
    rows = {row["b"]: row for row in csv.DictReader(io.StringIO(stdout))}
    for other, p in expected.items():
        actual = [float(rows[other][f"{test}_p"]) for test in ("sign", "wilcoxon")]
        assert actual == pytest.approx(p, abs=1e-6)


def test_json_has_both_tails(get_comparisons):
    """Against row ensemble, LibSVM wins more often but by less."""
    for pair in get_comparisons(HU, "--reference", "LibSVM")[0]["pairs"][1:]:
        smaller = [min(test["greater"], test["less"]) for test in pair["tests"].values()]
        assert smaller == pytest.approx([0.34375, 0.5])


@pytest.mark.parametrize("format", ["table", "markdown", "html", "latex"])
def test_each_format_reports_friedman_and_required_datasets(run_stats, format):
    stdout = " ".join(run_stats(HU, "--format", format).split())
    assert "0.0788" in stdout
    assert "at least 9" in stdout


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + HU.replace("\n", "\r\n"),
        join_rows(ROWS, "\t"),
        format_table(lambda score: score.replace(".", ","), ";"),
        format_table(lambda score: score.replace(".", ",") + " %", ";"),
        format_table(lambda score: '"' + score.replace(".", ",") + '"'),
        format_table(lambda score: f"{score}%"),
        format_table(lambda score: f" {score} \N{PLUS-MINUS SIGN} 1.2"),
        format_table(lambda score: f"{score} (0.3) v"),
        HU.replace("90.7", "**90.7**").replace("93.6", "93.6*"),
        "Table 2: accuracy\n\n" + HU,
        "Table 2: accuracy,,,,,\n,,,,,\n" + HU + ",,,,,\nBest in bold,,,,,\n",
        HU + "Average," + MEANS,
        HU + "Mean accuracy (%)," + MEANS + "Avg. rank,4.1,2.4,2.6,3.3,2.6\nW/T/L,1/2/3,,,,\n",
        HU.replace("Data set", ""),
        join_rows([str(n or ""), *row] for n, row in enumerate(ROWS)),
        join_rows([row[0], "62" if n else "Samples", *row[1:]] for n, row in enumerate(ROWS)),
        join_rows([*row, "90" if n else "Average"] for n, row in enumerate(ROWS)),
        join_rows([*row, "checked" if n else "Notes"] for n, row in enumerate(ROWS)),
        join_rows([*row[1:], row[0]] for row in ROWS),
        LONG,
        join_rows(row.split(",")[1::-1] + row.split(",")[2:] for row in LONG.splitlines()),
    ],
    ids=lambda content: ascii(content[-30:]),
)
def test_formatting_variants_give_the_same_result(get_comparisons, content):
    assert get_comparisons(content) == get_comparisons(HU)


@given(arrays(int, (3, 3), elements=st.integers(-999, 999)), st.sampled_from(["", " %", " (1)"]))
def test_scores_are_not_rescaled(values, suffix):
    lines = [["set", *"abc"]]
    for name, row in zip("xyz", values / 10, strict=True):
        lines.append([name, *(f"{value}{suffix}".replace("-", "\N{MINUS SIGN}") for value in row)])
    table = parse_table([[Cell(text, np.nan, 1, 1) for text in line] for line in lines])
    assert [list(row.values()) for row in table.scores.values()] == (values.T / 10).tolist()


def test_workbook_equals_csv(get_comparisons, tmp_path):
    book = openpyxl.Workbook()
    for row in [["Table 2"], [], HEADER, *([name, *map(float, rest)] for name, *rest in BODY)]:
        book.active.append(row)
    book.save(tmp_path / "table.xlsx")
    assert get_comparisons(None, name="table.xlsx") == get_comparisons(HU)


def test_methods_in_rows(run_stats, get_comparisons):
    transposed = join_rows(zip(*ROWS, strict=True)).replace("Data set", "Classifier")
    assert "--methods-in rows" in run_stats(transposed, status=2)
    assert get_comparisons(transposed, "--methods-in", "rows") == get_comparisons(HU)


def test_error_rates(run_stats, get_comparisons):
    errors = format_table(lambda score: f"{100 - float(score):.1f}")
    assert "--lower-is-better" in run_stats(errors, name="error_rates.csv", status=2)
    assert "--lower-is-better" in run_stats(errors.replace("Data set", "Error (%)"), status=2)
    [lower], [higher] = get_comparisons(errors, "--lower-is-better"), get_comparisons(HU)
    assert lower["mean_ranks"] == higher["mean_ranks"]
    assert [pair["tests"] for pair in lower["pairs"]] == [pair["tests"] for pair in higher["pairs"]]


def test_missing_score_excludes_the_method(get_comparisons):
    [tests] = get_comparisons(HU.replace("55.3", "n/a"))
    assert (tests["left_out"], len(tests["units"])) == ({"LibSVM": "no score on Lymphoma"}, 7)


def test_names_that_contain_a_summary_word_are_kept(get_comparisons):
    [tests] = get_comparisons(HU.replace("Lung", "Total RNA").replace("Colon", "Overall survival"))
    assert len(tests["units"]) == 7


def test_related_catalog_datasets_count_once(get_comparisons):
    [tests] = get_comparisons(HU.replace("Lung", "prostate-outcome"))
    assert "prostate-outcome + Prostate" in tests["units"]


@pytest.mark.parametrize("metric", ["balanced_accuracy", "auc"])
def test_scores_csv_reproduces_the_tests_of_its_run(get_comparisons, metric):
    run = RunBuilder()
    for name in "wxyz":
        run.add_dataset(np.arange(30) % 2, name)
        for method in "abc":
            run.add_noisy(method, 1, name), run.add_noisy(method, 2, name, preprocess="p")
            run.add_noisy(method, 9, name, preprocess="p", leaky=True)
        run.add("failed", None if name == "x" else 0, name)
    results = run.build_results(metric=metric)
    expected = json.loads(results.render("json"))["tests_across"]
    assert get_comparisons(results.render("csv"), "--metric", metric) == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, [], "No such file"),
        ("", [], "table.csv"),
        (join_rows([HEADER]), [], "table.csv"),
        (join_rows(row[:2] for row in ROWS), [], "two methods"),
        (HU.replace("97.8", "9 7.8"), [], "Row 3, column 5: '9 7.8' is not a score"),
        (HU.replace("97.8", "1e300"), [], "too large"),
        (HU.replace("97.8", '"1,234"'), [], "thousands"),
        (HU.replace("Lung", "Colon"), [], "'Colon' is duplicated"),
        (HU.replace("Bagging", "Forest"), [], "'Forest' is duplicated"),
        (HU + "," + MEANS, [], "Row 9, column 1 must name a data set"),
        (HU + "Mittelwert," + MEANS, [], "holds the mean"),
        (join_rows(row[1:] for row in ROWS), [], "Add a first column"),
        (join_rows(BODY), [], "header"),
        ("set,a,b\nx,91%,0.9\ny,92%,0.8\n", [], "fraction among percentages"),
        ("set,a,b\nx,91,0.9\ny,92,0.8\n", [], "'b' seems to hold fractions"),
        ("set,a,b\nx,91,NA\ny,92,93\n", [], "'b' has no score on x"),
        (LONG + "Lung,Forest,99\n", [], "second score on 'Lung'"),
        (LONG, ["--metric", "acuracy"], "Did you mean 'accuracy'"),
        (HU, ["--reference", "forrest"], "Did you mean 'Forest'"),
        (HU, ["--alternative", "more"], "two-sided"),
        (join_rows([["set", *(f"m{n}" for n in range(200))], ["x", *["1"] * 200]]), [], "too many"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_error_message_names_the_cause(run_stats, content, options, message):
    assert message in run_stats(content, *options, status=2)


@pytest.mark.parametrize(
    ("content", "options", "parameter", "value"),
    [
        (HU, {"reference": "forrest"}, "reference", "forrest"),
        (HU, {"metric": "auc"}, "metric", "auc"),
        (LONG, {"metric": "auc"}, "metric", "auc"),
        (HU.replace("Data set", "Method"), {}, "methods_in", "Method"),
        (HU.replace("Data set", "Error"), {}, "lower_is_better", None),
        (HU.replace("97.8", "high"), {}, None, "high"),
    ],
    ids=range(6),
)
def test_errors_have_source_parameter_and_value(tmp_path, content, options, parameter, value):
    (path := tmp_path / "table.csv").write_text(content)
    defaults = dict.fromkeys(["reference", "lower_is_better", "metric", "methods_in", "sheet"])
    with pytest.raises(InputError) as error:
        compare_file(path, alternative="two-sided", **defaults | options)
    actual = error.value
    assert (actual.source, actual.parameter, actual.value) == (str(path), parameter, value)
