"""Charts of what a graph holds: its classes, a class's relations, and their values."""

from typing import Any

from aspecta.results.charts import Chart, bar_chart
from aspecta.results.exhibits import Choice, Exhibit, Panel

type Row = dict[str, Any]
MOST_BARS = 15


def profile_panel(name: str, classes: list[Row], relations: list[Row]) -> Panel:
    parts: list[Exhibit] = [*overview(name, classes, relations)]
    if relations:
        labels = [row["label"] for row in relations]
        parts.append(Choice("relation", labels, list(map(values, relations)), featured=[0]))
    note = "What the graph holds, and so which aspects there are to learn."
    return Panel(f"Profile of {name}", parts, note)


def overview(name: str, classes: list[Row], relations: list[Row]) -> list[Chart]:
    return [
        *_bars("largest-classes", "The graph's largest classes", classes, "members", "grey"),
        *_bars("relations", f"Relations of {name}", relations, "members", "blue"),
    ]


def values(relation: Row) -> list[Chart]:
    """Describe a relation's commonest values, and their commonest types."""
    label, distinct = relation["label"], relation["distinct_values"]
    types = f"Types of the {distinct:,} values of {label}"
    return [
        *_bars("values", f"Values of {label}", relation["values"], "members", "green"),
        *_bars("value-types", types, relation["value_types"], "values", "purple"),
    ]


def _bars(name: str, title: str, rows: list[Row], unit: str, colour: str) -> list[Chart]:
    """Describe one chart, or none if there is nothing to count."""
    counts = [(row["label"], row["count" if "count" in row else "members"]) for row in rows]
    return [bar_chart(name, title, counts, unit, colour)] if rows else []
