"""Graphs from files, folders, frames and other libraries' objects."""

from collections.abc import Sequence, Sized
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
from aspecta.data.graph import SPLITS, Graph
from aspecta.formats.delimited import TableOptions
from aspecta.formats.files import existing, short_name
from aspecta.formats.graphs import folder
from aspecta.formats.graphs.parts import GraphTables, assemble, tables_of
from aspecta.formats.graphs.registry import find_format, read_tables
from aspecta.formats.roles import SIDE_TABLES
from aspecta.formats.tables import read_table

Names = str | Sequence[str] | None


def read_graph(
    source: Any,
    *,
    types: Any = None,
    subclass: Any = None,
    labels: Any = None,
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
            NetworkX graph, or a Graph.
        types: A table (a path or a frame) of entity and class. Like the next two, it takes the
            place of a folder's file of that name, and adds to what the triples state.
        subclass: A table of child and parent class.
        labels: A table of id and label.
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
    named = {
        "types": listed(type_relation),
        "subclass": listed(subclass_relation),
        "labels": listed(label_relation),
        "literals": listed(literal_relation),
    }
    if isinstance(columns, str):
        columns = [column.strip() for column in columns.split(",")]
    chosen = None if columns is None else [str(column) for column in columns]
    if chosen is not None and not len(chosen) == len(set(chosen)) == 3:
        raise InputError("--columns takes three columns: head, relation and tail, such as 1,3,2.")
    options = TableOptions(
        columns=chosen, header=header, separator=separator, quoted=quoted, skip_rows=skip_rows
    )

    if isinstance(source, str | PathLike):
        source = _find_path(source)
    name = short_name(source) if isinstance(source, Path) else "graph"
    is_folder = isinstance(source, Path) and source.is_dir()
    if isinstance(source, Graph):
        if all(table is None for table in given.values()) and not any(named.values()):
            return source
        name, parts = source.name, tables_of(source)
    elif is_folder and not find_format(source):
        parts = folder.read(source, options)
    else:
        parts = read_tables(source, options)
    for kind, table in given.items():
        if table is None and is_folder:
            table = folder.find(source, [kind])
        if table is not None:
            rows = read_table(table, SIDE_TABLES[kind])
            if kind != "subclass":
                _check_entity_first(rows, parts, table if isinstance(table, str | Path) else kind)
            tables: Any = [rows, *getattr(parts, kind)]
            parts = replace(parts, **{kind: tables})

    graph = assemble(parts, name, named)
    if not len(graph.entities):
        where = source if isinstance(source, Path) else "The graph"
        raise InputError(f"{where} holds no triples. Check that it was saved in full.")
    log.info(f"Read {name} ({parts.form}): {_summary(graph, len(parts.triples))}.")
    return graph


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


def _check_entity_first(table: pl.DataFrame, parts: GraphTables, where: object) -> None:
    """Refuse a table of types or labels whose entities are in its second column."""
    heads = parts.triples["head"]
    sample = heads.gather_every(len(heads) // 10_000 + 1).cast(pl.String).unique()
    first, second = (column.filter(column.is_in(sample.implode())).n_unique() for column in table)
    if not first and second * 2 > min(len(sample), len(table)):
        raise InputError(
            f"{where}: the graph's entities are in the second column, not the first. "
            f"Start the table with the header: {', '.join(table.columns[::-1])}."
        )


def _summary(graph: Graph, rows: int) -> str:
    triples = f"{len(graph.triples):,} triples"
    if graph.has_split:
        sizes = (
            f"{np.count_nonzero(graph.split == i):,} {split}" for i, split in enumerate(SPLITS)
        )
        triples += f" ({', '.join(sizes)})"
    if rows != len(graph.triples):
        triples += f" from {rows:,} rows"
    counts: dict[str, Sized] = {
        "entities": graph.entities,
        "relations": graph.relations,
        "classes": graph.classes,
        "labels": graph.labels,
        "literals": graph.literals,
    }
    return ", ".join([triples, *(f"{len(v):,} {what}" for what, v in counts.items() if len(v))])
