"""How far the agreement of clusters with classes could be off by chance."""

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import xlogy

from aspecta.compute.arrays import Floats, Ints
from aspecta.stats.intervals import Z

_PSEUDO_MEMBERS = 2


def agreement_margins(table: Ints) -> Floats:
    """Return the margins of NMI and ARI, from a table of classes × clusters.

    A jackknife over the members, with the clusters held fixed. Two imagined members, spread over
    all cells, keep a sample without a mistake from being certain.
    """
    size, filled = table.sum(), table > 0
    without = _agreements(table, -1)[:, filled]
    without -= np.average(without, axis=1, weights=table[filled], keepdims=True)
    imagined = np.square(_agreements(table, 1) - _agreements(table, 0)).mean(axis=(1, 2))
    return Z * np.sqrt(without**2 @ table[filled] * (size - 1) / size + _PSEUDO_MEMBERS * imagined)


def _agreements(table: Ints, step: int) -> Floats:
    """Return NMI and ARI (2 × classes × clusters) after adding `step` members to each cell."""
    cells, rows, columns, whole = _sums(table, step, lambda n: xlogy(n, n))
    nmi = 2 * (cells - rows - columns + whole) / np.maximum(2 * whole - rows - columns, 1e-6)
    cells, rows, columns, whole = _sums(table, step, lambda n: n * (n - 1))
    expected = rows * columns / whole
    return np.stack([nmi, (cells - expected) / np.maximum((rows + columns) / 2 - expected, 1e-6)])


def _sums(table: Ints, step: int, term: Callable[[Floats], Floats]) -> Iterator[Floats]:
    """Sum `term` over the cells, the rows, the columns and the whole, after each cell's step."""
    for axis in ((), 1, 0, None):
        counts = table.sum(axis, np.float64, keepdims=True)
        yield term(counts).sum() - term(counts) + term(np.maximum(counts + step, 0))
