"""The scoring functions, each written once for training and for use.

A function turns heads (groups, questions, width) and one relation a group (groups, width) into
queries, and scores queries against tails. A row of complex numbers is its real parts, then its
imaginary parts. The gradients here are for explanations, which run without PyTorch.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from aspecta.compute.arrays import Floats
from aspecta.models.operations import (
    Array,
    Product,
    convolve,
    halves,
    library,
    plain_product,
    relu,
    squared_length,
    summed_powers,
    transposed_convolution,
)


@dataclass(frozen=True, eq=False)
class Scoring(ABC):
    """A subclass's fields are its settings, and the weights that all relations share."""

    is_bilinear: ClassVar[bool] = False
    """Whether the score is linear in the head as it is in the tail."""

    @abstractmethod
    def query(self, heads: Array, relations: Array) -> Array:
        """Make one row for each (head, relation), to be scored against tails."""

    def score(self, queries: Array, tails: Array, product: Product = plain_product) -> Array:
        """Score every query against every tail. Higher is likelier."""
        return product(queries, tails)

    @abstractmethod
    def head_gradients(self, heads: Floats, relations: Floats, of_query: Floats) -> Floats:
        """Turn gradients with respect to the queries into those with respect to their heads."""

    def score_gradients(self, queries: Floats, tails: Floats) -> tuple[Floats, Floats]:
        """Differentiate each row's score with respect to its query, and to its tail."""
        return tails, queries


class DistMult(Scoring):
    """Σ h·r·t (Yang et al. 2015)."""

    is_bilinear = True

    def query(self, heads: Array, relations: Array) -> Array:
        return heads * relations[:, None]

    def head_gradients(self, heads: Floats, relations: Floats, of_query: Floats) -> Floats:
        return of_query * relations[:, None]


class ComplEx(Scoring):
    """Re Σ h·r·t̄ (Trouillon et al. 2016)."""

    is_bilinear = True

    def query(self, heads: Array, relations: Array) -> Array:
        return _complex_product(heads, relations[:, None])

    def head_gradients(self, heads: Floats, relations: Floats, of_query: Floats) -> Floats:
        real, imaginary = halves(relations[:, None])
        return _complex_product(of_query, np.concatenate([real, -imaginary], -1))


class RESCAL(Scoring):
    """hᵀ·R·t (Nickel et al. 2011)."""

    is_bilinear = True

    def query(self, heads: Array, relations: Array) -> Array:
        return heads @ relations.reshape(len(relations), heads.shape[-1], -1)

    def head_gradients(self, heads: Floats, relations: Floats, of_query: Floats) -> Floats:
        return of_query @ relations.reshape(len(relations), heads.shape[-1], -1).mT


class TuckER(Scoring):
    """RESCAL whose matrices were mixed from one core (Balažević et al. 2019).

    Each has a last row that is added to the query, which is what batch normalisation leaves.
    """

    def query(self, heads: Array, relations: Array) -> Array:
        matrices = relations.reshape(len(relations), heads.shape[-1] + 1, -1)
        return heads @ matrices[:, :-1] + matrices[:, -1:]

    def head_gradients(self, heads: Floats, relations: Floats, of_query: Floats) -> Floats:
        return of_query @ relations.reshape(len(relations), heads.shape[-1] + 1, -1)[:, :-1].mT


