"""Writers for the formats that tables.py lacks. Each takes samples x genes and the labels."""

from pathlib import Path

import pandas as pd
import rdata
import scipy.io
import scipy.sparse

from tables import write_file


def join_lines(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def format_values(values, missing):
    return [missing if value != value else repr(value) for value in values.tolist()]


def format_dataset_soft(frame, labels):
    lines = ["^DATABASE = Geo", "^DATASET = GDS1", "!dataset_title = A study = a title"]
    for index, label in enumerate(dict.fromkeys(labels)):
        members = [sample for sample, c in zip(frame.index, labels, strict=True) if c == label]
        lines += [f"^SUBSET = GDS1_{index}", f"!subset_description = {label}"]
        lines += [f"!subset_sample_id = {','.join(members)}", "!subset_type = disease state"]
    lines += ["^DATASET = GDS1", *(f"#{s} = Value for {s}: array {s}; src: x" for s in frame.index)]
    rows = [[gene, f"symbol {gene}", *format_values(frame[gene], "null")] for gene in frame]
    table = join_lines([["ID_REF", "IDENTIFIER", *frame.index], *rows])
    return "\n".join([*lines, "!dataset_table_begin", f"{table}!dataset_table_end\n"])


def format_family_soft(frame, labels, platform="GPL1"):
    """Every second sample lists its probes in reverse order."""
    text = "^SERIES = GSE1\n!Series_title = A study\n"
    for index, (sample, values) in enumerate(frame.iterrows()):
        rows = list(zip(frame, ["P"] * len(values), format_values(values, ""), strict=True))
        text += f"^SAMPLE = {sample}\n!Sample_title = array {sample}\n"
        text += f"!Sample_characteristics_ch1 = tissue: {labels[index]}\n"
        text += f"!Sample_platform_id = {platform}\n!sample_table_begin\nID_REF\tABS_CALL\tVALUE\n"
        text += join_lines(rows[::-1] if index % 2 else rows) + "!sample_table_end\n"
    return text


def format_res(frame):
    header = "Description\tAccession\t" + "\t\t".join(frame.index)
    rows = [
        ["5' end", gene, *(f"{value}\tP" for value in format_values(frame[gene], ""))]
        for gene in frame
    ]
    return f"{header}\n\t" + "\t\t".join(frame.index) + f"\n{len(rows)}\n{join_lines(rows)}"


def format_orange(frame, labels):
    width = frame.shape[1]
    header = [["status", *frame, "name"], ["d", *["c"] * width, "string"]]
    header.append(["class", *[""] * width, "meta"])
    pairs = zip(labels, frame.iterrows(), strict=True)
    return join_lines([*header, *([c, *format_values(row, "?"), s] for c, (s, row) in pairs)])


def write_matrix_market(frame, prefix="", suffix=""):
    scipy.io.mmwrite("unnamed.mtx", scipy.sparse.coo_array(frame.to_numpy().T), symmetry="general")
    rows = [[gene, f"symbol {gene}", "Gene Expression"] for gene in frame]
    write_file(f"{prefix}features.tsv{suffix}", join_lines(rows))
    write_file(f"{prefix}barcodes.tsv{suffix}", "\n".join(frame.index))
    return write_file(f"{prefix}matrix.mtx{suffix}", Path("unnamed.mtx").read_bytes())


def write_rds(path, frame, **options):
    """Write a data.frame. rdata accepts text only with the dtype object."""
    frame = frame.astype({name: object for name, dtype in frame.dtypes.items() if dtype == "str"})
    rdata.write_rds(path, frame.set_axis(frame.index.astype(object)), **options)


def write_formats(frame, labels):
    """Return the path and the options of the same data in each format."""
    sheet = write_file("sheet.csv", pd.DataFrame({"sample": frame.index, "condition": labels}))
    classes = "\t".join(sorted(set(labels)))
    write_file("res.cls", f"{len(labels)} {len(set(labels))} 1\n#{classes}\n" + "\t".join(labels))
    write_rds("x.rds", frame.T)
    sources = {
        write_file("GDS1.soft", format_dataset_soft(frame, labels)): {},
        write_file("GSE1_family.soft.gz", format_family_soft(frame, labels)): {},
        write_file("family.txt", format_family_soft(frame, labels)): {},
        write_file("res.res", format_res(frame)): {},
        write_file("x.tab", format_orange(frame, labels)): {},
        write_matrix_market(frame, "GSM1_", ".gz"): {"labels": sheet},
        "x.rds": {"labels": sheet},
    }
    return {name: (name, options) for name, options in sources.items()}
