"""A selection: who is inside a drawn shape, what sets them apart, and their table."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from aspecta.aspects.selection import marked_names
from aspecta.base.errors import InputError
from aspecta.compute import matrices
from aspecta.compute.arrays import Bools, Floats, Ints, row_blocks, strided
from aspecta.data.vectors import Vectors
from aspecta.formats.spreadsheet import guarded_frame
from aspecta.space.space import Space
from aspecta.views.explorer.members import named

_LISTED = 12
_TOLD = 5
_SETS_APART = 0.05
_CELL_BYTES = 16  # of a number as text


def inside(points: Floats, shape: Floats) -> Bools:
    """Which of 2 × members `points` lie in the polygon x₀, y₀, x₁, y₁…, by the even-odd rule."""
    if len(shape) < 6 or len(shape) % 2:
        raise InputError("A lasso needs at least three whole corners. Draw it again.")
    corners = shape.reshape(-1, 2)
    low, high = corners.min(axis=0)[:, None], corners.max(axis=0)[:, None]
    near = np.flatnonzero(((points >= low) & (points <= high)).all(axis=0))
    # In order of height, an edge concerns one slice, so the cost hardly grows with the corners.
    near = near[np.argsort(points[1, near])]
    xs, ys = points[:, near].astype(np.float64)
    crossed = np.zeros(len(near), dtype=bool)
    for (x0, y0), (x1, y1) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y0 != y1:
            level = slice(*np.searchsorted(ys, sorted((y0, y1))))
            crossed[level] ^= xs[level] < x0 + (ys[level] - y0) / (y1 - y0) * (x1 - x0)
    mask = np.zeros(points.shape[1], dtype=bool)
    mask[near[crossed]] = True
    return mask


def summary(space: Space, selected: Bools) -> dict[str, Any]:
    """How many are selected, a few of them, and the axes on which they differ most from the rest.

    A share counts the members on an axis's positive side.
    """
    rows = np.flatnonzero(selected)
    within, without = np.zeros((2, len(space.axes)), dtype=np.int64)
    for columns in matrices.blocks(space.left_out, axis=1):
        has = space.left_out[:, columns].T > 0
        within[columns] = [np.count_nonzero(column & selected) for column in has]
        without[columns] = [np.count_nonzero(column) for column in has] - within[columns]
    others = space.members - len(rows)
    share, elsewhere = within / max(len(rows), 1), without / max(others, 1)
    gaps = np.abs(share - elsewhere) * (len(rows) > 0 and others > 0)
    apart = [
        {"axis": axis, "share": share[axis], "elsewhere": elsewhere[axis]}
        for axis in np.argsort(-gaps, kind="stable")[:_TOLD].tolist()
        if gaps[axis] >= _SETS_APART
    ]
    spread = strided(rows, _LISTED)[:_LISTED]
    return {"members": len(rows), "some": named(space, spread), "apart": apart}


def as_csv(space: Space, selected: Bools) -> Iterator[bytes]:
    """Id, label and the pictured coordinates, in pieces: the whole may be a gigabyte."""
    rows = np.flatnonzero(selected)
    if not len(rows):
        raise InputError("Nobody is inside this lasso. Draw it again.")
    return (
        guarded_frame(_table(space, rows[part]))
        .write_csv(include_header=part.start == 0, quote_style="non_numeric")
        .encode()
        for part in row_blocks(len(rows), matrices.rows_per_block(_CELL_BYTES * len(space.axes)))
    )


def _table(space: Space, rows: Ints) -> pl.DataFrame:
    return Vectors(
        space.coordinates.ids.take(rows),
        matrices.gather(space.left_out, rows),
        columns=marked_names(space.axes).to_list(),
        labels=space.member_labels.gather(rows),
    ).to_polars()
