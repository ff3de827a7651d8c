"""ConvE: a small convolutional network makes the query."""

import torch
from torch import Tensor, nn

from aspecta.models.scoring import Model


class ConvE(Model):
    """A 3 × 3 convolution over h and r as one image, a ReLU and a linear map, times t, plus t's
    bias (Dettmers et al. 2018).

    Unlike in the paper, the rows of h and r alternate, so that every filter sees both, and there
    are few filters, no batch normalisation and no second ReLU.
    """

    query_dropout = 0.1
    layer_rate = 0.005
    _ROWS = 8
    _FILTERS = 4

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

    def query(self, heads: Tensor, relations: Tensor) -> Tensor:
        pair = heads[..., :-1], relations[:, None].expand(-1, heads.shape[1], -1)
        image = torch.stack([torch.unflatten(part, -1, (self._ROWS, -1)) for part in pair], -2)
        maps = nn.functional.conv2d(
            image.view(-1, 1, 2 * self._ROWS, image.shape[-1]),
            self.filters.to(memory_format=torch.channels_last),
            self.filter_bias,
            padding=1,
        )
        features = maps.permute(0, 2, 3, 1).relu().reshape(*heads.shape[:2], -1)
        queries = nn.functional.linear(features, self.linear, self.linear_bias)
        return nn.functional.pad(queries, (0, 1), value=1.0)  # which meets the tail's bias
