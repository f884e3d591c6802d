"""Independent test cohorts."""

import json
from dataclasses import asdict

import numpy as np
import pytest

import mbench
from mbench.core.scale import ScaleSummary
from null_data import make_counts, make_noise, make_table, run_svm
from tables import (
    GENES,
    LABELS,
    format_gct_text,
    get_input_error,
    get_labels,
    join_notes,
    load_content,
    make_frame,
    make_labelled_frame,
    make_sample_sheet,
    make_transposed_frame,
    make_values,
    use_temporary_directory,  # noqa: F401
    write_file,
)


def test_a_cohort_is_matched_by_gene_name():
    cohort = (-make_frame()).iloc[:4, :0:-1].assign(NEW=5.5, **{"class": ["Tumour", "Normal"] * 2})
    data = load_content(
        make_labelled_frame(), test=write_file("cohort.csv", cohort.T.rename_axis(None))
    )
    assert data.genes == GENES[1:]
    np.testing.assert_array_equal(data.X, np.vstack([make_values(), -make_values()[:4]])[:, 1:])
    assert get_labels(data) == LABELS + LABELS[:4]
    assert data.test.tolist() == [False] * 12 + [True] * 4
    assert "share 5 genes, of 6 and 6" in join_notes(data)


def test_a_cohort_with_ensembl_versions_and_repeated_names():
    ids = [f"ENSG{j:011}" for j in (1, 2, 3, 3, 4, 4)]
    cohort = make_labelled_frame().set_axis(
        [*(f"{i}.7" for i in ids[:5]), "other", "class"], axis=1
    )
    data = load_content(
        make_labelled_frame().set_axis([*ids, "class"], axis=1), test=write_file("t.csv", cohort)
    )
    assert data.genes == ids[:4]
    np.testing.assert_array_equal(data.X[12:], make_values()[:, :4])


def test_one_sheet_can_cover_both_files_or_each_has_its_own():
    train, test = (
        make_transposed_frame().iloc[:, :8],
        write_file("t.csv", make_transposed_frame().iloc[:, 8:]),
    )
    assert (
        get_labels(load_content(train, labels=write_file("y.csv", make_sample_sheet()), test=test))
        == LABELS
    )
    test_sheet = write_file("z.csv", make_sample_sheet()[8:].rename(columns={"condition": "kind"}))
    data = load_content(
        train,
        labels=write_file("y.csv", make_sample_sheet()[:8]),
        test=test,
        test_labels=test_sheet,
    )
    assert get_labels(data) == LABELS


def test_the_training_cls_never_labels_the_cohort():
    labels = write_file("y.cls", "12 2 1\n# tumour normal\n" + "0 1 " * 6)
    assert (
        get_input_error(
            format_gct_text(), "x.gct", labels=labels, test=write_file("t.gct", format_gct_text())
        ).parameter
        == "test_labels"
    )


def test_cohort_levels_and_classes_are_matched_by_name():
    def format_arff(levels, classes):
        header = f"@attribute size {{{levels}}}\n@attribute class {{{classes}}}\n@data\n"
        return header + "s,a\nl,a\nl,b\ns,b\n"

    data = load_content(
        format_arff("s,l", "a,b"), "x.arff", test=write_file("t.arff", format_arff("l,s", "b,a"))
    )
    assert data.X[:, 0].tolist() == [0, 1, 1, 0] * 2
    assert data.y.tolist() == [0, 0, 1, 1] * 2


def test_incompatible_cohorts_are_rejected():
    other = write_file("t.csv", make_labelled_frame().set_axis([*"abcdef", "class"], axis=1))
    error = get_input_error(make_labelled_frame(), test=other)
    assert (error.source, error.parameter) == ("t.csv", "test")
    other = write_file("t.csv", (-make_frame()).assign(label=["tumour", "normal", "cyst"] * 4))
    error = get_input_error(make_labelled_frame(), test=other)
    assert (error.parameter, error.value) == ("classes", ["cyst"])
    assert load_content(make_labelled_frame(), test=other, classes="normal,tumour").test.sum() == 8
    other = write_file("t.csv", make_labelled_frame().iloc[:, 1:], header=False, index=False)
    assert get_input_error(make_labelled_frame(), test=other).parameter == "test"


def test_a_cohort_for_a_set_with_its_own_split():
    srbct = mbench.load("srbct")
    lines = [["id", *srbct.genes[:50], "class"], ["a", *["1.5"] * 50, "BL"], ["b", *"2" * 50, "NB"]]
    data = mbench.load("srbct", test=write_file("t.csv", "\n".join(map(",".join, lines))))
    assert (data.X.shape, data.test.sum()) == ((85, 50), 2)


def split_table(X):
    table = make_table(np.random.default_rng(0), X, np.arange(len(X)) % 2)
    return table.iloc[:40], table.iloc[40:]


@pytest.mark.parametrize(
    "transform",
    [
        lambda X: X + 0.01,
        lambda X: 2**X,
        lambda X: (X - X.mean(axis=0)) / X.std(axis=0),
        lambda X: X + 0.5 * np.random.default_rng(1).normal(size=X.shape),
    ],
)
def test_training_samples_are_never_tested(transform):
    X = make_noise(np.random.default_rng(0), 60)
    train, cohort = split_table(np.vstack([X[:40], transform(X[34:])]))
    data = mbench.load(train, test=write_file("t.csv", cohort))
    assert (data.samples[40:], data.cohort) == (list(cohort.index[6:]), "t.csv")
    train, cohort = split_table(np.vstack([X[:40], transform(X[20:40])]))
    assert get_input_error(train, test=write_file("t.csv", cohort)).parameter == "test"


@pytest.mark.parametrize(
    ("is_counts", "transform", "is_mismatch"),
    [
        (False, lambda X: X + 0.5, False),
        (False, lambda X: 2**X, True),
        (False, lambda X: X - 8, True),
        (False, lambda X: X * np.log10(2), True),
        (True, lambda X: 30 * X, False),
        (True, lambda X: np.log2(X + 1), True),
    ],
)
def test_a_cohort_on_another_scale_stops_unless_ranked(is_counts, transform, is_mismatch):
    rng = np.random.default_rng(0)
    X = make_counts(rng, rng.uniform(0.5, 2, 60)) if is_counts else make_noise(rng)
    train, cohort = split_table(np.vstack([X[:40], transform(X[40:])]))
    options = {"test": write_file("t.csv", cohort), "protocol": "holdout"}
    if is_mismatch:
        with pytest.raises(mbench.InputError) as raised:
            run_svm(train, **options)
        assert raised.value.parameter == "normalize"
        options["preprocess"] = "rank"
    assert len(run_svm(train, **options).predictions) == 20


def test_a_stored_scale_judges_one_sample():
    X = make_noise(np.random.default_rng(0))
    summary = ScaleSummary(**json.loads(json.dumps(asdict(ScaleSummary.from_matrix(X[:30])))))
    assert not any(summary.describe_mismatch(row[None]) for row in X[30:])
    assert all(summary.describe_mismatch(2 ** row[None]) for row in X[30:])
