"""The graph as a baseline sees it: the links that its models were trained on, and never a type."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from aspecta.arrays import Bools, Ints, row_blocks
from aspecta.graph import Graph


@dataclass(frozen=True, eq=False)
class Links:
    """The triples of a graph that the mask `kept` selects."""

    graph: Graph
    kept: Bools
    block_size: int = 1 << 20

    def blocks(self) -> Iterator[list[Ints]]:
        """Yield their heads, relations and tails, a block at a time and in the graph's order."""
        for part in row_blocks(len(self.kept), self.block_size):
            yield [column[self.kept[part]] for column in self.graph.triples[part].T]

    def outgoing(self) -> sparse.csr_array:
        """Return entities × relations, True where a link goes out."""
        heads, relations = (self.graph.triples[:, end][self.kept] for end in (0, 1))
        shape = len(self.graph.entities), len(self.graph.relations)
        return sparse.csr_array((np.ones(len(heads), bool), (heads, relations)), shape)

    def entities(self) -> Bools:
        """Mark the entities that are in one of these links."""
        linked = np.zeros(len(self.graph.entities), dtype=bool)
        for heads, _, tails in self.blocks():
            linked[heads] = linked[tails] = True
        return linked
