"""Inverse Cholesky factors by NumPy's matrix products.

SciPy's `potrf` and `trtri` do this too, but hold the interpreter lock throughout, so probes could
not be solved side by side.
"""

import numpy as np

from aspecta.compute.arrays import Floats

_DIRECT = 48
_PANEL = 256


def invert_cholesky(matrix: Floats) -> Floats:
    """Overwrite a positive definite matrix A by the lower triangle W with A⁻¹ = WᵀW."""
    if len(matrix) <= _DIRECT:
        matrix[:] = np.tril(np.linalg.inv(np.linalg.cholesky(matrix)))
        return matrix
    half = len(matrix) // 2
    first = invert_cholesky(matrix[:half, :half])
    below = times_transposed(matrix[half:, :half], first)
    matrix[half:, half:] -= below @ below.T
    second = invert_cholesky(matrix[half:, half:])
    np.negative(times_transposed(_times(below, first).T, second).T, out=matrix[half:, :half])
    matrix[:half, half:] = 0
    return matrix


def times_transposed(left: Floats, lower: Floats) -> Floats:
    """`left @ lower.T`, skipping the triangle's zeros."""
    product = np.empty(left.shape, dtype=left.dtype)
    for start in range(0, len(lower), _PANEL):
        stop = start + _PANEL
        np.matmul(left[:, :stop], lower[start:stop, :stop].T, out=product[:, start:stop])
    return product


def _times(left: Floats, lower: Floats) -> Floats:
    product = np.empty(left.shape, dtype=left.dtype)
    for start in range(0, len(lower), _PANEL):
        stop = start + _PANEL
        np.matmul(left[:, start:], lower[start:, start:stop], out=product[:, start:stop])
    return product
