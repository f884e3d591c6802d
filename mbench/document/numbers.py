"""Number formatting. `None` and NaN are formatted as `GAP`, never as 0."""

import math

GAP = "-"


def decimal(value: float | None, places: int = 2, sign: str = "") -> str:
    """Format `value` with fixed decimal places. `sign="+"` also signs positive values."""
    return GAP if value is None or math.isnan(value) else f"{value:{sign}z.{places}f}"


def percent(fraction: float | None, places: int = 1) -> str:
    """Format `fraction` as a percentage, without the percent sign."""
    return GAP if fraction is None else decimal(100 * fraction, places)


def points(difference: float | None) -> str:
    """Format a difference of fractions in signed percentage points."""
    return GAP if difference is None else decimal(100 * difference, 1, "+")


def p_value(p: float | None) -> str:
    """Format a p-value without rounding it to 0."""
    return "<0.0001" if p is not None and p < 0.0001 else decimal(p, 4)
