"""Charts and tables of how well a space's axes were learnt, beside their controls."""

from typing import Any

import polars as pl

from aspecta.aspects.kinds import YES_NO
from aspecta.aspects.selection import marked_names
from aspecta.results.charts import Chart, Dots, Mark, Scale, Series, dot_chart
from aspecta.results.display import counted
from aspecta.results.exhibits import Panel
from aspecta.results.tables import Table, column, intervals
from aspecta.space.charts import by_relation
from aspecta.space.controls import AS_WELL, AT_CHANCE, BETTER, WORSE
from aspecta.space.data import SpaceData
from aspecta.stats.verdicts import CHANCE, GRADES, UNMEASURED

_ROWS = 12
_GRADES = dict(zip(GRADES, ("green", "blue", "", "orange"), strict=True))
VERDICT_BADGES = _GRADES | {CHANCE: "red", UNMEASURED: ""}
_AGAINST_GRAPH = {BETTER: "green", AS_WELL: "blue", AT_CHANCE: "grey", WORSE: "red"}
_AXIS_COLUMNS: dict[str, dict[str, Any]] = {
    "name": {"title": "axis"},
    "verdict": {"badges": VERDICT_BADGES},
    "kappa": {"title": "κ"},
    "spearman": {"title": "Spearman"},
    "kappa_untrained": {"title": "κ untrained"},
    "kappa_unseen": {"title": "κ unseen"},
    "auc_unseen": {"title": "AUC unseen"},
    "auc_graph": {"title": "AUC graph"},
    "against_graph": {"title": "against the graph", "badges": _AGAINST_GRAPH},
    "positives": {"title": "have it"},
    "negatives": {"title": "do not", "extra": True},
    "reading": {"extra": True},
    "auc": {"title": "AUC", "extra": True},
    "tested_unseen": {"title": "members unseen", "extra": True},
    "unseen_facts": {"title": "hidden facts", "extra": True},
    "probe": {"extra": True},
}
_RELATION_COLUMNS = {
    "label": "relation",
    "axes": "axes",
    "at_chance": "at chance",
    "kappa": "κ",
    "kappa_untrained": "κ untrained",
    "unseen_axes": "axes tried unseen",
    "kappa_stored": "their κ",
    "kappa_unseen": "their κ unseen",
    "auc_unseen": "AUC unseen",
    "auc_graph": "AUC graph",
}


def axes_table(axes: pl.DataFrame) -> Table:
    columns = [column(axes, key, **how) for key, how in _AXIS_COLUMNS.items() if axes[key].count()]
    return Table(
        "axes",
        "Each axis, with 95% intervals",
        columns,
        sort="κ" if axes["kappa"].count() else None,
    )


def relations_table(axes: pl.DataFrame, name: str = "by-relation") -> Table:
    table = by_relation(axes)
    columns = [
        column(table, *named) for named in _RELATION_COLUMNS.items() if table[named[0]].count()
    ]
    note = (
        "Where κ unseen is far below κ, the vectors store facts that they could not have guessed."
    )
    return Table(name, "Medians over each relation's axes", columns, note, sort="κ")


def controls_panel(space: SpaceData) -> Panel:
    """Describe the commonest axes one by one, after all of them at once if there are more."""
    axes, parts = space.axes.filter(kind=YES_NO), []
    hidden = axes.drop_nulls(["auc_unseen", "auc_graph"])
    if len(axes) > _ROWS and axes["kappa_untrained"].count():
        parts.append(_all_stored(axes.drop_nulls(["kappa", "kappa_untrained"])))
    if len(axes) > _ROWS and len(hidden):
        parts.append(_all_inferred(hidden))
    parts.append(stored(space, _ROWS))
    if len(hidden):
        parts.append(_inferred(space, hidden))
    note = "Only what lies beyond a control was earned by training the vectors."
    return Panel("Stored and inferred", parts, note if axes["kappa_untrained"].count() else "")


