"""Times each reader against pandas, pyarrow, SciPy, anndata or rdata on the same bytes.

    python tests/bench/readers.py [--shape SAMPLESxGENES]... [--repeats N] [--cpu] [FORMAT]...

mbench's time is that of `mbench.load`: parsing, layout inference, joining the labels, and building
a C-ordered float64 matrix, with the audit; the reader's share is shown too. Each baseline is given
the layout and builds the same matrix; the fastest is shown. Times are the minimum over the repeats
and exclude imports. They are wall-clock times, or with --cpu CPU times, which vary less under load.
The ratio is mbench's time over the baseline's.
"""

import argparse
import gzip
import io
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet
import rdata
import scipy.io
import scipy.sparse
from tabulate import tabulate

import mbench
from mbench.io.readers import read_file

SHAPES = [(60, 500), (100, 20_000), (5000, 200)]
# A workbook holds 16,384 columns at most, and is slow to write.
EXCEL_SHAPES = [(60, 500), (40, 5000)]


def parse_shape(text):
    sample_count, gene_count = map(int, text.split("x"))
    return sample_count, gene_count


def format_tall_table(frame, quoting="none"):
    """Return tab-delimited text with the index first. pyarrow writes it ten times as fast."""
    table = pyarrow.Table.from_pandas(frame.reset_index(), preserve_index=False)
    options = pyarrow.csv.WriteOptions(
        delimiter="\t", quoting_style=quoting, quoting_header=quoting
    )
    pyarrow.csv.write_csv(table, buffer := io.BytesIO(), options)
    return buffer.getvalue().decode()


def make_data(sample_count, gene_count):
    values = np.random.default_rng(0).lognormal(4, 1.5, (sample_count, gene_count)).round(3)
    index = pd.Index([f"s{i}" for i in range(sample_count)], name="sample")
    frame = pd.DataFrame(values, index, [f"g{j}" for j in range(gene_count)])
    return frame, pd.Series(np.resize(["normal", "tumour"], sample_count), index, name="class")


def to_matrix(frame):
    return np.ascontiguousarray(frame.select_dtypes("number").to_numpy(float))


def make_text_baselines(path, separator=",", skip=0, header=True, genes_in_rows=False, footer=0):
    def extract_matrix(frame):
        frame = frame.select_dtypes("number")
        return to_matrix(frame.T if genes_in_rows else frame)[:, : -footer or None]

    def read_with_pandas():
        options = {"sep": separator, "skiprows": skip, "header": 0 if header else None}
        return extract_matrix(pd.read_csv(path, **options))

    def read_with_pyarrow():
        read = pyarrow.csv.ReadOptions(
            skip_rows=skip, autogenerate_column_names=not header, block_size=1 << 24
        )
        parse = pyarrow.csv.ParseOptions(
            delimiter=separator, invalid_row_handler=lambda row: "skip"
        )
        return extract_matrix(pyarrow.csv.read_csv(path, read, parse).to_pandas())

    return {"pandas": read_with_pandas, "pyarrow": read_with_pyarrow}


def write_csv(directory, X, y):
    pd.concat([X, y], axis=1).to_csv(path := directory / "x.csv")
    return path, {}, make_text_baselines(path)


def write_csv_gz(directory, X, y):
    path = directory / "x.csv.gz"
    path.write_bytes(gzip.compress(write_csv(directory, X, y)[0].read_bytes(), 1))
    return path, {}, make_text_baselines(path)


def write_tsv_with_sheet(directory, X, y):
    (path := directory / "x.tsv").write_text(format_tall_table(X.T.rename_axis("gene")))
    y.to_csv(directory / "y.csv")
    return (
        path,
        {"labels": directory / "y.csv"},
        make_text_baselines(path, "\t", genes_in_rows=True),
    )


def write_gct(directory, X, y):
    body = X.T.rename_axis("Name")
    body.insert(0, "Description", "a gene")
    path = directory / "x.gct"
    path.write_text(f"#1.2\n{X.shape[1]}\t{len(X)}\n" + format_tall_table(body))
    path.with_suffix(".cls").write_text(f"{len(y)} 2 1\n# normal tumour\n{' '.join(y)}\n")
    return path, {}, make_text_baselines(path, "\t", skip=2, genes_in_rows=True)


