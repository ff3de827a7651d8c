"""Similarities to landmarks by the RBF kernel."""

import numpy as np

from aspecta.compute.arrays import Floats, row_blocks
from aspecta.compute.threads import parallel_map

_PANEL = 256


class Rbf:
    """exp(-γ‖point - landmark‖²), with the squared lengths folded into one product."""

    def __init__(self, landmarks: Floats, gamma: float) -> None:
        ones, lengths = np.ones(len(landmarks), np.float32), np.vecdot(landmarks, landmarks)
        self._right = (np.column_stack([-2 * landmarks, ones, lengths]) * np.float32(-gamma)).T

    def __call__(self, points: Floats, landmarks: int | None = None) -> Floats:
        """Points × landmarks, or only the first so many of those."""
        ones, lengths = np.ones(len(points), np.float32), np.vecdot(points, points)
        exponents = np.column_stack([points, lengths, ones]) @ self._right[:, :landmarks]
        # The floor keeps out subnormal numbers, which would slow every later product.
        return np.exp(np.clip(exponents, -20, 0, out=exponents), out=exponents)

    def lower_triangle(self, landmarks: Floats) -> Floats:
        """The landmarks' similarities to each other; most of those above the diagonal are 0."""
        found = np.zeros((len(landmarks), len(landmarks)), np.float32)

        def fill(rows: slice) -> None:
            found[rows, : rows.stop] = self(landmarks[rows], rows.stop)

        parallel_map(fill, row_blocks(len(found), _PANEL)[::-1])
        return found
