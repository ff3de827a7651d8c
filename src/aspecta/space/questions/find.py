"""Members ranked by wanted and unwanted aspects."""

import numpy as np
import polars as pl

from aspecta.aspects.selection import AxisNames
from aspecta.base.errors import InputError, check_k
from aspecta.base.names import listed
from aspecta.compute.arrays import Bools
from aspecta.results.display import Section
from aspecta.results.result import Answer
from aspecta.space.data import SpaceData
from aspecta.space.distance import lowest
from aspecta.space.numbers import Number
from aspecta.space.questions.conditions import Condition, conditions, judge


def find(space: SpaceData, with_: AxisNames, without: AxisNames, k: int) -> Answer:
    """Rank by `score`: the product of one probability an aspect, as if they were independent.

    The graph is taken at its word. Where nothing can tell, the value's frequency ranks the member
    and its score is null. Equal scores are ordered by the coordinates.
    """
    check_k(k)
    asked = _asked(space, with_, without)
    space.metric.reader.start_search()
    scores = np.ones(space.members, dtype=np.float32)
    agrees, denied = np.ones(space.members, bool), np.zeros(space.members, bool)
    told: dict[int, Bools] = {}
    for column in dict.fromkeys(each.column for each in asked):
        labels, chances, told[column] = judge(space, column, asked)
        scores *= chances
        agrees &= labels == 1
        denied |= labels == 0
    close = lowest(-scores, min(k, space.members))
    margins = sum(each.margins(space, close) * (1 if yes else -1) for each, yes in asked.items())
    keys = np.where(scores[close] == scores[close].min(), -margins, -np.inf)
    few = lowest(keys, min(k, len(close)))
    best = close[few[np.lexsort((-np.asarray(margins)[few], -scores[close[few]]))[:k]]]

    untold = np.array([~own[best] for own in told.values()])
    agreed = np.array([None, True, False])[agrees[best] + 2 * denied[best]]
    matches = pl.DataFrame(
        {
            "id": space.coordinates.ids.series.gather(best),
            "label": space.member_labels.gather(best),
            "score": np.where(untold.any(axis=0), np.nan, scores[best].astype(np.float64)),
            "confirmed": pl.Series(agreed.tolist(), dtype=pl.Boolean),
        }
    ).fill_nan(None)
    numbers = {column: Number(space, column, best) for column in told if column in space.scales}
    graph_says = {True: "agrees", False: "says otherwise", None: "does not say"}
    shown: list[tuple[object, ...]] = [
        (label, score, graph_says[sure]) for _, label, score, sure in matches.rows()
    ]
    header = ["member", "score", "the graph"]
    for number in numbers.values():
        header.append(number.axis["name"])
        values = number.table["stated", "estimate"].rows()
        shown = [(*row, number.text(*own)) for row, own in zip(shown, values, strict=True)]
    if numbers:
        tables = (each.table.to_struct(each.axis["name"]) for each in numbers.values())
        matches = matches.with_columns(numbers=pl.DataFrame(list(tables)).to_struct())
    query = ", ".join(
        f"{'with' if yes else 'without'} {each.marked(space)}" for each, yes in asked.items()
    )
    reasons = {
        numbers[column].reason if column in numbers else space.inference.reasons[column]
        for column, own in zip(told, untold, strict=True)
        if own.any()
    }
    note = " ".join(["Where there is no score, nothing can tell.", *sorted(reasons)])
    return Answer(
        {
            "space": space.name,
            "with": [each.name for each, yes in asked.items() if yes],
            "without": [each.name for each, yes in asked.items() if not yes],
            "matches": matches,
        },
        [Section(f"In {space.name}, {query}", header, shown, note * bool(reasons))],
    )


def _asked(space: SpaceData, with_: AxisNames, without: AxisNames) -> dict[Condition, bool]:
    """Each condition, and whether it is wanted."""
    wanted, unwanted = (
        [each for text in listed(texts) for each in conditions(space, text, several)]
        for texts, several in ((with_, False), (without, True))
    )
    if not wanted and not unwanted:
        raise InputError("Name at least one axis, with --with or --without.")
    if both := set(wanted) & set(unwanted):
        raise InputError(f"{both.pop().name!r} is both wanted and unwanted. Drop one of the two.")
    return dict.fromkeys(wanted, True) | dict.fromkeys(unwanted, False)
