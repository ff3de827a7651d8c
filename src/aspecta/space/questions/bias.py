"""Which axes lean on a sensitive aspect, and how much of that the graph itself holds."""

import numpy as np
import polars as pl

from aspecta.aspects.selection import AxisNames, marked_names, named_axes
from aspecta.base.errors import InputError
from aspecta.base.names import listed
from aspecta.compute import matrices
from aspecta.compute.arrays import UNKNOWN, Floats, Ints, row_blocks
from aspecta.results.display import Section
from aspecta.results.result import Answer
from aspecta.space.data import SpaceData
from aspecta.stats.intervals import Z

_FEWEST = 20
_TOLD = 20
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
    }
)


def bias(space: SpaceData, sensitive: str, on: AxisNames) -> Answer:
    """Two correlations with the sensitive label, over the members known on both aspects.

    - `lean`: of the label that the axis predicts, without seeing the member's own.
    - `graph_lean`: of the axis's label in the graph.
    `margin` is what chance alone would reach one time in twenty.
    """
    axes = space.axes
    of_relation = np.flatnonzero(named_axes(axes, sensitive))
    # Either value of a two-valued relation, such as gender, tells the same story.
    two_valued = len(of_relation) == 2 and _exclusive(*(space.labels[:, a] for a in of_relation))
    column = int(of_relation[-1]) if two_valued else space.axis_position(sensitive)
    name = axes["name"][column]
    others = (axes["relation"] != axes["relation"][column]).to_numpy()
    if listed(on) or not others.any():
        others = named_axes(axes, on) if listed(on) else ~others
        others[column] = False
    if not others.any():
        raise InputError(f"There is no other axis to compare with {name!r}. Fit more aspects.")

    group, rows = matrices.column(space.labels, column), []
    for axis in np.flatnonzero(others).tolist():
        sums = _products(
            matrices.column(space.left_out, axis), matrices.column(space.labels, axis), group
        )
        size = int(sums[_SIDES, _SIDES].sum())
        leans: tuple[float | None, ...] = (None,) * 3
        if size >= _FEWEST:
            totals = sums[_SIDES].sum(axis=0)
            overall = sums - np.outer(totals, totals) / size
            leans = (
                _correlation(overall, _VERDICT, size),
                _correlation(overall, _LABEL, size),
                Z / size**0.5,
            )
        rows.append((axes["name"][axis], *leans, size, axes["at_chance"][axis]))
    table = pl.DataFrame(rows, schema=_SCHEMA, orient="row").sort(
        pl.col("lean").abs(), descending=True, nulls_last=True, maintain_order=True
    )
    shown = table.with_columns(axis=marked_names(table.rename({"axis": "name"}))).head(_TOLD)
    section = Section(
        f"Axes of {space.name} that lean on {name}",
        ["axis", "lean", "the graph's", "± by chance"],
        shown.drop("members", "at_chance").rows(),
        f"Correlations with {name}: of what the vectors predict (lean), and of what the graph "
        "states. A gap between the two does not show that the vectors add a bias.",
    )
    return Answer({"space": space.name, "sensitive": name, "leans": table}, [section])


def _exclusive(first: Ints, second: Ints) -> bool:
    """Whether nearly all who are known on both axes have exactly one of the two."""
    return bool((first != second)[(first != UNKNOWN) & (second != UNKNOWN)].mean() > 0.98)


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
