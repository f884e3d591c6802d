"""Measure the audit's false alarms: export each catalog set as a user's files, and run them.

Usage: python tests/bench/false_alarms.py [DATA_SET_OR_SUITE]...

Each set is written with samples in rows and its annotations beside the genes, and with genes in
rows and a sample sheet. Every stop, lost gene and automatic action is printed.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv

import mbench
from mbench.api.data import prepare_reading
from mbench.datasets.replicates import group_rows
from mbench.datasets.sources import load_datasets

LABEL = "exported_class"


def write_columns(path, columns):
    names, arrays = zip(*columns, strict=True)
    table = pa.table([pa.array(array, from_pandas=True) for array in arrays], names=list(names))
    pyarrow.csv.write_csv(table, path)
    return path


def export_dataset(data, directory):
    """Yield each layout's name, file and reading options."""
    is_numbered = all(sample.isdecimal() for sample in data.samples)
    samples = [f"S{sample}" if is_numbered else sample for sample in data.samples]
    about = {"sample": samples, LABEL: [data.classes[code] for code in data.y]}
    about |= {name: cells for name, cells in data.annotations.items() if name not in about}
    columns = [*about.items(), *zip(data.genes, data.X.T, strict=True)]
    yield "samples in rows", write_columns(directory / "wide.csv", columns), {}
    pd.DataFrame(about).to_csv(directory / "samples.csv", index=False)
    columns = [("gene", list(data.genes)), *zip(samples, data.X, strict=True)]
    options = {"labels": str(directory / "samples.csv")}
    yield "genes in rows", write_columns(directory / "long.csv", columns), options


def list_actions(original, path, options):
    try:
        data = mbench.load(path, label=LABEL, **options)
        mbench.compare(data, methods="majority", preprocess="none", protocol="holdout", jobs=1)
    except mbench.InputError as error:
        return [f"STOP: {error.message}"]
    actions = []
    if lost := Counter(original.genes) - Counter(data.genes):
        actions.append(f"LOST {lost.total()} genes: {list(lost)[:5]}")
    if added := Counter(data.genes) - Counter(original.genes):
        actions.append(f"{added.total()} annotations read as genes: {list(added)[:8]}")
    if len(data.y) != len(original.y):
        actions.append(f"LOST {len(original.y) - len(data.y)} samples")
    if data.groups:
        actions.append(f"groups {group_rows(data.groups)}")
    if data.batches:
        actions.append(f"batch {data.batch_column!r}")
    return actions + [data.normalization] * bool(data.normalization)


def main(names):
    for data in load_datasets(names, *prepare_reading({})):
        with tempfile.TemporaryDirectory() as directory:
            actions = {
                layout: "; ".join(list_actions(data, path, options)) or "nothing"
                for layout, path, options in export_dataset(data, Path(directory))
            }
        if len(distinct := set(actions.values())) == 1:
            actions = {"both layouts": distinct.pop()}
        for layout, text in actions.items():
            print(
                f"{data.name} ({len(data.annotations)} annotations), {layout}: {text}", flush=True
            )


if __name__ == "__main__":
    main(sys.argv[1:] or ["expression-v1"])
