"""The Open Graph Benchmark's folders, whose `raw` holds the training edges as numbers."""

from pathlib import Path
from typing import Any

import polars as pl

from aspecta.formats.files import find_file
from aspecta.formats.graphs.numbered import named, read_numbers
from aspecta.formats.graphs.parts import GraphTables
from aspecta.formats.id_files import read_ids


def claims(source: Any) -> bool:
    return isinstance(source, Path) and bool(_edge_files(source))


def read(source: Path) -> GraphTables:
    tables, classes, source = [], {}, source.resolve()
    root = source.parent if source.name == "raw" else source

    def names(path: Path, position: int, pattern: str) -> pl.Series:
        numbers = read_numbers(path, 1 + path.name.startswith("edge.csv"))
        for found in sorted(root.glob(f"mapping/{pattern}.csv*")):
            return named(numbers, position, read_ids(found), "entry")
        return numbers.cells.to_series(position).cast(pl.String)

    for path in _edge_files(source):
        if path.parent.name == "raw":
            kinds = find_file(path.parent, "edge_reltype.csv")
            head, tail = (names(path, position, "nodeidx2*") for position in (0, 1))
            relation = names(kinds, 0, "reltype2*") if kinds else "linked to"
        else:
            first, relation, second = path.parent.name.split("___", 2)
            head, tail = names(path, 0, f"{first}_entidx2*"), names(path, 1, f"{second}_entidx2*")
            head, tail = f"{first}:" + head, f"{second}:" + tail
            classes = {"head:class": first, "tail:class": second}
        table = pl.DataFrame({"head": head, "relation": relation, "tail": tail, **classes})
        tables.append(table.cast(pl.Categorical))
    return GraphTables("OGB's training edges", pl.concat(tables))


def _edge_files(source: Path) -> list[Path]:
    raw = source if source.resolve().name == "raw" else source / "raw"
    files = [*raw.glob("edge.csv*"), *raw.glob("relations/*___*___*/edge.csv*")]
    return sorted(files) if any(raw.glob("num-node-*")) else []
