"""The paper's random forest: scikit-learn's defaults, with splits found in histograms.

100 fully grown trees on bootstrap samples, √dim candidate dimensions a split, and the Gini
impurity summed over the classes. The one departure: each dimension is cut into 256 quantiles, so
no node sorts. Test rows go down a tree while it grows, so no tree is stored.
"""

import numpy as np
from numba import njit

from aspecta.compute.arrays import Bools, Floats, Ints

_TREES, _BINS = 100, 256
# A power of two times this de Bruijn sequence has six top bits that tell which power it is.
_DE_BRUIJN = 0x03F79D71B4CB0A89
_BIT_POSITIONS = np.argsort([(_DE_BRUIJN << bit >> 58) & 63 for bit in range(64)])


def predict(train: Floats, truth: Bools, test: Floats, seed: int) -> Bools:
    size, dim = train.shape
    columns = np.concatenate([train, test]).T.copy()
    edges = np.sort(columns[:, :size], axis=1)[:, np.arange(1, _BINS) * size // _BINS]
    # A row's classes are `classes[starts[row] : starts[row + 1]]`.
    starts = np.concatenate([[0], np.cumsum(truth.sum(axis=1))]).astype(np.uint32)
    classes = np.nonzero(truth)[1].astype(np.uint32)
    bins = _binned(columns, np.ascontiguousarray(edges))
    votes = np.zeros((len(test), truth.shape[1]))
    rng = np.random.default_rng(seed)
    for tree_seed in rng.integers(2**32, size=_TREES).tolist():
        weights = np.bincount(rng.integers(size, size=size), minlength=size).astype(np.int32)
        rows = np.flatnonzero(weights).astype(np.uint32)
        queries = np.arange(size, size + len(test), dtype=np.uint32)
        _grow(bins, starts, classes, weights, rows, queries, np.arange(dim), votes, tree_seed)
    return votes > _TREES / 2


@njit(cache=True, nogil=True)
def _binned(columns: Floats, edges: Floats) -> Ints:
    bins = np.empty(columns.shape, np.uint8)
    for dimension in range(len(columns)):
        for row in range(columns.shape[1]):
            below = 0
            for step in (128, 64, 32, 16, 8, 4, 2, 1):
                below += step * (edges[dimension, below + step - 1] <= columns[dimension, row])
            bins[dimension, row] = below
    return bins


@njit(cache=True, nogil=True, error_model="numpy")
def _grow(
    bins: Ints,
    starts: Ints,
    classes: Ints,
    weights: Ints,
    rows: Ints,
    queries: Ints,
    dimensions: Ints,
    votes: Floats,
    seed: int,
) -> None:
    """Grow one tree on `rows`, and add the class shares of each query's leaf to its votes."""
    np.random.seed(seed)
    width, dim = votes.shape[1], len(dimensions)
    # The last entry of each of these counts the rows themselves.
    totals, left = np.zeros(width + 1, np.int64), np.zeros(width + 1, np.int64)
    histogram = np.zeros((_BINS, width + 1), np.int32)
    filled = np.zeros(_BINS // 64, np.int64)  # a bit for each bin that holds a row
    nodes = [(0, len(rows), 0, len(queries))]
    while nodes:
        start, stop, first, last = nodes.pop()
        if first == last:
            continue
        totals[:] = 0
        for i in range(start, stop):
            totals[width] += weights[rows[i]]
            for at in range(starts[rows[i]], starts[rows[i] + 1]):
                totals[classes[at]] += weights[rows[i]]
        mixed = False
        for c in range(width):
            mixed |= 0 < totals[c] < totals[width]

        best, best_dimension, best_cut = -1.0, -1, 0
        for tried in range(dim if mixed else 0):
            if best_dimension >= 0 and (tried + 1) ** 2 > dim:
                break
            pick = tried + int(np.random.random() * (dim - tried))
            dimension = dimensions[pick]
            dimensions[pick], dimensions[tried] = dimensions[tried], dimension
            for i in range(start, stop):
                row = rows[i]
                cell, weight = bins[dimension, row], weights[row]
                filled[cell >> 6] |= 1 << (cell & 63)
                histogram[cell, width] += weight
                for at in range(starts[row], starts[row + 1]):
                    histogram[cell, classes[at]] += weight
            # Most nodes are small, so only the filled bins are visited, and emptied on the way.
            left[:] = 0
            previous, purity = -1, 0.0
            for word in range(len(filled)):
                while filled[word]:
                    lowest = filled[word] & -filled[word]
                    cell = 64 * word + _BIT_POSITIONS[(lowest * _DE_BRUIJN >> 58) & 63]
                    filled[word] ^= lowest
                    if previous >= 0 and purity > best:
                        best, best_dimension, best_cut = purity, dimension, (previous + cell) // 2
                    previous, below, above = cell, 0, 0
                    for c in range(width):
                        left[c] += histogram[cell, c]
                        histogram[cell, c] = 0
                        below += left[c] ** 2
                        above += (totals[c] - left[c]) ** 2
                    left[width] += histogram[cell, width]
                    histogram[cell, width] = 0
                    right = max(int(totals[width] - left[width]), 1)
                    purity = float(below / left[width] + above / right)

        if best_dimension < 0:
            for i in range(first, last):
                for c in range(width):
                    votes[queries[i] - len(weights), c] += totals[c] / totals[width]
        else:
            middle = _partition(rows, start, stop, bins[best_dimension], best_cut)
            between = _partition(queries, first, last, bins[best_dimension], best_cut)
            nodes.append((start, middle, first, between))
            nodes.append((middle, stop, between, last))


@njit(cache=True, nogil=True)
def _partition(rows: Ints, start: int, stop: int, bins: Ints, cut: int) -> int:
    """Move the rows at or below the cut to the front, and return where the others start."""
    middle = start
    for i in range(start, stop):
        row = rows[i]
        rows[i], rows[middle] = rows[middle], row
        middle += bins[row] <= cut
    return middle
