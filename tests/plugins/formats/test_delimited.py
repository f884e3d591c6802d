import csv
import io
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mbench
from tables import (
    GENES,
    LABELS,
    SAMPLES,
    assert_expected_dataset,
    get_input_error,
    get_labels,
    join_notes,
    load_content,
    make_frame,
    make_labelled_frame,
    make_sample_sheet,
    make_transposed_frame,
    make_values,
    write_file,
)


def format_csv(table, **options):
    return table.to_csv(lineterminator="\n", **options)


def map_lines(content, transform):
    return "".join(transform(line) + "\n" for line in content.splitlines())


def format_numbers(table, format_number, **options):
    return format_csv(
        table.map(lambda c: format_number(c) if isinstance(c, float) else c), **options
    )


DIALECTS = {
    "bom": lambda t: "\ufeff" + format_csv(t),
    "crlf": lambda t: format_csv(t).replace("\n", "\r\n"),
    "cr": lambda t: format_csv(t).replace("\n", "\r"),
    "no last newline": lambda t: format_csv(t).rstrip(),
    "tabs": lambda t: format_csv(t, sep="\t"),
    "pipes": lambda t: format_csv(t, sep="|"),
    "spaces": lambda t: format_csv(t, sep=" "),
    "decimal commas": lambda t: format_numbers(t, lambda c: str(c).replace(".", ","), sep=";"),
    "quoted decimal commas": lambda t: format_numbers(t, lambda c: str(c).replace(".", ",")),
    "thousands": lambda t: format_numbers(t, lambda c: f"{c:,.2f}"),
    "thousands points": lambda t: format_numbers(
        t, lambda c: f"{c:_.2f}".replace(".", ",").replace("_", "."), sep=";"
    ),
    "minus signs": lambda t: format_csv(t).replace("-", "\N{MINUS SIGN}"),
    "exponents": lambda t: format_numbers(t, lambda c: f"{c:+.6E}"),
    "all quoted": lambda t: format_csv(t, quoting=csv.QUOTE_ALL),
    "padded": lambda t: format_csv(t).replace(",", " , "),
    "title": lambda t: "Expression, batch 2\n\n" + format_csv(t),
    "padded title": lambda t: "Results,,,,,,,\nExported,2024-01-05,,,,,,\n" + format_csv(t),
    "sep line": lambda t: "sep=;\n" + format_csv(t, sep=";"),
    "comments": lambda t: "# made by a script\n# on a Monday\n" + format_csv(t) + "# the end\n",
    "hash header": lambda t: "#" + format_csv(t),
    "empty rows": lambda t: format_csv(t).replace("\n", "\n\n,,,,,,,\n  \n", 3),
    "trailing separator": lambda t: map_lines(format_csv(t), lambda line: line + ","),
    "trailing separator below": lambda t: (
        format_csv(t).replace("\n", ",\n").replace(",\n", "\n", 1)
    ),
    "empty first column": lambda t: map_lines(format_csv(t), lambda line: "," + line),
    "write.csv": lambda t: format_csv(t.rename_axis(""), quoting=csv.QUOTE_NONNUMERIC),
    "write.table": lambda t: format_csv(
        t, sep=" ", quoting=csv.QUOTE_NONNUMERIC, index_label=False
    ),
    "write.table with tabs": lambda t: format_csv(t, sep="\t", index_label=False),
    "numbered rows": lambda t: format_csv(t.reset_index()),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_gives_the_same_dataset(dialect):
    data = load_content(DIALECTS[dialect](make_labelled_frame()))
    assert_expected_dataset(data)
    assert list(data.samples) == SAMPLES
    labels = write_file(
        "labels.csv", DIALECTS[dialect](make_sample_sheet().set_index("sample").iloc[::-1])
    )
    assert_expected_dataset(load_content(DIALECTS[dialect](make_transposed_frame()), labels=labels))
    assert_expected_dataset(
        load_content(DIALECTS[dialect](make_labelled_frame().T.rename_axis("gene")))
    )


@pytest.mark.parametrize("token", ["", "NA", "null", "?", "NaN", "n/a", "#N/A", " na ", "-"])
def test_missing_values(token):
    data = load_content(format_csv(make_labelled_frame()).replace(str(make_values()[1, 2]), token))
    assert np.argwhere(np.isnan(data.X)).tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("cell", "hint"),
    [
        ("12..5", "decimal"),
        ("oops", "NA"),
        ("#DIV/0!", "NA"),
        ("-Inf", "log"),
        ("(12.5)", "minus sign"),
        ('"1,234"', "thousands"),
    ],
)
def test_invalid_cell_is_reported_with_its_row_and_column(cell, hint):
    error = get_input_error(
        format_csv(make_labelled_frame()).replace(str(make_values()[1, 2]), cell)
    )
    assert (error.source, error.value) == ("x.csv", cell.strip('"'))
    assert re.search(r"(?i)row 3 \('S01'\), column 4 \('MYC'\)", error.message)
    assert hint in error.hint
    error = get_input_error(
        format_csv(make_labelled_frame().T).replace(str(make_values()[1, 2]), cell)
    )
    assert re.search(r"(?i)row 4 \('MYC'\), column 3 \('S01'\)", error.message)


