"""Size limits and peak memory."""

import gzip
import tracemalloc
from pathlib import Path

import pytest

import mbench
from tables import (
    get_error_message,
    make_labelled_frame,
    use_temporary_directory,  # noqa: F401
    write_file,
)


def measure_peak_memory(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_oversized_sparse_file_is_rejected_before_allocation(monkeypatch):
    monkeypatch.setattr("mbench.io.limits.get_free_memory", lambda: 10**8)
    header = "".join(f"@attribute g{j} real\n" for j in range(2000)) + "@data\n"

    def assert_rejected():
        assert "GB is free" in get_error_message(header + "{}\n" * 50_000, "x.arff.gz")

    assert measure_peak_memory(assert_rejected) < 2 * 10**7


@pytest.mark.parametrize("name", ["x.csv.gz", "x.gct.gz", "x.parquet.gz"])
def test_oversized_gzip_is_rejected_before_decompression(name, monkeypatch):
    monkeypatch.setattr("mbench.io.limits.get_free_memory", lambda: 10**9)
    Path(name).write_bytes(gzip.compress((b"0," * 10_000 + b"0\n") * 500) * 1000)
    with pytest.raises(mbench.InputError, match="GB is free"):
        mbench.load(name)


def test_sample_limit_applies_after_orientation(monkeypatch):
    monkeypatch.setattr("mbench.io.limits.MAX_SAMPLES", 10)
    assert "12 x 6 exceeds the limits of 10 samples" in get_error_message(make_labelled_frame())


def test_reading_holds_at_most_two_matrix_copies(monkeypatch):
    monkeypatch.setattr("mbench.io.grid.BLOCK_CHARACTERS", 1 << 14)
    monkeypatch.setattr("mbench.io.table.BLOCK_CELLS", 1 << 12)
    half = ",".join(str(i % 97) for i in range(500))
    names = [",".join(f"{letter}{j}" for j in range(500)) for letter in "gh"]
    rows = [f"s{i},{half},text,{half},{['a', 'b', 'c', ''][i % 4]}\n" for i in range(2000)]
    path = write_file("x.csv", "id,{},note,{},class\n".format(*names) + "".join(rows))
    assert measure_peak_memory(lambda: mbench.load(path, classes="a,b")) < 2.2 * 2000 * 1000 * 8
