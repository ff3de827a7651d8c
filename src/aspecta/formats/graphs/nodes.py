"""Node tables: each entity's id, with its label, its classes and its attributes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from aspecta.base.errors import InputError, examples
from aspecta.base.notes import log
from aspecta.data.ids import Ids, bare_iris
from aspecta.data.matching import match_ids
from aspecta.formats.graphs.literals import parse_literals
from aspecta.formats.graphs.parts import GraphTables
from aspecta.formats.roles import TRIPLES, find_named, id_space, untyped
from aspecta.formats.tables import read_whole

_ROLES = pl.Schema(dict.fromkeys(["entity", ":class", ":label", ":scope"], pl.String))
_NO_ATTRIBUTE = r"(?i)(?:dim|emb\w*|[vxf])?[_ ]?\d+|index|.*:ignore|.*:(?:float|double)\[\]"
_VECTOR = r"^[\[(]?(?:[-+\d.eE]+[\s,;|]+){2,}[-+\d.eE]+[\])]?$|^\[[-+\d.eE\s,]*\]$"
_ITEM = r"""'[^']*'|"[^"]*"|[^\[\],\s][^\[\],]*"""
_SCOPE, _ENTITY = pl.coalesce(":scope", ":class"), pl.col("entity")


def read_nodes(source: Any) -> pl.DataFrame:
    """Read a node table as the columns of `_ROLES`, followed by its attributes."""
    block = read_whole(
        source, lambda cells: len(cells) > 1 and find_named(cells, "entity") is not None
    )
    table, header = block.cells, block.cells.columns
    key = find_named(header, "entity")
    if header[:1] == ["index"] and key in (None, find_named(header, "label")):
        key = 0  # a frame's index
    if key is None:
        raise InputError(
            f"{block.where} 1: none of {examples(header, 8)} names the entities' ids. "
            "Start the node table with a header that calls their column id."
        )
    block.refuse(table[:, key].is_null(), "the id is empty. Complete or delete the row.")
    # Beside a `name`, a `label` that mostly repeats is a class, as in Neo4j.
    common = [i for i, c in enumerate(table) if c.drop_nulls().n_unique() * 2 <= c.count()]
    label = find_named(header, "label", [key, *common])
    label = find_named(header, "label", [key]) if label is None else label
    kind = find_named(header, "class", [key, label])
    if kind is not None and find_named([header[kind]], "label") == 0 and kind not in common:
        kind = None
    roles = {
        role: table[:, i]
        for role, i in zip(_ROLES, (key, kind, label), strict=False)
        if i is not None
    }
    rest = [n for i, n in enumerate(header) if i not in (key, kind, label)]
    attributes = {f"@{name}": name for name in rest if not re.fullmatch(_NO_ATTRIBUTE, name)}
    return _complete(
        table.select(**roles, **attributes, **{":scope": pl.lit(id_space(header[key]))})
    )


def with_nodes(
    parts: GraphTables, tables: Sequence[tuple[object, pl.DataFrame]] = ()
) -> GraphTables:
    """Add what the edges say about their ends, and these node tables, each with its name."""
    triples, ends = parts.triples, []
    for end in ("head", "tail"):
        if about := {name.removeprefix(end): name for name in triples.columns if f"{end}:" in name}:
            ends.append(_complete(triples.select(entity=end, **about).unique(maintain_order=True)))
    if len(ends) == 2 and _counts_within_types(pl.concat(ends)):
        for end in ("head", "tail"):
            scope = pl.coalesce(
                name for name in (f"{end}:scope", f"{end}:class") if name in triples
            )
            triples = triples.with_columns(_scoped(scope, pl.col(end)).alias(end))
        ends = [table.with_columns(entity=_scoped(_SCOPE, _ENTITY)) for table in ends]
        tables = [(n, table.with_columns(entity=_scoped(_SCOPE, _ENTITY))) for n, table in tables]
    parts = replace(parts, triples=triples.select(pl.exclude("^.*:.*$")))
    for nodes in [*(matched(table, parts, name) for name, table in tables), *ends]:
        values = [pl.DataFrame(schema=dict.fromkeys(["entity", "text", "relation"], pl.String))]
        for name in nodes.columns[len(_ROLES) :]:
            cells = nodes.select("entity", text=name, relation=pl.lit(untyped(name[1:])))
            is_vector = pl.col("text").str.contains(_VECTOR) & pl.col("text").str.contains(r"[.\[]")
            values.append(
                listed_values(cells.filter(~is_vector), "text", "|;" if "[]" in name else "|")
            )
        types = listed_values(nodes.select("entity", pl.col(":class").alias("class")), "class")
        parts = replace(
            parts,
            types=[*parts.types, types],
            labels=[*parts.labels, nodes.select(id="entity", label=":label").drop_nulls()],
            literals=[*parts.literals, parse_literals(pl.concat(values))],
        )
    return parts


