"""Options that several commands share."""

import functools
import inspect
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from mbench.config.options import Option
from mbench.config.study import LOAD_OPTIONS, OPTIONS
from mbench.core.errors import InputError
from mbench.document import visible

type Command = Callable[..., None]


class StrictCommand(TyperCommand):
    """Rejects a single-valued option that is given twice, instead of dropping the first value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, parameters = self.make_parser(ctx).parse_args(list(args))
        for parameter, count in Counter(parameters).items():
            if count > 1 and not (parameter.multiple or getattr(parameter, "is_flag", False)):
                message = (
                    f"{max(parameter.opts, key=len)} takes one value, but is given {count} times."
                )
                raise InputError(message, parameter=parameter.name)
        return super().parse_args(ctx, args)


def create_flag(name: str, table: Mapping[str, Option] = OPTIONS) -> Any:
    """Create the Typer option for a field of `Study` or `Reading`."""
    option = table[name]
    flags = (f"--{name.replace('_', '-')}", *option.aliases)
    return typer.Option(*flags, metavar=option.metavar, help=option.help)


_FORMAT_FLAG = typer.Option("--format", help="Output format.")
Format = Annotated[Literal["table", "markdown", "csv", "json", "latex", "html"], _FORMAT_FLAG]
DocumentFormat = Annotated[Literal["table", "markdown", "latex", "html"], _FORMAT_FLAG]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="DIR", help="Save the run and its report here."),
]
Resume = Annotated[
    bool, typer.Option("--resume", help="Continue the run in DIR, and add any new methods.")
]
Force = Annotated[bool, typer.Option("--force", help="Overwrite mbench's own files in DIR.")]
NoFigures = Annotated[bool, typer.Option("--no-figures", help="Draw no figures for DIR.")]
Pdf = Annotated[bool, typer.Option("--pdf", help="Also draw each figure as a PDF for a journal.")]
Jobs = Annotated[
    int | None,
    typer.Option("--jobs", "-j", metavar="N", help="Parallel fits. Default: one per core."),
]
Seed = Annotated[int | None, create_flag("seed")]
Metric = Annotated[str | None, create_flag("metric")]
Reference = Annotated[str | None, create_flag("reference")]
Alternative = Annotated[str | None, create_flag("alternative")]
Plugins = Annotated[list[str] | None, create_flag("plugin")]
Catalogs = Annotated[list[str] | None, create_flag("catalog")]


def printable(text: str) -> str:
    """Escape the control characters in each line of `text`."""
    return "\n".join(map(visible, text.split("\n")))


def figure_formats(no_figures: bool, pdf: bool) -> tuple[str, ...]:
    """Return the `figures` argument that `--no-figures` and `--pdf` select."""
    return () if no_figures else ("svg", "pdf") if pdf else ("svg",)


def add_options(*names: str, table: Mapping[str, Option] = OPTIONS) -> Callable[[Command], Command]:
    """Add these study options to a command. Its `**options` receives the ones that are set."""

    def decorate_command(command: Command) -> Command:
        signature = inspect.signature(command, eval_str=True)
        parameters = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        added = [
            inspect.Parameter(
                name,
                inspect.Parameter.KEYWORD_ONLY,
                default=False if table[name].cli_type is bool else None,
                annotation=Annotated[table[name].cli_type, create_flag(name, table)],
            )
            for name in names
        ]

        @functools.wraps(command)
        def call_command(**values: Any) -> None:
            unset = {n for n in names if values[n] is False or values[n] in (None, [])}
            command(**{name: value for name, value in values.items() if name not in unset})

        # Keyword-only parameters of the command are listed after the added options.
        parameters = sorted([*added, *parameters], key=lambda parameter: parameter.kind)
        call_command.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        call_command.__annotations__ = {p.name: p.annotation for p in parameters}
        return call_command

    return decorate_command


def reading_options(command: Command) -> Command:
    """Add the options that find and read data, for `mbench.load(data, **reading)`."""
    return add_options(*LOAD_OPTIONS, table=LOAD_OPTIONS)(command)
