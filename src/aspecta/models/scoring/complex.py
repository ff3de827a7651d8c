"""ComplEx: DistMult over complex numbers, so that a relation has a direction."""

import torch
from torch import Tensor

from aspecta.models.scoring.distmult import DistMult


class ComplEx(DistMult):
    """Re Σ h·r·t̄ (Trouillon et al. 2016). A row is its real parts, then its imaginary parts."""

    def query(self, heads: Tensor, relations: Tensor) -> Tensor:
        (a, b), (c, d) = heads.chunk(2, -1), relations[:, None].chunk(2, -1)
        return torch.cat([a * c - b * d, a * d + b * c], -1)

    def cubes(self, rows: Tensor) -> Tensor:
        moduli = torch.unflatten(rows * rows, -1, (2, -1)).sum(-2) + 1e-12
        return (moduli * moduli.sqrt()).sum(-1)
