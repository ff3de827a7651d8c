"""What the vectors were trained on, as the features from which the controls are made."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from aspecta.compute.arrays import Bools, Floats, Ints, row_blocks
from aspecta.compute.sparse import indicator_matrix
from aspecta.data.graph import Graph
from aspecta.data.links import link_keys, link_weights
from aspecta.probes.problem import signs
from aspecta.probes.sparse_ridge import ridge_weights
from aspecta.stats.neighbours import unit_rows

_DIRECTIONS = 4096
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
_CELLS = 1 << 21  # of features × aspects, solved at a time


@dataclass(frozen=True, eq=False)
class LinkFeatures:
    """Rows × links such as "born in Lyon", with a one where the row has the link."""

    matrix: csr_array
    keys: Ints
    """The `link_keys` of the columns, in ascending order."""
    entities: int

    @classmethod
    def of(cls, graph: Graph, used: Bools, wanted: Bools) -> LinkFeatures:
        """A row an entity, which holds its links among the `used` triples if it is `wanted`."""
        entities, rows, keys = len(wanted), [], []
        for incoming, (own, other) in enumerate([(0, 2), (2, 0)]):
            triples = graph.triples[used & wanted[graph.triples[:, own]]]
            rows.append(triples[:, own])
            keys.append(link_keys(triples[:, 1], incoming, triples[:, other], entities))
        links, columns = np.unique(np.concatenate(keys), return_inverse=True)
        return cls(
            indicator_matrix(np.concatenate(rows), columns, (entities, len(links))), links, entities
        )

    def only(self, rows: Ints) -> LinkFeatures:
        return self._held_by(self.matrix[rows], 1)

    def projected(self, dim: int, seed: int) -> Floats:
        """Untrained vectors: each link gets a random direction, and a row gets the mean of its own.

        A link's direction is the sum of two from a table, which its key picks by hashing.
        """
        table = np.random.default_rng([seed, 4]).standard_normal((_DIRECTIONS, dim), np.float32)
        hashes = (self.keys.astype(np.uint64)[:, None] + np.uint64(1)) * _MIXERS
        hashes = ((hashes ^ hashes >> np.uint64(29)) * _MIXERS >> np.uint64(40)).ravel()
        directions, flips = np.divmod(hashes.astype(np.int64) % (2 * _DIRECTIONS), 2)
        cells = signs(flips), directions, np.arange(0, len(hashes) + 1, 2)
        picks = csr_array(cells, shape=(len(self.keys), _DIRECTIONS))
        return unit_rows(self.matrix @ picks @ table)

    def ridge_scores(self, targets: Floats, fitted: Bools, barred: Ints) -> Floats:
        """Score every row on each column, by a linear model that learns from its `fitted` rows.

        A row of `barred` is a relation that the column's model may not use, and a neighbour: then
        only that relation's links to that neighbour are barred. With -1, all of them are.
        """
        shared = self._held_by(self.matrix, 2)
        matrix, holders = shared.matrix.tocoo(), shared.matrix.sum(axis=0)
        matrix.data = link_weights(matrix.row, holders[matrix.col], len(targets))
        matrix = matrix.tocsr()
        roles, neighbours = np.divmod(shared.keys[:, None], self.entities)
        scores = np.zeros(targets.shape, np.float32)
        for part in row_blocks(len(barred), max(1, _CELLS // max(len(roles), len(scores)))):
            relation, neighbour = barred[part].T
            allowed = (roles // 2 != relation) | ((neighbour >= 0) & (neighbours != neighbour))
            some, own = targets[:, part].copy(), np.ascontiguousarray(fitted[:, part])
            some -= some.sum(axis=0, where=own) / np.maximum(own.sum(axis=0), 1)
            scores[:, part] = matrix @ ridge_weights(matrix, some, own, allowed)
        return scores

    def _held_by(self, matrix: csr_array, fewest: int) -> LinkFeatures:
        kept = np.flatnonzero(np.bincount(matrix.indices, minlength=len(self.keys)) >= fewest)
        return LinkFeatures(matrix[:, kept], self.keys[kept], self.entities)
