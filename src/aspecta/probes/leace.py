"""LEACE: the least change to vectors after which no linear probe can tell an aspect.

Belrose et al., "LEACE: Perfect linear concept erasure in closed form" (2023). With A the
cross-covariance of vectors and labels and Σ the vectors' covariance, their eraser is
x ↦ x − A (AᵀΣ⁺A)⁺ AᵀΣ⁺ (x − μ).
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from aspecta.compute.arrays import Bools, Floats, row_blocks
from aspecta.compute.rows import Rows
from aspecta.compute.tasks import checkpointable
from aspecta.probes.moments import Moments, moments_of

_BLOCK = 1024
_RANK_CUTOFF = 1e-10
_CELLS_AT_ONCE = 1 << 22


@dataclass(frozen=True, eq=False)
class Concept:
    """The values of one relation, held sparsely, so that there may be any number of them."""

    known: Bools
    """For each row, whether it has labels."""
    positive: sparse.csr_array
    """Values × rows: yes or no, or a number that is scaled to lie between 0 and 1."""
    doubted: sparse.csr_array
    """Values × rows: where a row that has other labels has none for this value."""


@checkpointable
@dataclass(frozen=True, eq=False)
class Eraser:
    centre: Floats
    read: Floats
    """Dimensions × rank: how much of each erased direction a centred vector holds."""
    remove: Floats
    """Rank × dimensions: those directions."""
    variance_kept: float
    """The share of the rows' variance that is left."""

    @classmethod
    def fit_each(
        cls, points: Rows, concepts: Sequence[Concept], choices: Sequence[Bools]
    ) -> list[Eraser]:
        """An eraser for each choice of rows, after which, among those with a known label, each
        value's two sides have the same mean."""
        known = np.packbits([concept.known for concept in concepts], axis=1)
        found = moments_of(points, [(np.packbits(choices, axis=1), known)], np.float64)
        return [
            cls._of(moments, _cross_covariances(points, concepts, chosen, moments))
            for moments, chosen in zip(found, choices, strict=True)
        ]

    @classmethod
    def _of(cls, moments: Moments, crosses: Iterable[Floats]) -> Eraser:
        # Scaled first, so that the cut-off spares a dimension that is merely small.
        covariance = moments.gram
        scale = np.sqrt(np.diag(covariance))
        scale[scale == 0] = 1
        variances, basis = np.linalg.eigh(covariance / np.outer(scale, scale))
        real = variances > _RANK_CUTOFF * variances[-1]
        roots, basis = np.sqrt(variances[real]), basis[:, real]
        whiten, colour = basis / roots / scale[:, None], (basis * roots).T * scale

        # This has the span of the whitened cross-covariance, in a size that the values do not set.
        span = np.zeros((len(roots), len(roots)))
        for cross in crosses:
            whitened = cross @ whiten
            span += whitened.T @ whitened
        strengths, directions = np.linalg.eigh(span)
        erased = strengths > _RANK_CUTOFF * strengths.max(initial=1)
        left = np.square(directions[:, ~erased].T @ colour).sum()
        kept = float(left / np.square(colour).sum()) if left else 0.0
        directions = directions[:, erased]
        return cls(moments.centre, whiten @ directions, directions.T @ colour, kept)

    @property
    def rank(self) -> int:
        return len(self.remove)

    def apply(self, vectors: Floats) -> Floats:
        erased = np.empty(vectors.shape, dtype=np.promote_types(vectors.dtype, np.float32))
        for rows in row_blocks(len(vectors), _BLOCK):
            erased[rows] = vectors[rows] - (vectors[rows] - self.centre) @ self.read @ self.remove
        return erased


def _cross_covariances(
    points: Rows, concepts: Sequence[Concept], chosen: Bools, moments: Moments
) -> Iterator[Floats]:
    """Blocks of values × dimensions. Each label is scaled to unit length, so rare ones count."""
    for concept, of_known in zip(concepts, moments.cross.T, strict=True):
        known = np.count_nonzero(concept.known & chosen)
        for values in row_blocks(concept.positive.shape[0], _CELLS_AT_ONCE // points.dim):
            yes, of_yes = _sums(points, concept.positive[values], chosen, moments.centre)
            doubted, of_doubted = _sums(points, concept.doubted[values], chosen, moments.centre)
            share = yes / np.maximum(known - doubted, 1)
            spread = yes * (1 - share)
            cross = of_yes - share[:, None] * (of_known - of_doubted)
            yield cross[spread > 0] / np.sqrt(spread[spread > 0, None])


def _sums(
    points: Rows, holders: sparse.csr_array, chosen: Bools, centre: Floats
) -> tuple[Floats, Floats]:
    """For each value, the number of its chosen holders and the sum of their centred vectors."""
    rows = np.flatnonzero(chosen & (np.bincount(holders.indices, minlength=len(chosen)) > 0))
    weights = holders[:, rows].astype(np.float64).tocsc()
    sums = np.zeros((holders.shape[0], points.dim))
    for part in row_blocks(len(rows), _CELLS_AT_ONCE // points.dim):
        sums += weights[:, part] @ (points[rows[part]].read() - centre)
    return weights.sum(axis=1), sums
