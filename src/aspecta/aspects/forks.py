"""Forks in a containment relation, such as France in Europe, North America and Oceania.

What lies in France lies in only one of the three. *Witnesses* decide which: the places in France
that link straight to just one of them. Where their count leaves it open, as a few Pacific islands
do for the United States, each is weighed by the *ground* that it speaks for: the Mississippi lies
in North America and in ten states, and so speaks for the places in those states.

At least five witnesses, and 90% of them, settle a fork. A smaller lead settles it if its ground
holds at least 100 places, and 95% of those that any witness speaks for.
"""

import numpy as np
import polars as pl

from aspecta.compute.arrays import Bools, Ints
from aspecta.data.graph import Graph

_MOST_PARENTS = 32  # a node with more is a hub, and passes nothing on for certain
_FEWEST_WITNESSES = 5
_MAJORITY = 0.9
_FEWEST_PLACES = 100
_NEARLY_ALL = 0.95  # ground is weaker evidence than a witness, so it must be more one-sided
_SAME_KIND = 0.5  # Jaccard overlap of two parents' types
_TELLING_EDGES = 100
_MOSTLY_SINGLE = 0.8
_DUEL = ["node", "end", "rival"]


def is_containment(pairs: Ints, presumed: bool) -> bool:
    """Whether a step climbs from part to whole, so that several values are rivals.

    It does if it is nested or nearly always single-valued, and leads from many nodes to fewer.
    A film's genres are neither. A relation too small to tell climbs if that is `presumed`.
    """
    heads, counts = np.unique(pairs[:, 0], return_counts=True)
    tails = np.unique(pairs[:, 1])
    nested, single = np.isin(tails, heads).any(), (counts == 1).mean()
    if len(pairs) < _TELLING_EDGES:
        return bool(presumed and (nested or single > 0.5))
    return bool(len(heads) >= len(tails) and (nested or single >= _MOSTLY_SINGLE))


def judge_edges(graph: Graph, edges: pl.DataFrame, ends: Bools | None) -> pl.DataFrame:
    """Drop the `node` → `end` edges that witnesses refute, and mark the others `sure` or not.

    `ends` marks the entities at which the path is to stop, if it has such a class.
    """
    hub = pl.len().over("node") > _MOST_PARENTS
    plain = edges.filter(~hub)
    within = pl.concat([plain, _compose(plain, plain)]).unique()
    # Of two nodes that each lie in the other, neither can be trusted to pass on its parents.
    one_way = plain.join(plain, left_on=["node", "end"], right_on=["end", "node"], how="anti")
    nested = pl.concat([plain, _compose(one_way, plain)])
    pairs = plain.join(plain.rename({"end": "rival"}), on="node")
    pairs = (
        pairs.filter(pl.col("end") != pl.col("rival"))
        .join(nested, left_on=["end", "rival"], right_on=["node", "end"], how="anti")
        .join(nested, left_on=["rival", "end"], right_on=["node", "end"], how="anti")
    )
    above = _above(pairs, within, ends)
    pairs = _rivals(graph, pairs, above, ends)

    inside = within.rename({"node": "witness", "end": "node"})
    # A link to Europe also speaks for Western Europe against Oceania.
    links = plain.rename({"node": "witness"})
    contested = above.join(pairs, on="end", how="semi")
    lifted = links.rename({"end": "top"}).join(contested, on="top").drop("top")
    links = pl.concat([links, lifted]).unique()
    witnesses = (
        pairs.select("node", "end")
        .unique()
        .join(inside.join(links, on="witness"), on=["node", "end"])
        .join(pairs, on=["node", "end"])
        .join(links, left_on=["witness", "rival"], right_on=["witness", "end"], how="anti")
    )
    counts = _both_sides(pairs, witnesses.group_by(_DUEL).len("votes"), "votes")
    # Ground is costly to measure, so only where it could decide.
    open_ = counts.filter((_leads("", "rival_") | _leads("rival_", "")) & ~_counted_out())
    ground = _ground(witnesses.join(open_, on=_DUEL, how="semi"), within)
    duels = (
        _both_sides(counts, ground, "ground")
        .group_by("node", "end")
        .agg(won=_decisive("", "rival_").all(), lost=_decisive("rival_", "").any())
    )
    return (
        edges.with_columns(hub=hub)
        .join(duels, on=["node", "end"], how="left")
        .filter(~pl.col("lost").fill_null(False))
        .select("node", "end", sure=pl.col("won").fill_null(True) & ~pl.col("hub"))
    )


