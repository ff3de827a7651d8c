"""A space that is too large for a browser is shown by a sample."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aspecta import mapped
from aspecta.arrays import Ints
from aspecta.notes import log
from aspecta.space.space import Space
from aspecta.space.views import sample
from aspecta.vectors import Vectors

MOST_MEMBERS = 3_000_000
"""The page holds about ten bytes for each, and goes through them all at every step."""


def showable(space: Space) -> Space:
    """The space, or one with a seeded random part of its members."""
    if space.members <= MOST_MEMBERS:
        return space
    log.warning(
        f"{space.name} has {space.members:,} members, so the explorer shows {MOST_MEMBERS:,} of "
        "them, drawn at random. `aspecta similar` searches all."
    )
    rows, whole = np.sort(sample(space, MOST_MEMBERS)), space.coordinates
    coordinates = Vectors(
        whole.ids.take(rows),
        _taken(whole.matrix, rows),
        columns=whole.columns,
        labels=space.member_labels.gather(rows),
    )
    by_axis: dict[str, Any] = {
        name: _taken(getattr(space, name), rows, "F") for name in ("left_out", "labels", "unseen")
    }
    part = replace(
        space,
        coordinates=coordinates,
        held_out=space.held_out[rows],
        index=None,
        saved_inference=None,
        **by_axis,
    )
    vars(part)["original_rows"] = space.original_rows[rows]
    return part


def _taken(matrix: NDArray[Any], rows: Ints, order: str = "C") -> NDArray[Any]:
    """The rows at these ascending positions, in a file if they are many."""
    taken = mapped.new_matrix((len(rows), matrix.shape[1]), matrix.dtype, order)
    for part in mapped.blocks(matrix):
        inside = slice(*np.searchsorted(rows, [part.start, part.stop]))
        taken[inside] = matrix[rows[inside]]
        mapped.release(taken[inside])
    return taken
