"""The links of some entities, as the rows of sparse matrices."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from aspecta.aspects.facts import entity_mask
from aspecta.compute.arrays import Bools, Ints, found_in, row_blocks
from aspecta.data.graph import Graph
from aspecta.data.links import link_keys, link_weights


@dataclass(frozen=True, eq=False)
class Features:
    members: Ints
    """Sorted entity codes, one for each row."""
    relations: sparse.csr_array
    """Members × (outgoing relations, then incoming ones), 1 where a member has that link."""
    neighbours: sparse.csr_array
    """Members × (relation, direction, neighbour): their rows of the graph's `neighbour_matrix`."""
    degrees: Ints

    @classmethod
    def of(cls, graph: Graph, kept: Bools, members: Ints, block: int = 1 << 20) -> Features:
        """Go twice through the `kept` triples: to find the members' links, and to count each."""
        size, entities, width = len(members), len(graph.entities), len(graph.relations)
        links_at = partial(_links_at, graph, kept, block)
        found = [(members[:0], np.empty(0, np.int64)), *links_at(members, own_end=True)]
        holders, keys = map(np.concatenate, zip(*found, strict=True))
        rows = np.searchsorted(members, holders)
        distinct, columns = np.unique(keys, return_inverse=True)
        relation, incoming = np.divmod(distinct // entities, 2)
        cells = rows, (relation + incoming * width)[columns]
        relations = sparse.csr_array((np.ones(len(rows), "f"), cells), (size, 2 * width)).sign()
        degrees = np.bincount(rows, minlength=size)

        counts = np.zeros(len(distinct), np.int64)  # how many entities of the graph have each link
        for _, keys in links_at(distinct % entities, own_end=False):
            keys, times = np.unique(keys, return_counts=True)
            known = found_in(distinct, keys)
            counts[np.searchsorted(distinct, keys[known])] += times[known]
        counts = counts[columns]
        rows, columns = rows[counts > 1], columns[counts > 1]
        weights = link_weights(rows, counts[counts > 1], entities)
        neighbours = sparse.csr_array((weights, (rows, columns)), (size, len(distinct)))
        return cls(members, relations, neighbours, degrees)

    def among(self, members: Ints) -> Features:
        rows = np.searchsorted(self.members, members)
        return Features(members, self.relations[rows], self.neighbours[rows], self.degrees[rows])

    def joined(self) -> sparse.csr_array:
        """Join both matrices, so that the linear baseline sees all that SDType does.

        The neighbours that a member shares with no other become one column of the same length.
        No product of two rows changes, and so no ridge regression, but a hub's row stays short.
        """
        shared = np.bincount(self.neighbours.indices, minlength=self.neighbours.shape[1]) > 1
        own = sparse.diags_array(np.sqrt(self.neighbours.power(2) @ ~shared))
        lengths = np.sqrt(np.maximum(self.relations.sum(axis=1), 1))
        parts = [self.neighbours[:, shared], own, self.relations / lengths[:, None]]
        return sparse.hstack(parts, format="csr")


def _links_at(
    graph: Graph, kept: Bools, block: int, codes: Ints, own_end: bool
) -> Iterator[tuple[Ints, Ints]]:
    """Yield blocks of entities, each with the key of a (relation, direction, neighbour) of it.

    `codes` selects the entities, or else the neighbours.
    """
    wanted = entity_mask(graph, codes)
    for part in row_blocks(len(kept), block):
        heads, relations, tails = (column[kept[part]] for column in graph.triples[part].T)
        for incoming, own, other in ((False, heads, tails), (True, tails, heads)):
            rows = np.flatnonzero(wanted[own if own_end else other])
            yield own[rows], link_keys(relations[rows], incoming, other[rows], len(wanted))
