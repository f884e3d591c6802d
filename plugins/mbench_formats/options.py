"""Declaration of a reader's options, and selection of a layer."""

from collections.abc import Callable, Sequence
from pathlib import Path

from mbench import Grid, InputError, Reading, Table, format_option

type Reader = Callable[[Path, Reading], Grid | Table]


def declare_reader[T: Reader](
    *options: str, sample_sheet_reader: Reader | None = None
) -> Callable[[T], T]:
    """Declare which of `sheet`, `object` and `layer` a reader uses. mbench rejects the others."""

    def set_attributes(reader: T) -> T:
        vars(reader).update(options=options, sample_sheet_reader=sample_sheet_reader)
        return reader

    return set_attributes


def select_layer(names: Sequence[str], layer: str | None, noun: str) -> tuple[str, list[str]]:
    """Return `layer`, or else the first of `names`, and a note if there are others."""
    if layer is not None and layer not in names:
        hint = f"Pass {format_option('layer')} with one of: {format_names(names)}."
        raise InputError(
            f"there is no {noun} {layer!r}.", parameter="layer", value=layer, hint=hint
        )
    selected = layer or names[0]
    others = format_names([name for name in names if name != selected])
    return selected, [f"Read the {noun} {selected!r}; --layer selects {others}."] if others else []


def format_names(names: Sequence[str], max_count: int = 12) -> str:
    suffix = f" and {len(names) - max_count:,} more" if len(names) > max_count else ""
    return ", ".join(repr(name[:60]) for name in names[:max_count]) + suffix
