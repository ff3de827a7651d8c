"""Charts and tables of where members fall on an axis, described for many axes at once."""

import numpy as np
import polars as pl

from aspecta.aspects.kinds import YES_NO_NAME
from aspecta.aspects.selection import marked_names
from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN, Ints
from aspecta.results.charts import Chart, Mark, Scale, Series
from aspecta.results.exhibits import Each
from aspecta.results.tables import Column, Table
from aspecta.space import charts
from aspecta.space.data import SpaceData
from aspecta.stats.principal import Principal

_EXTREMES, _FEWEST_FOR_PCA = 8, 200
_LABELS = {"unknown": "grey", "does not have it": "orange", "has it": "blue"}
_THRESHOLD = Series("threshold: beyond it, the probe says yes", "ink", open=True)


def _names(space: SpaceData) -> pl.Series:
    return marked_names(space.axes.with_columns(name=YES_NO_NAME))


def distribution(space: SpaceData, columns: slice) -> Chart:
    """Describe a histogram of those with the aspect, of those without, and of the unknown."""
    low, high, counts = charts.histograms(space.left_out[:, columns], space.labels[:, columns])
    ends, totals = Each(np.stack([low, high], axis=1)), counts.sum(axis=2)
    shares = counts / np.maximum(totals, 1)[:, :, None]
    legend = [
        Series(Each([f"{total:,}" for total in totals[:, at].tolist()], f"{name} ({{}})"), colour)
        for at, (name, colour) in enumerate(_LABELS.items())
    ]
    return Chart(
        "histogram",
        Each(_names(space)[columns].to_list()),
        Scale("coordinate, from a fit without the member"),
        Scale("share of the group", 0),
        [
            *(Mark("steps", ends, Each(shares[:, at]), at) for at in range(3)),
            Mark("rule", [0], series=3),
        ],
        [*legend, _THRESHOLD],
    )


def projections(
    space: SpaceData,
    columns: slice,
    most: int,
    partners: list[int] | None = None,
    *,
    colour_both: bool = False,
    pca: bool = False,
) -> list[Chart]:
    """Describe the same members among the original vectors and in the aspect space.

    The latter is drawn on each axis and its partner, or by PCA. Colours follow the axis's labels,
    and with `colour_both` the partner's too.
    """
    rows = charts.samples(space, columns, most)
    pool, places = np.unique(rows, return_inverse=True)
    labels, scores = (matrices.gather(each, pool) for each in (space.labels, space.left_out))
    own, all_names = np.arange(len(space.axes))[columns, None], _names(space)
    names, groups = all_names[columns].to_list(), labels[places, own] - UNKNOWN
    legend = [Series("unknown", "grey"), Series("not so", "orange"), Series(Each(names))]
    if partners:
        other, other_names = np.array(partners)[:, None], all_names.gather(partners).to_list()
    if partners and colour_both:
        second = labels[places, other]
        groups = np.where((groups == 0) | (second == UNKNOWN), 0, groups + 2 * second)
        legend[1:] = [
            Series("neither", "orange"),
            Series(Each(names, "only {}")),
            Series(Each(other_names, "only {}"), "green"),
            Series("both", "purple"),
        ]
    series, texts = Each(groups), Each(places, words=space.member_labels.gather(pool).to_list())
    note = f"A random {most:,} of {space.members:,} members; a rare label gets extra places."
    note *= space.members > most
    unbiased = np.isin(pool, charts.sample(space, max(most, _FEWEST_FOR_PCA)))

    def by_pca(name: str, title: str, points: np.ndarray) -> Chart:
        x, y = (Each(side[places]) for side in Principal.of(points[unbiased]).place(points).T)
        sides = Scale("first principal component"), Scale("second principal component")
        return Chart(name, title, *sides, [Mark("dots", x, y, series, texts=texts)], legend, note)

    original = by_pca("original", "Original vectors", space.original(pool))
    if pca or not partners:
        return [original, by_pca("aspect", "Aspect space", scores)]
    marks = [
        Mark("dots", Each(scores[places, own]), Each(scores[places, other]), series, texts=texts),
        Mark("rule", x=[0], series=len(legend)),
        Mark("rule", y=[0], series=len(legend)),
    ]
    sides = Scale(Each(names)), Scale(Each(other_names))
    return [original, Chart("aspect", "Aspect space", *sides, marks, [*legend, _THRESHOLD], note)]


def extremes(space: SpaceData) -> list[Table]:
    """Describe the members at each end of every axis, and the likeliest of the unknown."""
    rows = charts.extremes(space, _EXTREMES)
    pool, places = np.unique(rows.clip(0), return_inverse=True)
    own = np.arange(len(rows))[:, None, None]
    labels = matrices.gather(space.labels, pool)[places, own] - UNKNOWN
    names = space.member_labels.gather(pool).to_list()

    def listed(numbers: Ints, at: int, words: list[str]) -> Each:
        return Each(np.where(rows[:, at] < 0, -1, numbers[:, at]), words=words)

    titles = {"highest": "Highest", "lowest": "Lowest", "likeliest": "Highest with no value"}
    return [
        Table(
            name,
            title,
            [
                Column("member", listed(places, at, names)),
                Column("in the graph", listed(labels, at, list(_LABELS)), badges=_LABELS),
            ],
        )
        for at, (name, title) in enumerate(titles.items())
    ]
