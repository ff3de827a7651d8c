"""Are an entity's nearest vectors its most similar entities in the graph?

After Hubert et al., "Do Similar Entities Have Similar Embeddings?" (2024). Two entities are as
similar as the Jaccard overlap of their (relation, direction, neighbour) sets.
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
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
    chance, ks = np.empty((len(sizes), len(queries))), np.array(sizes)
    for block in row_blocks(len(queries), max(1, _CELLS_PER_BLOCK // candidates)):
        shared = features[queries[block]] @ holders
        for at, span in enumerate(pairwise(shared.indptr), block.start):
            others, counts = shared.indices[slice(*span)], shared.data[slice(*span)]
            jaccard = counts / (degrees[queries[at]] + degrees[others] - counts)
            jaccard[others == queries[at]] = 0
            ranked = np.sort(jaccard)[1:]
            least = ranked[-np.minimum(ks, len(ranked))]
            similar = len(ranked) - ranked.searchsorted(least)
            chance[:, at] = ks * similar / (candidates - 1) / np.minimum(similar, ks)
            by_entity = np.zeros(candidates)
            by_entity[others] = jaccard
            for column, neighbours in enumerate(found):
                hits = (by_entity[neighbours[at]] >= least[:, None]).cumsum(axis=1)
                overlaps[:, column, at] = hits[range(len(ks)), ks - 1] / np.minimum(similar, ks)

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
