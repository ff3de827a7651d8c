"""Descriptions of charts. A report draws them as SVG, and `aspecta.plots` with Matplotlib.

A description holds every number and word of its chart, so that neither drawing computes any.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from aspecta.results.display import short_names, shown

COLOURS = {
    "blue": "#1f6fb2",
    "orange": "#d9771e",
    "green": "#12876a",
    "purple": "#8a56b8",
    "red": "#b5382e",
    "muted": "#5d6878",
    "grey": "#b4bcc8",
    "ink": "#1c2430",
    "line": "#e0e4ea",
    "card": "#ffffff",
}
"""The colours on paper. A page takes those of the same names from its style sheet."""
NAME_WIDTH = 44
_PALETTE = list(COLOURS)[:6]


@dataclass(frozen=True)
class Scale:
    """One side of a chart. An end that is None follows the data."""

    title: Any = ""
    low: float | None = None
    high: float | None = None
    log: bool = False
    whole: bool = False
    """Whether only whole numbers get a tick."""
    labels: Sequence[str] | None = None
    """The names of the rows at heights 0, 1, 2 and so on, for an upright side."""


@dataclass(frozen=True)
class Series:
    """An entry of the legend. One with no name is not listed."""

    name: Any
    colour: str = "blue"
    open: bool = False
    """Whether its lines are dashed and its dots are hollow, as those of controls are."""

    @classmethod
    def numbered(cls, name: str, number: int) -> Series:
        """Return a series that looks unlike those with the numbers before it."""
        turn, place = divmod(number, len(_PALETTE))
        return cls(name, _PALETTE[place], open=turn % 2 == 1)


@dataclass(frozen=True)
class Mark:
    """Values to draw. A point at None is left out.

    `steps` is a histogram whose bins share the range between the two values of `x`. A `rule`
    crosses the chart at its one `x` or `y`.
    """

    shape: Literal["dots", "bars", "line", "steps", "rule"]
    x: Any = None
    y: Any = None
    series: Any = 0
    """A position in the legend; for dots and bars, also one for each point."""
    intervals: Any = None
    """Each dot's interval, which runs along its row if the chart has rows, and else upright."""
    texts: Any = None
    """What stands at the end of each bar, or shows on pointing at each dot."""


@dataclass(frozen=True)
class Chart:
    name: str
    """Names the chart's element and its file."""
    title: Any
    x: Scale
    y: Scale
    marks: Sequence[Mark]
    legend: Sequence[Series]
    note: str = ""
    kind: Literal["chart"] = "chart"


class Dots(NamedTuple):
    """One series of a `dot_chart`, with a value for each row."""

    series: Series
    values: Sequence[float | None]
    intervals: Sequence[Sequence[float] | None] | None = None


def dot_chart(
    name: str,
    title: str,
    rows: Sequence[str],
    scale: Scale,
    dots: Sequence[Dots],
    rules: Mapping[str, Sequence[float]] | None = None,
    note: str = "",
) -> Chart:
    """Describe rows of dots with their intervals, the first row on top, and named dashed rules."""
    dots = [each for each in dots if any(value is not None for value in each.values)]
    marks = []
    for lane, (_, values, intervals) in enumerate(dots):
        shift = 0.7 * ((len(dots) - 1) / 2 - lane) / len(dots)
        heights = [round(row + shift, 3) for row in range(len(rows))]
        upwards = list(values)[::-1]
        texts = list(map(shown, upwards))
        marks.append(Mark("dots", upwards, heights, lane, intervals and intervals[::-1], texts))
    legend = [each.series for each in dots]
    for text, places in (rules or {}).items():
        marks += [Mark("rule", [place], series=len(legend)) for place in places]
        legend.append(Series(text, "muted", open=True))
    return Chart(name, title, scale, _rows(rows), marks, legend, note)


def bar_chart(
    name: str, title: str, rows: Sequence[tuple[str, int]], unit: str, colour: str = "blue"
) -> Chart:
    """Describe a bar for each label and count, the first on top."""
    counts = [count for _, count in reversed(rows)]
    bars = Mark("bars", counts, list(range(len(rows))), texts=list(map(shown, counts)))
    scale = Scale(unit, 0, 1.2 * max([1, *counts]), whole=True)
    labels = _rows([label for label, _ in rows])
    return Chart(name, title, scale, labels, [bars], [Series("", colour)])


def _rows(labels: Sequence[str]) -> Scale:
    names = short_names(labels, NAME_WIDTH)[::-1]
    return Scale(low=-0.5, high=max(len(labels), 1) - 0.5, labels=names)
