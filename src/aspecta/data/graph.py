"""A knowledge graph as integer arrays, with its ids and labels at the edge."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from aspecta.base import names
from aspecta.compute.arrays import Bools, Floats, Ints
from aspecta.data.codes import Coding, closed_types, compact, sorted_triples
from aspecta.data.ids import Ids, check_count

SPLITS = ("train", "valid", "test")
TRAIN, VALID, TEST = range(3)
Kind = Literal["entity", "relation", "class"]

LITERAL_SCHEMA = pl.Schema(
    {
        "entity": pl.String,
        "relation": pl.String,
        "kind": pl.String,  # "text", "number" or "date"
        "text": pl.String,  # as written
        "number": pl.Float64,  # a date is its year with a fraction; null for text
    }
)


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """Triples, types, a class hierarchy and labels. Make one with `read_graph`.

    An entity's, relation's or class's *code* is its position in the sorted `entities`,
    `relations` or `classes`. Every array holds codes and has distinct, sorted rows, so the order
    of a file's lines never changes a result.
    """

    name: str
    entities: Ids
    relations: Ids
    classes: Ids
    triples: Ints
    """Rows of (head, relation, tail), sorted by relation, then head, then tail."""
    split: Ints
    """TRAIN, VALID or TEST for each triple; all TRAIN in a graph with no split."""
    types: Ints
    """Rows of (entity, class), closed under the hierarchy and sorted by class."""
    subclass: Ints
    """Rows of (child, parent), as given."""
    labels: pl.DataFrame
    """Columns `id` and `label`, one row an id."""
    literals: pl.DataFrame
    """As in LITERAL_SCHEMA, but with `entity` as a code."""
    type_relations: tuple[str, ...] = ()
    """Relations whose triples were read as types, and so are not in `triples`."""

    @cached_property
    def has_split(self) -> bool:
        return bool((self.split != TRAIN).any())

    @cached_property
    def entity_labels(self) -> pl.Series:
        return self._labelled(self.entities, names.entity_names(self.entities.series))

    @cached_property
    def relation_labels(self) -> pl.Series:
        return self._own_labels(self.relations)

    @cached_property
    def class_labels(self) -> pl.Series:
        # Classes that came from triples are numbered as the entities are.
        return (self.schema_labels if self.type_relations else self._own_labels)(self.classes)

    @cached_property
    def class_sizes(self) -> Ints:
        return np.bincount(self.types[:, 1], minlength=len(self.classes))

    @cached_property
    def class_breadths(self) -> Floats:
        """Class sizes, with a class a little broader than a subclass that has the same members."""
        child, parent = self.subclass.T
        twins = parent[self.class_sizes[child] == self.class_sizes[parent]]
        return self.class_sizes + 0.5 * np.isin(np.arange(len(self.classes)), twins)

    def class_sizes_among(self, wanted: Bools) -> Ints:
        """How many members each class has among the entities that a mask selects."""
        return np.bincount(self.types[wanted[self.types[:, 0]], 1], minlength=len(self.classes))

    def schema_labels(self, ids: Ids) -> pl.Series:
        """Labels for a set of relations or classes."""
        return self._labelled(ids, names.schema_names(ids.series))

    def code(self, kind: Kind, name: str) -> int:
        """The code of what `name` means, by id or by label, in any letter case."""
        if kind == "entity":
            return names.resolve(name, self.entities.series, self.entity_labels, kind)
        if kind == "relation":
            return names.resolve(name, self.relations.series, self.relation_labels, kind)
        return names.resolve(name, self.classes.series, self.class_labels, kind)

    def members(self, class_code: int) -> Ints:
        """The sorted codes of a class's entities."""
        start, stop = self._class_starts[class_code : class_code + 2]
        return self.types[start:stop, 0]

    def linked_entities(self) -> Ints:
        """The sorted codes of the entities that are in a triple."""
        is_linked = np.zeros(len(self.entities), dtype=bool)
        is_linked[self.triples[:, 0]] = is_linked[self.triples[:, 2]] = True
        return np.flatnonzero(is_linked)

    def span(self, relation_code: int) -> slice:
        """Where a relation's rows lie in `triples` and `split`."""
        return slice(*self._relation_starts[relation_code : relation_code + 2])

    def as_text(self, triples: Ints) -> pl.DataFrame:
        """Rows of codes as the id columns `head`, `relation` and `tail`."""
        return pl.DataFrame(
            {
                "head": self.entities.series.gather(triples[:, 0]),
                "relation": self.relations.series.gather(triples[:, 1]),
                "tail": self.entities.series.gather(triples[:, 2]),
            }
        )

    def __repr__(self) -> str:
        return (
            f"Graph({self.name!r}, {len(self.triples):,} triples, {len(self.entities):,} entities, "
            f"{len(self.relations):,} relations, {len(self.classes):,} classes)"
        )

    @cached_property
    def _class_starts(self) -> Ints:
        return np.concatenate([[0], np.cumsum(self.class_sizes)])

    @cached_property
    def _relation_starts(self) -> Ints:
        codes = np.arange(len(self.relations) + 1, dtype=self.triples.dtype)  # spares a cast
        return np.searchsorted(self.triples[:, 1], codes)

    def _own_labels(self, ids: Ids) -> pl.Series:
        """Where these and the entities are both numbered, a number's label is the entity's."""
        is_numbered = ids.series.str.contains("^[0-9]+$").all()
        if is_numbered and (self.entities.positions(ids) >= 0).any():
            return ids.series
        return self.schema_labels(ids)

    def _labelled(self, ids: Ids, fallback: pl.Series) -> pl.Series:
        joined = ids.series.to_frame().join(self.labels, on="id", how="left", maintain_order="left")
        return joined["label"].fill_null(fallback)


