"""Triples in a table: delimited text, Parquet, or a Polars or pandas frame."""

from pathlib import Path
from typing import Any

from aspecta.formats.delimited import TableOptions
from aspecta.formats.frames import is_frame
from aspecta.formats.graphs.parts import GraphTables
from aspecta.formats.parquet import ParquetTable
from aspecta.formats.roles import TRIPLES
from aspecta.formats.tables import read_table


def claims(source: Any) -> bool:
    if isinstance(source, Path):
        return source.is_file()
    return isinstance(source, ParquetTable) or is_frame(source)


def read(source: Any, options: TableOptions) -> GraphTables:
    return GraphTables("a table", read_table(source, TRIPLES, options))
