"""Clusters of a space, named by their axes."""

import warnings

import numpy as np
import polars as pl
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from aspecta.aspects.selection import marked_names
from aspecta.base.errors import InputError
from aspecta.compute import matrices
from aspecta.compute.arrays import Floats
from aspecta.results.display import Section
from aspecta.results.result import Answer
from aspecta.space.data import SpaceData
from aspecta.space.overlaps import Overlaps
from aspecta.stats import sampling

MOST_CLUSTERS = 1000
_SAMPLE, _LEAST_SAMPLE, _SAMPLE_CELLS = 20_000, 2 * MOST_CLUSTERS, 1 << 24
_TOLD = 3
_SAME = 0.7
_SIDES = {False: ("not ", ""), True: ("low ", "high ")}  # of a yes/no aspect, and of a number
_SETS_APART = 0.15  # the least gap between a cluster's share of an aspect and the others'


def cluster(space: SpaceData, k: int, weights: Floats, seed: int) -> Answer:
    """k-means under the space's metric, fitted on a sample; every member is then assigned."""
    if not 2 <= k <= min(space.members, MOST_CLUSTERS):
        raise InputError(f"Ask for 2 to {min(space.members, MOST_CLUSTERS):,} clusters, not {k}.")
    coordinates, scale = space.scores.matrix, np.sqrt(weights, dtype=np.float32)
    most = min(_SAMPLE, max(_LEAST_SAMPLE, _SAMPLE_CELLS // len(weights)))
    sample = sampling.sample(space.members, most, seed)
    points = space.metric.rows(sample)
    has = points > 0
    points *= scale
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = KMeans(k, n_init=4, random_state=seed, copy_x=False).fit(points)
    assigned = np.concatenate(
        [model.predict(coordinates[part] * scale) for part in matrices.blocks(coordinates)]
    )

    spread = model.transform(points)
    sizes = np.bincount(assigned, minlength=k)
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    marked, rows = marked_names(space.axes), []
    for number, found in enumerate(order.tolist()):
        inside = assigned[sample] == found
        share, elsewhere = (
            has[part].sum(axis=0) / max(part.sum(), 1) for part in (inside, ~inside)
        )
        gaps = np.where(np.abs(share - elsewhere) >= _SETS_APART, share - elsewhere, 0)
        # What a cluster has names it better than what it lacks.
        telling = np.abs(gaps) * np.where(gaps > 0, 1, 0.5) * (weights > 0)
        best = _distinct(telling, space.metric.overlaps)
        name = "; ".join(_SIDES[a in space.scales][int(gaps[a] > 0)] + marked[a] for a in best)
        central = sample[inside][np.argsort(spread[inside, found], kind="stable")[:_TOLD]]
        rows.append(
            {
                "cluster": number,
                "name": name or "nothing in particular",
                "members": int(sizes[found]),
                "axes": [
                    {"axis": space.axes["name"][a], "share": share[a], "elsewhere": elsewhere[a]}
                    for a in best
                ],
                "typical": space.member_labels.gather(central).to_list(),
            }
        )
    numbers = np.zeros(k, dtype=np.int64)
    numbers[order] = np.arange(len(order))
    members = pl.DataFrame(
        {
            "id": space.coordinates.ids.series,
            "label": space.member_labels,
            "cluster": numbers[assigned],
        }
    )
    shown = [
        (f"Cluster {r['cluster']}", r["members"], str(r["name"]).split("; "), r["typical"])
        for r in rows
    ]
    return Answer(
        {"space": space.name, "clusters": pl.DataFrame(rows), "members": members},
        [Section(f"Clusters of {space.name}", ["cluster", "members", "name", "typical"], shown)],
    )


def _distinct(telling: Floats, overlaps: Overlaps) -> list[int]:
    """The most telling axes, without those that repeat an earlier one."""
    best: list[int] = []
    while len(best) < _TOLD and telling.any():
        best.append(int(telling.argmax()))
        telling = np.where(overlaps.of(best[-1]) > _SAME, 0, telling)
        telling[best[-1]] = 0
    return best
