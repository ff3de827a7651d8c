"""Graphs from files, folders, frames and other libraries' objects."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from aspecta.base.errors import InputError
from aspecta.base.names import listed
from aspecta.base.notes import log
from aspecta.data import datasets
from aspecta.data.alignment import aligned_table
from aspecta.data.graph import SPLITS, Graph
from aspecta.data.ids import check_count
from aspecta.data.prefixes import prefix_types, suggest_prefix
from aspecta.formats.delimited import TableOptions
from aspecta.formats.files import existing, is_file, short_name
from aspecta.formats.graphs import edges, folder, neo4j, networkx_graph, numbered, ogb, rdf
from aspecta.formats.graphs.nodes import listed_values, read_nodes, with_nodes
from aspecta.formats.graphs.parts import GraphTables, assemble, join_splits, tables_of
from aspecta.formats.parquet import ParquetTable, is_parquet, open_parquet
from aspecta.formats.roles import SIDE_TABLES
from aspecta.formats.tables import read_table

# Modules with `claims(source) -> bool` and `read(source) -> GraphTables`; those of tables also take
# the options. The first that claims a path or an object reads it, so the general ones come last.
GRAPH_FORMATS = (numbered, ogb, neo4j, networkx_graph, rdf, edges)
Names = str | Sequence[str] | None


def read_graph(
    source: Any,
    *,
    nodes: Any = None,
    types: Any = None,
    subclass: Any = None,
    labels: Any = None,
    type_prefix: str | None = None,
    type_relation: Names = None,
    subclass_relation: Names = None,
    label_relation: Names = None,
    literal_relation: Names = None,
    columns: str | Sequence[str | int] | None = None,
    header: bool | None = None,
    separator: str | None = None,
    quoted: bool | None = None,
    skip_rows: int = 0,
) -> Graph:
    """Read a knowledge graph.

    Args:
        source: A file, a folder, a known data set's name, a Polars or pandas frame, an rdflib or
            NetworkX graph, a Graph, or a list of these.
        nodes: A table (a path or a frame) of each entity's id, label, types and attributes, or a
            list of tables. Like the next three, it takes the place of a folder's own, and adds to
            what the triples state.
        types: A table of entity and class.
        subclass: A table of child and parent class.
        labels: A table of id and label.
        type_prefix: What follows the class at the start of an id: `::` for `Gene::123`.
        type_relation: Relations that state types, besides `rdf:type` and Wikidata's P31.
        subclass_relation: The same, besides `rdfs:subClassOf` and P279.
        label_relation: The same, ahead of `rdfs:label`, `skos:prefLabel` and `schema:name`.
            What has none of these is labelled by a literal such as its `name` or `title`.
        literal_relation: Relations whose tails are values, such as years, and not entities.
        columns: The names or numbers (from 1) of the columns with head, relation and tail. This
            and the rest concern tables of triples, and are found out when not given.
        header: Whether the first row names the columns.
        separator: The character between cells.
        quoted: Whether double quotes enclose cells, as in CSV, or are part of the names.
        skip_rows: How many lines at the top to leave out.
    """
    given = {"types": types, "subclass": subclass, "labels": labels}
    relations = map(listed, (type_relation, subclass_relation, label_relation, literal_relation))
    named = dict(zip([*given, "literals"], relations, strict=True))
    columns = columns.split(",") if isinstance(columns, str) else columns
    chosen = None if columns is None else [str(column).strip() for column in columns]
    if chosen is not None and not len(chosen) == len(set(chosen)) == 3:
        raise InputError("--columns takes three columns: head, relation and tail, such as 1,3,2.")
    options = TableOptions(separator, quoted, header, skip_rows, chosen)

    first, *more = [_find_path(s) if isinstance(s, str | PathLike) else s for s in _several(source)]
    name = short_name(first) if isinstance(first, Path) else "graph"
    if isinstance(first, Graph):
        options.refuse("a Graph")
        name, changes = first.name, [nodes, type_prefix, *given.values()]
        if all(change is None for change in changes) and not more and not any(named.values()):
            return first
    parts = _read_edges([first, *more], options)
    if isinstance(first, Path) and first.is_dir():
        given = {k: folder.find(first, [k]) if t is None else t for k, t in given.items()}
        if nodes is None and not _format(first):
            nodes = folder.holding(first, folder.NODES)
    tables = {_place(t, f"nodes {n}"): t for n, t in enumerate(_several(nodes), 1) if t is not None}
    parts = with_nodes(parts, {place: read_nodes(table) for place, table in tables.items()})
    for kind, table in given.items():
        if table is not None:
            found: Any = [_side_table(table, kind, parts), *getattr(parts, kind)]
            parts = replace(parts, **{kind: found})
    if type_prefix is not None:
        parts = replace(parts, types=[*parts.types, prefix_types(parts.triples, type_prefix)])

    graph = assemble(parts, name, named)
    if not len(graph.entities):
        raise InputError(f"{_place(first, name)} holds no triples. Check that it is whole.")
    log.info(f"Read {name} ({parts.form}): {_summary(graph, len(parts.triples))}.")
    if not len(graph.types):
        suggest_prefix(graph.entities.series)
    return graph


def _several(given: Any) -> list[Any]:
    return [*given] or [None] if isinstance(given, list | tuple) else [given]


def _place(source: Any, otherwise: str) -> str:
    return str(source) if isinstance(source, str | PathLike) else otherwise


def _format(source: Any) -> Any:
    return next((module for module in GRAPH_FORMATS if module.claims(source)), None)


def _read_edges(sources: list[Any], options: TableOptions) -> GraphTables:
    """Read all the triples. Of several files, each has the split that its name says."""
    tables: list[Any] = []
    for source in sources:
        is_folder = isinstance(source, Path) and not is_file(source) and not _format(source)
        tables += folder.edge_tables(source) if is_folder else [source]
    # Parquet is opened early, since its footers tell whether the whole graph is too large.
    tables = [open_parquet(t) if isinstance(t, Path) and is_parquet(t) else t for t in tables]
    rows = sum(len(table) for table in tables if isinstance(table, ParquetTable))
    check_count(rows, "triples", _place(sources[0], "The graph"))
    splits = [(folder.split_of(table), _read(table, options)) for table in tables]
    return join_splits(splits) if len(splits) > 1 else splits[0][1]


def _read(source: Any, options: TableOptions) -> GraphTables:
    if isinstance(source, Graph):
        return tables_of(source)
    if (module := _format(source)) is None:
        raise InputError(
            f"A {type(source).__name__} cannot be read as a graph. Give a path, a Polars or pandas "
            "frame, or an rdflib or NetworkX graph."
        )
    if module in (numbered, edges):
        return module.read(source, options)
    options.refuse("a graph that is no table of triples")
    return module.read(source)


def _side_table(source: Any, kind: str, parts: GraphTables) -> pl.DataFrame:
    """Read types, hierarchy or labels from their own table, or from a graph that states them."""
    path = existing(source) if isinstance(source, str | PathLike) else source
    if edges.is_kgtk(path) or rdf.claims(path):
        stated = tables_of(assemble(_read(path, TableOptions()), kind, {}))
        rows = getattr(stated, "weak_labels" if kind == "labels" else kind)[0]
    else:
        rows = read_table(path, SIDE_TABLES[kind])
    if kind == "subclass":
        return rows
    # With a row for each entity, several classes can only be listed in one cell.
    if kind == "types" and rows["entity"].n_unique() == len(rows):
        rows = listed_values(rows, "class")
    return aligned_table(rows, parts.triples, parts.types, _place(source, kind))


def _find_path(source: str | PathLike[str]) -> Path:
    if isinstance(source, str) and not Path(source).exists():
        if source.lower() in datasets.DATASETS:
            return Path(datasets.fetch(source.lower()))
        if source and Path(source).name == source and not Path(source).suffix:
            raise InputError(
                f"{source}: there is no such file, folder or data set. "
                f"The known data sets are {', '.join(datasets.DATASETS)}."
            )
    return existing(source)


def _summary(graph: Graph, rows: int) -> str:
    sizes = (f"{np.count_nonzero(graph.split == i):,} {split}" for i, split in enumerate(SPLITS))
    triples = f"{len(graph.triples):,} triples" + f" ({', '.join(sizes)})" * graph.has_split
    triples += f" from {rows:,} rows" * (rows != len(graph.triples))
    kinds = ("entities", "relations", "classes", "labels", "literals")
    return ", ".join([triples, *(f"{n:,} {k}" for k in kinds if (n := len(getattr(graph, k))))])
