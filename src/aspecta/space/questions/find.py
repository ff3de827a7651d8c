"""Members ranked by wanted and unwanted aspects."""

import numpy as np
import polars as pl

from aspecta.aspects.selection import AxisNames, marked_names, named_axes
from aspecta.base.errors import InputError, check_k
from aspecta.base.names import listed
from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN
from aspecta.results.display import Section
from aspecta.results.result import Answer
from aspecta.space.data import SpaceData
from aspecta.space.distance import lowest


def find(space: SpaceData, with_: AxisNames, without: AxisNames, k: int) -> Answer:
    """Rank by `score`: the product of one probability an aspect, as if they were independent.

    The graph is taken at its word. Where nothing can tell, the value's frequency ranks the member
    and its score is null. Equal scores are ordered by the coordinates.
    """
    check_k(k)
    wanted = list(dict.fromkeys(space.axis_position(name) for name in listed(with_)))
    unwanted = np.flatnonzero(named_axes(space.axes, without)).tolist()
    if not wanted and not unwanted:
        raise InputError("Name at least one axis, with --with or --without.")
    if both := set(wanted) & set(unwanted):
        name = space.axes["name"][both.pop()]
        raise InputError(f"{name!r} is both wanted and unwanted. Drop one of the two.")
    columns, inference, reader = wanted + unwanted, space.inference, space.metric.reader
    has = np.arange(len(columns)) < len(wanted)

    reader.start_search()
    scores = np.ones(space.members, dtype=np.float32)
    for column, is_wanted in zip(columns, has, strict=True):
        labels = matrices.column(space.labels, column)
        chances = (labels == 1).astype(np.float32)
        chances[labels == UNKNOWN] = space.frequencies[column]
        rows, inferred = inference.of_axis(column, labels)
        chances[rows] = inferred
        scores *= chances if is_wanted else np.subtract(1, chances, out=chances)
    close = lowest(-scores, min(k, space.members))
    margins = sum(
        matrices.column(space.left_out, column, close)
        * space.probes.slope[column]
        * (1 if yes else -1)
        for column, yes in zip(columns, has, strict=True)
    )
    keys = np.where(scores[close] == scores[close].min(), -margins, -np.inf)
    few = lowest(keys, min(k, len(close)))
    best = close[few[np.lexsort((-np.asarray(margins)[few], -scores[close[few]]))[:k]]]

    labels = reader.gather(space.labels, best)
    untold = (np.isnan(inference.of_members(best, labels)) & (labels == UNKNOWN))[:, columns]
    agrees, stated = labels[:, columns] == has, labels[:, columns] != UNKNOWN
    agreed = np.array([None, True, False])[agrees.all(axis=1) + 2 * (stated & ~agrees).any(axis=1)]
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
    return Answer(
        {
            "space": space.name,
            "with": [names[column] for column in wanted],
            "without": [names[column] for column in unwanted],
            "matches": matches,
        },
        [Section(f"In {space.name}, {query}", ["member", "score", "the graph"], shown, note)],
    )
