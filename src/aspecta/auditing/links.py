"""The graph as the baselines see it: the links that the vectors saw, and never a type."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from scipy import sparse

from aspecta.arrays import Bools, Ints, found_in, row_blocks
from aspecta.codes import compact, pair_keys
from aspecta.graph import Graph
from aspecta.vectors import Vectors

_TYPING = 0.5  # a relation with this share of type statements is left out whole
_NOTABLE = 0.1  # with less than this, they are accidents that deserve no warning
_BLOCK = 1 << 20  # triples


class Links:
    """The `trained` triples that state no type."""

    def __init__(self, graph: Graph, trained: Bools) -> None:
        self.graph = graph
        heads, relations, tails = graph.triples.T
        stating = _states_type(graph, graph.entities.series, heads, tails)
        sizes = np.bincount(relations)
        shares = np.bincount(relations[stating], minlength=len(sizes)) / np.maximum(sizes, 1)
        self.kept = trained & ~stating & (shares < _TYPING)[relations]
        """For each triple of the graph."""
        self._typing = stating & (shares >= _NOTABLE)[relations]
        typing = graph.relations.take(np.flatnonzero(shares >= _NOTABLE))
        self.type_relations = [*graph.type_relations, *typing]
        """Relations that state types, wholly or in part."""

    def blocks(self) -> Iterator[list[Ints]]:
        """Their heads, relations and tails, a block at a time and in the graph's order."""
        for part in row_blocks(len(self.kept), _BLOCK):
            yield [column[self.kept[part]] for column in self.graph.triples[part].T]

    def outgoing(self) -> sparse.csr_array:
        """Entities × relations, True where a link goes out."""
        heads, relations = (self.graph.triples[:, end][self.kept] for end in (0, 1))
        shape = len(self.graph.entities), len(self.graph.relations)
        return sparse.csr_array((np.ones(len(heads), bool), (heads, relations)), shape)

    def saw_types(self, vectors: Vectors, trained: Bools) -> str:
        """Whether the vectors were trained on type triples: "yes", "probably" or "no"."""
        graph, record = self.graph, vectors.trained_on
        classes = graph.classes.series.implode()
        if record is not None:
            record = compact(record.select("head", "relation", "tail"))
            rows = (record["head"].is_in(classes) | record["tail"].is_in(classes)).arg_true()
            heads, tails = (_positions(graph, record[end][rows]) for end in ("head", "tail"))
            known = (heads >= 0) & (tails >= 0)
            ids = pl.concat([graph.entities.series, graph.classes.series])
            stating = np.zeros(len(record), dtype=bool)
            stating[rows.filter(known)] = _states_type(graph, ids, heads[known], tails[known])
            shares = record.select("relation", share=stating).group_by("relation").mean()
            stated = (shares["share"] >= _NOTABLE).any()
            return "yes" if stated or shares["relation"].is_in(graph.type_relations).any() else "no"
        # A class that is no entity of the graph can only have got a vector from type triples.
        inside, with_vector = (
            ids.filter(ids.is_in(classes)) for ids in (graph.entities.series, vectors.ids.series)
        )
        embedded = not with_vector.is_in(inside.implode()).all()
        hinted = embedded or graph.type_relations or (self._typing & trained).any()
        return "probably" if hinted else "no"


def _positions(graph: Graph, ids: pl.Series) -> Ints:
    """Positions among the entities followed by the classes, or -1."""
    entities, classes = graph.entities.positions(ids), graph.classes.positions(ids)
    return np.where((entities < 0) & (classes >= 0), classes + len(graph.entities), entities)


def _states_type(graph: Graph, ids: pl.Series, heads: Ints, tails: Ints) -> Bools:
    """For each pair of positions in `ids`, whether one end is a class and the other its member."""
    class_of = graph.classes.positions(ids)
    stating = np.zeros(len(heads), dtype=bool)
    if class_of.max(initial=-1) < 0 or not len(graph.types):
        return stating
    types = pair_keys(graph.types[:, 1], graph.types[:, 0])  # which are sorted
    for part in row_blocks(len(heads), _BLOCK):
        for member, other in ((heads[part], tails[part]), (tails[part], heads[part])):
            rows = np.flatnonzero(class_of[other] >= 0)
            stating[part][rows] |= found_in(types, pair_keys(class_of[other[rows]], member[rows]))
    return stating
