"""Matching one list of ids with another, also where they differ in quotes or by a prefix."""

import numpy as np
import polars as pl

from aspecta.compute.arrays import Bools, Ints
from aspecta.data.codes import Coding
from aspecta.data.ids import Ids, bare_iris

_ID, _FULL, _OTHER = pl.col("id"), pl.col("full"), pl.col("full_right")


def coded_among(coding: Coding, ids: Ids) -> Coding:
    """The coding that leads to positions among a graph's `ids` instead, or to -1."""
    positions = np.append(match_ids(ids, coding.ids)[0], -1)  # so that it is never empty
    return Coding(ids, positions[coding.code_of])


def match_ids(known: Ids, wanted: Ids) -> tuple[Ints, Ints]:
    """Each wanted id's position in `known` or -1, and which were matched under another spelling.

    Ids that are left over on both sides are paired if they are alike, and no third one is: first
    without quotes, since PyKEEN's `Heroes` is a file's `"Heroes"`, and then without a prefix.
    """
    positions = known.positions(wanted).copy()
    lost = np.flatnonzero(positions < 0)
    for pair_up in (_but_for_quotes, _but_for_prefixes):
        if (positions >= 0).all() or not (is_free := unmatched(known, positions)).any():
            break
        ours, theirs = (
            pl.DataFrame({"full": ids.take(at).series, "at": at})
            for ids, at in (
                (wanted, np.flatnonzero(positions < 0)),
                (known, np.flatnonzero(is_free)),
            )
        )
        pairs = pair_up(ours, theirs)
        positions[pairs["at"].to_numpy()] = pairs["at_right"].to_numpy()
    return positions, lost[positions[lost] >= 0]


def _but_for_quotes(ours: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
    key = _FULL.str.replace_all('"', "", literal=True).str.strip_chars()
    return _one_to_one(ours, theirs, key)


def _but_for_prefixes(ours: pl.DataFrame, theirs: pl.DataFrame) -> pl.DataFrame:
    """Pair ids by their last parts, if that explains most of one side and so is no accident."""
    pairs = _one_to_one(ours, theirs, _FULL.str.extract(r"([^/#:]+?)>?$"))
    # `Gene::7` is not `Disease::7`: a bare number tells too little to swap prefixes.
    is_longer = _FULL.str.ends_with(_OTHER) | _OTHER.str.ends_with(_FULL)
    is_abbreviated = _FULL.str.contains("://") != _OTHER.str.contains("://")
    pairs = pairs.filter(is_longer | is_abbreviated | _ID.str.contains(r"\D"))
    return pairs if len(pairs) * 2 > max(min(len(ours), len(theirs)), 2) else pairs.clear()


def _one_to_one(ours: pl.DataFrame, theirs: pl.DataFrame, key: pl.Expr) -> pl.DataFrame:
    ours, theirs = (t.with_columns(id=bare_iris(t.select(key).to_series())) for t in (ours, theirs))
    ours = ours.filter(_ID.is_unique())
    theirs = theirs.filter(_ID.is_in(ours["id"].implode()))
    return ours.join(theirs.filter(_ID.is_unique()), on="id")


def translated(own: Ids, given: pl.DataFrame) -> tuple[Ids, bool] | None:
    """Rename ids by a table's `name`, and say whether by its `number`. Return None if it cannot.

    Without numbers, a name must be its id or a fuller spelling. A list of the same ids in another
    order contradicts them.
    """
    names = Ids(given["name"])
    if own == names or not given["name"].is_unique().all():
        return (own, False) if own == names else None
    if ((at := match_ids(names, own)[0]) >= 0).all():
        return None if names.take(at) == own else (names.take(at), False)
    counted = Ids(pl.int_range(len(names), eager=True))
    numbers = Ids(given["number"]) if "number" in given else counted
    if ("number" in given or own == counted) and numbers.series.is_unique().all():
        return (names.take(at), True) if ((at := numbers.positions(own)) >= 0).all() else None
    return None


def unmatched(known: Ids, positions: Ints) -> Bools:
    """For each known id, whether none of the positions is its own."""
    is_free = np.ones(len(known), dtype=bool)
    is_free[positions[positions >= 0]] = False
    return is_free
