"""Triples in a table: delimited text, Parquet, or a Polars or pandas frame."""

from pathlib import Path
from typing import Any

from aspecta.formats.frames import comes_from
from aspecta.formats.graphs.parts import Parts
from aspecta.formats.headers import Layout
from aspecta.formats.parquet import Table
from aspecta.formats.roles import TRIPLES
from aspecta.formats.tables import read_table


def claims(source: Any) -> bool:
    if isinstance(source, Path):
        return source.is_file()
    return isinstance(source, Table) or comes_from(source, "polars") or comes_from(source, "pandas")


def read(source: Any, layout: Layout) -> Parts:
    return Parts("a table", read_table(source, TRIPLES, layout))
