"""Finds the triples that state an entity's class, which would give the audit's answers away."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from aspecta.base.sizes import sizes
from aspecta.compute.arrays import Bools, Ints, found_in, row_blocks, strided
from aspecta.data.codes import pair_keys
from aspecta.data.graph import TRAIN, Graph, build_graph
from aspecta.data.training_record import trained_triples
from aspecta.data.vectors import Vectors

_WHOLE_RELATION = 0.5  # a relation with this share of type triples is left out whole
_STRAY_SHARE, _STRAY_COUNT = 0.1, 5
_TYPES_LOOKED_UP = 100_000


class TypeTriples:
    """A graph's triples that link an entity to one of its own classes, in either direction."""

    def __init__(self, graph: Graph) -> None:
        self.graph, relations = graph, graph.triples[:, 1]
        rows, classes = _stated_classes(graph)
        sizes = np.bincount(relations)
        shares = np.bincount(relations[rows], minlength=len(sizes)) / np.maximum(sizes, 1)
        self.mask: Bools = (shares >= _WHOLE_RELATION)[relations]
        """The triples that no baseline and no trained model may see."""
        self.mask[rows] = True
        # Stray ones, a small part of both their relation and their class, give nothing away.
        stated = np.bincount(classes, minlength=len(graph.classes))
        revealed = stated >= np.maximum(_STRAY_SHARE * graph.class_sizes, _STRAY_COUNT)
        self._revealing = rows[(shares >= _STRAY_SHARE)[relations[rows]] | revealed[classes]]
        typing = graph.relations.take(np.unique(relations[self._revealing]))
        self.relations = [*graph.type_relations, *typing]
        """The relations that state types, wholly or in part."""

    def training_links(self) -> Iterator[Ints]:
        """Yield the heads, the relations and the tails of the other triples of the train split."""
        kept = (self.graph.split == TRAIN) & ~self.mask
        return (column[kept] for column in self.graph.triples.T)

    def removed(self) -> Graph:
        """Return the graph without these triples."""
        graph, kept = self.graph, ~self.mask
        if kept.all():
            return graph
        return replace(graph, triples=graph.triples[kept], split=graph.split[kept])

    def seen_by(self, vectors: Vectors, covered: Bools, trained: Bools, recorded: bool) -> str:
        """Say whether the vectors were trained on type triples: "yes", "probably" or "no".

        `trained` marks their training triples, which are `recorded` or else assumed. Only the
        `covered` entities count, since a record may rule out nothing about the others.
        """
        graph, rows = self.graph, self._revealing[trained[self._revealing]]
        seen = covered[graph.triples[rows][:, [0, 2]]].any()
        if recorded and (seen or _trained_on_type_relations(graph, vectors, covered)):
            return "yes"
        # A class that is no entity of the graph has most likely got its vector from type triples.
        classes = graph.classes.series.implode()
        inside, with_vector = (
            ids.filter(ids.is_in(classes)) for ids in (graph.entities.series, vectors.ids.series)
        )
        embedded = not with_vector.is_in(inside.implode()).all()
        return "probably" if embedded or seen or (graph.type_relations and not recorded) else "no"


def _stated_classes(graph: Graph) -> tuple[Ints, Ints]:
    """Return the positions of the triples that state a type, and the class that each states."""
    class_of = graph.classes.positions(graph.entities.series)
    found = [np.empty((2, 0), np.int64)]
    if class_of.max(initial=-1) >= 0 and len(graph.types):
        types = pair_keys(graph.types[:, 1], graph.types[:, 0])  # which are sorted
        for part in row_blocks(len(graph.triples), sizes().table_rows):
            heads, _, tails = graph.triples[part].T
            for members, classes in ((heads, class_of[tails]), (tails, class_of[heads])):
                rows = np.flatnonzero(classes >= 0)
                rows = rows[found_in(types, pair_keys(classes[rows], members[rows]))]
                found.append(np.stack([rows + part.start, classes[rows]]))
    rows, classes = np.concatenate(found, axis=1)
    return rows, classes


def _trained_on_type_relations(graph: Graph, vectors: Vectors, covered: Bools) -> bool:
    """Look among the training triples for those that the graph's reader turned into types."""
    if not graph.type_relations or not len(types := graph.types[covered[graph.types[:, 0]]]):
        return False
    members, classes = strided(types, _TYPES_LOOKED_UP).T
    pairs = pl.DataFrame(
        {
            "head": graph.entities.series.gather(members),
            "tail": graph.classes.series.gather(classes),
        }
    )
    triples = pairs.join(pl.DataFrame({"relation": graph.type_relations}), how="cross")
    return bool(trained_triples(build_graph(triples), vectors).any())
