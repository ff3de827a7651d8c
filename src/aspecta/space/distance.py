"""The distance in a space: Euclidean, with a weight for each axis."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
import polars as pl

from aspecta.aspects.selection import AxisNames, named_axes
from aspecta.base.errors import InputError
from aspecta.base.names import listed
from aspecta.compute.arrays import Bools, Floats, Ints, row_blocks, strided
from aspecta.compute.matrices import SearchReader
from aspecta.space.controls import QUALITY
from aspecta.space.overlaps import Overlaps

_SAMPLE, _LEAST_SAMPLE, _SAMPLE_CELLS = 2000, 500, 1 << 23
_LEAST_QUALITY = 0.01  # what a useless axis weighs when it is asked for by name
_CELLS = 1 << 18  # worked on at a time: few enough to stay in the cache


class Metric:
    """Weights, per-axis contributions and exact neighbours over a matrix of coordinates."""

    def __init__(self, axes: pl.DataFrame, coordinates: Floats) -> None:
        self.axes, self.coordinates = axes, coordinates
        self.reader = SearchReader(coordinates.nbytes)
        self._lengths: tuple[bytes, Floats] | None = None

    def rows(self, positions: Ints) -> Floats:
        """The coordinates of these members."""
        return self.reader.gather(self.coordinates, positions)

    @cached_property
    def default_weights(self) -> Floats:
        return self.weights()

    def weights(
        self, on: AxisNames = (), ignore: AxisNames = (), factors: Mapping[str, float] | None = None
    ) -> Floats:
        """The weights for axes and relations chosen by name: see `scaled`."""
        axes = self.axes
        chosen = named_axes(axes, on) if listed(on) else np.ones(len(axes), dtype=bool)
        chosen &= ~named_axes(axes, ignore)
        scale = np.ones(len(axes))
        for name, factor in (factors or {}).items():
            if not 0 <= factor < np.inf:
                raise InputError(f"The weight of {name!r} is {factor}. Give a number from 0 up.")
            scale[named_axes(axes, name)] *= factor
        return self.scaled(scale * chosen)

    def scaled(self, scale: Floats) -> Floats:
        """Each axis weighs κ² or ρ² times its `scale`, shared with axes that say nearly the same.

        So many weak axes cannot drown a good one, and "male" with "female" counts once. Each is
        also divided by the root of its relation's number of axes, lest a hundred awards decide,
        and multiplied by the root of the share of members with a label, since the relation may
        not apply to the others.
        """
        axes, chosen = self.axes, scale > 0
        quality = axes.select(pl.when(~pl.col("at_chance")).then(QUALITY**2))
        weights = quality.to_series().fill_null(0).to_numpy(writable=True)
        labelled = (axes["positives"] + axes["negatives"]).to_numpy()
        weights *= np.sqrt(labelled / labelled.max())
        if not (weights * chosen).any():
            weights = np.maximum(weights, _LEAST_QUALITY)
        used = weights * scale > 0
        if not used.any():
            raise InputError("No axis is left to compare on. Ignore fewer, or choose others.")
        relation = axes["relation"].rank("dense").to_numpy()
        distinct = used / np.maximum(self.overlaps.totals(used), 1)
        crowding = np.sqrt(np.maximum(np.bincount(relation, distinct), 1))[relation]
        return weights * scale * distinct / crowding

    def contributions(self, point: Floats, others: Ints, weights: Floats) -> Floats:
        """Others × axes. Each row sums to that member's squared distance from `point`."""
        return weights * (self.rows(others).astype(np.float64) - point) ** 2

    def nearest(self, row: int, weights: Floats, k: int) -> Ints:
        """The k other members nearest to this one: see `around`."""
        rows = np.array([row])
        return self.around(self.rows(rows)[0], weights, k, rows)

    def around(self, point: Floats, weights: Floats, k: int, barred: Ints | Bools) -> Ints:
        """The k members nearest to a point, exactly, but for the barred. Ties go to the earlier.

        One float32 product ranks them all. Those within its rounding error of the k-th are then
        measured again in float64.
        """
        relative = (weights / weights.max()).astype(np.float32)
        rough, longest = self._rough(point, relative)
        longest = max(longest, float(np.square(point) @ relative))
        rough[barred] = np.inf
        slack = 4 * (len(weights) + 2) * float(np.finfo(np.float32).eps) * longest
        close = lowest(rough, k, slack)
        exact = np.empty(len(close))
        for part in self._blocks(len(close)):
            exact[part] = self.contributions(point, close[part], weights).sum(axis=1)
        return close[np.argsort(exact, kind="stable")[:k]]

    @cached_property
    def sample(self) -> Floats:
        """The coordinates of evenly spaced members."""
        members = len(self.coordinates)
        return self.rows(np.arange(0, members, max(1, members // _SAMPLE)))

    @cached_property
    def overlaps(self) -> Overlaps:
        members, axes = self.coordinates.shape
        least = min(_SAMPLE, max(_LEAST_SAMPLE, _SAMPLE_CELLS // (2 * axes)))
        return Overlaps(self.rows(np.arange(0, members, max(1, members // least))))

    def _blocks(self, members: int) -> list[slice]:
        return row_blocks(members, max(1, _CELLS // self.coordinates.shape[1]))

    def _rough(self, point: Floats, weights: Floats) -> tuple[Floats, float]:
        """Each squared distance from `point`, less a constant; and the greatest squared length.

        The lengths are kept for the last weights, which the next search is likely to use again.
        """
        self.reader.start_search()
        matrix, kept = self.coordinates, self._lengths
        towards = -2 * weights * point
        rough = np.empty(len(matrix), towards.dtype)
        known = kept[1] if kept and kept[0] == weights.tobytes() else None
        lengths = np.empty_like(rough) if known is None else known
        for part in self.reader.blocks(matrix):
            block = matrix[part]
            np.matmul(block, towards, out=rough[part])
            if known is None:
                for few in self._blocks(len(block)):
                    lengths[part][few] = np.square(block[few]) @ weights
        longest = lengths.max()
        self._lengths = weights.tobytes(), lengths
        rough += lengths
        return rough, float(longest)


def lowest(keys: Floats, k: int, slack: float = 0) -> Ints:
    """The positions, in order, of the k lowest finite keys and those within `slack` of the k-th."""
    # The k-th of a thin sample bounds the true k-th, so only a few keys need partitioning.
    few = np.flatnonzero(keys <= _kth(strided(keys, 2000 * k), k) + slack)
    few = few[keys[few] <= _kth(keys[few], k) + slack]
    return few[keys[few] < np.inf]


def _kth(keys: Floats, k: int) -> float:
    return float(np.partition(keys, k - 1)[k - 1]) if k <= len(keys) else np.inf
