"""What every graph reader returns, and how that becomes a Graph."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from aspecta.base import names
from aspecta.base.notes import log
from aspecta.compute.arrays import Ints
from aspecta.data.codes import closed_types, compact
from aspecta.data.graph import LITERAL_SCHEMA, Graph, build_graph
from aspecta.data.ids import bare_iris
from aspecta.formats.graphs.literals import language_rank, name_literals, one_unit, parse_literals

type Relations = dict[str, list[str]]
_OWL = "http://www.w3.org/2002/07/owl#"
_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_WIKIDATA = "http://www.wikidata.org/prop/direct/"
STANDARD_RELATIONS = {
    "types": [f"{_RDF}type", "rdf:type", f"{_WIKIDATA}P31", "wdt:P31", "P31"],
    "subclass": [f"{_RDFS}subClassOf", "rdfs:subClassOf", f"{_WIKIDATA}P279", "wdt:P279", "P279"],
    "labels": [
        *(f"{_RDFS}label", "rdfs:label"),
        *("http://www.w3.org/2004/02/skos/core#prefLabel", "skos:prefLabel"),
        *("http://schema.org/name", "https://schema.org/name", "schema:name"),
    ],
    "literals": [],
    "equivalent": [f"{_OWL}equivalentClass", "owl:equivalentClass"],
}
STATEMENT_SCHEMA = dict.fromkeys(["head", "relation", "tail", "datatype", "language"], pl.String)
"""`datatype` is null exactly when the tail is an entity."""
_NO_CLASS = rf"^_:|^(?:owl:|{_OWL})(?:Restriction|Axiom|AllDisjoint\w+|AllDifferent)$"
_RELATION = pl.col("relation")


def text_table(rows: Sequence[Sequence[str]], *columns: str) -> pl.DataFrame:
    return pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row")


@dataclass(frozen=True)
class GraphTables:
    """A graph as text tables, with the columns that `build_graph` takes."""

    form: str
    """What kind of source it was, for the line that says what was read."""
    triples: pl.DataFrame
    """Its columns may be categorical, which holds each id once."""
    types: list[pl.DataFrame] = field(default_factory=list)
    subclass: list[pl.DataFrame] = field(default_factory=list)
    labels: list[pl.DataFrame] = field(default_factory=list)
    literals: list[pl.DataFrame] = field(default_factory=list)
    """As in LITERAL_SCHEMA, and optionally with a `language` and a `unit`."""
    type_relations: tuple[str, ...] = ()
    weak_labels: list[pl.DataFrame] = field(default_factory=list)
    """Labels that were taken from names, and so give way to any other."""


def tables_of(graph: Graph) -> GraphTables:
    entities, classes = graph.entities.series, graph.classes.series
    types = {"entity": entities[graph.types[:, 0]], "class": classes[graph.types[:, 1]]}
    subclass = {"child": classes[graph.subclass[:, 0]], "parent": classes[graph.subclass[:, 1]]}
    literals = graph.literals.with_columns(entity=entities[graph.literals["entity"]])
    named = name_literals(literals)
    stated = graph.labels.join(named, on=["id", "label"], how="anti", maintain_order="left")
    triples = graph.as_text(graph.triples).with_columns(split=graph.split)
    tables = [pl.DataFrame(types)], [pl.DataFrame(subclass)], [stated], [literals]
    return GraphTables("a graph", triples, *tables, graph.type_relations, [graph.labels])


def from_statements(form: str, blocks: Iterable[pl.DataFrame]) -> GraphTables:
    """Sort blocks of STATEMENT_SCHEMA into links between entities and literal values."""
    # IRIs are long and repeat, so each is held once from the start.
    links, literals = [compact(text_table([], "head", "relation", "tail"))], []
    is_link = pl.col("datatype").is_null()
    for block in blocks:
        links.append(compact(block.filter(is_link).select("head", "relation", "tail")))
        values = block.filter(~is_link).rename({"head": "entity", "tail": "text"})
        if len(values):
            values = compact(parse_literals(values)).cast({"language": pl.Categorical})
            literals.append(values.with_columns(pl.col("text") + ""))  # a copy frees the block
    return GraphTables(form, pl.concat(links), literals=literals)


def join_splits(splits: Sequence[tuple[int, GraphTables]]) -> GraphTables:
    """Join the tables of a graph's splits, and mark each triple with its split."""
    tables = []
    for split, parts in splits:
        mark = pl.col("split") if "split" in parts.triples else pl.lit(split)
        tables.append(compact(parts.triples).with_columns(split=mark.cast(pl.Int8)))
    others: dict[str, Any] = {
        kind: [table for _, parts in splits for table in getattr(parts, kind)]
        for kind in ("types", "subclass", "labels", "literals", "weak_labels")
    }
    return replace(splits[0][1], triples=pl.concat(tables, how="diagonal"), **others)


