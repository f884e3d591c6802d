"""Samples to predict, and covariates."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import mbench
from mbench.datasets.loader import load_samples
from mbench.registry.discovery import Registry
from tables import (
    GENES,
    LABELS,
    SAMPLES,
    assert_expected_dataset,
    format_arff_text,
    get_input_error,
    load_content,
    make_frame,
    make_labelled_frame,
    make_other_samples,
    make_sample_sheet,
    make_values,
    use_temporary_directory,  # noqa: F401
    write_all_formats,
    write_file,
)

AGES = ["61", "-", *map(str, range(40, 50))]
STAGES = ["I", "II", "NA"] * 4


def read_samples(source, genes=GENES, **options):
    reading = mbench.Reading(**options)
    return load_samples(source, reading, Registry(()), genes, ["normal", "tumour"], "condition")


def test_every_format_gives_the_same_samples():
    for source, options in write_all_formats().values():
        samples = read_samples(source, mbench.load(source, **options).genes, **options)
        np.testing.assert_array_equal(samples.X, make_values())
        assert samples.labels in (LABELS, None)


@pytest.mark.parametrize("count", [1, 2, 12])
@pytest.mark.parametrize("in_rows", [True, False])
@pytest.mark.parametrize("has_labels", [True, False])
def test_any_sample_count_in_either_orientation(count, in_rows, has_labels):
    frame = (make_labelled_frame() if has_labels else make_frame())[:count]
    frame = frame.T if in_rows else frame
    for source in (frame, write_file("x.csv", frame)):
        samples = read_samples(source)
        np.testing.assert_array_equal(samples.X, make_values()[:count])
        assert (samples.genes, samples.samples) == (GENES, SAMPLES[:count])
        assert samples.labels == (LABELS[:count] if has_labels else None)


def test_arrays_and_vectors():
    X = make_values()
    for source, expected in [
        (X, X),
        (X.T, X),
        (X[:2].tolist(), X[:2]),
        (scipy.sparse.csr_array(X), X),
        (X[0], X[:1]),
        (make_frame().iloc[0], X[:1]),
    ]:
        np.testing.assert_array_equal(read_samples(source).X, expected)


def test_model_genes_and_empty_samples_are_never_dropped():
    frame = pd.DataFrame({"id": range(12), "y": [0, 1] * 6, "time": 3.5, "MYC": 1.0}, dtype=float)
    frame.loc[11] = np.nan
    samples = read_samples(frame, list(frame))
    np.testing.assert_array_equal(samples.X, frame)
    assert (samples.genes, samples.labels) == (list(frame), None)


def test_samples_that_the_sheet_lacks_have_no_label():
    samples = read_samples(make_frame(), labels=write_file("y.csv", make_sample_sheet()[1:]))
    assert samples.labels == [None, *LABELS[1:]]


def test_arff_with_unknown_classes_has_no_labels():
    rows = make_frame(label="?").to_csv(header=False, index=False)
    assert read_samples(write_file("x.arff", format_arff_text(rows))).labels is None


def test_gene_id_column_is_the_one_that_the_model_knows():
    frame = make_frame().T.rename_axis("symbol").reset_index()
    frame.insert(0, "gene_id", [f"ENSG{j:011}" for j in range(6)])
    assert read_samples(frame).genes == GENES


def test_one_sample_with_covariates():
    frame = make_frame(age=61, stage="II").reset_index(drop=True)[:1]
    samples = read_samples(write_file("x.csv", frame), covariates=("Age", "stage"))
    assert samples.covariates == {"Age": ["61"], "stage": ["II"]}
    assert (samples.genes, samples.samples) == (GENES, ["1"])


@pytest.mark.parametrize("layout", ["columns", "rows", "sheet"])
def test_covariates_leave_the_genes_in_training_set_and_cohort(layout):
    frame, options = make_frame(kind=LABELS, years=AGES, tnm=STAGES), {}
    if layout == "sheet":
        frame = make_frame()
        options["labels"] = write_file("y.csv", make_sample_sheet(years=AGES, tnm=STAGES))
    frame = frame.T if layout == "rows" else frame
    data = load_content(frame, covariates="Years,tnm", **options)
    assert_expected_dataset(data)
    assert data.covariates == ["years", "tnm"]
    assert data.annotations["years"] == ["61", None, *AGES[2:]]
    assert data.annotations["tnm"] == ["I", "II", None] * 4
    cohort = make_frame(kind=LABELS, YEARS=range(70, 82), tnm="III")
    options = {"test": write_file("t.csv", make_other_samples(cohort))}
    data = load_content(make_frame(kind=LABELS, years=AGES), covariates="years", **options)
    assert data.annotations["years"][12:] == list(map(str, range(70, 82)))


def test_covariates_of_a_loaded_data_set():
    data = mbench.load(load_content(make_labelled_frame(tnm=STAGES)), covariates="tnm,ALB")
    assert (data.covariates, data.genes) == (["tnm", "ALB"], GENES[:-1])


@pytest.mark.parametrize("name", ["absent", "class", "empty"])
def test_invalid_covariate_is_rejected(name):
    error = get_input_error(make_labelled_frame(empty=np.nan), covariates=name)
    assert (error.parameter, error.value) == ("covariates", name)


def test_anndata_in_memory():
    anndata = pytest.importorskip("anndata")
    obs, var = pd.DataFrame({"condition": LABELS}, SAMPLES), pd.DataFrame(index=GENES)
    data = anndata.AnnData(make_values() + 1, obs, var, layers={"other": make_values()})
    data.raw = anndata.AnnData(make_values(), obs, var)
    assert_expected_dataset(mbench.load(data, layer="other"))
    assert_expected_dataset(mbench.load(data, layer="raw"))
    assert "--layer selects 'other', 'raw'" in mbench.load(data).notes[0]
    assert read_samples(data).labels == LABELS
    with pytest.raises(mbench.InputError) as caught:
        mbench.load(data, layer="absent")
    assert caught.value.parameter == "layer"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["40,1", "7", "Unknown"], ["40.1", "7", None]),
        (["1,200.5", "999", "'--"], ["1200.5", "999", None]),
        (["1", "3b", "unknown"], ["1", "3b", None]),
    ],
)
def test_covariate_values_are_normalized(cells, expected):
    labels = write_file("y.tsv", make_sample_sheet(dose=cells * 4), sep="\t")
    data = load_content(make_frame(), labels=labels, covariates="dose")
    assert data.annotations["dose"] == expected * 4


def test_text_in_a_numeric_covariate_is_rejected():
    error = get_input_error(make_labelled_frame(years=[">89", *AGES[1:]]), covariates="years")
    assert (error.parameter, error.value) == ("covariates", ">89")


def test_counts_of_one_sample_need_no_header():
    text = "".join(f"{gene}\t{282 + index}\n" for index, gene in enumerate(GENES))
    samples = read_samples(write_file("counts.txt", text))
    assert (list(samples.genes), samples.X.tolist()) == (GENES, [list(range(282, 288))])
