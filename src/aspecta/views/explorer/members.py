"""Single members as the page shows them: found by name, profiled, and among their neighbours."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from aspecta.compute.arrays import Floats, Ints
from aspecta.space.questions.explain import profile
from aspecta.space.questions.query import Query
from aspecta.space.questions.similar import compared, nearest_originals
from aspecta.space.space import Space

_MATCHES = 10
_MOST_FACTS = 1000
_TOLD = 3
_REASONS = 6


class Finder:
    """Search as one types, whatever the letter case, the accents and the order of the words."""

    def __init__(self, space: Space) -> None:
        self._space = space

    def search(self, text: str) -> dict[str, Any]:
        """The best matches: the whole name first, then a word's start, then the shortest."""
        wanted = _folded(pl.Series([text.strip()]))[0]
        if not wanted.split():
            return {"matches": 0, "best": []}
        label, id_ = pl.col("label"), pl.col("id")
        words = [label.str.contains(word, literal=True) for word in wanted.split()]
        found = self._keys.filter(pl.all_horizontal(words) | (id_ == text.strip()))
        order = [
            (label != wanted) & (id_ != text.strip()),
            ~(label.str.starts_with(wanted) | label.str.contains(" " + wanted, literal=True)),
            label.str.len_bytes(),
            pl.col("row"),
        ]
        # As one number, which is picked from many times faster than four columns.
        rank = sum(
            (
                part.cast(pl.Int64) * 2**shift
                for part, shift in zip(order, (62, 61, 32, 0), strict=True)
            ),
            pl.lit(0),
        )
        best = found.select(rank.bottom_k(_MATCHES).sort() % 2**32).to_series().to_numpy()
        return {"matches": len(found), "best": named(self._space, best)}

    @cached_property
    def _keys(self) -> pl.DataFrame:
        ids = self._space.coordinates.ids.series
        labels = _folded(self._space.member_labels.fill_null(ids))
        return pl.DataFrame({"id": ids, "label": labels}).with_row_index("row")


def named(space: Space, rows: Ints) -> list[dict[str, Any]]:
    """The row, id and label of each of these members."""
    ids, labels = space.coordinates.ids.series.gather(rows), space.member_labels.gather(rows)
    return pl.DataFrame({"row": rows, "id": ids, "label": labels.fill_null(ids)}).to_dicts()


def entity(space: Space, name: str) -> dict[str, Any]:
    """A member with its profile and its facts."""
    row = space.member_position(name)
    member = named(space, np.array([row]))[0]
    return member | {
        "profile": profile(space, row).select("axis", "probability", "status", "reason").to_dicts(),
        **_facts(space, member["id"]),
    }


def neighbours(space: Space, name: str, factors: Floats, k: int) -> list[dict[str, Any]]:
    """What `similar` gives with each axis's weight times its factor, cut to the main reasons."""
    row, weights = space.member_position(name), space.metric.scaled(factors)
    nearest = space.metric.nearest(row, weights, k)
    told = compared(space, Query.of_member(space, row), nearest, weights).with_columns(
        pl.col("shares", "differs").list.head(_TOLD),
        pl.col("reasons").list.head(_REASONS),
        row=pl.Series(nearest),
    )
    return told.to_dicts()


def original_neighbours(space: Space, name: str, k: int) -> list[dict[str, Any]]:
    return nearest_originals(space, Query.of(space, [name]), k).to_dicts()


def _facts(space: Space, id_: str) -> dict[str, Any]:
    """The member's own facts first, then those that point at it. `link` is another member's id."""
    own = pl.col("head") == id_
    facts = (
        space.triples.filter(own | (pl.col("tail") == id_))
        .select(
            relation=pl.col("relation_label").cast(pl.String),
            incoming=~own,
            other=pl.when(own).then("tail_label").otherwise("head_label").cast(pl.String),
            link=pl.when(own).then("tail").otherwise("head").cast(pl.String),
        )
        .sort("incoming", "relation", "other")
        .collect(engine="streaming")
    )
    shown, ids = facts.head(_MOST_FACTS), space.coordinates.ids.series
    linkable = ids.filter(ids.is_in(shown["link"].implode()))
    shown = shown.with_columns(pl.when(pl.col("link").is_in(linkable.implode())).then("link"))
    return {"facts": shown.to_dicts(), "all_facts": len(facts)}


def _folded(text: pl.Series) -> pl.Series:
    plain = text.str.to_lowercase().str.replace_all("_", " ", literal=True)
    accented = (plain.str.len_bytes() != plain.str.len_chars()).arg_true()
    bare = plain.gather(accented).str.normalize("NFKD").str.replace_all(r"\p{Mn}", "")
    return plain.scatter(accented, bare)
