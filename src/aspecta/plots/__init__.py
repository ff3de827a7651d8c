"""The reports' charts as Matplotlib figures, to adjust and to publish.

Pyplot does not track these figures: call `savefig`, or leave one as the last line of a notebook
cell.
"""

from pathlib import Path

from matplotlib.figure import Figure

from aspecta.base import names
from aspecta.base.folders import StrPath
from aspecta.jobs.profile import Profile
from aspecta.plots import files
from aspecta.plots.drawing import draw
from aspecta.results.charts import Chart
from aspecta.results.exhibits import chosen
from aspecta.results.result import Result
from aspecta.space.charts import telling_axes
from aspecta.space.exhibits import members, neighbours, quality
from aspecta.space.exhibits.profile import overview, values
from aspecta.space.space import Space

__all__ = ["axes", "charts", "distribution", "profile", "projection", "save", "simtop"]


def charts(result: Result | StrPath) -> dict[str, Figure]:
    """Every chart of a result, or of the folder where one was saved, by name."""
    parts = files.named(result)
    return {name: draw([part]) for name, part in parts.items() if isinstance(part, Chart)}


def save(result: Result | StrPath, out: StrPath) -> list[Path]:
    """Write a result's charts as SVG and PDF, and its tables as CSV and LaTeX, to a folder."""
    return files.write(result, out)


def axes(space: Space, most: int = 30) -> Figure:
    """κ beside its controls, with intervals, for the axes that the most members have."""
    return draw([quality.stored(space, most)])


def distribution(space: Space, axis: str) -> Figure:
    """Where members with, without and unknown on an aspect fall along its axis."""
    at = space.axis_position(axis)
    return draw([chosen(members.distribution(space, slice(at, at + 1)), 0)])


def projection(space: Space, *on: str, pca: bool = False, most: int = 3000) -> Figure:
    """PCA of the original vectors beside the aspect space, coloured by the labels of `on`.

    With two axes, the aspect space is drawn on those two, unless `pca`; with one, by PCA.
    """
    at, *partner = [space.axis_position(name) for name in on[:2]] or telling_axes(space)
    both = members.projections(space, slice(at, at + 1), most, partner, colour_both=True, pca=pca)
    return draw(chosen(both, 0))


def simtop(space: Space, alike: str | None = None) -> Figure:
    """simtop-10 before and after. `alike` is "equal", "shared" or "graded"."""
    return draw([neighbours.simtop(space, alike or space.likeness)])


def profile(result: Profile, relation: str | None = None, most: int = 15) -> Figure:
    """The largest classes, the first profiled class's relations, and one relation's values."""
    detail = result.details[0]
    table = detail.relations
    parts = overview(detail.label, result.classes[:most].to_dicts(), table[:most].to_dicts())
    if len(table):
        ids, labels = table["relation"], table["label"]
        at = names.resolve(relation, ids, labels, "relation") if relation else 0
        parts += values(table.row(at, named=True))
    return draw(parts)
