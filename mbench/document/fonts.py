"""Text widths for figure layout."""

from functools import cache


def measure_text(text: str, font_size: float, bold: bool = False) -> float:
    """Return the width in points of the widest line of `text`, in Matplotlib's default font."""
    lines = text.split("\n")
    return max(sum(_measure_character(char, font_size, bold) for char in line) for line in lines)


@cache
def _measure_character(char: str, font_size: float, bold: bool) -> float:
    """Measure the advance between two bars, since a bounding box omits the side bearings."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font = FontProperties(family="DejaVu Sans", size=font_size, weight="bold" if bold else "normal")
    measure = text_to_path.get_text_width_height_descent
    return float(measure(f"|{char}|", font, False)[0] - measure("||", font, False)[0])
