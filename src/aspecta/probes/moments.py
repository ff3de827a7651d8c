"""The sums over all rows from which a linear model follows, taken block by block."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from aspecta.base.sizes import sizes
from aspecta.compute.arrays import Floats, Ints, row_blocks
from aspecta.compute.bits import Bits
from aspecta.compute.rows import Rows
from aspecta.compute.tasks import checkpointable, run_tasks

Part = tuple[Bits, Bits]
"""Overlapping choices of members, a column of bits each; and yes/no columns to learn from them."""
_CACHED_ROWS = 4096
_FOR_ORIGIN = 256


@checkpointable
@dataclass(frozen=True, eq=False)
class Moments:
    """The means and products of vectors x and 0/1 labels y. Adding two merges their rows."""

    size: int
    centre: Floats
    share: Floats
    """The mean of y."""
    gram: Floats
    """Σ (x − centre)(x − centre)ᵀ."""
    cross: Floats
    """Σ (x − centre)(y − share)ᵀ."""

    def __add__(self, other: Moments) -> Moments:
        size = self.size + other.size
        theirs = other.size / max(size, 1)
        step, rise = other.centre - self.centre, other.share - self.share
        return Moments(
            size,
            self.centre + theirs * step,
            self.share + theirs * rise,
            self.gram + other.gram + np.outer(self.size * theirs * step, step),
            self.cross + other.cross + np.outer(self.size * theirs * step, rise),
        )


def moments_of(points: Rows, parts: Sequence[Part], dtype: Any = np.float32) -> list[Moments]:
    """The moments of each choice of each part, in one pass. A block's products are in `dtype`."""
    blocks = row_blocks(len(points), min(sizes().task_rows, points.most_at_once))
    totals: list[Moments] = []

    def items() -> Iterator[tuple[Rows, list[Part]]]:
        for block in blocks:
            own = slice(block.start // 8, block.stop // 8)
            yield points[block], [(choices[:, own], labels[:, own]) for choices, labels in parts]

    def add(found: list[Moments]) -> None:
        totals[:] = map(Moments.__add__, totals, found, strict=True) if totals else found

    if parts:
        run_tasks("Summing rows", partial(_of_block, dtype), items(), [1] * len(blocks), add)
    return totals


def _of_block(dtype: Any, item: tuple[Rows, list[Part]]) -> list[Moments]:
    """Take one block's moments. A row that is in several choices is multiplied out only once."""
    points, found = item[0].read(), []
    for choices, labels in item[1]:
        flags = 1 << np.arange(len(choices))
        cells, sides = flags @ np.unpackbits(choices, axis=1), np.unpackbits(labels, axis=1)
        sums = {
            cell: _of_rows(points, np.flatnonzero(cells == cell), sides, dtype)
            for cell in np.flatnonzero(np.bincount(cells)).tolist()
            if cell
        }
        nothing = _of_rows(points, np.arange(0), sides, dtype)
        found += [sum((sums[cell] for cell in sums if cell & flag), nothing) for flag in flags]
    return found


def _of_rows(points: Floats, rows: Ints, labels: Ints, dtype: Any) -> Moments:
    size, dim = max(len(rows), 1), points.shape[1]
    # A row of ones beside the labels gives the sum of the vectors from the same product.
    sides = np.vstack([labels.take(rows, axis=1), np.ones(len(rows), "u1")])
    # Measuring from a point nearby keeps float32's digits, and a constant dimension at exactly 0.
    first = points[rows[:_FOR_ORIGIN]]
    origin = (first.sum(axis=0, dtype=np.float64) / max(len(first), 1)).astype(points.dtype)
    gram, cross = np.zeros((dim, dim), dtype), np.zeros((len(sides), dim), dtype)
    for part in row_blocks(len(rows), _CACHED_ROWS):
        shifted = points.take(rows[part], axis=0).astype(
            np.promote_types(dtype, points.dtype), copy=False
        )
        shifted -= origin
        shifted = shifted.astype(dtype, copy=False)
        gram += shifted.T @ shifted
        cross += sides[:, part].astype(dtype) @ shifted
    total, share = cross[-1].astype(np.float64), np.count_nonzero(sides[:-1], axis=1) / size
    return Moments(
        len(rows),
        origin + total / size,
        share,
        gram - np.outer(total, total / size),
        cross[:-1].T - np.outer(total, share),
    )