def write_geo(directory, X, y):
    classes = "\t".join(f'"tissue: {label}"' for label in y)
    body = format_tall_table(X.T.rename_axis("ID_REF"), "needed")
    path = directory / "x_series_matrix.txt"
    path.write_text(
        f"!Sample_characteristics_ch1\t{classes}\n"
        f"!series_matrix_table_begin\n{body}!series_matrix_table_end\n"
    )
    baselines = make_text_baselines(path, "\t", skip=2, genes_in_rows=True)
    return (
        path,
        {},
        baselines | {"pandas": make_text_baselines(path, "\t", 2, True, True, 1)["pandas"]},
    )


def write_arff(directory, X, y):
    header = ["@relation x", *(f"@attribute {gene} numeric" for gene in X)]
    header += ["@attribute class {normal,tumour}", "@data\n"]
    path = directory / "x.arff"
    path.write_text("\n".join(header) + pd.concat([X, y], axis=1).to_csv(header=False, index=False))
    return path, {}, make_text_baselines(path, skip=len(header), header=False)


def write_c45(directory, X, y):
    names = ["normal, tumour.", *(f"{gene}: continuous." for gene in X)]
    (directory / "x.names").write_text("\n".join(names))
    pd.concat([X, y], axis=1).to_csv(path := directory / "x.data", header=False, index=False)
    return path, {}, make_text_baselines(path, header=False)


def write_excel(directory, X, y):
    pd.concat([X, y], axis=1).to_excel(path := directory / "x.xlsx")
    return path, {}, {"pandas": lambda: to_matrix(pd.read_excel(path, engine="calamine"))}


def write_parquet(directory, X, y):
    pd.concat([X, y], axis=1).to_parquet(path := directory / "x.parquet")
    return path, {}, {"pyarrow": lambda: to_matrix(pyarrow.parquet.read_table(path).to_pandas())}


def write_matlab(directory, X, y):
    scipy.io.savemat(
        path := directory / "x.mat", {"X": X.to_numpy(), "Y": (y == "tumour").to_numpy()}
    )
    return path, {}, {"SciPy": lambda: np.ascontiguousarray(scipy.io.loadmat(path)["X"])}


def write_h5ad(directory, X, y):
    import anndata

    data = anndata.AnnData(X.to_numpy(), y.to_frame(), pd.DataFrame(index=X.columns))
    data.write_h5ad(path := directory / "x.h5ad")
    return path, {}, {"anndata": lambda: np.ascontiguousarray(anndata.read_h5ad(path).X)}


def write_sample_sheet(directory, y):
    y.to_csv(directory / "y.csv")
    return {"labels": directory / "y.csv"}


def write_r(directory, X, y):
    frame = X.T.set_axis(X.columns.astype(object))
    rdata.write_rds(path := directory / "x.rds", frame)
    baselines = {"rdata": lambda: to_matrix(rdata.read_rds(path).T)}
    return path, write_sample_sheet(directory, y), baselines


def write_soft_dataset(directory, X, y):
    lines = ["^DATASET = GDS1"]
    for label, samples in y.groupby(y).groups.items():
        lines += [f"^SUBSET = {label}", f"!subset_description = {label}", "!subset_type = tissue"]
        lines.append(f"!subset_sample_id = {','.join(samples)}")
    lines += ["^DATASET = GDS1", "!dataset_table_begin\n"]
    body = X.T.rename_axis("ID_REF")
    body.insert(0, "IDENTIFIER", "a gene")
    path = directory / "x.soft"
    path.write_text("\n".join(lines) + format_tall_table(body) + "!dataset_table_end\n")
    baselines = make_text_baselines(path, "\t", len(lines), genes_in_rows=True)
    with_footer = make_text_baselines(path, "\t", len(lines), genes_in_rows=True, footer=1)
    return path, {}, baselines | {"pandas": with_footer["pandas"]}


def write_soft_family(directory, X, y):
    with (path := directory / "x.soft").open("w") as stream:
        for sample, values in X.iterrows():
            stream.write(f"^SAMPLE = {sample}\n!Sample_characteristics_ch1 = tissue: {y[sample]}\n")
            table = format_tall_table(values.to_frame("VALUE").rename_axis("ID_REF"))
            stream.write(f"!sample_table_begin\n{table}!sample_table_end\n")

    def read_with_pyarrow():
        blocks = path.read_bytes().split(b"!sample_table_begin\n")[1:]
        streams = (pyarrow.BufferReader(block.partition(b"!")[0]) for block in blocks)
        options = pyarrow.csv.ParseOptions(delimiter="\t")
        return np.array([pyarrow.csv.read_csv(s, parse_options=options)[1] for s in streams])

    return path, {}, {"pyarrow": read_with_pyarrow}


