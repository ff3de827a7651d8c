"""A space's coordinates with each number in its own units."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from aspecta.compute import matrices
from aspecta.compute.arrays import Floats
from aspecta.data.ids import Ids
from aspecta.data.vectors import Vectors
from aspecta.probes.scale import NumberScale


def to_units(scores: Floats, scales: Mapping[int, NumberScale]) -> Floats:
    """Overwrite the numbers' columns of a matrix of decision values with their estimates."""
    largest = float(np.finfo(scores.dtype).max)
    for part in matrices.blocks(scores) if scales else ():
        for column, scale in scales.items():
            scores[part, column] = scale.estimate(scores[part, column]).clip(-largest, largest)
    return scores


class InUnits(Vectors):
    """Decision values whose numbers are put in their units when the matrix is first read."""

    def __init__(self, scores: Vectors, scales: Mapping[int, NumberScale]) -> None:
        self.scores, self._scales, self._record = scores, scales, None
        self.name, self.columns, self.labels = scores.name, scores.columns, scores.labels

    @classmethod
    def of(cls, scores: Vectors, scales: Mapping[int, NumberScale]) -> Vectors:
        return cls(scores, scales) if scales else scores

    @cached_property
    def matrix(self) -> Floats:  # type: ignore[override]
        return to_units(matrices.copied(self.scores.unverified, "C"), self._scales)

    @property
    def ids(self) -> Ids:  # type: ignore[override]
        return self.scores.ids

    @property
    def reader(self) -> None:
        return None

    def __len__(self) -> int:
        return len(self.scores)

    def __reduce__(self) -> tuple[Any, ...]:
        return InUnits, (self.scores, self._scales)
