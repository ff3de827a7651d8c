"""Folders that hold triples as numbers, with maps to names: PyKEEN's, LibKGE's and OpenKE's."""

from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from aspecta.base.errors import InputError
from aspecta.data.graph import SPLITS
from aspecta.formats.delimited import Block, TableOptions
from aspecta.formats.files import find_file, first_bytes, read_lines
from aspecta.formats.graphs.parts import GraphTables, join_splits
from aspecta.formats.id_files import read_ids, without_count
from aspecta.formats.roles import TRIPLES


class FileNames(NamedTuple):
    tool: str
    splits: list[str]
    entities: str
    relations: str


PYKEEN = FileNames("PyKEEN", ["numeric_triples.tsv"], "entity_to_id.tsv", "relation_to_id.tsv")
_TOOLS = (
    PYKEEN,
    FileNames("LibKGE", [f"{s}.del" for s in SPLITS], "entity_ids.del", "relation_ids.del"),
    FileNames("OpenKE", [f"{s}2id.txt" for s in SPLITS], "entity2id.txt", "relation2id.txt"),
)


def claims(source: Any) -> bool:
    return isinstance(source, Path) and _locate(source) is not None


def read(source: Path, options: TableOptions) -> GraphTables:
    folder, scheme = _locate(source) or (source, PYKEEN)
    entities, relations = (_names(folder, name) for name in (scheme.entities, scheme.relations))
    files = {split: find_file(folder, name) for split, name in enumerate(scheme.splits)}
    options.refuse(f"the numbered triples of {scheme.tool}", "columns")
    paths = {i: path for i, path in files.items() if path and source in (path, *path.parents)}
    tables = {split: read_numbers(path, 3) for split, path in paths.items()}
    order = _order(paths[0], scheme, list(tables.values()), len(relations), options)
    splits = []
    for split, block in tables.items():
        columns = zip(TRIPLES.names, order, (entities, relations, entities), strict=True)
        triples = {role: named(block, position, names, role) for role, position, names in columns}
        splits.append((split, GraphTables(scheme.tool, pl.DataFrame(triples))))
    return join_splits(splits)


def named(numbers: Block, position: int, names: pl.Series, role: str) -> pl.Series:
    """Replace a column of numbers by their names."""
    codes = numbers.cells.to_series(position)
    problem = f"the {role} is not among its map's {len(names):,} names."
    numbers.refuse(codes >= len(names), f"{problem} Use the maps made with this file.")
    return names.gather(codes)


def _locate(source: Path) -> tuple[Path, FileNames] | None:
    for scheme in _TOOLS:
        folders = [source, source / "training_triples"] if source.is_dir() else [source.parent]
        for folder in folders:
            train = find_file(folder, scheme.splits[0])
            if train and (source.is_dir() or source == train):
                return folder, scheme
    return None


def _names(folder: Path, name: str) -> pl.Series:
    if (path := find_file(folder, name)) is None:
        raise InputError(f"{folder} has numbered triples but no {name}. Put that file there.")
    return read_ids(path)


def read_numbers(path: Path, width: int) -> Block:
    """Read rows of whole numbers, below PyKEEN's header or OpenKE's count if there is one."""
    rows = read_lines(path).with_columns(pl.col("text").str.strip_chars())
    rows = rows.filter(~pl.col("text").is_in(["", "head\trelation\ttail"]))
    if width > 1 and "".join(rows["text"][:1]).isdecimal():
        rows = without_count(rows, path, "triples")
    cells = rows["text"].str.extract_groups("^" + "[ \t,]+".join(["([0-9]{1,10})"] * width) + "$")
    block = Block(cells.struct.unnest().cast(pl.Int64), f"{path}, line", rows["line"])
    block.refuse(block.cells["1"].is_null(), f"expected {width} numbers. Correct the row.")
    return block


def _order(
    source: Path, scheme: FileNames, tables: list[Block], relations: int, options: TableOptions
) -> list[int]:
    """Find the columns of head, relation and tail. Files named as OpenKE's vary in order."""
    if options.columns:
        if sorted(options.columns) != ["1", "2", "3"]:
            raise InputError(f"{source} has no column names. Give --columns as numbers: 1,3,2.")
        return [int(column) - 1 for column in options.columns]
    if scheme.tool != "OpenKE":
        return [0, 1, 2]
    middle, last = (all((t.cells[c] < relations).all() for t in tables) for c in "23")
    if middle != last:
        return [0, 1, 2] if middle else [0, 2, 1]
    if middle and not first_bytes(source).partition(b"\n")[0].strip().isdigit():
        raise InputError(
            f"{source}: the relation could be in the second column or the third. "
            "Say which with --columns 1,2,3 or --columns 1,3,2."
        )
    return [0, 2, 1]
