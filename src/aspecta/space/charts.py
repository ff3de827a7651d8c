"""The numbers behind a space's charts.

All of them use the left-out coordinates: a kernel probe fits its own training labels almost
perfectly, so the final coordinates would flatter it.
"""

import numpy as np
import polars as pl

from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN, Floats, Ints
from aspecta.space.controls import QUALITY
from aspecta.space.data import SpaceData
from aspecta.stats import sampling
from aspecta.stats.neighbours import smallest

BINS = 32


def sample(space: SpaceData, most: int) -> Ints:
    """The positions of at most this many members, in a seeded random order."""
    return sampling.shuffled(space.members, space.settings["seed"], most)


def samples(space: SpaceData, columns: slice, most: int) -> Ints:
    """For each of these axes, a `sample` in which a rare side has up to a sixth of the places."""
    common, labels = sample(space, most), space.labels[:, columns]
    rows = np.tile(common, (labels.shape[1], 1))
    if space.members <= most:
        return rows
    places, random = most // 6, np.random.default_rng(space.settings["seed"])
    left = np.ones(space.members, dtype=bool)
    left[common] = False
    for part in matrices.blocks(labels, axis=1):
        block = labels.T[part]
        drawn = block[:, common]
        counts = np.stack([(drawn == label).sum(axis=1) for label in (UNKNOWN, 0, 1)], axis=1)
        # The commonest label has a third of the places, and so enough for both other ones.
        spare = drawn == counts.argmax(axis=1)[:, None] + UNKNOWN
        for axis, side in np.argwhere(counts[:, 1:] < places).tolist():
            others = np.flatnonzero((block[axis] == side) & left)
            added = sampling.shuffled(others, random, places - counts[axis, side + 1])
            given = np.flatnonzero(spare[axis])[: len(added)]
            rows[part][axis, given], spare[axis, given] = added, False
    return rows


def histograms(scores: Floats, labels: Ints) -> tuple[Floats, Floats, Ints]:
    """Each axis's lowest and highest edge, and axes × (unknown, no, yes) × BINS counts."""
    parts = [
        _histograms(scores[:, c], labels[:, c]) for c in matrices.blocks(scores, labels, axis=1)
    ]
    low, high, counts = map(np.concatenate, zip(*parts, strict=True))
    return low, high, counts


def _histograms(scores: Floats, labels: Ints) -> tuple[Floats, Floats, Ints]:
    low, high = np.minimum(scores.min(axis=0), -0.01), np.maximum(scores.max(axis=0), 0.01)
    # Zero is put on an edge, so that no bar straddles the threshold.
    width = (high - low) / (BINS - 1)
    low = np.floor(low / width) * width
    cells = np.minimum(((scores - low) / width).astype(np.int32), BINS - 1)
    cells += (labels - UNKNOWN).astype(np.int32) * BINS
    cells += np.arange(scores.shape[1], dtype=np.int32) * 3 * BINS
    counts = np.bincount(cells.ravel("K"), minlength=scores.shape[1] * 3 * BINS)
    return low, low + width * BINS, counts.reshape(-1, 3, BINS)


def extremes(space: SpaceData, most: int) -> Ints:
    """Axes × 3 × most member positions: highest, lowest, and highest of those with no label.

    The last list holds only positive coordinates, and is padded with -1.
    """
    scores, labels, most = space.left_out, space.labels, min(most, space.members)
    parts = matrices.blocks(scores, labels, axis=1)
    return np.concatenate([_extremes(scores.T[part], labels.T[part], most) for part in parts])


def _extremes(scores: Floats, labels: Ints, most: int) -> Ints:
    inferred = (labels == UNKNOWN) & (scores > 0)
    likely = smallest(np.where(inferred, -scores, 0), most)
    likely[~np.take_along_axis(inferred, likely, axis=1)] = -1
    return np.stack([smallest(-scores, most), smallest(scores.copy(), most), likely], axis=1)


def by_relation(axes: pl.DataFrame) -> pl.DataFrame:
    """Each relation's number of axes and their median figures, the best first.

    `kappa_stored` is the median κ of just those axes that have a `kappa_unseen`.
    """
    return (
        axes.group_by("relation", maintain_order=True)
        .agg(
            label=pl.col("relation_label").first(),
            axes=pl.len(),
            at_chance=pl.col("at_chance").sum(),
            kappa=pl.col("kappa").median(),
            unseen_axes=pl.col("kappa_unseen").count(),
            kappa_stored=pl.col("kappa").filter(pl.col("kappa_unseen").is_not_null()).median(),
            kappa_unseen=pl.col("kappa_unseen").median(),
            kappa_untrained=pl.col("kappa_untrained").median(),
            auc_unseen=pl.col("auc_unseen").median(),
            auc_graph=pl.col("auc_graph").median(),
        )
        .sort("kappa", descending=True, nulls_last=True, maintain_order=True)
    )


def telling_axes(space: SpaceData) -> list[int]:
    """Two axes to show first: well learnt, held by many, and of two relations if possible."""
    rarer = pl.min_horizontal("positives", "negatives")
    ranked = space.axes.with_row_index().sort(
        (QUALITY * (0.5 + pl.col("kappa_unseen").fill_null(0))) ** 3 * rarer,
        descending=True,
        nulls_last=True,
        maintain_order=True,
    )
    distinct = ranked.unique("relation", keep="first", maintain_order=True)
    return (distinct if len(distinct) > 1 else ranked)["index"].head(2).to_list()
