"""Charts of simtop: how alike a member and its nearest neighbours are."""

import polars as pl

from aspecta.results.charts import Chart, Dots, Scale, Series, dot_chart
from aspecta.results.exhibits import Panel
from aspecta.results.tables import Table, column, intervals
from aspecta.space.data import SpaceData

_LIKENESS = {
    "equal": "All labels equal",
    "shared": "Share a positive label",
    "graded": "Overlap of aspects",
}
_NEIGHBOURS = {
    "original": "original vectors",
    "aspect": "aspect space",
    "pca": "PCA, with no labels",
    "random": "random members",
}
_SCOPES = {"held_out": Series("held out"), "all": Series("all members", "muted", open=True)}


def neighbours_panel(space: SpaceData) -> Panel:
    table = space.simtop.filter(pl.col("all").is_not_null())
    table = table.sort(pl.col("alike") != space.likeness, maintain_order=True).with_columns(
        pl.col("alike").replace(_LIKENESS), pl.col("neighbours").replace(_NEIGHBOURS)
    )
    keys = [key for key in ("alike", "k", "distance") if table[key].n_unique() > 1]
    columns = [column(table, key) for key in (*keys, "neighbours")]
    columns += [column(table, key, series.name) for key, series in _SCOPES.items()]
    return Panel(
        "Are neighbours alike?",
        [simtop(space, space.likeness), Table("simtop", "simtop, with 95% intervals", columns)],
        "The axes were trained on the aspects that simtop scores, and PCA was not. Trust the "
        "held-out figure; the other includes the members that the probes were trained on.",
    )


def simtop(space: SpaceData, alike: str) -> Chart:
    table = space.simtop.filter(
        pl.col("all").is_not_null(), alike=alike, k=10, distance="euclidean"
    )
    pools = [table[pool].max() for pool in ("held_out_pool", "all_pool") if pool in table]
    note = "Neighbours are among {:,} held-out members, and {:,} of all."
    return dot_chart(
        "neighbours",
        _LIKENESS[alike],
        [_NEIGHBOURS[kind] for kind in table["neighbours"]],
        Scale("simtop-10: how alike a member and its ten nearest are", 0, 1),
        [Dots(each, table[key].to_list(), intervals(table, key)) for key, each in _SCOPES.items()],
        note=note.format(*pools) if pools and all(pools) else "",
    )
