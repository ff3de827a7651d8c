"""Where the members lie in the picture.

As in the report, these are the left-out coordinates: see `aspecta.space.charts`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aspecta.aspects.selection import marked_names
from aspecta.base.errors import InputError
from aspecta.compute import matrices
from aspecta.compute.arrays import Bools, Floats, Ints, strided
from aspecta.space.charts import sample
from aspecta.space.space import Space
from aspecta.space.units import to_units
from aspecta.stats.principal import Principal

_FITTED = 10_000
_TAIL = 0.02


@dataclass(frozen=True, eq=False)
class Plane:
    points: Floats
    """2 × members, float32."""
    titles: list[str]
    holders: Bools | None = None
    """On named axes, 2 × members: who is known to have each aspect."""

    @property
    def bounds(self) -> list[float]:
        """Left, right, bottom, top."""
        return [float(edge) for side in self.points for edge in (side.min(), side.max())]

    @property
    def bulk(self) -> list[float]:
        """The bounds of all but the outliers, which would squash the rest."""
        edges = []
        for number, side in enumerate(self.points):
            low, high = np.quantile(strided(side, _FITTED), [_TAIL, 1 - _TAIL])
            if self.holders is not None and self.holders[number].any():
                # The few who have a rare aspect lie far out, and are what its axis is for.
                high = max(high, np.median(strided(side[self.holders[number]], _FITTED)))
            reach = (high - low) / 2 or np.inf
            near = side[(side >= low - reach) & (side <= high + reach)]
            edges += [float(near.min()), float(near.max())]
        return edges


class Planes:
    """The planes of one space. The principal ones are computed once."""

    def __init__(self, space: Space) -> None:
        self._space = space

    def get(self, kind: str, x: str, y: str) -> Plane:
        """`kind` is "axes" (the two named), "pca" (of all axes) or "original" (PCA of vectors)."""
        if kind == "pca":
            return self._of_axes
        if kind == "original":
            return self._of_vectors
        if kind != "axes":
            raise InputError(f"Unknown plane {kind!r}. Choose axes, pca or original.")
        space = self._space
        columns = [space.axis_position(name) for name in (x, y)]
        scales = {side: space.scales[at] for side, at in enumerate(columns) if at in space.scales}
        points = np.ascontiguousarray(to_units(matrices.columns(space.left_out, columns), scales).T)
        holders = matrices.columns(space.labels, columns).T == 1
        return Plane(points, marked_names(space.axes).gather(columns).to_list(), holders)

    @cached_property
    def _of_axes(self) -> Plane:
        # Weighted as `similar` weighs them, or the noise of weak axes would fill the picture.
        scale = np.sqrt(self._space.metric.weights()).astype(np.float32)
        scores, positions = self._space.left_out, np.arange(self._space.members)
        blocks = ((positions[part], scores[part] * scale) for part in matrices.blocks(scores))
        return self._principal(
            matrices.gather(scores, self._fitted) * scale, blocks, "weighted axes"
        )

    @cached_property
    def _of_vectors(self) -> Plane:
        some = self._space.original(self._fitted)
        return self._principal(some, self._space.original_blocks(), "original vectors")

    @cached_property
    def _fitted(self) -> Ints:
        return np.sort(sample(self._space, _FITTED))

    def _principal(self, some: Floats, blocks: Iterable[tuple[Ints, Floats]], what: str) -> Plane:
        """Components found on `some` members and applied in blocks, so no large copy is made."""
        principal = Principal.of(some)
        points = np.empty((2, self._space.members), dtype=np.float32)
        for members, block in blocks:
            points[:, members] = principal.place(block).T
        titles = [
            f"PC {number} of {what} ({share:.0%} of variance)"
            for number, share in enumerate(principal.shares, 1)
        ]
        return Plane(points, titles)
