"""A small data set, and functions that write it in every format."""

import gzip
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io

import mbench

GENES = ["TP53", "BRCA1", "MYC", "EGFR", "KRAS", "ALB"]
SAMPLES = [f"S{i:02}" for i in range(12)]
LABELS = ["tumour", "normal"] * 6


def make_values():
    X = (np.random.default_rng(0).normal(size=(12, 6)) * 900).round(2)
    X[::2, :2] += 800
    return X.round(2)


def make_frame(**columns):
    """Return samples x genes, followed by `columns`."""
    return pd.DataFrame(make_values(), pd.Index(SAMPLES, name="sample"), GENES).assign(**columns)


def make_labelled_frame(**columns):
    return make_frame(**{"class": LABELS}, **columns)


def make_other_samples(frame):
    """Return `frame` with other ids and values, for use as a test cohort."""
    values = np.random.default_rng(1).normal(size=(len(GENES), len(frame))) * 900
    return frame.rename(index="T{}".format).assign(**dict(zip(GENES, values, strict=True)))


def make_random_word(rng, length=7):
    return "".join(rng.choice(list("bfgjkqvwxz"), length))


def make_gene_names(rng, style, count):
    def make_symbol(index):
        return make_random_word(rng, 4).upper() + (str(index) if index % 3 else "")

    makers = {
        "ensembl": "ENSG{:011}".format,
        "probes": lambda index: f"{1000 + index}{'_s' * (index % 4 == 0)}_at",
        "numbered": "V{}".format,
        "symbols": make_symbol,
        "mouse": lambda index: make_symbol(index).capitalize(),
        "mixed": lambda index: make_symbol(index) if index % 2 else f"ENSG{index:011}",
    }
    return [makers[style](index) for index in range(count)]


def make_expression_frame(rng, style="ensembl", scale="log", sample_count=60, gene_count=300):
    """Return samples x genes without signal, as log values or as counts."""
    shape = (sample_count, gene_count)
    if scale == "log":
        values = rng.normal(8, 1, shape).round(3)
    else:
        values = rng.poisson(rng.lognormal(3, 2.5, gene_count) * rng.gamma(8, 1 / 8, shape))
    samples = pd.Index([f"S{index + 1}" for index in range(sample_count)], name="sample")
    return pd.DataFrame(values, samples, make_gene_names(rng, style, gene_count))


def make_transposed_frame():
    return make_frame().T.rename_axis("gene")


def make_sample_sheet(**columns):
    return pd.DataFrame({"sample": SAMPLES, "condition": LABELS, **columns})