def build_graph(
    triples: pl.DataFrame,
    *,
    name: str = "graph",
    types: pl.DataFrame | None = None,
    subclass: pl.DataFrame | None = None,
    labels: pl.DataFrame | None = None,
    literals: pl.DataFrame | None = None,
    type_relations: tuple[str, ...] = (),
) -> Graph:
    """Encode clean text tables as a Graph.

    Their columns are `head`, `relation`, `tail` and optionally `split` (TRAIN, VALID or TEST);
    `entity`, `class`; `child`, `parent`; `id`, `label`; and LITERAL_SCHEMA. A triple in several
    splits counts in the earliest, and an id with several labels keeps the first.
    """
    check_count(len(triples), "triples", name)
    triples = compact(triples)
    types = compact(_or_empty(types, "entity", "class"))
    subclass = compact(_or_empty(subclass, "child", "parent"))
    literals = LITERAL_SCHEMA.to_frame() if literals is None else literals
    valued = compact(literals.select("entity"))["entity"]
    entities = Coding.of(triples["head"], triples["tail"], types["entity"], valued)
    relations = Coding.of(triples["relation"])
    classes = Coding.of(types["class"], *subclass)

    coded, split = sorted_triples(triples, entities, relations)
    hierarchy = pl.DataFrame({column.name: classes(column) for column in subclass})
    hierarchy = hierarchy.filter(pl.col("child") != pl.col("parent")).unique().sort(pl.all())
    return Graph(
        name=name,
        entities=entities.ids,
        relations=relations.ids,
        classes=classes.ids,
        triples=coded,
        split=split,
        types=closed_types(entities(types["entity"]), classes(types["class"]), hierarchy),
        subclass=hierarchy.to_numpy(),
        labels=_or_empty(labels, "id", "label").unique("id", keep="first", maintain_order=True),
        literals=literals.with_columns(pl.col("relation").cast(pl.String), entity=entities(valued))
        .unique()
        .sort("relation", "entity", "text", "kind"),
        type_relations=type_relations,
    )


def _or_empty(table: pl.DataFrame | None, *columns: str) -> pl.DataFrame:
    if table is None:
        return pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    return table.select(columns)
