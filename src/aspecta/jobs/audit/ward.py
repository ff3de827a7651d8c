"""Ward's clustering by the nearest-neighbour chain, on a square matrix of squared distances.

SciPy's is the same algorithm, but it walks down columns, which misses the processor's cache. Here
a merge rewrites only its own row, and each other row catches up when it is next read.
"""

import numpy as np
from numba import njit
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from aspecta.compute.arrays import Floats, Ints

_FAR = np.iinfo(np.int32).max


def ward_clusters(squares: Floats, k: int) -> Ints:
    """Give each point one of `k` clusters. `squares` is overwritten."""
    size = len(squares)
    pairs, costs = _merges(squares)
    ends = pairs[np.argsort(costs, kind="stable")[: size - k]].T
    links = sparse.coo_array((np.ones(size - k), ends), (size, size))
    return connected_components(links, directed=False)[1]


@njit(cache=True, nogil=True, error_model="numpy")
def _merges(squares: Floats) -> tuple[Ints, Floats]:
    """Return each merge's two rows and its cost. The first row then stands for both."""
    size = len(squares)
    pairs, costs = np.empty((size - 1, 2), np.int64), np.empty(size - 1, np.float32)
    members, gone = np.ones(size, np.float32), np.zeros(size, np.int32)
    born, fresh = np.full(size, -1), np.zeros(size, np.int64)  # both count merges
    chain, chained = [0], np.zeros(size, np.bool_)
    for step in range(size - 1):
        if not chain:
            chain.append(int(np.argmin(gone)))
        while True:
            own = chain[-1]
            chained[own] = True
            for row in chain[-2:]:
                for merge in range(fresh[row], step):
                    if born[pairs[merge, 0]] == merge:
                        squares[row, pairs[merge, 0]] = squares[pairs[merge, 0], row]
                fresh[row] = step
            squares[own, own] = np.inf
            nearest = _nearest(squares[own].view(np.int32), gone)
            # Only a tie or rounding can lead back to an earlier link than the last.
            if chained[nearest]:
                break
            chain.append(nearest)
        own, other = chain.pop(), chain.pop()
        kept, lost, cost = squares[own], squares[other], squares[own, other]
        a, b = members[own], members[other]
        for at in range(size):  # Lance and Williams's update
            n = members[at]
            kept[at] = ((a + n) * kept[at] + (b + n) * lost[at] - n * cost) / (a + b + n)
        pairs[step, 0], pairs[step, 1], costs[step] = own, other, cost
        members[own], born[own], fresh[own], chained[own] = a + b, step, step + 1, False
        gone[other], born[other] = _FAR, -1
    return pairs, costs


@njit(cache=True, nogil=True)
def _nearest(bits: Ints, gone: Ints) -> int:
    """Find the least distance by its bits, which sort alike and can be compared many at a time."""
    least = np.int32(_FAR)
    for at in range(len(bits)):
        least = min(least, max(bits[at], gone[at]))
    at = 0
    while max(bits[at], gone[at]) != least:
        at += 1
    return at
