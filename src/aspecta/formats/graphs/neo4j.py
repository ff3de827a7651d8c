"""Neo4j's own exports: Graph Data Science's folder, and APOC's one table of nodes and edges."""

import re
from pathlib import Path
from typing import Any

import polars as pl

from aspecta.formats.delimited import Layout, open_text
from aspecta.formats.files import first_bytes, is_file
from aspecta.formats.graphs.nodes import read_nodes, with_nodes
from aspecta.formats.graphs.parts import GraphTables
from aspecta.formats.roles import TRIPLES, require_chosen
from aspecta.formats.tables import read_columns, read_table, read_whole

GDS_HEADERS = "nodes*_header.csv"


def claims(source: Any) -> bool:
    if is_file(source):
        return bool(re.search(rb"(?m)^(?=.*\b_labels\b).*\b_start\b", first_bytes(source, 9999)))
    return isinstance(source, Path) and any(source.glob(GDS_HEADERS))


def read(source: Path) -> GraphTables:
    if source.is_dir():
        nodes, edges = gds_table(source, "nodes"), gds_table(source, "relationships")
    else:
        block, ends = read_whole(source, lambda row: "_start" in row), ["_start", "_type", "_end"]
        key, *found = require_chosen(block.cells.columns, ["_id", *ends], source)
        ids, edges = block.cells[:, key], block.cells[:, found]
        is_edge = edges.select(pl.all_horizontal(pl.all().is_not_null())).to_series()
        block.refuse(~is_edge & ids.is_null(), "no node or edge. Export it again.")
        nodes, edges = block.cells.filter(~is_edge).drop(edges.columns), edges.filter(is_edge)
    parts = GraphTables("Neo4j", read_table(edges, TRIPLES))
    return with_nodes(parts, {str(source): read_nodes(nodes)})


def gds_table(folder: Path, kind: str) -> pl.DataFrame:
    """Join the files of `nodes` or of `relationships`, whose names hold the labels or the type."""
    role, ids = (":LABEL", [":ID"]) if kind == "nodes" else (":TYPE", [":START_ID", ":END_ID"])
    mapping, schema = folder / f"{role[1:].lower()}-mappings.csv", folder / "node-schema.csv"
    names = dict(read_columns(mapping, ["index", role[1:]]).rows()) if mapping.exists() else {}
    # Labels are joined by `_`, which a label may also hold; the schema tells which.
    known = set(read_columns(schema, ["label"])["label"].drop_nulls()) if schema.exists() else set()
    label = "|".join([*(re.escape(k) + "(?=_|$)" for k in sorted(known)[::-1]), "[^_]+"])
    tables = [pl.DataFrame(schema=dict.fromkeys([*ids, role], pl.String))]
    for header_file in sorted(folder.glob(f"{kind}*_header.csv")):
        stem = header_file.name.removesuffix("_header.csv")
        found = re.findall(label if kind == "nodes" else ".+", stem[len(kind) + 1 :])
        own = pl.lit("|".join(names.get(name) or name for name in found)).alias(role)
        header = [name.partition("(")[0] for name in open_text(header_file, separator=",").top[0]]
        layout = Layout(0, len(header), {name: i for i, name in enumerate(header)}, header)
        for path in sorted(folder.iterdir()):
            if re.fullmatch(re.escape(stem) + r"_\d+\.csv", path.name) and path.stat().st_size:
                tables.append(open_text(path, separator=",").read(layout).cells.with_columns(own))
    return pl.concat(tables, how="diagonal")
