"""Numbers and dates as text."""

from calendar import monthrange
from math import floor, log10

import numpy as np

YEAR = "year"
"""The unit of a date, which is its year with a fraction."""
DAYS = 372  # a date is read as if each month had 31


def number_text(number: float, unit: str | None, error: float = 0) -> str:
    """Write a number, or a date, to no more digits than an estimate with this error deserves."""
    if unit == YEAR and error < 1:
        year, days = divmod(round(number * DAYS), DAYS)
        month, day = divmod(days, DAYS // 12)
        if error >= 1 / 12:
            return f"{year}-{month + 1:02}"
        day = min(day + 1, monthrange(year, month + 1)[1])
        return f"{year}-{month + 1:02}-{day:02}" if days or error else str(year)
    if unit == YEAR:
        return str(floor(number))
    number = float(f"{round(number, -floor(log10(error))) if error else number:z.12g}")
    if number and not 1e-6 <= abs(number) < 1e15:
        return f"{number:.12g}"
    # Smaller numbers may be years, which take no separator.
    return f"{number:,}".removesuffix(".0") if abs(number) >= 10_000 else in_full(number)


def error_text(error: float | None, unit: str | None) -> str | None:
    """Write an error to two digits, with its unit if that is known."""
    if error is None:
        return None
    if unit == YEAR and error < 0.1:
        return f"{error_text(error * 365, None)} days"
    return number_text(float(f"{error:.2g}"), None) + " years" * (unit == YEAR)


def in_full(number: float) -> str:
    return np.format_float_positional(number, trim="-")