def assemble(parts: GraphTables, name: str, named: Relations) -> Graph:
    """Move the triples that state types, hierarchy, labels or values to their tables, and encode.

    `named` holds the user's relations for each key of STANDARD_RELATIONS.
    """
    triples = compact(parts.triples)
    none = LITERAL_SCHEMA.to_frame().with_columns(language=pl.lit(""))
    literals = pl.concat([none, *parts.literals], how="diagonal_relaxed")
    literals = one_unit(literals).with_columns(map(bare_iris, literals["entity", "relation"]))
    present = pl.concat(t["relation"].unique().cast(pl.String) for t in (triples, literals))
    meant = _special_relations(present.unique().sort(), named, parts)
    moved = [relation for relations in meant.values() for relation in relations]

    links = triples.filter(_RELATION.is_in(moved))["head", "relation", "tail"].cast(pl.String)
    texts = literals.filter(_RELATION.is_in(moved))
    texts = texts.select(head="entity", relation="relation", tail="text", language=language_rank())
    stated = pl.concat([links.with_columns(language=pl.lit(0)), texts])

    def table(kind: str, first: str, second: str) -> pl.DataFrame:
        rank = _RELATION.cast(pl.Enum(meant[kind]))
        rows = stated.filter(_RELATION.is_in(meant[kind]), pl.col("tail") != "")
        rows = rows.sort("language", rank, "tail") if kind == "labels" else rows
        rows = rows.select(pl.col("head").alias(first), pl.col("tail").alias(second))
        tables = [t.select(first, second) for t in (*getattr(parts, kind), rows)]
        if kind == "labels":
            labels = pl.concat(t.cast(pl.String) for t in tables)
            return labels.with_columns(bare_iris(labels["id"]))
        return pl.concat(map(compact, tables))

    equal = stated.filter(_RELATION.is_in(meant["equivalent"]))
    both_ways = [equal.select(child=a, parent=b) for a, b in (("head", "tail"), ("tail", "head"))]
    parts = replace(parts, subclass=[*parts.subclass, *both_ways])
    if present.is_in([f"{_OWL}sameAs", "owl:sameAs"]).any():
        log.info("owl:sameAs is read as an ordinary relation, and merges no entities.")
    values = stated.filter(_RELATION.is_in(meant["literals"]))
    values = parse_literals(values.select(entity="head", relation="relation", text="tail"))
    literals = pl.concat([literals.filter(~_RELATION.is_in(moved)), values], how="diagonal_relaxed")
    triples = triples.filter(~_RELATION.is_in(moved)) if moved else triples
    labels = [table("labels", "id", "label"), *parts.weak_labels, name_literals(literals)]
    graph = build_graph(
        triples,
        name=name,
        types=table("types", "entity", "class"),
        subclass=table("subclass", "child", "parent"),
        labels=pl.concat(labels),
        literals=literals.select(LITERAL_SCHEMA.names()),
        type_relations=tuple(dict.fromkeys([*parts.type_relations, *meant["types"]])),
    )
    return _without_anonymous_classes(graph)


def _without_anonymous_classes(graph: Graph) -> Graph:
    """Drop blank nodes and OWL's own devices. Named classes keep their named ancestors."""
    is_named = ~graph.classes.series.str.contains(_NO_CLASS).to_numpy()
    if is_named.all():
        return graph
    new_codes = np.cumsum(is_named, dtype=graph.types.dtype) - 1

    def named(pairs: Ints) -> Ints:
        pairs = pairs[is_named[pairs[:, 1]]]
        return np.stack([pairs[:, 0], new_codes[pairs[:, 1]]]).T  # columns stay contiguous

    from_named = is_named[graph.subclass[:, 0]]
    children, parents = graph.subclass[from_named].T
    onward = pl.DataFrame(graph.subclass[~from_named], schema=["child", "parent"], orient="row")
    subclass = named(closed_types(new_codes[children], parents, onward))
    subclass = np.unique(subclass[subclass[:, 0] != subclass[:, 1]], axis=0)
    classes = graph.classes.take(np.flatnonzero(is_named))
    return replace(graph, classes=classes, types=named(graph.types), subclass=subclass)


def _special_relations(present: pl.Series, named: Relations, parts: GraphTables) -> Relations:
    """Find the relations that state types, hierarchy, labels or literals, the user's first."""
    meant: Relations = {kind: [] for kind in STANDARD_RELATIONS}
    if any(named.values()):
        labels = names.schema_names(present)
        for given in reversed(parts.labels):
            given = given.unique("id", keep="first")
            labels = present.replace_strict(given["id"], given["label"], default=labels)
        for kind, relations in named.items():
            found = (present[names.resolve(r, present, labels, "relation")] for r in relations)
            meant[kind] = list(dict.fromkeys(found))
    taken = {relation for relations in meant.values() for relation in relations}
    for kind, standard in STANDARD_RELATIONS.items():
        meant[kind] += [r for r in standard if r in present and r not in taken]
    return meant
