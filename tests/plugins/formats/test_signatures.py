import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import mbench
from tables import (
    assert_expected_dataset,
    get_input_error,
    load_content,
    make_labelled_frame,
)

FRAME = make_labelled_frame()


def write_database(path):
    with closing(sqlite3.connect(path)) as connection:
        FRAME.to_sql("x", connection)


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (FRAME.to_json, "json"),
        (lambda path: FRAME.to_json(path, orient="records", indent=2), "json"),
        (FRAME.to_html, "html"),
        (lambda path: FRAME.to_xml(path, parser="etree"), "xml"),
        (FRAME.to_pickle, "pickle"),
        (FRAME.to_parquet, "parquet"),
        (FRAME.to_feather, "arrow"),
        (lambda path: FRAME.rename(columns={"class": "y"}).to_stata(path), "stata"),
        (write_database, "sqlite"),
        *((lambda p, c=c: FRAME.to_csv(p, compression=c), c) for c in ["zip", "tar", "xz", "gzip"]),
        (lambda path: FRAME.to_csv(path, compression="bz2"), "bzip2"),
    ],
)
def test_written_format_is_named(write, expected):
    write("download")
    assert get_input_error(Path("download").read_bytes(), "x.dat").value == expected


@pytest.mark.parametrize(
    ("content", "name", "expected"),
    [
        (b"\x89HDF\r\n\x1a\n\0", "x.loom", "hdf5"),
        (b"[CEL]\nVersion=3\n", "x.CEL.gz", "cel"),
        (b"@\0\0\0\4\0\0\0", "x.CEL", "cel"),
        (b"BAM\1\0", "x.bam.gz", "bam"),
        (b"%PDF-1.7\n", "x.pdf", "pdf"),
        (b"$FL2@(#) SPSS", "x.sav", "spss"),
        *((b"<!DOCTYPE html>\n", f"x.{s}", "html") for s in ["rds", "xls", "gct", "mtx", "csv.gz"]),
    ],
)
def test_magic_number_is_named(content, name, expected):
    assert get_input_error(content, name).value == expected


@pytest.mark.parametrize("title", ["[id]", "<id>", "{id}", "PAR1", "BAM", "IDAT", "X"])
def test_table_with_a_similar_start_is_read(title):
    assert_expected_dataset(load_content(FRAME.rename_axis(title)))


@pytest.mark.parametrize("option", ["sheet", "object", "layer"])
@pytest.mark.parametrize("name", ["x.csv", "x.parquet"])
def test_option_that_the_reader_cannot_use_is_rejected(name, option):
    FRAME.to_csv("x.csv")
    FRAME.to_parquet("x.parquet")
    assert get_input_error(Path(name).read_bytes(), name, **{option: "a"}).parameter == option


def test_memory_error_is_not_reported_as_a_corrupt_file(monkeypatch):
    def raise_memory_error(*args, **options):
        raise MemoryError

    monkeypatch.setattr(mbench.Grid, "parse", raise_memory_error)
    with pytest.raises(MemoryError):
        load_content(FRAME)
