"""Are an entity's nearest vectors its most similar entities in the graph?

After Hubert et al., "Do Similar Entities Have Similar Embeddings?" (2024). Two entities are as
similar as the Jaccard overlap of their (relation, direction, neighbour) sets.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from aspecta.compute.arrays import Bools, Ints, row_blocks
from aspecta.compute.rows import Rows
from aspecta.jobs.audit.features import Features
from aspecta.jobs.audit.inputs import AuditedVectors
from aspecta.jobs.audit.scheduling import Task
from aspecta.stats import sampling
from aspecta.stats.intervals import mean_share, with_ends
from aspecta.stats.neighbours import nearest

SIZES = (3, 10, 100)
MOST_QUERIES, MOST_CANDIDATES = 1000, 100_000
_CELLS_PER_BLOCK = 1 << 21
_COST = 30  # for each candidate


class Candidates:
    """The entities among which neighbours are sought."""

    def __init__(self, covered: Bools, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.members = sampling.sample(np.flatnonzero(covered), MOST_CANDIDATES, rng)
        self._order = rng.permutation(len(self.members))

    def task(self, features: Features, sources: Sequence[AuditedVectors]) -> Task:
        """Make a task that carries only the links that a query shares with another candidate."""
        own = features.among(self.members)
        held = own.neighbours.sign()
        shared = held.sum(axis=0) > 1
        queries = self._order[(held @ shared)[self._order] > 0][:MOST_QUERIES]
        held = held[:, shared & (held[queries].sum(axis=0) > 0)]
        points = {source.name: source.points(self.members) for source in sources}
        work = partial(_overlaps, held, own.degrees, queries, points)
        return Task(_COST * len(self.members), work)


def _overlaps(
    features: sparse.csr_array, degrees: Ints, queries: Ints, sources: dict[str, Rows]
) -> list[dict[str, Any]]:
    """For each source and k, measure the share of the graph's top k among the k nearest by cosine.

    Any entity tied with the k-th counts, so the order of ties decides nothing. An entity that
    shares nothing with the query never counts.
    """
    candidates, holders = len(degrees), features.T.tocsr()
    sizes = [k for k in SIZES if k < candidates]
    if not len(queries) or not sizes:
        return []
    found = [nearest(points.read(), queries, sizes[-1], "cosine") for points in sources.values()]

    overlaps = np.empty((len(sizes), len(sources), len(queries)))
    chance = np.empty((len(sizes), len(queries)))
    step = max(1, _CELLS_PER_BLOCK // candidates)
    for block in row_blocks(len(queries), step):
        own = queries[block]
        shared = (features[own] @ holders).toarray()
        shared[np.arange(len(own)), own] = 0
        jaccard = shared / np.maximum(degrees[own, None] + degrees - shared, 1)
        best = -np.sort(np.partition(-jaccard, sizes[-1] - 1)[:, : sizes[-1]])
        for row, k in enumerate(sizes):
            similar = (jaccard >= best[:, k - 1, None]) & (jaccard > 0)
            count = similar.sum(axis=1)
            chance[row, block] = k * count / (candidates - 1) / np.minimum(count, k)
            for column, neighbours in enumerate(found):
                hits = np.take_along_axis(similar, neighbours[block, :k], axis=1).sum(axis=1)
                overlaps[row, column, block] = hits / np.minimum(count, k)

    return [
        {
            "source": source,
            "k": k,
            **with_ends("overlap", mean_share(overlaps[row, column])),
            **with_ends("chance", mean_share(chance[row])),
            "queries": len(queries),
            "candidates": candidates,
        }
        for column, source in enumerate(sources)
        for row, k in enumerate(sizes)
    ]
