"""Charts of simtop: how alike a member and its nearest neighbours are."""

import polars as pl

from aspecta.results.charts import Chart, Dots, Scale, Series, dot_chart
from aspecta.results.exhibits import Panel
from aspecta.results.tables import intervals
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
    modes = space.simtop.select("alike", "k", "distance").unique(maintain_order=True).rows()
    modes.sort(key=lambda mode: mode[0] != space.likeness)
    return Panel(
        "Are neighbours alike?",
        [simtop(space, *mode) for mode in modes],
        "The axes were trained on the aspects that simtop scores, and PCA was not. Trust the "
        "held-out figure; the other includes the members that the probes were trained on.",
    )


def simtop(space: SpaceData, alike: str, k: int = 10, distance: str = "euclidean") -> Chart:
    table = space.simtop.filter(pl.col("all").is_not_null(), alike=alike, k=k, distance=distance)
    pools = [table[pool].max() for pool in ("held_out_pool", "all_pool") if pool in table]
    note = "Neighbours are among {:,} held-out members, and {:,} of all."
    return dot_chart(
        f"simtop-{k}-{alike}-{distance}",
        _LIKENESS[alike],
        [_NEIGHBOURS[kind] for kind in table["neighbours"]],
        Scale(f"simtop-{k}, by {distance} distance", 0, 1),
        [Dots(each, table[key].to_list(), intervals(table, key)) for key, each in _SCOPES.items()],
        note=note.format(*pools) if pools and all(pools) else "",
    )
