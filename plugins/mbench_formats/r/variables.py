"""The objects in an R file, including those nested in lists, and selection among them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from rdata.parser import RObjectType

from mbench import InputError, format_option
from mbench_formats.r.containers import Container, describe_class, wrap_container
from mbench_formats.r.nodes import Node
from mbench_formats.r.tables import RFrame, RMatrix, wrap_table

MAX_DEPTH, MAX_LISTED = 4, 20
MIN_WIDTH_RATIO = 4  # A matrix has this many times more genes than its sample sheet has columns.


@dataclass(frozen=True, eq=False)
class Variable:
    path: tuple[str, ...]
    node: Node

    @property
    def name(self) -> str:
        return "$".join(filter(None, self.path))

    @cached_property
    def content(self) -> Container | RMatrix | RFrame | None:
        return wrap_container(self.node) or wrap_table(self.node)

    def describe(self) -> str:
        shape = self.content.shape if self.content else (self.node.length,)
        size = f", {' x '.join(f'{length:,}' for length in shape)}" if any(shape) else ""
        return f"{self.name[:80]!r} ({describe_class(self.node)}{size})".removeprefix("'' ")


def iter_variables(members: dict[str, Node], parent: tuple[str, ...] = ()) -> Iterator[Variable]:
    """Yield the objects, replacing each list by its members."""
    for name, node in members.items():
        variable = Variable((*parent, name), node)
        is_list = node.type == RObjectType.VEC or "listData" in node.attributes
        if is_list and not variable.content and len(parent) < MAX_DEPTH:
            yield from iter_variables(node.get_members(), variable.path)
        elif node.type == RObjectType.S4 or node.length or variable.content:
            yield variable


def find_variables(variables: Sequence[Variable], name: str | None) -> list[Variable]:
    """Find the object `name`, or the members of the list `name`. `/` may stand for `$`."""
    if name is None:
        return list(variables)
    patterns = [re.escape(name), re.escape(name.replace("/", "$"))]
    for prefix in ("", r".*\$"):
        pattern = re.compile(rf"{prefix}({'|'.join(patterns)})(\$|\Z)")
        if matches := [variable for variable in variables if pattern.match(variable.name)]:
            return matches
    raise create_selection_error(f"there is no object {name!r}.", variables, name)


def select_data(variables: Sequence[Variable], name: str | None) -> Variable:
    """Select the only object that holds measurements, among those that `name` matches."""
    matches = find_variables(variables, name)
    tables = {v: v.content for v in matches if v.content and not v.node.is_vector}
    numeric = {v: c for v, c in tables.items() if isinstance(c, Container) or c.is_numeric}
    shapes = {table.shape for table in numeric.values()}
    candidates = [v for v, table in numeric.items() if not _is_annotation(table, shapes)]
    if len(candidates := candidates or list(tables)) == 1:
        return candidates[0]
    if candidates:
        raise create_selection_error("several objects hold a table.", candidates, name)
    actual = ", ".join(variable.describe() for variable in matches[:MAX_LISTED]) or "none"
    expected = "a matrix, data frame, ExpressionSet, SummarizedExperiment or DGEList"
    parameter = None if name is None else "object"
    raise InputError(f"expected {expected}; got {actual}.", parameter=parameter, value=name)


def create_selection_error(
    message: str, variables: Sequence[Variable], value: str | None
) -> InputError:
    lines = [variable.describe() for variable in variables[:MAX_LISTED]]
    lines += [f"and {len(variables) - MAX_LISTED:,} more"] * (len(variables) > MAX_LISTED)
    hint = "\n  ".join([f"Pass {format_option('object')} with one of:", *lines])
    if not any(variable.name for variable in variables):
        hint = f"The file holds one unnamed object; omit {format_option('object')}."
    return InputError(message, parameter="object", value=value, hint=hint)


def _is_annotation(table: Container | RMatrix | RFrame, shapes: set[tuple[int, int]]) -> bool:
    """Test for a narrow frame with a row for each sample of a wider table."""
    height, width = table.shape
    return isinstance(table, RFrame) and any(
        height == min(shape) and MIN_WIDTH_RATIO * width < max(shape) for shape in shapes
    )
