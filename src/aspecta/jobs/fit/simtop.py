"""simtop before and after: how alike members are to their nearest neighbours."""

from typing import Any

import numpy as np
import polars as pl

from aspecta.base.sizes import sizes
from aspecta.compute import bits
from aspecta.compute.arrays import Bools, Ints
from aspecta.compute.bits import PackedLabels
from aspecta.compute.rows import Rows
from aspecta.jobs.fit.settings import FitSettings
from aspecta.probes.fitted import Probes
from aspecta.probes.problem import standardised
from aspecta.stats import sampling
from aspecta.stats.intervals import mean_and_interval
from aspecta.stats.neighbours import nearest
from aspecta.stats.principal import Principal
from aspecta.stats.simtop import MODES, likenesses

MOST_QUERIES = 2000
_COMPONENTS = 32

_SCOPES = ("all", "held_out")
_SCHEMA = pl.Schema(
    {
        "k": pl.Int64(),
        "distance": pl.String(),
        "alike": pl.String(),
        "neighbours": pl.String(),
        **dict.fromkeys(_SCOPES, pl.Float64()),
        **{f"{scope}_interval": pl.List(pl.Float64) for scope in _SCOPES},
        **{f"{scope}_pool": pl.Int64() for scope in _SCOPES},
    }
)


def measure_simtop(
    points: Rows, probes: Probes, packed: PackedLabels, test: Bools, settings: FitSettings
) -> pl.DataFrame:
    """simtop among the original vectors, on the axes of `probes`, by PCA, and at random.

    For `held_out`, both the queries and their neighbours are test members.
    """
    rng = np.random.default_rng(settings.seed)

    def some(members: Ints) -> Ints:
        most = sizes().simtop_members
        return members if len(members) <= most else sampling.sample(members, most, rng)

    labelled = bits.members(np.bitwise_or.reduce(packed.known))
    pools = dict(zip(_SCOPES, (some(labelled), some(labelled[test[labelled]])), strict=True))
    # The paper measures the original vectors after standardising them.
    training, centre, scale = standardised(points[some(np.flatnonzero(~test))].read())
    pooled = np.union1d(*pools.values())
    vectors = points[pooled].read()
    spaces = {"original": (vectors - centre) * scale, "aspect": probes.decide(vectors)}
    if settings.controls:
        principal = Principal.of(training, min(_COMPONENTS, points.dim))
        spaces["pca"] = principal.place(spaces["original"])

    ks = sorted({10, settings.simtop_k})
    distances = list(dict.fromkeys(("euclidean", settings.distance)))
    rows: dict[tuple[Any, ...], dict[str, Any]] = {
        (k, distance, alike, space): {f"{scope}_pool": len(pools[scope]) for scope in _SCOPES}
        for k in ks
        for distance in distances
        for alike in MODES
        for space in (*spaces, "random")
    }
    for scope, pool in pools.items():
        positive, known, size = (
            bits.at(packed.positive, pool),
            bits.at(packed.known, pool),
            len(pool),
        )
        possible = [k for k in ks if k < size]
        queries = sampling.shuffled(size, rng, MOST_QUERIES)
        for distance in distances if possible else ():
            found = {
                space: nearest(
                    matrix[np.searchsorted(pooled, pool)], queries, possible[-1], distance
                )
                for space, matrix in spaces.items()
            }
            others = rng.integers(1, size, found["aspect"].shape)
            found["random"] = (queries[:, None] + others) % size
            for space, neighbours in found.items():
                for alike, pairs in likenesses(positive, known, queries, neighbours).items():
                    for k in possible:
                        mean, interval = mean_and_interval(pairs[:, :k])
                        rows[k, distance, alike, space] |= {
                            scope: mean,
                            f"{scope}_interval": interval,
                        }
    table = [dict(zip(_SCHEMA, key, strict=False)) | values for key, values in rows.items()]
    return pl.DataFrame(table, schema=_SCHEMA)
