"""Identifies a file's format by its first bytes, to name it when its reader cannot parse it."""

import re
from typing import NamedTuple

from mbench import InputError

HEAD_SIZE = 1024
EXTRACT = "Extract it; only .gz is read directly."
EXPORT = "Export the table as CSV or TSV."
SUMMARIZE = "Summarize the raw files of all samples into one matrix first."
DOWNLOAD = "If a download failed, download it again. Otherwise, export the table as CSV or TSV."
TEXT_START = rb"(\xef\xbb\xbf)?\s*"


class Signature(NamedTuple):
    pattern: bytes
    description: str
    hint: str


def _suggest_suffix(suffix: str, subject: str = "it") -> str:
    return f"To read {subject}, give it the suffix {suffix}."


SIGNATURES = {
    "hdf5": Signature(
        rb"\x89HDF\r\n",
        "an HDF5 file, such as loom or a 10x .h5",
        "Convert it to AnnData, for example with scanpy, and use the suffix .h5ad.",
    ),
    "zip": Signature(
        rb"PK\x03\x04", "a zip archive", f"{EXTRACT} {_suggest_suffix('.xlsx', 'a workbook')}"
    ),
    "ole": Signature(
        rb"\xd0\xcf\x11\xe0", "a Microsoft Office file", _suggest_suffix(".xls", "a workbook")
    ),
    "parquet": Signature(rb"PAR1[\x00-\x08\x15]", "a Parquet file", _suggest_suffix(".parquet")),
    "matlab": Signature(rb"MATLAB \d\.\d MAT-file", "a MATLAB file", _suggest_suffix(".mat")),
    "r": Signature(
        rb"RD[XA][23]\r?\n[XA]\r?\n|X\n\0\0\0[\x02\x03]", "R data", _suggest_suffix(".rds")
    ),
    "gzip": Signature(rb"\x1f\x8b", "gzip data", "Append .gz to its name, or decompress it."),
    "tar": Signature(rb".{257}ustar[\0 ]", "a tar archive", EXTRACT),
    "bzip2": Signature(rb"BZh\d1AY&SY", "a bzip2 archive", EXTRACT),
    "xz": Signature(rb"\xfd7zXZ", "an xz archive", EXTRACT),
    "zstd": Signature(rb"\x28\xb5\x2f\xfd", "a Zstandard archive", EXTRACT),
    "7z": Signature(rb"7z\xbc\xaf", "a 7-Zip archive", EXTRACT),
    "rar": Signature(rb"Rar!\x1a", "a RAR archive", EXTRACT),
    "cel": Signature(
        rb"\[CEL\]|@\0\0\0\x04\0\0\0|;\x01\0\0\0", "an Affymetrix CEL file of one array", SUMMARIZE
    ),
    "idat": Signature(rb"IDAT[\x01-\x03]\0", "an Illumina IDAT file of one array", SUMMARIZE),
    "rcc": Signature(rb"<Header>\s+FileVersion", "a NanoString RCC file of one sample", SUMMARIZE),
    "bam": Signature(
        rb"BAM\x01|CRAM[\x01-\x04]|@(HD\tVN|SQ\tSN):", "a BAM, CRAM or SAM file", SUMMARIZE
    ),
    "fastq": Signature(rb"@[^\n]*\n[ACGTN]+\r?\n\+", "a FASTQ file", SUMMARIZE),
    "fasta": Signature(rb">[^\n]*\n[A-Za-z]{20,}\r?\n", "a FASTA file", SUMMARIZE),
    "vcf": Signature(rb"##fileformat=VCF", "a VCF file", "Export a matrix of numeric genotypes."),
    "pdf": Signature(rb"%PDF-", "a PDF document", EXPORT),
    "rtf": Signature(rb"\{\\rtf", "an RTF document", "Save it as plain text."),
    "image": Signature(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*", "an image", EXPORT),
    "spss": Signature(rb"\$FL[23]", "an SPSS file", EXPORT),
    "stata": Signature(rb"<stata_dta>|[qrs][\x01\x02]\x01\0", "a Stata file", EXPORT),
    "sas": Signature(rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", "a SAS file", EXPORT),
    "sqlite": Signature(rb"SQLite format 3\0", "an SQLite database", EXPORT),
    "arrow": Signature(rb"ARROW1\0|FEA1\0", "an Arrow or Feather file", "Save it as Parquet."),
    "numpy": Signature(rb"\x93NUMPY", "a NumPy array", "In Python, pass the arrays as (X, y)."),
    "pickle": Signature(
        rb"\x80[\x02-\x05]",
        "a Python pickle, which can run code when loaded",
        "Save it as Parquet.",
    ),
    "lfs": Signature(rb"version \S+git-lfs", "a Git LFS pointer", "Fetch the data: git lfs pull."),
    "html": Signature(TEXT_START + rb"(?i:<(!doctype html|html|table)[\s>])", "HTML", DOWNLOAD),
    "xml": Signature(TEXT_START + rb"(<\?xml|<[\w:]+ xmlns|<\w+>\s*<)", "XML", EXPORT),
    "json": Signature(
        TEXT_START + rb'(\{\s*"[^"\n]*"\s*:|\[\s*(\{\s*"|\[\s*[-\d"]))', "JSON", EXPORT
    ),
}


def check_signature(head: bytes, *accepted: str) -> None:
    """Raise `InputError` if `head` starts a known format that is not among `accepted`."""
    for name, signature in SIGNATURES.items():
        if re.match(signature.pattern, head[:HEAD_SIZE], re.DOTALL):
            if name not in accepted:
                message = f"this is {signature.description}."
                raise InputError(message, value=name, hint=signature.hint)
            return
