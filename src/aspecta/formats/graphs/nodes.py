"""Node tables: each entity's id, with its label, its classes and its attributes."""

import re
from dataclasses import replace
from typing import Any

import polars as pl

from aspecta.base.errors import InputError, examples
from aspecta.base.notes import log
from aspecta.data.alignment import aligned_table
from aspecta.formats.graphs.literals import parse_literals
from aspecta.formats.graphs.parts import GraphTables
from aspecta.formats.roles import find_named, id_space, untyped, words
from aspecta.formats.tables import read_whole

_ROLES = pl.Schema(dict.fromkeys(["entity", ":class", ":label", ":scope"], pl.String))
_NO_ATTRIBUTE = r"(?i)(?:dim|emb\w*|[vxf])?[_ ]?\d+|index|.*:ignore|.*:(?:float|double)\[\]"
_IS_VECTOR = pl.col("text").str.contains(r"^(?:-?\d*\.\d[-+\deE]*[\s,;|]+){2}|^\[[-+\d.eE\s,]*\]$")
_IS_UNREAD = pl.col("text").str.contains(r"^-?\d[\d.]*,[\d,.]*\d$|^\d+[/.-]\w+[/.-]\d\d(?:\d\d)?$")
_ITEM = r"""'[^']*'|"[^"]*"|[^\[\],\s][^\[\],]*"""
_SCOPE, _LABEL = pl.coalesce(":scope", ":class"), pl.col(":label")
_SCOPED = pl.concat_str(_SCOPE, "entity", separator=":", ignore_nulls=True).alias("entity")


def read_nodes(source: Any) -> pl.DataFrame:
    """Read a node table as the columns of `_ROLES`, followed by its attributes as `@name`."""
    block = read_whole(source, lambda row: len(row) > 1 and find_named(row, "entity") is not None)
    table, header = block.cells, block.cells.columns
    key = find_named(header, "entity")
    if header[:1] == ["index"] and (key is None or header[key] == "name"):
        key = 0  # a frame's index
    if key is None:
        raise InputError(
            f"{block.where} 1: none of {examples(header, 8)} names the entities' ids. "
            "Start the node table with a header that calls their column id."
        )
    block.refuse(table[:, key].is_null(), "the id is empty. Complete or delete the row.")
    # A column called `label` holds classes, as in Neo4j, if it mostly repeats.
    both = next((i for i, name in enumerate(header) if words(name) == ["label"]), None)
    repeats = both is not None and table[:, both].n_unique() * 2 <= len(table)
    kind = find_named(header, "class", [key, None if repeats else both])
    label = find_named(header, "label", [key, kind])
    found = {"entity": key, ":class": kind, ":label": label}
    roles = {role: table[:, i] for role, i in found.items() if i is not None}
    used = ", ".join(f"{role.strip(':')} from {column.name!r}" for role, column in roles.items())
    log.info(f"{block.where.rpartition(',')[0]}: {len(table):,} nodes ({used}).")
    rest = [name for i, name in enumerate(header) if i not in found.values()]
    roles |= {f"@{name}": table[name] for name in rest if not re.fullmatch(_NO_ATTRIBUTE, name)}
    return _complete(pl.DataFrame(roles | {":scope": id_space(header[key])}))


def with_nodes(parts: GraphTables, tables: dict[str, pl.DataFrame]) -> GraphTables:
    """Add what the edges say about their ends, and these node tables, each under its name."""
    triples, ends = parts.triples, {}
    for end in ("head", "tail"):
        if about := {name.removeprefix(end): name for name in triples.columns if f"{end}:" in name}:
            ends[end] = triples.select(entity=end, **about)
    described = [_complete(table.unique(maintain_order=True)) for table in ends.values()]
    if len(ends) == 2 and _counts_within_types(pl.concat(described)):
        scoped = (_complete(table).select(_SCOPED.alias(end))[end] for end, table in ends.items())
        triples = triples.with_columns(scoped)
        described = [table.with_columns(_SCOPED) for table in described]
        tables = {name: table.with_columns(_SCOPED) for name, table in tables.items()}
    types, labels, literals = [*parts.types], [*parts.labels], [*parts.literals]
    aligned = [aligned_table(table, triples, types, name) for name, table in tables.items()]
    for nodes in [*aligned, *described]:
        types.append(listed_values(nodes["entity", ":class"].rename({":class": "class"}), "class"))
        labels.append(nodes.select(id="entity", label=_LABEL).drop_nulls())
        for name in nodes.columns[len(_ROLES) :]:
            cells = nodes.select("entity", text=name, relation=pl.lit(untyped(name[1:])))
            cells, marks = cells.filter(~_IS_VECTOR), "|;" if name.endswith("[]") else "|"
            literals.append(parse_literals(listed_values(cells, "text", marks)))
            if len(odd := literals[-1].filter(_IS_UNREAD, kind="text")):
                log.warning(
                    f"The attribute {name[1:]!r} has values such as {odd['text'][0]!r}, which stay "
                    "text. Write numbers as 1200.5 and dates as 2024-01-31."
                )
    triples = triples.select(pl.exclude("^.*:.*$"))
    return replace(parts, triples=triples, types=types, labels=labels, literals=literals)


def listed_values(table: pl.DataFrame, name: str, marks: str = "|;") -> pl.DataFrame:
    """Give a row to each value of a cell such as `A|B`, `["A", "B"]` or Neo4j's `:A:B`."""
    cell = pl.col(name).cast(pl.String)
    items = pl.when(cell.str.contains(r"^\[.*\]$")).then(cell.str.extract_all(_ITEM))
    neo4j = pl.when(cell.str.starts_with(":") & (name == "class")).then(cell.str.split(":"))
    table = table.with_columns(pl.coalesce(items, neo4j, cell.str.extract_all(f"[^{marks}]+")))
    item = cell.str.strip_chars().str.replace(r"""^"(.*)"$|^'(.*)'$""", "${1}${2}")
    return table.explode(name).with_columns(item).filter(cell != "")


def _complete(nodes: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([_ROLES.to_frame(), nodes.cast(pl.String)], how="diagonal")


def _counts_within_types(ends: pl.DataFrame) -> bool:
    """Tell whether one id stands for different entities in different types, and if so say it."""
    shared = ends.filter(_SCOPE.drop_nulls().n_unique().over("entity") > 1)
    is_number = _LABEL.is_null() & pl.col("entity").str.contains(r"^\d+$")
    has_names = _LABEL.drop_nulls().n_unique().over("entity") > 1
    if len(apart := shared.filter(pl.col(":scope").is_not_null() | is_number | has_names)):
        log.warning(
            f"The id {apart['entity'][0]!r} stands in several types, so each id is read with its "
            f"type, as in {apart.select(_SCOPED).item(0, 0)!r}. If an id is one entity whatever "
            "its type, give the types in a table of their own."
        )
    return len(apart) > 0
