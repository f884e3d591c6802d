"""Options that `fit`, `predict` and `inspect` share."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Any

import typer

from mbench.config.options import to_tuple
from mbench.config.spec import parse_chain
from mbench.config.study import OPTIONS

Prevalence = Annotated[
    str | None,
    typer.Option(
        metavar="P",
        help="The positive class's frequency where the model is used, or A=0.1,B=0.9. Adjusts "
        "probabilities and PPV.",
    ),
]
ForceFile = Annotated[bool, typer.Option("--force", help="Replace the output file if it exists.")]


def iter_input_files(options: Mapping[str, Any]) -> Iterator[Any]:
    """Yield the values of the options that name files."""
    for name, value in options.items():
        if OPTIONS[name.replace("-", "_")].is_path:
            yield from to_tuple(value)


def iter_spec_files(specs: Iterable[Any]) -> Iterator[Any]:
    """Yield the values of the parameter `file` in `specs`, such as a gene list."""
    for text in specs:
        for step in parse_chain(text) if isinstance(text, str) and "file" in text else ():
            yield from step.grid.get("file", ())
