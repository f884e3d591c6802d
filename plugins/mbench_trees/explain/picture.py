"""Draws the tree from left to right, with its rules below.

Each leaf has its own row, so no nodes overlap. Lengths are in points, and y increases downward.
"""

import io
import math
import textwrap
import warnings
from dataclasses import dataclass, field
from typing import Any

import matplotlib.style
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch
from matplotlib.transforms import Affine2D

import mbench
from mbench import format_option
from mbench_trees.explain.fitting import Explanation
from mbench_trees.explain.text import iter_rules

MAX_LEAVES = 300
FONT_SIZE, LINE = 9, 12
MARGIN, PAD, STUB, ROW_GAP = 12, 5, 10, 6
MAX_COLUMNS, MAX_LINES = 32, 3
"""A longer name is elided in the tree, but not in the rules."""
MIN_WIDTH = 420
DPI, MAX_PIXELS, MAX_SIDE_PIXELS = 200, 5e7, 6e4
GREY = "#555555"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#f0e442")
"""Okabe and Ito's palette. Colour only repeats a leaf's class name."""
STYLE = {
    "font.size": FONT_SIZE,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "mbench",
    "pdf.fonttype": 42,
}


@dataclass
class _Canvas:
    """A figure whose width grows to fit its content."""

    figure: Figure = field(default_factory=Figure)
    width: float = MIN_WIDTH

    def __post_init__(self) -> None:
        self._shift = Affine2D()
        self._points = self._shift + self.figure.dpi_scale_trans

    def draw_text(self, x: float, y: float, line: str, bold: bool = False, **style: Any) -> None:
        """Draw one line whose top is at `y`."""
        weight = "bold" if bold else "normal"
        self.figure.text(x, y + 0.78 * LINE, line, transform=self._points, weight=weight, **style)
        self.width = max(self.width, x + _measure_lines([line], bold) + MARGIN)

    def add_artist(self, artist: Any) -> None:
        artist.set_transform(self._points)
        self.figure.add_artist(artist)

    def export_bytes(self, height: float, format: str) -> bytes:
        inches = self.width / 72, height / 72
        self._shift.translate(0, -height).scale(1 / 72, -1 / 72)
        self.figure.set_size_inches(inches)
        dpi = min(DPI, math.sqrt(MAX_PIXELS / math.prod(inches)), MAX_SIDE_PIXELS / max(inches))
        metadata = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(format)
        file = io.BytesIO()
        self.figure.savefig(file, format=format, dpi=dpi, metadata=metadata)
        return file.getvalue()


def draw_explanation(explanation: Explanation, format: str) -> bytes:
    """Return the content of an `svg`, `png` or `pdf` file."""
    if (leaf_count := len(explanation.root.leaves)) > MAX_LEAVES:
        raise mbench.InputError(
            f"The tree has {leaf_count:,} leaves; at most {MAX_LEAVES} can be drawn.",
            parameter="min_leaf",
            hint=f"Raise {format_option('min_leaf')} or lower {format_option('confidence')}.",
        )
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # An SVG viewer renders the text with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        canvas = _Canvas()
        y = _draw_paragraph(canvas, MARGIN, MARGIN, explanation.title.split(" "), bold=True)
        y = _draw_tree(canvas, explanation, y + LINE) + LINE
        indent = MARGIN + _measure_lines([f"{leaf_count}. "])
        for number, clauses in iter_rules(explanation):
            canvas.draw_text(MARGIN, y, number.strip(), color=GREY)
            y = _draw_paragraph(canvas, indent, y, clauses) + ROW_GAP / 2
        for paragraph in explanation.summary, *explanation.notes:
            y = _draw_paragraph(canvas, MARGIN, y + ROW_GAP, paragraph.split(" "), color=GREY)
        return canvas.export_bytes(y + MARGIN, format)


