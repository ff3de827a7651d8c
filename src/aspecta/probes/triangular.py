"""Inverse Cholesky factors by NumPy's matrix products.

SciPy's `potrf` and `trtri` do this too, but hold the interpreter lock throughout, so probes could
not be solved side by side.
"""

import numpy as np

from aspecta.compute.arrays import Floats

_DIRECT = 48
_PANEL = 256


def invert_cholesky(matrix: Floats) -> Floats:
    """Overwrite a positive definite matrix A by the lower triangle W with A⁻¹ = WᵀW.

    Only the lower triangle of A is read.
    """
    if len(matrix) <= _DIRECT:
        matrix[:] = np.tril(np.linalg.inv(np.linalg.cholesky(matrix)))
        return matrix
    half = len(matrix) // 2
    first = invert_cholesky(matrix[:half, :half])
    below = times_transposed(matrix[half:, :half], first)
    for start in range(0, len(below), _PANEL):
        stop = start + _PANEL
        matrix[half + start : half + stop, half : half + stop] -= below[start:stop] @ below[:stop].T
    second = invert_cholesky(matrix[half:, half:])
    below = times(np.negative(below, out=below), first)
    for start in range(0, len(below), _PANEL):
        stop = start + _PANEL
        np.matmul(second[start:stop, :stop], below[:stop], out=matrix[half:, :half][start:stop])
    matrix[:half, half:] = 0
    return matrix


def times_transposed(left: Floats, lower: Floats) -> Floats:
    """`left @ lower.T`, skipping the triangle's zeros."""
    product = np.empty(left.shape, dtype=left.dtype)
    for start in range(0, len(lower), _PANEL):
        stop = start + _PANEL
        np.matmul(left[:, :stop], lower[start:stop, :stop].T, out=product[:, start:stop])
    return product


def times(left: Floats, lower: Floats) -> Floats:
    """`left @ lower` for a lower triangle or its last rows, skipping its zeros."""
    product = np.empty((len(left), lower.shape[1]), dtype=left.dtype)
    for start in range(0, lower.shape[1], _PANEL):
        columns, first = slice(start, start + _PANEL), max(0, start + len(lower) - lower.shape[1])
        np.matmul(left[:, first:], lower[first:, columns], out=product[:, columns])
    return product
