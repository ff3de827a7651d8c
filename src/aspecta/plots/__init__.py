"""The report's charts as Matplotlib figures, to adjust and to publish.

Each function returns a Figure that pyplot does not track: call its `savefig`, or leave it as the
last line of a notebook cell.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from aspecta.aspects.selection import marked_names
from aspecta.base import names
from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN
from aspecta.jobs.profile import Profile
from aspecta.space import charts
from aspecta.space.space import Space
from aspecta.stats.principal import principal_plane

__all__ = ["axes", "distribution", "profile", "projection", "simtop"]

_BLUE, _ORANGE, _GREEN, _PURPLE, _GREY = "#1f6fb2", "#d9771e", "#12876a", "#8a56b8", "#b4bcc8"
_style = rc_context(
    {
        "text.parse_math": False,  # a label such as "$5 bill" is text
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
        "figure.constrained_layout.use": True,
    }
)


@_style
def axes(space: Space, most: int = 30) -> Figure:
    """κ with its interval, and `kappa_unseen`, for the axes that the most members have."""
    table = space.axes.top_k(most, by="positives").sort("kappa")
    rows = np.arange(len(table))
    figure = Figure(figsize=(8, 1.4 + 0.26 * len(table)))
    plot = figure.subplots()
    bounds = table["kappa_interval"].list
    plot.hlines(rows, bounds.first().to_numpy(), bounds.last().to_numpy(), color=_BLUE, alpha=0.4)
    plot.plot(table["kappa"].to_numpy(), rows, "o", color=_BLUE, label="κ, held out")
    plot.plot(table["kappa_unseen"].to_numpy(), rows, "D", ms=4, color=_ORANGE, label="κ unseen")
    plot.set_yticks(rows, marked_names(table).to_list())
    plot.set(xlim=(min(0, plot.get_xlim()[0]), 1.02), xlabel="Cohen's κ", title=space.name)
    figure.legend(loc="outside lower center", ncols=2)
    return figure


@_style
def distribution(space: Space, axis: str) -> Figure:
    """Where members with, without and unknown on an aspect fall along its axis."""
    position = space.axis_position(axis)
    column = slice(position, position + 1)
    low, high, counts = charts.histograms(space.left_out[:, column], space.labels[:, column])
    edges = np.linspace(low[0], high[0], charts.BINS + 1)
    figure = Figure(figsize=(7, 3.5))
    plot = figure.subplots()
    groups = (("unknown", _GREY), ("does not have it", _ORANGE), ("has it", _BLUE))
    for heights, (name, colour) in zip(counts[0], groups, strict=True):
        if total := heights.sum():
            label = f"{name} ({total:,})"
            plot.stairs(heights / total, edges, fill=True, alpha=0.5, color=colour, label=label)
    plot.axvline(0, color="black", linestyle=":")
    plot.set(
        title=marked_names(space.axes)[position], xlabel="coordinate", ylabel="share of the group"
    )
    plot.legend()
    return figure


@_style
def projection(space: Space, *on: str, pca: bool = False, most: int = 3000) -> Figure:
    """PCA of the original vectors beside the aspect space, coloured by the labels of `on`.

    With two axes, the aspect space is drawn on those two, unless `pca`; with one, by PCA.
    """
    chosen = [space.axis_position(name) for name in on[:2]] or charts.telling_axes(space)
    shown = charts.sample(space, most)
    labels = matrices.gather(space.labels, shown)[:, chosen]
    scores = matrices.gather(space.left_out, shown)
    titles = [marked_names(space.axes)[position] for position in chosen]
    groups = [("not so", _ORANGE), (titles[0], _BLUE)]
    if len(chosen) == 2:
        only = [f"only {title}" for title in titles]
        groups = [("neither", _ORANGE), (only[0], _BLUE), (only[1], _GREEN), ("both", _PURPLE)]
    group = np.where((labels == UNKNOWN).any(axis=1), UNKNOWN, labels @ [1, 2][: len(chosen)])

    direct = len(chosen) == 2 and not pca
    planes = (
        principal_plane(space.original(shown)),
        scores[:, chosen] if direct else principal_plane(scores),
    )
    figure = Figure(figsize=(11, 5))
    left, right = figure.subplots(1, 2)
    for plot, plane in zip((left, right), planes, strict=True):
        for number, (name, colour) in enumerate([("unknown", _GREY), *groups], start=UNKNOWN):
            plot.scatter(*plane[group == number].T, s=9, lw=0, alpha=0.7, color=colour, label=name)
        plot.set(xlabel="first component", ylabel="second component")
    left.set_title("Original vectors")
    right.set_title("Aspect space")
    if direct:
        right.set(xlabel=titles[0], ylabel=titles[1])
        right.axhline(0, color="black", linestyle=":")
        right.axvline(0, color="black", linestyle=":")
    handles = left.get_legend_handles_labels()
    figure.legend(*handles, loc="outside lower center", ncols=3, markerscale=2)
    return figure


@_style
def simtop(space: Space, alike: str | None = None) -> Figure:
    """simtop-10 before and after. `alike` is "equal", "shared" or "graded"."""
    alike = alike or space.likeness
    figures = {
        kind: found for kind, found in space.simtop10(alike).items() if found["all"] is not None
    }
    colours = {"original": _ORANGE, "aspect": _BLUE, "pca": _GREEN, "random": _GREY}
    figure = Figure(figsize=(9, 2.4))
    scopes = {"held_out": "Held out", "all": "All members"}
    for plot, scope in zip(figure.subplots(1, 2, sharey=True), scopes, strict=True):
        values = np.array([by_scope[scope] for by_scope in figures.values()], dtype=float)
        bars = plot.barh(list(figures), values, color=[colours[kind] for kind in figures])
        plot.bar_label(bars, fmt="%.2f", padding=3)
        plot.set(
            xlim=(0, 1),
            ylim=(len(figures) - 0.4, -0.6),
            title=scopes[scope],
            xlabel=f"simtop-10 ({alike})",
        )
    return figure


@_style
def profile(result: Profile, relation: str | None = None, most: int = 15) -> Figure:
    """The largest classes, the first profiled class's relations, and one relation's values."""
    detail = result.details[0]
    figure = Figure(figsize=(12, 8))
    classes, relations, values, types = figure.subplots(2, 2).flat
    _bars(classes, "Largest classes", result.classes["label", "members"].rows()[:most], _GREY)
    table: pl.DataFrame = detail.relations
    if len(table):
        _bars(
            relations,
            f"Relations of {detail.label}",
            table["label", "members"].rows()[:most],
            _BLUE,
        )
        at = (
            names.resolve(relation, table["relation"], table["label"], "relation")
            if relation
            else 0
        )
        row = table.row(at, named=True)
        for plot, key, colour in ((values, "values", _GREEN), (types, "value_types", _PURPLE)):
            title = f"{key.replace('_', ' ').capitalize()} of {row['label']}"
            _bars(plot, title, [(item["label"], item["count"]) for item in row[key]], colour)
    return figure


def _bars(plot: Axes, title: str, rows: Sequence[tuple[str, int]], colour: str) -> None:
    plot.barh(range(len(rows)), [count for _, count in rows], color=colour)
    plot.set_yticks(range(len(rows)), [label for label, _ in rows])
    plot.set_title(title)
    plot.set_ylim(max(len(rows), 8), -1)
