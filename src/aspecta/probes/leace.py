"""LEACE: the least change to vectors after which no linear probe can tell an aspect.

Belrose et al., "LEACE: Perfect linear concept erasure in closed form" (2023). With A the
cross-covariance of vectors and labels and Σ the vectors' covariance, their eraser is
x ↦ x − A (AᵀΣ⁺A)⁺ AᵀΣ⁺ (x − μ).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from aspecta.arrays import Bools, Floats, row_blocks
from aspecta.bits import Bits
from aspecta.probes.moments import Moments, moments_of
from aspecta.rows import Rows

_BLOCK = 1024
_RANK_CUTOFF = 1e-10


@dataclass(frozen=True, eq=False)
class Eraser:
    centre: Floats
    read: Floats
    """Dimensions × rank: how much of each erased direction a centred vector holds."""
    remove: Floats
    """Rank × dimensions: those directions."""

    @classmethod
    def fit_each(
        cls, points: Rows, positive: Bits, known: Bits, choices: Sequence[Bools]
    ) -> list["Eraser"]:
        """An eraser for each choice of rows, after which, among those with a known label, each
        aspect's two sides have the same mean."""
        sides = np.concatenate([positive & known, known])
        parts = [(np.packbits(choices, axis=1), sides)]
        return [cls._of(moments) for moments in moments_of(points, parts, np.float64)]

    @classmethod
    def _of(cls, moments: Moments) -> "Eraser":
        centre, covariance = moments.centre, moments.gram
        (yes, told), (of_yes, of_told) = np.split(moments.share, 2), np.hsplit(moments.cross, 2)
        cross = of_yes - of_told * yes / np.maximum(told, 1e-300)

        # Scaled first, so that the cut-off spares a dimension that is merely small.
        scale = np.sqrt(np.diag(covariance))
        scale[scale == 0] = 1
        variances, basis = np.linalg.eigh(covariance / np.outer(scale, scale))
        real = variances > _RANK_CUTOFF * variances[-1]
        roots, basis = np.sqrt(variances[real]), basis[:, real]
        whiten, colour = basis / roots / scale[:, None], (basis * roots).T * scale
        directions, strengths, _ = np.linalg.svd(whiten.T @ cross, full_matrices=False)
        directions = directions[:, strengths > _RANK_CUTOFF**0.5 * strengths.max(initial=0)]
        return cls(centre, whiten @ directions, directions.T @ colour)

    @property
    def rank(self) -> int:
        return len(self.remove)

    def apply(self, vectors: Floats) -> Floats:
        erased = np.empty(vectors.shape, dtype=np.promote_types(vectors.dtype, np.float32))
        for rows in row_blocks(len(vectors), _BLOCK):
            erased[rows] = vectors[rows] - (vectors[rows] - self.centre) @ self.read @ self.remove
        return erased
