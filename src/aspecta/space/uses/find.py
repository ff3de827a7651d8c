"""Members ranked by wanted and unwanted aspects."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from aspecta import mapped
from aspecta.arrays import UNKNOWN
from aspecta.display import Section
from aspecta.errors import InputError
from aspecta.names import listed
from aspecta.space.selection import AxisNames, named_axes
from aspecta.space.uses.distance import lowest
from aspecta.space.uses.result import Result, check_count, confirmed, marked_names

if TYPE_CHECKING:
    from aspecta.space.space import Space


def find(space: "Space", with_: AxisNames, without: AxisNames, k: int) -> Result:
    """Rank by `score`: the product of one probability an aspect, as if they were independent.

    The graph is taken at its word. Where nothing can tell, the value's frequency ranks the member
    and its score is null. Equal scores are ordered by the coordinates.
    """
    check_count(k)
    wanted = list(dict.fromkeys(space.axis_position(name) for name in listed(with_)))
    unwanted = np.flatnonzero(named_axes(space.axes, without)).tolist()
    if not wanted and not unwanted:
        raise InputError("Name at least one axis, with --with or --without.")
    if both := set(wanted) & set(unwanted):
        name = space.axes["name"][both.pop()]
        raise InputError(f"{name!r} is both wanted and unwanted. Drop one of the two.")
    columns, inference, pages = wanted + unwanted, space.inference, space.metric.pages
    has = np.arange(len(columns)) < len(wanted)

    pages.start_search()
    scores = np.ones(space.members, dtype=np.float32)
    for column, is_wanted in zip(columns, has, strict=True):
        labels = space.labels[:, column]
        chances = (labels == 1).astype(np.float32)
        chances[labels == UNKNOWN] = space.frequencies[column]
        rows, inferred = inference.of_axis(column, labels)
        chances[rows] = inferred
        scores *= chances if is_wanted else np.subtract(1, chances, out=chances)
        mapped.release(labels)
    close = lowest(-scores, min(k, space.members))
    margins = sum(
        space.left_out[:, column][close] * space.probes.slope[column] * (1 if yes else -1)
        for column, yes in zip(columns, has, strict=True)
    )
    mapped.release(space.left_out)
    keys = np.where(scores[close] == scores[close].min(), -margins, -np.inf)
    few = lowest(keys, min(k, len(close)))
    best = close[few[np.lexsort((-np.asarray(margins)[few], -scores[close[few]]))[:k]]]

    labels = pages.rows(space.labels, best)
    untold = (np.isnan(inference.of_members(best, labels)) & (labels == UNKNOWN))[:, columns]
    agreed = confirmed(labels[:, columns].T, has[:, None])
    matches = pl.DataFrame(
        {
            "id": space.coordinates.ids.series.gather(best),
            "label": space.member_labels.gather(best),
            "score": np.where(untold.any(axis=1), np.nan, scores[best].astype(np.float64)),
            "confirmed": pl.Series(agreed.tolist(), dtype=pl.Boolean),
        }
    ).fill_nan(None)
    names, marked = space.axes["name"], marked_names(space.axes)
    query = ", ".join(
        f"{'with' if yes else 'without'} {marked[column]}"
        for column, yes in zip(columns, has, strict=True)
    )
    graph_says = {True: "agrees", False: "says otherwise", None: "does not say"}
    shown = [(label, score, graph_says[sure]) for _, label, score, sure in matches.rows()]
    reasons = inference.reasons.gather(np.array(columns)[untold.any(axis=0)]).unique().sort()
    note = " ".join(["Where there is no score, nothing can tell.", *reasons]) * bool(len(reasons))
    return Result(
        {
            "space": space.name,
            "with": [names[column] for column in wanted],
            "without": [names[column] for column in unwanted],
            "matches": matches,
        },
        [Section(f"In {space.name}, {query}", ["member", "score", "the graph"], shown, note)],
    )
