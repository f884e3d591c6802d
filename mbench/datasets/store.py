"""The binary format of parsed data sets.

A file is a CRC-32 of the remainder, a JSON header line, and `X` as row-major little-endian
float64. It is gzip-compressed if its name ends in `.gz`. The header's keys are the format:
keep them if an attribute of `Dataset` is renamed.
"""

import errno
import gzip
import json
import mmap
import zlib
from pathlib import Path

import numpy as np

from mbench.core.dataset import Dataset
from mbench.core.files import write_atomically

CRC_BYTES = 4
ALIGNMENT = 64
DTYPE = np.dtype("<f8")
HEADER_KEYS = (
    *("name", "y", "classes", "genes", "samples", "categories", "positive", "test"),
    *("groups", "batches", "annotations", "family", "citation", "notes", "from_file"),
)
# These are omitted if unset.
OPTIONAL_KEYS = ("normalization", "covariates", "cohort", "scale_mismatch", "batch_column")


def write_dataset(dataset: Dataset, path: Path) -> None:
    keys = [*HEADER_KEYS, *(k for k in OPTIONAL_KEYS if getattr(dataset, k) not in (None, ()))]
    header = {key: getattr(dataset, key) for key in keys}
    values = np.ascontiguousarray(dataset.X, DTYPE)
    line = json.dumps(header, default=lambda array: array.tolist()).encode()
    line += b" " * (-(CRC_BYTES + len(line) + 1) % ALIGNMENT) + b"\n"
    crc = zlib.crc32(values.data, zlib.crc32(line)).to_bytes(CRC_BYTES)
    with write_atomically(path) as file:
        if path.suffix == ".gz":
            file.write(gzip.compress(crc + line + values.tobytes(), mtime=0))
        else:
            file.writelines([crc, line, values.data])


def read_dataset(path: Path) -> Dataset:
    """Read a stored data set. Raise `ValueError` if its checksum is wrong."""
    content: bytearray | mmap.mmap
    if path.suffix == ".gz":
        content = bytearray(gzip.decompress(path.read_bytes()))
    else:
        with path.open("rb") as file:
            try:
                content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
            except OSError as error:
                if error.errno == errno.ENOMEM:
                    raise MemoryError(f"Cannot map {path} into memory.") from error
                raise
    if zlib.crc32(memoryview(content)[CRC_BYTES:]).to_bytes(CRC_BYTES) != content[:CRC_BYTES]:
        raise ValueError(f"{path} has an incorrect CRC-32.")
    offset = content.find(b"\n", CRC_BYTES) + 1
    header = json.loads(content[CRC_BYTES:offset])
    fields = {key: header[key] for key in (*HEADER_KEYS, *OPTIONAL_KEYS) if key in header}
    fields["categories"] = {int(index): levels for index, levels in header["categories"].items()}
    X = np.frombuffer(content, DTYPE, offset=offset).reshape(len(header["y"]), -1)
    return Dataset(X=X, **fields)
