"""What a model holds: vectors, and the weights with which it scores links."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from aspecta.base.errors import InputError
from aspecta.compute import matrices
from aspecta.compute.arrays import Floats
from aspecta.data.ids import Ids
from aspecta.data.vectors import Vectors
from aspecta.models.scoring import Scoring

type Layout = Literal["plain", "interleaved", "bias_first"]
"""How the tool that trained a model orders the columns of its entity table."""


@dataclass(frozen=True, eq=False)
class Weights:
    """All that a model needs to score links, besides its vectors."""

    scoring: Scoring
    relation_ids: Ids
    relations: Floats
    """A row for each id; then, if the model has inverse relations, one for each inverse."""
    bias: Floats | None = None
    """ConvE's, one number an entity."""

    def entity_rows(self, vectors: Floats) -> Floats:
        """Return the whole entity table, as the scoring function takes it."""
        if self.bias is not None:
            return matrices.hstack([vectors, self.bias[:, None]], np.float32)
        return np.ascontiguousarray(vectors, np.float32)


class ModelData(Vectors):
    """Vectors with their model's `weights`, or with the reason why there are none."""

    def __init__(
        self,
        vectors: Vectors,
        weights: Weights | str,
        layout: Layout | None = "plain",
        matrix: ArrayLike | None = None,
    ) -> None:
        super().__init__(
            vectors.ids,
            vectors.matrix if matrix is None else matrix,
            name=vectors.name,
            labels=vectors.labels,
            trained_on=vectors._record,
            reader=vectors.reader if matrix is None else None,
        )
        self._weights, self.layout = weights, layout

    @property
    def can_predict(self) -> bool:
        return isinstance(self._weights, Weights)

    @property
    def weights(self) -> Weights:
        """The weights, or an error that says why this model cannot predict links."""
        if isinstance(self._weights, str):
            raise InputError(
                f"{self.name} gives vectors, but cannot predict links: {self._weights}"
            )
        return self._weights

    def source_table(self) -> Floats:
        """Return the entity table in the row order and column layout of the tool that made it."""
        if self.layout is None:
            raise InputError(f"The vectors of {self.name} are not one table of its model.")
        if self.layout == "interleaved":
            return np.stack(np.split(self.matrix, 2, 1), -1).reshape(len(self), -1)
        if self.layout == "bias_first":
            return np.roll(self.weights.entity_rows(self.matrix), 1, 1)
        return self.matrix
