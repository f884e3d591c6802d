"""The Matplotlib style of all figures, and their encoding as files."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

FONT_SIZE = 7
SCREEN_ZOOM = 1.4
"""The display scale of an SVG, whose font size is chosen for print."""
BLUE, VERMILION, GREEN, PURPLE, GREY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#666666"
"""From the Okabe-Ito palette. Each colour is paired with a distinct marker or line style."""

STYLE: dict[str, Any] = {
    "font.size": FONT_SIZE,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    "text.parse_math": False,
    "axes.linewidth": 0.6,
    "axes.edgecolor": GREY,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "grid.linewidth": 0.6,
    "xtick.major.size": 2,
    "xtick.major.pad": 2,
    "ytick.major.size": 2,
    "ytick.major.pad": 2,
    "lines.linewidth": 1.1,
    "lines.markersize": 4,
    "svg.fonttype": "none",
    "svg.hashsalt": "mbench",
    "pdf.fonttype": 42,
}


@contextmanager
def use_style() -> Iterator[None]:
    """Replace the user's rcParams while a figure is drawn and encoded."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # SVG text is rendered with the viewer's fonts, so glyphs missing here are harmless.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def encode_figure(figure: Figure, format: str) -> bytes:
    """Encode a figure on an opaque white background, without a timestamp."""
    file = io.BytesIO()
    date_key = {"svg": "Date", "pdf": "CreationDate"}.get(format)
    figure.savefig(file, format=format, dpi=200, metadata={date_key: None} if date_key else None)
    if format != "svg":
        return file.getvalue()
    width, height = (round(96 * SCREEN_ZOOM * side) for side in figure.get_size_inches())
    size = f'width="{width}" height="{height}"'.encode()
    return re.sub(rb'width="[\d.]+pt" height="[\d.]+pt"', size, file.getvalue(), count=1)
