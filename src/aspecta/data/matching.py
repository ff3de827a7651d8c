"""Matching one list of ids with another, also where a trainer dropped their quotes."""

import numpy as np
import polars as pl

from aspecta.compute.arrays import Bools, Ints
from aspecta.data.codes import Coding
from aspecta.data.ids import Ids, bare_iris

_ID = pl.col("id")


def coded_among(coding: Coding, ids: Ids) -> Coding:
    """The coding that leads to positions among a graph's `ids` instead, or to -1."""
    positions = np.append(match_ids(ids, coding.ids)[0], -1)  # so that it is never empty
    return Coding(ids, positions[coding.code_of])


def match_ids(known: Ids, wanted: Ids) -> tuple[Ints, Ints]:
    """Each wanted id's position in `known` or -1, and which were matched under another spelling.

    PyKEEN reads triples with CSV quoting, so its `Heroes` is a file's `"Heroes"`. Ids that are
    left over on both sides are paired if they are alike without quotes, and no third one is.
    """
    positions = known.positions(wanted).copy()
    lost = np.flatnonzero(positions < 0)
    if not len(lost):
        return positions, lost
    is_free = unmatched(known, positions)

    def keyed(ids: Ids, among: Ints) -> pl.DataFrame:
        key = ids.take(among).series.str.replace_all('"', "", literal=True).str.strip_chars()
        return pl.DataFrame({"id": bare_iris(key), "at": among})

    ours = keyed(wanted, lost).filter(_ID.is_unique())
    theirs = keyed(known, np.flatnonzero(is_free)).filter(_ID.is_in(ours["id"].implode()))
    pairs = ours.join(theirs.filter(_ID.is_unique()), on="id").sort("at")
    positions[pairs["at"].to_numpy()] = pairs["at_right"].to_numpy()
    return positions, pairs["at"].to_numpy()


def unmatched(known: Ids, positions: Ints) -> Bools:
    """For each known id, whether none of the positions is its own."""
    is_free = np.ones(len(known), dtype=bool)
    is_free[positions[positions >= 0]] = False
    return is_free
