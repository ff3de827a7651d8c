"""Nearest members, and why they are near."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import polars as pl

from aspecta.aspects.selection import marked_names
from aspecta.base.errors import InputError, check_k
from aspecta.compute.arrays import UNKNOWN, Bools, Floats, Ints
from aspecta.results.display import Section
from aspecta.results.result import Answer
from aspecta.space.approximate import Index
from aspecta.space.data import SpaceData
from aspecta.space.distance import lowest
from aspecta.space.numbers import Number
from aspecta.space.questions.query import Query

_TOLD = 3
_EVIDENCE = {True: "confirmed", None: "inferred"}
_REASON = pl.Struct(
    {"axis": pl.String, "contribution": pl.Float64, "verdict": pl.String, "confirmed": pl.Boolean}
)
_NEIGHBOUR = pl.Schema(
    {
        "id": pl.String(),
        "label": pl.String(),
        "distance": pl.Float64(),
        "shares": pl.List(pl.String),
        "differs": pl.List(pl.String),
        "reasons": pl.List(_REASON),
    }
)


def similar(
    space: SpaceData, query: Query, weights: Floats, k: int, original: bool, approximate: bool
) -> Answer:
    check_k(k)
    index, note = _index_for(space, query, weights) if approximate else (None, "")
    if index:
        found = index.nearest(space.metric, int(query.rows[0]), k)
    else:
        barred = query.rows if query.allowed is None else ~query.allowed
        found = space.metric.around(query.point, weights, k, barred)
    neighbours = compared(space, query, found, weights)
    parts: dict[str, Any] = {
        "space": space.name,
        "entity": query.examples[0],
        "neighbours": neighbours,
        "weights": {
            name: weight
            for name, weight in zip(space.axes["name"], weights.tolist(), strict=True)
            if weight
        },
    }
    title = f"Nearest to {query.label} in {space.name}, on {np.count_nonzero(weights):,} axes"
    if len(query.examples) > 1:
        parts["like"] = query.examples[1:]
    if query.allowed is not None:
        parts["eligible"] = eligible = int(query.allowed.sum())
        title += f", among the {eligible:,} with {' and '.join(query.steering)}"
    sections = [replace(told(title, neighbours), note=note)]
    if approximate:
        parts["approximate"] = asdict(index.figures) if index else None
    if original:
        parts["original"] = before = nearest_originals(space, query, k).drop("row")
        rows = before["label", "distance"].rows()
        sections.append(Section("Nearest among the original vectors", ["member", "distance"], rows))
    return Answer(parts, sections)


def _index_for(space: SpaceData, query: Query, weights: Floats) -> tuple[Index | None, str]:
    """The index, if it can answer under these weights, and what to say about that."""
    if space.index is None:
        raise InputError(
            f"{space.name} has no index. Build one with `aspecta index`, or `space.indexed()` in "
            "Python; a new fit needs a new one."
        )
    if not np.array_equal(weights, space.metric.default_weights):
        return None, "This search was exact, since the index knows only the default weights."
    if len(query.rows) != 1 or len(query.vectors) or query.steering:
        return None, "This search was exact, since the index finds only one member's neighbours."
    return space.index, f"Approximate. {space.index.figures}"


def compared(space: SpaceData, query: Query, others: Ints, weights: Floats) -> pl.DataFrame:
    """Each of `others` beside the query's examples, which count as one where they agree.

    `reasons` has every weighted axis, the largest contribution first. Its `verdict` says who has
    the aspect, by the graph or else by inference: "both", "neither", "first", "second", or "cannot
    tell". `confirmed` is true if the verdict rests on the graph alone, and null otherwise. On a
    number, two members are "near" or "apart".
    """
    used = np.flatnonzero(weights)
    contributions = space.metric.contributions(query.point, others, weights)[:, used]
    has, stated, settled = (each[:, used] for each in _aspects(space, query, others))
    evidence = np.where(stated[0] & stated[1:], np.array(True, object), np.array(None))
    verdicts = np.array(["neither", "second", "first", "both", "cannot tell"])[
        np.where(settled[0] & settled[1:], 2 * has[0] + has[1:], 4)
    ]

    values = np.full(verdicts.shape, "", object)
    for at in np.flatnonzero(np.isin(used, list(space.scales))):
        number, own = Number(space, int(used[at]), others), query.number(space, int(used[at]))
        verdicts[:, at], values[:, at] = number.beside(*own)
        evidence[:, at] = np.where(np.isnan(number.stated) | (own[0] is None), np.array(None), True)

    axes = space.axes[used.tolist()]  # an array would make Polars import numpy.ma
    names, marked = axes["name"].to_list(), marked_names(axes).to_list()
    positives, negatives = axes["positives"].to_numpy(), axes["negatives"].to_numpy()
    # Sharing a rare aspect says more than sharing a common one. Confirmed ones come first.
    telling = np.argsort(-weights[used] * np.log1p(negatives / (positives + 1)), kind="stable")
    rows = []
    for other, parts, verdict, sure, both in zip(
        others.tolist(), contributions, verdicts, evidence, values, strict=True
    ):
        label = space.member_labels[other]
        largest = np.argsort(-parts, kind="stable")
        split = np.isin(verdict, ["first", "second", "apart"])
        alike = np.isin(verdict[telling], ["both", "near"])
        shared = sorted(telling[alike], key=(sure != np.True_).__getitem__)
        both[verdict == "first"], both[verdict == "second"] = f"only {query.label}", f"only {label}"
        shares, differs = (
            [f"{marked[a]}{both[a] and ': '}{both[a]} ({_EVIDENCE[sure[a]]})" for a in some]
            for some in (shared, largest[split[largest]])
        )
        reasons: list[dict[str, Any]] = [
            {"axis": names[a], "contribution": c, "verdict": v, "confirmed": sure[a]}
            for a, c, v in zip(
                largest.tolist(), parts[largest].tolist(), verdict[largest].tolist(), strict=True
            )
        ]
        distance = float(np.sqrt(parts.sum()))
        rows.append((space.coordinates.ids[other], label, distance, shares, differs, reasons))
    return pl.DataFrame(rows, schema=_NEIGHBOUR, orient="row")


def _aspects(space: SpaceData, query: Query, others: Ints) -> tuple[Bools, Bools, Bools]:
    """Who has each aspect, whether the graph states that, and whether anything settles it.

    The first row stands for all the examples, and the rest for `others`.
    """
    members = np.append(query.rows, others)
    labels = space.metric.reader.gather(space.labels, members)
    chances = space.inference.of_members(members, labels)
    if len(query.vectors):
        new = space.probes.probabilities(space.probes.decide(query.vectors))
        chances = np.vstack([np.where(space.axes["at_chance"], np.nan, new), chances])
        labels = np.vstack([np.full(new.shape, UNKNOWN), labels])
    inferred, last = ~np.isnan(chances), len(query.examples) - 1
    has, stated = (labels == 1) | (chances >= 0.5), (labels != UNKNOWN) & ~inferred
    settled = stated | inferred
    settled[last] = (settled[: last + 1] & (has[: last + 1] == has[last])).all(axis=0)
    stated[last] = stated[: last + 1].all(axis=0) & settled[last]
    return has[last:], stated[last:], settled[last:]


def told(title: str, neighbours: pl.DataFrame, most: int = _TOLD) -> Section:
    lists = pl.col("shares", "differs").list.head(most)
    rows = neighbours.select("label", "distance", lists).rows()
    return Section(title, ["member", "distance", "shares", "differs"], rows)


def nearest_originals(space: SpaceData, query: Query, k: int) -> pl.DataFrame:
    """By Euclidean distance from the mean of the examples' vectors as they were given."""
    own = np.vstack([space.original(query.rows), query.vectors]).mean(axis=0)
    squares = np.empty(space.members, dtype=np.float32)
    for members, vectors in space.original_blocks():
        vectors -= own
        squares[members] = np.einsum("ij,ij->i", vectors, vectors)
    squares[query.rows] = np.inf
    close = lowest(squares, k)
    found = close[np.argsort(squares[close], kind="stable")[:k]]
    return pl.DataFrame(
        {
            "id": space.coordinates.ids.series.gather(found),
            "label": space.member_labels.gather(found),
            "distance": np.sqrt(squares[found], dtype=np.float64),
            "row": found,
        }
    )
