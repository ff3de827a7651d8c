"""A selection: who is inside a drawn shape, what sets them apart, and their table."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from aspecta.aspects.selection import marked_names
from aspecta.base.errors import InputError
from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN, Bools, Floats, Ints, row_blocks, strided
from aspecta.data.vectors import Vectors
from aspecta.formats.spreadsheet import guarded_frame
from aspecta.space.space import Space
from aspecta.space.units import to_units
from aspecta.stats.agreement import fisher_tail
from aspecta.views.explorer.members import named

_LISTED = 12
_PAGE = 500
_TOLD = 5
_SETS_APART = 0.05
_FALSE_ALARMS = 0.05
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
    """Count the selected, name a few, and find the aspects in which they differ most."""
    rows = np.flatnonzero(selected)
    apart = [
        {"axis": axis, "here": here, "elsewhere": elsewhere} | _unstated(space, axis, selected)
        for axis, here, elsewhere in islice(_differences(space, selected), _TOLD)
    ]
    spread = strided(rows, _LISTED)[:_LISTED]
    return {"members": len(rows), "some": named(space, spread), "apart": apart}


def listed(space: Space, selected: Bools, start: int) -> list[dict[str, Any]]:
    """Return a page of the selected members, in the order of their labels."""
    rows = np.flatnonzero(selected)
    order = space.member_labels.gather(rows).str.to_lowercase().arg_sort().slice(start, _PAGE)
    return named(space, rows[order.to_numpy()])


def _differences(space: Space, selected: Bools) -> Iterator[tuple[int, int, int]]:
    """Yield an axis, and for how many inside and outside the graph states it, widest gap first.

    A gap that luck could give on one of so many axes is passed over.
    """
    inside, outside = np.count_nonzero(selected), np.count_nonzero(~selected)
    if not inside or not outside:
        return
    here, everywhere = np.zeros((2, len(space.axes)), dtype=np.int64)
    for columns in matrices.blocks(space.labels, axis=1):
        has = space.labels[:, columns].T == 1
        here[columns] = [np.count_nonzero(column & selected) for column in has]
        everywhere[columns] = [np.count_nonzero(column) for column in has]
    gaps = here / inside - (everywhere - here) / outside
    gaps[space.axes["at_chance"].to_numpy()] = 0
    widest = np.argsort(-np.abs(gaps), kind="stable")
    for axis in widest[np.abs(gaps[widest]) >= _SETS_APART].tolist():
        within, without = int(here[axis]), int(everywhere[axis] - here[axis])
        sides = [(within, int(inside) - within), (without, int(outside) - without)]
        richer, poorer = sides if gaps[axis] > 0 else sides[::-1]
        if 2 * len(gaps) * fisher_tail(*richer, *poorer) <= _FALSE_ALARMS:
            yield axis, within, without


def _unstated(space: Space, axis: int, selected: Bools) -> dict[str, Any]:
    """Count the selected who have no value, those of them with a probability, and its sum."""
    labels = matrices.column(space.labels, axis)
    is_silent = selected & (labels == UNKNOWN)
    if not is_silent.any():
        return {"silent": 0, "judged": 0, "estimate": 0}
    rows, chances = space.inference.of_axis(axis, labels)
    own = chances[is_silent[rows]]
    return {"silent": int(is_silent.sum()), "judged": len(own), "estimate": float(own.sum())}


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
        to_units(matrices.gather(space.left_out, rows), space.scales),
        columns=marked_names(space.axes).to_list(),
        labels=space.member_labels.gather(rows),
    ).to_polars()