def listed_values(table: pl.DataFrame, name: str, marks: str = "|;") -> pl.DataFrame:
    """Give a row to each value of a cell such as `A|B`, `["A", "B"]` or Neo4j's `:A:B`."""
    cell = pl.col(name).cast(pl.String)
    items = (
        pl.when(cell.str.contains(r"^\[.*\]$"))
        .then(cell.str.extract_all(_ITEM))
        .when(cell.str.starts_with(":") & (name == "class"))
        .then(cell.str.split(":"))
        .otherwise(cell.str.extract_all(f"[^{marks}]+"))
    )
    item = cell.str.strip_chars().str.replace(r"""^"(.*)"$|^'(.*)'$""", "${1}${2}")
    return table.with_columns(items).explode(name).with_columns(item).filter(cell != "")


def matched(table: pl.DataFrame, parts: GraphTables, where: object) -> pl.DataFrame:
    """Spell the ids in a table's first column as the graph does, and warn if few are the graph's."""
    ids, heads = bare_iris(table.to_series()), parts.triples["head"]
    sample = bare_iris(heads.gather_every(len(heads) // 10_000 + 1).cast(pl.String)).unique()
    if ids.filter(ids.is_in(sample.implode())).n_unique() * 2 >= len(sample):
        return table
    columns = [*parts.triples.select(TRIPLES.names), *(t["class"] for t in parts.types)]
    known = Ids(bare_iris(pl.concat(c.unique().cast(pl.String) for c in columns)).unique())
    own = Ids(ids.unique(maintain_order=True))
    found, respelled = match_ids(known, own)
    shared, second = int((found >= 0).sum()), table.to_series(1).cast(pl.String)
    if (
        not shared
        and table.width == 2
        and sample.is_in(second.implode()).sum() * 2 > min(len(sample), len(table))
    ):
        raise InputError(
            f"{where}: the graph's entities are in the second column, not the first. "
            f"Start the table with the header: {', '.join(table.columns[::-1])}."
        )
    if shared * 2 < min(len(own), len(known)) or not shared:
        log.warning(
            f"{where}: only {shared:,} of its {len(own):,} ids are in the graph's triples. "
            f"It has {examples(own.series.filter(found < 0))}; they have {examples(sample.sort())}."
        )
    if not len(respelled):
        return table
    old, new = own.take(respelled), known.take(found[respelled])
    log.warning(
        f"{where}: {len(old):,} ids are spelled otherwise than the graph's, and are matched one to one: {old[0]!r} is {new[0]!r}."
    )
    return table.with_columns(ids.cast(pl.String).replace(old.series, new.series))


def _complete(nodes: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([_ROLES.to_frame(), nodes.cast(pl.String)], how="diagonal")


def _scoped(scope: pl.Expr, ids: pl.Expr) -> pl.Expr:
    return pl.concat_str(
        scope.cast(pl.String), ids.cast(pl.String), separator=":", ignore_nulls=True
    )


def _counts_within_types(ends: pl.DataFrame) -> bool:
    """Tell whether one id stands for different entities in different types, and if so say it."""
    shared = ends.filter(_SCOPE.drop_nulls().n_unique().over("entity") > 1)
    is_number = pl.col(":label").is_null() & _ENTITY.str.contains(r"^\d+$")
    has_names = pl.col(":label").drop_nulls().n_unique().over("entity") > 1
    apart = shared.filter(pl.col(":scope").is_not_null() | is_number | has_names)
    if len(apart):
        log.warning(
            f"The id {apart['entity'][0]!r} stands in several types, so each id is read with its "
            f"type, as in {apart.select(_scoped(_SCOPE, _ENTITY)).item(0, 0)!r}. If an id is "
            "one entity whatever its type, give the types in a table of their own."
        )
    return len(apart) > 0
