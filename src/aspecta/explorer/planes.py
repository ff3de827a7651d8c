"""Where the members lie in the picture.

As in the report, these are the left-out coordinates: see `aspecta.space.views`.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aspecta import mapped
from aspecta.arrays import Floats, Ints
from aspecta.errors import InputError
from aspecta.space.space import Space
from aspecta.space.uses.result import marked_names
from aspecta.space.views import Principal, sample

_FITTED = 10_000


@dataclass(frozen=True, eq=False)
class Plane:
    points: Floats
    """2 × members, float32."""
    titles: list[str]

    @property
    def bounds(self) -> list[float]:
        """Left, right, bottom, top."""
        return [float(edge) for side in self.points for edge in (side.min(), side.max())]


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
        points = np.stack([space.left_out[:, column] for column in columns], dtype=np.float32)
        mapped.release(space.left_out)
        return Plane(points, marked_names(space.axes).gather(columns).to_list())

    @cached_property
    def _of_axes(self) -> Plane:
        # Weighted as `similar` weighs them, or the noise of weak axes would fill the picture.
        scale = np.sqrt(self._space.metric.weights()).astype(np.float32)
        scores, positions = self._space.left_out, np.arange(self._space.members)
        blocks = ((positions[part], scores[part] * scale) for part in mapped.blocks(scores))
        return self._principal(mapped.gather(scores, self._fitted) * scale, blocks, "weighted axes")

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
