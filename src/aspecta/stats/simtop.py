"""simtop-k: how alike an entity's k nearest neighbours are to it."""

import numpy as np

from aspecta.compute.arrays import Bools, Floats, Ints
from aspecta.stats.intervals import mean_and_interval

MODES = ("equal", "shared", "graded")


def simtop(
    positive: Bools, known: Bools, queries: Ints, neighbours: Ints
) -> dict[str, float | None]:
    """The mean likeness of each query and its neighbours, in each of MODES."""
    found = likenesses(positive, known, queries, neighbours)
    return {mode: mean_and_interval(pairs)[0] for mode, pairs in found.items()}


def likenesses(positive: Bools, known: Bools, queries: Ints, neighbours: Ints) -> dict[str, Floats]:
    """Queries × neighbours, in each of MODES.

    A pair is judged on the aspects known for both, and is NaN if there are none.
    - equal: all those labels are the same, as in the paper.
    - shared: they have a positive label in common, as in the authors' notebooks.
    - graded: the share of the aspects that either has which both have (Jaccard); 1 if neither
      has any.
    """
    yes, told = np.packbits(positive, axis=1), np.packbits(known, axis=1)
    common = told[queries, None] & told[neighbours]
    own, other = yes[queries, None] & common, yes[neighbours] & common
    both = np.bitwise_count(own & other).sum(axis=2)
    either = np.bitwise_count(own | other).sum(axis=2)
    judged = common.any(axis=2)
    modes = (both == either, both > 0, np.where(either > 0, both / np.maximum(either, 1), 1))
    return {mode: np.where(judged, pairs, np.nan) for mode, pairs in zip(MODES, modes, strict=True)}
