"""The text and image output of `mbench explain`."""

import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import mbench
from mbench.cli import run
from mbench_trees.explain import explain as explain_command
from mbench_trees.explain import picture

PCA = "sklearn.decomposition.PCA"
MARKUP_NAMES = ["$x^2$", r"<b>[red]a_b & \frac{", "WIDE" * 30]


@pytest.fixture(autouse=True)
def _temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def explain(capsys):
    def run_explain(*args, status=0):
        assert run(["explain", *args]) == status
        out, err = capsys.readouterr()
        return err if status else out

    return run_explain


def write_data(name="data.csv", genes=("A", "B", "C"), rows=120, seed=0, unit=1):
    """The class is `mid` for intermediate A, and otherwise depends on B. C is noise."""
    values = np.random.default_rng(seed).lognormal(6, 1, (rows, 3))
    a, b, _ = values.T
    labels = np.where((a > 250) & (a < 700), "mid", np.where(b > 400, "up", "down"))
    frame = pd.DataFrame(values * unit, columns=genes)
    frame.assign(**{"class": labels}).to_csv(name, index=False)
    return frame, labels


def parse_rules(text):
    """Return each rule's conditions, class, and right and wrong counts."""
    words = " ".join(text.split("\nRules\n")[1].split())
    pattern = r"\d+\. IF (.*?) THEN (\S+) \((?:([\d.]+) right, ([\d.]+) wrong|no samples)\)"
    matches = re.findall(pattern, words)
    return [(text.split(" AND "), y, float(r or 0), float(w or 0)) for text, y, r, w in matches]


def get_input_error(**options):
    with pytest.raises(mbench.InputError) as caught:
        explain_command.__wrapped__("data.csv", **options)
    return caught.value


def assert_rules_hold(text, frame, labels):
    """Assert that applying the rules to the original data reproduces their counts."""
    covered = np.zeros(len(frame))
    for conditions, label, right, wrong in parse_rules(text):
        rows = np.all([frame.eval(condition) for condition in conditions], axis=0)
        assert ((labels[rows] == label).sum(), (labels[rows] != label).sum()) == (right, wrong)
        covered += rows
    assert (covered == 1).all()
    assert len(parse_rules(text)) > 2


@pytest.mark.parametrize(
    "steps",
    [
        "none",
        "mdl",
        "gain-ratio:k=2+mdl",
        "mdl+drop-uncut+gain-ratio",
        "mdl+sklearn.feature_selection.SelectKBest:k=3+mdl",
        "mdl+sklearn.preprocessing.MaxAbsScaler",
        "log2",
        "log2+standardize+gain-ratio:k=2+mdl",
        "impute+variance:k=3",
        "sklearn.preprocessing.MinMaxScaler+sklearn.feature_selection.SelectKBest:k=3",
    ],
)
def test_rules_use_original_units(explain, steps):
    frame, labels = write_data()
    assert_rules_hold(explain("data.csv", "-p", steps), frame, labels)


@pytest.mark.parametrize("steps", ["none", "mdl"])
def test_small_thresholds_keep_precision(explain, steps):
    frame, labels = write_data(unit=1e-12)
    assert_rules_hold(explain("data.csv", "-p", steps), frame, labels)


@pytest.mark.parametrize("steps", ["none", "gain-ratio+mdl"])
def test_rules_use_gene_names(explain, steps):
    data = mbench.load("srbct")
    frame, labels = pd.DataFrame(data.X, columns=data.genes), np.array(data.classes)[data.y]
    assert_rules_hold(explain("srbct", "-p", steps), frame, labels)


def test_colon_tree_matches_weka(explain, mirror):
    assert (
        "M26383 <= 56.91875: Normal (14 right, 0 wrong)\n"
        "M26383 > 56.91875\n"
        "|  T51849 <= 107.4425: Normal (4 right, 0 wrong)\n"
        "|  T51849 > 107.4425\n"
        "|  |  Z24727 <= 3332.9275: Tumor (40 right, 1 wrong)\n"
        "|  |  Z24727 > 3332.9275: Normal (3 right, 0 wrong)\n"
    ) in explain("colon")


def test_conditions_on_one_gene_are_merged(explain):
    write_data()
    rules = [" ".join(when) for when, *_ in parse_rules(explain("data.csv"))]
    assert all(premises.count("A") == 1 for premises in rules)
    assert any(re.search(r"[\d.]+ < A <= [\d.]+", premises) for premises in rules)


def test_units_that_cannot_be_converted_are_named(explain):
    write_data()
    ranked = " ".join(explain("data.csv", "-p", "log2+rank").split())
    assert "IF rank(log2(" in ranked
    assert "in that step's units" in ranked
    mixed = explain("data.csv", "-p", PCA)
    assert "PCA 1" in mixed
    assert "not genes" in mixed


def test_categories_empty_leaves_and_missing_values(explain, tmp_path):
    rows = ["lung,x"] * 6 + ["skin,y"] * 2 + ["?,x"]
    header = "@relation r\n@attribute site {lung,skin,bone}\n@attribute class {y,x}\n@data\n"
    (tmp_path / "sites.arff").write_text(header + "\n".join(rows))
    text = explain("sites.arff")
    assert "site = lung: x (6.75 right, 0 wrong)" in text
    assert "site = skin: y (2 right, 0.25 wrong)" in text
    assert "site = bone: x (no samples)" in text
    assert "Counts are fractions" in text
    encoded = explain("sites.arff", "-p", "sklearn.preprocessing.Binarizer")
    assert sorted(parse_rules(encoded)) in (
        [(["site=lung <= 0"], "y", 2, 0), (["site=lung > 0"], "x", 7, 0)],
        [(["site=skin <= 0"], "x", 7, 0), (["site=skin > 0"], "y", 2, 0)],
    )
    assert "Missing values were filled" in encoded


