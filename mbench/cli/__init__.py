"""The `mbench` command. It parses, calls the Python API and prints."""

import contextlib
import gc
import importlib.metadata
import logging
import os
import signal
import sys
from pathlib import Path
from typing import TextIO

import typer

from mbench.cli import (
    compare,
    fetch,
    fit,
    inspect,
    leaderboard,
    listing,
    plugin,
    predict,
    report,
    stats,
)
from mbench.cli.options import Command, StrictCommand, printable
from mbench.core.errors import COMMAND_LINE, InputError
from mbench.registry.discovery import Registry

EXIT_BAD_INPUT, EXIT_FAILED, EXIT_INTERRUPTED = 2, 1, 130

logger = logging.getLogger("mbench")


def create_app() -> typer.Typer:
    app = typer.Typer(
        help="Compare classifiers on gene-expression data. Start with: mbench compare",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback(invoke_without_command=True)(_show_version)
    builtin_commands: dict[str, Command] = {
        "compare": compare.compare_methods,
        "leaderboard": leaderboard.show_leaderboard,
        "fit": fit.fit_model,
        "predict": predict.predict_classes,
        "report": report.rebuild_report,
        "stats": stats.stats,
        "inspect": inspect.inspect_data,
        "list": listing.list_names,
        "fetch": fetch.fetch_data,
    }
    for name, function in builtin_commands.items():
        app.command(name, cls=StrictCommand)(function)
    app.add_typer(plugin.app, name="plugin")
    registry = Registry()
    for name in registry.list_names("commands"):
        if name not in (*builtin_commands, "plugin"):
            _add_plugin_command(app, name, registry)
    return app


def _add_plugin_command(app: typer.Typer, name: str, registry: Registry) -> None:
    """Add a plugin's command, or if it is invalid a command that raises its error."""
    try:
        function = registry.get("commands", name).load()
        validation_app = typer.Typer()
        validation_app.command(name)(function)
        typer.main.get_command(validation_app)
        app.command(name, cls=StrictCommand)(function)
    except Exception as error:
        message = str(error)

        def raise_load_error() -> None:
            """Unavailable. Run it to see the error."""
            raise InputError(message, value=name)

        settings = {"allow_extra_args": True, "ignore_unknown_options": True}
        app.command(name, context_settings=settings)(raise_load_error)


def _show_version(show: bool = typer.Option(False, "--version", help="Show the version.")) -> None:
    if show:
        print(f"mbench {importlib.metadata.version('microarray-bench')}")
        raise typer.Exit


class _StderrHandler(logging.Handler):
    """Looks up `sys.stderr` for each record, since a progress bar replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = {logging.WARNING: "Warning: ", logging.ERROR: "Error: "}.get(record.levelno, "")
        print(prefix + printable(record.getMessage()), file=sys.stderr)


def run(args: list[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    handler, level = _StderrHandler(), logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    token = COMMAND_LINE.set(True)
    try:
        with contextlib.redirect_stdout(sys.stderr):  # Standard output is reserved for results.
            app = create_app()
        try:
            app(args, prog_name="mbench")
        finally:
            sys.stdout.flush()
    except SystemExit as error:
        return error.code if isinstance(error.code, int) else int(error.code is not None)
    except InputError as error:
        logger.error("%s", error)
        return EXIT_BAD_INPUT
    except BrokenPipeError:  # The reader, such as `head`, has closed standard output.
        sys.stdout = _open_null_stream()
        return EXIT_FAILED
    except (OSError, MemoryError) as error:
        logger.error("%s", str(error) or "Out of memory.")
        return EXIT_FAILED
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)
        COMMAND_LINE.reset(token)
    return 0


def _open_null_stream() -> TextIO:
    return Path(os.devnull).open("w", encoding="utf-8")


def main() -> None:
    sys.stdout, sys.stderr = sys.stdout or _open_null_stream(), sys.stderr or _open_null_stream()
    # Imports create about a million long-lived objects; avoid scanning them repeatedly.
    gc.set_threshold(200_000, 20, 20)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Job schedulers send SIGTERM.
    status = run()
    gc.freeze()
    sys.exit(status)
