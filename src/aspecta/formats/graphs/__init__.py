"""Graphs from files, folders, frames and other libraries' objects."""

from collections.abc import Sequence, Sized
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from aspecta.base.errors import InputError, examples
from aspecta.base.names import listed
from aspecta.base.notes import log
from aspecta.data import datasets
from aspecta.data.graph import SPLITS, Graph
from aspecta.data.ids import bare_iris, check_count
from aspecta.formats.delimited import TableOptions
from aspecta.formats.files import existing, short_name
from aspecta.formats.graphs import folder, kgtk, rdf
from aspecta.formats.graphs.nodes import listed_values, matched, read_nodes, with_nodes
from aspecta.formats.graphs.parts import GraphTables, assemble, join_splits, tables_of
from aspecta.formats.graphs.registry import find_format, read_tables
from aspecta.formats.parquet import ParquetTable, open_parquet
from aspecta.formats.partitions import is_parquet
from aspecta.formats.roles import SIDE_TABLES
from aspecta.formats.tables import read_table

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

    sources = [_find_path(s) if isinstance(s, str | PathLike) else s for s in _several(source)]
    first = sources[0] if sources else None
    if isinstance(first, Graph):
        options.refuse("a Graph")
        changes = (nodes, type_prefix, *given.values())
        if len(sources) == 1 and all(c is None for c in changes) and not any(named.values()):
            return first
    name = (
        short_name(first)
        if isinstance(first, Path)
        else first.name
        if isinstance(first, Graph)
        else "graph"
    )
    home = first if isinstance(first, Path) and first.is_dir() else None
    if nodes is None and home and not find_format(home):
        nodes = folder.holding(home, folder.NODES)
    tables = [(_place(table, "nodes"), read_nodes(table)) for table in _several(nodes)]
    parts = with_nodes(_read_edges(sources or [source], options), tables)
    for kind, table in given.items():
        if (table := folder.find(home, [kind]) if table is None and home else table) is not None:
            found: Any = [_side_table(table, kind, parts), *getattr(parts, kind)]
            parts = replace(parts, **{kind: found})
    if type_prefix is not None:
        parts = replace(parts, types=[*parts.types, _prefix_types(parts, type_prefix)])

    graph = assemble(parts, name, named)
    if not len(graph.entities):
        raise InputError(
            f"{_place(first, 'The graph')} holds no triples. Check that it was saved in full."
        )
    log.info(f"Read {name} ({parts.form}): {_summary(graph, len(parts.triples))}.")
    if not len(graph.types):
        _suggest_prefix(graph.entities.series)
    return graph


def _several(given: Any) -> list[Any]:
    return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]


def _place(source: Any, otherwise: str) -> object:
    return source if isinstance(source, str | PathLike) else otherwise


def _read_edges(sources: list[Any], options: TableOptions) -> GraphTables:
    """Read all the triples. Of several files, each has the split that its name says."""
    tables: list[Any] = []
    for source in sources:
        is_folder = isinstance(source, Path) and source.is_dir() and not find_format(source)
        tables += folder.edge_tables(source) if is_folder else [source]
    # Parquet is opened early, since its footers tell whether the whole graph is too large.
    tables = [open_parquet(t) if isinstance(t, Path) and is_parquet(t) else t for t in tables]
    rows = sum(len(table) for table in tables if isinstance(table, ParquetTable))
    check_count(rows, "triples", _place(sources[0], "The graph"))
    read = [tables_of(t) if isinstance(t, Graph) else read_tables(t, options) for t in tables]
    return (
        read[0]
        if len(read) == 1
        else join_splits([*zip(map(folder.split_of, tables), read, strict=True)])
    )


def _side_table(source: Any, kind: str, parts: GraphTables) -> pl.DataFrame:
    """Read types, hierarchy or labels from their own table, or from a graph that states them."""
    path = existing(source) if isinstance(source, str | PathLike) else None
    if kgtk.claims(path) or rdf.claims(path):
        stated = tables_of(assemble(read_tables(path, TableOptions()), kind, {}))
        rows = getattr(stated, "weak_labels" if kind == "labels" else kind)[0]
    else:
        rows = read_table(source, SIDE_TABLES[kind])
    # With a row for each entity, several classes can only be listed in one cell.
    if kind == "types" and rows["entity"].n_unique() == len(rows):
        rows = listed_values(rows, "class")
    return rows if kind == "subclass" else matched(rows, parts, _place(source, kind))


def _prefix_types(parts: GraphTables, separator: str) -> pl.DataFrame:
    ids = bare_iris(
        pl.concat(parts.triples[end].unique().cast(pl.String) for end in ("head", "tail"))
    )
    classes = ids.str.extract(f"^(.+?){pl.escape_regex(separator)}")
    if not separator or classes.is_null().all():
        raise InputError(
            f"--type-prefix {separator!r} follows the start of no id, such as {examples(ids.sort())}. "
            "Give what follows the class in the ids, or leave the option out."
        )
    return pl.DataFrame({"entity": ids, "class": classes}).drop_nulls()


def _suggest_prefix(ids: pl.Series) -> None:
    sample = ids.gather_every(len(ids) // 10_000 + 1)
    for separator in ("::", ":", "/", "_"):
        classes = sample.str.extract(rf"^([A-Za-z][A-Za-z ]*){separator}[^/]").drop_nulls()
        if len(classes) > 0.9 * len(sample) and 1 < classes.n_unique() <= min(50, len(sample) / 3):
            log.warning(
                f"The graph has no types, but its ids start with {examples(classes.unique().sort())}. "
                f"To take these as classes, add --type-prefix {separator}"
            )
            return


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
