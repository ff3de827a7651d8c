"""Yes/no columns at one bit a member, so that all of a class's labels can stay in memory."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aspecta import mapped
from aspecta.arrays import Bools, Ints

Bits = NDArray[np.uint8]
"""Columns × (members / 8). Combine them with & and |; use ~ only beside &, for the padding."""


def packed(matrix: NDArray[Any], test: Callable[[Any], Bools] = np.asarray) -> Bits:
    """Where `test` holds in a matrix of members × columns."""
    found = np.empty((matrix.shape[1], -(-len(matrix) // 8)), dtype=np.uint8)
    for columns in mapped.blocks(matrix, axis=1):
        found[columns] = np.packbits(np.ascontiguousarray(test(matrix[:, columns]).T), axis=1)
    return found


def count(bits: Bits) -> Ints:
    """The members set in each column."""
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.int64)


def members(column: Bits) -> Ints:
    """The positions that are set in one column."""
    return np.flatnonzero(np.unpackbits(column).view(bool))


def at(bits: Bits, rows: Ints) -> Bools:
    """Rows × columns, for the members at these positions."""
    places = (128 >> (rows & 7)).astype(np.uint8)
    return np.ascontiguousarray((bits.take(rows >> 3, axis=1) & places).T != 0)
