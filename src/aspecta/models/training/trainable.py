"""What training adds to a scoring function: first weights, a penalty, and rates of learning.

Heads are predicted through inverse relations that have vectors of their own.
"""

from collections.abc import Callable, Mapping
from functools import partial

import torch
from torch import Tensor, nn

from aspecta.models import scoring
from aspecta.models.operations import Array, squared_length

_START_SCALE = 0.05


class Trainable(nn.Module):
    entities: Tensor
    relations: Tensor
    function: Callable[..., scoring.Scoring]
    """Makes the scoring function from the module's parameters."""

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
        """Return the width of an entity's row, which begins with its vector, and a relation's."""
        return self.dim, self.dim

    def scoring(self, weights: Mapping[str, Array] | None = None) -> scoring.Scoring:
        """Make the scoring function, with these weights in place of the module's own."""
        own = dict(self.named_parameters())
        return self.function(**{name: (weights or own)[name] for name in own})

    def penalty(self, heads: Tensor, relations: Tensor, queries: Tensor) -> Tensor:
        """Penalise each question's squared lengths, after DURA (Zhang, Cai and Wang 2020).

        Tails need no term: each is the head of the inverse fact.
        """
        return squared_length(heads) + 2 * squared_length(queries)


class TransE(Trainable):
    function = scoring.TransE

    def penalty(self, heads: Tensor, relations: Tensor, queries: Tensor) -> Tensor:
        return squared_length(heads) + squared_length(queries)


class DistMult(Trainable):
    """DistMult is trained with the N3 penalty (Lacroix et al. 2018)."""

    function: Callable[..., scoring.Scoring] = scoring.DistMult

    def penalty(self, heads: Tensor, relations: Tensor, queries: Tensor) -> Tensor:
        return 2 * self.cubes(heads) + self.cubes(relations)[:, None]

    def cubes(self, rows: Tensor) -> Tensor:
        return rows.abs().pow(3).sum(-1)


class ComplEx(DistMult):
    function = scoring.ComplEx

    def cubes(self, rows: Tensor) -> Tensor:
        moduli = torch.unflatten(rows * rows, -1, (2, -1)).sum(-2) + 1e-12
        return (moduli * moduli.sqrt()).sum(-1)


class RESCAL(Trainable):
    function = scoring.RESCAL
    relation_dropout = 0.3
    relation_rate = 0.125

    def __init__(self, entities: int, relations: int, dim: int) -> None:
        super().__init__(entities, relations, dim)
        # From near the identity, what one relation teaches an entity serves the others.
        self.relations.mul_(0.1).add_(torch.eye(dim).flatten(), alpha=0.5)

    def widths(self) -> tuple[int, int]:
        return self.dim, self.dim**2


class ConvE(Trainable):
    """Unlike the paper's, it has few filters, no batch normalisation and no second ReLU."""

    query_dropout = 0.1
    layer_rate = 0.005
    _ROWS = 8
    _FILTERS = 4
    function = staticmethod(
        partial(scoring.ConvE, height=_ROWS, padding=1, alternating=True, last_relu=False)
    )

    def __init__(self, entities: int, relations: int, dim: int) -> None:
        super().__init__(entities, relations, dim)
        # It starts as |h + r| − |h − r|, which has the sign of h·r. Random layers take many
        # epochs to find any such interaction.
        filters = torch.zeros(self._FILTERS, 1, 3, 3)
        filters[:, 0, 1:, 1] = torch.tensor([[1, 1], [-1, -1], [1, -1], [-1, 1]])
        linear = torch.zeros(dim, self._ROWS, 2, dim // self._ROWS, self._FILTERS)
        signs = torch.tensor([0.5, 0.5, -0.5, -0.5])
        linear[:, :, 0] = torch.eye(dim).view(dim, self._ROWS, -1, 1) * signs
        self.filters = nn.Parameter(filters)
        self.filter_bias = nn.Parameter(torch.zeros(self._FILTERS))
        self.linear = nn.Parameter(linear.flatten(1))
        self.linear_bias = nn.Parameter(torch.zeros(dim))

    def widths(self) -> tuple[int, int]:
        return self.dim + 1, self.dim
