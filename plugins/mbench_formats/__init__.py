"""A reader for each file format."""

import mbench

READERS = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".tab"], "delimited:read_delimited"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls"], "excel:read_excel"),
    ".parquet": "parquet:read_parquet",
    ".gct": "gct:read_gct",
    ".cls": "gct:read_cls",
    "series_matrix.txt": "geo:read_geo",
    ".soft": "soft:read_soft",
    ".res": "res:read_res",
    ".mtx": "matrix_market:read_matrix_market",
    ".arff": "arff:read_arff",
    **dict.fromkeys([".data", ".names", ".test"], "c45:read_c45"),
    ".mat": "matlab:read_matlab",
    **dict.fromkeys([".rds", ".rda", ".rdata"], "r.reader:read_r"),
    ".h5ad": "h5ad:read_h5ad",
}


@mbench.hookimpl
def mbench_readers() -> dict[str, str]:
    return {suffix: f"mbench_formats.{reader}" for suffix, reader in READERS.items()}
