"""What the link-prediction models share. Each has a module, and is only its mathematics.

A model turns heads (groups, questions, width) and one relation a group (groups, width) into
queries, and scores queries against candidate tails. Heads are predicted through inverse relations
that have vectors of their own.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable

import torch
from torch import Tensor, nn

Product = Callable[[Tensor, Tensor], Tensor]
"""`a @ b.mT`, in whichever precision the caller wants."""

_START_SCALE = 0.05


class Model(nn.Module, ABC):
    entities: Tensor
    relations: Tensor

    query_dropout = 0.0
    relation_dropout = 0.0
    relation_rate = 1.0
    """The relations' learning rate, as a multiple of the entities'."""
    layer_rate = 0.0
    """The same for any other parameters."""

    def __init__(self, entities: int, relations: int, dim: int) -> None:
        super().__init__()
        self.dim = dim
        entity_width, relation_width = self.widths()
        self.register_buffer("entities", torch.randn(entities, entity_width) * _START_SCALE)
        self.register_buffer("relations", torch.randn(relations, relation_width) * _START_SCALE)

    def widths(self) -> tuple[int, int]:
        """The numbers in an entity's row, whose first `dim` are its vector, and a relation's."""
        return self.dim, self.dim

    @abstractmethod
    def query(self, heads: Tensor, relations: Tensor) -> Tensor:
        """One row for each (head, relation), to be scored against tails."""

    def score(self, queries: Tensor, tails: Tensor, product: Product) -> Tensor:
        return product(queries, tails)

    def penalty(self, heads: Tensor, relations: Tensor, queries: Tensor) -> Tensor:
        """For each question, squared lengths, after DURA (Zhang, Cai and Wang 2020).

        Tails need no term: each is the head of the inverse fact.
        """
        return squared_length(heads) + 2 * squared_length(queries)


def squared_length(rows: Tensor) -> Tensor:
    return torch.linalg.vector_norm(rows, dim=-1).square()
