"""`mbench plugin check` and `mbench plugin new`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from mbench.cli import options as shared
from mbench.registry.discovery import Registry

app = typer.Typer(help="Create a plugin, or check a method.", no_args_is_help=True)


@app.command("check")
def check_methods(
    names: Annotated[
        list[str],
        typer.Argument(metavar="NAME", help="Methods or steps: specs, import paths, or all."),
    ],
    plugin: shared.Plugins = None,
) -> None:
    """Test a method for the estimator contract, determinism, changed input and leakage."""
    from mbench.testing.check_method import run_checks

    reports = run_checks(names, Registry(plugin or ()))
    print(*reports, sep="\n")
    raise typer.Exit(int(not all(report.passed for report in reports)))


@app.command("new")
def create_plugin(
    name: Annotated[str, typer.Argument(help="The method's name, such as my-method.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Where to write. Default: mbench-NAME."),
    ] = None,
) -> None:
    """Write an installable package with a working method and its test."""
    from mbench.testing.scaffold import write_package

    directory = shlex.quote(str(write_package(name, output)))
    print(f"Wrote {directory}. Next:\n")
    print(f"  cd {directory}\n  python -m pip install -e . pytest\n  python -m pytest")
    print(f"  mbench compare -m {name} -m svm")
