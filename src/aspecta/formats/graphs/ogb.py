"""The Open Graph Benchmark's folders, whose `raw` holds the training edges as numbers."""

from pathlib import Path
from typing import Any

import polars as pl

from aspecta.formats.files import find_file
from aspecta.formats.graphs.numbered import named, read_numbers
from aspecta.formats.graphs.parts import GraphTables, text_table
from aspecta.formats.id_files import read_ids
from aspecta.formats.roles import TRIPLES


def claims(source: Any) -> bool:
    return isinstance(source, Path) and any(_raw(source).glob("num-node-*.csv*"))


def read(source: Path) -> GraphTables:
    raw, tables, classes = _raw(source), [], {}

    def names(path: Path, position: int, pattern: str) -> pl.Series:
        numbers = read_numbers(path, 1 + path.name.startswith("edge.csv"))
        for found in sorted(raw.resolve().parent.glob(f"mapping/{pattern}.csv*")):
            return named(numbers, position, read_ids(found), "entry")
        return numbers.cells.to_series(position).cast(pl.String)

    for path in sorted([*raw.glob("edge.csv*"), *raw.glob("relations/*___*___*/edge.csv*")]):
        if path.parent == raw:
            kinds = find_file(raw, "edge_reltype.csv")
            head, tail = (names(path, position, "nodeidx2*") for position in (0, 1))
            relation = names(kinds, 0, "reltype2*") if kinds else "linked to"
        else:
            first, relation, second = path.parent.name.split("___", 2)
            head, tail = names(path, 0, f"{first}_entidx2*"), names(path, 1, f"{second}_entidx2*")
            head, tail = f"{first}:" + head, f"{second}:" + tail
            classes = {"head:class": first, "tail:class": second}
        table = pl.DataFrame({"head": head, "relation": relation, "tail": tail, **classes})
        tables.append(table.cast(pl.Categorical))
    return GraphTables(
        "OGB's training edges", pl.concat(tables or [text_table([], *TRIPLES.names)])
    )


def _raw(source: Path) -> Path:
    return source / "raw" if (source / "raw").is_dir() else source
