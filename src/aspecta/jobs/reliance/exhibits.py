"""The charts and tables of what a model's predictions rely on, in the order of its report."""

import polars as pl

from aspecta.results.charts import Chart, Dots, Scale, Series, dot_chart
from aspecta.results.exhibits import Exhibit, Panel
from aspecta.results.tables import Column, Table, column

IS_FINDING = pl.col("relies") & ~pl.col("itself")
"""That a relation relies on its own values is no news."""
_ROWS, _FULL_COLOUR = 15, 0.2
_VERDICTS = {"relies": "orange", "its own values": "blue", "may be chance": ""}


def exhibits(cells: pl.DataFrame) -> list[Exhibit]:
    relies, own, chance = map(pl.lit, _VERDICTS)
    verdict = pl.when(IS_FINDING).then(relies).when("itself").then(own).otherwise(chance)
    cells, found = cells.with_columns(verdict=verdict), cells.filter(IS_FINDING)
    columns = [
        column(cells, "relation_label", "relation"),
        column(cells, "aspect_label", "without"),
        column(cells, "verdict", badges=_VERDICTS),
        column(cells, "axes"),
        column(cells, "facts"),
        column(cells, "mrr", "MRR"),
        column(cells, "change", digits=3, intervals=cells["interval"].to_list()),
        column(cells, "control", "shuffled", digits=3),
    ]
    pairs = Table("pairs", "Every pair, with its 95% interval", columns, sort="verdict")
    losses = [_losses(found.head(_ROWS))] if len(found) else []
    return [Panel("What each relation loses without each aspect", [*losses, _grid(cells), pairs])]


def _losses(found: pl.DataFrame) -> Chart:
    dots = [
        Dots(
            Series("without the aspect", "orange"),
            list(found["change"]),
            found["interval"].to_list(),
        ),
        Dots(Series("without shuffled labels", "muted", open=True), list(found["control"])),
    ]
    rows = [" without ".join(pair) for pair in found["relation_label", "aspect_label"].rows()]
    scale = Scale("change in MRR, with its 95% interval")
    return dot_chart("losses", "The largest losses", rows, scale, dots, {"no change": [0]})


def _grid(cells: pl.DataFrame) -> Table:
    # What has the most findings comes first, so that they gather in one corner.
    loss = (pl.col("change") * IS_FINDING).sum()
    aspects, relations = (
        cells.unique(key, keep="first", maintain_order=True).sort(
            cells.group_by(key, maintain_order=True).agg(loss)["change"], maintain_order=True
        )
        for key in ("aspect", "relation")
    )
    columns = [column(relations, "relation_label", "relation"), column(relations, "mrr", "MRR")]
    for aspect, label in aspects["aspect", "aspect_label"].rows():
        own = relations.select("relation").join(
            cells.filter(aspect=aspect), "relation", "left", maintain_order="left"
        )
        shades = [
            ("grey", 1.0)
            if itself
            else ("orange", min(1, 0.15 - change / _FULL_COLOUR))
            if relies
            else None
            for change, relies, itself in own["change", "relies", "itself"].rows()
        ]
        columns.append(Column(label, own["change"].to_list(), 2, shades=shades))
    note = (
        "A row is a predicted relation, and a column is an erased aspect. Orange cells show "
        "reliance, and grey ones a relation's own values. The others may be chance."
    )
    return Table("grid", "The change in MRR", columns, note)