@dataclass(frozen=True, eq=False)
class Distance(Scoring, ABC):
    """Scores a tail by minus its distance from the query."""

    norm: float = 2
    root: bool = True
    """False if the distance is left raised to the power of `norm`."""
    is_complex: ClassVar[bool] = False

    def score(self, queries: Array, tails: Array, product: Product = plain_product) -> Array:
        if self.norm == 2:
            powers = product(-2 * queries, tails)
            powers += squared_length(queries)[..., None]
            powers += squared_length(tails)[..., None, :]
            powers = powers.clip(min=1e-6)
        else:  # only other tools train with such norms, so these are never tensors
            powers = summed_powers(queries, tails, float(self.norm), self.is_complex)
        return -(powers ** (1 / self.norm) if self.root and self.norm != 1 else powers)

    def score_gradients(self, queries: Floats, tails: Floats) -> tuple[Floats, Floats]:
        gaps = queries - tails
        sizes = np.hypot(*halves(gaps)) if self.is_complex else np.abs(gaps)
        sizes = np.maximum(sizes, 1e-9)
        slopes = gaps * np.tile(sizes ** (self.norm - 2), 1 + self.is_complex)
        powers = (sizes**self.norm).sum(-1, keepdims=True)
        slopes *= powers ** (1 / self.norm - 1) if self.root else self.norm
        return -slopes, slopes


class TransE(Distance):
    """−‖h + r − t‖ (Bordes et al. 2013)."""

    def query(self, heads: Array, relations: Array) -> Array:
        return heads + relations[:, None]

    def head_gradients(self, heads: Floats, relations: Floats, of_query: Floats) -> Floats:
        return of_query


class RotatE(Distance, ComplEx):
    """−‖h·r − t‖ over complex numbers (Sun et al. 2019): ComplEx's query, scored by distance."""

    is_complex, is_bilinear = True, False


@dataclass(frozen=True, eq=False)
class ConvE(Scoring):
    """A convolution over h and r as one image, a ReLU and a linear map, times t, plus t's bias
    (Dettmers et al. 2018). An entity's row ends with its bias.
    """

    filters: Array
    filter_bias: Array
    linear: Array
    linear_bias: Array
    height: int
    """Of the image of h, and of that of r."""
    stride: int = 1
    padding: int = 0
    alternating: bool = False
    """Whether the rows of h and r alternate, so that every filter sees both."""
    last_relu: bool = True

    def query(self, heads: Array, relations: Array) -> Array:
        xp, queries = library(heads), self._linear(self._maps(heads[..., :-1], relations))
        queries = (relu(queries) if self.last_relu else queries).reshape(*heads.shape[:2], -1)
        return xp.concatenate([queries, xp.ones_like(queries[..., :1])], -1)  # 1 meets the bias

    def head_gradients(self, heads: Floats, relations: Floats, of_query: Floats) -> Floats:
        maps = self._maps(heads[..., :-1], relations)
        of_linear = of_query[..., :-1].reshape(len(maps), -1)
        if self.last_relu:
            of_linear = of_linear * (self._linear(maps) > 0)
        of_maps = (of_linear @ self.linear).reshape(maps.shape) * (maps > 0)
        size = 2 * self.height, relations.shape[1] // (self.filters.shape[1] * self.height)
        images = transposed_convolution(of_maps, self.filters, size, self.stride, self.padding)
        own = images[:, :, ::2] if self.alternating else images[:, :, : self.height]
        return np.pad(own.reshape(*heads.shape[:2], -1), [(0, 0), (0, 0), (0, 1)])

    def _linear(self, maps: Array) -> Array:
        return relu(maps).reshape(len(maps), -1) @ self.linear.mT + self.linear_bias

    def _maps(self, vectors: Array, relations: Array) -> Array:
        xp, channels = library(vectors), self.filters.shape[1]
        shape = channels, self.height, vectors.shape[-1] // (channels * self.height)
        pair = vectors, xp.broadcast_to(relations[:, None], vectors.shape)
        images = xp.stack([part.reshape(-1, *shape) for part in pair], 3 if self.alternating else 2)
        images = images.reshape(-1, channels, 2 * self.height, shape[-1])
        return convolve(images, self.filters, self.filter_bias, self.stride, self.padding)


SCORINGS: dict[str, type[Scoring]] = {
    kind.__name__: kind for kind in (TransE, DistMult, ComplEx, RotatE, RESCAL, TuckER, ConvE)
}


def _complex_product(left: Array, right: Array) -> Array:
    (a, b), (c, d) = halves(left), halves(right)
    return library(left).concatenate([a * c - b * d, a * d + b * c], -1)
