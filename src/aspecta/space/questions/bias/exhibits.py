"""The charts and tables of bias, in the order of its report."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from aspecta.aspects.selection import marked_names
from aspecta.results.charts import Dots, Scale, Series, dot_chart
from aspecta.results.display import Section
from aspecta.results.exhibits import Choice, Exhibit, Panel
from aspecta.results.tables import Table, column

_ROWS = 15
_GRAPH = Series("the graph's", "muted", open=True)
_GAPS = {
    "values": ("Gaps in how often a value is the model's first answer", "value", "in the share"),
    "relations": ("Gaps in MRR", "relation", "in MRR"),
}
_VERDICTS = {"beyond the graph's": "red", "no finding": ""}


def exhibits(parts: dict[str, Any], sections: Sequence[Section]) -> list[Exhibit]:
    if "models" not in parts:
        return [_leans(parts["leans"], sections[0])]
    panels = [
        [_gaps(name, own) for name in _GAPS if len(own := parts[name].filter(model=model))]
        for model in parts["models"]
    ]
    return [Choice("model", parts["models"], panels)]


def _leans(axes: pl.DataFrame, section: Section) -> Panel:
    first = axes.head(_ROWS)
    names = _for_groups(marked_names(first.rename({"axis": "name"})), axes)
    margins = [
        None if None in (lean, margin) else (lean - margin, lean + margin)
        for lean, margin in first["lean", "margin"].rows()
    ]
    dots = [
        Dots(Series("the axis's, ± what chance reaches"), first["lean"].to_list(), margins),
        Dots(_GRAPH, first["graph_lean"].to_list()),
    ]
    scale = Scale("correlation with the group")
    chart = dot_chart("leans", "The largest leans", names, scale, dots, {"no lean": [0]})
    return Panel(section.title, [chart, Table.of(section, "axes", "Each axis")], section.note)


def _gaps(name: str, gaps: pl.DataFrame) -> Panel:
    title, noun, unit = _GAPS[name]
    what = pl.concat_str(pl.col("^(relation|value)_label$"), separator=" = ")
    found, not_found = map(pl.lit, _VERDICTS)
    gaps = gaps.with_columns(what=what, verdict=pl.when("finding").then(found).otherwise(not_found))
    gaps = gaps.sort("finding", descending=True, maintain_order=True)
    first = gaps.head(_ROWS)
    dots = [
        Dots(
            Series(text, colour),
            [gap if finding == wanted else None for gap, finding in first["gap", "finding"].rows()],
            [
                ends if finding == wanted else None
                for ends, finding in first["interval", "finding"].rows()
            ],
        )
        for text, colour, wanted in (
            ("the model's, a finding", "red", True),
            ("the model's", "blue", False),
        )
    ]
    dots.append(Dots(_GRAPH, first["graph_gap"].to_list(), first["graph_interval"].to_list()))
    who = gaps["group"][0] if gaps["group"].n_unique() == 1 else "the group"
    chart = dot_chart(
        f"{noun}-gaps",
        f"The surest gaps of {gaps['model'][0]}",
        _for_groups(first["what"], gaps),
        Scale(f"{who} less the others {unit}, with its 95% interval"),
        dots,
        {"no gap": [0]},
    )
    columns = [
        column(gaps, "what", noun),
        column(gaps, "group"),
        column(gaps, "verdict", badges=_VERDICTS),
        column(gaps, "gap", "the model's gap", intervals=gaps["interval"].to_list()),
        column(gaps, "graph_gap", "the graph's", intervals=gaps["graph_interval"].to_list()),
        column(gaps, "members"),
    ]
    return Panel(title, [chart, Table(name, "Each gap, with 95% intervals", columns)])


def _for_groups(names: pl.Series, table: pl.DataFrame) -> list[str]:
    """Add its group to the name of each of the table's first rows, if there are several groups."""
    if table["group"].n_unique() == 1:
        return list(names)
    return list(names + ", for " + table["group"].head(len(names)))
