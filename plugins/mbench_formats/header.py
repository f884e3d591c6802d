"""Detects the header row and the decimal mark of a table in a text file or a workbook."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, zip_longest
from statistics import median_high, mode

import numpy as np

from mbench import Grid, InputError, Reading, Table
from mbench_formats.controls import drop_control_genes, find_control_rows
from mbench_formats.rows import Rows, split_fields

HEAD_ROWS, HEAD_CHARACTERS, HEAD_COLUMNS = 100, 1 << 18, 25
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
# Fields with a decimal mark, with two thousands separators, and with one mark that may be either.
DECIMAL = r"(?m)^[-+\N{MINUS SIGN}]?[\d%s \xa0\u202f]*[%s]\d+(?:[eE][+-]?\d+)?$"
THOUSANDS = r"(?m)^-?[1-9]\d{0,2}(?:[%s]\d{3}){2,}$"
AMBIGUOUS = r"(?m)^[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[%s]\d{3}$"
THREE_DIGITS = r"(?m)^[1-9]\d\d$"


def take_head(rows: Rows) -> list[tuple[int, str]]:
    """Consume enough rows to infer the layout. A wide table needs only a few full-length ones."""
    head, size = [], 0
    for line_number, row in rows:
        head.append((line_number, row))
        size += len(row)
        long_count = sum(2 * len(r) > len(row) for _, r in head) if size > HEAD_CHARACTERS else 0
        if len(head) >= HEAD_ROWS or long_count > len(head) // 2 + 2:
            break
    return head


def parse_table(rows: Rows, max_rows: int, decimal: str, delimiter: str = Grid.SEPARATOR) -> Grid:
    """Parse the header and the rows below it, skipping titles and comments."""
    if not (head := take_head(rows)):
        raise InputError("there is no table in the file.")
    fields = [row.split(Grid.SEPARATOR) for _, row in head]
    index = _find_header_index([line_number for line_number, _ in head], fields)
    header, body, notes = split_fields(head[index][1]), fields[index + 1 :], []
    if any(not row[0].startswith(("#", "sep=")) for row in fields[:index]):
        notes.append(f"The table starts in row {head[index][0]}; earlier rows are skipped.")
    if body and _is_data_row(header, body):
        notes.append("There is no header, so the columns are numbered.")
        header, index = [str(j + 1) for j in range(len(header))], index - 1
    elif body:
        width = mode(map(len, body))
        if width == len(header) + 1 and (not header[-1] or any(row[-1].strip() for row in body)):
            header.insert(0, "")  # R's write.table omits the header of the row names.
        while len(header) > width and not header[-1]:
            header.pop()
        header[0] = header[0].removeprefix("#").strip()
    data_rows = (
        (line_number, row)
        for line_number, row in chain(head[index + 1 :], rows)
        if not row.startswith(("#", "```")) or row.count(Grid.SEPARATOR) + 1 >= len(header) > 1
    )
    return replace(
        Grid.parse(header, data_rows, max_rows, decimal, delimiter=delimiter), notes=notes
    )


def parse_gene_rows(
    header: Sequence[str],
    rows: Rows,
    max_rows: int,
    columns: Sequence[int],
    reading: Reading,
    declaration: tuple[int, int] | None = None,
    ignored_columns: Iterable[int] = (),
) -> Table:
    """Parse tab-delimited rows of a gene name and the samples in `columns`, without controls.

    `declaration` is a line number, and the gene count that this line declares.
    """
    head, leading = take_head(rows), columns[:HEAD_COLUMNS]
    fields = (row.split("\t", max(leading, default=0) + 1) for _, row in head)
    numbers = (["", *(row[j] for j in leading if j < len(row))] for row in fields)
    decimal = detect_decimal_mark(numbers, ".")
    grid = Grid.parse(header, chain(head, rows), max_rows, decimal, [0], "\t", ignored_columns)
    if declaration:
        check_count(declaration[0], "genes", declaration[1], len(grid.values))
    values = grid.get_numbers(columns=np.array(columns, int)).T
    table = Table(values, genes=grid.get_column(0), samples=[header[j] for j in columns])
    return drop_control_genes(table, find_control_rows(grid, columns), reading)


def check_count(line_number: int, noun: str, expected: int, actual: int) -> None:
    if actual != expected:
        message = f"line {line_number} declares {expected:,} {noun}; got {actual:,}."
        hint = f"Check whether the file is truncated, or correct line {line_number}."
        raise InputError(message, value=actual, hint=hint)


def detect_decimal_mark(rows: Iterable[Sequence[str]], default: str) -> str:
    """Return the decimal mark of the numbers in `rows`, or `default` if they show none."""
    columns = zip_longest(*(row[1:HEAD_COLUMNS] for row in rows), fillvalue="")
    column_texts = ["\n".join(map(str.strip, column)) for column in columns]
    text = "\n".join(column_texts)
    ambiguous = {mark: len(re.findall(AMBIGUOUS % mark, text)) for mark in ".,"}
    votes = {mark: -count for mark, count in ambiguous.items()}
    for mark, other in (".,", ",."):
        for pattern in (DECIMAL % (other, mark), THOUSANDS % other):
            votes[mark] += len(re.findall(pattern, text))
    if any(votes.values()) or not any(ambiguous.values()):
        return max(votes, key=lambda mark: (votes[mark], mark == default))
    mark = max(ambiguous, key=lambda mark: ambiguous[mark])
    # Integers under 1000 among numbers with three decimals suggest counts with separators.
    if ambiguous[mark] > (30 if mark == default == "." else 2):
        for column in column_texts:
            if re.search(THREE_DIGITS, column) and (match := re.search(AMBIGUOUS % mark, column)):
                message = f"'{mark}' in {match[0]} may be a decimal mark or a thousands separator."
                raise InputError(message, value=match[0], hint="Save without thousands separators.")
    return mark if default == "," or 2 * ambiguous[mark] > text.count("\n") else "."


def _find_header_index(line_numbers: list[int], rows: list[list[str]]) -> int:
    """Find the first row with at least 75% of the median number of non-empty fields."""
    counts = [len(row) - row.count("") - row.count(" ") for row in rows]
    median = median_high(counts[len(rows) // 2 :])
    comments = [index for index, row in enumerate(rows) if row[0].startswith("#")]
    # A header may start with #, as in '#SampleID'; cBioPortal puts four such rows above its own.
    candidates = [index for index in comments if counts[index] >= max(median, 2)]
    for index, row in enumerate(rows[:-1]):
        if index in comments and (candidates != [index] or index + 1 in comments):
            continue
        is_adjacent = line_numbers[index + 1] == line_numbers[index] + 1
        lacks_id_name = not row[0].strip() or (is_adjacent and len(row) == len(rows[index + 1]) - 1)
        if counts[index] + (lacks_id_name and not row[0].startswith("sep=")) >= 0.75 * median:
            return index
    return len(rows) - 1


def _is_data_row(first: list[str], body: list[list[str]]) -> bool:
    """Return whether `first` is a sample. Numeric column names are integers, or ascend."""
    numbers = [float(f.replace(",", ".")) for f in first[:HEAD_COLUMNS] if NUMBER.fullmatch(f)]
    if 2 * len(numbers) <= len(first[:HEAD_COLUMNS]) or not first[0] or len(first) != len(body[0]):
        return False
    if len(first) == 1 and any(row[0].strip() == first[0] for row in body):
        return False  # A list of labels: the sample count decides later whether it has a header.
    # A label repeats in its column. A header of class codes, 'gene,1,1,0,0', starts with text.
    for index in (0, -1):
        is_label = not NUMBER.fullmatch(first[index]) or (index and NUMBER.fullmatch(first[0]))
        if is_label and 10 * sum(row[index].strip() == first[index] for row in body) >= len(body):
            return first[:3] != ["0", "1", "2"]
    return numbers != sorted(numbers) and any(not n.is_integer() or n < 0 for n in numbers[1:])
