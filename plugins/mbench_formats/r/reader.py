"""Reads an R file as data, or as a sample sheet."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from mbench import Grid, InputError, Reading, Table, format_option
from mbench_formats.options import declare_reader
from mbench_formats.r.annotations import Annotations, annotate_matrix, find_annotations
from mbench_formats.r.containers import Container, describe_class
from mbench_formats.r.parsing import parse_objects
from mbench_formats.r.tables import RFrame
from mbench_formats.r.variables import Variable, find_variables, iter_variables, select_data


def read_r_sample_sheet(path: Path, reading: Reading) -> Grid | Table:
    """Read the data frame or vector that has the label, or a container's sample annotations."""
    variables = find_variables(list(iter_variables(parse_objects(path))), reading.object)
    variables = [
        Variable(v.path, v.content.sample_data) if isinstance(v.content, Container) else v
        for v in variables
    ]
    sheets = find_annotations(variables)
    sheets = [sheet for sheet in sheets if sheet.has_column(reading.label)] or sheets
    if len(sheets) != 1:
        actual = ", ".join(sheet.variable.describe() for sheet in sheets[:12]) or "none"
        message = f"expected one data frame or vector of sample annotations; got {actual}."
        hint = f"Pass {format_option('label')} with a vector's name, or with FRAME$COLUMN."
        raise InputError(message, parameter="label", value=reading.label, hint=hint)
    return _convert_sample_sheet(sheets[0], reading.label)


@declare_reader("object", "layer", sample_sheet_reader=read_r_sample_sheet)
def read_r(path: Path, reading: Reading) -> Grid | Table:
    """Read a matrix, data frame, list, ExpressionSet, SummarizedExperiment or DGEList."""
    variables = list(iter_variables(parse_objects(path)))
    variable = select_data(variables, reading.object)
    result = _convert_variable(variable, variables, reading)
    notes = [f"Read the object {variable.describe()}."] if len(variables) > 1 else []
    return replace(result, notes=[*notes, *result.notes])


def _convert_variable(variable: Variable, others: list[Variable], reading: Reading) -> Grid | Table:
    content = variable.content
    assert content is not None
    if isinstance(content, Container):
        if reading.genes_in == "columns":
            message = f"the genes of {describe_class(variable.node)} are always in rows."
            raise InputError(message, parameter="genes_in", value=reading.genes_in)
        return content.to_table(reading)
    siblings = [v for v in others if v is not variable and v.path[:-1] == variable.path[:-1]]
    is_matrix = content.is_matrix if isinstance(content, RFrame) else content.is_numeric
    # In a grid, `layer` selects one of several measures per sample.
    annotations = find_annotations(siblings) if is_matrix and reading.layer is None else []
    table = annotate_matrix(content, annotations, reading) if annotations else None
    return table or content.to_grid()


def _convert_sample_sheet(sheet: Annotations, label: str | None) -> Grid | Table:
    if isinstance(frame := sheet.variable.content, RFrame):
        grid = frame.to_grid()
        header = [label if sheet.qualify_name(name) == label else name for name in grid.header]
        return replace(grid, header=header)
    table = Table.from_matrix(np.empty((sheet.length, 0)), pd.DataFrame(sheet.columns))
    return replace(table, samples=sheet.ids if len(set(sheet.ids or ())) == sheet.length else None)
