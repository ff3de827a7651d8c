"""RESCAL: a relation is a full matrix."""

import torch
from torch import Tensor

from aspecta.models.scoring import Model


class RESCAL(Model):
    """hᵀ·R·t (Nickel et al. 2011)."""

    relation_dropout = 0.3
    relation_rate = 0.125

    def __init__(self, entities: int, relations: int, dim: int) -> None:
        super().__init__(entities, relations, dim)
        # From near the identity, what one relation teaches an entity serves the others.
        self.relations.mul_(0.1).add_(torch.eye(dim).flatten(), alpha=0.5)

    def widths(self) -> tuple[int, int]:
        return self.dim, self.dim**2

    def query(self, heads: Tensor, relations: Tensor) -> Tensor:
        return heads @ relations.view(-1, self.dim, self.dim)
