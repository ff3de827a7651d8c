"""The kinds of array that pass between modules, and how to go through one in blocks."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

UNKNOWN = -1
"""In a matrix of labels, beside 1 for yes and 0 for no."""


def row_blocks(size: int, step: int) -> list[slice]:
    """Slices of at most `step` rows that cover `size` rows."""
    return [slice(start, start + step) for start in range(0, size, step)]


def strided(values: NDArray[Any], least: int) -> NDArray[Any]:
    """A view of evenly spaced rows: from `least` to twice as many, or all if there are fewer."""
    return values[:: max(1, len(values) // least)]


def distinct(values: Ints) -> Ints:
    """`numpy.unique` by sorting, which on millions of codes is far quicker than its hashing."""
    ordered = np.sort(values)
    return ordered[np.append(True, ordered[1:] != ordered[:-1])[: len(ordered)]]


def found_in(ordered: Ints, wanted: Ints) -> Bools:
    """Whether each wanted value is among the sorted ones."""
    if not len(ordered):
        return np.zeros(len(wanted), dtype=bool)
    return ordered[np.searchsorted(ordered[:-1], wanted)] == wanted
