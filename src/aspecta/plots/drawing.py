"""Draws the descriptions of charts with Matplotlib."""

from collections.abc import Sequence
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from aspecta.results.charts import COLOURS, Chart, Mark, Scale, Series
from aspecta.results.display import shown

_WIDTH, _ROW_WIDTH, _HEIGHT = 5.5, 7.5, 4.2  # inches
_LINE = 60  # characters
STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # a label such as "$5 bill" is text
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": COLOURS["line"],
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",
}


@rc_context(STYLE)
def draw(charts: Sequence[Chart]) -> Figure:
    """Draw charts in one figure, two in a row."""
    columns, rows = 1 + (len(charts) > 1), max(1, -(-len(charts) // 2))
    width, height = np.max([(_WIDTH, 1), *map(_size, charts)], axis=0)
    figure = Figure(figsize=(columns * width, rows * height), layout="constrained")
    most = max((len(chart.y.labels or ()) for chart in charts), default=0)
    entries: dict[str, Line2D] = {}
    for number, chart in enumerate(charts, start=1):
        plot = figure.add_subplot(rows, columns, number)
        _draw(chart, plot)
        entries |= _legend(chart)
        if chart.y.labels:  # so that rows are equally high in all the charts
            plot.set_ylim(bottom=len(chart.y.labels) - most - 0.5)
    if entries:
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns + 1)
    return figure


def _size(chart: Chart) -> tuple[float, float]:
    legend = 0.1 * len(chart.legend)
    if chart.y.labels is None:
        return _WIDTH, _HEIGHT + legend
    lanes = sum(mark.shape != "rule" for mark in chart.marks)
    return _ROW_WIDTH, 1.3 + legend + len(chart.y.labels) * max(0.22, 0.1 * lanes)


def _draw(chart: Chart, plot: Axes) -> None:
    for mark in chart.marks:
        _draw_mark(plot, mark, chart)
    plot.set_title(fill(shown(chart.title), _LINE), fontweight="bold", fontsize=10)
    plot.set_xscale("log" if chart.x.log else "linear")
    plot.set_yscale("log" if chart.y.log else "linear")
    plot.set_xlim(_scale(plot.xaxis, chart.x))
    plot.set_ylim(_scale(plot.yaxis, chart.y))
    if chart.y.labels and len(chart.marks) > 1:
        for row in range(1, len(chart.y.labels)):
            plot.axhline(row - 0.5, color=COLOURS["line"], lw=0.6)
    if chart.note:
        plot.set_xlabel(f"{plot.get_xlabel()}\n{fill(chart.note, _LINE + 10)}")


def _legend(chart: Chart) -> dict[str, Line2D]:
    entries = {}
    for number, series in enumerate(chart.legend):
        shapes = {mark.shape for mark in chart.marks if number in np.ravel(mark.series)}
        if series.name and shapes:
            look = _line(series) if shapes <= {"line", "rule"} else _dot(series)
            entries[fill(shown(series.name), _LINE * 2 // 3)] = Line2D([], [], **look)
    return entries


def _scale(axis: Axis, scale: Scale) -> tuple[float, float]:
    """Label one side, and return its ends. A stated end gives way to the data."""
    axis.set_label_text(fill(shown(scale.title), _LINE))
    if scale.labels is not None:
        axis.set_ticks(range(len(scale.labels)), list(map(shown, scale.labels)))
    else:
        axis.grid(True)
    if scale.log:  # the default writes powers as mathematics, which is switched off
        axis.set_major_formatter("{x:,g}")
        axis.set_minor_formatter("")
    if scale.whole:
        axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    (least, most), (low, high) = axis.get_data_interval(), axis.get_view_interval()
    return (
        scale.low if scale.low is not None and scale.low <= least else low,
        scale.high if scale.high is not None and scale.high >= most else high,
    )


def _draw_mark(plot: Axes, mark: Mark, chart: Chart) -> None:
    x, y = (np.array([] if side is None else side, dtype=float) for side in (mark.x, mark.y))
    if not isinstance(mark.series, int):
        for number in np.unique(mark.series):
            own, colour = np.equal(mark.series, number), COLOURS[chart.legend[number].colour]
            plot.scatter(x[own], y[own], s=14, lw=0, alpha=0.75, color=colour, clip_on=False)
        return
    series = chart.legend[mark.series]
    colour = COLOURS[series.colour]
    match mark.shape:
        case "dots":
            plot.plot(x, y, clip_on=False, zorder=3, **_dot(series))
            if mark.intervals:
                ends = np.array([each or (None, None) for each in mark.intervals], dtype=float).T
                lines, at = (plot.vlines, x) if chart.y.labels is None else (plot.hlines, y)
                lines(at, ends[0], ends[1], color=colour, linewidth=1)
        case "bars":
            plot.bar_label(plot.barh(y, x, 0.65, color=colour), mark.texts, padding=3)
        case "line":
            plot.plot(x, y, **_line(series))
        case "steps":
            edges = np.linspace(x[0], x[1], len(y) + 1)
            plot.stairs(y, edges, fill=True, facecolor=(colour, 0.3), edgecolor=colour, lw=0.8)
        case "rule":
            (plot.axvline if len(x) else plot.axhline)(*x, *y, **_line(series))


def _dot(series: Series) -> dict[str, Any]:
    colour = COLOURS[series.colour]
    inside = COLOURS["card"] if series.open else colour
    return {"color": colour, "markerfacecolor": inside, "marker": "o", "ms": 4, "linestyle": ""}


def _line(series: Series) -> dict[str, Any]:
    return {"color": COLOURS[series.colour], "linestyle": "--" if series.open else "-", "lw": 1.2}
