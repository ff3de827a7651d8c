"""The charts and tables of a discovery, in the order of its report."""

from typing import Any

import polars as pl

from aspecta.results.charts import Chart, Dots, Mark, Scale, Series, dot_chart
from aspecta.results.exhibits import Exhibit, Panel
from aspecta.results.tables import Table, column, intervals

_ROWS = 15
_ASPECT: dict[str, Any] = {
    "name": "aspect",
    "positives": "have it",
    "kappa_choosing": "κ choosing",
    "kappa": "κ held out",
    "feature_kappa": "its feature's κ",
}
# Each table's title, its note, its columns' titles, and the column by which it is sorted.
_TABLES: dict[str, tuple[str, str, dict[str, str], str | None]] = {
    "axes": (
        "Kept",
        "These are in aspects.toml. Each adds the most variance to those above it.",
        _ASPECT | {"explained": "variance so far"},
        None,
    ),
    "dropped": (
        "Dropped",
        "Each with the first test that it failed.",
        _ASPECT | {"reason": "why"},
        "have it",
    ),
    "paths": (
        "Paths tried",
        "Where a relation's own values are too rare, the search lifts it to coarser ones, such as "
        "from city to country.",
        {
            "path": "path",
            "members": "members with a value",
            "aspects": "candidates",
            "note": "note",
        },
        "candidates",
    ),
    "comparison": (
        "Beside PCA and random directions",
        "Error is the held-out variance left unexplained by as many numbers an entity as the "
        "autoencoder has active. Aspects are distinct ones that name a feature.",
        dict.fromkeys(["method", "features", "error", "dead", "share_named", "aspects"], "")
        | {"good": "with held-out κ ≥ 0.6"},
        None,
    ),
    "features": (
        "Features",
        "A feature with no match in the graph is unnamed, and never becomes an axis. Its strongest "
        "members may suggest what it is.",
        {"name": "", "feature": "", "members": "fires on", "kappa": "κ held out"}
        | {"top": "strongest members"},
        "κ held out",
    ),
    "proposals": (
        "What the model proposed (model-labelled)",
        "A dimension that matches no relation, path or type with frequent values is rejected.",
        {"dimension": "", "runs": "proposed in runs", "kind": "", "grounded_in": "in the graph"}
        | {"similarity": "", "aspects": "candidates"},
        "similarity",
    ),
}
_WORDS = {
    "axes": [pl.all().sort_by("rank")],
    "features": [
        pl.col("name").fill_null(
            pl.when(pl.col("members") > 0).then(pl.lit("unnamed")).otherwise(pl.lit("dead"))
        ),
        pl.col("top").list.join("; "),
    ],
    "proposals": [
        pl.col("runs").cast(pl.List(pl.String)).list.join(", "),
        pl.col("kind").fill_null("rejected"),
    ],
}


def exhibits(tables: dict[str, pl.DataFrame]) -> list[Exhibit]:
    panels: list[Exhibit] = []
    for name, (title, note, titles, sort) in _TABLES.items():
        if name in tables and len(frame := tables[name].with_columns(_WORDS.get(name, []))):
            columns = [
                column(frame, key, heading, **{"digits": 3} if key == "explained" else {})
                for key, heading in titles.items()
                if key in frame
            ]
            charts = [_kappas(frame), _variance(frame)] if name == "axes" else []
            panels.append(Panel(title, [*charts, Table(name, "", columns, sort=sort)], note))
    return panels


def _kappas(axes: pl.DataFrame) -> Chart:
    first = axes.head(_ROWS)
    dots = [
        Dots(Series("held out"), first["kappa"].to_list(), intervals(first, "kappa")),
        Dots(Series("choosing", "muted", open=True), first["kappa_choosing"].to_list()),
    ]
    title = "κ of the kept aspects" if len(axes) <= _ROWS else f"κ of the first {_ROWS} kept"
    scale = Scale("Cohen's κ, with its 95% interval", 0, 1)
    return dot_chart("kept", title, list(first["name"]), scale, dots)


def _variance(axes: pl.DataFrame) -> Chart:
    counts, shares = list(range(1, len(axes) + 1)), axes["explained"].to_list()
    return Chart(
        "variance",
        "How much of the vectors the aspects explain",
        Scale("aspects", 0, whole=True),
        Scale("share of the held-out variance", 0),
        [Mark("line", counts, shares), Mark("dots", counts, shares, texts=list(axes["name"]))],
        [Series("")],
    )
