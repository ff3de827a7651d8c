"""A space that is too large for a browser is shown by a sample."""

from dataclasses import replace
from typing import Any

import numpy as np

from aspecta.base.notes import log
from aspecta.base.sizes import sizes
from aspecta.compute import matrices
from aspecta.data.vectors import Vectors
from aspecta.space.charts import sample
from aspecta.space.space import Space


def showable(space: Space) -> Space:
    """The space, or one with a seeded random part of its members."""
    if space.members <= (most := sizes().explorer_members):
        return space
    log.warning(
        f"{space.name} has {space.members:,} members, so the explorer shows {most:,} of "
        "them, drawn at random. `aspecta similar` searches all."
    )
    rows, whole = np.sort(sample(space, most)), space.coordinates
    coordinates = Vectors(
        whole.ids.take(rows),
        matrices.copied(whole.matrix, "C", rows),
        columns=whole.columns,
        labels=space.member_labels.gather(rows),
    )
    by_axis: dict[str, Any] = {
        name: matrices.copied(getattr(space, name), "F", rows)
        for name in ("left_out", "labels", "unseen")
    }
    return replace(
        space,
        coordinates=coordinates,
        held_out=space.held_out[rows],
        index=None,
        saved_inference=None,
        saved_rows=space.original_rows[rows],
        **by_axis,
    )
