"""DistMult: a relation weighs each dimension."""

from torch import Tensor

from aspecta.models.scoring import Model


class DistMult(Model):
    """Σ h·r·t (Yang et al. 2015), with the N3 penalty (Lacroix et al. 2018)."""

    def query(self, heads: Tensor, relations: Tensor) -> Tensor:
        return heads * relations[:, None]

    def penalty(self, heads: Tensor, relations: Tensor, queries: Tensor) -> Tensor:
        return 2 * self.cubes(heads) + self.cubes(relations)[:, None]

    def cubes(self, rows: Tensor) -> Tensor:
        return rows.abs().pow(3).sum(-1)
