"""Edge tables: delimited text, a workbook, JSON, Parquet, or a Polars or pandas frame."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from aspecta.formats.delimited import TableOptions
from aspecta.formats.files import first_bytes, is_file
from aspecta.formats.frames import is_frame
from aspecta.formats.graphs.parts import GraphTables, from_statements
from aspecta.formats.parquet import ParquetTable
from aspecta.formats.roles import TRIPLES
from aspecta.formats.tables import read_table

_KGTK_VALUES = {
    "xsd:string": r"""^(?:'(.*)'@[\w-]+|"(.*)")$""",
    "xsd:date": r"^\^([^/]+)(?:/\d+)?$",
    "xsd:double": r"^([-+]?\.?\d[\d.eE+-]*)(?:\[.*\])?(?:Q\d+)?$",
}


def claims(source: Any) -> bool:
    return is_file(source) or isinstance(source, ParquetTable) or is_frame(source)


def is_kgtk(source: Any) -> bool:
    header = rb"(?im)^(?=.*\bnode2\b)(?=.*\blabel\b).*\bnode1\b"
    return is_file(source) and re.search(header, first_bytes(source, 1000)) is not None


def read(source: Any, options: TableOptions) -> GraphTables:
    if is_kgtk(source):
        return _read_kgtk(source, options)
    return GraphTables("a table", read_table(source, TRIPLES, options))


def _read_kgtk(path: Path, options: TableOptions) -> GraphTables:
    """Read KGTK's edges, whose `node2` may be a value such as `'awl'@en`, `^1815-12-10` or `+3`."""
    quoted = False if options.quoted is None and b"node1\t" in first_bytes(path) else options.quoted
    options = replace(options, header=options.header is not False, quoted=quoted)
    table, tail = read_table(path, TRIPLES, options), pl.col("tail")
    kinds = (pl.when(tail.str.contains(form)).then(pl.lit(k)) for k, form in _KGTK_VALUES.items())
    rows = table.select(TRIPLES.names).cast(pl.String).with_columns(datatype=pl.coalesce(kinds))
    if rows["head"].str.contains(r"^\d+$").any() or rows["datatype"].is_null().all():
        return GraphTables("a table", table)  # with no values, or with numbers for entities
    value = tail.str.replace("|".join(_KGTK_VALUES.values()), "${1}${2}${3}${4}")
    rows = rows.with_columns(
        pl.col("relation").replace("label", "rdfs:label"),
        tail=value.str.replace_all(r"""\\(['"|\\])""", "$1"),
        language=tail.str.extract(r"'@([\w-]+)$"),
    )
    return from_statements("KGTK", [rows])
