"""Specs: `name:key=value,key=value`, with `+` between steps and `/` between values to tune."""

import ast
import inspect
import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from mbench.core.errors import InputError, suggest_name

KEYWORDS = {"true": True, "false": False, "none": None}
# Quoted text and bracketed lists hide the separators inside them.
ENCLOSED = r"""'[^']*'|"[^"]*"|\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}"""


@dataclass(frozen=True)
class Spec:
    """A name, and for each parameter its values: one, or several to choose from."""

    name: str
    grid: Mapping[str, tuple[Any, ...]]

    @classmethod
    def parse(cls, text: str) -> Spec:
        name, _, rest = (part.strip() for part in text.partition(":"))
        if not name or re.search(r"[\s,=]", name):
            raise InputError(
                f"'{text}' is not a spec.",
                value=text,
                hint="Write name or name:key=value,key=value, with one method in each spec.",
            )
        grid: dict[str, tuple[Any, ...]] = {}
        for pair in _split_unquoted(rest, ",") if rest else ():
            key, _, values = (part.strip() for part in pair.partition("="))
            texts = [values] if key == "file" else _split_unquoted(values, "/")
            if not key or not all(texts):
                raise InputError(f"In '{text}', write '{pair}' as key=value.")
            if key in grid:
                raise InputError(f"'{text}' sets '{key}' twice.")
            grid[key] = tuple(_parse_value(value) for value in texts)
        return cls(name, grid)

    def iter_settings(self) -> Iterator[dict[str, Any]]:
        """Yield every combination of the values, in the order typed."""
        for values in itertools.product(*self.grid.values()):
            yield dict(zip(self.grid, values, strict=True))

    def check_against(self, provider: Callable[..., Any]) -> None:
        """Reject a parameter that the provider does not take."""
        accepted = get_parameters(provider)
        if any(p.kind is p.VAR_KEYWORD for p in accepted.values()):
            return
        for key in self.grid:
            if key not in accepted:
                raise InputError(
                    f"'{self.name}' has no parameter '{key}'. {suggest_name(key, accepted)}"
                )


def parse_chain(text: str) -> list[Spec]:
    """Parse the steps of `a+b:k=1`. `none` has no steps, and the plus of `1e+3` joins none."""
    return [
        Spec.parse(step) for step in _split_unquoted(text, r"\+(?!\d)") if step.lower() != "none"
    ]


def get_parameters(provider: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Return the parameters that a spec can set."""
    parameters = inspect.signature(provider).parameters
    return {
        n: p for n, p in parameters.items() if p.kind not in (p.POSITIONAL_ONLY, p.VAR_POSITIONAL)
    }


def format_spec(name: str, settings: Mapping[str, Any]) -> str:
    """Format a name and its settings as a spec."""
    pairs = ",".join(f"{key}={value!r}" for key, value in settings.items())
    return f"{name}:{pairs}" if pairs else name


def _split_unquoted(text: str, separator: str) -> list[str]:
    parts, start = [], 0
    for match in re.finditer(f"{ENCLOSED}|({separator})", text):
        if match[1]:
            parts.append(text[start : match.start()].strip())
            start = match.end()
    return [*parts, text[start:].strip()]


def _parse_value(text: str) -> Any:
    if text.lower() in KEYWORDS:
        return KEYWORDS[text.lower()]
    try:
        return ast.literal_eval(text)
    except ValueError, SyntaxError, TypeError:
        return text
