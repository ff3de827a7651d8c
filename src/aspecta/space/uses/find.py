"""Members ranked by wanted and unwanted aspects."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from aspecta.arrays import row_blocks
from aspecta.display import Section
from aspecta.errors import InputError
from aspecta.names import listed
from aspecta.space.selection import AxisNames, named_axes
from aspecta.space.uses.distance import lowest
from aspecta.space.uses.result import Result, check_count, confirmed, marked_names

if TYPE_CHECKING:
    from aspecta.space.space import Space

_BLOCK = 1 << 15  # small enough to stay in the processor's cache
_LARGEST_LOGIT = 80
_GRAPH_EVIDENCE = 4  # in log-odds: as if one label in fifty were wrong


def find(space: "Space", with_: AxisNames, without: AxisNames, k: int) -> Result:
    """`score` multiplies one probability an aspect, as if the aspects were independent.

    Each joins the axis's calibrated, left-out verdict with the graph's label, if there is one.
    `confirmed` is true if the graph agrees on every aspect, false if it disagrees on any, and
    null otherwise.
    """
    check_count(k)
    wanted = list(dict.fromkeys(space.axis_position(name) for name in listed(with_)))
    unwanted = np.flatnonzero(named_axes(space.axes, without)).tolist()
    if not wanted and not unwanted:
        raise InputError("Name at least one axis, with --with or --without.")
    if both := set(wanted) & set(unwanted):
        name = space.axes["name"][both.pop()]
        raise InputError(f"{name!r} is both wanted and unwanted. Drop one of the two.")
    columns = np.array(wanted + unwanted)
    has = np.arange(len(columns)) < len(wanted)
    against = np.where(has, -1, 1).astype(np.float32)
    slopes, intercepts = space.probes.slope[columns], space.probes.intercept[columns]

    costs = np.zeros(space.members, dtype=np.float32)  # the odds against: 1 / score - 1
    pages = space.metric.pages
    pages.start_search()
    for column, sign, slope, intercept in zip(
        columns, against, against * slopes, against * intercepts, strict=True
    ):
        scores, stated = space.left_out[:, column], space.labels[:, column]
        for part in pages.blocks(scores, stated):
            for rows in row_blocks(len(costs[part]), _BLOCK):
                labels, cost = stated[part][rows], costs[part][rows]
                logits = slope * scores[part][rows] + intercept
                logits += (sign * _GRAPH_EVIDENCE) * ((labels == 1).view(np.int8) - (labels == 0))
                odds = np.exp(logits.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT, out=logits), out=logits)
                with np.errstate(over="ignore"):
                    cost += odds * (1 + cost)
    close = lowest(costs, min(k, space.members))
    best = close[np.argsort(costs[close], kind="stable")[:k]]

    evidence = confirmed(pages.rows(space.labels, best)[:, columns].T, has[:, None])
    matches = pl.DataFrame(
        {
            "id": space.coordinates.ids.series.gather(best),
            "label": space.member_labels.gather(best),
            "score": 1 / (1 + costs[best].astype(np.float64)),
            "confirmed": pl.Series(evidence.tolist(), dtype=pl.Boolean),
        }
    )
    names, marked = space.axes["name"], marked_names(space.axes)
    query = ", ".join(
        f"{'with' if yes else 'without'} {marked[int(column)]}"
        for column, yes in zip(columns, has, strict=True)
    )
    graph_says = {True: "agrees", False: "disagrees", None: "does not say"}
    rows_shown = [(label, score, graph_says[sure]) for _, label, score, sure in matches.rows()]
    return Result(
        {
            "space": space.name,
            "with": [names[column] for column in wanted],
            "without": [names[column] for column in unwanted],
            "matches": matches,
        },
        [Section(f"In {space.name}, {query}", ["member", "score", "the graph"], rows_shown)],
    )
