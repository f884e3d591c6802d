"""Measurement, wrapping and truncation of labels. Lengths are in inches."""

import re
from collections import Counter
from collections.abc import Sequence

from mbench.document import measure_text, visible
from mbench.report.figures.style import FONT_SIZE

LINE_HEIGHT = 1.3 * FONT_SIZE / 72
MAX_LINES = 3
ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
BREAK_PATTERN = re.compile(r"[ +,:/_-]|\.(?!\d)")


def measure_width(*labels: str) -> float:
    return measure_text("\n".join(labels), FONT_SIZE) / 72


def measure_height(*labels: str) -> float:
    return LINE_HEIGHT * max((label.count("\n") + 1 for label in labels), default=0)


def fit_labels(names: Sequence[str], width: float = 2.1) -> list[str]:
    """Wrap names to `width`, elide the middle of long ones, and number those that then collide.

    The default is the widest label that leaves space for one panel in a single column.
    """
    pairs = [(_fit_label(visible(name), width), name) for name in names]
    name_counts = Counter(label for label, _ in set(pairs))
    return [
        label if name_counts[label] == 1 else _fit_label(f"({number}) {visible(name)}", width)
        for number, (label, name) in enumerate(pairs, 1)
    ]


def _fit_label(text: str, width: float) -> str:
    lines = _wrap_text(text, width)
    if len(lines) > MAX_LINES:
        suffix = text[-200:]
        while len(suffix) > 1 and measure_width(ELLIPSIS + suffix) > width:
            suffix = suffix[1:]
        lines[MAX_LINES - 1 :] = [ELLIPSIS + suffix]
    return "\n".join(lines)


def _wrap_text(text: str, width: float) -> list[str]:
    lines, line, line_width = [], "", 0.0
    for char in text:
        char_width = measure_width(char)
        if line and line_width + char_width > width:
            breaks = [match.end() for match in BREAK_PATTERN.finditer(line, len(line) // 3)]
            end = breaks[-1] if breaks and char != " " else len(line)
            lines.append(line[:end].rstrip())
            line = line[end:]
            line_width = measure_width(line)
        if line or char != " ":
            line += char
            line_width += char_width
    return [*lines, line]
