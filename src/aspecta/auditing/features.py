"""The links of some entities, as the rows of sparse matrices."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from aspecta.arrays import Ints, found_in
from aspecta.aspects.facts import entity_mask
from aspecta.auditing.links import Links
from aspecta.embedding.svd import link_keys, link_weights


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
    def of(cls, links: Links, members: Ints) -> "Features":
        """Two passes over the graph: for the members' links, and for how rare each one is."""
        size, entities, width = len(members), len(links.graph.entities), len(links.graph.relations)
        found = [(members[:0], np.empty(0, np.int64)), *_links_at(links, members, own_end=True)]
        holders, keys = map(np.concatenate, zip(*found, strict=True))
        rows = np.searchsorted(members, holders)
        distinct, columns = np.unique(keys, return_inverse=True)
        relation, incoming = np.divmod(distinct // entities, 2)
        cells = rows, (relation + incoming * width)[columns]
        relations = sparse.csr_array((np.ones(len(rows), "f"), cells), (size, 2 * width)).sign()
        degrees = np.bincount(rows, minlength=size)

        counts = _counts(links, distinct)[columns]
        rows, columns = rows[counts > 1], columns[counts > 1]
        weights = link_weights(rows, counts[counts > 1], entities)
        neighbours = sparse.csr_array((weights, (rows, columns)), (size, len(distinct)))
        return cls(members, relations, neighbours, degrees)

    def among(self, members: Ints) -> "Features":
        rows = np.searchsorted(self.members, members)
        return Features(members, self.relations[rows], self.neighbours[rows], self.degrees[rows])

    def joined(self) -> sparse.csr_array:
        """Both side by side, so that the linear baseline sees all that SDType does.

        The neighbours that a member shares with no other become one column of the same length.
        No product of two rows changes, and so no ridge regression, but a hub's row stays short.
        """
        shared = np.bincount(self.neighbours.indices, minlength=self.neighbours.shape[1]) > 1
        own = sparse.diags_array(np.sqrt(self.neighbours.power(2) @ ~shared))
        lengths = np.sqrt(np.maximum(self.relations.sum(axis=1), 1))
        parts = [self.neighbours[:, shared], own, self.relations / lengths[:, None]]
        return sparse.hstack(parts, format="csr")


def _links_at(links: Links, codes: Ints, own_end: bool) -> Iterator[tuple[Ints, Ints]]:
    """Blocks of entities, each with a key for a (relation, direction, neighbour) that it has.

    `codes` selects the entities, or else the neighbours.
    """
    wanted = entity_mask(links.graph, codes)
    for heads, relations, tails in links.blocks():
        for incoming, own, other in ((False, heads, tails), (True, tails, heads)):
            rows = np.flatnonzero(wanted[own if own_end else other])
            yield own[rows], link_keys(relations[rows], incoming, other[rows], len(wanted))


def _counts(links: Links, keys: Ints) -> Ints:
    """How many entities of the whole graph have each of these sorted keys."""
    counts = np.zeros(len(keys), np.int64)
    for _, block in _links_at(links, keys % len(links.graph.entities), own_end=False):
        found, times = np.unique(block, return_counts=True)
        known = found_in(keys, found)
        counts[np.searchsorted(keys, found[known])] += times[known]
    return counts
