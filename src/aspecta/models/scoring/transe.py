"""TransE: a relation moves the head towards the tail."""

from torch import Tensor

from aspecta.models.scoring import Model, Product, squared_length


class TransE(Model):
    """−‖h + r − t‖₂ (Bordes et al. 2013)."""

    def query(self, heads: Tensor, relations: Tensor) -> Tensor:
        return heads + relations[:, None]

    def score(self, queries: Tensor, tails: Tensor, product: Product) -> Tensor:
        lengths = squared_length(queries)[..., None] + squared_length(tails)[..., None, :]
        return -lengths.sub(product(queries, tails), alpha=2).clamp_min(1e-6).sqrt()

    def penalty(self, heads: Tensor, relations: Tensor, queries: Tensor) -> Tensor:
        return squared_length(heads) + squared_length(queries)
