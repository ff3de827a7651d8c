"""A folder with `train`, `valid` and `test` files, with edge and node tables, or with one table.

A folder of Parquet parts may stand for any of these files.
"""

import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from aspecta.base.errors import InputError, examples
from aspecta.data.graph import TRAIN
from aspecta.formats import parquet
from aspecta.formats.files import WORKBOOKS, first_bytes, plain_name, suffix
from aspecta.formats.graphs.rdf import SYNTAXES
from aspecta.formats.roles import SIDE_TABLES, words
from aspecta.formats.tables import SPLIT_NAMES

_SUFFIXES = {"", ".tsv", ".csv", ".txt", ".parquet", ".sif", ".kg", ".jsonl", ".graphml", ".gexf"}
_SUFFIXES |= {".json", *SYNTAXES, *WORKBOOKS}
_HIDDEN = re.compile(r"\.|~\$|_[^.]*$")  # such as _SUCCESS and _metadata
_NAMED = {*SPLIT_NAMES, *SIDE_TABLES, "readme", "license", "licence", "notice"}
# The words in a table's name, or the mark in its header, that tell what it holds.
EDGES = {"edges", "edgelist", "rels", "relationships"}, rb"[^\n]*:START_ID\b"
NODES = {"nodes", "nodelist", "vertices"}, rb"[^\n]*:ID\b"


def edge_tables(folder: Path) -> list[Path | parquet.ParquetTable]:
    """Find the triples: the splits, or else every table of edges, or else the only table."""
    trains = [_stem(p) for p in _tables(folder) if re.fullmatch(r"(.*[-_.])?train(ing)?", _stem(p))]
    prefixes = {stem.rpartition("train")[0] for stem in trains}  # as in `wikidata5m_train`
    prefix = min(prefixes) if len(prefixes) == 1 else ""
    names = ([prefix + n for n, split in SPLIT_NAMES.items() if split == s] for s in range(3))
    splits = [find(folder, stems) for stems in names]
    train = splits[TRAIN] or find(folder, ["triples", "graph"])
    found: list[Any] = [train] if train else holding(folder, EDGES) or [_only_table(folder)]
    # Some tools always write all three splits, even if empty.
    return [*found, *(p for p in splits[1:] if p and (p.is_dir() or p.stat().st_size))]


def split_of(table: object) -> int:
    """Tell a table's split from its name, such as `test.tsv` or `edges_valid.csv`."""
    path = table.path if isinstance(table, parquet.ParquetTable) else table
    named = words(_stem(path)) if isinstance(path, Path) else []
    return next((SPLIT_NAMES[word] for word in named[::-1] if word in SPLIT_NAMES), TRAIN)


def holding(folder: Path, kind: tuple[set[str], bytes]) -> list[Path]:
    """List the tables of EDGES or of NODES."""
    names, mark = kind
    csv = [path for path in _tables(folder) if suffix(path) == ".csv"]
    marked = [path for path in csv if re.match(mark, first_bytes(path))]
    return [path for path in _tables(folder) if path in marked or names & set(words(_stem(path)))]


def find(folder: Path, stems: Collection[str]) -> Path | None:
    """Find the folder's table that has one of these names, and refuse if there are several."""
    found = [path for path in _tables(folder) if _stem(path) in stems]
    if len({plain_name(path) for path in found}) > 1:
        raise InputError(
            f"{folder} holds {examples(path.name for path in found)}, and only one can be meant. "
            "Move the others away."
        )
    return found[0] if found else None  # of a file and its packed copy, the plain one


def _only_table(folder: Path) -> Path | parquet.ParquetTable:
    """Find the only table with no special name: a file, or Parquet parts that are named alike."""
    nodes = holding(folder, NODES)
    found = [p for p in _tables(folder) if _stem(p) not in _NAMED and p not in nodes]
    found = [p for p in found if p.is_file()] or found
    parts = [p for p in parquet.part_entries(folder) if _stem(p) not in _NAMED and p not in nodes]
    if parquet.named_alike(parts) and set(found) <= set(parts):
        return parquet.open_parquet(folder, only=set(parts))
    if len(found) != 1:
        holds = f"it holds {examples((p.name for p in found), 5)}" if found else "nor any other"
        raise InputError(
            f"{folder} has no file called train, triples or edges; {holds}. "
            "Name the file of triples, and any further ones with --edges."
        )
    return found[0]


def _stem(path: Path) -> str:
    return plain_name(path).stem.lower()


def _tables(folder: Path) -> list[Path]:
    named = (p for p in folder.iterdir() if suffix(p) in _SUFFIXES and not _HIDDEN.match(p.name))
    return sorted(p for p in named if p.is_file() or (p.is_dir() and parquet.is_parquet(p)))
