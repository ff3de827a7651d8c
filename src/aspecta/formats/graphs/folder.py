"""A folder with `train`, `valid` and `test` files, or with one table of triples.

A folder of Parquet parts may stand for any of these files.
"""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from aspecta.base.errors import InputError, examples
from aspecta.data.graph import SPLITS, TRAIN
from aspecta.data.ids import check_count
from aspecta.formats.delimited import TableOptions
from aspecta.formats.files import plain_name, suffix
from aspecta.formats.graphs.parts import GraphTables, join_splits
from aspecta.formats.graphs.rdf import SYNTAXES
from aspecta.formats.graphs.registry import read_tables
from aspecta.formats.parquet import ParquetTable, open_parquet
from aspecta.formats.partitions import is_parquet, named_alike, part_entries
from aspecta.formats.roles import SIDE_TABLES
from aspecta.formats.tables import SPLIT_NAMES

_SUFFIXES = {"", ".tsv", ".csv", ".txt", ".parquet", *SYNTAXES}
_BOOKKEEPING = re.compile(r"\.|_[^.]*$")  # such as _SUCCESS and _metadata
_NAMED = {*SPLIT_NAMES, *SIDE_TABLES, "readme", "license", "licence", "notice"}


def read(folder: Path, options: TableOptions) -> GraphTables:
    files: list[tuple[int, Any]] = [
        (split, path)
        for split in range(len(SPLITS))
        if (path := find(folder, [name for name in SPLIT_NAMES if SPLIT_NAMES[name] == split]))
        and (split == TRAIN or _has_content(path))  # some tools always write all three
    ]
    if not files or files[0][0] != TRAIN:
        files.insert(0, (TRAIN, find(folder, ["triples", "graph"]) or _only_table(folder)))
    tables = [(s, _opened(path)) for s, path in files]
    check_count(sum(len(t) for _, t in tables if isinstance(t, ParquetTable)), "triples", folder)
    return join_splits([(split, read_tables(table, options)) for split, table in tables])


def find(folder: Path, stems: Collection[str]) -> Path | None:
    """Find the folder's table that has one of these names, and refuse if there are several."""
    found = [path for path in _tables(folder) if _stem(path) in stems]
    if len({plain_name(path) for path in found}) > 1:
        raise InputError(
            f"{folder} holds {examples(path.name for path in found)}, and only one can be meant. "
            "Move the others away."
        )
    return found[0] if found else None  # of a file and its packed copy, the plain one


def _opened(table: Path | ParquetTable) -> Path | ParquetTable:
    """Open Parquet early, since its footers tell whether the whole graph is too large."""
    return open_parquet(table) if isinstance(table, Path) and is_parquet(table) else table


def _has_content(path: Path) -> bool:
    return path.is_dir() or path.stat().st_size > 0


def _only_table(folder: Path) -> Path | ParquetTable:
    """Find the only table with no special name: a file, or Parquet parts that are named alike."""
    found = [p for p in _tables(folder) if _stem(p) not in _NAMED]
    found = [p for p in found if p.is_file()] or found
    parts = [p for p in part_entries(folder) if _stem(p) not in _NAMED]
    if named_alike(parts) and set(found) <= set(parts):
        return open_parquet(folder, only=set(parts))
    if len(found) != 1:
        holds = f"it holds {examples((p.name for p in found), 5)}" if found else "nor any table"
        raise InputError(
            f"{folder} has no file called train or triples; {holds}. Name the file of triples."
        )
    return found[0]


def _stem(path: Path) -> str:
    return plain_name(path).stem.lower()


def _tables(folder: Path) -> list[Path]:
    return sorted(
        path
        for path in folder.iterdir()
        if suffix(path) in _SUFFIXES and not _BOOKKEEPING.match(path.name)
        if path.is_file() or (path.is_dir() and is_parquet(path))
    )
