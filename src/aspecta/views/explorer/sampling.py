"""A space that is too large for a browser is shown by a sample."""

from dataclasses import replace
from typing import Any

import numpy as np

from aspecta.base.notes import log
from aspecta.base.sizes import sizes
from aspecta.compute import matrices
from aspecta.compute.arrays import Ints
from aspecta.data.vectors import Vectors
from aspecta.space.charts import sample
from aspecta.space.space import Space
from aspecta.space.units import InUnits

_FEWEST_HOLDERS = 25


def showable(space: Space) -> Space:
    """The space, or one with a seeded random part of its members."""
    if space.members <= (most := sizes().explorer_members):
        return space
    log.warning(
        f"{space.name} has {space.members:,} members, so the explorer shows {most:,} of "
        "them, nearly all drawn at random. `aspecta similar` searches all."
    )
    rows, whole = _sample_with_holders(space, most), space.scores
    coordinates = Vectors(
        whole.ids.take(rows),
        matrices.copied(whole.matrix, "C", rows),
        columns=whole.columns,
        labels=space.member_labels.gather(rows),
    )
    by_axis: dict[str, Any] = {
        name: matrices.copied(getattr(space, name), "F", rows)
        for name in ("left_out", "labels", "unseen", *["numbers"] * bool(space.scales))
    }
    return replace(
        space,
        coordinates=InUnits.of(coordinates, space.scales),
        held_out=space.held_out[rows],
        index=None,
        saved_inference=None,
        saved_rows=space.original_rows[rows],
        **by_axis,
    )


def _sample_with_holders(space: Space, most: int) -> Ints:
    """Draw members at random, but keep some who have each aspect, however rare it is."""
    order = sample(space, space.members)
    is_kept = np.zeros(space.members, dtype=bool)
    is_rare = space.axes["positives"] * (most / space.members) < 4 * _FEWEST_HOLDERS
    for axis in is_rare.arg_true():
        has = matrices.column(space.labels, axis)[order] == 1
        is_kept[np.flatnonzero(has)[:_FEWEST_HOLDERS]] = True
    return np.sort(np.append(order[is_kept], order[~is_kept])[:most])
