import gzip
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdata

import mbench
from format_writers import write_rds
from tables import (
    LABELS,
    SAMPLES,
    assert_expected_dataset,
    get_input_error,
    get_labels,
    join_notes,
    make_labelled_frame,
    make_sample_sheet,
    make_transposed_frame,
    make_values,
    write_file,
)


@pytest.fixture(scope="module")
def r_directory(tmp_path_factory):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    directory = tmp_path_factory.mktemp("r")
    make_labelled_frame().to_csv(directory / "frame.csv")
    make_transposed_frame().to_csv(directory / "matrix.csv")
    make_sample_sheet().to_csv(directory / "sheet.csv", index=False)
    script = Path(__file__).with_name("r_objects.R")
    subprocess.run(["Rscript", script], cwd=directory, check=True)
    return directory


@pytest.fixture
def r_files(r_directory, use_temporary_directory, monkeypatch):
    monkeypatch.chdir(r_directory)


def get_load_error(name, **options):
    with pytest.raises(mbench.InputError) as error_info:
        mbench.load(name, **options)
    return error_info.value


@pytest.mark.usefixtures("r_files")
class TestFilesFromR:
    @pytest.mark.parametrize(
        "name", ["matrix", "ascii", "version2", "sparse", "triplets", "rows", "tibble"]
    )
    def test_matrix_with_a_sample_sheet(self, name):
        assert_expected_dataset(mbench.load(f"{name}.rds", labels="sheet.csv"))

    @pytest.mark.parametrize(
        "name",
        [
            *("frame", "matrix-column", "list", "nested"),
            *("eset", "eset-list", "eset-controls", "dge", "elist"),
        ],
    )
    def test_object_with_its_labels(self, name):
        data = mbench.load(f"{name}.rds")
        assert_expected_dataset(data)
        assert list(data.samples) == SAMPLES

    @pytest.mark.parametrize("name", ["se", "se-reference", "dds", "sce"])
    def test_summarized_experiment_and_its_assays(self, name):
        data = mbench.load(f"{name}.rds", label="condition")
        assert_expected_dataset(data)
        assert list(data.classes) == ["tumour", "normal"]
        assert list(data.annotations["run"]) == ["a"] * 4 + ["b"] * 8
        assert "'negated'" in join_notes(data)
        negated = mbench.load(f"{name}.rds", label="condition", layer="negated")
        np.testing.assert_array_equal(negated.X, -make_values())

    @pytest.mark.parametrize("name", ["sheet.rds", "factor.rds", "named.rds", "eset.rds"])
    def test_r_file_as_the_sample_sheet(self, name):
        assert_expected_dataset(mbench.load("matrix.csv", labels=name))

    @pytest.mark.parametrize("options", [{}, {"labels": "workspace.RData"}])
    def test_frame_in_the_same_file_is_joined_by_id(self, options):
        assert_expected_dataset(mbench.load("workspace.RData", label="condition", **options))

    def test_frame_with_other_ids_is_not_joined_by_position(self):
        assert get_load_error("unmatched.RData", label="condition").source == "unmatched.RData"

    def test_several_sample_sheets(self):
        error = get_load_error("matrix.csv", labels="sheets.RData", label="condition")
        assert error.parameter == "label"
        for options in [{"label": "first$condition"}, {"object": "first"}]:
            assert_expected_dataset(mbench.load("matrix.csv", labels="sheets.RData", **options))

    def test_object_selects_among_several(self):
        assert get_load_error("several.rda").parameter == "object"
        assert_expected_dataset(mbench.load("several.rda", object="m"))
        np.testing.assert_array_equal(
            mbench.load("several.rda", object="negated").X, -make_values()
        )

    @pytest.mark.parametrize("name", ["study", "counts", "study$counts", "study/counts"])
    def test_object_names_a_list_member(self, name):
        assert_expected_dataset(mbench.load("nested.rds", object=name))

    @pytest.mark.parametrize(
        ("name", "option"),
        [("eset", "object"), ("eset", "layer"), ("eset", "sheet"), ("frame", "layer")],
    )
    def test_unusable_option_is_rejected(self, name, option):
        assert get_load_error(f"{name}.rds", **{option: "other"}).parameter == option

    def test_numeric_row_names_are_names(self):
        data = mbench.load("entrez.rds", labels="sheet.csv")
        assert_expected_dataset(data, ["7157", "672", "4609", "1956", "3845", "213"])

    def test_missing_values_encodings_and_dates(self):
        data = mbench.load("types.rds", group="none")
        assert np.flatnonzero(np.isnan(data.X)).tolist() == [0]
        assert get_labels(data) == ["café", "thé"] * 6
        assert [cell or None for cell in data.annotations["code"][:2]] == [None, "1"]
        assert data.annotations["day"][1] == "2020-01-02"
        assert [cell or None for cell in data.annotations["flag"][:3]] == ["TRUE", "FALSE", None]

    def test_missing_value_is_a_quiet_nan(self):
        with np.errstate(invalid="raise"):
            assert np.isnan(mbench.load("missing.rds", labels="sheet.csv").X - 1).sum() == 1

    def test_code_is_not_evaluated(self):
        assert_expected_dataset(mbench.load("code.RData"))
        assert "expected a matrix" in get_load_error("closure.rds").message
        assert "cannot be parsed" in get_load_error("promise.RData").message
        assert not Path("executed").exists()

    @pytest.mark.parametrize("name", ["large-sparse", "large-sequence"])
    def test_compact_object_beyond_the_limits_is_rejected(self, name):
        assert "exceeds the limits" in get_load_error(f"{name}.rds").message

    @pytest.mark.parametrize(("name", "free_bytes"), [("zeros", 5e7), ("strings", 2e8)])
    def test_compressed_bomb_is_rejected_before_parsing(self, name, free_bytes, monkeypatch):
        monkeypatch.setattr("mbench.io.limits.get_free_memory", lambda: free_bytes)
        monkeypatch.delattr("mbench_formats.r.parsing.parse_data")
        assert "GB of memory" in get_load_error(f"{name}.rds").message

    def test_sparse_index_out_of_bounds_is_rejected(self):
        assert "corrupt" in get_load_error("bad-index.rds", labels="sheet.csv").message