def _draw_paragraph(canvas: _Canvas, x: float, y: float, parts: list[str], **style: Any) -> float:
    """Wrap and draw `parts`, breaking between them if possible. Return the bottom y."""
    max_width, lines = canvas.width - x - MARGIN, [""]
    for part in map(mbench.document.visible, parts):
        for chunk in textwrap.wrap(part, int(max_width / FONT_SIZE / 0.7)):
            extended = f"{lines[-1]} {chunk}".lstrip()
            fits = _measure_lines([extended], style.get("bold", False)) <= max_width
            lines[-1:] = [extended] if fits or not lines[-1] else [lines[-1], chunk]
    for index, line in enumerate(lines):
        canvas.draw_text(x, y + index * LINE, line, **style)
    return y + len(lines) * LINE


def _draw_tree(canvas: _Canvas, explanation: Explanation, top: float) -> float:
    """Draw the tree below `top`, and return its bottom y."""
    nodes, leaves = list(explanation.root.walk()), explanation.root.leaves
    titles = {leaf: _wrap_name(explanation.classes[leaf.label]) for leaf in leaves}
    footers = {leaf: [f"Rule {i}: {leaf.format_counts()}"] for i, leaf in enumerate(leaves, 1)}
    splits = [node for node in nodes if node.children]
    titles |= {node: _wrap_name(node.children[0].conditions[-1].column.name) for node in splits}
    labels = {node: _wrap_name(node.conditions[-1].format_text()) for node in nodes[1:]}
    box_lines = max(len(titles[node] + footers.get(node, [])) for node in nodes)
    # A branch label is above its edge, which is in the middle of the row.
    label_lines = max(map(len, labels.values()), default=0)
    row_height = LINE * max(box_lines, 2 * label_lines) + PAD + ROW_GAP
    ys = {leaf: top + (index + 0.5) * row_height for index, leaf in enumerate(leaves)}
    for node in reversed(splits):
        ys[node] = (ys[node.children[0]] + ys[node.children[-1]]) / 2
    xs, edges = {explanation.root: float(MARGIN)}, []
    for node in nodes:
        colour = None if node.children else COLOURS[node.label % len(COLOURS)]
        right = _draw_box(canvas, xs[node], ys[node], titles[node], footers.get(node, []), colour)
        elbow = right + STUB
        lines = [line for child in node.children for line in labels[child]]
        end = elbow + _measure_lines(lines) + 2 * PAD
        for child in node.children:
            xs[child], y = end, ys[child]
            edges.append([(right, ys[node]), (elbow, ys[node]), (elbow, y), (end, y)])
            for index, line in enumerate(labels[child], -len(labels[child])):
                canvas.draw_text(elbow + PAD, y + index * LINE - 1, line)
    canvas.add_artist(LineCollection(edges, colors=GREY, linewidths=0.8))
    return top + len(leaves) * row_height


def _draw_box(
    canvas: _Canvas, x: float, y: float, title: list[str], footer: list[str], colour: str | None
) -> float:
    """Draw a box whose left edge is centred on `x, y`. Return the x of its right edge."""
    width = max(_measure_lines(title, bold=True), _measure_lines(footer)) + 2 * PAD
    height = LINE * len(title + footer) + PAD
    style: dict[str, Any] = {"fc": to_rgba(colour or "white", 0.18), "ec": colour or GREY}
    shape = f"round,pad=0,rounding_size={1 if colour else PAD}"
    canvas.add_artist(FancyBboxPatch((x, y - height / 2), width, height, shape, lw=0.8, **style))
    for index, line in enumerate(title + footer):
        top = y + (PAD - height) / 2 + index * LINE
        canvas.draw_text(x + PAD, top, line, bold=index < len(title))
    canvas.width = max(canvas.width, x + width + MARGIN)
    return x + width


def _wrap_name(name: str) -> list[str]:
    lines = textwrap.wrap(mbench.document.visible(name), MAX_COLUMNS) or [""]
    if len(lines) > MAX_LINES:
        lines[MAX_LINES - 1 :] = ["\N{HORIZONTAL ELLIPSIS}" + " ".join(lines)[1 - MAX_COLUMNS :]]
    return lines


def _measure_lines(lines: list[str], bold: bool = False) -> float:
    return mbench.document.measure_text("\n".join(lines), FONT_SIZE, bold)
