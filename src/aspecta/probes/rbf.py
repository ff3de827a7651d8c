"""Similarities to landmarks by the RBF kernel."""

import numpy as np

from aspecta.compute.arrays import Floats


class Rbf:
    """exp(-γ‖point - landmark‖²), with the squared lengths folded into one product."""

    def __init__(self, landmarks: Floats, gamma: float) -> None:
        ones, lengths = np.ones(len(landmarks), np.float32), np.vecdot(landmarks, landmarks)
        self._right = (np.column_stack([-2 * landmarks, ones, lengths]) * np.float32(-gamma)).T

    def __call__(self, points: Floats) -> Floats:
        ones, lengths = np.ones(len(points), np.float32), np.vecdot(points, points)
        exponents = np.column_stack([points, lengths, ones]) @ self._right
        # The floor keeps out subnormal numbers, which would slow every later product.
        return np.exp(np.clip(exponents, -20, 0, out=exponents), out=exponents)
