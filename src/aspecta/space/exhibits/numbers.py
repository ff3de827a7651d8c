"""The axes that are numbers: their figures, and their estimates against the stated values."""

import numpy as np

from aspecta.aspects.kinds import NUMBER
from aspecta.aspects.selection import marked_names
from aspecta.aspects.units import error_text
from aspecta.compute.arrays import strided
from aspecta.results.charts import Chart, Mark, Scale, Series
from aspecta.results.exhibits import Choice, Panel
from aspecta.results.tables import Column, Table, column
from aspecta.space.data import SpaceData
from aspecta.space.exhibits.quality import VERDICT_BADGES
from aspecta.space.numbers import Number

_FIGURES = {"spearman": "Spearman", "spearman_untrained": "untrained", "spearman_graph": "graph"}
_ERRORS = {"error": "median error", "error_baseline": "by guessing the median"}
_TAIL = 0.01
_SKEWED = 30  # the ratio of the high end to the low one from which a chart is logarithmic


def numbers_panel(space: SpaceData, points: int) -> Panel:
    axes = space.axes.filter(kind=NUMBER)
    columns = [
        column(axes, "name", "number"),
        column(axes, "verdict", badges=VERDICT_BADGES),
        *(column(axes, key, title) for key, title in _FIGURES.items() if axes[key].count()),
        *(
            Column(title, [error_text(*own) for own in axes[key, "unit"].rows()])
            for key, title in _ERRORS.items()
        ),
        column(axes, "reading", extra=True),
    ]
    table = Table("numbers", "Each number, with 95% intervals", columns)
    charts = [[_estimates(Number(space, at), points)] for at in space.scales]
    return Panel(
        "Numbers",
        [Choice("number", list(axes["name"]), charts, table)],
        "Spearman's correlation is 1 if the vectors put the members in the graph's order, and 0 "
        "for chance. Among the axes below, a number is shown by its upper half.",
    )


def _estimates(number: Number, most: int) -> Chart:
    """Describe each member's left-out estimate against its value, without the far outliers."""
    space, stated = number.space, number.stated
    low, high = np.nanquantile(stated, [_TAIL, 1 - _TAIL], method="nearest")
    near = np.flatnonzero((stated >= 2 * low - high) & (stated <= 2 * high - low))
    rows = strided(near, most)
    xs, ys = stated[rows], space.scales[number.column].estimate(number.scores[rows])
    line = [float(xs.min()), float(xs.max())]
    log = bool(xs.min() > 0 and ys.min() > 0 and high > _SKEWED * low)
    names = space.member_labels.gather(rows).to_list()
    known = int(np.count_nonzero(~np.isnan(stated)))
    note = f"{len(rows):,} of the {known:,} members that have a value." * (len(rows) < known)
    if outliers := known - len(near):
        note += f" Far outliers are left out: {outliers:,}."
    return Chart(
        "estimates",
        marked_names(space.axes)[number.column],
        Scale("stated in the graph", log=log),
        Scale("estimate, from a fit without the member", log=log),
        [Mark("line", line, line, 1), Mark("dots", xs.tolist(), ys.tolist(), texts=names)],
        [Series("a member"), Series("the two are equal", "muted", open=True)],
        note,
    )
