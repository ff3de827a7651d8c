"""KGTK's edge tables, in which `node2` may be a value such as `'awl'@en`, `^1815-12-10` or `+3`."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from aspecta.formats.delimited import TableOptions
from aspecta.formats.files import first_bytes
from aspecta.formats.graphs.parts import GraphTables, from_statements
from aspecta.formats.roles import TRIPLES
from aspecta.formats.tables import read_table

_VALUES = {
    "string": r"""^(?:'(.*)'@[\w-]+|"(.*)")$""",
    "date": r"^\^([^/]+)(?:/\d+)?$",
    "double": r"^([-+]?\.?\d[\d.eE+-]*)(?:\[.*\])?(?:Q\d+)?$",
}


def claims(source: Any) -> bool:
    start = first_bytes(source, 1000) if isinstance(source, Path) and source.is_file() else b""
    return re.search(rb"(?im)^(?=.*\bnode2\b)(?=.*\blabel\b).*\bnode1\b", start) is not None


def read(path: Path, options: TableOptions) -> GraphTables:
    own = {"header": True, "quoted": False if b"node1\t" in first_bytes(path, 1000) else None}
    table = read_table(
        path,
        TRIPLES,
        replace(options, **{k: v for k, v in own.items() if getattr(options, k) is None}),
    )
    rows, tail = table.select(TRIPLES.names).cast(pl.String), pl.col("tail")
    is_entity = tail.is_in(pl.col("head").implode())
    kinds = (pl.when(tail.str.contains(p)).then(pl.lit(f"xsd:{k}")) for k, p in _VALUES.items())
    datatype = pl.when(~is_entity).then(pl.coalesce(kinds))
    if rows["head"].str.contains(r"^\d+$").any() or rows.select(datatype.is_null().all()).item():
        return GraphTables("a table", table)
    value = tail.str.replace("|".join(_VALUES.values()), "${1}${2}${3}${4}")
    statements = rows.with_columns(
        pl.col("relation").replace("label", "rdfs:label"),
        tail=pl.when(datatype.is_null())
        .then(tail)
        .otherwise(value.str.replace_all(r"\\(.)", "$1")),
        datatype=datatype,
        language=tail.str.extract(r"'@([\w-]+)$"),
    )
    return from_statements("KGTK", [statements])
