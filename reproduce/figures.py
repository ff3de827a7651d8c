"""The papers' figures, for one data set at a time."""

import io
from collections.abc import Callable, Iterator

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reproduce.catalogue import MODELS
from reproduce.results import GRAPH, Results

_OVERLAPS = ("L1", "L2 persons")
_LONGEST_LABEL = 32


def figures(results: Results) -> Iterator[tuple[str, bytes]]:
    """Each figure's name and PNG."""
    for dataset, graph in results["graphs"]["dataset", "graph"].rows():
        part = {name: table.filter(dataset=dataset) for name, table in results.items()}
        for name, (source, draw) in _FIGURES.items():
            if len(part[source]):
                figure, png = draw(part[source]), io.BytesIO()
                figure.suptitle(graph, x=0.01, ha="left", weight="bold")
                figure.savefig(png, dpi=100)
                yield f"{name}-{dataset}", png.getvalue()


def _panels(count: int, height: float, share: bool = True) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(11, height), layout="constrained")
    plots = list(figure.subplots(1, count, sharey=share, squeeze=False)[0])
    for plot in plots:
        plot.spines[["top", "right"]].set_visible(False)
    return figure, plots


def _class_sizes(table: pl.DataFrame) -> Figure:
    sizes = table["members"].sort(descending=True).to_numpy()
    ranks = np.arange(1, len(sizes) + 1)
    figure, [plot] = _panels(1, 3.5)
    plot.loglog(ranks, sizes, ".", label="classes")
    if len(sizes) > 1:
        slope, level = np.polyfit(np.log(ranks), np.log(sizes), 1)
        label = f"Zipf's law, with a fitted exponent of {-slope:.1f}"
        plot.loglog(ranks, np.exp(level) * ranks**slope, ":", color="black", label=label)
    plot.set(xlabel="rank of the class", ylabel="members")
    plot.legend(frameon=False)
    return figure


def _overlap(table: pl.DataFrame) -> Figure:
    """Broad classes have relations of their own; fine ones share them."""
    names = table["experiment"].unique(maintain_order=True).to_list()
    names = [name for name in _OVERLAPS if name in names] or names[:1]
    figure, plots = _panels(len(names), 6.5, share=False)
    for plot, name in zip(plots, names, strict=True):
        cells = table.filter(experiment=name)
        classes = cells["label"].unique(maintain_order=True)
        grid = cells["share"].to_numpy().reshape(len(classes), -1).T
        relations = [
            f"{label[:_LONGEST_LABEL]} ({direction})"
            for label, direction in cells["relation_label", "direction"].rows()[: len(grid)]
        ]
        image = plot.imshow(grid, vmin=0, vmax=1, cmap="Blues", aspect="auto")
        plot.set_xticks(range(len(classes)), classes, rotation=30, ha="right", parse_math=False)
        plot.set_yticks(range(len(grid)), relations, size=8, parse_math=False)
        plot.set_title(name)
    figure.colorbar(image, label="share of the class with the relation", shrink=0.6)
    return figure


def _by_experiment(table: pl.DataFrame, score: str, label: str) -> Figure:
    """A panel an experiment: a bar for each model and method, and a dash at the published value."""
    figure, plots = _panels(table["experiment"].n_unique(), 4.2)
    for plot, cells in zip(plots, table.partition_by("experiment"), strict=True):
        vectors = cells.filter(pl.col("model") != GRAPH)
        methods = vectors.sort("method").partition_by("method")
        width = 0.8 / len(methods)
        for number, bars in enumerate(methods):
            at = np.arange(len(bars)) + (number + 0.5) * width - 0.4
            plot.bar(at, bars[score].to_numpy(), width, alpha=0.75, label=bars["method"][0])
            plot.plot(at, bars["published"].to_numpy(), "k_", ms=7, mew=2, label="published")
        for method, style, name in (
            ("sdtype", ":", "SDType"),
            ("linear", "--", "linear, on links"),
        ):
            for value in cells.filter(model=GRAPH, method=method)[score]:
                plot.axhline(value, color="dimgrey", linestyle=style, linewidth=1, label=name)
        models = [MODELS[model] for model in methods[0]["model"]]
        plot.set_xticks(range(len(models)), models, rotation=40, ha="right")
        plot.set(title=cells["experiment"][0], ylim=(0, 1.02))
    plots[0].set_ylabel(label)
    handles, names = plots[0].get_legend_handles_labels()
    once = dict(zip(names, handles, strict=True))
    figure.legend(once.values(), once, loc="outside lower center", ncols=len(once), frameon=False)
    return figure


_FIGURES: dict[str, tuple[str, Callable[[pl.DataFrame], Figure]]] = {
    "f1": ("classification", lambda table: _by_experiment(table, "f1", "weighted F1")),
    "clustering": ("clustering", lambda table: _by_experiment(table, "v_measure", "V-measure")),
    "overlap": ("relations", _overlap),
    "class-sizes": ("class_sizes", _class_sizes),
}