@pytest.mark.parametrize(("cell", "number"), [("<0.1", "3"), ("low", "3.5")])
def test_mostly_invalid_gene_column_is_not_treated_as_text(cell, number):
    assert get_input_error(make_labelled_frame(MYC=[cell] * 11 + [number])).value == cell


@pytest.mark.parametrize(("mark", "separator"), [(",", ","), (".", ";"), (",", "\t"), (".", "\t")])
def test_counts_with_thousands_separators_are_never_read_as_decimals(mark, separator):
    counts = make_transposed_frame().abs().add(500).astype(int)
    content = format_csv(counts.map(lambda c: f"{c:,}".replace(",", mark)), sep=separator)
    error = get_input_error(content, labels=write_file("y.csv", make_sample_sheet()))
    assert int(error.value.replace(mark, "")) in counts.to_numpy()
    assert "thousands" in error.hint


@pytest.mark.parametrize(
    ("content", "pattern"),
    [
        ("", "empty"),
        ("\n\n", "no table"),
        ("sample,TP53,class\n", "no rows"),
        (format_csv(make_labelled_frame())[:-30], "row 13 "),
        (format_csv(make_labelled_frame()).replace("S03", '"S03'), "line 5 .*quote"),
        (format_csv(make_labelled_frame()).replace("\n", "\n,ng,ng,ng,ng,ng,ng,\n", 1), "units"),
        (format_csv(make_labelled_frame()).replace("S03", "Sé").encode("cp1252"), "UTF-8"),
        (format_csv(make_labelled_frame()).encode("utf-16"), "UTF-8"),
        (format_csv(make_labelled_frame()).encode("utf-16-le"), "UTF-8"),
        (
            format_csv(make_labelled_frame()).replace(str(make_values()[0, 0]), "1e999"),
            "'S00'.* infinite",
        ),
        (
            format_csv(make_transposed_frame()).replace("gene,", "").replace("\n", ",\n", 1),
            r"\bR\b",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_invalid_file_is_rejected(content, pattern):
    error = get_input_error(content)
    assert error.source == "x.csv"
    assert re.search(pattern, str(error), re.IGNORECASE)


def test_truncated_gzip_is_rejected():
    path = Path(write_file("x.csv.gz", make_labelled_frame()))
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(mbench.InputError, match="truncated") as error_info:
        mbench.load(path)
    assert error_info.value.source == "x.csv.gz"


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "parquet", "mat", "h5ad", "gct", "arff"])
def test_csv_with_another_suffix_is_rejected(suffix):
    assert get_input_error(make_labelled_frame(), f"x.{suffix}").source == f"x.{suffix}"


def test_without_a_header():
    data = load_content(format_csv(make_labelled_frame(), header=False, index=False))
    assert_expected_dataset(data, list("123456"))
    assert "no header" in join_notes(data)
    counts = make_frame(code=[1, 0] * 6).abs().astype(int)
    np.testing.assert_array_equal(
        load_content(format_csv(counts, header=False, index=False), label="7").X, counts.iloc[:, :6]
    )


def test_numeric_gene_names():
    for names in (["7157", "672", "4609", "1956", "3845", "213"], [f"{j}.5" for j in range(6)]):
        table = make_labelled_frame().set_axis([*names, "class"], axis=1)
        assert_expected_dataset(load_content(format_csv(table, index=False)), names)


def test_feature_counts():
    counts = np.random.default_rng(0).integers(0, 900, (25, 4))
    files = [f"/data/run7/{name}.sorted.bam" for name in ("wt_1", "wt_2", "ko_1", "ko_2")]
    lines = ['# Program:featureCounts v2.0.1; Command:"featureCounts" "-a" "genes.gtf"']
    lines.append("\t".join(["Geneid", "Chr", "Start", "End", "Strand", "Length", *files]))
    for i, row in enumerate(counts):
        location = ["1;1", "5;90", "40;120", "+;+"] if i % 2 else ["2", "7", "99", "-"]
        lines.append("\t".join([f"G{i}", *location, "67", *map(str, row)]))
    data = load_content(
        "\n".join([*lines, "__no_feature\t\t\t\t\t\t9\t9\t9\t9"]), "sample.featureCounts"
    )
    np.testing.assert_array_equal(data.X, counts.T)
    assert get_labels(data) == ["wt", "wt", "ko", "ko"]
    assert "not samples: 'Chr', 'Start', 'End', 'Strand', 'Length'" in join_notes(data)
    assert data.normalization == "min-count+log-cpm"
    labels = write_file("y.csv", "id,group\nko_1,b\nko_2,b\nwt_2,a\nwt_1,a\n")
    assert get_labels(mbench.load("sample.featureCounts", labels=labels)) == list("aabb")


def test_cbioportal():
    table = make_transposed_frame().rename_axis("Hugo_Symbol").rename({"MYC": ""})
    table.insert(0, "Entrez_Gene_Id", [7157, 672, 4609, 1956, 3845, 213])
    rows = [
        f"P{sample}\t{sample}\t{label}\n" for sample, label in zip(SAMPLES, LABELS, strict=True)
    ]
    comments = "#Patient\tSample\tKind\n" * 2 + "#STRING\tSTRING\tSTRING\n#1\t1\t1\n"
    labels = write_file(
        "clinical.txt", comments + "PATIENT_ID\tSAMPLE_ID\tSUBTYPE\n" + "".join(rows)
    )
    data = load_content(format_csv(table, sep="\t"), "data_mrna.txt", labels=labels)
    assert_expected_dataset(data, [gene.replace("MYC", "4609") for gene in GENES])
    assert "not samples: 'Entrez_Gene_Id'" in join_notes(data)


def test_gene_names_stay_text_and_are_never_merged():
    names = ["1-Mar", "1-Mar", "2-Sep", "nan", "1E5", "007"]
    data = load_content(make_labelled_frame().T.set_axis([*names, "class"]).rename_axis("gene"))
    assert_expected_dataset(data, names)
    [note] = [note for note in data.notes if "1-Mar" in note]
    assert "1 gene name repeated" in note
    assert "3 gene names turned into dates" in note
    assert_expected_dataset(
        load_content(make_labelled_frame().set_axis([*names, "class"], axis=1)), names
    )


NUMBERS = st.floats(allow_infinity=False) | st.integers(-(10**6), 10**6).map(float)
NAMES = st.text("ab \t\n,;|\"'é%#\\", max_size=6).map(lambda middle: f"g{middle}z")


@given(
    st.lists(st.lists(NUMBERS, min_size=4, max_size=4), min_size=2, max_size=5),
    st.lists(NAMES, min_size=7, max_size=7, unique=True),
    st.sampled_from([(",", "."), ("\t", "."), (";", ","), (";", "."), ("\t", ",")]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.booleans(),
)
def test_round_trip(columns, names, dialect, quoting, transposed):
    delimiter, decimal = dialect
    X = np.array([[0.5, 1.25, 2.5, 3.75], *columns]).T
    genes, classes = ["first", *names[: len(columns)]], names[-2:] * 2
    table = [["id", *genes, "class"]]
    for i, row in enumerate(X.tolist()):
        table.append([f"s{i}", *(repr(x).replace(".", decimal) for x in row), classes[i]])
    stream = io.StringIO()
    writer = csv.writer(stream, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerows(zip(*table, strict=True) if transposed else table)
    data = load_content(stream.getvalue())
    np.testing.assert_array_equal(data.X, X)
    assert list(data.genes) == genes
    assert [" ".join(c.split()) for c in get_labels(data)] == [" ".join(c.split()) for c in classes]


def test_row_order_is_preserved_across_blocks(monkeypatch):
    monkeypatch.setattr("mbench.io.grid.BLOCK_CHARACTERS", 50)
    assert_expected_dataset(load_content(make_labelled_frame()))