def _above(pairs: pl.DataFrame, within: pl.DataFrame, ends: Bools | None) -> pl.DataFrame:
    """Each parent `end` with each `top` that it is or lies in; with `ends`, only those."""
    parents = pairs.select("end").unique()
    higher = within.rename({"node": "end", "end": "top"}).join(parents, on="end")
    above = pl.concat([parents.with_columns(top="end"), higher])
    return above if ends is None else above.filter(ends[above["top"].to_numpy()])


def _rivals(
    graph: Graph, pairs: pl.DataFrame, above: pl.DataFrame, ends: Bools | None
) -> pl.DataFrame:
    """Of two parents that do not lie in each other, those that are, or lead to, different wholes.

    The wholes must be wanted ends or, where the path names none, of one kind.
    """
    parents = pairs.select("end", "rival").unique()
    tops = parents.join(above, on="end").join(
        above.rename({"end": "rival", "top": "other"}), on="rival"
    )
    if ends is None:
        alike = _same_kind(graph, tops["top"].to_numpy(), tops["other"].to_numpy())
    else:
        alike = np.ones(len(tops), dtype=bool)
    themselves = (pl.col("top") == pl.col("end")) & (pl.col("other") == pl.col("rival"))
    apart = (pl.col("top") != pl.col("other")).all()
    rivals = (
        tops.with_columns(alike=alike)
        .group_by("end", "rival")
        .agg(rivalry=(themselves & pl.col("alike")).any() | (apart & pl.col("alike").any()))
    )
    return pairs.join(rivals.filter("rivalry"), on=["end", "rival"], how="semi")


def _compose(first: pl.DataFrame, second: pl.DataFrame) -> pl.DataFrame:
    joined = first.join(second, left_on="end", right_on="node")
    return joined.select("node", end="end_right").filter(pl.col("node") != pl.col("end"))


def _ground(witnesses: pl.DataFrame, within: pl.DataFrame) -> pl.DataFrame:
    """For each side of a duel, how many places lie in its witnesses or in their districts."""
    districts = (
        witnesses.join(within.rename({"node": "witness", "end": "district"}), on="witness")
        .join(within, left_on=["district", "node"], right_on=["node", "end"], how="semi")
        .select(*_DUEL, "district")
    )
    areas = pl.concat([witnesses.select(*_DUEL, district="witness"), districts]).unique()
    places = areas.join(within.rename({"node": "place", "end": "district"}), on="district")
    ground = pl.concat([areas.select(*_DUEL, place="district"), places.select(*_DUEL, "place")])
    return ground.unique().group_by(_DUEL).len("ground")


def _both_sides(duels: pl.DataFrame, counts: pl.DataFrame, name: str) -> pl.DataFrame:
    """Add the count `name` for each duel's end, and `rival_` + `name` for its rival."""
    mirrored = counts.rename({"end": "rival", "rival": "end", name: f"rival_{name}"})
    return (
        duels.join(counts, on=_DUEL, how="left").join(mirrored, on=_DUEL, how="left").fill_null(0)
    )


def _leads(side: str, other: str) -> pl.Expr:
    """`side` and `other` are the prefixes of the two sides' columns."""
    votes = pl.col(f"{side}votes")
    return (votes >= _FEWEST_WITNESSES) & (votes > pl.col(f"{other}votes"))


def _counted_out() -> pl.Expr:
    votes = pl.col("votes", "rival_votes")
    return pl.max_horizontal(votes) >= _MAJORITY * pl.sum_horizontal(votes)


def _decisive(side: str, other: str) -> pl.Expr:
    """Ground can back the side that leads, but never overturn it."""
    ground, rest = pl.col(f"{side}ground"), pl.col(f"{other}ground")
    by_ground = (ground >= _FEWEST_PLACES) & (ground >= _NEARLY_ALL * (ground + rest))
    return _leads(side, other) & (_counted_out() | by_ground)


def _same_kind(graph: Graph, first: Ints, second: Ints) -> Bools:
    """An untyped entity may be of any kind."""
    from scipy import sparse

    shape = (len(graph.entities), len(graph.classes))
    types = sparse.csr_array((np.ones(len(graph.types)), tuple(graph.types.T)), shape=shape)
    sizes = np.diff(types.indptr)
    shared = types[first].multiply(types[second]).sum(axis=1)
    untyped = (sizes[first] == 0) | (sizes[second] == 0)
    return untyped | (shared >= _SAME_KIND * (sizes[first] + sizes[second] - shared))
