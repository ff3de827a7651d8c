"""Which axes lean on a sensitive aspect, and how much of that the graph itself holds."""

from typing import Any

import numpy as np
import polars as pl

from aspecta.aspects.selection import AxisNames, marked_names, named_axes
from aspecta.base.errors import InputError
from aspecta.base.names import listed
from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN, Floats, Ints, row_blocks
from aspecta.results.display import Section
from aspecta.space.data import SpaceData
from aspecta.stats.intervals import Z

_FEWEST = 20
_ROW_BYTES = 1024  # far above the truth, so that a block stays in the processor's cache
_SIDES = [0, 1]
_LABEL, _GROUP, _VERDICT = range(1, 4)
_SCHEMA = pl.Schema(
    {
        "axis": pl.String,
        "lean": pl.Float64,
        "graph_lean": pl.Float64,
        "margin": pl.Float64,
        "members": pl.Int64,
        "at_chance": pl.Boolean,
        "group": pl.String,
    }
)


def leans(
    space: SpaceData, groups: list[int], name: str, on: AxisNames
) -> tuple[dict[str, Any], list[Section]]:
    """Two correlations with each group's label, over the members known on both aspects.

    - `lean`: of the label that the axis predicts, without seeing the member's own.
    - `graph_lean`: of the axis's label in the graph.
    `margin` is what chance alone would reach one time in twenty.
    """
    axes = space.axes
    others = (axes["relation"] != axes["relation"][groups[0]]).to_numpy()
    if listed(on) or not others.any():
        others = named_axes(axes, on) if listed(on) else ~others
        others[groups] = False
    if not others.any():
        raise InputError(f"There is no other axis to compare with {name!r}. Fit more aspects.")

    rows = []
    for column in groups:
        group = matrices.column(space.labels, column)
        for axis in np.flatnonzero(others).tolist():
            scores, labels = (
                matrices.column(each, axis) for each in (space.left_out, space.labels)
            )
            figures = _figures(_products(scores, labels, group))
            rows.append(
                (axes["name"][axis], *figures, axes["at_chance"][axis], axes["name"][column])
            )
    table = pl.DataFrame(rows, schema=_SCHEMA, orient="row").sort(
        pl.col("lean").abs(), descending=True, nulls_last=True, maintain_order=True
    )
    shown = table.with_columns(axis=marked_names(table.rename({"axis": "name"})))
    if len(groups) > 1:
        shown = shown.with_columns(axis=pl.format("{}, for {}", "axis", "group"))
    section = Section(
        f"Axes of {space.name} that lean on {name}",
        ["axis", "lean", "the graph's", "± by chance"],
        shown.select("axis", "lean", "graph_lean", "margin").rows(),
        f"Correlations with {name}: of what the vectors predict (lean), and of what the graph "
        "states. A gap between the two does not show that the vectors add a bias; --model can.",
    )
    return {"leans": table}, [section]


def _figures(sums: Floats) -> tuple[float | None, float | None, float | None, int]:
    """Both leans, the margin and the number of members."""
    size = int(sums[_SIDES, _SIDES].sum())
    if size < _FEWEST:
        return None, None, None, size
    totals = sums[_SIDES].sum(axis=0)
    centred = sums - np.outer(totals, totals) / size
    lean, graph_lean = (_correlation(centred, column, size) for column in (_VERDICT, _LABEL))
    return lean, graph_lean, Z / size**0.5, size


def _products(scores: Floats, labels: Ints, group: Ints) -> Floats:
    """The sums of products of four columns, over the members known on both aspects.

    They are the label's two sides, the sensitive label and the verdict.
    """
    sums = np.zeros((4, 4))
    for part in row_blocks(len(scores), matrices.rows_per_block(_ROW_BYTES)):
        label, held, score = labels[part], group[part], scores[part]
        columns = np.array([label == 0, label == 1, held, score > 0], dtype=np.float64)
        columns *= (label != UNKNOWN) & (held != UNKNOWN)
        sums += columns @ columns.T
    return sums


def _correlation(centred: Floats, column: int, size: int) -> float | None:
    """Of a column with the sensitive label, from their centred sums of products."""
    spreads = centred[column, column], centred[_GROUP, _GROUP]
    if min(spreads) <= 1e-12 * size:
        return None
    return float(np.clip(centred[column, _GROUP] / np.sqrt(spreads[0] * spreads[1]), -1, 1))
