"""The step `genes`, which keeps the genes that a file lists."""

import csv
import functools
import os
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

import mbench

MAX_FILE_BYTES = 10**7
EXAMPLE_COUNT = 3
HEADER = re.compile(
    r"(?i)x|((gene|probe|probeset|feature|hgnc|entrez|ensembl|symbol|name|id)s?[\W_]*)+"
)
ALIAS_SEPARATOR = re.compile(r"///|\|")
VERSIONED_ACCESSION = re.compile(r"^(ens[a-z]+\d+|[nx][mr]_\d+)\.\d+$")


@mbench.trusted
@dataclass(repr=False, eq=False)
class GeneList(mbench.Selector):
    """The genes that a file lists, such as a published signature. It ignores the labels.

    A name without an exact match is compared without case, punctuation or accession version.

    Parameters
    ----------
    file : str
        A text file with a name on each line, names on one line, or a table with a column of names.
    draw : int, optional
        Keep a random list of the same size instead. Each number gives another list.
    random_state : int, optional
        The seed for `draw`. A study sets it for each fold.

    Attributes
    ----------
    file_columns : list of list of str
        The columns of `file`. `check_parameters` reads them once, so a worker needs no file.
    """

    takes_missing: ClassVar[bool] = True
    takes_nominal: ClassVar[bool] = True
    supervised: ClassVar[bool] = False
    needs_gene_names: ClassVar[bool] = True
    input_copies: ClassVar[int] = 0
    file: str | None = None
    draw: int | None = None
    random_state: int | None = None

    def check_parameters(self) -> None:
        for name in ("draw", "random_state"):
            if getattr(self, name) is not None:
                mbench.check_number(name, getattr(self, name), whole=True, at_least=0)
        if not isinstance(self.file, str | os.PathLike):
            message = f"file must be a path, as in genes:file=signature.txt; got {self.file!r}."
            raise mbench.InputError(message, parameter="file", value=self.file)
        if getattr(self, "_loaded_file", None) != os.fspath(self.file):
            self.file_columns = _read_columns(Path(self.file).expanduser())
            self._loaded_file = os.fspath(self.file)

    def fit(self, X: Any, y: Any = None) -> Self:
        matrix, _ = self.read_training(X, y)
        names = getattr(self, "feature_names_in_", self.gene_names)
        if names is None or len(names) != matrix.shape[1]:
            raise ValueError(
                "genes needs the name of each column. Put it before steps that combine genes; "
                "in a scikit-learn pipeline, pass it a DataFrame."
            )
        matches = _match_names(self.file_columns, tuple(names))
        columns = list(dict.fromkeys(column for found in matches.values() for column in found))
        absent = [name for name, found in matches.items() if not found]
        if not columns:
            raise mbench.InputError(
                f"None of the {len(matches)} genes in {self.file} is in the data. The list has "
                f"{_format_examples(absent)}; the data has {_format_examples(names)}.",
                parameter="file",
                value=self.file,
                hint="Use the same kind of gene identifier in both.",
            )
        self.columns_ = np.array(columns, np.intp)
        if self.draw is not None:
            seed = None if self.random_state is None else [self.random_state, self.draw]
            self.columns_ = np.random.default_rng(seed).choice(len(names), len(columns), False)
        elif absent:
            warnings.warn(
                f"The data has {len(matches) - len(absent)} of the {len(matches)} genes in "
                f"{Path(self._loaded_file).name}. Absent: {_format_examples(absent)}.",
                stacklevel=2,
            )
        return self

    def compact(self) -> None:
        self.gene_names = None


def _read_columns(path: Path) -> list[list[str]]:
    """Return the columns of a delimited file. A single line counts as one column."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than {MAX_FILE_BYTES:,} bytes")
        lines = [line.strip(" ") for line in path.read_text(encoding="utf-8-sig").splitlines()]
        lines = [line for line in lines if line.strip() and not line.startswith(("#", ">"))]
        delimiter = next((mark for mark in "\t,;" if any(mark in line for line in lines)), "\t")
        if len(lines) == 1 and delimiter not in lines[0]:
            delimiter = " "
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))
        if path.suffix.lower() == ".gmt":
            if len(rows) > 1:
                raise ValueError(f"it has {len(rows)} gene sets; expected 1")
            rows = [row[2:] for row in rows]
        columns = rows if len(rows) == 1 else zip_longest(*rows, fillvalue="")
        result = [[name.strip() for name in column if name.strip()] for column in columns]
        if not any(result):
            raise ValueError("it lists no genes")
    except (OSError, ValueError, csv.Error) as error:
        reason = getattr(error, "strerror", error)
        if isinstance(error, UnicodeError):
            reason = "it is not UTF-8 text"
        message = f"Cannot read the gene list {path}: {reason}."
        raise mbench.InputError(message, parameter="file", value=str(path)) from error
    # A column of row numbers would match Entrez identifiers.
    return [column for column in result if not _is_row_numbers(column)] or result


def _is_row_numbers(column: list[str]) -> bool:
    fields = column if not column or column[0].isdecimal() else column[1:]
    numbers = list(map(str, range(len(fields) + 1)))
    return bool(fields) and fields in (numbers[:-1], numbers[1:])


def _match_names(columns: list[list[str]], names: tuple[str, ...]) -> dict[str, list[int]]:
    """Map each listed name to its data columns, for the file columns that hold gene names."""
    exact, normalized = _index_names(names)
    tables = []
    for column in columns:
        table = {
            name: exact.get(name) or normalized.get(_normalize_name(name), []) for name in column
        }
        if column and not table[column[0]] and HEADER.fullmatch(column[0]):
            del table[column[0]]
        tables.append(table)
    counts = [sum(map(bool, table.values())) for table in tables]
    kept = [table for table, count in zip(tables, counts, strict=True) if 2 * count > max(counts)]
    return {name: found for table in kept or tables[:1] for name, found in table.items()}


@functools.lru_cache(maxsize=2)
def _index_names(names: tuple[str, ...]) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
    """Index the columns by exact name, and by each normalised alias, as in `TP53|7157`."""
    exact: dict[str, list[int]] = {}
    normalized: dict[str, list[int]] = {}
    for column, name in enumerate(map(str, names)):
        exact.setdefault(name, []).append(column)
        for alias in {*map(_normalize_name, [name, *ALIAS_SEPARATOR.split(name)])} - {""}:
            normalized.setdefault(alias, []).append(column)
    return exact, normalized


def _normalize_name(name: str) -> str:
    """Ignore case, an accession's version, and the changes that R's `make.names` makes."""
    name = VERSIONED_ACCESSION.sub(r"\1", name.strip(" '\"").casefold())
    return re.sub(r"[\W_]+", ".", re.sub(r"^x(?=\d)", "", name)).strip(".")


def _format_examples(names: Sequence[str]) -> str:
    return ", ".join(map(str, names[:EXAMPLE_COUNT])) + (
        ", ..." if len(names) > EXAMPLE_COUNT else ""
    )
