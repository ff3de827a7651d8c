"""What the graph says about one relation, in the form from which aspects are cut."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from aspecta.compute.arrays import Bools, Ints, distinct, found_in
from aspecta.data.codes import pair_keys
from aspecta.data.graph import Graph

TYPE = "type"
"""Stands in for the relation of an aspect that is a class."""
_SCAN_RATIO = 100  # pairs that can be scanned in the time of looking one entity up


def _no_pairs() -> Ints:
    return np.empty((0, 2), dtype=np.int64)


@dataclass(frozen=True, eq=False)
class Facts:
    """The values that entities hold for a relation, a path, a literal or their types."""

    relation: str
    label: str
    pairs: Ints
    """Distinct rows of (entity code, position in `value_ids`)."""
    value_ids: pl.Series
    value_labels: pl.Series
    doubts: Ints = field(default_factory=_no_pairs)
    """Pairs that the graph neither settles nor rules out; their label is unknown."""
    unseen: Ints = field(default_factory=lambda: np.empty(0, dtype=np.int64))
    """The sorted entities with this relation of which the vectors saw no triple in training."""
    closed: bool = False
    """Whether an entity with no value is negative rather than unknown."""
    numbers: pl.DataFrame | None = None
    """If the values are only a number's quartiles: each `entity` in order, its `number`, and the
    `unit`, which is YEAR for dates and otherwise null."""
    incoming: bool = False
    """Whether the entities are the tails of the relation's triples."""

    @property
    def holders(self) -> Ints:
        """The entities that have a value."""
        return distinct(self.pairs[:, 0])

    def among(self, wanted: Bools) -> Facts:
        """Only the facts about the entities that a mask over all codes selects."""
        return replace(
            self,
            pairs=self.pairs.compress(wanted[self.pairs[:, 0]], axis=0),
            doubts=self.doubts[wanted[self.doubts[:, 0]]],
        )


def entity_mask(graph: Graph, codes: Ints) -> Bools:
    mask = np.zeros(len(graph.entities), dtype=bool)
    mask[codes] = True
    return mask


def without(codes: Ints, others: Ints) -> Ints:
    return codes[~found_in(np.sort(others), codes)]


class ByEntity:
    """Pairs that are sorted by entity, from which a small class's are cut without a scan."""

    def __init__(self, pairs: Ints) -> None:
        self.pairs, self._entities = pairs, np.ascontiguousarray(pairs[:, 0])

    def of(self, entities: Ints, inside: Bools) -> Ints:
        """The pairs of these sorted entities, which the mask `inside` selects too."""
        if len(entities) * _SCAN_RATIO > len(self.pairs):
            return self.pairs.compress(inside.take(self._entities), axis=0)
        entities = entities.astype(self._entities.dtype)
        starts = np.searchsorted(self._entities, entities)
        counts = np.searchsorted(self._entities, entities, "right") - starts
        return self.pairs[
            np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        ]


def edges(graph: Graph, relation: int, reverse: bool = False) -> Ints:
    """A relation's rows of (head, tail), or of (tail, head)."""
    return graph.triples[graph.span(relation)][:, [2, 0] if reverse else [0, 2]]


def relation_facts(graph: Graph, relation: int, trained: Bools, reverse: bool = False) -> Facts:
    """`trained` marks the graph's triples that the vectors were trained on."""
    pairs = edges(graph, relation, reverse)
    seen = pairs[trained[graph.span(relation)]]
    # Training on "a spouse b" shows b's fact too.
    holders = distinct(pairs[:, 0])
    mutual = seen[found_in(holders, seen[:, 1])]
    mirrored = mutual[
        found_in(np.sort(pair_keys(*pairs.T)), pair_keys(mutual[:, 1], mutual[:, 0])), 1
    ]
    label = graph.relation_labels[relation]
    return Facts(
        relation="^" * reverse + graph.relations[relation],
        label=f"{label} (reversed)" if reverse else label,
        pairs=pairs,
        value_ids=graph.entities.series,
        value_labels=graph.entity_labels,
        unseen=without(holders, np.concatenate([seen[:, 0], mirrored])),
        incoming=reverse,
    )


def type_facts(graph: Graph) -> Facts:
    return Facts(TYPE, TYPE, graph.types, graph.classes.series, graph.class_labels, closed=True)


def text_facts(relation: str, label: str, table: pl.DataFrame) -> Facts:
    """Facts from the columns `entity` (a code) and `value` (text)."""
    values = table["value"].unique().sort()
    coded = table.select("entity", pl.col("value").cast(pl.Enum(values)).to_physical())
    pairs = coded.cast(pl.Int64).unique().sort(pl.all()).to_numpy()
    return Facts(relation, label, pairs, values, values)
