"""Sparse matrices of yes/no features."""

import numpy as np
from scipy.sparse import csr_array

from aspecta.compute.arrays import Ints


def indicator_matrix(rows: Ints, columns: Ints, shape: tuple[int, int]) -> csr_array:
    """Make a sparse matrix with a one in each of these cells, however often it is listed."""
    cells = rows.astype(np.int32), columns.astype(np.int32)
    matrix = csr_array((np.ones(len(rows), np.float32), cells), shape=shape)
    matrix.data[:] = 1
    return matrix