def test_no_remaining_gene_gives_majority_leaf(explain):
    pd.DataFrame({"A": np.arange(9) + 0.5, "class": list("xyxxyxxyx")}).to_csv(
        "noise.csv", index=False
    )
    text = explain("noise.csv", "-p", "mdl+drop-uncut+log2")
    assert parse_rules(text) == [(["true"], "x", 6, 3)]
    assert "No gene was left" in text


def test_random_step_matches_fitted_pipeline(explain):
    frame, labels = write_data()
    steps = "sklearn.random_projection.GaussianRandomProjection:n_components=2"
    pipeline = mbench.FittedPipeline("c45", steps, seed=3).fit(frame, labels)
    rules = parse_rules(explain("data.csv", "-p", steps, "--seed", "3"))
    assert sum(rule[2] for rule in rules) == (pipeline.predict(frame) == labels).sum()


def test_test_cohort_is_excluded_from_fit(explain):
    frame, labels = write_data()
    write_data("cohort.csv", rows=50, seed=1)
    text = explain("data.csv", "--test", "cohort.csv", "-p", "mdl")
    assert_rules_hold(text, frame, labels)
    assert re.search(r"\d+ of the 50 test samples", " ".join(text.split()))


def test_options_are_applied_and_validated(explain):
    write_data()
    text = explain("data.csv", "--min-leaf", "100", "-o", "leaf.svg")
    assert [when for when, *_ in parse_rules(text)] == [["true"]]
    assert "confidence" in explain("data.csv", "--confidence", "2", status=2)
    for preprocess in ["log2", "mdl"], [f"{PCA}:n_components=9"]:
        assert get_input_error(preprocess=preprocess).parameter == "preprocess"
    assert "Did you mean 'mdl'" in explain("data.csv", "-p", "mld", status=2)
    assert "suite" in explain("demo", status=2)


def test_names_are_not_interpreted_as_markup(explain):
    write_data(genes=MARKUP_NAMES)
    text = explain("data.csv", "-o", "tree.svg")
    svg_texts = [element.text for element in ElementTree.parse("tree.svg").iter() if element.text]
    for name in MARKUP_NAMES[:2]:
        assert name in text
        assert name in svg_texts
    assert sum(line.startswith("Rule ") for line in svg_texts) == len(parse_rules(text))


@pytest.mark.parametrize(("suffix", "signature"), [("png", b"\x89PNG"), ("PDF", b"%PDF")])
def test_overwriting_requires_force(explain, tmp_path, suffix, signature):
    write_data()
    (path := tmp_path / f"tree.{suffix}").write_text("original")
    assert get_input_error(output=path).parameter == "force"
    assert path.read_text() == "original"
    explain("data.csv", "-o", path.name, "--force")
    assert path.read_bytes().startswith(signature)


@pytest.mark.parametrize("name", ["tree", "absent/tree.svg"])
def test_invalid_output_is_rejected(tmp_path, name):
    error = get_input_error(output=tmp_path / name)
    assert (error.parameter, error.source) == ("output", str(tmp_path / name))


def test_failed_drawing_keeps_existing_file(tmp_path, monkeypatch):
    write_data()
    (path := tmp_path / "tree.svg").write_text("original")
    monkeypatch.setattr(picture, "MAX_LEAVES", 2)
    assert get_input_error(output=path, force=True).parameter == "min_leaf"
    assert path.read_text() == "original"
    assert sorted(file.name for file in tmp_path.iterdir()) == ["data.csv", "tree.svg"]


def test_output_is_not_written_through_symlink(explain, tmp_path):
    write_data()
    (path := tmp_path / "tree.svg").symlink_to("target")
    assert get_input_error(output=path).parameter == "force"
    explain("data.csv", "-o", path.name, "--force")
    assert not (tmp_path / "target").exists()


def test_labels_are_disjoint_and_inside_figure(explain, monkeypatch):
    figures = []
    save = picture.Figure.savefig
    monkeypatch.setattr(
        picture.Figure, "savefig", lambda self, *a, **k: (figures.append(self), save(self, *a, **k))
    )
    frame, _ = write_data(genes=MARKUP_NAMES, rows=90)
    names = np.array(["a long name for a class " * 3, "b", "c", "d"])
    frame.assign(**{"class": names[(frame > 400).sum(axis=1)]}).to_csv("data.csv", index=False)
    assert len(parse_rules(explain("data.csv", "--min-leaf", "1", "-o", "tree.svg"))) > 3
    [figure] = figures
    boxes = [text.get_window_extent() for text in figure.texts]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_import_does_not_load_numpy():
    code = "import sys, mbench_trees.explain; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_counts_are_normalised_as_in_compare(tmp_path, capsys):
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    counts = rng.poisson(np.outer(1 + 2 * y, rng.lognormal(5, 1.5, 300)))
    pd.DataFrame(counts).add_prefix("gene").assign(label=y).to_csv(tmp_path / "x.csv", index=False)
    assert run(["explain", str(tmp_path / "x.csv")]) == 0
    assert "log-cpm(gene" in capsys.readouterr().out
    assert run(["explain", str(tmp_path / "x.csv"), "--normalize", "none"]) == 0
    assert "log-cpm" not in capsys.readouterr().out