def stored(space: SpaceData, most: int) -> Chart:
    """Describe κ beside its controls, for the axes that the most members have."""
    axes = space.axes.filter(kind=YES_NO)
    table = _commonest(axes.drop_nulls("kappa"), "positives", most, "kappa")
    series = {
        "kappa": Series("κ"),
        "kappa_untrained": Series("κ of untrained vectors", "muted", open=True),
        "kappa_unseen": Series("κ on unseen facts", "orange"),
    }
    which = f"The {len(table)} of {len(axes):,} axes that the most members have."
    return dot_chart(
        "stored",
        f"What is stored: {space.name}",
        list(marked_names(table)),
        Scale("Cohen's κ, with its 95% interval", 0, 1),
        _dots(table, series),
        note=which * (len(axes) > most),
    )


def _inferred(space: SpaceData, hidden: pl.DataFrame) -> Chart:
    table = _commonest(hidden, "unseen_facts", _ROWS, "auc_unseen")
    series = {
        "auc_unseen": Series("the vectors"),
        "auc_graph": Series("the bare graph", "muted", open=True),
    }
    which = f"The {len(table)} of {len(hidden):,} axes with the most hidden facts."
    return dot_chart(
        "inferred",
        f"What is inferred: {space.name}",
        list(table["name"]),
        Scale("AUC on hidden facts, with its 95% interval", 0.4, 1),
        _dots(table, series),
        {"chance": [0.5]},
        which * (len(hidden) > _ROWS),
    )


def _commonest(axes: pl.DataFrame, count: str, most: int, order: str) -> pl.DataFrame:
    kept = axes.sort(count, descending=True, maintain_order=True).head(most)
    return kept.sort(order, descending=True, maintain_order=True)


def _dots(axes: pl.DataFrame, series: dict[str, Series]) -> list[Dots]:
    return [Dots(each, axes[key].to_list(), intervals(axes, key)) for key, each in series.items()]


def _all_stored(axes: pl.DataFrame) -> Chart:
    groups = {False: Series("an axis"), True: Series(CHANCE, "red")}
    return Chart(
        "stored-all",
        f"Stored, beside untrained vectors: {counted(len(axes), 'axis', 'axes')}",
        Scale("κ of untrained vectors", 0, 1),
        Scale("κ of the vectors", 0, 1),
        _paired(axes, "kappa_untrained", "kappa", axes["at_chance"].cast(int).to_list(), 2, 0),
        [*groups.values(), Series("the two are equal", "muted", open=True)],
    )


def _all_inferred(axes: pl.DataFrame) -> Chart:
    # The verdicts that show a difference come last, and so are drawn on top.
    verdicts = [None, AT_CHANCE, AS_WELL, WORSE, BETTER]
    groups = [verdicts.index(verdict) for verdict in axes["against_graph"]]
    legend = [
        Series(
            f"{verdict or 'undecided'} ({groups.count(at):,})",
            _AGAINST_GRAPH[verdict] if verdict else "purple",
        )
        for at, verdict in enumerate(verdicts)
    ]
    return Chart(
        "inferred-all",
        f"Inferred, beside the bare graph: {counted(len(axes), 'axis', 'axes')}",
        Scale("the bare graph's AUC on hidden facts", 0.5, 1),
        Scale("the vectors' AUC on hidden facts", 0.5, 1),
        _paired(axes, "auc_graph", "auc_unseen", groups, len(legend), 0.5),
        [*legend, Series("the two are equal", "muted", open=True)],
    )


def _paired(
    axes: pl.DataFrame, control: str, figure: str, groups: list[int], diagonal: int, chance: float
) -> list[Mark]:
    """Return a dot for each axis, over the line on which a figure equals its control."""
    xs, ys = axes[control].round(4).to_list(), axes[figure].round(4).to_list()
    line = [min(chance, *xs, *ys), 1]
    return [
        Mark("line", line, line, diagonal),
        Mark("dots", xs, ys, groups, texts=list(axes["name"])),
    ]
