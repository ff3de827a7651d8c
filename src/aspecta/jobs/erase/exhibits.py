"""The charts and tables of an erasure, in the order of its report."""

import polars as pl

from aspecta.jobs.erase import attacks
from aspecta.jobs.erase.findings import Figures, tables, tested_values
from aspecta.results.charts import Dots, Scale, Series, dot_chart
from aspecta.results.exhibits import Choice, Exhibit, Panel
from aspecta.results.tables import Table, column

_MEMBERS = {
    "original": Series("before erasing", "muted", open=True),
    "told": Series("told", "blue"),
    "untold": Series("untold", "orange"),
    "new": Series("new", "purple"),
}
_VERDICTS = {
    attacks.ERASED: "green",
    attacks.UNSURE: "",
    attacks.REDUCED: "orange",
    attacks.NOT_ERASED: "red",
}


def exhibits(figures: Figures) -> list[Exhibit]:
    values, sections, panels = tested_values(figures), tables(figures, most=None), []
    if len(values):
        strongest, *sections = sections
        columns = [
            column(values, "name", "value"),
            *(column(values, f"auc_{kind}", kind, digits=3) for kind in _MEMBERS),
            column(values, "verdict", badges=_VERDICTS),
        ]
        tried, names = figures["attacks"], list(values["name"])
        choice = Choice(
            "value",
            names,
            [_attackers(name, tried.filter(name=name)) for name in names],
            Table("erased", strongest.title, columns, strongest.note),
        )
        panels.append(Panel("What attackers find", [choice]))
    costs = [Table.of(section) for section in sections]
    return [*panels, *[Panel("What it cost", costs)] * bool(costs)]


def _attackers(name: str, tried: pl.DataFrame) -> list[Exhibit]:
    rows = tried.select("attacker").unique(maintain_order=True)
    dots, columns = [], [column(rows, "attacker")]
    for kind, series in _MEMBERS.items():
        own = rows.join(tried.filter(members=kind), "attacker", "left", maintain_order="left")
        dots.append(Dots(series, own["auc"].to_list(), own["interval"].to_list()))
        columns.append(column(own, "auc", kind, intervals=own["interval"].to_list()))
    chart = dot_chart(
        "attackers",
        f"Each attacker on {name}",
        list(rows["attacker"]),
        Scale("AUC, with its 95% interval", 0.3, 1),
        dots,
        {"between these, a value counts as erased": [1 - attacks.LIMIT, attacks.LIMIT]},
    )
    return [chart, Table("attacks", "Each attack's AUC, with its 95% interval", columns)]
