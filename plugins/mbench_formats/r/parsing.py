"""Decompresses and parses an R file, within the size limits."""

import bz2
import gzip
import io
import lzma
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from rdata.parser import DEFAULT_ALTREP_MAP, RObject, RObjectInfo, parse_data

from mbench import InputError, check_size
from mbench_formats.files import CHUNK_SIZE
from mbench_formats.r.nodes import Node
from mbench_formats.signatures import check_signature

DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
MAX_COMPRESSION_DEPTH = 2  # R compresses the file, and a portal may gzip it again.
HEADER = re.compile(rb"(RD[XBA][23]\r?\n)?[XBA]\r?\n")
# The headers of an ASCII string, a UTF-8 string, NA, NULL and an empty list. The parser creates
# a Python object for each, which is far larger than its serialized form.
NODE_HEADERS = (b"\0\4\0\t", b"\0\0\x80\t", b"\t\xff\xff\xff\xff", b"\0\0\0\xfe", b"\x13\0\0\0\0")
BYTES_PER_NODE, COPY_COUNT, CHUNKS_PER_SAMPLE = 300, 4, 32


def parse_objects(path: Path) -> dict[str, Node]:
    """Return the variables of an .RData file, or the object of an .rds file under the name ''."""
    data = _decompress(path)
    if not (header := HEADER.match(data)):
        check_signature(data)
        raise InputError("this is not R data.", hint="Write it with saveRDS() or save().")
    constructors = {
        **DEFAULT_ALTREP_MAP,
        b"compact_intseq": lambda state: _expand_sequence(state, b"compact_intseq"),
        b"compact_realseq": lambda state: _expand_sequence(state, b"compact_realseq"),
        b"deferred_string": _expand_strings,
    }
    try:
        with warnings.catch_warnings(action="ignore"):  # They concern the file's suffix.
            root = Node(parse_data(data, altrep_constructor_dict=constructors).object)
    except InputError:
        raise
    except (NotImplementedError, LookupError, RecursionError, ValueError, AssertionError) as error:
        message = "it is truncated, or has an R object that cannot be parsed, such as a raw vector."
        hint = (
            "In R, save only the data: saveRDS(x, 'data.rds'). For a SummarizedExperiment from "
            "before 2020, call updateObject(x) first."
        )
        raise InputError(message, hint=hint) from error
    return root.get_members() if header[1] else {"": root}


def _decompress(path: Path) -> bytes:
    size = path.stat().st_size
    with path.open("rb") as raw:
        stream: Any = raw
        for _ in range(MAX_COMPRESSION_DEPTH):
            head = stream.read(8)
            stream.seek(0)
            for magic, open_stream in DECOMPRESSORS.items():
                stream = open_stream(stream) if head.startswith(magic) else stream
        buffer, node_count, chunk_count = io.BytesIO(), 0, 0
        while chunk := stream.read(CHUNK_SIZE):
            buffer.write(chunk)
            chunk_count += 1
            if chunk_count % CHUNKS_PER_SAMPLE == 0:
                node_count += CHUNKS_PER_SAMPLE * sum(map(chunk.count, NODE_HEADERS))
                required = COPY_COUNT * buffer.tell() + BYTES_PER_NODE * node_count
                # Halve the extrapolation, since the rest may compress less well.
                check_size(0, 0, int(required * max(1, size / raw.tell() / 2)))
    return buffer.getvalue()


def _expand_sequence(state: RObject, class_name: bytes) -> tuple[RObjectInfo, Any]:
    """Expand a sequence such as 1:1e9, which R stores as three numbers."""
    check_size(int(state.value[0]), 1)
    return DEFAULT_ALTREP_MAP[class_name](state)


def _expand_strings(state: RObject) -> tuple[RObjectInfo, Any]:
    """Expand as.character(numbers), which R stores as the numbers. NA stays NA."""
    source = state.value[0]
    check_size(0, 0, len(source.value) * BYTES_PER_NODE)
    source.value = np.ma.filled(source.value.astype(np.float64), np.nan)
    info, strings = DEFAULT_ALTREP_MAP[b"deferred_string"](state)
    for index in np.flatnonzero(np.isnan(source.value)).tolist():
        strings[index].value = None
    return info, strings
