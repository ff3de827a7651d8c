"""The charts and tables of a fit, in the order of its report."""

import numpy as np
import polars as pl

from aspecta.aspects.kinds import YES_NO
from aspecta.compute.threads import parallel_map
from aspecta.results.display import counted
from aspecta.results.exhibits import Choice, Exhibit, Panel
from aspecta.results.tables import Column, Table, column
from aspecta.space import charts
from aspecta.space.controls import IS_GOOD, UNTRAINED
from aspecta.space.data import SpaceData, SpacesData
from aspecta.space.exhibits import members, quality
from aspecta.space.exhibits.neighbours import neighbours_panel
from aspecta.space.exhibits.numbers import numbers_panel
from aspecta.space.exhibits.profile import profile_panel
from aspecta.space.findings import Summary
from aspecta.stats.verdicts import GRADES

_ALL_POINTS, _FEWEST_POINTS, _MOST_POINTS = 120_000, 90, 1500  # for the scatter plots


def exhibits(spaces: SpacesData) -> list[Exhibit]:
    summary = Summary.of(spaces)
    points = int(np.clip(_ALL_POINTS // len(summary.axes), _FEWEST_POINTS, _MOST_POINTS))
    panels = parallel_map(lambda space: _panels(space, points), list(spaces.values()))
    if len(spaces) == 1:
        return panels[0]
    names = [space.name for space in spaces.values()]
    return [
        Choice("class", names, panels, _classes(spaces, summary.likeness)),
        Panel(
            "By relation, in all classes", [quality.relations_table(summary.axes, "all-relations")]
        ),
    ]


def _panels(space: SpaceData, points: int) -> list[Exhibit]:
    axes, telling = space.axes, charts.telling_axes(space)
    partners = [telling[-1] if axis == telling[0] else telling[0] for axis in range(len(axes))]
    each_axis: list[Exhibit] = [
        members.distribution(space, slice(None)),
        *members.projections(space, slice(None), points, partners if len(axes) > 1 else None),
        Panel("", members.extremes(space)),
    ]
    yes_no = axes.filter(kind=YES_NO)
    return [
        *([quality.controls_panel(space)] if len(yes_no) else []),
        *([numbers_panel(space, points)] if space.scales else []),
        Panel(
            f"Axes of {space.name} ({counted(space.members, 'member')})",
            [Choice("axis", list(axes["name"]), [each_axis], quality.axes_table(axes), telling)],
            "κ is 1 for perfect agreement with the graph and 0 for chance. Pick an axis to see it.",
        ),
        *([Panel("By relation", [quality.relations_table(yes_no)])] if len(yes_no) else []),
        neighbours_panel(space),
        profile_panel(space.name, space.origin["classes"], space.origin["relations"]),
    ]


def _classes(spaces: SpacesData, likeness: str) -> Table:
    counts = pl.concat(
        space.axes.select(
            pl.len().alias("axes"),
            IS_GOOD.sum().alias("good"),
            pl.when(UNTRAINED.count() > 0)
            .then((GRADES["good"] <= UNTRAINED).sum())
            .alias("good untrained"),
            pl.sum("at_chance"),
            pl.median("kappa").alias("median κ"),
            pl.median("kappa_untrained").alias("median κ untrained"),
        )
        for space in spaces.values()
    )
    simtops = [space.simtop10(likeness) for space in spaces.values()]
    columns = [
        Column("class", [space.name for space in spaces.values()]),
        Column("members", [space.members for space in spaces.values()], 0),
        *(column(counts, key) for key in counts.columns if counts[key].count()),
        Column("simtop before", [each["original"]["held_out"] for each in simtops], 2),
        Column("simtop after", [each["aspect"]["held_out"] for each in simtops], 2),
    ]
    note = "Each class has a space of its own. Pick one to see it below."
    return Table("classes", "Classes", columns, note)
