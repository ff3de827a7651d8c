"""Tables of an audit's checks that need no classes, and of its aspects."""

import polars as pl

from aspecta.jobs.audit.tables import AuditTables
from aspecta.results.exhibits import Panel
from aspecta.results.tables import Column, Table, column


def checks(audit: AuditTables) -> Panel:
    near, health = audit.neighbours, audit.health
    note = "Not measured: too few entities share a neighbour."
    if len(near):
        note = (
            "The share of an entity's k most similar entities in the graph that are among its k "
            f"nearest vectors, for up to {max(near['queries']):,} entities among "
            f"{near['candidates'][0]:,}, with its 95% interval."
        )
    overlaps = [column(near, key, digits=3) for key in ("overlap", "chance")]
    figures = [
        column(health, "source"),
        column(health, "zero", "zero vectors"),
        column(health, "duplicates"),
        column(audit.sources, "rows"),
        column(health, "sampled", "rows measured"),
        column(health, "effective_dim", "effective dimensions", digits=1),
        column(health, "mean_cosine", digits=3),
        column(health, "top_dimension_share", "top dimension's share of variance", digits=3),
    ]
    tables = [
        Table(
            "neighbours",
            "Are near vectors similar entities?",
            [column(near, "source"), column(near, "k"), *overlaps],
            note,
        ),
        Table(
            "health",
            "Health",
            figures,
            "Effective dimensions count the directions in which the vectors really vary. A figure "
            "from a sample has its 95% interval.",
        ),
    ]
    return Panel("Checks that need no types", tables)


def aspects(audit: AuditTables) -> Panel:
    keys = ["class", "name"]
    rows = audit.aspects.sort("tested_unseen", descending=True, maintain_order=True)
    rows = rows.unique(keys, keep="first", maintain_order=True)
    columns: list[Column] = [column(rows, "name", "aspect"), column(rows, "label", "class")]
    for source in audit.sources["source"]:
        own = lined_up(audit.aspects.filter(source=source), rows[keys])
        whose = f", {source}" * (len(audit.sources) > 1)
        columns += [
            column(own, "kappa", f"κ{whose}"),
            column(own, "kappa_unseen", f"κ unseen{whose}"),
        ]
    return Panel(
        "Aspects: stored or inferred?",
        [Table("aspects", "Each aspect, with 95% intervals", columns)],
        "κ shows what the vectors store. κ unseen is scored on members whose facts of that "
        "relation were kept out of training, and shows what they can infer.",
    )


def lined_up(table: pl.DataFrame, keys: pl.DataFrame) -> pl.DataFrame:
    """Return the table's row for each row of `keys`, with nulls where it has none."""
    table = table.unique(keys.columns, keep="first")
    return keys.join(table, keys.columns, "left", maintain_order="left")
