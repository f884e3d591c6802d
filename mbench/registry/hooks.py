"""The plugin hooks.

Every hook has no parameters and returns a dict from a name to a callable, or to its import
path (`"package.module:name"`), which is resolved on first use.
"""
# mypy: disable-error-code="empty-body"

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pluggy

hookspec = pluggy.HookspecMarker("mbench")
hookimpl = pluggy.HookimplMarker("mbench")

type Provider = Callable[..., Any] | str


@hookspec
def mbench_classifiers() -> Mapping[str, Provider]:
    """Return methods for `-m`. A provider takes the spec's parameters and returns a classifier."""


@hookspec
def mbench_preprocessors() -> Mapping[str, Provider]:
    """Return steps for `-p`. A provider takes the spec's parameters and returns a transformer."""


@hookspec
def mbench_datasets() -> Mapping[str, Provider | Sequence[str]]:
    """Return named data sets. A provider returns a `Dataset`; a list of names is a suite."""


@hookspec
def mbench_readers() -> Mapping[str, Provider]:
    """Return file readers by suffix. A provider takes a path and a `Reading`."""


@hookspec
def mbench_commands() -> Mapping[str, Provider]:
    """Return subcommands. A provider is a function whose parameters Typer converts to options."""
