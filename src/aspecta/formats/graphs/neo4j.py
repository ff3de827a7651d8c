"""Neo4j's CSV exports: Graph Data Science's folder, and APOC's single file."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from aspecta.base.errors import InputError
from aspecta.formats.delimited import Block, Layout, TableOptions, open_text
from aspecta.formats.files import first_bytes
from aspecta.formats.graphs.parts import GraphTables, text_table
from aspecta.formats.graphs.properties import property_graph
from aspecta.formats.roles import TRIPLES
from aspecta.formats.tables import read_columns


def claims(source: Any) -> bool:
    if not isinstance(source, Path):
        return False
    if source.is_dir():
        return any(source.glob("nodes*_header.csv"))
    return re.match(rb'(?:\xef\xbb\xbf)?"?_id"?,"?_labels"?,', first_bytes(source, 32)) is not None


def read(source: Path, options: TableOptions) -> GraphTables:
    return _read_gds(source) if source.is_dir() else _read_apoc(source)


def gds_tables(folder: Path, kind: str, *needed: str) -> Iterator[tuple[str, pl.DataFrame]]:
    """Yield the tables of `nodes` or `relationships`, each with the labels or type in its name."""
    for header_file in sorted(folder.glob(f"{kind}*_header.csv")):
        stem = header_file.name.removesuffix("_header.csv")
        header = [re.sub(r"^:(\w+)\(.*\)$", r":\1", name) for name in _header(header_file, needed)]
        for path in sorted(folder.iterdir()):
            if re.fullmatch(re.escape(stem) + r"_\d+\.csv", path.name) and path.stat().st_size:
                table = _read_rows(path, 0, header, header).cells
                if table.select(needed).null_count().sum_horizontal().item():
                    raise InputError(f"{path}: a row has no {' or '.join(needed)}. Export again.")
                yield stem[len(kind) + 1 :], table


def _header(path: Path, needed: tuple[str, ...]) -> list[str]:
    header = open_text(path, separator=",").top[0]
    if not set(needed) <= {name.partition("(")[0] for name in header}:
        raise InputError(f"{path}, line 1: expected the columns {', '.join(needed)}. Export again.")
    return header


def _read_rows(path: Path, start: int, header: list[str], names: list[str]) -> Block:
    columns = {name: position for position, name in enumerate(names)}
    return open_text(path, separator=",").read(Layout(start, len(header), columns, header))


def _read_gds(folder: Path) -> GraphTables:
    labels, relations = _mapping(folder, "label"), _mapping(folder, "type")
    # Labels are joined by `_`, which a label may also hold; the schema tells which.
    schema = folder / "node-schema.csv"
    known = set(read_columns(schema, ["label"])["label"].drop_nulls()) if schema.exists() else set()
    label = "|".join([*(re.escape(k) + "(?=_|$)" for k in sorted(known)[::-1]), "[^_]+"])
    types = [text_table([], "entity", "class")]
    values = [text_table([], "entity", "relation", "text")]
    for name, nodes in gds_tables(folder, "nodes", ":ID"):
        for found in re.findall(label, name):
            types.append(nodes.select(entity=":ID", **{"class": pl.lit(labels.get(found, found))}))
        for column in nodes.columns:
            if column != ":ID" and not re.search(r":(?:float|double|long)\[\]$", column):
                text = pl.col(column).str.split(";") if column.endswith("[]") else pl.col(column)
                key = pl.lit(column.rpartition(":")[0] or column)
                table = nodes.select(entity=":ID", relation=key, text=text)
                values.append(table.explode("text") if column.endswith("[]") else table)
    triples = [
        links.select(head=":START_ID", relation=pl.lit(relations.get(name, name)), tail=":END_ID")
        for name, links in gds_tables(folder, "relationships", ":START_ID", ":END_ID")
    ]
    return property_graph(
        "Neo4j GDS",
        pl.concat([text_table([], *TRIPLES.names), *triples]),
        pl.concat(types),
        pl.concat(values),
    )


def _mapping(folder: Path, what: str) -> dict[str, str]:
    path = folder / f"{what}-mappings.csv"
    return (
        dict(read_columns(path, ["index", what]).drop_nulls().iter_rows()) if path.exists() else {}
    )


def _read_apoc(path: Path) -> GraphTables:
    header = _header(path, ("_id", "_labels", "_start", "_end", "_type"))
    names = header[: header.index("_type") + 1]  # the rest are properties of relationships
    block = _read_rows(path, 1, header, names)
    table, link = block.cells, pl.all_horizontal(pl.col("_start", "_type", "_end").is_not_null())
    is_neither = table.select(~link & pl.col("_id").is_null()).to_series()
    block.refuse(is_neither, "no whole node or relationship. Export again.")
    nodes = table.drop("_start", "_type", "_end").drop_nulls("_id")
    types = nodes.select(entity="_id", **{"class": pl.col("_labels").str.extract_all("[^:]+")})
    values = (
        nodes.drop("_labels")
        .unpivot(index="_id", variable_name="_key", value_name="_value")
        .select(entity="_id", relation="_key", text=pl.col("_value").cast(pl.String))
    )
    # A list is written as JSON: one of strings holds values, and one of numbers is a vector.
    is_list = pl.col("text").str.contains(r'^\[(?:"[^"\\]*",?)+\]$')
    items = pl.col("text").str.extract_all(r'"[^"]*"')
    listed = values.filter(is_list).with_columns(items).explode("text")
    values = values.filter(~is_list, ~pl.col("text").str.contains(r"^\[[-\d.,eE]*\]$"))
    return property_graph(
        "Neo4j APOC",
        table.filter(link).select(head="_start", relation="_type", tail="_end"),
        types.explode("class").drop_nulls(),
        pl.concat([values, listed.with_columns(pl.col("text").str.strip_chars('"'))]),
    )
