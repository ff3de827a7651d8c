"""Edge tables: delimited text, a workbook, JSON, Parquet, or a Polars or pandas frame."""

from pathlib import Path
from typing import Any

from aspecta.formats.delimited import TableOptions
from aspecta.formats.frames import is_frame
from aspecta.formats.graphs.parts import GraphTables
from aspecta.formats.parquet import ParquetTable
from aspecta.formats.roles import TRIPLES
from aspecta.formats.tables import read_table


def claims(source: Any) -> bool:
    is_file = isinstance(source, Path) and source.is_file()
    return is_file or isinstance(source, ParquetTable) or is_frame(source)


def read(source: Any, options: TableOptions) -> GraphTables:
    return GraphTables("a table", read_table(source, TRIPLES, options))