def write_file(name, content, **options):
    """Write text, bytes or a frame to a file in the working directory."""
    if isinstance(content, pd.DataFrame):
        options.setdefault("index", not isinstance(content.index, pd.RangeIndex))
        content = content.to_csv(lineterminator="\n", **options)
    data = content if isinstance(content, bytes) else content.encode()
    Path(name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
    return name


def load_content(content, name="x.csv", **options):
    return mbench.load(write_file(name, content), **options)


def get_input_error(content, name="x.csv", **options):
    with pytest.raises(mbench.InputError) as error_info:
        load_content(content, name, **options)
    return error_info.value


def get_error_message(content, name="x.csv", **options):
    return str(get_input_error(content, name, **options))


def get_labels(data):
    return [data.classes[code] for code in data.y]


def join_notes(data):
    return " ".join(data.notes)


def assert_expected_dataset(data, genes=GENES):
    np.testing.assert_array_equal(data.X, make_values())
    assert data.X.flags.c_contiguous
    assert get_labels(data) == LABELS
    assert list(data.genes) == genes


def format_gct_text(has_metadata=False):
    body = make_transposed_frame().rename_axis("id")
    body.insert(0, "Description", "a gene")
    header, rows = body.to_csv(sep="\t", lineterminator="\n").split("\n", 1)
    if not has_metadata:
        return f"#1.2\n6\t12\n{header}\n{rows}"
    return f"#1.3\n6\t12\t1\t1\n{header}\n" + "\t".join(["tissue", "na", *LABELS]) + f"\n{rows}"


def format_geo_text(*characteristics, has_rows=True):
    def format_line(name, cells):
        return "\t".join([name, *(f'"{cell}"' for cell in cells)]) + "\n"

    characteristics = characteristics or [[f"tissue: {label}" for label in LABELS]]
    return "".join(
        [
            '!Series_title\t"A study"\n!Series_supplementary_file\t"ftp://x/GSE1_counts.csv.gz"\n\n',
            format_line("!Sample_title", SAMPLES),
            *(format_line("!Sample_characteristics_ch1", cells) for cells in characteristics),
            "!series_matrix_table_begin\n",
            format_line('"ID_REF"', [f"GSM{i}" for i in range(12)]),
            make_transposed_frame().to_csv(sep="\t", header=False, lineterminator="\n")
            if has_rows
            else "",
            "!series_matrix_table_end\n",
        ]
    )


def format_rows():
    return make_labelled_frame().to_csv(header=False, index=False, lineterminator="\n")


def format_arff_text(body=None):
    header = "".join(f"@attribute {gene} numeric\n" for gene in GENES)
    return (
        f"@relation x\n{header}@attribute class {{normal,tumour}}\n@data\n{body or format_rows()}"
    )


def write_h5ad_files():
    import anndata

    obs, var = pd.DataFrame({"condition": LABELS}, SAMPLES), pd.DataFrame(index=GENES)
    for name, X in [
        ("dense.h5ad", make_values()),
        ("sparse.h5ad", scipy.sparse.csr_array(make_values())),
    ]:
        anndata.AnnData(X, obs, var).write_h5ad(name)
        yield name


def write_all_formats():
    """Write the data in each format and orientation, and return the source and options of each."""
    transposed, labels = (
        make_transposed_frame(),
        write_file("labels.csv", make_sample_sheet().iloc[::-1]),
    )
    with_label_row = make_labelled_frame().T.rename_axis("gene")
    make_labelled_frame().to_excel("rows.xlsx")
    with_label_row.to_excel("columns.xlsx")
    make_labelled_frame().to_parquet("rows.parquet")
    transposed.to_parquet("columns.parquet")
    write_file("x.names", "normal, tumour.\n" + "".join(f"{gene}: continuous.\n" for gene in GENES))
    write_file("x.cls", "12 2 1\n# normal tumour\n" + " ".join(LABELS))
    cells = np.array(LABELS, object)[:, None]
    scipy.io.savemat("rows.mat", {"X": make_values(), "Y": cells})
    scipy.io.savemat("columns.mat", {"X": make_values().T, "Y": cells.T}, do_compression=True)
    sparse = "".join(
        "{" + ", ".join(f"{j} {c}" for j, c in enumerate(row.split(",")) if c != "normal") + "}\n"
        for row in format_rows().splitlines()
    )
    self_contained = [
        write_file("rows.csv", make_labelled_frame()),
        write_file("rows.tsv.gz", make_labelled_frame(), sep="\t"),
        write_file("columns.csv", with_label_row),
        "rows.xlsx",
        "columns.xlsx",
        write_file("book.xlsx.gz", Path("rows.xlsx").read_bytes()),
        "rows.parquet",
        write_file("x.gct", format_gct_text()),
        write_file("metadata.gct.gz", format_gct_text(has_metadata=True)),
        write_file("GSE1_series_matrix.txt.gz", format_geo_text()),
        write_file("GSE1.txt", format_geo_text()),
        write_file("dense.arff", format_arff_text()),
        write_file("sparse.arff.gz", format_arff_text(sparse)),
        write_file("x.data", format_rows()),
        "x.names",
        "rows.mat",
        "columns.mat",
        *(write_h5ad_files() if find_spec("anndata") else []),
    ]
    unlabelled = [
        write_file("columns.tsv", transposed, sep="\t"),
        write_file("unlabelled.csv", make_frame()),
    ]
    return {
        **{name: (name, {}) for name in self_contained},
        **{name: (name, {"labels": labels}) for name in [*unlabelled, "columns.parquet"]},
        "cls": ("columns.tsv", {"labels": "x.cls"}),
        "frame": (make_labelled_frame(), {}),
        "transposed frame": (with_label_row, {}),
        "arrays": ((make_values(), LABELS), {}),
        "frame and series": ((transposed, pd.Series(LABELS, SAMPLES).iloc[::-1]), {}),
    }


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    """Run each test of an importing module in an empty directory."""
    monkeypatch.chdir(tmp_path)