def write_res(directory, X, y):
    lines = ["Description\tAccession\t" + "\t\t".join(X.index), "", str(X.shape[1])]
    rows = (line.split("\t", 1) for line in format_tall_table(X.T).splitlines()[1:])
    lines += [f"a gene\t{gene}\t" + cells.replace("\t", "\tP\t") + "\tP" for gene, cells in rows]
    (path := directory / "x.res").write_text("\n".join(lines))
    baselines = make_text_baselines(path, "\t", 3, header=False, genes_in_rows=True)
    return path, write_sample_sheet(directory, y), baselines


def write_orange(directory, X, y):
    header = [[*X, "class"], [*["c"] * X.shape[1], "d"], [*[""] * X.shape[1], "class"]]
    body = pd.concat([X, y], axis=1).to_csv(sep="\t", header=False, index=False)
    (path := directory / "x.tab").write_text("".join("\t".join(r) + "\n" for r in header) + body)
    return path, {}, make_text_baselines(path, "\t", 3, header=False)


def write_matrix_market(directory, X, y):
    scipy.io.mmwrite(path := directory / "matrix.mtx", scipy.sparse.coo_array(X.to_numpy().T))
    (directory / "features.tsv").write_text("\n".join(X.columns))
    (directory / "barcodes.tsv").write_text("\n".join(X.index))
    baselines = {"SciPy": lambda: scipy.io.mmread(path, spmatrix=False).T.toarray(order="C")}
    return path, write_sample_sheet(directory, y), baselines


WRITERS = {
    "csv": write_csv,
    "csv-gz": write_csv_gz,
    "tsv-with-sheet": write_tsv_with_sheet,
    "gct": write_gct,
    "geo": write_geo,
    "arff": write_arff,
    "c45": write_c45,
    "excel": write_excel,
    "parquet": write_parquet,
    "matlab": write_matlab,
    "h5ad": write_h5ad,
    "r": write_r,
    "soft-dataset": write_soft_dataset,
    "soft-family": write_soft_family,
    "res": write_res,
    "orange": write_orange,
    "mtx": write_matrix_market,
}


def time_reads(reads, expected, args):
    """Return each function's minimum time. They alternate, so that load affects all alike."""
    clock = time.process_time if args.cpu else time.perf_counter
    times = dict.fromkeys(reads, np.inf)
    for _ in range(args.repeats):
        for name, read in reads.items():
            start = clock()
            values = read()
            times[name] = min(times[name], clock() - start)
            assert name == "reader" or np.allclose(values, expected, rtol=1e-12, atol=0), name
    return times


def measure_format(name, shape, args):
    X, y = make_data(*shape)
    reading, registry = mbench.Reading(), mbench.Registry()
    with tempfile.TemporaryDirectory() as directory:
        path, options, baselines = WRITERS[name](Path(directory), X, y)
        reads = {"mbench": lambda: mbench.load(path, **options).X, **baselines}
        reads["reader"] = lambda: read_file(path, reading, registry)
        times = time_reads(reads, X.to_numpy(), args)
    fastest = min(baselines, key=times.get)
    load, reader, baseline = (f"{1000 * times[key]:.1f}" for key in ("mbench", "reader", fastest))
    ratio = f"{times['mbench'] / times[fastest]:.2f}"
    return [name, f"{shape[0]:,} x {shape[1]:,}", load, reader, fastest, baseline, ratio]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("formats", nargs="*", metavar="FORMAT", help=", ".join(WRITERS))
    parser.add_argument("--shape", type=parse_shape, action="append", help="such as 500x50000")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cpu", action="store_true", help="measure CPU time")
    args = parser.parse_args()
    rows = [
        measure_format(name, shape, args)
        for name in args.formats or WRITERS
        for shape in args.shape or (EXCEL_SHAPES if name == "excel" else SHAPES)
    ]
    columns = [
        "Format",
        "Samples x genes",
        "mbench, ms",
        "Reader alone, ms",
        "Baseline",
        "Baseline, ms",
        "Ratio",
    ]
    align = ["left", "right", "right", "right", "left", "right", "right"]
    print(tabulate(rows, columns, "pipe", disable_numparse=True, colalign=align))


if __name__ == "__main__":
    main()
