"""Exact nearest neighbours by blocked matrix products."""

from typing import Literal

import numpy as np

from aspecta.compute.arrays import Floats, Ints, row_blocks

Distance = Literal["euclidean", "cosine"]
_CELLS_PER_BLOCK = 1 << 20
_MOST_PASSES = 24  # one argpartition costs about this many argmins


def unit_rows(points: Floats) -> Floats:
    """Each row scaled to length 1; a zero row stays zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", points, points))
    return points / np.where(lengths > 0, lengths, 1)[:, None]


def nearest(points: Floats, queries: Ints, k: int, distance: Distance = "euclidean") -> Ints:
    """Queries × k: the rows nearest to each query row, the nearest first, itself left out."""
    points = np.asarray(points, dtype=np.float32)
    # Centring keeps float32's digits for the differences.
    points = unit_rows(points) if distance == "cosine" else points - points.mean(axis=0)
    # Half the squared distance, less a constant, comes from one product with a further column.
    points = np.column_stack([points, np.einsum("ij,ij->i", points, points) / 2])
    asking = -points[queries]
    asking[:, -1] = 1
    found = np.empty((len(queries), k), dtype=np.int64)
    step = max(32, _CELLS_PER_BLOCK // len(points))
    for rows in row_blocks(len(queries), step):
        block = queries[rows]
        gaps = asking[rows] @ points.T
        gaps[np.arange(len(block)), block] = np.inf
        found[rows] = smallest(gaps, k)
    return found


def smallest(keys: Floats, k: int) -> Ints:
    """The columns of each row's k smallest keys, the smallest first. `keys` is overwritten."""
    if k > _MOST_PASSES:
        best = np.argpartition(keys, k - 1, axis=1)[:, :k]
        return np.take_along_axis(best, np.take_along_axis(keys, best, 1).argsort(axis=1), 1)
    rows, best = np.arange(len(keys)), np.empty((len(keys), k), dtype=np.int64)
    for rank in range(k):
        best[:, rank] = keys.argmin(axis=1)
        keys[rows, best[:, rank]] = np.inf
    return best
