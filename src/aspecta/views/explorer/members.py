"""Single members as the page shows them: named, profiled, and among their neighbours."""

from typing import Any

import numpy as np
import polars as pl

from aspecta.compute.arrays import Floats, Ints
from aspecta.space.numbers import RANGE, Number
from aspecta.space.questions.explain import profile
from aspecta.space.questions.query import Query
from aspecta.space.questions.similar import compared, nearest_originals
from aspecta.space.space import Space

_MOST_FACTS = 1000
_TOLD = 3
_REASONS = 6


def named(space: Space, rows: Ints) -> list[dict[str, Any]]:
    """The row, id and label of each of these members."""
    ids, labels = space.coordinates.ids.series.gather(rows), space.member_labels.gather(rows)
    return pl.DataFrame({"row": rows, "id": ids, "label": labels.fill_null(ids)}).to_dicts()


def entity(space: Space, row: int) -> dict[str, Any]:
    """A member with its profile and its facts."""
    member = named(space, np.array([row]))[0]
    sources = space.axes.select(axis="name", source=space.inference.axes["source"])
    axes = profile(space, row).join(sources, on="axis", maintain_order="left")
    numbers = (Number(space, column, np.array([row])) for column in space.scales)
    values = {number.axis["name"]: _number_text(number) for number in numbers}
    value = pl.col("axis").replace_strict(values, default=None, return_dtype=pl.String)
    axes = axes.select("axis", "probability", "status", "reason", "source", value=value)
    return member | {
        "profile": axes.to_dicts(),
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


def _number_text(number: Number) -> str | None:
    stated, estimate, low, high = number.table.row(0)
    if stated is not None or estimate is None:
        return number.text(stated)
    return f"{number.text(None, estimate)} ({RANGE} {number.range_text(low, high)})"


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
