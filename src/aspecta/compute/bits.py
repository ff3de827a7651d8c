"""Yes/no columns at one bit a member, so that all of a class's labels can stay in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aspecta.compute import matrices
from aspecta.compute.arrays import Bools, Ints, row_blocks

Bits = NDArray[np.uint8]
"""Columns × (members / 8). Combine them with & and |; use ~ only beside &, for the padding."""
_BYTES = 250


def packed(matrix: NDArray[Any], test: Callable[[Any], Bools] = np.asarray) -> Bits:
    """Where `test` holds in a matrix of members × columns."""
    found = np.empty((matrix.shape[1], -(-len(matrix) // 8)), dtype=np.uint8)
    if matrix.strides[0] < matrix.strides[1]:
        for columns in matrices.blocks(matrix, axis=1):
            found[columns] = np.packbits(test(matrix[:, columns]).T, axis=1)
    else:  # turned a few rows at a time, which then stay in the processor's cache
        for part in row_blocks(found.shape[1], _BYTES):
            held = test(matrix[8 * part.start : 8 * part.stop])
            found[:, part] = np.packbits(np.ascontiguousarray(held.T), axis=1)
    return found


def count(bits: Bits) -> Ints:
    """The members set in each column."""
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.int64)


def whole_columns(wanted: Bools) -> Bits:
    """A mask that keeps all of the wanted columns, and nothing of the others."""
    return np.where(wanted, 255, 0).astype(np.uint8)[:, None]


def members(column: Bits) -> Ints:
    """The positions that are set in one column."""
    return np.flatnonzero(np.unpackbits(column).view(bool))


def at(bits: Bits, rows: Ints) -> Bools:
    """Rows × columns, for the members at these positions."""
    places = (128 >> (rows & 7)).astype(np.uint8)
    return np.ascontiguousarray((bits.take(rows >> 3, axis=1) & places).T != 0)


@dataclass(frozen=True, eq=False)
class PackedLabels:
    """A class's labels, at three bits each: who has each aspect, is labelled, and is unseen."""

    size: int
    positive: Bits
    known: Bits
    unseen: Bits