def write_frame(name="x.rds", **options):
    write_rds(name, make_labelled_frame(), **options)
    return Path(name).read_bytes()


def test_file_that_is_gzipped_again():
    assert_expected_dataset(mbench.load(write_file("x.rds.gz", write_frame())))


def test_deeper_compression_is_not_expanded():
    assert get_input_error(gzip.compress(write_frame()), "x.rds.gz").value == "gzip"


@pytest.mark.parametrize("compression", [None, "gzip", "xz", "bzip2"])
def test_truncated_file_is_rejected(compression):
    content = write_frame(compression=compression)
    assert "truncated" in get_input_error(content[: len(content) // 2], "x.rds").message


def test_unnamed_columns_do_not_match_numbers_in_the_sample_sheet():
    rdata.write_rds("x.rds", np.random.default_rng(0).normal(size=(12, 60)))
    write_file("sheet.csv", pd.DataFrame({"id": range(20, 32), "condition": LABELS}))
    assert get_load_error("x.rds", labels="sheet.csv").parameter in ("labels", "genes_in")


@pytest.mark.parametrize(
    ("name", "options", "shape", "total"),
    [
        ("ClassifyR-asthma.RData", {}, (190, 2000), 3601965.51),
        ("curatedBladderData-GSE89_eset.rda", {"label": "summarystage"}, (40, 5466), 2209086.88094),
        ("MetaPCA-prostate.rda", {"object": "Yu"}, (108, 1358), 1109456.6828),
        ("TBSignatureProfiler-TB_hiv.rda", {"label": "Disease"}, (31, 25369), 744526591),
    ],
)
def test_published_files(mirror, name, options, shape, total):
    data = mbench.load(mirror / name, group="none", **options)
    assert data.X.shape == shape
    assert data.X.sum() == pytest.approx(total)
