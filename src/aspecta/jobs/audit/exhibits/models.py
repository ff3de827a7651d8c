"""Charts and tables that compare the models of an audit with each other."""

from typing import Any

import polars as pl

from aspecta.jobs.audit.comparison import LEAST_LEAD
from aspecta.jobs.audit.standings import DOING
from aspecta.jobs.audit.tables import TRENDS, AuditTables
from aspecta.results.charts import NAME_WIDTH, Chart, Dots, Mark, Scale, Series, dot_chart
from aspecta.results.display import short_names
from aspecta.results.exhibits import Choice, Each, Panel
from aspecta.results.tables import Column, Table, column, intervals

_AUC = "AUC, with its 95% interval"
_PAIR = pl.format("{} against {}", "first", "second")
_TREND_COLOURS = dict(zip(TRENDS, ("green", "blue", "red", "", "orange"), strict=True))


def comparisons(audit: AuditTables) -> Panel:
    sources = audit.sources["source"].to_list()
    dots = [
        Dots(Series.numbered(DOING[task], at), rows["auc"].to_list(), intervals(rows, "auc"))
        for at, (task, rows) in enumerate(_standings(audit).items())
    ]
    scale = Scale(f"mean {_AUC}", 0.5, 1)
    chart = dot_chart(
        "standings", "Each model at each task", sources, scale, dots, {"chance": [0.5]}
    )
    table = audit.comparisons.with_columns(pl.col("task").replace(DOING), pair=_PAIR)
    columns = [
        *(column(table, key) for key in ("pair", "task")),
        *_paired(table, "mean AUC of the first", "of the second"),
        column(table, "first_leads", "the first leads on"),
        column(table, "second_leads", "the second on"),
        column(table, "compared", "of"),
    ]
    return Panel(
        "Model against model",
        [chart, Table("comparisons", "Each pair", columns)],
        "AUC is the chance that a member with the class or fact outscores one without. These are "
        "tests of the vectors given; another seed of the same model may differ.",
    )


def differences(audit: AuditTables) -> Panel:
    groups = audit.differences.group_by("first", "second", "task", maintain_order=True)
    options, tables = [], []
    for (first, second, task), rows in groups:
        rows = rows.sort("q", maintain_order=True)
        columns = [
            column(rows, "name", "class or aspect"),
            column(rows, "group", "among"),
            *_paired(rows, f"AUC, {first}", f"AUC, {second}"),
            column(rows, "positives"),
        ]
        options.append(f"{first} against {second} at {DOING[task]}")
        tables.append([Table("differences", options[-1], columns)])
    return Panel(
        "By class and by aspect",
        [Choice("comparison", options, tables)],
        "The surest differences come first. Of all the leads with a q up to some value, about that "
        f"share at most is chance. A lead under {LEAST_LEAD} is a tie.",
    )


def series(audit: AuditTables) -> Panel:
    tasks = _standings(audit)
    means = [(rows["auc"].to_list(), intervals(rows, "auc")) for rows in tasks.values()]
    table = audit.series.sort("sd", descending=True, maintain_order=True)
    keys = ["task", "group", "name", "id"]
    each = audit.aucs.group_by(keys).agg("auc", ends=pl.concat_list("auc_low", "auc_high"))
    table = table.join(each, keys, nulls_equal=True, maintain_order="left")
    columns = [
        column(table, "name", "class or aspect"),
        column(table, "group", "among"),
        column(table, "task"),
        column(table, "trend", badges=_TREND_COLOURS),
        *(column(table, f"{key}_auc", key, digits=3) for key in ("first", "best", "last", "mean")),
        column(table, "sd", "SD", digits=3),
    ]
    names = [f"{name} ({task})" for name, task in table["name", "task"].rows()]
    own = Each(table["auc"].to_list()), Each(table["ends"].to_list())
    curve = _curves(audit, "curve", Each(names), [own], [""])
    return Panel(
        "Over the series",
        [
            _curves(audit, "mean-curves", "Mean AUC", means, [DOING[task] for task in tasks]),
            Choice("row", names, [[curve]], Table("series", "Each curve", columns), featured=[0]),
        ],
        "The trend is for checkpoints, and the standard deviation (SD) for seeds.",
    )


def _standings(audit: AuditTables) -> dict[str, pl.DataFrame]:
    return {task: rows for (task,), rows in audit.standings.group_by("task", maintain_order=True)}


def _paired(table: pl.DataFrame, first: str, second: str) -> list[Column]:
    return [
        Column("ahead", table["ahead"].fill_null("neither").to_list()),
        column(table, "first_auc", first, digits=3),
        column(table, "second_auc", second, digits=3),
        column(table, "difference", digits=3),
        column(table, "q", digits=3, least=0.001),
    ]


def _curves(
    audit: AuditTables, name: str, title: Any, curves: list[tuple[Any, Any]], names: list[str]
) -> Chart:
    """Describe a line through each curve's AUCs, which come with their intervals."""
    sources = short_names(audit.sources["source"], NAME_WIDTH)
    places = list(range(1, len(sources) + 1))
    marks = [
        Mark(shape, places, aucs, at, ends if shape == "dots" else None, sources)
        for at, (aucs, ends) in enumerate(curves)
        for shape in ("line", "dots")
    ]
    across = Scale(f"place in the series, from {sources[0]} to {sources[-1]}", whole=True)
    legend = [Series.numbered(text, at) for at, text in enumerate(names)]
    return Chart(name, title, across, Scale(_AUC, 0.5, 1), marks, legend)
