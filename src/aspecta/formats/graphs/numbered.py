"""Folders that hold triples as numbers, with maps to names: PyKEEN's, LibKGE's and OpenKE's."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from aspecta.base.errors import InputError
from aspecta.formats.delimited import TableOptions
from aspecta.formats.files import find_file, read_lines
from aspecta.formats.graphs.parts import GraphTables, join_splits
from aspecta.formats.id_files import read_ids, without_count
from aspecta.formats.roles import TRIPLES


@dataclass(frozen=True)
class FileNames:
    tool: str
    splits: tuple[str, ...]
    entities: str
    relations: str


PYKEEN = FileNames("PyKEEN", ("numeric_triples.tsv",), "entity_to_id.tsv", "relation_to_id.tsv")
_TOOLS = (
    PYKEEN,
    FileNames(
        "LibKGE", ("train.del", "valid.del", "test.del"), "entity_ids.del", "relation_ids.del"
    ),
    FileNames(
        "OpenKE",
        ("train2id.txt", "valid2id.txt", "test2id.txt"),
        "entity2id.txt",
        "relation2id.txt",
    ),
)


def claims(source: Any) -> bool:
    return isinstance(source, Path) and _locate(source) is not None


def read(source: Path, options: TableOptions) -> GraphTables:
    folder, scheme = _locate(source) or (source, PYKEEN)
    entities, relations = (_names(folder, name) for name in (scheme.entities, scheme.relations))
    files = {split: find_file(folder, name) for split, name in enumerate(scheme.splits)}
    tables = {
        split: _numbers(path)
        for split, path in files.items()
        if path and source in (path, *path.parents)
    }
    order = _order(source, scheme, list(tables.values()), len(relations), options)
    splits = []
    for split, (path, table, _) in tables.items():
        columns = {}
        for role, position in zip(TRIPLES.names, order, strict=True):
            names, codes = relations if role == "relation" else entities, table.to_series(position)
            if len(bad := (codes >= len(names)).arg_true()):
                raise InputError(
                    f"{path}, line {table['line'][bad[0]]}: the {role} is number {codes[bad[0]]}, "
                    f"but its map has {len(names):,} names. Use the maps made with this file."
                )
            columns[role] = names.gather(codes)
        splits.append((split, GraphTables(scheme.tool, pl.DataFrame(columns))))
    return join_splits(splits)


def _locate(source: Path) -> tuple[Path, FileNames] | None:
    for scheme in _TOOLS:
        folders = [source, source / "training_triples"] if source.is_dir() else [source.parent]
        for folder in folders:
            train = find_file(folder, scheme.splits[0])
            if train and (source.is_dir() or source == train):
                return folder, scheme
    return None


def _names(folder: Path, name: str) -> pl.Series:
    path = find_file(folder, name)
    if path is None:
        raise InputError(f"{folder} has numbered triples but no {name}. Put that file there.")
    return read_ids(path)


def _numbers(path: Path) -> tuple[Path, pl.DataFrame, bool]:
    """Read the file's three columns and `line`, and say whether it opens with OpenKE's count."""
    rows = read_lines(path).with_columns(pl.col("text").str.strip_chars())
    rows = rows.filter(pl.col("text") != "")
    first = "".join(rows["text"][:1])
    if counted := first.isdecimal():
        rows = without_count(rows, path, "triples")
    elif first == "head\trelation\ttail":
        rows = rows[1:]
    bad = rows.filter(~pl.col("text").str.contains(r"^[0-9]{1,10}(?:[ \t]+[0-9]{1,10}){2}$"))
    if len(bad):
        raise InputError(f"{path}, line {bad['line'][0]}: expected three numbers. Correct the row.")
    cells = pl.col("text").str.extract_all("[0-9]+").cast(pl.List(pl.Int64))
    columns = (pl.col("text").list.get(i).alias(str(i)) for i in range(3))
    return path, rows.with_columns(cells).select(*columns, "line"), counted


def _order(
    source: Path,
    scheme: FileNames,
    tables: list[tuple[Path, pl.DataFrame, bool]],
    relations: int,
    options: TableOptions,
) -> list[int]:
    """Find the columns of head, relation and tail. Files named as OpenKE's vary in order."""
    if options.columns:
        if sorted(options.columns) != ["1", "2", "3"]:
            raise InputError(f"{source} has no column names. Give --columns as numbers: 1,3,2.")
        return [int(column) - 1 for column in options.columns]
    if scheme.tool != "OpenKE":
        return [0, 1, 2]
    middle, last = (all((t[c] < relations).all() for _, t, _ in tables) for c in "12")
    if middle != last:
        return [0, 1, 2] if middle else [0, 2, 1]
    if middle and not tables[0][2]:
        raise InputError(
            f"{source}: the relation could be in the second column or the third. "
            "Say which with --columns 1,2,3 or --columns 1,3,2."
        )
    return [0, 2, 1]
